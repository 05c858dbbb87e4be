//! From what one process did to its verdict.

use harness_rpc::{Exit, RpcEvent};
use serde_json::Value;

use super::spec::{Source, Spec};
use crate::fingerprint;
use crate::report::{ErrorDigest, Reason, Trial};
use crate::search::Verdict;

#[derive(Default)]
pub(super) struct Evidence {
    pub(super) events: Vec<RpcEvent>,
    /// The errors of the commands that Pi refused.
    pub(super) refusals: Vec<String>,
    pub(super) stderr: String,
    /// Whether Pi lived through every step.
    pub(super) completed: bool,
    pub(super) exit: Option<Exit>,
    /// What spoils the trial, whatever its errors.
    pub(super) obstacle: Option<(Reason, String)>,
}

struct Seen {
    source: Source,
    text: String,
    is_target: bool,
}

impl Evidence {
    pub(super) fn judge(self, spec: &Spec) -> Trial {
        let errors = self.errors(spec);
        let ended_well = self.completed && self.exit.is_some_and(Exit::success);
        let trial = if let Some(request) = self.events.iter().find_map(RpcEvent::dialog) {
            Trial::unresolved(Reason::Dialog, &request.question())
        } else if let Some((reason, detail)) = &self.obstacle {
            Trial::unresolved(*reason, detail)
        } else if let Some(other) = errors.iter().find(|error| !error.is_target) {
            match other.source {
                Source::Stderr if ended_well => Trial::unresolved(Reason::Stderr, &other.text),
                source => {
                    let detail = format!("{}: {}", source.name(), other.text);
                    Trial::unresolved(Reason::DifferentError, &detail)
                }
            }
        } else if !errors.is_empty() {
            Trial::new(Verdict::Fail)
        } else if ended_well {
            Trial::new(Verdict::Pass)
        } else {
            let exit = self.exit.map(|exit| format!("it {exit}")).unwrap_or_default();
            let when = if self.completed { "" } else { " before the steps were done" };
            Trial::unresolved(Reason::AbnormalExit, &format!("{exit}{when}"))
        };
        let digest = |error: &Seen| ErrorDigest {
            source: error.source.name().to_owned(),
            sha256: fingerprint::of_text(&error.text),
            target: error.is_target,
        };
        Trial {
            errors: errors.iter().map(digest).collect(),
            exit_code: self.exit.and_then(Exit::code),
            signal: if let Some(Exit::Signal(signal)) = self.exit { Some(signal) } else { None },
            ..trial
        }
    }

    fn errors(&self, spec: &Spec) -> Vec<Seen> {
        let seen = |source, text: String| {
            let is_target = source == spec.failure.source && text.contains(&spec.failure.contains);
            Seen { source, text, is_target }
        };
        let text = |value: &Value| value.as_str().unwrap_or_default().to_owned();
        let mut errors = Vec::new();
        for event in &self.events {
            let message = &event["message"];
            errors.extend(match event.kind() {
                "extension_error" => Some(seen(Source::ExtensionError, text(&event["error"]))),
                "response" if event["success"] != true => {
                    Some(seen(Source::RpcError, text(&event["error"])))
                }
                "tool_execution_end" if event["isError"] == true => {
                    let blocks = event["result"]["content"].as_array().into_iter().flatten();
                    let texts: Vec<_> = blocks.filter_map(|block| block["text"].as_str()).collect();
                    Some(seen(Source::ToolError, texts.join("\n")))
                }
                "message_end" if message["role"] == "assistant" => {
                    let error = seen(Source::AssistantError, text(&message["errorMessage"]));
                    // An extension may cut a turn short on purpose.
                    let aborted = message["stopReason"] == "aborted" && error.is_target;
                    (aborted || message["stopReason"] == "error").then_some(error)
                }
                _ => None,
            });
        }
        errors.extend(self.refusals.iter().map(|error| seen(Source::RpcError, error.clone())));

        let stderr = seen(Source::Stderr, self.stderr.clone());
        let rest = without_ignored(&self.stderr, &spec.ignore_stderr);
        if stderr.is_target {
            errors.push(stderr);
        } else if !rest.is_empty() {
            errors.push(Seen { text: rest, ..stderr });
        }
        errors
    }
}

fn without_ignored(stderr: &str, ignored: &[String]) -> String {
    let counts = |line: &&str| {
        ignored.is_empty() || !(line.trim().is_empty() || ignored.iter().any(|t| line.contains(t)))
    };
    stderr.split_inclusive('\n').filter(counts).collect()
}
