//! What makes a stand-in behave like Pi: its arguments and its output.

mod arguments;
mod events;
mod terse;

use std::path::Path;

use harness_core::record::PromptFile;
use harness_core::{Failure, FailureKind, Spawn};

use crate::plan::{Ending, Plan};
use crate::reply::lines;
use arguments::Arguments;

/// One call's arguments, and the files that they named at that moment.
pub(crate) struct Invocation {
    arguments: Arguments,
    pub(crate) prompt_files: Vec<PromptFile>,
    /// The `@file` arguments, as Pi puts them before the first prompt.
    attached: String,
    /// The error for the first `@file` that is not there.
    missing: Option<String>,
}

impl Invocation {
    pub(crate) fn read(args: &[String], cwd: &Path) -> Self {
        let arguments = Arguments::parse(args);
        let (mut prompt_files, mut attached, mut missing) = (Vec::new(), String::new(), None);
        for (given, is_attached) in &arguments.files {
            let path = cwd.join(given);
            // Reading a pipe or a device might never end.
            if let Some(bytes) = path.is_file().then(|| std::fs::read(&path).ok()).flatten() {
                let mut file = PromptFile::default();
                file.path.clone_from(given);
                file.text = String::from_utf8_lossy(&bytes).into_owned();
                if *is_attached {
                    attached +=
                        &format!("<file name=\"{}\">\n{}\n</file>\n", path.display(), file.text);
                }
                prompt_files.push(file);
            } else if *is_attached && !path.exists() && !given.starts_with('~') {
                // Pi would look for `~` in the caller's home, which is not known here.
                missing.get_or_insert(format!("Error: File not found: {}\n", path.display()));
            }
        }
        Self { arguments, prompt_files, attached, missing }
    }

    /// The prompt arguments, or else the input.
    pub(crate) fn task(&self, stdin: &str) -> Option<String> {
        match self.arguments.prompts.as_slice() {
            [] => Some(stdin.trim().to_owned()).filter(|task| !task.is_empty()),
            prompts => Some(prompts.join("\n")),
        }
    }

    /// Whether the prompt can only come from standard input.
    pub(crate) fn needs_input(&self) -> bool {
        self.arguments.prompts.is_empty() && self.attached.is_empty() && !self.arguments.version
    }

    /// How Pi would fail before it asked a model. Answering would hide the caller's mistake.
    pub(crate) fn refusal(&self) -> Option<Plan> {
        let stderr = self.missing.clone()?;
        Some(Plan {
            stdout: Some(String::new()),
            stderr,
            ending: Ending::Exit(1),
            ..Plan::default()
        })
    }

    /// What Pi of this `version` would print for the answer in `plan`.
    pub(crate) fn output(
        &self,
        plan: &Plan,
        spawn: &Spawn,
        version: &str,
    ) -> Result<String, Failure> {
        if self.arguments.version {
            return Ok(format!("{}\n", plan.answer.as_deref().unwrap_or(version)));
        }
        let answer = plan.answer.as_deref().or(spawn.task.as_deref()).unwrap_or_default();
        match self.arguments.mode.as_deref() {
            Some("json") => {
                let mut prompts = self.arguments.prompts.clone();
                prompts.resize(prompts.len().max(1), String::new());
                prompts[0].insert_str(0, &format!("{}{}", spawn.stdin.trim(), self.attached));
                let run =
                    events::Conversation::new(version, self.arguments.model.as_deref(), &spawn.cwd);
                let mut events = run.events(&prompts, answer);
                if plan.stop_mid_line {
                    while events.pop_if(|event| event["type"] != "message_end").is_some() {}
                }
                Ok(lines(events))
            }
            Some("rpc") => Err(FailureKind::Invalid.because(
                "the fake `pi` does not answer RPC commands\n\
                 give the reply exact `jsonl`, or use a real child",
            )),
            _ => Ok(format!("{answer}\n")),
        }
    }
}
