//! One Pi of one client.

use std::collections::BTreeSet;
use std::path::PathBuf;
use std::sync::Arc;

use harness_core::record::{Coverage, Screen};
use harness_core::{Error, Failure, FailureKind, Mode};
use harness_driver::internal::{BRIDGE, BuilderInternals, Observer, TestPiInternals};
use harness_process::internal::running_toolchain;
use harness_process::{Cache, Output, Selection, Toolchain};
use harness_scenario::RunOptions;
use harness_scenario::internal::{Opening, Stepwise, TestPage, Venue, View};
use parking_lot::Mutex;
use serde_json::Value;
use tokio::sync::mpsc::UnboundedSender;
use tokio::sync::{MappedMutexGuard, MutexGuard, watch};

use crate::client::Client;
use crate::guest::guest;
use crate::head_start::HeadStart;
use crate::protocol::{Place, Prepared};

/// The coverage of all sessions, if that is measured.
type SharedCoverage = Option<Arc<Mutex<Coverage>>>;

/// What all the sessions of a server have in common.
#[derive(Default)]
pub(crate) struct Common {
    pub(crate) coverage: SharedCoverage,
    pub(crate) head_start: HeadStart,
    pub(crate) page: Option<Mutex<TestPage>>,
    /// Whether sessions that a client leaves open are shut down and judged, rather than killed.
    pub(crate) closes_what_is_left: bool,
}

pub(crate) struct Session {
    /// `None` once it has ended. It is locked for as long as a call is under way.
    run: tokio::sync::Mutex<Option<Stepwise>>,
    view: View,
    has_ended: watch::Sender<bool>,
    /// For a Pi in the client's process, where the lines of its bridge go.
    bridge: Option<UnboundedSender<Output>>,
    coverage: SharedCoverage,
    /// What it had loaded when it was last free to say.
    sources: Mutex<BTreeSet<PathBuf>>,
}

impl Session {
    pub(crate) async fn prepare(
        client: &Arc<Client>,
        id: u64,
        (options, folder, place): (Value, PathBuf, Place),
        common: &Common,
    ) -> Result<(Self, Prepared), Error> {
        let coverage = common.coverage.clone();
        let opening = |venue, run| Opening {
            venue,
            options,
            folder: folder.clone(),
            caller: client.clone(),
            run,
        };
        let (run, bridge) = match place {
            Place::Own { mode, pi, inspect, track_sources } => {
                let mode = parse_mode(&mode)?;
                if mode == Mode::Session {
                    common.head_start.claim().await;
                }
                let selection =
                    pi.into_iter().fold(Selection::new().project(&folder), Selection::pi);
                let run = RunOptions::new()
                    .inspect(inspect)
                    .coverage(coverage.is_some())
                    .tracking_sources(track_sources);
                (
                    Stepwise::prepare(
                        opening(Venue::Own(mode), run),
                        Toolchain::resolve(&selection),
                    )
                    .await?,
                    None,
                )
            }
            Place::Guest { runtime, runtime_version, pi, cwd, strict, forgives_failed_calls } => {
                let (builder, bridge) = guest(client.clone(), id, strict);
                let builder = builder.forgive_failed_calls(forgives_failed_calls);
                let venue = Venue::Guest(Box::new(
                    cwd.into_iter().fold(builder, |builder, cwd| builder.cwd(cwd)),
                ));
                let toolchain = async { running_toolchain(runtime, runtime_version, &pi) };
                (
                    Stepwise::prepare(opening(venue, RunOptions::new()), toolchain).await?,
                    Some(bridge),
                )
            }
        };
        let pi = run.pi();
        let prepared = Prepared {
            cwd: pi.cwd().display().to_string(),
            home: pi.home().display().to_string(),
            guest_module: BRIDGE.folder(&Cache::locate()?)?.join("guest.mjs").display().to_string(),
            mode: pi.events().mode,
            pi_version: pi.pi().version.clone(),
            variables: pi.variables().map(|(name, value)| (name.clone(), value.clone())).collect(),
        };
        let session = Self {
            view: run.view(),
            run: Some(run).into(),
            has_ended: watch::Sender::new(false),
            bridge,
            coverage,
            sources: Mutex::default(),
        };
        Ok((session, prepared))
    }

    pub(crate) fn observer(&self) -> &Observer {
        &self.view.observer
    }

