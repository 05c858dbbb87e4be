//! The messages between the helper and the test process. Both are built from this file.

use std::io::{self, Read, Write};

/// The file beside `bin` that holds the port and the token, with a space between them.
pub(crate) const ENDPOINT: &str = "endpoint";

/// From the helper, after the bare token: the directory and each argument, with NULs between.
pub(crate) const CALL: u8 = b'c';
/// From the helper: bytes of its input.
pub(crate) const INPUT: u8 = b'i';
/// From the helper: its input has ended.
pub(crate) const INPUT_CLOSED: u8 = b'z';
/// To the helper: bytes for standard output.
pub(crate) const STDOUT: u8 = b'o';
/// To the helper: bytes for standard error.
pub(crate) const STDERR: u8 = b'e';
/// To the helper: wait until the caller has read the output so far.
pub(crate) const DRAIN: u8 = b'd';
/// To the helper, which sends it back once it has done all that came before.
pub(crate) const SYNC: u8 = b's';
/// To the helper: exit with this code.
pub(crate) const EXIT: u8 = b'x';
/// To the helper: die by this signal.
pub(crate) const SIGNAL: u8 = b'k';
/// To the helper: drop everything, print this reason and fail.
pub(crate) const ABORT: u8 = b'a';

pub(crate) fn send(mut to: impl Write, tag: u8, payload: &[u8]) -> io::Result<()> {
    to.write_all(&[&[tag][..], &(payload.len() as u64).to_le_bytes(), payload].concat())
}

pub(crate) fn receive(mut from: impl Read) -> io::Result<(u8, Vec<u8>)> {
    let mut head = [0; 9];
    from.read_exact(&mut head)?;
    let [tag, length @ ..] = head;
    let (length, mut payload) = (u64::from_le_bytes(length), Vec::new());
    if from.take(length).read_to_end(&mut payload)? as u64 != length {
        return Err(io::ErrorKind::UnexpectedEof.into());
    }
    Ok((tag, payload))
}
