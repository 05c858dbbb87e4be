//! Keeps finished parts of a report on disk, so that memory does not grow with the suite.

use std::collections::BTreeMap;
use std::fs::File;
use std::io::{self, BufWriter, Read, Seek, SeekFrom, Write};
use std::ops::Range;

/// Parts go in in any order, and come out in the order of their keys.
pub(super) struct Spool<K> {
    /// It has no name, so nothing is left even after `SIGKILL`.
    file: Option<File>,
    parts: BTreeMap<K, Range<u64>>,
}

impl<K> Default for Spool<K> {
    fn default() -> Self {
        Self { file: None, parts: BTreeMap::new() }
    }
}

impl<K: Ord> Spool<K> {
    pub(super) fn put(
        &mut self,
        key: K,
        write: impl FnOnce(&mut dyn Write) -> io::Result<()>,
    ) -> io::Result<()> {
        let file = match &mut self.file {
            Some(file) => file,
            empty => empty.insert(tempfile::tempfile()?),
        };
        let mut out = BufWriter::new(file);
        let start = out.seek(SeekFrom::End(0))?;
        write(&mut out)?;
        self.parts.insert(key, start..out.stream_position()?);
        Ok(())
    }

    pub(super) fn first(&self) -> Option<&K> {
        self.parts.keys().next()
    }

    /// Moves the first part to `out`.
    pub(super) fn pop(&mut self, out: &mut impl Write) -> io::Result<()> {
        if let Some(((_, bytes), file)) = self.parts.pop_first().zip(self.file.as_mut()) {
            file.seek(SeekFrom::Start(bytes.start))?;
            io::copy(&mut file.take(bytes.end - bytes.start), out)?;
        }
        Ok(())
    }
}
