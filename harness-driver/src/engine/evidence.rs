//! What Pi was doing and last wrote, for the message of a crash or a timeout.

use harness_core::Mode;
use harness_core::internal::{head, tail};

use super::life::Life;
use super::recorder::Recorder;

const QUOTED_CHARACTERS: usize = 1500;

/// Further lines of a message, each after a line feed.
pub(super) fn evidence(recorder: &Recorder, life: &Life) -> String {
    let record = &recorder.record;
    let unfinished =
        record.tool_calls.iter().chain(&record.nested_calls).filter(|call| call.outcome.is_none());
    let mut lines: Vec<_> =
        unfinished.map(|call| format!("the tool `{}` was running", call.tool_name)).collect();
    for &index in &recorder.open_dialogs {
        let startup = !life.is_ready() && record.mode == Mode::Rpc;
        let why = if startup {
            ": an RPC client cannot answer one that is awaited at start-up"
        } else {
            ""
        };
        lines.push(format!("a `{}` dialog was open{why}", record.ui[index].method));
    }
    let screen = record
        .screen
        .as_ref()
        .filter(|screen| !screen.text().is_empty())
        .map(|screen| screen.framed())
        .unwrap_or_default();
    let last_line = record.stdout.trim_end().rsplit('\n').next().unwrap_or_default();
    let outputs = [
        (
            "stderr ended with",
            tail(&short_stacks(&record.stderr[life.stderr_from..]), QUOTED_CHARACTERS),
        ),
        ("stdout ended with", tail(last_line, 200)),
        ("the screen showed", screen),
    ];
    lines.extend(
        outputs
            .iter()
            .filter(|(_, text)| !text.is_empty())
            .map(|(label, text)| format!("{label}:\n{text}")),
    );
    lines.iter().map(|line| format!("\n{line}")).collect()
}

/// The end of `stderr` with each stack cut to its first frames, since the message comes before them.
fn short_stacks(stderr: &str) -> String {
    let mut frames = 0;
    let recent = &stderr[stderr.ceil_char_boundary(stderr.len().saturating_sub(1 << 16))..];
    let kept = recent.trim().lines().filter(|line| {
        frames = if line.trim_start().starts_with("at ") { frames + 1 } else { 0 };
        frames <= 3
    });
    kept.map(|line| head(line, 300)).collect::<Vec<_>>().join("\n")
}
