//! The user's ways to stop a run.

use std::io;

use tokio::signal::windows::{ctrl_break, ctrl_c, ctrl_close};

/// Completes on Ctrl+C, Ctrl+Break or a closed console. It listens from this call, not from the first poll.
pub fn interrupt() -> io::Result<impl Future<Output = ()> + Send + 'static> {
    let (mut interrupt, mut stop, mut close) = (ctrl_c()?, ctrl_break()?, ctrl_close()?);
    Ok(async move {
        tokio::select! {
            _ = interrupt.recv() => {}
            _ = stop.recv() => {}
            _ = close.recv() => {}
        }
    })
}

/// Does nothing, since Node's own job ends this process if npm's launcher is killed.
pub fn follow_launcher() {}
