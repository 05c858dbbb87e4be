//! One program's replies, and what has happened to it so far.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use harness_core::internal::{count, head};
use harness_core::{Failure, FailureKind, Place, Spawn};
use harness_process::{DEFAULT_PI, OverlayEvent, OverlayObserver};
use parking_lot::{Condvar, Mutex, MutexGuard};
use tokio::sync::Notify;

use crate::plan::Plan;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Role {
    Pi,
    Command,
}

#[derive(Clone)]
pub(crate) struct Settings {
    pub(crate) max_spawns: usize,
    pub(crate) lifetime: Duration,
    pub(crate) stdin_grace: Duration,
    pub(crate) write_roots: Option<Vec<PathBuf>>,
    pub(crate) pi_version: String,
    /// Whether the fake `pi` answers as that of pi-test-harness does.
    pub(crate) is_terse: bool,
}

pub(crate) struct Ledger {
    pub(crate) name: String,
    pub(crate) role: Role,
    state: Mutex<State>,
    /// Both tell that a call has got its reply: one to threads, one to tasks.
    wake_threads: Condvar,
    wake_tasks: Notify,
}

struct State {
    settings: Settings,
    replies: Vec<Arc<Queued>>,
    calls: BTreeMap<u64, Entry>,
    next_id: u64,
    failures: Vec<Failure>,
    observers: Vec<OverlayObserver>,
}

struct Queued {
    plan: Plan,
    used: AtomicBool,
}

struct Entry {
    spawn: Spawn,
    /// Whether its input has been read and its reply chosen.
    settled: bool,
}

impl State {
    fn spawns(&self) -> Vec<Spawn> {
        self.calls.values().map(|entry| entry.spawn.clone()).collect()
    }

    fn settled(&self) -> usize {
        self.calls.values().filter(|entry| entry.settled).count()
    }
}

impl Ledger {
    pub(crate) fn new(name: &str, role: Role) -> Self {
        let settings = Settings {
            max_spawns: 1000,
            is_terse: false,
            lifetime: Duration::from_secs(30),
            stdin_grace: Duration::from_millis(250),
            write_roots: None,
            pi_version: DEFAULT_PI.to_owned(),
        };
        let state = Mutex::new(State {
            settings,
            replies: Vec::new(),
            calls: BTreeMap::new(),
            next_id: 0,
            failures: Vec::new(),
            observers: Vec::new(),
        });
        let (wake_threads, wake_tasks) = (Condvar::new(), Notify::new());
        Self { name: name.to_owned(), role, state, wake_threads, wake_tasks }
    }

    /// The program, as messages name it.
    pub(crate) fn title(&self) -> String {
        match self.role {
            Role::Pi => "the fake `pi`".to_owned(),
            Role::Command => format!("the stand-in for `{}`", self.name),
        }
    }

    pub(crate) fn settings(&self) -> Settings {
        self.state().settings.clone()
    }

    pub(crate) fn configure(&self, change: impl FnOnce(&mut Settings)) {
        change(&mut self.state().settings);
    }

    pub(crate) fn observe(&self, observer: OverlayObserver) {
        self.state().observers.push(observer);
    }

    pub(crate) fn queue(&self, plan: Plan) {
        self.state().replies.push(Arc::new(Queued { plan, used: AtomicBool::new(false) }));
    }

    pub(crate) fn reset(&self) {
        let mut state = self.state();
        state.replies.clear();
        state.calls.clear();
    }

    pub(crate) fn spawns(&self) -> Vec<Spawn> {
        self.state().spawns()
    }

    pub(crate) fn call_count(&self) -> usize {
        self.state().calls.len()
    }

    pub(crate) fn failures(&self) -> Vec<Failure> {
        self.state().failures.clone()
    }

    /// Records a new call, unless it is one too many.
    pub(crate) fn admit(&self, spawn: &Spawn) -> Result<u64, Failure> {
        let mut state = self.state();
        let cap = state.settings.max_spawns;
        if state.calls.len() >= cap {
            return Err(FailureKind::Limit.because(format!(
                "{} was called more than {}\nlook for runaway recursion, or raise `max_spawns`",
                self.title(),
                count(cap, "time", "times"),
            )));
        }
        let id = state.next_id;
        state.next_id += 1;
        state.calls.insert(id, Entry { spawn: spawn.clone(), settled: false });
        tell(state, &OverlayEvent::Spawned { id, spawn: spawn.clone() });
        Ok(id)
    }

