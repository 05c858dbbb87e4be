//! All that is known about a run so far.

use std::collections::{BTreeSet, HashMap};
use std::path::PathBuf;
use std::sync::Arc;

use harness_core::playbook::{Children, Cursor};
use harness_core::record::{Mark, Moment, Redactions};
use harness_core::text::{head, tail};
use harness_core::{Failure, FailureKind, Mode, Pattern, Record};
use harness_model::shortcut::Shortcut;
use harness_process::{Exit, Input, MAX_OUTPUT_BYTES, OverlayEvent};
use serde_json::Value;
use tokio::sync::oneshot;

use super::facts::Verdict;
use super::{Improviser, Policy};
use crate::query::Inventory;

const QUOTED_CHARACTERS: usize = 1500;

type Waiter = oneshot::Sender<Result<Value, String>>;

/// One Pi process, or one session in a host.
#[derive(Default)]
pub(crate) struct Connection {
    bridge: Option<Input>,
    waiters: HashMap<u64, Waiter>,
    next_id: u64,
    pub(crate) generation: u64,
    pub(crate) facts: u64,
    pub(crate) ready: bool,
    /// Where the record stood when the start-up ended and the shutdown began.
    pub(crate) ready_at: Option<Mark>,
    pub(crate) disposing_at: Option<Mark>,
    pub(crate) disposed: bool,
    pub(crate) shutdown_requested: bool,
    pub(crate) exit_expected: bool,
    pub(crate) exit: Option<Exit>,
    /// Where the record holds each UI call, by the bridge's id.
    pub(super) ui_calls: HashMap<u64, usize>,
    pub(super) open_dialogs: BTreeSet<usize>,
    stderr_from: usize,
}

impl Connection {
    pub(crate) fn is_open(&self) -> bool {
        self.bridge.is_some()
    }

    pub(super) fn request(&mut self, mut message: Value, waiter: Waiter) {
        let Some(bridge) = &self.bridge else { return };
        self.next_id += 1;
        message["id"] = self.next_id.into();
        self.waiters.insert(self.next_id, waiter);
        bridge.send(format!("{message}\n"));
    }

    pub(super) fn resolve(&mut self, id: u64, result: Result<Value, String>) {
        if let Some(waiter) = self.waiters.remove(&id) {
            let _ = waiter.send(result);
        }
    }
}

pub(crate) struct State {
    /// Shared with the test between runs, and copied only if Pi does something meanwhile.
    pub(crate) record: Arc<Record>,
    pub(crate) cursor: Cursor,
    pub(crate) children: Children,
    pub(crate) improviser: Option<Improviser>,
    pub(crate) shortcut: Option<Shortcut>,
    pub(crate) connection: Connection,
    /// Failures that the test has not been given yet.
    pub(crate) failures: Vec<Failure>,
    /// Pi cannot go on.
    pub(crate) dead: bool,
    /// The script has not begun, so a run that an extension started at start-up must wait.
    pub(crate) opening: bool,
    /// Counts agent runs and direct model calls.
    pub(crate) runs: usize,
    /// The last answer was a scripted fault.
    pub(crate) fault_scripted: bool,
    pub(crate) compaction_cancelled: bool,
    pub(crate) base_prompt: Option<Arc<str>>,
    pub(crate) session_file: Option<PathBuf>,
    pub(crate) inventory: Inventory,
    pub(crate) sources: BTreeSet<PathBuf>,
    /// Mocked tools that have not existed yet.
    pub(crate) unseen_mocks: BTreeSet<String>,
    pub(super) propagate_errors: bool,
    pub(super) allowed_errors: Vec<Pattern>,
    /// Calls that have started, with their place in the record and the bridge's verdict.
    pub(super) running_calls: HashMap<String, (usize, Option<Verdict>)>,
    /// The next message ends a run that was aborted.
    pub(super) aborted: bool,
    pub(super) last_answer_failed: bool,
    pub(super) answers: usize,
    spawns: HashMap<(usize, u64), usize>,
}

impl State {
    pub(super) fn new(
        mode: Mode,
        policy: Policy,
        mocked: BTreeSet<String>,
        redactions: Redactions,
    ) -> Self {
        let mut record = Record::new(mode);
        record.redactions = redactions;
        Self {
            record: Arc::new(record),
            cursor: Cursor::default(),
            children: policy.children,
            improviser: policy.improviser,
            shortcut: None,
            connection: Connection::default(),
            failures: Vec::new(),
            dead: false,
            opening: mode.is_interactive(),
            runs: 0,
            fault_scripted: false,
            compaction_cancelled: false,
            base_prompt: None,
            session_file: None,
            inventory: Inventory::default(),
            sources: BTreeSet::new(),
            unseen_mocks: mocked,
            propagate_errors: policy.propagate_errors,
            allowed_errors: policy.allowed_errors,
            running_calls: HashMap::new(),
            aborted: false,
            last_answer_failed: false,
            answers: 0,
            spawns: HashMap::new(),
        }
    }

    pub(crate) fn record_mut(&mut self) -> &mut Record {
        Arc::make_mut(&mut self.record)
    }

    /// Adds an item to one of the record's lists and to its timeline, and gives its index.
    pub(crate) fn add<T>(
        &mut self,
        list: fn(&mut Record) -> &mut Vec<T>,
        moment: fn(usize) -> Moment,
        item: T,
    ) -> usize {
        let record = self.record_mut();
        let index = list(record).len();
        list(record).push(item);
        record.timeline.push(moment(index));
        index
    }

