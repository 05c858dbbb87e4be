//! Interactive `pi` on a pseudo-terminal, as a user at the keyboard drives it.

use std::ffi::OsStr;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use harness_core::playbook::Action;
use harness_core::{Failure, FailureKind, Key, Mode};
use harness_driver::{Driver, Link, StdoutHandler, async_trait};
use serde_json::json;
use tokio::sync::watch;

use super::tui_emulator::{Emulator, Size};

const ESCAPE: &str = "\x1b";
/// How long Pi waits to see whether Escape begins a sequence. This is its own default.
const ESCAPE_TIMEOUT: (&str, u32) = ("PI_TUI_ESC_TIMEOUT", 10);

#[derive(Default)]
pub(super) struct TuiDriver {
    /// The size after a `resize`, which outlasts a restart.
    resized: Option<Size>,
    display: Option<Arc<Display>>,
    bytes_sent: usize,
    quitting: bool,
}

/// The screen of one Pi process.
struct Display {
    emulator: Mutex<Emulator>,
    /// The number of the last frame that was put in the record.
    shown: watch::Sender<u64>,
}

impl Display {
    fn emulator(&self) -> MutexGuard<'_, Emulator> {
        self.emulator.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

struct Output(Arc<Display>);

impl StdoutHandler for Output {
    fn push(&mut self, link: &Link, bytes: &[u8]) -> Result<(), Failure> {
        let frame = self.0.emulator().push(bytes);
        if let Some((number, screen)) = frame {
            link.show(screen);
            self.0.shown.send_replace(number);
        }
        Ok(())
    }

    /// After a shutdown Pi's last frame says more than the shell does. After a crash it is the reverse.
    fn finish(&mut self, link: &Link) -> Result<(), Failure> {
        if !link.has_shut_down() {
            link.show(self.0.emulator().screen_with_history());
        }
        self.0.shown.send_replace(u64::MAX);
        Ok(())
    }
}

impl TuiDriver {
    /// Sends one key or one paste, and returns once Pi has acted on it and settled.
    async fn send(&mut self, link: &Link, input: &str) -> Result<(), Failure> {
        if self.quitting {
            return Err(FailureKind::Crashed
                .because(format!("Pi has shut down, so it cannot take the input {input:?}")));
        }
        link.process()?.stdin().send(input);
        self.bytes_sent += input.len();
        let escape_ms = (input == ESCAPE).then(|| escape_timeout(link));
        let request = json!({ "bytes": self.bytes_sent, "escapeMs": escape_ms });
        self.quitting = match link.call("consumed", request).await {
            Ok(answer) => answer["quitting"] == true,
            Err(_) if link.has_shut_down() => true,
            Err(failure) => return Err(failure),
        };
        Ok(())
    }

    async fn type_text(&mut self, link: &Link, text: &str) -> Result<(), Failure> {
        refuse_escape(text)?;
        for character in text.chars() {
            self.send(link, character.encode_utf8(&mut [0; 4])).await?;
        }
        Ok(())
    }

    async fn press(&mut self, link: &Link, keys: &[Key]) -> Result<(), Failure> {
        for key in keys {
            self.send(link, key.sequence()).await?;
        }
        Ok(())
    }

    /// Pastes the prompt, since typed text would set off shortcuts and completions, and presses Enter.
    async fn submit(&mut self, link: &Link, prompt: &str) -> Result<(), Failure> {
        refuse_escape(prompt)?;
        if prompt.trim().is_empty() {
            return Err(FailureKind::Invalid.because("Pi's editor does not send an empty prompt"));
        }
        // A fork, an abort or an extension may have left text there.
        link.call("clearEditor", json!({})).await?;
        // After a backslash Enter would start a new line. Pi trims the space.
        let space = if prompt.ends_with('\\') { " " } else { "" };
        self.send(link, &format!("{ESCAPE}[200~{prompt}{space}{ESCAPE}[201~")).await?;
        let pasted = link.call("editor", json!({})).await?;
        if pasted["text"] == "" {
            let why =
                "the prompt did not reach Pi's editor: a dialog or a component has the keyboard";
            return self.refuse(link, why).await;
        }
        self.send(link, "\r").await?;
        if !self.quitting && link.call("editor", json!({})).await.is_ok_and(|now| now == pasted) {
            return self.refuse(link, "Enter did not send the prompt from Pi's editor").await;
        }
        Ok(())
    }