    /// Records that more of a call's input has arrived.
    pub(crate) fn update(&self, id: u64, spawn: &Spawn) {
        let mut state = self.state();
        if let Some(entry) = state.calls.get_mut(&id) {
            entry.spawn = spawn.clone();
        }
        tell(state, &OverlayEvent::Spawned { id, spawn: spawn.clone() });
    }

    pub(crate) fn settle(&self, id: u64) {
        if let Some(entry) = self.state().calls.get_mut(&id) {
            entry.settled = true;
        }
        self.wake_threads.notify_all();
        self.wake_tasks.notify_waiters();
    }

    pub(crate) fn fail(&self, failure: Failure) {
        let failure = failure.at(Place::StandIn(self.name.clone()));
        let mut state = self.state();
        // Runaway recursion would repeat one failure without end.
        if !state.failures.contains(&failure) {
            state.failures.push(failure.clone());
        }
        tell(state, &OverlayEvent::Failed(failure));
    }

    /// Takes the reply that is due to `spawn`.
    pub(crate) fn choose(&self, spawn: &Spawn) -> Result<Plan, Failure> {
        // The test's closures run with no lock held, so they may use the handle.
        let replies = self.state().replies.clone();
        let (mut matched, mut general, mut misses) = (Vec::new(), Vec::new(), String::new());
        for (index, reply) in replies.iter().enumerate() {
            match reply.plan.matcher.as_ref().map(|test| test.mismatch(spawn)).transpose()? {
                None => general.push(reply),
                Some(None) => matched.push(reply),
                Some(Some(why)) => misses += &format!("\nreply {index}: {why}"),
            }
        }
        let apply = if matched.is_empty() { general } else { matched };
        let fresh = apply.iter().find(|reply| !reply.used.swap(true, Ordering::SeqCst));
        match fresh.or(apply.last()) {
            Some(reply) => Ok(reply.plan.clone()),
            None if replies.is_empty() => Ok(Plan::default()),
            None => Err(FailureKind::Expectation.because(format!(
                "no reply of {} matches the call with {}{misses}",
                self.title(),
                head(&format!("{:?}", spawn.args), 300),
            ))),
        }
    }

    pub(crate) fn unused(&self) -> Option<Failure> {
        let state = self.state();
        (self.role == Role::Pi && !state.replies.is_empty() && state.calls.is_empty()).then(|| {
            let replies = count(state.replies.len(), "reply", "replies");
            FailureKind::UnusedMock
                .because(format!("{} has {replies} but was never called", self.title()))
                .at(Place::StandIn(self.name.clone()))
        })
    }

    pub(crate) fn wait(&self, calls: usize, limit: Duration) -> Result<Vec<Spawn>, Failure> {
        let waiting = |state: &mut State| state.settled() < calls;
        let mut state = self.state();
        self.wake_threads.wait_while_for(&mut state, waiting, limit);
        if state.settled() >= calls {
            return Ok(state.spawns());
        }
        let (title, got) = (self.title(), count(state.settled(), "call", "calls"));
        Err(FailureKind::Timeout.because(format!("{title} had {got} after {limit:?}, not {calls}")))
    }

    pub(crate) async fn called(&self, calls: usize) -> Vec<Spawn> {
        loop {
            let change = self.wake_tasks.notified();
            if self.state().settled() >= calls {
                return self.spawns();
            }
            change.await;
        }
    }

    fn state(&self) -> MutexGuard<'_, State> {
        self.state.lock()
    }
}

/// Lets go of the lock first, since an observer takes locks of its own.
fn tell(state: MutexGuard<'_, State>, event: &OverlayEvent) {
    let observers = state.observers.clone();
    drop(state);
    observers.iter().for_each(|observer| observer(event.clone()));
}
