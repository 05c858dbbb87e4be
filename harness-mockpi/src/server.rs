//! The folder that holds the program, and the loopback port that it calls.

use std::io::{self, Read};
use std::net::{Ipv4Addr, Shutdown, SocketAddr, TcpListener, TcpStream};
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Weak};
use std::thread::{self, JoinHandle};
use std::time::Duration;

use harness_core::FailureKind;
use harness_process::internal::{Context, install_stand_in, write_file};
use harness_process::{Cache, Scratch, SetupError};

use crate::ledger::{Ledger, Role};
use crate::{call, wire};

const HELPER: &[u8] = include_bytes!(concat!(env!("OUT_DIR"), "/stand-in.bin"));

/// Commands that users of Windows have as scripts.
const SCRIPTS: [&str; 3] = ["pi", "npm", "npx"];

/// Dropping it ends the calls under way and removes the folder.
pub(crate) struct Server {
    pub(crate) ledger: Arc<Ledger>,
    pub(crate) program: PathBuf,
    scratch: Scratch,
    address: SocketAddr,
    stopping: Arc<AtomicBool>,
    acceptor: Option<JoinHandle<()>>,
}

impl Server {
    pub(crate) fn start(name: &str, role: Role) -> Result<Self, SetupError> {
        if matches!(name, "" | "." | "..")
            || name.contains(|c| c == '\0' || std::path::is_separator(c))
        {
            let message =
                format!("a stand-in needs a bare command name such as `git`, not {name:?}");
            return Err(SetupError::new(message));
        }
        let (name, is_script) = form_of(name);
        let helper = Cache::locate()?.executable("stand-in", HELPER)?;
        let scratch = Scratch::new()?;
        let bin = scratch.path().join("bin");
        let program = std::fs::create_dir(&bin)
            .and_then(|()| install_stand_in(&helper, &bin, name, is_script))
            .cannot("create", bin.join(name))?;

        let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, 0)).cannot("listen for", name)?;
        let address = listener.local_addr().cannot("listen for", name)?;
        let token = uuid::Uuid::new_v4().to_string();
        write_file(&scratch.path().join(wire::ENDPOINT), format!("{} {token}", address.port()))?;

        let (ledger, stopping) = (Arc::new(Ledger::new(name, role)), Arc::default());
        let shared = (Arc::clone(&ledger), Arc::clone(&stopping));
        let acceptor = thread::Builder::new()
            .spawn(move || accept(&listener, &token, &shared.0, &shared.1))
            .cannot("start a thread for", name)?;
        Ok(Self { ledger, program, scratch, address, stopping, acceptor: Some(acceptor) })
    }

    pub(crate) fn dir(&self) -> &Path {
        self.scratch.path()
    }

    pub(crate) fn bin(&self) -> PathBuf {
        self.dir().join("bin")
    }
}

/// The command's name, and whether Windows has it as a `.cmd`. An ending chooses that.
fn form_of(name: &str) -> (&str, bool) {
    match name.rsplit_once('.') {
        Some((bare, ending @ ("cmd" | "exe"))) if !bare.is_empty() => (bare, ending == "cmd"),
        _ => (name, SCRIPTS.contains(&name)),
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        self.stopping.store(true, Ordering::SeqCst);
        // Only a connection wakes a thread that waits for one.
        if let (Ok(_), Some(acceptor)) = (TcpStream::connect(self.address), self.acceptor.take()) {
            let _ = acceptor.join();
        }
    }
}

fn accept(listener: &TcpListener, token: &str, ledger: &Arc<Ledger>, stopping: &AtomicBool) {
    let mut open: Vec<Weak<TcpStream>> = Vec::new();
    for socket in listener.incoming().take_while(|_| !stopping.load(Ordering::SeqCst)) {
        // Out of file descriptors, most likely: some will come free.
        let Ok(socket) = socket.map(Arc::new) else {
            thread::sleep(Duration::from_millis(10));
            continue;
        };
        open.retain(|socket| socket.strong_count() > 0);
        open.push(Arc::downgrade(&socket));
        let (token, shared) = (token.to_owned(), Arc::clone(ledger));
        let started = thread::Builder::new().spawn(move || {
            if let Ok(words) = greet(&socket, &token) {
                call::serve(&shared, &socket, &words);
            }
            let _ = socket.shutdown(Shutdown::Both);
        });
        if let Err(error) = started {
            let message = format!("cannot serve a call of {}: {error}", ledger.title());
            ledger.fail(FailureKind::Setup.because(message));
        }
    }
    for socket in open.iter().filter_map(Weak::upgrade) {
        let _ = socket.shutdown(Shutdown::Both);
    }
}

/// The call that a helper reports. Nothing is read from a peer that lacks the token.
fn greet(mut socket: &TcpStream, token: &str) -> io::Result<Vec<u8>> {
    let patience = Some(Duration::from_secs(30));
    socket.set_nodelay(true)?;
    socket.set_write_timeout(patience)?;
    socket.set_read_timeout(patience)?;
    let mut given = vec![0; token.len()];
    socket.read_exact(&mut given)?;
    if given != token.as_bytes() {
        return Err(io::ErrorKind::PermissionDenied.into());
    }
    socket.set_read_timeout(None)?;
    match wire::receive(socket)? {
        (wire::CALL, words) => Ok(words),
        _ => Err(io::ErrorKind::InvalidData.into()),
    }
}
