//! Whether Pi trusts the project.

/// Whether Pi trusts the working directory. A boolean converts into one.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Trust {
    /// As with `--approve`.
    Trusted,
    /// As with `--no-approve`.
    Untrusted,
    /// Pi decides as it would for a user, and first fires `project_trust`.
    Ask,
}

impl From<bool> for Trust {
    fn from(trusted: bool) -> Self {
        if trusted { Self::Trusted } else { Self::Untrusted }
    }
}