    async fn refuse(&mut self, link: &Link, why: &str) -> Result<(), Failure> {
        self.observe(link).await?;
        let screen = self.display()?.emulator().screen().text();
        Err(FailureKind::Expectation.because(format!("{why}\nthe screen showed:\n{screen}")))
    }

    async fn resize(&mut self, link: &Link, cols: u16, rows: u16) -> Result<(), Failure> {
        let size = *self.resized.insert(Size::new(cols, rows)?);
        self.display()?.emulator().resize(size);
        link.process()?.resize(cols, rows).map_err(|error| {
            FailureKind::Setup.because(format!("cannot resize the terminal: {error}"))
        })?;
        link.call("resized", json!({ "cols": cols, "rows": rows })).await.map(drop)
    }

    fn display(&self) -> Result<&Display, Failure> {
        self.display.as_deref().ok_or_else(|| FailureKind::Invalid.because("Pi has not started"))
    }
}

fn refuse_escape(text: &str) -> Result<(), Failure> {
    if text.contains(ESCAPE) {
        let message = format!("{text:?} holds an escape character, which is a key: use `press`");
        return Err(FailureKind::Invalid.because(message));
    }
    Ok(())
}

fn escape_timeout(link: &Link) -> f64 {
    let (name, default) = ESCAPE_TIMEOUT;
    let own = link.plan().environment.get(OsStr::new(name));
    let own = own.and_then(|value| value.to_str()?.trim().parse::<f64>().ok());
    own.filter(|ms| ms.is_finite() && *ms > 0.0).unwrap_or(default.into())
}

#[async_trait]
impl Driver for TuiDriver {
    fn mode(&self) -> Mode {
        Mode::Tui
    }

    async fn start(&mut self, link: &Link) -> Result<(), Failure> {
        let plan = link.plan();
        let size = self.resized.map_or_else(|| Size::new(plan.terminal.0, plan.terminal.1), Ok)?;
        let launch = plan
            .cli()
            .envs([("TERM", "xterm-256color"), ("COLORTERM", "truecolor")])
            .envs(&plan.environment)
            .env(ESCAPE_TIMEOUT.0, escape_timeout(link).to_string())
            .on_terminal(size.cols.get(), size.rows.get());
        let emulator = Mutex::new(Emulator::new(size));
        let display = Arc::new(Display { emulator, shown: watch::Sender::new(0) });
        *self = Self { resized: self.resized, display: Some(display.clone()), ..Self::default() };
        link.attach(Arc::new(launch.spawn()?), Output(display));
        link.open(&[]).await?;
        link.call("started", json!({})).await.map(drop)
    }

    async fn perform(&mut self, link: &Link, action: &Action) -> Result<(), Failure> {
        match action {
            Action::Prompt(prompt) => self.submit(link, prompt).await,
            Action::Type(text) => self.type_text(link, text).await,
            Action::Press(keys) => self.press(link, keys).await,
            Action::Resize { cols, rows } => self.resize(link, *cols, *rows).await,
            _ => link.perform(action).await,
        }
    }

    async fn observe(&mut self, link: &Link) -> Result<(), Failure> {
        let mut shown = self.display()?.shown.subscribe();
        match link.call("frame", json!({})).await {
            // There is none once Pi is quitting.
            Ok(frame) => drop(shown.wait_for(|&shown| Some(shown) >= frame.as_u64()).await),
            Err(_) if link.has_shut_down() => {}
            Err(failure) => return Err(failure),
        }
        Ok(())
    }

    fn salvage(&self, link: &Link) {
        let running = self.display.iter().find(|display| *display.shown.borrow() != u64::MAX);
        running.inspect(|display| link.show(display.emulator().screen()));
    }

    async fn stop(&mut self, link: &Link) -> Result<(), Failure> {
        link.expect_exit();
        // If Pi has gone already, its exit has been judged.
        let _ = link.call("quit", json!({})).await;
        link.exited().await;
        Ok(())
    }
}
