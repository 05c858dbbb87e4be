//! A record as the rows of a timeline.

use harness_core::Outcome;
use harness_core::internal::count;
use harness_core::record::{ModelRequest, Moment, Record, ToolCall};

use super::screen::{Span, rows};
use super::shown;

/// The most messages of one request. A hook that rewrites the context makes all of them new each time.
const MOST_MESSAGES: usize = 8;

#[derive(Default)]
pub(super) struct Step {
    /// The row's label and its class.
    pub label: &'static str,
    pub text: String,
    /// A tool call's outcome, with its class.
    pub outcome: Option<(&'static str, String)>,
    /// Named texts under the row.
    pub parts: Vec<(String, String)>,
    /// Whether the parts are hidden until the row is clicked.
    pub folded: bool,
    pub screen: Vec<Vec<Span>>,
}

pub(super) fn steps(record: &Record) -> Vec<Step> {
    let timeline = Timeline(record);
    let (mut prompt, mut last_screen) = (None, None);
    let mut steps = Vec::new();
    for moment in &record.timeline {
        match moment {
            Moment::Prompt(text) => prompt = Some(text),
            // The prompt has its row, unless an extension rewrote it on the way.
            Moment::Message(index)
                if record.messages[*index].role == "user"
                    && prompt.take() == Some(&record.messages[*index].text) =>
            {
                continue;
            }
            Moment::Screen(screen) if last_screen.replace(&**screen) == Some(screen) => continue,
            _ => {}
        }
        steps.extend(timeline.step(moment));
    }
    let unanswered = record.tool_calls.iter().filter(|call| call.outcome.is_none());
    steps.extend(unanswered.map(|call| timeline.call(call)));
    // After a failure this is the screen that the failure is about.
    let last = record.screen.iter().filter(|screen| last_screen != Some(screen));
    steps.extend(last.filter_map(|screen| timeline.step(&Moment::Screen(screen.clone().into()))));
    for (label, text) in [("stdout", &record.stdout), ("stderr", &record.stderr)] {
        if !text.trim().is_empty() {
            let parts = vec![timeline.part("", text)];
            let text = count(text.lines().count(), "line", "lines");
            steps.push(Step { label, text, parts, folded: true, ..Step::default() });
        }
    }
    steps
}

struct Timeline<'a>(&'a Record);

impl Timeline<'_> {
    fn text(&self, text: &str) -> String {
        shown(
            &self
                .0
                .redactions
                .apply(&harness_core::internal::head(text, 2 * super::MOST_CHARACTERS)),
        )
    }

    fn part(&self, name: &str, text: &str) -> (String, String) {
        (shown(name), self.text(text))
    }

    fn step(&self, moment: &Moment) -> Option<Step> {
        let record = self.0;
        Some(match moment {
            Moment::Request(index) => {
                self.request(&record.requests[*index], record.requests[..*index].last())
            }
            Moment::ToolCall(index) => self.call(&record.tool_calls[*index]),
            Moment::Screen(screen) if screen.text().is_empty() => return None,
            Moment::Screen(screen) => {
                Step { label: "screen", screen: rows(screen), ..Step::default() }
            }
            _ => {
                let (label, text) = record.describe(moment)?;
                Step { label, text: self.text(&text), ..Step::default() }
            }
        })
    }

    fn call(&self, call: &ToolCall) -> Step {
        let class = match call.outcome {
            Some(Outcome::Ok) => "pass",
            Some(Outcome::Blocked) => "warn",
            _ => "fail",
        };
        let outcome = call.outcome.map_or("no result", Outcome::name);
        let mocked = if call.mocked { ", mocked" } else { "" };
        let result = (!call.text.is_empty()).then(|| self.part("", &call.text));
        let has_details = !call.details.is_null() && call.details != serde_json::json!({});
        let details = has_details.then(|| self.part("details", &call.details.to_string()));
        Step {
            label: "tool",
            text: self.text(&format!("{} {}", call.tool_name, call.input)),
            outcome: Some((class, format!("{outcome}{mocked}"))),
            parts: result.into_iter().chain(details).collect(),
            ..Step::default()
        }
    }

    /// Each request repeats the one before, so only what is new is shown.
    fn request(&self, request: &ModelRequest, before: Option<&ModelRequest>) -> Step {
        let mut text =
            format!("the model saw {}", count(request.messages.len(), "message", "messages"));
        let mut parts = Vec::new();
        if before.is_none_or(|before| before.system != request.system) {
            parts.push(self.part("system prompt", &request.system));
            text += before.map_or("", |_| ", a changed system prompt");
        }
        if before.is_none_or(|before| before.tools != request.tools) {
            parts.push(self.part("tools", &request.tools.join(", ")));
            text += before.map_or("", |_| ", other tools");
        }
        let earlier = before.iter().flat_map(|before| &before.messages);
        let same = earlier.zip(&request.messages).take_while(|(old, new)| old == new).count();
        if same > 0 {
            parts
                .push((format!("{} as before", count(same, "message", "messages")), String::new()));
        }
        let new = &request.messages[same..];
        let hidden = MOST_MESSAGES / 2..new.len().saturating_sub(MOST_MESSAGES / 2);
        for (index, message) in new.iter().enumerate() {
            if !hidden.contains(&index) {
                let calls = message.role == "assistant" && !message.call_ids.is_empty();
                let role = if calls { "assistant, calling tools" } else { &message.role };
                parts.push(self.part(role, &message.text));
            } else if index == hidden.start {
                parts.push((format!("{} more, which --json has", hidden.len()), String::new()));
            }
        }
        Step { label: "request", text, parts, folded: true, ..Step::default() }
    }
}
