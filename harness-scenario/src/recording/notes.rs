//! What a recording says about its differences from the log.

use std::fmt;

/// One way in which a [`Recording`](super::Recording) differs from its log.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Note {
    /// What differs, and what to do about it.
    pub message: String,
    /// The lines of the log that it is about, if any.
    pub lines: Vec<usize>,
}

impl fmt::Display for Note {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        const LISTED: usize = 5;
        let listed: Vec<_> = self.lines.iter().take(LISTED).map(usize::to_string).collect();
        match (self.lines.len(), listed.join(", ")) {
            (0, _) => {}
            (1, line) => write!(f, "line {line}: ")?,
            (..=LISTED, lines) => write!(f, "lines {lines}: ")?,
            (all, lines) => write!(f, "lines {lines} and {} more: ", all - LISTED)?,
        }
        f.write_str(&self.message)
    }
}

/// Gathers notes, each message once.
#[derive(Default)]
pub(super) struct Notes(pub(super) Vec<Note>);

impl Notes {
    pub(super) fn add(&mut self, lines: impl IntoIterator<Item = usize>, message: &str) {
        match self.0.iter_mut().find(|note| note.message == message) {
            Some(note) => {
                note.lines.extend(lines);
                note.lines.dedup();
            }
            None => self.0.push(Note { message: message.into(), lines: Vec::from_iter(lines) }),
        }
    }
}
