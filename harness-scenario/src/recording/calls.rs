//! Turns recorded tool calls into scripted calls, mocks and expectations.

use std::sync::LazyLock;

use indexmap::{IndexMap, IndexSet};
use regex::Regex;
use serde_json::{Map, Value, json};

use super::notes::Notes;
use super::template::{Template, escape};

const ACTIVE_BY_DEFAULT: [&str; 4] = ["read", "bash", "edit", "write"];
const OTHER_BUILT_INS: [&str; 4] = ["grep", "find", "ls", "powershell"];
/// The tool of one of Pi's own extensions, which a scenario has to name.
pub(super) const CODEMODE: &str = "codemode";
const NOT_SAVED: &str = "(The log does not hold this result.)";

/// How Pi's own tools fail. Before Pi 1.0 a log has nothing else to tell that from a block.
static BUILT_IN_ERROR: LazyLock<Regex> = LazyLock::new(|| {
    let endings = "Command (exited with code|timed out|aborted|terminated)";
    let starts = "E[A-Z]{3,}\\b|Operation aborted|Offset [0-9]|Could not (find|edit)|Found [0-9]+ \
        occurrences|No changes made|(File|Path) not found|Not a directory|Cannot read directory|\
        Working directory does not|Invalid timeout|Edit tool input|edits\\[|oldText|\
        ripgrep |rg: |fd (is|exited)|Failed to run";
    Regex::new(&format!("(?m:^{endings})|^({starts})")).expect("the expression is fixed")
});

static NO_UI: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"\bUI\b|non-interactive").expect("the expression is fixed"));

pub(super) fn is_built_in(tool: &str) -> bool {
    ACTIVE_BY_DEFAULT.contains(&tool) || OTHER_BUILT_INS.contains(&tool)
}

/// A call that has a result.
pub(super) struct Call<'a> {
    pub(super) line: usize,
    pub(super) name: &'a str,
    pub(super) input: &'a Value,
    /// The `toolResult` message.
    pub(super) result: &'a Value,
    pub(super) text: String,
}

impl Call<'_> {
    pub(super) fn failed(&self) -> bool {
        self.result["isError"] == true
    }

    fn was_unknown(&self) -> bool {
        self.failed() && self.text == format!("Tool {} not found", self.name)
    }

    fn was_rejected(&self) -> bool {
        let reasons = ["Validation failed for tool", "Invalid arguments for tool"];
        self.was_unknown()
            || self.failed() && reasons.iter().any(|reason| self.text.starts_with(reason))
    }

    fn has_only_text(&self) -> bool {
        self.result["content"].as_array().into_iter().flatten().all(|block| block["type"] == "text")
    }

    /// The calls that the tool made. Pi saves their names and errors, and not their results.
    fn nested(&self) -> &[Value] {
        self.result["nestedCalls"]["calls"].as_array().map_or(&[], Vec::as_slice)
    }

    fn details(&self) -> Option<&Value> {
        Some(&self.result["details"]).filter(|details| !details.is_null() && **details != json!({}))
    }
}

/// What the calls so far need from the scenario's settings.
pub(super) struct Tools<'a> {
    template: &'a Template<'a>,
    has_extensions: bool,
    /// Whether this Pi notes the duration of every call that ran.
    times_calls: bool,
    called: IndexSet<String>,
    mocks: IndexMap<String, Vec<Value>>,
    any_blocked: bool,
    any_nested_error: bool,
}

impl<'a> Tools<'a> {
    pub(super) fn new(template: &'a Template, has_extensions: bool, times_calls: bool) -> Self {
        let (called, mocks) = Default::default();
        Self {
            template,
            has_extensions,
            times_calls,
            called,
            mocks,
            any_blocked: false,
            any_nested_error: false,
        }
    }

    /// The call as a script has it. One that was `cut_short` need not end the same way again.
    pub(super) fn script(&mut self, call: &Call, cut_short: bool, notes: &mut Notes) -> Value {
        let mut keys = json!({ "calls": escape(call.name) });
        if call.input.as_object().is_some_and(|input| !input.is_empty()) {
            keys["with"] = self.template.value(call.input);
        }
        if !call.was_unknown() {
            self.called.insert(call.name.to_owned());
        }
        // Even if it never ran: once the extension breaks, it must not run for real.
        if ACTIVE_BY_DEFAULT.contains(&call.name) || is_built_in(call.name) && !call.was_unknown() {
            self.mocks.entry(call.name.to_owned()).or_default();
        }
        let expected = if call.was_rejected() {
            Some(json!({ "outcome": "rejected" }))
        } else if !call.nested().is_empty() {
            Some(self.nest(call, notes))
        } else if !is_built_in(call.name) {
            (!(cut_short && call.failed())).then(|| self.expectation(call, notes))
        } else if !cut_short && self.was_blocked(call, notes) {
            Some(self.block(call, notes))
        } else {
            let result = self.mock(call);
            self.mocks.entry(call.name.to_owned()).or_default().push(result);
            // Were it blocked after all, every later call would get another's result.
            call.failed().then(|| json!({ "mocked": true }))
        };
        if let Some(expected) = expected {
            keys["expect"] = expected;
        }
        keys
    }

