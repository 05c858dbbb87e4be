//! Decides which of the things that happened are failures. Every door of the product uses this one.

use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;

use harness_core::internal::{head, suggest};
use harness_core::record::{ExtensionError, Mark, Message};
use harness_core::{Failure, FailureKind, Mode, Outcome, Pattern, Place, Record, ToolCall};
use harness_process::{DEFAULT_PI, Exit, OLDEST_PI};
use serde_json::{Value, json};

use super::life::Life;
use crate::flag::{self, FlagValue};
use crate::protocol::{CallEnding, LoadError, Loaded};
use crate::query::Inventory;

const BUILT_IN_TOOLS: [&str; 7] = ["read", "bash", "edit", "write", "grep", "find", "ls"];
const EXTENSION_ERRORS: &str = "extensionErrors";
const NESTED_CALLS: &str = "nestedCalls";
const MESSAGES: &str = "messages";
/// The lists whose items a pattern can excuse, each with the keys of which it has to name one.
const DESCRIBABLE: [(&str, &[&str]); 3] =
    [(EXTENSION_ERRORS, &[]), (NESTED_CALLS, &[]), (MESSAGES, &["stopReason", "errorMessage"])];

/// What the test asked for, as far as verdicts depend on it.
#[derive(Default)]
pub(crate) struct Rules {
    pub(crate) tolerates_tool_errors: bool,
    pub(crate) allowed_extension_errors: Vec<Pattern>,
    pub(crate) allowed_nested_errors: Vec<Pattern>,
    pub(crate) allowed_provider_errors: Vec<Pattern>,
    /// The model that the settings start the run on, and whether its requests are known to stay on this machine.
    pub(crate) chosen_model: Option<(String, bool)>,
    /// Errors that a pattern may describe are held back, since that pattern may come later.
    pub(crate) awaits_descriptions: bool,
    /// The model is not scripted, so an answer may fail.
    pub(crate) improvises: bool,
    /// Pi is in the test's process, so the test may start runs by itself.
    pub(crate) is_guest: bool,
    /// A missing reply, an unused mock and an option that is not offered are only warnings.
    pub(crate) is_lenient: bool,
    /// In a lenient run, so are a call that Pi rejects, an MCP server's error and a nested call that fails.
    pub(crate) forgives_failed_calls: bool,
    pub(crate) flags: BTreeMap<String, FlagValue>,
    /// The extensions and skills that the test named.
    pub(crate) given: Vec<PathBuf>,
    pub(crate) mocked_tools: BTreeSet<String>,
}

/// A part of a test.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Phase {
    /// Before any entry.
    #[default]
    StartUp,
    /// The call of `run` with this index.
    Script(usize),
    /// While a test that hands its entries over part by part does something else.
    BetweenCalls,
    /// After the last entry.
    Shutdown,
}

/// A failure, unless a pattern describes this item of the record.
struct Held {
    item: (&'static str, usize),
    phase: Phase,
    failure: Failure,
}

#[derive(Default)]
pub(crate) struct Judge {
    rules: Rules,
    /// Failures that the test has not been given yet.
    failures: Vec<Failure>,
    warnings: Vec<Failure>,
    /// Pi cannot go on.
    dead: bool,
    pub(crate) phase: Phase,
    held: Vec<Held>,
    described: BTreeSet<(&'static str, usize)>,
    /// The last answer was a scripted fault.
    pub(crate) fault_scripted: bool,
    last_answer_failed: bool,
}

pub(super) fn unsupported(what: &str) -> Failure {
    FailureKind::Setup
        .because(format!("{what}; pi-harness is tested with Pi {OLDEST_PI} and {DEFAULT_PI}"))
}

impl Judge {
    pub(super) fn new(rules: Rules) -> Self {
        Self { rules, ..Self::default() }
    }

    pub(crate) fn fail(&mut self, failure: Failure) {
        if failure.kind == FailureKind::Limit {
            self.die(failure);
        } else if !self.dead && !self.failures.contains(&failure) {
            self.failures.push(failure);
        }
    }

    /// Fails in a way that ends the run. What follows from that is not reported again.
    pub(crate) fn die(&mut self, failure: Failure) {
        if !std::mem::replace(&mut self.dead, true) {
            self.failures.push(failure);
        }
    }

    /// Whether a run that finds no reply waits for the script's next entry.
    pub(crate) fn holds_runs(&self) -> bool {
        !self.rules.improvises && !self.rules.is_guest
    }

    /// Takes `failure` as a warning if the rules allow that, and says whether they do.
    pub(crate) fn forgives(&mut self, failure: &Failure) -> bool {
        let is_minor =
            matches!(failure.kind, FailureKind::PlaybookExhausted | FailureKind::UnusedMock)
                || failure.place == Some(Place::UiMock("select"));
        let is_forgiven = self.rules.is_lenient && is_minor;
        self.warnings.extend(is_forgiven.then(|| failure.clone()));
        is_forgiven
    }

    /// `check` has rules of its own for what is warned of here.
    pub(super) fn warn(&mut self, message: String) {
        self.warnings
            .extend((!self.rules.improvises).then(|| FailureKind::ExtensionError.because(message)));
    }

