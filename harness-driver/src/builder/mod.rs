//! Describes a test's Pi before it starts.

mod agent_files;
mod launch;
mod mocks;
mod prepare;
mod setup;

use std::marker::PhantomData;
use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use harness_core::{Api, Error, Mode};
use harness_process::{Home, Selection};
use serde_json::Value;

use self::setup::{Extension, MakeDriver, Setup};
use crate::driver::Driver;
use crate::flag::FlagValue;
use crate::live::Live;
use crate::models::ScriptedModel;
use crate::plan::Plan;
use crate::plug_in::PlugIn;
use crate::test_pi::TestPi;
use crate::trust::Trust;

/// Sets up a test. Relative paths start from the current directory, which under Cargo is the crate's.
///
/// `TestSession::builder()` and `TestCli::rpc()` each give one. In variables, files, flags, settings and the system
/// prompt, `{{harness.modelUrl}}`, `{{harness.modelKey}}` and `{{harness.mcp.NAME}}` stand for the run's own servers.
///
/// ```
/// # use harness_driver::prelude::*;
/// /// The same set-up, for any mode.
/// fn with_gate<T>(builder: Builder<T>) -> Builder<T> {
///     builder
///         .extension("src/gate.ts")
///         .flag("strict", true)
///         .mock_tool("bash", |input| format!("ran {}", input["command"]))
///         .mock_ui(MockUi::new().select("No"))
/// }
/// ```
#[must_use]
pub struct Builder<T = TestPi> {
    mode: Mode,
    driver: MakeDriver,
    setup: Setup,
    started: PhantomData<fn() -> T>,
}

impl<T: From<TestPi>> Builder<T> {
    /// Starts Pi, and returns once its extensions have loaded and seen `session_start`.
    pub async fn start(self) -> Result<T, Error> {
        let mut pi = self.prepare().await?;
        pi.launch().await?;
        pi.verify_on_drop();
        Ok(pi.into())
    }
}

impl<T> Builder<T> {
    /// The same builder for a plain [`TestPi`], so that one function can serve several modes.
    pub fn erase(self) -> Builder {
        Builder { mode: self.mode, driver: self.driver, setup: self.setup, started: PhantomData }
    }

    /// Does everything but start Pi, for a caller that wants the record of a failed
    /// [`launch`](TestPi::launch) too. Dropping the result verifies nothing.
    pub async fn prepare(self) -> Result<TestPi, Error> {
        Ok(prepare::prepare(self.mode, self.driver, self.setup).await?)
    }

    fn with(mut self, change: impl FnOnce(&mut Setup)) -> Self {
        change(&mut self.setup);
        self
    }

    /// Loads an extension file, a package folder, or one of Pi's own such as `builtin:mcp`. Extensions load in
    /// the order given.
    pub fn extension(self, path: impl Into<PathBuf>) -> Self {
        let path = path.into();
        let built_in = path.to_str().filter(|name| name.starts_with("builtin:")).map(str::to_owned);
        self.with(|setup| {
            setup.extensions.push(built_in.map_or(Extension::Path(path), Extension::BuiltIn))
        })
    }

    /// Loads an extension from its TypeScript or JavaScript source.
    pub fn extension_source(self, source: impl Into<String>) -> Self {
        self.with(|setup| setup.extensions.push(Extension::Source(source.into())))
    }

    /// Loads one of the examples in Pi's own package, such as `todo.ts`.
    pub fn example(self, name: impl Into<String>) -> Self {
        self.with(|setup| setup.extensions.push(Extension::Example(name.into())))
    }

    /// Loads a skill file, or a folder of skills.
    pub fn skill(self, path: impl Into<PathBuf>) -> Self {
        self.with(|setup| setup.skills.push(path.into()))
    }

    /// Lets Pi find extensions, skills, prompts and context files in the isolated home and the
    /// working directory, and trusts the project. By default it loads only what it is given.
    pub fn discover(self, discover: bool) -> Self {
        self.with(|setup| setup.discover = discover)
    }

    /// Sets a flag that an extension registers, named without its dashes.
    pub fn flag(self, name: impl Into<String>, value: impl Into<FlagValue>) -> Self {
        self.with(|setup| drop(setup.flags.insert(name.into(), value.into())))
    }

