//! Keeps a pattern from holding only because the record could not see what happened.

use serde_json::{Value, json};

use super::fields::{Mark, Record};
use super::items::Spawn;
use crate::failure::{Failure, FailureKind};
use crate::pattern::Pattern;
use crate::text::head;

/// The lists that a mock fills, each with the keys that only the mock can see and what to do about it.
const MOCKED_LISTS: [(&str, &[&str], &str); 2] = [
    (
        "http",
        &["headers", "body", "json", "status"],
        "without `mockHttp`, only the `method` and the `url` of a request are recorded",
    ),
    (
        "spawns",
        &["stdin", "task", "promptFiles"],
        "without a stand-in in `mockCommands` or `mockPi`, only the `command`, `args` and `cwd` of a program are recorded",
    ),
];

impl Record {
    /// Completes the `verdict` of `pattern` on `document`, which is the record since a mark. A pattern that held
    /// fails if what it speaks of went unrecorded, and one that failed is told why the record may be short.
    #[doc(hidden)]
    pub fn vouch_for(
        &self,
        verdict: Result<(), Failure>,
        pattern: &Pattern,
        (document, since): (&Value, Mark),
    ) -> Result<(), Failure> {
        if self.lacks_bus && pattern.names("bus") {
            return Err(FailureKind::Setup
                .because("this Pi's event bus is out of reach in this mode: use `session` mode"));
        }
        if let Err(mut failure) = verdict {
            failure
                .message
                .extend(self.limits(pattern, document).map(|limit| format!("\n{limit}")));
            return Err(failure);
        }
        let gap = (self.unseen_key(pattern, document))
            .or_else(|| self.unlisted_program(pattern, document, since))
            .or_else(|| self.unlisted_mcp_call(pattern, since))
            .or_else(|| self.unlisted_request(pattern, since));
        gap.map_or(Ok(()), |gap| Err(FailureKind::Expectation.because(gap)))
    }

    fn limits(&self, pattern: &Pattern, document: &Value) -> impl Iterator<Item = &'static str> {
        let is_running = pattern.names("leaks") && self.leaks.iter().any(|leak| leak.still_running);
        let before_shutdown = "Pi has not shut down yet, so `leaks` lists what is running now: \
                               to see what is left, expect it at the end of the test";
        let of_mocks: Vec<_> = self.glimpsed_in(document).map(|(.., limit)| limit).collect();
        of_mocks.into_iter().chain(is_running.then_some(before_shutdown))
    }

    fn glimpsed_in(
        &self,
        document: &Value,
    ) -> impl Iterator<Item = (&'static str, &'static [&'static str], &'static str)> {
        MOCKED_LISTS
            .into_iter()
            .filter(|(field, ..)| self.unmocked.contains(field) && document[field].get(0).is_some())
    }

    fn unseen_key(&self, pattern: &Pattern, document: &Value) -> Option<String> {
        self.glimpsed_in(document).find_map(|(field, unseen, limit)| {
            let claims = pattern.claims_on(field);
            let key = unseen.iter().find(|key| claims.iter().any(|claim| claim.has_key(key)))?;
            Some(format!(
                "the pattern looks at `{key}` in `{field}`, which went unrecorded: {limit}"
            ))
        })
    }

    /// A claim that would hold of an empty list says that something did not happen.
    fn unlisted_program(&self, pattern: &Pattern, document: &Value, since: Mark) -> Option<String> {
        let listed = document["spawns"].as_array()?;
        let real = match self.unmocked.contains("spawns") {
            true => self.spawns.get(since.spawns..)?,
            false => self.other_programs.get(since.other_programs..)?,
        };
        let holds_of = |claim: &Pattern, spawns: Vec<Value>| {
            let mut document = document.clone();
            document["spawns"] = spawns.into();
            claim.matches(&document)
        };
        let claims = pattern.claims_on("spawns");
        let denials: Vec<_> = claims.iter().filter(|claim| holds_of(claim, Vec::new())).collect();
        let missed = real.iter().find(|program| {
            denials.iter().any(|denial| {
                let itself = (!self.unmocked.contains("spawns")).then(|| json!(program));
                let inner = shell_commands(program).filter(|_| denial.has_key("command"));
                !holds_of(denial, listed.iter().cloned().chain(itself).chain(inner).collect())
            })
        })?;
        let line = head(&format!("{} {}", missed.command, missed.args.join(" ")), 200);
        Some(format!(
            "an extension ran `{}`, which `spawns` does not list: give the program a stand-in in `mockCommands`",
            line.trim_end()
        ))
    }

    fn unlisted_mcp_call(&self, pattern: &Pattern, since: Mark) -> Option<String> {
        if !pattern.names("mcpCalls") || !self.unmocked.contains("mcpCalls") {
            return None;
        }
        let calls = (self.tool_calls.iter().skip(since.tool_calls))
            .chain(self.nested_calls.iter().skip(since.nested_calls));
        let mut calls = calls.filter(|call| !call.mocked && !call.blocked);
        let way = match calls.find(|call| call.tool_name.starts_with("mcp__")) {
            Some(call) => format!("`{}` was called", call.tool_name),
            None if self.http.len() > since.http => "an extension made a request".to_owned(),
            // A server that was started once takes calls from then on.
            None if self.other_programs.is_empty() && self.spawns.is_empty() => return None,
            None => "an extension started a program".to_owned(),
        };
        Some(format!("{way}, and `mcpCalls` lists only the calls that reach a server of `mockMcp`"))
    }

    fn unlisted_request(&self, pattern: &Pattern, since: Mark) -> Option<String> {
        let mut reasons = self.messages.iter().skip(since.messages).flat_map(|it| &it.stop_reason);
        let was_answered = reasons.any(|reason| !matches!(reason.as_str(), "error" | "aborted"));
        (pattern.names("requests") && was_answered && self.requests.is_empty()).then(|| {
            "a model answered, and `requests` lists only what the scripted model is sent: \
             point the provider at `{{harness.modelUrl}}`"
                .to_owned()
        })
    }
}

/// What a shell may have run. Its line is not parsed, so any word counts as the start of a command.
fn shell_commands(program: &Spawn) -> impl Iterator<Item = Value> {
    let is_shell = matches!(program.command.as_str(), "sh" | "bash" | "dash" | "zsh");
    let line = program.args.last().filter(|_| is_shell).map_or("", String::as_str);
    line.split([';', '&', '|', '(', ')', '`', '\n']).flat_map(|command| {
        let words: Vec<_> =
            command.split_whitespace().map(|word| word.trim_matches(['"', '\''])).collect();
        (0..words.len()).map(
            move |at| json!({ "command": words[at].rsplit('/').next(), "args": words[at + 1..] }),
        )
    })
}