    pub(crate) fn take_warnings(&mut self) -> Vec<Failure> {
        std::mem::take(&mut self.warnings)
    }

    pub(crate) fn is_dead(&self) -> bool {
        self.dead
    }

    pub(crate) fn has_failed(&self) -> bool {
        !self.failures.is_empty()
    }

    pub(crate) fn take_failures(&mut self) -> Vec<Failure> {
        std::mem::take(&mut self.failures)
    }

    /// A turn has ended with these faults in its use of the script.
    pub(super) fn on_turn_end(&mut self, faults: Vec<Failure>) {
        // After a failure the model refuses, so of course replies are left.
        if self.failures.is_empty() {
            self.failures = faults;
        }
    }

    pub(super) fn on_loaded(&mut self, loaded: Loaded) {
        let broken = loaded.errors.into_iter().map(|LoadError { path, error, stack }| {
            let failure = FailureKind::LoadError.because(format!(
                "{}\nin {}",
                error.trim_end(),
                path.display()
            ));
            failure.at(Place::Extension(path)).with_stack(stack)
        });
        let mut failures: Vec<_> = broken.collect();
        if failures.is_empty() {
            let flags = self.rules.flags.iter();
            failures.extend(
                flags.filter_map(|(name, value)| flag::problem(name, value, &loaded.flags)),
            );
        }
        if let Some(last) = failures.pop() {
            failures.into_iter().for_each(|failure| self.fail(failure));
            self.die(last);
        }
    }

    /// Pi says nothing when a folder holds no extension, or a skill is malformed.
    pub(super) fn on_ready(&mut self, Inventory { extensions, skills, prompts, .. }: &Inventory) {
        let loaded =
            || extensions.iter().chain(skills.iter().chain(prompts).map(|resource| &resource.path));
        let empty =
            self.rules.given.iter().find(|given| !loaded().any(|path| path.starts_with(given)));
        if let Some(empty) = empty.cloned() {
            let failure = FailureKind::LoadError
                .because(format!("Pi loaded nothing from {}", empty.display()));
            self.die(failure.at(Place::Extension(empty)));
        }
    }

    pub(super) fn on_starting_model(&mut self, is_known: bool, is_brought: bool) {
        let Some((model, is_contained)) = self.rules.chosen_model.take() else { return };
        if !is_known || !(is_brought || is_contained) {
            self.die(FailureKind::Invalid.because(format!(
                "the settings start the run on `{model}`, which is neither scripted nor an extension's: list it under `models`"
            )));
        }
    }

    pub(super) fn on_mockable(&mut self, tool: &str) {
        self.rules.mocked_tools.remove(tool);
    }

    /// Judges an answer of the model, and says whether it belongs in the record.
    pub(super) fn on_answer(&mut self, index: usize, answer: &Message, aborted: bool) -> bool {
        let reason = answer.stop_reason.as_deref();
        self.last_answer_failed = matches!(reason, Some("error" | "aborted"));
        if reason != Some("error")
            || aborted
            || self.rules.improvises
            || std::mem::take(&mut self.fault_scripted)
        {
            return true;
        }
        // Once the test has failed, the model refuses everything. That is no news.
        if self.has_failed() {
            return false;
        }
        let error = answer.error_message.as_deref().unwrap_or("no message");
        if !self.rules.allowed_provider_errors.iter().any(|pattern| pattern.matches(&json!(answer)))
        {
            let message =
                format!("the model's answer ended in an error that was not scripted: {error}");
            self.fail_unless_described((MESSAGES, index), FailureKind::Protocol.because(message));
        }
        true
    }

    /// Judges a call of the model's that its script did not allow to fail.
    pub(super) fn on_call(&mut self, call: &ToolCall, ending: &CallEnding, place: Place) {
        if let Some(mut failure) = self.tool_error(call, ending) {
            failure.message += &format!("\nif that is intended, {}", self.advice_on_tool_errors());
            let is_not_the_extensions = call.outcome == Some(Outcome::Rejected)
                || call.outcome == Some(Outcome::Threw) && call.tool_name.starts_with("mcp__");
            if is_not_the_extensions && self.forgives_failed_calls() {
                return self.warnings.push(failure.at(place));
            }
            self.fail(failure.at(place));
        }
    }

    pub(super) fn on_nested_call(&mut self, index: usize, call: &ToolCall, ending: &CallEnding) {
        let Some(mut failure) = self.tool_error(call, ending) else { return };
        if !self
            .rules
            .allowed_nested_errors
            .iter()
            .any(|pattern| pattern.matches(&call.document(pattern)))
        {
            failure.message = format!("in a call that a tool made, {}", failure.message);
            if self.forgives_failed_calls() {
                return self.warnings.push(failure.at(Place::Step(call.step)));
            }
            self.fail_unless_described((NESTED_CALLS, index), failure.at(Place::Step(call.step)));
        }
    }

    fn forgives_failed_calls(&self) -> bool {
        self.rules.is_lenient && self.rules.forgives_failed_calls
    }

