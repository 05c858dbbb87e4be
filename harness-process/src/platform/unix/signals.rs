//! The user's ways to stop a run.

use std::io;
use std::time::Duration;

use rustix::process::{Pid, Signal, getpid, getppid, kill_process, test_kill_process};
use tokio::signal::unix::{SignalKind, signal};

/// Completes on Ctrl+C, `SIGTERM` or a closed terminal. It listens from this call, not from the first poll.
pub fn interrupt() -> io::Result<impl Future<Output = ()> + Send + 'static> {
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

/// Hangs up on this process if npm's launcher is killed, which cannot pass `SIGKILL` on.
pub fn follow_launcher() {
    let named = std::env::var("PI_HARNESS_LAUNCHER").ok();
    let Some(launcher) =
        named.and_then(|pid| Pid::from_raw(pid.parse::<u32>().ok()?.try_into().ok()?))
    else {
        return;
    };
    // A live launcher that is not the parent started another pi-harness, further up.
    if getppid() != Some(launcher) && test_kill_process(launcher).is_ok() {
        return;
    }
    std::thread::spawn(move || {
        while getppid() == Some(launcher) {
            std::thread::sleep(Duration::from_millis(100));
        }
        let _ = kill_process(getpid(), Signal::HUP);
    });
}
