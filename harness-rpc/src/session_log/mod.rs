//! Reads the JSON Lines file in which Pi saves a session.

mod entry;

use std::collections::HashMap;
use std::fs::{self, File};
use std::io::{BufRead, BufReader, Read};
use std::path::{Path, PathBuf};

use harness_core::record::{CustomEntry, Message};
use harness_core::{Error, FailureKind};
use harness_process::internal::jsonl;
use serde_json::Value;

pub(crate) use entry::text_of;
pub use entry::{LogEntry, LoggedCall, LoggedResult};

use crate::state_files::{bad_line, lines, read, unreadable};
use entry::blocks;

/// Far more than any header, which holds two paths at most.
const MAX_HEADER_BYTES: u64 = 64 << 10;

/// A session as Pi saved it.
///
/// Its entries form a tree. The active branch leads from a root to the last entry, and is what
/// [`messages`](Self::messages), [`tool_calls`](Self::tool_calls) and
/// [`custom_entries`](Self::custom_entries) read. A compaction removes nothing from it.
///
/// ```
/// # use harness_rpc::SessionLog;
/// let log = SessionLog::parse(br#"{"type":"session","version":3,"id":"s"}
/// {"type":"message","id":"a","parentId":null,"message":{"role":"user","content":"Hello"}}
/// "#)?;
/// assert_eq!(log.messages()[0].text, "Hello");
/// # Ok::<(), harness_rpc::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct SessionLog {
    header: LogEntry,
    entries: Vec<LogEntry>,
    branch: Vec<usize>,
    truncated_line: Option<usize>,
    cut_lines: Vec<usize>,
}

impl SessionLog {
    /// Reads a file of up to 256 MiB.
    pub fn read(path: impl AsRef<Path>) -> Result<Self, Error> {
        let path = path.as_ref();
        Self::from_bytes(&read(path)?).map_err(|cause| corrupt(path.display(), &cause))
    }

    /// Reads the content of a file.
    pub fn parse(bytes: &[u8]) -> Result<Self, Error> {
        Self::from_bytes(bytes).map_err(|cause| corrupt("the text", &cause))
    }

    /// The session logs anywhere below a folder, sorted by path, which within one of Pi's folders
    /// is by age. Symbolic links are not followed.
    pub fn find_in(home: impl AsRef<Path>) -> Result<Vec<PathBuf>, Error> {
        let (mut folders, mut found) = (vec![home.as_ref().to_owned()], Vec::new());
        while let Some(folder) = folders.pop() {
            let failed = |cause| unreadable(&folder, cause);
            for item in fs::read_dir(&folder).map_err(failed)? {
                let item = item.map_err(failed)?;
                let (path, kind) = (item.path(), item.file_type().map_err(failed)?);
                if kind.is_dir() {
                    folders.push(path);
                } else if kind.is_file() && is_log(&path)? {
                    found.push(path);
                }
            }
        }
        found.sort();
        Ok(found)
    }

    /// The first line, with the session's `id`, `version` and `cwd`.
    pub fn header(&self) -> &LogEntry {
        &self.header
    }

    /// Every later line, on any branch and of any type.
    pub fn entries(&self) -> &[LogEntry] {
        &self.entries
    }

    /// The entries from the root to the last one.
    pub fn active_branch(&self) -> impl DoubleEndedIterator<Item = &LogEntry> {
        self.branch.iter().map(|&index| &self.entries[index])
    }

    /// The number of the last line, if it was cut short and so skipped.
    pub fn truncated_line(&self) -> Option<usize> {
        self.truncated_line
    }

    /// The numbers of the earlier lines that were cut short, after which Pi went on writing. They are skipped.
    pub fn cut_lines(&self) -> &[usize] {
        &self.cut_lines
    }

    /// The conversation. System messages are left out, since only later versions of Pi save them.
    pub fn messages(&self) -> Vec<Message> {
        let messages = self.active_branch().filter_map(LogEntry::message);
        messages.filter(|message| message.role != "system").collect()
    }

