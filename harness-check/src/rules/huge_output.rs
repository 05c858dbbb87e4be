//! A result that fills the model's context.

use serde_json::json;

use super::belief::always;
use super::fault::Fault;
use super::rule::Rule;
use crate::evidence::Evidence;

pub(super) const RULE: Rule = Rule::warning("huge-output", find).believed(always);

/// Pi's own limit is 50 KB, to which a tool that truncates adds its notice.
const LARGEST_RESULT: usize = 60_000;

fn find(evidence: &Evidence) -> Vec<Fault> {
    let calls = evidence.runs.iter().flat_map(|run| run.calls());
    let faults = calls.filter(|(at, call)| call.text.len() > LARGEST_RESULT && at.run.tools.iter().any(|tool| tool.name == call.tool_name)).map(|(moment, call)| {
        let tool = &call.tool_name;
        let fault = Fault::new(
            format!("the tool `{tool}` passes Pi's limit of 50 KB on a large input, which fills the model's context"),
            "cut the result with Pi's `truncateHead` or `truncateTail`, which limit bytes as well as lines",
        );
        let symptom = json!({ "text": { "$len": { "$min": LARGEST_RESULT } } });
        let fault = fault.at(evidence.package.definition_of(tool)).during(moment);
        let fault = fault.detail(format!("it returned {} KB", call.text.len() / 1000));
        fault.shown_with(|again| again.with_no_call(tool, symptom))
    });
    faults.collect()
}
