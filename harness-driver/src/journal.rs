//! Writes down what a session did, for `check --deep` to start from.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicUsize, Ordering};

use harness_core::Record;
use harness_core::record::Moment;
use harness_process::Home;
use harness_process::internal::write_file;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::flag::FlagValue;
use crate::plan::Plan;
use crate::plug_ins::http::{HttpMock, HttpReply};

/// Names the folder in which each session leaves its journal.
pub const JOURNAL_VARIABLE: &str = "PI_HARNESS_JOURNAL";
const LARGEST_FILE: u64 = 100_000;
const MOST_FILES: usize = 200;

/// How many journals this process has written.
static CLOSED: AtomicUsize = AtomicUsize::new(0);

/// What a session met, and what was done in it. A function of the test's is there as what it returned.
#[derive(Default, Serialize, Deserialize)]
pub struct Journal {
    /// Whether it had a screen.
    pub has_screen: bool,
    /// The variables that the test set.
    pub variables: BTreeMap<String, String>,
    /// The flags that were on, each with its text if it takes one.
    pub flags: BTreeMap<String, Option<String>>,
    /// The text files that were there at the start, as a scenario names them.
    pub files: BTreeMap<String, String>,
    /// The body of the reply from each address.
    pub replies: BTreeMap<String, String>,
    /// What the user and the model did, in order.
    pub doings: Vec<Doing>,
}

/// Something that the user or the model did.
#[derive(Serialize, Deserialize)]
pub enum Doing {
    /// A prompt or a command.
    Prompt(String),
    /// An operation, as a transcript has it.
    Operation(String),
    /// A call of a tool.
    Call(String, Value),
    /// The model's words.
    Answer(String),
    /// A dialog was accepted, with the option that has this index.
    Choice(usize),
    /// The same, with this text.
    Typed(String),
}

/// The journal of a session that is under way.
pub(crate) struct OpenJournal {
    journal: Journal,
    folder: PathBuf,
    http: Vec<HttpReply>,
}

impl OpenJournal {
    /// There is one only if the environment asks for it.
    pub(crate) fn new(
        plan: &Plan,
        home: &Home,
        variables: &[(String, String)],
        flags: &BTreeMap<String, FlagValue>,
        http: &[HttpReply],
    ) -> Option<Self> {
        let folder = std::env::var_os(JOURNAL_VARIABLE)?.into();
        let flags = flags.iter().filter_map(|(name, value)| match value {
            FlagValue::Text(text) => Some((name.clone(), Some(text.clone()))),
            switch => (*switch == FlagValue::Switch(true)).then(|| (name.clone(), None)),
        });
        let mut journal = Journal {
            has_screen: plan.mode == harness_core::Mode::Tui,
            variables: variables.iter().cloned().collect(),
            flags: flags.collect(),
            ..Journal::default()
        };
        add_files(&mut journal.files, &home.path(), "~/");
        add_files(&mut journal.files, &plan.cwd, "");
        Some(Self { journal, folder, http: http.to_vec() })
    }

    /// The test's own verdict must not depend on this, so a failure to write is left for the reader to notice.
    pub(crate) fn close(self, record: &Record) {
        let Self { mut journal, folder, http } = self;
        journal.replies = HttpMock::bodies_for(http, &record.http);
        journal.doings =
            record.timeline.iter().filter_map(|moment| doing(record, moment)).collect();
        let path = folder.join(format!(
            "{}-{}.json",
            std::process::id(),
            CLOSED.fetch_add(1, Ordering::Relaxed)
        ));
        let _ = serde_json::to_string(&journal).map(|text| write_file(&path, text));
    }
}

fn doing(record: &Record, moment: &Moment) -> Option<Doing> {
    Some(match moment {
        Moment::Prompt(text) => Doing::Prompt(text.clone()),
        Moment::Operation(text) => Doing::Operation(text.clone()),
        Moment::ToolCall(index) => {
            let call = record.tool_calls.get(*index)?;
            Doing::Call(call.tool_name.clone(), call.input.clone())
        }
        Moment::Message(index) => {
            let message = record
                .messages
                .get(*index)
                .filter(|one| one.role == "assistant" && !one.text.is_empty())?;
            Doing::Answer(message.text.clone())
        }
        Moment::Ui(index) => {
            let call = record.ui.get(*index)?;
            match (&*call.method, &call.return_value) {
                ("confirm", Value::Bool(true)) => Doing::Choice(0),
                ("select", chosen) => Doing::Choice(
                    call.args.get(1)?.as_array()?.iter().position(|one| one == chosen)?,
                ),
                ("input" | "editor", Value::String(text)) => Doing::Typed(text.clone()),
                _ => return None,
            }
        }
        _ => return None,
    })
}

fn add_files(files: &mut BTreeMap<String, String>, folder: &Path, prefix: &str) {
    let mut entries: Vec<_> = folder.read_dir().into_iter().flatten().flatten().collect();
    entries.sort_by_key(std::fs::DirEntry::file_name);
    for entry in entries {
        let (name, Ok(about)) =
            (entry.file_name().to_string_lossy().into_owned(), entry.metadata())
        else {
            continue;
        };
        if about.is_dir() && !["node_modules", ".git"].contains(&name.as_str()) {
            add_files(files, &entry.path(), &format!("{prefix}{name}/"));
        } else if about.is_file() && about.len() <= LARGEST_FILE && files.len() < MOST_FILES {
            files.extend(
                std::fs::read_to_string(entry.path()).map(|text| (format!("{prefix}{name}"), text)),
            );
        }
    }
}
