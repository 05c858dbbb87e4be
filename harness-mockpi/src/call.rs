//! One call, from its arguments to its exit.

use std::net::TcpStream;
use std::path::Path;
use std::sync::Arc;
use std::sync::mpsc::{self, Receiver, Sender};
use std::time::{Duration, Instant};

use harness_core::{Failure, FailureKind, Spawn};

use crate::ledger::{Ledger, Role, Settings};
use crate::pi::Invocation;
use crate::plan::{Ending, Plan};
use crate::{files, wire};

const MAX_STDIN_MIB: usize = 16;

/// How many times longer than the grace to wait when there is reason to expect more input.
const EXPECTANT: u32 = 8;

#[derive(PartialEq)]
enum Event {
    Input(Vec<u8>),
    InputClosed,
    Released,
    Synced,
    Gone,
}

/// Why a call does not reach its scripted end.
enum Stop {
    /// The caller killed it, which is its right.
    Gone,
    Failed(Failure),
}

impl From<Failure> for Stop {
    fn from(failure: Failure) -> Self {
        Self::Failed(failure)
    }
}

struct Call<'a> {
    ledger: &'a Ledger,
    settings: Settings,
    socket: &'a TcpStream,
    events: Receiver<Event>,
    sender: Sender<Event>,
    started: Instant,
    cwd: &'a Path,
    /// `None` for a stand-in.
    pi: Option<Invocation>,
    id: Option<u64>,
    spawn: Spawn,
    stdin: Vec<u8>,
    /// How much of `stdin` the ledger has.
    recorded: usize,
}

/// Serves the call that `words` describe, and returns once the helper has gone.
pub(crate) fn serve(ledger: &Ledger, socket: &Arc<TcpStream>, words: &[u8]) {
    let mut words = words.split(|byte| *byte == 0);
    let cwd = String::from_utf8_lossy(words.next().unwrap_or_default());
    let cwd = Path::new(&*cwd);
    let mut spawn = Spawn::default();
    spawn.command.clone_from(&ledger.name);
    spawn.cwd = cwd.to_string_lossy().into_owned();
    spawn.args = words.map(|word| String::from_utf8_lossy(word).into_owned()).collect();
    let pi = (ledger.role == Role::Pi).then(|| Invocation::read(&spawn.args, cwd));
    if let Some(pi) = &pi {
        spawn.task = pi.task("");
        spawn.prompt_files.clone_from(&pi.prompt_files);
    }
    let (sender, events) = mpsc::channel();
    let mut call = Call {
        ledger,
        settings: ledger.settings(),
        socket,
        events,
        sender,
        started: Instant::now(),
        cwd,
        pi,
        id: None,
        spawn,
        stdin: Vec::new(),
        recorded: 0,
    };
    let outcome = call.listen(Arc::clone(socket)).and_then(|()| call.run());
    call.finish(outcome);
}

