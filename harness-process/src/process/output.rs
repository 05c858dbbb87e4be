//! What a process is seen to do.

use crate::platform::Exit;

/// Something that a process did.
///
/// Output that was written before a bridge message, or before the exit, is delivered before it.
#[derive(Debug)]
#[non_exhaustive]
pub enum Output {
    /// Bytes on standard output, or on the terminal.
    Stdout(Vec<u8>),
    /// Bytes on standard error.
    Stderr(Vec<u8>),
    /// Bytes from the bridge.
    Bridge(Vec<u8>),
    /// The program has ended. What it started may still run, and write.
    Exited(Exit),
}