    pub(crate) fn on_bridge_line(&self, line: &str) {
        self.bridge
            .iter()
            .for_each(|bridge| drop(bridge.send(Output::Bridge(format!("{line}\n").into_bytes()))));
    }

    pub(crate) async fn launch(&self) -> Result<(), Error> {
        self.unless_ended(self.free()?.launch()).await
    }

    pub(crate) async fn run(&self, entries: &Value) -> Result<(), Error> {
        self.unless_ended(self.free()?.run(entries)).await
    }

    pub(crate) fn expect(&self, pattern: &Value) -> Result<(), Error> {
        self.view.expect(pattern, !*self.has_ended.borrow())
    }

    /// Waits for the call that is under way. Closing again does nothing.
    pub(crate) async fn close(&self) -> Result<(), Error> {
        let Some(mut run) = self.run.lock().await.take() else { return Ok(()) };
        let verdict = self.unless_ended(run.close()).await;
        self.has_ended.send_replace(true);
        *self.sources.lock() = run.sources();
        self.coverage.iter().for_each(|all| all.lock().merge(&run.pi().events().coverage));
        verdict
    }

    /// Cuts short the call that is under way.
    pub(crate) async fn abandon(&self, lines: u64) -> Result<(), Error> {
        self.observer().catch_up(lines).await;
        self.has_ended.send_replace(true);
        self.run.lock().await.take().map_or(Ok(()), |mut run| run.abandon())
    }

    /// A call that is under way gives the verdicts itself.
    pub(crate) async fn review(&self, lines: u64) -> Result<(), Error> {
        self.observer().catch_up(lines).await;
        self.free().map_or(Ok(()), |mut run| run.review())
    }

    /// Shuts down a Pi of ours whose client has gone without doing that, and gives its failure as text.
    pub(crate) async fn close_for_client(&self) -> Option<String> {
        let failed = if self.bridge.is_none() { self.close().await.err() } else { None };
        failed.map(|error| self.text_of(&error))
    }

    pub(crate) fn sources(&self) -> Vec<String> {
        let mut sources = self.sources.lock();
        sources.extend(self.free().iter().flat_map(|run| run.sources()));
        sources.iter().map(|path| path.to_string_lossy().into_owned()).collect()
    }

    pub(crate) fn context(&self) -> String {
        let parts = [self.observer().record().context_of([]), self.screen()];
        parts.join("\n").trim_matches('\n').to_owned()
    }

    fn screen(&self) -> String {
        let record = self.observer().record();
        let shown = record.screen.as_ref().filter(|screen| !screen.text().is_empty());
        shown.map(Screen::framed).unwrap_or_default()
    }

    /// The failure as the client shows it. Suites that were written for pi-test-harness assert these words.
    pub(crate) fn text_of(&self, error: &Error) -> String {
        match error.kind() {
            FailureKind::PlaybookUnconsumed if self.bridge.is_some() => {
                format!("Playbook not fully consumed.\n{error}")
            }
            FailureKind::LoadError if self.bridge.is_some() => {
                format!("Extension load errors:\n{error}")
            }
            _ => {
                let (text, screen) = (error.to_string(), self.screen());
                // Some failures show the screen themselves.
                let is_shown = text.contains("\n┌─");
                screen.lines().filter(|_| !is_shown).fold(text, |text, row| text + "\n   " + row)
            }
        }
    }

    fn free(&self) -> Result<MappedMutexGuard<'_, Stepwise>, Failure> {
        let busy =
            |_| FailureKind::Invalid.because("an earlier call is still under way: await it first");
        MutexGuard::try_map(self.run.try_lock().map_err(busy)?, Option::as_mut).map_err(|_| ended())
    }

    async fn unless_ended(
        &self,
        call: impl Future<Output = Result<(), Error>>,
    ) -> Result<(), Error> {
        let mut has_ended = self.has_ended.subscribe();
        tokio::select! {
            verdict = call => verdict,
            _ = has_ended.wait_for(|has_ended| *has_ended) => Err(ended().into()),
        }
    }
}

fn ended() -> Failure {
    FailureKind::Invalid.because("this session has ended")
}

fn parse_mode(name: &str) -> Result<Mode, Failure> {
    Mode::ALL.iter().copied().find(|mode| mode.name() == name).ok_or_else(|| {
        let hint = harness_core::internal::suggest(name, Mode::ALL.iter().map(|mode| mode.name()));
        FailureKind::Invalid.because(format!("there is no mode `{name}`: {hint}"))
    })
}