    pub(crate) fn fail(&mut self, failure: Failure) {
        if failure.kind == FailureKind::Limit {
            self.die(failure);
        } else if !self.dead && !self.failures.contains(&failure) {
            self.failures.push(failure);
        }
    }

    /// Fails in a way that ends the run. What follows from that is not reported again.
    pub(crate) fn die(&mut self, failure: Failure) {
        if !std::mem::replace(&mut self.dead, true) {
            self.failures.push(failure);
        }
    }

    pub(super) fn connect(&mut self, bridge: Option<Input>) -> u64 {
        let (generation, stderr_from) = (self.connection.generation + 1, self.record.stderr.len());
        self.connection = Connection { bridge, generation, stderr_from, ..Connection::default() };
        generation
    }

    pub(super) fn disconnect(&mut self) {
        self.connection.bridge = None;
        self.connection.waiters.clear();
    }

    pub(super) fn on_stdout(&mut self, text: &str) -> Result<(), Failure> {
        match self.record.mode {
            // The command line sends extensions' logging to stderr, and so does a session.
            Mode::Session => self.on_stderr(text),
            Mode::Tui => Ok(()),
            _ => append(&mut self.record_mut().stdout, text, "stdout"),
        }
    }

    pub(super) fn on_stderr(&mut self, text: &str) -> Result<(), Failure> {
        append(&mut self.record_mut().stderr, text, "stderr")
    }

    pub(super) fn on_overlay(&mut self, overlay: usize, event: OverlayEvent) {
        match event {
            OverlayEvent::Spawned { id, spawn } => match self.spawns.get(&(overlay, id)) {
                Some(&index) => self.record_mut().spawns[index] = spawn,
                None => {
                    let index = self.add(|record| &mut record.spawns, Moment::Spawn, spawn);
                    self.spawns.insert((overlay, id), index);
                }
            },
            OverlayEvent::Failed(failure) => self.fail(failure),
            _ => {}
        }
    }

    pub(super) fn on_exit(&mut self, exit: Exit) {
        self.record_mut().exit_code = exit.code();
        self.connection.exit = Some(exit);
        let Connection { ready, disposed, exit_expected, shutdown_requested, .. } = self.connection;
        // `pi -p` exits 1 after a failed answer, which is judged as an answer.
        let fitting_code = exit.success()
            || self.record.mode == Mode::Print && self.last_answer_failed && exit == Exit::Code(1);
        if !(disposed && fitting_code && (exit_expected || shutdown_requested)) {
            let when = match (ready, disposed) {
                (false, _) => "before it was ready",
                (true, false) => "without shutting down",
                (true, true) => "after shutting down",
            };
            self.die(FailureKind::Crashed.because(format!("Pi {exit} {when}{}", self.evidence())));
        }
        self.disconnect();
    }

    /// What Pi was doing and last wrote, as further lines of a crash's or a timeout's message.
    pub(crate) fn evidence(&self) -> String {
        let record = &self.record;
        let unfinished = record.tool_calls.iter().filter(|call| call.outcome.is_none());
        let mut lines: Vec<_> =
            unfinished.map(|call| format!("the tool `{}` was running", call.tool_name)).collect();
        for &index in &self.connection.open_dialogs {
            let startup = !self.connection.ready && record.mode == Mode::Rpc;
            let why = if startup {
                ": an RPC client cannot answer one that is awaited at start-up"
            } else {
                ""
            };
            lines.push(format!("a `{}` dialog was open{why}", record.ui[index].method));
        }
        let screen = record.screen.as_ref().map(|screen| screen.text()).unwrap_or_default();
        let last_line = record.stdout.trim_end().rsplit('\n').next().unwrap_or_default();
        let outputs = [
            (
                "stderr ended with",
                tail(
                    &short_stacks(&record.stderr[self.connection.stderr_from..]),
                    QUOTED_CHARACTERS,
                ),
            ),
            ("stdout ended with", tail(last_line, 200)),
            ("the screen showed", screen),
        ];
        lines.extend(
            outputs
                .iter()
                .filter(|(_, text)| !text.is_empty())
                .map(|(label, text)| format!("{label}:\n{text}")),
        );
        lines.iter().map(|line| format!("\n{line}")).collect()
    }
}

/// The end of `stderr` with each stack cut to its first frames, since the message comes before them.
fn short_stacks(stderr: &str) -> String {
    let mut frames = 0;
    let recent = &stderr[stderr.ceil_char_boundary(stderr.len().saturating_sub(1 << 16))..];
    let kept = recent.trim().lines().filter(|line| {
        frames = if line.trim_start().starts_with("at ") { frames + 1 } else { 0 };
        frames <= 3
    });
    kept.map(|line| head(line, 300)).collect::<Vec<_>>().join("\n")
}

fn append(stream: &mut String, text: &str, name: &str) -> Result<(), Failure> {
    if stream.len() + text.len() > MAX_OUTPUT_BYTES {
        return Err(FailureKind::Limit
            .because(format!("Pi wrote more than {MAX_OUTPUT_BYTES} bytes to {name}")));
    }
    stream.push_str(text);
    Ok(())
}
