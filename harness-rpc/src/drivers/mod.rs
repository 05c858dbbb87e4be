//! Playbooks on Pi's real command line.

mod print;
mod rpc;
#[cfg(feature = "tui")]
mod tui;
#[cfg(feature = "tui")]
mod tui_emulator;
#[cfg(feature = "tui")]
mod tui_terminal;

use std::ops::{Deref, DerefMut};

use harness_core::{Error, Failure, FailureKind, Mode, Record};
use harness_driver::internal::builder;
use harness_driver::{Builder, TestPi};

/// The real `pi` command under test. It has all the methods of [`TestPi`].
///
/// ```
/// use harness_rpc::*;
///
/// # #[tokio::main] async fn main() -> Result<(), Error> {
/// let mut pi = TestCli::print().mock_tool_result("bash", "a.txt").start().await?;
/// pi.run([when("List", [calls("bash", json!({ "command": "ls" })), says("One file.")])]).await?;
///
/// let record = pi.close().await?;
/// assert_eq!((record.stdout.as_str(), record.exit_code), ("One file.\n", Some(0)));
/// # Ok(()) }
/// ```
#[derive(Debug)]
pub struct TestCli(TestPi);

impl TestCli {
    /// Sets up `pi --mode rpc`. Prompts, operations and dialogs go over the wire.
    pub fn rpc() -> Builder<Self> {
        builder(Mode::Rpc, rpc::RpcDriver::new)
    }

    /// Sets up `pi -p`: one process a turn, continuing one conversation, with no UI.
    pub fn print() -> Builder<Self> {
        builder(Mode::Print, print::PrintDriver::new)
    }

    /// Sets up `pi --mode json -p`: one process a turn, continuing one conversation, with no UI.
    pub fn json() -> Builder<Self> {
        builder(Mode::Json, print::PrintDriver::new)
    }

    /// Sets up interactive `pi` on a pseudo-terminal. The record gains a [`Screen`](crate::Screen).
    ///
    /// ```
    /// use harness_rpc::*;
    ///
    /// # #[tokio::main] async fn main() -> Result<(), Error> {
    /// let mut pi = TestCli::tui().example("todo.ts").start().await?;
    /// pi.run([type_text("/todos"), press(["Enter"])]).await?;
    ///
    /// assert!(pi.events().normalised_screen().contains("No todos yet"));
    /// pi.close().await?;
    /// # Ok(()) }
    /// ```
    #[cfg(feature = "tui")]
    pub fn tui() -> Builder<Self> {
        builder(Mode::Tui, tui::TuiDriver::new)
    }

    /// Sets up any mode of the command line.
    pub fn builder(mode: Mode) -> Result<Builder<Self>, Failure> {
        match mode {
            Mode::Rpc => Ok(Self::rpc()),
            Mode::Print => Ok(Self::print()),
            Mode::Json => Ok(Self::json()),
            #[cfg(feature = "tui")]
            Mode::Tui => Ok(Self::tui()),
            #[cfg(not(feature = "tui"))]
            Mode::Tui => {
                Err(FailureKind::Invalid
                    .because("`tui` mode needs the `tui` feature of harness-rpc"))
            }
            _ => Err(FailureKind::Invalid.because(format!("harness-rpc cannot run `{mode}` mode"))),
        }
    }

    /// Shuts Pi down, which fires `session_shutdown`, and gives the last verdicts and the record.
    pub async fn close(self) -> Result<Record, Error> {
        self.0.close().await
    }
}

impl From<TestPi> for TestCli {
    fn from(pi: TestPi) -> Self {
        Self(pi)
    }
}

impl Deref for TestCli {
    type Target = TestPi;

    fn deref(&self) -> &TestPi {
        &self.0
    }
}

impl DerefMut for TestCli {
    fn deref_mut(&mut self) -> &mut TestPi {
        &mut self.0
    }
}