impl Call<'_> {
    fn listen(&self, socket: Arc<TcpStream>) -> Result<(), Stop> {
        let sender = self.sender.clone();
        let listening = std::thread::Builder::new().spawn(move || {
            loop {
                let event = match wire::receive(&*socket) {
                    Ok((wire::INPUT, bytes)) => Event::Input(bytes),
                    Ok((wire::INPUT_CLOSED, _)) => Event::InputClosed,
                    Ok((wire::SYNC, _)) => Event::Synced,
                    _ => break,
                };
                let _ = sender.send(event);
            }
            let _ = sender.send(Event::Gone);
        });
        listening.map(drop).map_err(|error| {
            let message = format!("cannot serve a call of {}: {error}", self.ledger.title());
            FailureKind::Setup.because(message).into()
        })
    }

    fn run(&mut self) -> Result<(), Stop> {
        let id = self.ledger.admit(&self.spawn)?;
        self.id = Some(id);
        let read = self.read_input();
        self.record_input();
        // A call that was killed meanwhile still takes its reply, so that later calls get theirs.
        let plan = match self
            .pi
            .as_ref()
            .filter(|_| !self.settings.is_terse)
            .and_then(Invocation::refusal)
        {
            Some(refusal) => refusal,
            None => self.ledger.choose(&self.spawn)?,
        };
        self.ledger.settle(id);
        read?;
        self.perform(&plan)
    }

    /// Reads until the input ends or goes quiet: some callers never close the pipe.
    fn read_input(&mut self) -> Result<(), Stop> {
        let needed = self.pi.as_ref().is_some_and(Invocation::needs_input);
        loop {
            let factor = if needed || !self.stdin.is_empty() { EXPECTANT } else { 1 };
            let patience = self.settings.stdin_grace.saturating_mul(factor);
            if matches!(self.next(patience, "reading its input")?, None | Some(Event::InputClosed))
            {
                return Ok(());
            }
        }
    }

    fn perform(&mut self, plan: &Plan) -> Result<(), Stop> {
        if let Some(gate) = plan.gate.as_ref() {
            let sender = self.sender.clone();
            gate.on_release(move || drop(sender.send(Event::Released)));
            self.wait(Some(&Event::Released), Duration::MAX, "held by a gate")?;
        }
        self.wait(None, plan.delay, "in its delay")?;
        let output = match (&plan.stdout, &self.pi) {
            (Some(output), _) => output.clone(),
            (None, Some(pi)) if self.settings.is_terse => pi.terse_output(plan, &self.spawn),
            (None, Some(pi)) => pi.output(plan, &self.spawn, &self.settings.pi_version)?,
            (None, None) => String::new(),
        };
        let writes = plan.writes(&output)?;
        files::write(&plan.files, self.cwd, self.settings.write_roots.as_deref())?;
        if let Some(log) = self
            .pi
            .as_ref()
            .filter(|_| self.settings.is_terse)
            .and_then(|pi| pi.session_log(self.id))
        {
            files::write(&[log], self.cwd, None)?;
        }
        for (index, bytes) in writes.into_iter().enumerate() {
            if index > 0 {
                self.send(wire::DRAIN, &[]);
            }
            self.send(wire::STDOUT, bytes);
        }
        self.send(wire::STDERR, plan.stderr.as_bytes());
        // The round trip puts all input on record before the caller sees the exit.
        self.send(wire::SYNC, &[]);
        self.wait(Some(&Event::Synced), Duration::MAX, "waiting for its output to be read")?;
        match plan.ending {
            Ending::Exit(code) => self.send(wire::EXIT, &[code]),
            Ending::Signal(signal) => self.send(wire::SIGNAL, &[signal as u8]),
            Ending::Hang => {}
        }
        self.wait(None, Duration::MAX, "hanging, and nothing killed it")
    }

    fn finish(mut self, outcome: Result<(), Stop>) {
        self.record_input();
        let Err(Stop::Failed(failure)) = outcome else { return };
        let reason = failure.message.clone();
        self.ledger.fail(failure);
        self.id.inspect(|id| self.ledger.settle(*id));
        self.send(wire::ABORT, reason.as_bytes());
        // Closing first could reset the connection before the helper has read the reason.
        let patience = Duration::from_secs(1);
        while self.events.recv_timeout(patience).is_ok_and(|event| event != Event::Gone) {}
    }

    /// Waits for `wanted` or for `time` to pass, recording any input meanwhile.
    fn wait(&mut self, wanted: Option<&Event>, time: Duration, doing: &str) -> Result<(), Stop> {
        let since = Instant::now();
        loop {
            // Recording copies all the input, so it is put off while more is at hand.
            let mut event = self.next(Duration::ZERO, doing)?;
            if event.is_none() {
                self.record_input();
                event = self.next(time.saturating_sub(since.elapsed()), doing)?;
            }
            if event.is_none() || event.as_ref() == wanted {
                self.record_input();
                return Ok(());
            }
        }
    }

    /// The next event, or `None` after `patience`.
    fn next(&mut self, patience: Duration, doing: &str) -> Result<Option<Event>, Stop> {
        let lifetime = self.settings.lifetime;
        let left = lifetime.saturating_sub(self.started.elapsed());
        let event = self.events.recv_timeout(patience.min(left)).ok();
        let (kind, what) = match &event {
            Some(Event::Gone) => return Err(Stop::Gone),
            _ if self.started.elapsed() >= lifetime => (
                FailureKind::Timeout,
                format!("destroyed itself after {lifetime:?}: it was {doing}"),
            ),
            Some(Event::Input(more)) if self.stdin.len() + more.len() > MAX_STDIN_MIB << 20 => {
                (FailureKind::Limit, format!("was given more than {MAX_STDIN_MIB} MiB of input"))
            }
            Some(Event::Input(more)) => {
                self.stdin.extend_from_slice(more);
                return Ok(event);
            }
            _ => return Ok(event),
        };
        Err(kind.because(format!("{} {what}", self.ledger.title())).into())
    }

    fn record_input(&mut self) {
        let Some(id) = self.id.filter(|_| self.recorded < self.stdin.len()) else { return };
        self.recorded = self.stdin.len();
        self.spawn.stdin = String::from_utf8_lossy(&self.stdin).into_owned();
        self.spawn.task = self.pi.as_ref().and_then(|pi| pi.task(&self.spawn.stdin));
        self.ledger.update(id, &self.spawn);
    }

    fn send(&self, tag: u8, payload: &[u8]) {
        // If the helper has gone, the listening thread says so.
        let _ = wire::send(self.socket, tag, payload);
    }
}