    /// Adds an argument to Pi's command line. `session` mode has none, and refuses this.
    pub fn arg(self, arg: impl Into<String>) -> Self {
        self.with(|setup| setup.args.push(arg.into()))
    }

    /// Replaces Pi's system prompt.
    pub fn system_prompt(self, prompt: impl Into<String>) -> Self {
        self.with(|setup| setup.system_prompt = Some(prompt.into()))
    }

    /// Sets the active tools.
    pub fn tools(self, names: impl IntoIterator<Item = impl Into<String>>) -> Self {
        self.with(|setup| setup.tools = Some(names.into_iter().map(Into::into).collect()))
    }

    /// Merges an object into Pi's `settings.json`.
    pub fn settings(self, settings: Value) -> Self {
        self.with(|setup| setup.settings.push(settings))
    }

    /// Adds a variable to Pi's otherwise clean environment.
    pub fn env(self, name: impl Into<String>, value: impl Into<String>) -> Self {
        self.with(|setup| setup.env.push((name.into(), value.into())))
    }

    /// Works in this folder, which is left in place, instead of a temporary one.
    pub fn cwd(self, folder: impl Into<PathBuf>) -> Self {
        self.with(|setup| setup.cwd = Some(folder.into()))
    }

    /// Sets the folder that transcripts and snapshots call `{{dir}}`. The default is the current one.
    pub fn project_dir(self, folder: impl Into<PathBuf>) -> Self {
        self.with(|setup| setup.project_dir = Some(folder.into()))
    }

    /// Copies a folder's content into the working directory.
    pub fn fixture(self, folder: impl Into<PathBuf>) -> Self {
        self.with(|setup| setup.fixture = Some(folder.into()))
    }

    /// Writes a file in the working directory, or in the isolated home if `path` starts with `~/`.
    pub fn file(self, path: impl Into<String>, content: impl Into<Vec<u8>>) -> Self {
        self.with(|setup| setup.files.push((path.into(), content.into())))
    }

    /// Sets the API that Pi and the scripted model speak.
    pub fn api(self, api: Api) -> Self {
        self.with(|setup| setup.api = api)
    }

    /// Sets the model's context window, in tokens.
    pub fn context_window(self, tokens: u64) -> Self {
        self.with(|setup| setup.context_window = Some(tokens))
    }

    /// Adds a model that the script answers for. The settings `defaultProvider` and `defaultModel` start the run on it.
    pub fn model(self, model: impl Into<ScriptedModel>) -> Self {
        self.with(|setup| setup.models.push(model.into()))
    }

    /// Says whether Pi trusts the project. By default it does only with [`discover`](Self::discover).
    pub fn trust(self, trust: impl Into<Trust>) -> Self {
        self.with(|setup| setup.trust = Some(trust.into()))
    }

    /// Stops the extensions' `Date` and timers at a time such as `2030-01-01T09:00:00Z`, until the script advances them.
    pub fn clock(self, time: impl Into<String>) -> Self {
        self.with(|setup| setup.clock = Some(time.into()))
    }

    /// Moves Pi's agent folder from `~/.pi/agent`, as `PI_CODING_AGENT_DIR` does for a user. The path is in the
    /// working directory or, with `~/`, in the isolated home.
    pub fn agent_dir(self, path: impl Into<String>) -> Self {
        self.with(|setup| setup.agent_dir = Some(path.into()))
    }

    /// Fills the record's `coverage` when Pi shuts down.
    pub fn coverage(self, measure: bool) -> Self {
        self.with(|setup| setup.coverage = measure)
    }

    /// Lets a provider's answers end in errors that are not scripted, if they match a pattern on the message.
    pub fn allow_provider_errors(self, pattern: Value) -> Self {
        self.with(|setup| setup.allowed_provider_errors.push(pattern))
    }

    /// Sets the answer to Pi's own summary requests.
    pub fn summary(self, summary: impl Into<String>) -> Self {
        self.with(|setup| setup.summary = Some(summary.into()))
    }

    /// Uses a real model in place of the script.
    pub fn live(self, live: Live) -> Self {
        self.with(|setup| setup.live = Some(live))
    }

    /// Whether a real tool that throws, a hook that throws and a rejected call fail the test.
    /// They do by default.
    pub fn propagate_errors(self, propagate: bool) -> Self {
        self.with(|setup| setup.tolerate_tool_errors = !propagate)
    }

