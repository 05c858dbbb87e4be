//! From bytes on disk to text.

use std::fs::File;
use std::io::Read;
use std::path::Path;

use encoding_rs::{UTF_8, UTF_16BE, UTF_16LE};

use crate::problem::{MAX_FILE_BYTES, Problem};

pub(crate) fn read(path: &Path) -> Result<Vec<u8>, String> {
    let mut bytes = Vec::new();
    let read = File::open(path)
        .and_then(|file| file.take(MAX_FILE_BYTES as u64 + 1).read_to_end(&mut bytes));
    if read.map_err(|error| format!("cannot read the file: {error}"))? > MAX_FILE_BYTES {
        return Err(format!("the file is larger than the limit of {} MiB", MAX_FILE_BYTES >> 20));
    }
    Ok(bytes)
}

/// The text of UTF-8 or UTF-16 bytes. If they are neither, it is lossy and comes with the problem.
pub(crate) fn text(bytes: &[u8]) -> (String, Option<Problem>) {
    // A byte order mark overrides this. Scenario format 1 also takes UTF-16 that has none.
    let unmarked = match bytes {
        [1..=255, 0, ..] => UTF_16LE,
        [0, 1..=255, ..] => UTF_16BE,
        _ => UTF_8,
    };
    let (text, _, is_damaged) = unmarked.decode(bytes);
    let text = text.trim_start_matches('\u{feff}').replace("\r\n", "\n").replace('\r', "\n");
    // The YAML parser would take a NUL for the end of the file, and drop the rest unseen.
    let fault = text.find(|character| {
        character == '\0' || is_damaged && character == char::REPLACEMENT_CHARACTER
    });
    let problem = fault.map(|at| {
        Problem::new(at..at + 1, "this is not UTF-8 or UTF-16 text: save the file as UTF-8")
    });
    (text, problem)
}
