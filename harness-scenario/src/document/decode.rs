//! From bytes on disk to text.

use std::fs::File;
use std::io::Read;
use std::path::Path;

use super::{MAX_FILE_BYTES, Problem};

pub(super) fn read(path: &Path) -> Result<Vec<u8>, String> {
    let mut bytes = Vec::new();
    let read = File::open(path)
        .and_then(|file| file.take(MAX_FILE_BYTES as u64 + 1).read_to_end(&mut bytes));
    if read.map_err(|error| format!("cannot read the file: {error}"))? > MAX_FILE_BYTES {
        return Err(format!("the file is larger than the limit of {} MiB", MAX_FILE_BYTES >> 20));
    }
    Ok(bytes)
}

/// The text of UTF-8 or UTF-16 bytes. If they are neither, it is lossy and comes with the problem.
pub(super) fn text(bytes: &[u8]) -> (String, Option<Problem>) {
    let (text, intact) = match bytes {
        [0xff, 0xfe, ..] | [1..=255, 0, ..] => utf16(bytes, u16::from_le_bytes),
        [0xfe, 0xff, ..] | [0, 1..=255, ..] => utf16(bytes, u16::from_be_bytes),
        _ => (String::from_utf8_lossy(bytes).into_owned(), str::from_utf8(bytes).is_ok()),
    };
    let text = text.trim_start_matches('\u{feff}').replace("\r\n", "\n").replace('\r', "\n");
    // The YAML parser would take a NUL for the end of the file, and drop the rest unseen.
    let fault = text
        .find(|character| character == '\0' || !intact && character == char::REPLACEMENT_CHARACTER);
    let problem = fault.map(|at| {
        Problem::new(at..at + 1, "this is not UTF-8 or UTF-16 text: save the file as UTF-8")
    });
    (text, problem)
}

fn utf16(bytes: &[u8], unit: fn([u8; 2]) -> u16) -> (String, bool) {
    let (pairs, rest) = bytes.as_chunks();
    // A byte that is left over becomes half a surrogate pair, which cannot decode.
    let units: Vec<_> =
        pairs.iter().map(|pair| unit(*pair)).chain(rest.iter().map(|_| 0xd800)).collect();
    (String::from_utf16_lossy(&units), String::from_utf16(&units).is_ok())
}
