//! `pi-harness test --list`.

use harness_scenario::report::{explain, one_line};
use harness_scenario::{Case, CaseResult, Suite};
use serde_json::{Value, json};

use crate::commands::{colour, print};
use crate::exit::{Exit, Fatal};

pub(super) fn run(suite: &Suite, json: bool) -> Result<Exit, Fatal> {
    let mut invalid = suite.invalid.clone();
    let is_valid = |case: &&Case| {
        case.scenario.check_mode(case.mode).map_err(|problem| invalid.push(problem)).is_ok()
    };
    let cases: Vec<_> = suite.cases.iter().filter(is_valid).collect();
    let invalid: Vec<_> = invalid.into_iter().map(CaseResult::from).collect();
    let lines = if json {
        let document = json!({
            "version": 1,
            "scenarios": cases.into_iter().map(item).collect::<Vec<_>>(),
            "results": invalid,
            "excluded": suite.excluded,
            "errors": Vec::from_iter(suite.error()),
        });
        vec![document.to_string()]
    } else {
        let invalid = invalid.iter().map(|result| explain(result, colour()));
        cases.into_iter().map(line).chain(invalid).collect()
    };
    print(lines.iter().map(|line| format!("{line}\n")).collect::<String>())?;
    match suite.error() {
        Some(error) => Err(error.into()),
        None if invalid.is_empty() => Ok(Exit::Success),
        None => Ok(Exit::CouldNotRun),
    }
}

fn place(Case { scenario, .. }: &Case) -> (String, usize) {
    let source = scenario.source();
    (source.path().display().to_string(), source.line_of(scenario.node().span().start))
}

fn item(case: &Case) -> Value {
    let (file, line) = place(case);
    json!({ "file": file, "line": line, "name": case.scenario.name(), "mode": case.mode, "pi": case.pi })
}

fn line(case: &Case) -> String {
    let (file, line) = place(case);
    let pi = case.pi.as_ref().map(|pi| format!(", Pi {pi}")).unwrap_or_default();
    one_line(&format!("{file}:{line}  {}  ({}{pi})", case.scenario.name(), case.mode))
}