    /// Lets handlers throw errors that match a pattern on `extension`, `event` and `error`.
    pub fn allow_extension_errors(self, pattern: Value) -> Self {
        self.with(|setup| setup.allowed_errors.push(pattern))
    }

    /// Lets the calls that one tool makes of another fail, if they match a pattern on the call.
    pub fn allow_nested_errors(self, pattern: Value) -> Self {
        self.with(|setup| setup.allowed_nested_errors.push(pattern))
    }

    /// Waits for a debugger before the extensions load, and lifts the time limit.
    pub fn inspect(self, inspect: bool) -> Self {
        self.with(|setup| setup.inspect = inspect)
    }

    /// Chooses Pi: a version, `latest` or a path.
    pub fn pi(self, pi: impl Into<String>) -> Self {
        self.with(|setup| setup.selection = Selection::new().pi(pi))
    }

    /// Runs in a home that the caller has prepared, on that home's Node and Pi.
    pub fn home(self, home: Arc<Home>) -> Self {
        self.with(|setup| setup.home = Some(home))
    }

    /// Limits the start, each run and the shutdown. The default is `PI_HARNESS_TIMEOUT_MS`, else 30 s.
    pub fn timeout(self, limit: Duration) -> Self {
        self.with(|setup| setup.timeout = Some(limit))
    }

    /// Limits the whole test, from the start to the shutdown, instead of each part.
    pub fn total_timeout(self, limit: Duration) -> Self {
        self.with(|setup| setup.total_timeout = Some(limit))
    }

    /// In `session` mode, uses a new Node process that serves no other test.
    pub fn own_process(self, own: bool) -> Self {
        self.with(|setup| setup.own_process = own)
    }

    /// In `tui` mode, sets the terminal's size. The default is 80 by 24.
    pub fn terminal(self, cols: u16, rows: u16) -> Self {
        self.with(|setup| setup.terminal = Some((cols, rows)))
    }

    /// Notes the source files that Pi loads, for [`TestPi::sources`].
    pub fn track_sources(self, track: bool) -> Self {
        self.with(|setup| setup.track_sources = track)
    }
}

/// A builder for `mode`, whose driver `make` gives once it is known how Pi is to be started.
pub fn builder<T, D: Driver + 'static>(
    mode: Mode,
    make: impl FnOnce(Arc<Plan>) -> D + Send + 'static,
) -> Builder<T> {
    Builder {
        mode,
        driver: Box::new(|plan| Box::new(make(plan))),
        setup: Setup::default(),
        started: PhantomData,
    }
}

/// What the other crates need of a [`Builder`], and tests do not.
pub trait BuilderInternals {
    /// Adds a plug-in to the bridge.
    #[must_use]
    fn plug_in(self, plug_in: impl PlugIn) -> Self;

    /// Holds back the errors that a pattern may describe, for `take_undescribed`.
    #[must_use]
    fn await_descriptions(self) -> Self;

    /// Measures the coverage of a folder that Pi discovers extensions in.
    #[must_use]
    fn cover(self, folder: PathBuf) -> Self;

    /// Says that Pi is in the test's process. Unless the run is `strict`, minor failures are warnings.
    #[must_use]
    fn guest(self, strict: bool) -> Self;

    /// Makes a call that Pi rejects, and a nested call that fails, minor failures too.
    #[must_use]
    fn forgive_failed_calls(self, forgives: bool) -> Self;
}

impl<T> BuilderInternals for Builder<T> {
    fn plug_in(self, plug_in: impl PlugIn) -> Self {
        self.with(|setup| setup.plug_ins.push(Box::new(plug_in)))
    }

    fn cover(self, folder: PathBuf) -> Self {
        self.coverage(true).with(|setup| setup.covered_folders.push(folder))
    }

    fn guest(self, strict: bool) -> Self {
        self.with(|setup| (setup.is_guest, setup.is_lenient) = (true, !strict))
    }

    fn forgive_failed_calls(self, forgives: bool) -> Self {
        self.with(|setup| setup.forgives_failed_calls = forgives)
    }

    fn await_descriptions(self) -> Self {
        self.with(|setup| setup.awaits_descriptions = true)
    }
}
