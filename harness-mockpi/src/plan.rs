//! What one reply does, for the fake `pi` and stand-ins alike.

use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use harness_core::internal::catch_panic;
use harness_core::{Failure, FailureKind, Pattern, Spawn};
use harness_process::Signal;

use crate::gate::Gate;

#[derive(Clone, Debug, Default)]
pub(crate) struct Plan {
    pub(crate) matcher: Option<Matcher>,
    pub(crate) gate: Option<Gate>,
    pub(crate) delay: Duration,
    pub(crate) files: Vec<(PathBuf, String)>,
    /// What the fake `pi` says, in the form that its mode gives it.
    pub(crate) answer: Option<String>,
    /// The exact output, which takes the place of an answer.
    pub(crate) stdout: Option<String>,
    pub(crate) stderr: String,
    pub(crate) stop_mid_line: bool,
    pub(crate) split_utf8: bool,
    pub(crate) ending: Ending,
}

#[derive(Clone, Copy, Debug)]
pub(crate) enum Ending {
    Exit(u8),
    Signal(Signal),
    Hang,
}

impl Default for Ending {
    fn default() -> Self {
        Self::Exit(0)
    }
}

#[derive(Clone)]
pub(crate) enum Matcher {
    Pattern(Pattern),
    Closure(Arc<dyn Fn(&Spawn) -> bool + Send + Sync>),
}

impl Matcher {
    /// Why `spawn` does not match, if it does not.
    pub(crate) fn mismatch(&self, spawn: &Spawn) -> Result<Option<String>, Failure> {
        match self {
            Self::Pattern(pattern) => {
                let mismatch = pattern.check(&serde_json::json!(spawn)).err();
                Ok(mismatch.map(|mismatch| mismatch.failure("the spawn").message))
            }
            Self::Closure(test) => catch_panic("the closure that matches a spawn", || {
                (!test(spawn)).then(|| "its closure returned false".to_owned())
            }),
        }
    }
}

impl std::fmt::Debug for Matcher {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self {
            Self::Pattern(pattern) => pattern.fmt(f),
            Self::Closure(_) => f.write_str("Closure"),
        }
    }
}

impl Plan {
    /// Cuts `output` into writes. A fault that it has no room for is a failure, since the test
    /// would otherwise pass without the fault.
    pub(crate) fn writes<'a>(&self, mut output: &'a str) -> Result<Vec<&'a [u8]>, Failure> {
        let impossible = |message: &str| Err(FailureKind::Invalid.because(message));
        if self.stop_mid_line {
            output = output.trim_end_matches('\n');
            let line = output.rsplit('\n').next().unwrap_or_default();
            let Some((keep @ 1.., _)) = line.char_indices().nth(line.chars().count() / 2) else {
                return impossible("the reply is to stop mid-line, but has no line to stop in");
            };
            output = &output[..output.len() - line.len() + keep];
        }
        let (mut writes, mut written, mut line_start) = (Vec::new(), 0, 0);
        if self.split_utf8 {
            if output.is_ascii() {
                return impossible(
                    "the reply is to split a character, but its output is all ASCII",
                );
            }
            for line in output.split_inclusive('\n') {
                if let Some(at) = line.bytes().position(|byte| !byte.is_ascii()) {
                    writes.push(&output.as_bytes()[written..=line_start + at]);
                    written = line_start + at + 1;
                }
                line_start += line.len();
            }
        }
        writes.push(&output.as_bytes()[written..]);
        Ok(writes)
    }
}
