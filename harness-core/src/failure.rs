//! Why a test failed.

use std::fmt;
use std::ops::Range;
use std::path::PathBuf;

use serde::{Serialize, Serializer};

/// The kinds of failure. Reports use the names that [`FailureKind::name`] gives.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum FailureKind {
    /// An extension did not load.
    LoadError,
    /// An extension's handler threw.
    ExtensionError,
    /// A real tool threw, a hook threw, or Pi rejected a call.
    ToolError,
    /// The model was asked when the turn had no reply left.
    PlaybookExhausted,
    /// A turn ended with replies left, or a child's script went unused.
    PlaybookUnconsumed,
    /// A mocked tool never existed, or the fake `pi` or the mock of HTTP was never called.
    UnusedMock,
    /// A pattern or a capture did not match, or an operation could not be done.
    Expectation,
    /// The record differs from its snapshot.
    Snapshot,
    /// Bytes that are no record, or a request that a real provider would refuse.
    Protocol,
    /// A cap on output or spawns was passed.
    Limit,
    /// Pi did not finish or exit in time.
    Timeout,
    /// Pi died.
    Crashed,
    /// One of the test's own closures panicked.
    Panic,
    /// The test is wrong as written, or asks for something that its mode lacks.
    Invalid,
    /// There was no way to run: Node, Pi or a folder could not be had.
    Setup,
    /// HTTP is mocked, and an extension made a request that no reply serves.
    UnmockedRequest,
}

impl FailureKind {
    /// The name in reports, such as `load-error`.
    pub fn name(self) -> &'static str {
        match self {
            Self::LoadError => "load-error",
            Self::ExtensionError => "extension-error",
            Self::ToolError => "tool-error",
            Self::PlaybookExhausted => "playbook-exhausted",
            Self::PlaybookUnconsumed => "playbook-unconsumed",
            Self::UnusedMock => "unused-mock",
            Self::Expectation => "expectation",
            Self::Snapshot => "snapshot",
            Self::Protocol => "protocol",
            Self::Limit => "limit",
            Self::Timeout => "timeout",
            Self::Crashed => "crashed",
            Self::Panic => "panic",
            Self::Invalid => "invalid",
            Self::Setup => "setup",
            Self::UnmockedRequest => "unmocked-request",
        }
    }

    /// A failure of this kind.
    pub fn because(self, message: impl Into<String>) -> Failure {
        Failure { kind: self, message: message.into(), place: None, stack: None }
    }
}

impl fmt::Display for FailureKind {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.name())
    }
}

impl Serialize for FailureKind {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_str(self.name())
    }
}

/// The part of a test that a failure is about.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Place {
    /// A reply, by its index in the script.
    Step(usize),
    /// One call of a reply.
    Call {
        /// The reply's index in the script.
        step: usize,
        /// The call's index in the reply.
        index: usize,
    },
    /// A child agent's script, by its index.
    Child(usize),
    /// The mock of this tool.
    ToolMock(String),
    /// The mock's answer to this kind of dialog.
    UiMock(&'static str),
    /// The stand-in for this command.
    StandIn(String),
    /// This extension or skill.
    Extension(PathBuf),
    /// These bytes of a scenario file.
    Source(Range<usize>),
    /// The mock of HTTP.
    HttpMock,
}

/// One reason why a test failed.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Failure {
    /// What kind of thing went wrong.
    pub kind: FailureKind,
    /// What happened. The first line stands alone; later lines give evidence.
    pub message: String,
    /// The part of the test that it concerns.
    pub place: Option<Place>,
    /// The JavaScript stack of the error behind it. The message has the frames that are the author's.
    pub stack: Option<String>,
}

impl Failure {
    /// Sets the place, unless a more exact one is already known.
    #[must_use]
    pub fn at(mut self, place: Place) -> Self {
        self.place.get_or_insert(place);
        self
    }

    /// Sets the JavaScript stack.
    #[must_use]
    pub fn with_stack(self, stack: Option<String>) -> Self {
        Self { stack, ..self }
    }

    /// Fails the test from inside one of its closures, where no error can be returned.
    pub fn raise(self) -> ! {
        std::panic::resume_unwind(Box::new(self))
    }

    /// The index of the reply that the failure concerns.
    pub fn step(&self) -> Option<usize> {
        match self.place {
            Some(Place::Step(step) | Place::Call { step, .. }) => Some(step),
            _ => None,
        }
    }
}

impl fmt::Display for Failure {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.step() {
            Some(step) => write!(f, "{} at step {step}: {}", self.kind, self.message),
            None => write!(f, "{}: {}", self.kind, self.message),
        }
    }
}

impl std::error::Error for Failure {}

/// A failed test: at least one [`Failure`], and the transcript up to it.
///
/// `Debug` prints the same text as `Display`, so it reads well when a test returns it with `?`.
#[derive(Clone)]
pub struct Error {
    failures: Vec<Failure>,
    transcript: String,
}

impl Error {
    /// An error made of `failures`, or `None` if there is none.
    pub fn from_failures(
        failures: Vec<Failure>,
        transcript: impl FnOnce() -> String,
    ) -> Option<Self> {
        (!failures.is_empty()).then(|| Self { failures, transcript: transcript() })
    }

    /// The kind of the first failure.
    pub fn kind(&self) -> FailureKind {
        self.failures[0].kind
    }

    /// Every failure, in the order in which they happened.
    pub fn failures(&self) -> &[Failure] {
        &self.failures
    }

    /// The end of the conversation up to the failure.
    pub fn transcript(&self) -> &str {
        &self.transcript
    }
}

impl From<Failure> for Error {
    fn from(failure: Failure) -> Self {
        Self { failures: vec![failure], transcript: String::new() }
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let failures: Vec<_> = self.failures.iter().map(Failure::to_string).collect();
        f.write_str(&failures.join("\n"))?;
        if !self.transcript.is_empty() {
            writeln!(f)?;
        }
        self.transcript.lines().try_for_each(|line| write!(f, "\n   {line}"))
    }
}

impl fmt::Debug for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

impl std::error::Error for Error {}