    fn advice_on_tool_errors(&self) -> &'static str {
        match self.rules.awaits_descriptions {
            _ if self.phase == Phase::BetweenCalls => "set `propagateErrors: false`",
            true => "expect the call's `outcome`, or set `propagateErrors: false`",
            false => "expect the call's `outcome`, or set `propagate_errors(false)`",
        }
    }

    /// A guest has no pattern on the whole record, so only a turn of its own can describe an error.
    fn advice_on_describing(&self, field: &str) -> String {
        match self.phase {
            Phase::Script(_) if self.rules.is_guest => format!(
                "describe it in the turn: `when(prompt, replies, {{ expect: {{ {field}: […] }} }})`"
            ),
            Phase::BetweenCalls if self.rules.is_guest => {
                "expect the next `run`, `close` or `dispose` to throw it".to_owned()
            }
            _ if self.rules.is_guest => "expect this call to throw".to_owned(),
            Phase::BetweenCalls => format!("describe it under `{field}` in the option `expect`"),
            _ => format!("describe it under `{field}` in an `expect`"),
        }
    }

    fn tool_error(&self, call: &ToolCall, ending: &CallEnding) -> Option<Failure> {
        let name = &call.tool_name;
        let what = match call.outcome? {
            _ if self.rules.tolerates_tool_errors || ending.interrupted => return None,
            Outcome::Threw if !call.mocked => format!("`{name}` threw"),
            Outcome::HookThrew => format!("a hook threw on `{name}`"),
            Outcome::Rejected => format!("Pi rejected the call of `{name}`"),
            _ => return None,
        };
        let failure =
            FailureKind::ToolError.because(format!("{what}: {}", head(call.text.trim(), 2000)));
        Some(failure.with_stack(ending.stack.clone()))
    }

    pub(super) fn on_extension_error(&mut self, index: usize, error: &ExtensionError) {
        if !self
            .rules
            .allowed_extension_errors
            .iter()
            .any(|pattern| pattern.matches(&error.document(pattern)))
        {
            let mut failure = error.failure();
            if self.rules.awaits_descriptions
                && matches!(self.phase, Phase::StartUp | Phase::Shutdown)
            {
                failure = failure.at(Place::Extension(error.extension.clone().into()));
            }
            self.fail_unless_described((EXTENSION_ERRORS, index), failure);
        }
    }

    fn fail_unless_described(&mut self, item: (&'static str, usize), mut failure: Failure) {
        if self.rules.awaits_descriptions {
            failure.message +=
                &format!("\nif that is intended, {}", self.advice_on_describing(item.0));
            self.held.push(Held { item, phase: self.phase, failure });
        } else {
            self.fail(failure);
        }
    }

    /// Excuses the items that `pattern` describes in `document`, which is the record since a mark.
    pub(crate) fn describe(&mut self, pattern: &Pattern, document: &Value, since: Mark) {
        for (field, keys) in DESCRIBABLE {
            let indexes = pattern.items_described_by(keys, document, field).into_iter();
            self.described.extend(indexes.map(|index| (field, since.position_of(field) + index)));
        }
    }

    /// The held failures that no pattern has described, each with when it happened.
    pub(crate) fn take_undescribed(&mut self) -> Vec<(Phase, Failure)> {
        // A handler that throws on every event is reported once.
        let mut seen = BTreeSet::new();
        let held = std::mem::take(&mut self.held).into_iter();
        held.filter(|held| {
            !self.described.contains(&held.item) && seen.insert(held.failure.message.clone())
        })
        .map(|held| (held.phase, held.failure))
        .collect()
    }

    pub(super) fn on_exit(
        &mut self,
        exit: Exit,
        mode: Mode,
        life: &Life,
        evidence: impl FnOnce() -> String,
    ) {
        // `pi -p` exits 1 after a failed answer, which is judged as an answer.
        let fitting_code = exit.success()
            || mode == Mode::Print && self.last_answer_failed && exit == Exit::Code(1);
        if !(life.disposed && fitting_code && (life.exit_expected || life.shutdown_requested)) {
            let when = match (life.is_ready(), life.disposed) {
                (false, _) => "before it was ready",
                (true, false) => "without shutting down",
                (true, true) => "after shutting down",
            };
            let failure = FailureKind::Crashed.because(format!("Pi {exit} {when}{}", evidence()));
            self.die(failure.with_stack(life.uncaught.clone()));
        }
    }

    /// A failure for each mocked tool that has not existed yet.
    pub(super) fn unused_mocks(&self, record: &Record) -> Vec<Failure> {
        let known = || record.tools.iter().map(String::as_str).chain(BUILT_IN_TOOLS);
        let unused = self.rules.mocked_tools.iter().map(|tool| {
            let hint = match known().any(|name| name == tool) {
                true => "it is not among the `tools` given".to_owned(),
                false => suggest(tool, known()),
            };
            let failure = FailureKind::UnusedMock
                .because(format!("the mocked tool `{tool}` never existed: {hint}"));
            failure.at(Place::ToolMock(tool.clone()))
        });
        unused.collect()
    }
}
