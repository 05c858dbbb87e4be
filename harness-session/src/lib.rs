//! Tests extensions of the Pi coding agent on the real Pi, with a scripted model and no API key.
//!
//! ```
//! use harness_session::*;
//!
//! # #[tokio::main] async fn main() -> Result<(), Error> {
//! let mut pi = TestSession::builder()
//!     .example("permission-gate.ts")
//!     .mock_tool("bash", |input| format!("ran {}", input["command"]))
//!     .mock_ui(MockUi::new().select("No"))
//!     .start()
//!     .await?;
//!
//! let command = json!({ "command": "sudo rm -r build" });
//! pi.run([when("Clean up", [calls("bash", command), says("Stopped.")])]).await?;
//!
//! assert_eq!(pi.events().blocked_calls().len(), 1);
//! pi.close().await?;
//! # Ok(()) }
//! ```
//!
//! Pi's SDK runs in a warm Node process that serves one test after another. For the real command
//! line, use `harness-rpc`, which takes the same builder and playbook.
//!
#![doc = include_str!("../guide.md")]

mod driver;
mod pool;
mod restoring;
mod retirements;

use std::ops::{Deref, DerefMut};

pub use harness_driver::prelude::*;

/// For the other crates of this workspace. It may change in any release.
#[doc(hidden)]
pub mod internal {
    pub use crate::pool::take_retirement_notice;
}

/// A Pi session under test. It has all the methods of [`TestPi`].
#[derive(Debug)]
pub struct TestSession(TestPi);

impl TestSession {
    /// Sets up a session.
    pub fn builder() -> Builder<Self> {
        harness_driver::internal::builder(Mode::Session, driver::SessionDriver::new)
    }

    /// Fires `session_shutdown`, gives the last verdicts and the record, and frees the host for the
    /// next test. Dropping a session kills its host instead.
    pub async fn close(self) -> Result<Record, Error> {
        self.0.close().await
    }
}

impl From<TestPi> for TestSession {
    fn from(pi: TestPi) -> Self {
        Self(pi)
    }
}

impl Deref for TestSession {
    type Target = TestPi;

    fn deref(&self) -> &TestPi {
        &self.0
    }
}

impl DerefMut for TestSession {
    fn deref_mut(&mut self) -> &mut TestPi {
        &mut self.0
    }
}

#[cfg(doctest)]
#[doc = include_str!("../../docs/reference/rust.md")]
struct ManualPage;
