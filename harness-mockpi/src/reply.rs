//! The builders of replies.

use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use harness_core::pattern::Shape;
use harness_core::{Pattern, Spawn};
use harness_process::Signal;
use serde_json::Value;

use crate::gate::Gate;
use crate::plan::{Ending, Matcher, Plan};

/// What the fake `pi` does on one call. By default it echoes the task and exits 0.
///
/// It deserialises from an object with any of `output`, `jsonl`, `stderr`, `exitCode`, `delayMs`
/// (or `delay`), `writeFiles`, `match`, `hang`, `signal`, `stopMidLine` and `splitUtf8`.
#[derive(Clone, Debug, Default)]
#[must_use]
pub struct PiReply(pub(crate) Plan);

impl PiReply {
    /// Answers with the task's own text.
    pub fn echo() -> Self {
        Self::default()
    }

    /// Answers with `text`: as Pi's whole event sequence under `--mode json`, and else as a line.
    pub fn output(text: impl Into<String>) -> Self {
        Self(Plan { answer: Some(text.into()), ..Plan::default() })
    }

    /// Prints exactly these events, one a line, in any mode.
    pub fn jsonl(events: impl IntoIterator<Item = Value>) -> Self {
        Self(Plan { stdout: Some(lines(events)), ..Plan::default() })
    }

    /// Prints nothing on standard output.
    pub fn silent() -> Self {
        Self::jsonl([])
    }

    /// Writes these files before any output. A relative path is under the spawn's directory.
    pub fn write_files(
        mut self,
        files: impl IntoIterator<Item = (impl Into<PathBuf>, impl Into<String>)>,
    ) -> Self {
        self.0.files.extend(files.into_iter().map(|(path, text)| (path.into(), text.into())));
        self
    }
}

/// What a stand-in does on one call. By default it prints nothing and exits 0.
///
/// It deserialises from an object with any of `stdout`, `stderr`, `exitCode`, `delayMs` (or
/// `delay`), `match`, `hang`, `signal`, `stopMidLine` and `splitUtf8`.
#[derive(Clone, Debug, Default)]
#[must_use]
pub struct CommandReply(pub(crate) Plan);

impl CommandReply {
    /// Prints exactly `text`.
    pub fn stdout(text: impl Into<String>) -> Self {
        Self(Plan { stdout: Some(text.into()), ..Plan::default() })
    }

    /// Prints nothing on standard output.
    pub fn silent() -> Self {
        Self::default()
    }
}

macro_rules! shared_builders {
    ($($reply:ident),*) => {$(
        impl $reply {
            /// Prints `text` on standard error, after the output.
            pub fn stderr(mut self, text: impl Into<String>) -> Self {
                self.0.stderr = text.into();
                self
            }

            /// Exits with this code after the output.
            pub fn exit_code(mut self, code: u8) -> Self {
                self.0.ending = Ending::Exit(code);
                self
            }

            /// Dies by this signal after the output.
            pub fn signal(mut self, signal: Signal) -> Self {
                self.0.ending = Ending::Signal(signal);
                self
            }

            /// Stays alive after the output, until the caller kills it. Start from
            /// [`silent`](Self::silent) to hang with no answer.
            pub fn hang(mut self) -> Self {
                self.0.ending = Ending::Hang;
                self
            }

            /// Waits before it does anything.
            pub fn delay(mut self, delay: Duration) -> Self {
                self.0.delay = delay;
                self
            }

            /// Does nothing until `gate` is released. A delay counts from then.
            pub fn hold(mut self, gate: &Gate) -> Self {
                self.0.gate = Some(gate.clone());
                self
            }

            /// Stops the output halfway through its last line. The fake `pi`'s own event sequence
            /// stops in the `message_end` of the answer.
            pub fn stop_mid_line(mut self) -> Self {
                self.0.stop_mid_line = true;
                self
            }

            /// Splits each line's first multi-byte character across two writes.
            pub fn split_utf8(mut self) -> Self {
                self.0.split_utf8 = true;
                self
            }

            /// Serves only spawns that match `pattern`, such as `{ "task": { "$contains": "x" } }`.
            ///
            /// # Panics
            ///
            /// If it is no pattern on a [`Spawn`].
            #[track_caller]
            pub fn matching(self, pattern: Value) -> Self {
                match Pattern::for_shape(&pattern, &Shape::SPAWN) {
                    Ok(pattern) => self.matching_pattern(pattern),
                    Err(error) => panic!("bad pattern: {error}"),
                }
            }

            /// Like [`matching`](Self::matching), for a pattern that is already parsed.
            pub fn matching_pattern(mut self, pattern: Pattern) -> Self {
                self.0.matcher = Some(Matcher::Pattern(pattern));
                self
            }

            /// Serves only spawns that `test` accepts. A panic in it fails the test.
            pub fn matching_with(
                mut self,
                test: impl Fn(&Spawn) -> bool + Send + Sync + 'static,
            ) -> Self {
                self.0.matcher = Some(Matcher::Closure(Arc::new(test)));
                self
            }
        }
    )*};
}

shared_builders!(PiReply, CommandReply);

/// `reply`, printing exactly `text`.
pub fn printing(mut reply: PiReply, text: String) -> PiReply {
    reply.0.stdout = Some(text);
    reply
}

pub(crate) fn lines(events: impl IntoIterator<Item = Value>) -> String {
    events.into_iter().map(|event| format!("{event}\n")).collect()
}
