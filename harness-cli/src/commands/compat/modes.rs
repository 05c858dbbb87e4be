//! Plays each scenario in several modes, and finds where they part.

use harness_core::Record;
use harness_core::internal::head;
use harness_sandbox::{Error, Installed};
use harness_scenario::{Mode, Scenario, Snapshots, Suite};
use serde_json::{Value, json};

use super::trial::play;

const LONGEST_VALUE: usize = 200;

/// The first thing in which the modes of one test differ.
pub(super) struct Difference {
    pub(super) test: String,
    pub(super) file: String,
    pub(super) pi: String,
    pub(super) what: String,
    pub(super) values: Vec<(Mode, String)>,
}

impl Difference {
    pub(super) fn document(&self) -> Value {
        let Self { test, file, pi, what, values } = self;
        let modes: Value =
            values.iter().map(|(mode, value)| (mode.to_string(), value.as_str())).collect();
        json!({ "test": test, "file": file, "pi": pi, "what": what, "modes": modes })
    }
}

pub(super) async fn compare(
    copy: &Installed,
    suite: &Suite,
    modes: &[Mode],
) -> Result<Vec<Difference>, Error> {
    let mut scenarios: Vec<&Scenario> = suite.cases.iter().map(|case| &case.scenario).collect();
    scenarios
        .dedup_by_key(|scenario| (scenario.source().path().to_owned(), scenario.name().to_owned()));
    let mut differences = Vec::new();
    for scenario in scenarios {
        let difference = |what: String, values| Difference {
            test: scenario.name().to_owned(),
            file: scenario.source().path().display().to_string(),
            pi: copy.pi().version.clone(),
            what,
            values,
        };
        let (mut played, mut unplayed) = (Vec::new(), Vec::new());
        for &mode in modes {
            let result = play(copy, scenario, mode, Snapshots::Ignore).await?;
            match result.record {
                Some(record) => played.push((mode, record)),
                None => unplayed
                    .extend(result.failures.into_iter().take(1).map(|why| (mode, why.message))),
            }
        }
        if !unplayed.is_empty() {
            differences.push(difference("it cannot be played".to_owned(), unplayed));
        }
        // What the model is sent after a call has ended otherwise is no news.
        let found = first_difference(&played, outcomes).or_else(|| first_difference(&played, sent));
        differences.extend(found.map(|(what, values)| difference(what, values)));
    }
    Ok(differences)
}

/// Labelled values, in the order in which they happened.
type Trace = Vec<(String, String)>;

fn outcomes(record: &Record) -> Trace {
    let calls = record.tool_calls.iter().zip(1..).map(|(call, number)| {
        let outcome = json!(call.outcome).as_str().unwrap_or("unfinished").to_owned();
        (format!("the outcome of call {number}, `{}`", call.tool_name), outcome)
    });
    calls.collect()
}

fn sent(record: &Record) -> Trace {
    let mut trace = Trace::new();
    for (request, number) in record.requests.iter().zip(1..) {
        let messages = request.messages.iter().map(|one| format!("{}: {}", one.role, one.text));
        for (part, text) in [
            ("system prompt", request.system.to_string()),
            ("tools", request.tools.join(", ")),
            ("messages", messages.collect::<Vec<_>>().join("\n")),
        ] {
            trace.push((format!("the {part} of request {number}"), record.redactions.apply(&text)));
        }
    }
    trace
}

fn first_difference(
    played: &[(Mode, Record)],
    trace: fn(&Record) -> Trace,
) -> Option<(String, Vec<(Mode, String)>)> {
    let traces: Vec<_> = played.iter().map(|(_, record)| trace(record)).collect();
    let at = first_unequal(&traces)?;
    let (what, _) = traces.iter().find_map(|trace| trace.get(at))?;
    let texts = traces.iter().map(|trace| trace.get(at).map_or("none", |(_, text)| text));
    let lines: Vec<Vec<_>> = texts.map(|text| text.lines().collect()).collect();
    let line = first_unequal(&lines).unwrap_or_default();
    let values =
        lines.iter().map(|lines| head(lines.get(line).unwrap_or(&"nothing more"), LONGEST_VALUE));
    Some((what.clone(), played.iter().map(|(mode, _)| *mode).zip(values).collect()))
}

fn first_unequal<T: PartialEq>(lists: &[Vec<T>]) -> Option<usize> {
    let longest = lists.iter().map(Vec::len).max()?;
    (0..longest).find(|&at| lists.iter().any(|list| list.get(at) != lists[0].get(at)))
}