    /// The tool calls in the order in which they were made, each with its result.
    pub fn tool_calls(&self) -> Vec<LoggedCall> {
        let text = |value: &Value| value.as_str().unwrap_or_default().to_owned();
        let (mut calls, mut open) = (Vec::<LoggedCall>::new(), HashMap::new());
        for entry in self.active_branch().filter(|entry| entry.kind() == "message") {
            let message = &entry["message"];
            if message["role"] == "assistant" {
                for call in blocks(message).iter().filter(|block| block["type"] == "toolCall") {
                    let (id, name) = (text(&call["id"]), text(&call["name"]));
                    open.insert(id.clone(), calls.len());
                    let input = call["arguments"].clone();
                    calls.push(LoggedCall { line: entry.line, id, name, input, result: None });
                }
            } else if message["role"] == "toolResult"
                && let Some(index) = open.remove(&text(&message["toolCallId"]))
            {
                calls[index].result = Some(LoggedResult {
                    text: text_of(message),
                    content: blocks(message).to_vec(),
                    details: message["details"].clone(),
                    is_error: message["isError"] == true,
                });
            }
        }
        calls
    }

    /// What extensions appended.
    pub fn custom_entries(&self) -> Vec<CustomEntry> {
        self.active_branch().filter_map(LogEntry::custom).collect()
    }

    fn from_bytes(bytes: &[u8]) -> Result<Self, String> {
        let (mut entries, mut truncated_line, mut cut_lines) = (Vec::new(), None, Vec::new());
        let mut lines = lines(bytes).peekable();
        while let Some((line, text)) = lines.next() {
            match jsonl::parse::<Value>(text) {
                Ok(json) if json["type"].is_string() => entries.push(LogEntry { line, json }),
                Ok(_) => return Err(format!("line {line} has no `type`: {}", jsonl::quote(text))),
                // A write that was cut leaves the start of an object, and nothing after it.
                Err(cause) if lines.peek().is_none() && is_cut(text, &cause) => {
                    truncated_line = Some(line);
                }
                Err(cause) => {
                    let glued = entry_after_cut(text);
                    if glued.is_none() && !is_cut(text, &cause) {
                        return Err(bad_line(line, text, &cause));
                    }
                    cut_lines.push(line);
                    entries.extend(glued.map(|json| LogEntry { line, json }));
                }
            }
        }
        if entries.first().is_none_or(|first| first.kind() != "session") {
            return Err("it does not start with a `session` header".to_owned());
        }
        let header = entries.remove(0);
        Ok(Self { header, branch: active_branch(&entries)?, entries, truncated_line, cut_lines })
    }
}

fn is_cut(line: &[u8], cause: &serde_json::Error) -> bool {
    // The first error may be a lone surrogate, which is no fault.
    let lossy = || jsonl::parse::<Value>(String::from_utf8_lossy(line).as_bytes());
    line.starts_with(b"{") && (cause.is_eof() || lossy().is_err_and(|cause| cause.is_eof()))
}

/// The entry that a Pi which resumed wrote straight after a cut one, on the same line.
fn entry_after_cut(line: &[u8]) -> Option<Value> {
    let starts = (1..line.len()).filter(|&at| line[at..].starts_with(br#"{"type":""#));
    let mut whole = starts.filter_map(|at| jsonl::parse::<Value>(&line[at..]).ok());
    whole.find(|json| json["id"].is_string()).filter(|_| line.starts_with(b"{"))
}

fn active_branch(entries: &[LogEntry]) -> Result<Vec<usize>, String> {
    let by_id: HashMap<_, _> = entries
        .iter()
        .enumerate()
        .filter_map(|(index, entry)| Some((entry.id()?, index)))
        .collect();
    let (mut branch, mut seen) = (Vec::new(), vec![false; entries.len()]);
    let mut next = entries.len().checked_sub(1);
    while let Some(index) = next {
        let entry = &entries[index];
        if std::mem::replace(&mut seen[index], true) {
            return Err(format!("line {} is its own ancestor", entry.line));
        }
        branch.push(index);
        next = match entry.id() {
            Some(_) => entry.parent_id().and_then(|parent| by_id.get(parent).copied()),
            // The first version of the format has no ids and no branches.
            None => index.checked_sub(1),
        };
    }
    branch.reverse();
    Ok(branch)
}

fn is_log(path: &Path) -> Result<bool, Error> {
    if path.extension().is_none_or(|extension| extension != "jsonl") {
        return Ok(false);
    }
    let mut first = Vec::new();
    File::open(path)
        .and_then(|file| BufReader::new(file.take(MAX_HEADER_BYTES)).read_until(b'\n', &mut first))
        .map_err(|cause| unreadable(path, cause))?;
    Ok(SessionLog::from_bytes(&first).is_ok())
}

fn corrupt(name: impl std::fmt::Display, cause: &str) -> Error {
    FailureKind::Protocol.because(format!("{name} is not a sound session log: {cause}")).into()
}
