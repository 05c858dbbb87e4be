//! What was thrown, and the one test of whether that is a slip in the code.

use std::fmt;

use schemars::JsonSchema;
use serde::Deserialize;

/// The lines of a JavaScript stack that are in the package or its dependencies, innermost first.
pub(crate) type Frames = Vec<String>;

/// An exception.
#[derive(Clone, Debug, Default, PartialEq, Eq, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Thrown {
    /// Its class. A value that is no error has none.
    pub(crate) class: Option<String>,
    pub(crate) message: String,
    /// Node's code for it.
    pub(crate) code: Option<String>,
    /// Whether JavaScript or Node raised it, rather than code that called the class.
    pub(crate) is_raised: bool,
    /// Whether it is the error that a context gives once its session has ended.
    pub(crate) is_stale: bool,
    /// Whether its stack begins in the package's own code.
    pub(crate) is_its_own: bool,
    pub(crate) frames: Frames,
}

/// What an exception says about the code.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Nature {
    /// A name that does not exist. No data can cause that.
    Typo,
    /// The use of a context whose session has ended.
    Stale,
    /// A value that is not what the code took it for.
    Slip,
    /// Text that does not parse.
    BadSyntax,
    /// An error that somebody meant to throw.
    Meant,
}

impl Thrown {
    /// What can be told of an exception that the probe did not see, and of which Pi kept only the stack.
    pub(crate) fn from_stack(stack: &str) -> Self {
        let (head, message) =
            stack.lines().next().and_then(|line| line.split_once(": ")).unwrap_or_default();
        let (class, code) = head
            .split_once(" [")
            .map_or((head, None), |(class, code)| (class, code.strip_suffix(']')));
        Self {
            class: Some(class.to_owned()),
            message: message.to_owned(),
            code: code.map(str::to_owned),
            is_raised: true,
            is_stale: false,
            is_its_own: false,
            frames: stack.lines().map(str::to_owned).collect(),
        }
    }

    pub(crate) fn nature(&self) -> Nature {
        // With these, Node says that the caller's text is wrong rather than the code.
        let is_about_input = self.code.as_deref().is_some_and(|code| {
            !["ERR_INVALID_ARG_TYPE", "ERR_MISSING_ARGS", "ERR_INVALID_THIS"].contains(&code)
        });
        match self.class.as_deref() {
            _ if self.is_stale => Nature::Stale,
            _ if !self.is_raised || is_about_input => Nature::Meant,
            Some("ReferenceError") => Nature::Typo,
            Some("TypeError" | "RangeError") => Nature::Slip,
            Some("SyntaxError") => Nature::BadSyntax,
            _ => Nature::Meant,
        }
    }

    /// Whether the code is at fault, whatever it was given.
    pub(crate) fn is_slip(&self) -> bool {
        matches!(self.nature(), Nature::Typo | Nature::Stale | Nature::Slip)
    }
}

impl fmt::Display for Thrown {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.class.iter().try_for_each(|class| write!(f, "{class}: "))?;
        f.write_str(&self.message)
    }
}
