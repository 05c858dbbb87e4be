//! Interactive `pi` on a pseudo-terminal, as a user at the keyboard drives it.

use std::ffi::OsStr;
use std::sync::Arc;

use harness_core::playbook::Action;
use harness_core::{Failure, FailureKind};
use harness_driver::internal::{DriveError, Driver, Link, Plan, Terminal, async_trait, commands};
use harness_process::Process;

use super::tui_emulator::Size;
use super::tui_terminal::{Display, ESCAPE, Output, keystrokes, refuse_escape};

/// How long Pi waits to see whether Escape begins a sequence. This is its own default.
const ESCAPE_TIMEOUT: (&str, u32) = ("PI_TUI_ESC_TIMEOUT", 10);

pub(super) struct TuiDriver {
    plan: Arc<Plan>,
    process: Option<Arc<Process>>,
    /// The size after a `resize`, which outlasts a restart.
    resized: Option<Size>,
    display: Option<Arc<Display>>,
    quitting: bool,
}

impl TuiDriver {
    pub(super) fn new(plan: Arc<Plan>) -> Self {
        Self { plan, process: None, resized: None, display: None, quitting: false }
    }

    fn process(&self) -> Result<&Process, DriveError> {
        self.process.as_deref().ok_or(DriveError::Gone)
    }

    /// Sends one key or one paste, and returns once Pi has acted on it and settled.
    async fn send(&mut self, link: &Link, input: &str) -> Result<(), DriveError> {
        if self.quitting {
            return Err(FailureKind::Crashed
                .because(format!("Pi has shut down, so it cannot take the input {input:?}"))
                .into());
        }
        self.quitting = self.display()?.send(link, input, false).await?;
        Ok(())
    }

    async fn use_keys(&mut self, link: &Link, action: &Action) -> Result<(), DriveError> {
        for key in keystrokes(action)? {
            self.send(link, &key).await?;
        }
        Ok(())
    }

    /// Pastes the prompt, since typed text would set off shortcuts and completions, and presses Enter.
    async fn submit(&mut self, link: &Link, prompt: &str) -> Result<(), DriveError> {
        refuse_escape(prompt)?;
        if prompt.trim().is_empty() {
            return Err(FailureKind::Invalid
                .because("Pi's editor does not send an empty prompt")
                .into());
        }
        // A fork, an abort or an extension may have left text there.
        link.call(commands::ClearEditor {}).await?;
        // After a backslash Enter would start a new line. Pi trims the space.
        let space = if prompt.ends_with('\\') { " " } else { "" };
        self.send(link, &format!("{ESCAPE}[200~{prompt}{space}{ESCAPE}[201~")).await?;
        let pasted = link.call(commands::Editor {}).await?;
        if pasted.text.as_deref() == Some("") {
            let why =
                "the prompt did not reach Pi's editor: a dialog or a component has the keyboard";
            return self.refuse(link, why).await;
        }
        self.send(link, "\r").await?;
        if !self.quitting && link.call(commands::Editor {}).await.is_ok_and(|now| now == pasted) {
            return self.refuse(link, "Enter did not send the prompt from Pi's editor").await;
        }
        Ok(())
    }

    async fn refuse(&mut self, link: &Link, why: &str) -> Result<(), DriveError> {
        self.observe(link).await?;
        let screen = self.display()?.emulator().screen().framed();
        Err(FailureKind::Expectation.because(format!("{why}\nthe screen showed:\n{screen}")).into())
    }

    async fn resize(&mut self, link: &Link, cols: u16, rows: u16) -> Result<(), DriveError> {
        let size = *self.resized.insert(Size::new(cols, rows)?);
        self.display()?.emulator().resize(size);
        if !is_piped(&self.plan)? {
            self.process()?.resize(cols, rows).map_err(|error| {
                FailureKind::Setup.because(format!("cannot resize the terminal: {error}"))
            })?;
        }
        link.call(commands::Resized { cols, rows }).await
    }

    fn display(&self) -> Result<&Display, Failure> {
        self.display.as_deref().ok_or_else(|| FailureKind::Invalid.because("Pi has not started"))
    }
}

/// Whether the bridge plays the terminal, in place of the system's own.
fn is_piped(plan: &Plan) -> Result<bool, Failure> {
    const NAME: &str = "PI_HARNESS_TERMINAL";
    let chosen = plan.environment.get(OsStr::new(NAME)).cloned().or_else(|| std::env::var_os(NAME));
    match &*chosen.unwrap_or_default().to_string_lossy() {
        "" | "system" => Ok(false),
        "pipes" => Ok(true),
        other => {
            Err(FailureKind::Invalid
                .because(format!("{NAME} is `{other}`: give `system` or `pipes`")))
        }
    }
}

fn escape_timeout(plan: &Plan) -> f64 {
    let (name, default) = ESCAPE_TIMEOUT;
    let own = plan.environment.get(OsStr::new(name));
    let own = own.and_then(|value| value.to_str()?.trim().parse::<f64>().ok());
    own.filter(|ms| ms.is_finite() && *ms > 0.0).unwrap_or(default.into())
}

#[async_trait]
impl Driver for TuiDriver {
    async fn start(&mut self, link: &Link) -> Result<(), DriveError> {
        let plan = self.plan.clone();
        let size = self.resized.map_or_else(|| Size::new(plan.terminal.0, plan.terminal.1), Ok)?;
        let launch = plan
            .cli()
            .envs([("TERM", "xterm-256color"), ("COLORTERM", "truecolor")])
            .envs(&plan.environment)
            .env(ESCAPE_TIMEOUT.0, escape_timeout(&self.plan).to_string());
        let launch = if is_piped(&plan)? {
            launch.env("PI_HARNESS_PIPED_SIZE", format!("{}x{}", size.cols, size.rows))
        } else {
            launch.on_terminal(size.cols.get(), size.rows.get())
        };
        let process = Arc::new(launch.spawn()?);
        let display = Arc::new(Display::new(process.stdin().clone(), size, escape_timeout(&plan)));
        *self = Self {
            resized: self.resized,
            display: Some(display.clone()),
            process: Some(process.clone()),
            ..Self::new(plan)
        };
        link.use_terminal(display.clone());
        link.attach(process, Output(display, link.clone()));
        link.open(&[]).await?;
        link.call(commands::Started {}).await
    }

    async fn perform(&mut self, link: &Link, action: &Action) -> Result<(), DriveError> {
        match action {
            Action::Prompt(prompt) => self.submit(link, prompt).await,
            Action::Bash(bash) => self.submit(link, &bash.typed()).await,
            Action::Type(_) | Action::Press(_) => self.use_keys(link, action).await,
            Action::Resize { cols, rows } => self.resize(link, *cols, *rows).await,
            _ => link.perform(action).await,
        }
    }

    async fn observe(&mut self, link: &Link) -> Result<(), DriveError> {
        self.display()?.look(link).await
    }

    fn observe_unaided(&self, link: &Link) {
        let running = self.display.iter().find(|display| !display.has_ended());
        running.inspect(|display| link.show(display.emulator().screen()));
    }

    async fn stop(&mut self, link: &Link) -> Result<(), DriveError> {
        link.expect_exit();
        // If Pi has gone already, its exit has been judged.
        let _ = link.call(commands::Quit {}).await;
        link.exited().await;
        Ok(())
    }
}
