//! The fake `pi` and stand-ins, as a test holds them.

use std::fmt;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use harness_core::{Error, Failure, Spawn};
use harness_process::internal::write_file;
use harness_process::{Overlay, OverlayObserver, SetupError};

use crate::ledger::Role;
use crate::reply::{CommandReply, PiReply};
use crate::server::Server;

const ENTRY_SCRIPT: &str = "cli.mjs";

/// A fake `pi` executable. With no reply queued, it echoes its task.
///
/// Clones are handles to the same fake. Dropping the last one ends the calls under way and removes
/// the folder.
#[derive(Clone)]
pub struct MockPi(Arc<Server>);

impl MockPi {
    /// Creates the fake in a private folder.
    pub fn new() -> Result<Self, SetupError> {
        Self::named("pi")
    }

    /// Creates one that on Windows is `pi.exe`, as the standalone Pi is, in place of npm's `pi.cmd`.
    pub fn standalone() -> Result<Self, SetupError> {
        Self::named("pi.exe")
    }

    fn named(name: &str) -> Result<Self, SetupError> {
        let server = Server::start(name, Role::Pi)?;
        write_file(&server.dir().join(ENTRY_SCRIPT), include_str!("../js/cli.mjs"))?;
        Ok(Self(Arc::new(server)))
    }

    /// Prints the events of this Pi version, in place of the default version's.
    pub fn imitate(&self, version: impl ToString) -> &Self {
        self.0.ledger.configure(|settings| settings.pi_version = version.to_string());
        self
    }

    /// Lets replies write files only under these absolute paths. A file that leads elsewhere, by
    /// `..` or a symbolic link, is a failure, and none of its reply's files is written.
    pub fn confine_writes(&self, roots: impl IntoIterator<Item = impl Into<PathBuf>>) -> &Self {
        let roots = roots.into_iter().map(Into::into).collect();
        self.0.ledger.configure(|settings| settings.write_roots = Some(roots));
        self
    }
}

/// A fake that answers as that of pi-test-harness does, and does not wait for input.
pub fn terse_pi() -> Result<MockPi, SetupError> {
    let fake = MockPi::new()?;
    fake.stdin_grace(Duration::from_millis(5))
        .0
        .ledger
        .configure(|settings| settings.is_terse = true);
    Ok(fake)
}

/// A recording stand-in for a command. With no reply queued, it prints nothing and exits 0.
///
/// Clones are handles to the same stand-in. Dropping the last one ends the calls under way and
/// removes the folder.
#[derive(Clone)]
pub struct StandIn(Arc<Server>);

impl StandIn {
    /// Creates a stand-in for the command `name`, such as `git`, in a private folder.
    ///
    /// On Windows it is an `.exe`, except for `npm` and `npx`. End the name in `.cmd` or `.exe` to choose.
    pub fn new(name: &str) -> Result<Self, SetupError> {
        Ok(Self(Arc::new(Server::start(name, Role::Command)?)))
    }
}

macro_rules! shared_methods {
    ($($handle:ident takes $reply:ident),*) => {$(
        impl $handle {
            /// Queues a reply.
            ///
            /// A call is served by the replies that match it, or if there is none by those that
            /// have no match: in order, with the last repeating. If replies are queued and none
            /// applies, the test fails.
            pub fn on_call(&self, reply: $reply) -> &Self {
                self.0.ledger.queue(reply.0);
                self
            }

            /// Allows this many calls. One more is a `Limit` failure. The default is 1,000.
            pub fn max_spawns(&self, calls: usize) -> &Self {
                self.0.ledger.configure(|settings| settings.max_spawns = calls);
                self
            }

            /// Ends a call that lives this long, as a `Timeout` failure. The default is 30 s.
            pub fn self_destruct_after(&self, lifetime: Duration) -> &Self {
                self.0.ledger.configure(|settings| settings.lifetime = lifetime);
                self
            }

            /// How long an open standard input may be silent before the call goes ahead. The
            /// default is 250 ms. It is eight times as long once input has begun, and for a fake
            /// `pi` that has no other prompt.
            pub fn stdin_grace(&self, silence: Duration) -> &Self {
                self.0.ledger.configure(|settings| settings.stdin_grace = silence);
                self
            }

            /// Forgets the replies and the calls. Settings and failures stay.
            pub fn reset(&self) {
                self.0.ledger.reset();
            }

            /// The number of calls so far.
            pub fn call_count(&self) -> usize {
                self.0.ledger.call_count()
            }

            /// The calls so far, in the order in which they arrived.
            pub fn spawns(&self) -> Vec<Spawn> {
                self.0.ledger.spawns()
            }

            /// Blocks until this many calls have been given their replies, held or not, and
            /// returns the calls. It fails after `limit`.
            pub fn wait_for_calls(&self, calls: usize, limit: Duration) -> Result<Vec<Spawn>, Error> {
                Ok(self.0.ledger.wait(calls, limit)?)
            }

            /// Like [`wait_for_calls`](Self::wait_for_calls), on any async runtime and with no
            /// limit of its own.
            pub async fn called(&self, calls: usize) -> Vec<Spawn> {
                self.0.ledger.called(calls).await
            }

            /// An error if a call failed the test, or if a fake `pi` has replies and was never
            /// called. A session that was given this as an overlay checks both by itself.
            pub fn verify(&self) -> Result<(), Error> {
                let mut failures = self.0.ledger.failures();
                failures.extend(self.unused());
                Error::from_failures(failures, String::new).map_or(Ok(()), Err)
            }

            /// The private folder. The executable is in its `bin`.
            pub fn dir(&self) -> &Path {
                self.0.dir()
            }

            /// The executable.
            pub fn path(&self) -> PathBuf {
                self.0.program.clone()
            }
        }

        impl Overlay for $handle {
            fn path_prefix(&self) -> PathBuf {
                self.0.bin()
            }

            fn entry_script(&self) -> Option<PathBuf> {
                (self.0.ledger.role == Role::Pi).then(|| self.dir().join(ENTRY_SCRIPT))
            }

            fn observe(&self, observer: OverlayObserver) {
                self.0.ledger.observe(observer);
            }

            fn unused(&self) -> Option<Failure> {
                self.0.ledger.unused()
            }
        }

        impl fmt::Debug for $handle {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                f.debug_tuple(stringify!($handle)).field(&self.path()).finish()
            }
        }
    )*};
}

shared_methods!(MockPi takes PiReply, StandIn takes CommandReply);
