//! What a process is seen to do.

use std::fmt;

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

/// How a program ended.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Exit {
    /// With this exit code.
    Code(i32),
    /// By this signal.
    Signal(i32),
}

impl Exit {
    /// Whether the exit code was 0.
    pub fn success(self) -> bool {
        self == Self::Code(0)
    }

    /// The exit code, unless a signal ended it.
    pub fn code(self) -> Option<i32> {
        if let Self::Code(code) = self { Some(code) } else { None }
    }
}

impl fmt::Display for Exit {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Code(code) => write!(f, "exited with code {code}"),
            Self::Signal(signal) => write!(f, "was killed by signal {signal}"),
        }
    }
}
