//! Supervised processes.
#![allow(clippy::unwrap_used)]

#[cfg(unix)]
// Not on Windows: these test the supervisor, and `windows.rs` beside them tests the job
mod unix;
#[cfg(windows)]
mod windows;

use harness_process::{Output, Process};

async fn first_line(process: &Process) -> String {
    let mut text = String::new();
    while !text.contains('\n') {
        if let Output::Stdout(bytes) = process.next().await.unwrap() {
            text += std::str::from_utf8(&bytes).unwrap();
        }
    }
    text.trim().to_owned()
}
