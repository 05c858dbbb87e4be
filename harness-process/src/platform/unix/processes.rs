//! Looks at the system's processes.

use std::env::consts::OS;

use parking_lot::{Mutex, MutexGuard};

use super::tree::Tree;

/// `PI_HARNESS_PORTABLE` makes Linux take the code paths of macOS, so that they can be tested there.
pub(super) fn tree() -> Tree {
    let is_asked = std::env::var_os("PI_HARNESS_PORTABLE").is_some_and(|value| !value.is_empty());
    if OS == "linux" && !is_asked { Tree::Linux } else { Tree::Portable }
}

/// Hold this while descriptors for a child are opened and the child is started. Outside Linux a new
/// pipe is inheritable for a moment, and a stranger that holds a copy keeps it from ever ending.
pub(super) fn spawn_lock() -> Option<MutexGuard<'static, ()>> {
    static SPAWNING: Mutex<()> = Mutex::new(());
    (tree() == Tree::Portable).then(|| SPAWNING.lock())
}

/// Every process below `root`.
pub(super) fn descendants(root: u32) -> Vec<u32> {
    let _spawning = spawn_lock();
    tree().descendants(root)
}

/// A live process's command line; `None` once it has exited.
pub(super) fn command_line(pid: u32) -> Option<String> {
    let bytes = match (tree(), spawn_lock()) {
        (Tree::Linux, _) => std::fs::read(format!("/proc/{pid}/cmdline")).ok()?,
        (Tree::Portable, _spawning) => {
            let mut ps = std::process::Command::new("/bin/ps");
            ps.args(["-ww", "-o", "command=", "-p", &pid.to_string()]).output().ok()?.stdout
        }
    };
    let line = String::from_utf8_lossy(&bytes).replace('\0', " ").trim().to_owned();
    (!line.is_empty()).then_some(line)
}
