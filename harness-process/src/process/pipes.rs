//! The threads that move bytes to and from a process.

use std::io::{self, ErrorKind, Read, Write};
use std::sync::mpsc as blocking;
use std::thread;

use tokio::sync::mpsc::{Receiver, Sender, channel};

use super::output::Output;
use crate::platform::Sources;

const CHUNK_BYTES: usize = 64 << 10;
/// Bounds what a flood can pile up while nobody reads.
const QUEUED_CHUNKS: usize = 256;
/// Enough reads to empty any pipe, and few enough that a flood starves no other.
const READS_IN_A_ROW: usize = 64;

/// A pipe to a process. Sending never blocks, even if the process has stopped reading.
#[derive(Clone, Debug)]
pub struct Input(blocking::Sender<Option<Vec<u8>>>);

impl Input {
    pub(super) fn new(mut pipe: Box<dyn Write + Send>) -> io::Result<Self> {
        let (sender, queue) = blocking::channel::<Option<Vec<u8>>>();
        thread::Builder::new().name("pi-harness-input".to_owned()).spawn(move || {
            queue.into_iter().map_while(|bytes| bytes).try_for_each(|bytes| pipe.write_all(&bytes))
        })?;
        Ok(Self(sender))
    }

    /// Queues bytes. They are dropped if the process has gone, which its exit reports.
    pub fn send(&self, bytes: impl Into<Vec<u8>>) {
        let _ = self.0.send(Some(bytes.into()));
    }

    /// Closes the pipe once what is queued has been written.
    pub fn close(&self) {
        let _ = self.0.send(None);
    }
}

/// One thread reads all that comes from a process, to keep cause before effect.
pub(super) fn pump(sources: Sources) -> io::Result<Receiver<Output>> {
    let (sender, receiver) = channel(QUEUED_CHUNKS);
    thread::Builder::new()
        .name("pi-harness-output".to_owned())
        .spawn(move || deliver(sources, &sender))?;
    Ok(receiver)
}

fn deliver(mut sources: Sources, sender: &Sender<Output>) -> Option<()> {
    let mut buffer = vec![0; CHUNK_BYTES];
    loop {
        let (exit, is_killed) = sources.wait();
        // Read in the reverse of the order of delivery, so that nothing earlier is left behind.
        let [stdout, stderr, bridge] = &mut sources.pipes;
        let [bridge, stderr, stdout] =
            [bridge, stderr, stdout].map(|pipe| drain(pipe, &mut buffer));
        let outputs =
            [stdout.map(Output::Stdout), stderr.map(Output::Stderr), bridge.map(Output::Bridge)];
        for output in outputs.into_iter().flatten().chain(exit.map(Output::Exited)) {
            sender.blocking_send(output).ok()?;
        }
        if is_killed {
            return None;
        }
    }
}

fn drain(source: &mut Option<impl Read>, buffer: &mut [u8]) -> Option<Vec<u8>> {
    let mut bytes = Vec::new();
    for _ in 0..READS_IN_A_ROW {
        match source.as_mut().map(|pipe| pipe.read(buffer)) {
            Some(Ok(read @ 1..)) => bytes.extend_from_slice(&buffer[..read]),
            Some(Err(error)) if error.kind() == ErrorKind::Interrupted => {}
            Some(Err(error)) if error.kind() == ErrorKind::WouldBlock => break,
            // The end of a pipe reads as 0, and that of a terminal as an error.
            _ => {
                *source = None;
                break;
            }
        }
    }
    (!bytes.is_empty()).then_some(bytes)
}
