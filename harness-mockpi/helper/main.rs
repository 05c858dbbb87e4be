//! The program behind the fake `pi` and every stand-in. It decides nothing: it reports its call to
//! the test process, does as it is told, and dies when the connection does.

mod platform {
    include!(concat!(env!("DEP_HARNESS_PROCESS_PLATFORM"), "/stand_in.rs"));
}
#[path = "../src/wire.rs"]
mod wire;

use std::fs::File;
use std::io::{self, ErrorKind, IsTerminal, Read, Write};
use std::net::{Ipv4Addr, TcpStream};
use std::sync::{Arc, Mutex, mpsc};
use std::time::Duration;
use std::{env, process, thread};

/// The exit code of a call that did not reach its scripted end.
const REFUSED: i32 = 125;

/// The sending side of the connection, which two threads share.
type Reporter = Arc<Mutex<TcpStream>>;

fn main() {
    let reason = run().unwrap_or_else(|error| format!("no answer from the test: {error}"));
    // The pipe may be full, and that must not keep this process alive.
    thread::spawn(|| {
        thread::sleep(Duration::from_millis(200));
        process::exit(REFUSED);
    });
    let _ = writeln!(io::stderr(), "pi-harness: {reason}");
    process::exit(REFUSED);
}

/// Returns only if the call is aborted, with the reason.
fn run() -> io::Result<String> {
    let socket = connect()?;
    let directory = env::current_dir().unwrap_or_default().into_os_string();
    let words = [directory].into_iter().chain(env::args_os().skip(1));
    let words: Vec<_> = words.map(std::ffi::OsString::into_encoded_bytes).collect();
    wire::send(&socket, wire::CALL, &words.join(&0))?;

    let reporter = Arc::new(Mutex::new(socket.try_clone()?));
    let (orders, queue) = mpsc::channel();
    let for_input = Arc::clone(&reporter);
    thread::spawn(move || forward_input(&for_input));
    // Writing may block, and this thread must stay free to hear an abort.
    thread::spawn(move || obey(queue, &reporter));
    loop {
        match wire::receive(&socket)? {
            (wire::ABORT, reason) => return Ok(String::from_utf8_lossy(&reason).into_owned()),
            order => orders.send(order).map_err(io::Error::other)?,
        }
    }
}

fn connect() -> io::Result<TcpStream> {
    let endpoint = platform::read_beside_bin(wire::ENDPOINT)?;
    let (port, token) = endpoint.split_once(' ').ok_or(ErrorKind::InvalidData)?;
    let port: u16 = port.parse().map_err(io::Error::other)?;
    let mut socket = TcpStream::connect((Ipv4Addr::LOCALHOST, port))?;
    socket.set_nodelay(true)?;
    socket.write_all(token.as_bytes())?;
    Ok(socket)
}

fn report(reporter: &Reporter, tag: u8, payload: &[u8]) {
    if let Ok(socket) = reporter.lock() {
        // The main thread notices a lost connection.
        let _ = wire::send(&*socket, tag, payload);
    }
}

fn forward_input(reporter: &Reporter) {
    let (mut stdin, mut buffer) = (io::stdin(), vec![0; 64 << 10]);
    while !stdin.is_terminal() {
        match patiently(|| stdin.read(&mut buffer)) {
            Ok(0) | Err(_) => break,
            Ok(length) => report(reporter, wire::INPUT, &buffer[..length]),
        }
    }
    report(reporter, wire::INPUT_CLOSED, &[]);
}

fn obey(orders: mpsc::Receiver<(u8, Vec<u8>)>, reporter: &Reporter) {
    let mut caller_reads = true;
    for (tag, payload) in orders {
        match (tag, payload.as_slice()) {
            // A caller that closes a pipe does not want the rest.
            (wire::STDOUT, bytes) => drop(write(platform::unbuffered(io::stdout()), bytes)),
            (wire::STDERR, bytes) => drop(write(platform::unbuffered(io::stderr()), bytes)),
            (wire::DRAIN, _) => caller_reads = caller_reads && platform::wait_until_read(),
            (wire::SYNC, _) => report(reporter, wire::SYNC, &[]),
            (wire::EXIT, &[code]) => process::exit(code.into()),
            (wire::SIGNAL, &[signal]) => platform::die_by(signal.into()),
            _ => process::exit(REFUSED),
        }
    }
}

/// Writes with no buffer, so that the pieces arrive as they were cut.
fn write(stream: io::Result<File>, mut bytes: &[u8]) -> io::Result<()> {
    let mut file = stream?;
    while !bytes.is_empty() {
        bytes = &bytes[patiently(|| file.write(bytes))?..];
    }
    Ok(())
}

/// A stream that is inherited from Node may be non-blocking.
fn patiently(mut attempt: impl FnMut() -> io::Result<usize>) -> io::Result<usize> {
    loop {
        match attempt() {
            Err(error)
                if matches!(error.kind(), ErrorKind::WouldBlock | ErrorKind::Interrupted) =>
            {
                thread::sleep(Duration::from_millis(1));
            }
            result => return result,
        }
    }
}
