//! The user's ways to stop a run.

use std::io;

use tokio::signal::unix::{SignalKind, signal};

/// Completes on Ctrl+C, `SIGTERM` or a closed terminal. It listens from this call, not from the first poll.
pub(crate) fn interrupt() -> io::Result<impl Future<Output = ()> + Send + 'static> {
    let mut interrupt = signal(SignalKind::interrupt())?;
    let mut terminate = signal(SignalKind::terminate())?;
    let mut hang_up = signal(SignalKind::hangup())?;
    Ok(async move {
        tokio::select! {
            _ = interrupt.recv() => {}
            _ = terminate.recv() => {}
            _ = hang_up.recv() => {}
        }
    })
}