    /// Mocks the built-in tools that `call` used, and gives what can still be expected of it.
    fn nest(&mut self, call: &Call, notes: &mut Notes) -> Value {
        for nested in call.nested() {
            let (name, error) =
                (nested["name"].as_str().unwrap_or_default(), nested["error"].as_str());
            self.called.insert(name.to_owned());
            if is_built_in(name) {
                let failed =
                    |error| json!({ "content": self.template.text(error), "isError": true });
                self.mocks
                    .entry(name.to_owned())
                    .or_default()
                    .push(error.map_or(NOT_SAVED.into(), failed));
            } else {
                self.any_nested_error |= error.is_some();
            }
        }
        let message = "a tool called others, whose results no log holds: its own is not compared, and if it needs theirs, \
            it fails until you write them in `mockTools`";
        notes.add([call.line], message);
        json!({ "isError": call.failed() })
    }

    pub(super) fn has_called(&self, tool: &str) -> bool {
        self.called.contains(tool)
    }

    fn was_blocked(&self, call: &Call, notes: &mut Notes) -> bool {
        if !call.failed() || !self.has_extensions || call.details().is_some() {
            return false;
        } else if self.times_calls {
            return call.result["durationMs"].is_null();
        }
        let blocked = !BUILT_IN_ERROR.is_match(&call.text);
        if blocked {
            let doubt =
                "this Pi does not save whether a failed call ran; by its text it was blocked";
            notes.add([call.line], doubt);
        }
        blocked
    }

    fn block(&mut self, call: &Call, notes: &mut Notes) -> Value {
        self.any_blocked = true;
        let dialogs =
            "a call was blocked, and a log holds no answers to dialogs: `mockUI` refuses all";
        notes.add([call.line], dialogs);
        let mut expected = json!({ "outcome": "blocked" });
        if NO_UI.is_match(&call.text) {
            notes.add([call.line], "the reason for a block is not checked, since Pi had no UI");
        } else {
            expected["text"] = self.template.pattern(&call.text.as_str().into(), &mut false);
        }
        expected
    }

    fn mock(&self, call: &Call) -> Value {
        let blocks = &call.result["content"];
        let is_text = call.has_only_text() && blocks.as_array().is_none_or(|all| all.len() == 1);
        let content = if is_text {
            self.template.text(&call.text).into()
        } else {
            self.template.value(blocks)
        };
        if is_text && call.details().is_none() && !call.failed() {
            return content;
        }
        let mut result = json!({ "content": content });
        if let Some(details) = call.details() {
            result["details"] = self.template.value(details);
        }
        if call.failed() {
            result["isError"] = true.into();
        }
        result
    }

    fn expectation(&self, call: &Call, notes: &mut Notes) -> Value {
        let mut loosened = false;
        let text = self.template.pattern(&call.text.as_str().into(), &mut loosened);
        let mut expected = json!({ "text": text, "isError": call.failed() });
        if let Some(details) = call.details() {
            expected["details"] = self.template.pattern(details, &mut loosened);
        }
        if loosened {
            let message = "ids, times and temporary paths in a result match any; if a later call uses one, `capture` it";
            notes.add([call.line], message);
        }
        if call.name.starts_with("mcp__") {
            notes.add(
                [call.line],
                "an MCP tool was called: the scenario fails until you give its server in `mockMcp`",
            );
        }
        if !call.has_only_text() {
            notes.add([call.line], "an image in a result of an extension's tool is not compared");
        }
        expected
    }

    /// Adds `tools`, `mockTools` and `mockUI`, where they are needed.
    pub(super) fn finish(mut self, keys: &mut Map<String, Value>) {
        let mut existing: Vec<_> =
            ACTIVE_BY_DEFAULT.into_iter().chain(["grep", "find", "ls"]).collect();
        if self
            .called
            .iter()
            .any(|tool| OTHER_BUILT_INS.contains(&tool.as_str()) || tool == CODEMODE)
        {
            let called = self.called.iter().map(String::as_str);
            let all: IndexSet<_> = ACTIVE_BY_DEFAULT.into_iter().chain(called).collect();
            existing.retain(|tool| all.contains(tool));
            keys.insert("tools".to_owned(), all.into_iter().map(escape).collect());
        }
        // An extension's tool may call any of them, whether or not the log says so.
        for tool in
            existing.into_iter().filter(|_| self.has_extensions || self.called.contains(CODEMODE))
        {
            self.mocks.entry(tool.to_owned()).or_default();
        }
        if self.any_nested_error {
            keys.insert("propagateErrors".to_owned(), false.into());
        }
        if !self.mocks.is_empty() {
            let never = json!({ "throws": "this tool never ran in the recording" });
            let mocks = self.mocks.into_iter().map(|(tool, results)| {
                (tool, if results.is_empty() { never.clone() } else { results.into() })
            });
            keys.insert("mockTools".to_owned(), mocks.collect());
        }
        if self.any_blocked {
            keys.insert("mockUI".to_owned(), json!({ "confirm": false, "select": null }));
        }
    }
}
