//! Snapshots in insta's format, which `cargo insta review` can review too in a Cargo project.

use std::collections::HashSet;
use std::fs;
use std::io::Write;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use harness_core::{Failure, FailureKind, Mode, Record};
use harness_process::internal::{RealPath, write_file};
use parking_lot::Mutex;
use similar::TextDiff;

use crate::scenario::{Scenario, file_stem, slug};

const SHOWN_DIFF_LINES: usize = 80;

/// What is done with a snapshot that is missing or differs. Under CI nothing is ever written.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Snapshots {
    /// Fail, and write the new one beside it as `.snap.new`.
    #[default]
    Propose,
    /// Pass, and replace it.
    Update,
    /// Fail, and write nothing.
    Keep,
    /// Compare nothing, and write nothing.
    Ignore,
}

/// The snapshots that a run has matched or written. A later result must agree with them, even under
/// [`Snapshots::Update`], or repeats and other Pi versions would each pass by overwriting the last.
#[derive(Clone, Debug, Default)]
pub(crate) struct Settled(Arc<Mutex<HashSet<PathBuf>>>);

impl Scenario {
    /// The file that holds the scenario's snapshot for `mode`.
    pub fn snapshot_path(&self, mode: Mode) -> PathBuf {
        let file = self.source().path();
        let name = format!("{}__{}@{mode}.snap", file_stem(file), slug(self.name()));
        harness_core::internal::slashed_path(
            &file.parent().unwrap_or(Path::new("")).join("snapshots").join(name),
        )
    }
}

/// Tells `cargo insta test --unreferenced` that the snapshot is in use, whatever the verdict will be.
pub(crate) fn note_reference(scenario: &Scenario, mode: Mode) {
    let list = std::env::var_os("INSTA_SNAPSHOT_REFERENCES_FILE")
        .filter(|_| scenario.snapshot_key().is_some());
    let Some((list, path)) = list.zip(std::path::absolute(scenario.snapshot_path(mode)).ok())
    else {
        return;
    };
    let path = path.real().unwrap_or(path);
    // One write, since other processes append to the same file.
    let line = format!("{}\n", path.display());
    let _ = fs::File::options()
        .create(true)
        .append(true)
        .open(list)
        .and_then(|mut list| list.write_all(line.as_bytes()));
}

/// Compares the record with its snapshot, and gives the file's path if it was updated.
pub(crate) fn compare(
    scenario: &Scenario,
    record: &Record,
    policy: Snapshots,
    settled: &Settled,
) -> Result<Option<PathBuf>, Failure> {
    if policy == Snapshots::Ignore {
        return Ok(None);
    }
    let with_bus = scenario.snapshot_has_bus().then(|| record.with_bus());
    let record = with_bus.as_ref().unwrap_or(record);
    let under_ci =
        std::env::var("CI").is_ok_and(|value| !matches!(value.as_str(), "" | "0" | "false"));
    let policy = if under_ci { Snapshots::Keep } else { policy };
    let path = scenario.snapshot_path(record.mode);
    let proposal = path.with_extension("snap.new");
    let newest = format!("{:#}\n", record.snapshot());
    // Held to the end, so that no other case reads a file that is half written.
    let mut settled = settled.0.lock();
    let is_settled = policy == Snapshots::Update && !settled.insert(path.clone());
    let stored = fs::read(&path).ok().map(|bytes| body(&String::from_utf8_lossy(&bytes)));
    // Updating moves a snapshot to the newest format. Otherwise it is compared in its own.
    let as_stored = stored.as_deref().and_then(|stored| serde_json::from_str(stored).ok());
    let actual = match as_stored.filter(|_| policy != Snapshots::Update) {
        Some(stored) => format!("{:#}\n", record.snapshot_like(&stored)),
        None => newest.clone(),
    };
    let matches = stored.as_ref() == Some(&actual);
    if policy != Snapshots::Keep && (matches || policy == Snapshots::Update) {
        let _ = fs::remove_file(&proposal);
    }
    if matches {
        return Ok(None);
    }
    let quoted = |text: &str| serde_json::Value::from(text);
    let source = scenario.source().path().file_name().unwrap_or_default().to_string_lossy();
    let file = format!(
        "---\nsource: {}\nexpression: {}\n---\n{newest}",
        quoted(&source),
        quoted(scenario.name())
    );
    let next = match policy {
        Snapshots::Update if is_settled => {
            "an earlier result of this run gave that snapshot, so the record is not stable"
                .to_owned()
        }
        Snapshots::Update => return Ok(write_file(&path, file).map(|()| Some(path))?),
        Snapshots::Propose => {
            write_file(&proposal, file)?;
            format!("the new one is in {}; accept it with --update", proposal.display())
        }
        Snapshots::Keep if under_ci => {
            "nothing is written under CI; accept it elsewhere with --update".to_owned()
        }
        Snapshots::Keep | Snapshots::Ignore => "accept it with --update".to_owned(),
    };
    Err(FailureKind::Snapshot.because(match stored {
        Some(stored) => format!(
            "the record differs from {}\n{}\n{next}",
            path.display(),
            diff(&stored, &actual)
        ),
        None => format!("there is no snapshot {} yet\n{next}", path.display()),
    }))
}

/// What follows the header, whatever Git or an editor did to the line ends.
fn body(file: &str) -> String {
    let file = file.trim_start_matches('\u{feff}').replace("\r\n", "\n");
    let body = file
        .strip_prefix("---")
        .and_then(|rest| rest.split_once("\n---\n"))
        .map_or(&*file, |(_, body)| body);
    format!("{}\n", body.trim_end())
}

fn diff(stored: &str, actual: &str) -> String {
    let diff =
        TextDiff::configure().timeout(std::time::Duration::from_secs(1)).diff_lines(stored, actual);
    let text = diff.unified_diff().header("snapshot", "this run").to_string();
    let mut lines: Vec<_> =
        text.lines().map(|line| harness_core::internal::head(line, 400)).collect();
    if let Some(extra @ 1..) = lines.len().checked_sub(SHOWN_DIFF_LINES) {
        lines.splice(SHOWN_DIFF_LINES.., [format!("… {extra} more lines")]);
    }
    lines.join("\n")
}
