//! The keyboard and the screen of one Pi process.

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use harness_core::playbook::Action;
use harness_core::{Failure, FailureKind};
use harness_driver::internal::{DriveError, Link, StdoutHandler, Terminal, async_trait, commands};
use harness_process::Input;
use parking_lot::{Mutex, MutexGuard};
use tokio::sync::watch;

use super::tui_emulator::{Emulator, Size};

pub(super) const ESCAPE: &str = "\x1b";

pub(super) struct Display {
    keyboard: Input,
    bytes_sent: AtomicUsize,
    /// How long Pi waits to see whether Escape begins a sequence.
    escape_ms: f64,
    emulator: Mutex<Emulator>,
    /// The number of the last frame that was put in the record.
    shown: watch::Sender<u64>,
}

impl Display {
    pub(super) fn new(keyboard: Input, size: Size, escape_ms: f64) -> Self {
        let (emulator, shown) = (Mutex::new(Emulator::new(size)), watch::Sender::new(0));
        Self { keyboard, bytes_sent: AtomicUsize::new(0), escape_ms, emulator, shown }
    }

    pub(super) fn emulator(&self) -> MutexGuard<'_, Emulator> {
        self.emulator.lock()
    }

    pub(super) fn has_ended(&self) -> bool {
        *self.shown.borrow() == u64::MAX
    }

    /// Sends one key or one paste, waits until Pi has acted on it, and says whether Pi is quitting.
    pub(super) async fn send(
        &self,
        link: &Link,
        input: &str,
        during_reply: bool,
    ) -> Result<bool, DriveError> {
        self.keyboard.send(input);
        let bytes = self.bytes_sent.fetch_add(input.len(), Ordering::SeqCst) + input.len();
        let escape_ms = (input == ESCAPE).then_some(self.escape_ms);
        match link.call(commands::Consumed { bytes, escape_ms, during_reply }).await {
            Ok(taken) => Ok(taken.quitting),
            Err(_) if link.has_shut_down() => Ok(true),
            Err(failure) => Err(failure),
        }
    }
}

/// What is sent for each key of `action`.
pub(super) fn keystrokes(action: &Action) -> Result<Vec<String>, Failure> {
    match action {
        Action::Type(text) => {
            refuse_escape(text).map(|()| text.chars().map(String::from).collect())
        }
        Action::Press(keys) => Ok(keys.iter().map(|key| key.sequence().to_owned()).collect()),
        _ => Ok(Vec::new()),
    }
}

pub(super) fn refuse_escape(text: &str) -> Result<(), Failure> {
    if text.contains(ESCAPE) {
        let message = format!("{text:?} holds an escape character, which is a key: use `press`");
        return Err(FailureKind::Invalid.because(message));
    }
    Ok(())
}

#[async_trait]
impl Terminal for Display {
    async fn use_keys(&self, link: &Link, action: &Action) -> Result<(), DriveError> {
        for key in keystrokes(action)? {
            self.send(link, &key, true).await?;
        }
        Ok(())
    }

    async fn look(&self, link: &Link) -> Result<(), DriveError> {
        let mut shown = self.shown.subscribe();
        match link.call(commands::Frame {}).await {
            // There is none once Pi is quitting.
            Ok(frame) => drop(shown.wait_for(|&shown| Some(shown) >= frame).await),
            Err(_) if link.has_shut_down() => {}
            Err(failure) => return Err(failure),
        }
        Ok(())
    }
}

pub(super) struct Output(pub(super) Arc<Display>, pub(super) Link);

impl StdoutHandler for Output {
    fn push(&mut self, bytes: &[u8]) -> Result<(), Failure> {
        let frame = self.0.emulator().push(bytes);
        if let Some((number, screen)) = frame {
            self.1.show(screen);
            self.0.shown.send_replace(number);
        }
        Ok(())
    }

    /// After a shutdown Pi's last frame says more than the shell does. After a crash it is the reverse.
    fn finish(&mut self) -> Result<(), Failure> {
        if !self.1.has_shut_down() {
            self.1.show(self.0.emulator().screen_with_history());
        }
        self.0.shown.send_replace(u64::MAX);
        Ok(())
    }
}
