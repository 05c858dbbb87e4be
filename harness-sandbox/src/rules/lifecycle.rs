//! Code that throws, stops or waits somewhere between start-up and shutdown.

use harness_core::internal::head;
use harness_core::{FailureKind, Outcome};

use serde_json::json;

use super::fault::Fault;
use super::output;
use crate::evidence::{Evidence, Observation};
use crate::probe::Sighting;
use crate::reproduction::Reproduction;

/// What stops one mode mostly stops the others, though it may look like a hang in one and a crash in another.
const STOPPED: &str = "Pi stopped";

pub(super) fn trusted(evidence: &Evidence) -> impl Iterator<Item = &Observation> {
    evidence.runs.iter().filter(|run| run.is_trusted())
}

pub(super) fn seen_in(run: &Observation) -> String {
    format!("seen in {} mode", run.record.mode)
}

/// What the run did, and then ten minutes more, in which the timers that the check fired early fall due.
fn with_timers(run: &Observation) -> Reproduction {
    let again = Reproduction::of(run);
    if !run.record.mode.is_interactive() {
        return again;
    }
    again
        .with(json!({ "clock": "2030-01-01T09:00:00Z" }))
        .with_script(|script| script.push(json!({ "do": "advance", "ms": 600_000 })))
}

pub(super) fn hook_error(evidence: &Evidence) -> Vec<Fault> {
    let mut faults = Vec::new();
    for run in trusted(evidence) {
        let has_own_rule = |event: &str| {
            event == "command" || event.starts_with("shortcut:") || event.starts_with("render:")
        };
        for error in run.record.extension_errors.iter().filter(|error| !has_own_rule(&error.event))
        {
            let frames: Vec<_> = error.stack.iter().flat_map(|stack| stack.lines()).collect();
            let what = format!("a handler of `{}` threw: {}", error.event, head(&error.error, 500));
            let fault = Fault::new(
                what,
                "handle the case in the handler; Pi shows the user this error each time",
            );
            let site = evidence.site(&frames).unwrap_or_else(|| evidence.shorten(&error.extension));
            let fault = fault.thrown(error.stack.as_deref().unwrap_or_default());
            faults.push(fault.at(site).detail(seen_in(run)).shown_by(Reproduction::of(run)));
        }
        // Pi reports this one as the tool's result, and keeps no stack.
        for call in
            run.record.tool_calls.iter().filter(|call| call.outcome == Some(Outcome::HookThrew))
        {
            let what = format!("a handler of `tool_call` threw: {}", head(&call.text, 500));
            let fault = Fault::new(
                what,
                "handle every tool's input; to refuse a call, return `{ block: true, reason }`",
            );
            let fault = fault
                .thrown("")
                .shown_by(Reproduction::of(run).with(json!({ "propagateErrors": true })));
            faults.push(fault.detail(format!("on the call {} {}", call.tool_name, call.input)));
        }
    }
    faults
}

pub(super) fn stale_context(evidence: &Evidence) -> Vec<Fault> {
    let mut faults = Vec::new();
    for (run, sighting) in evidence.sightings() {
        let Sighting::Uncaught { stale: true, frames, timer, .. } = sighting else { continue };
        let fault = Fault::new(
            "a timer or callback uses `ctx` or `pi` after its session has ended, which crashes Pi",
            "stop it in a `session_shutdown` handler; that fires on a new session and a reload too",
        );
        let timer = timer.as_deref().unwrap_or_default();
        let set_at = evidence.site(timer).map(|site| format!("the timer was set at {site}"));
        let fault = fault.at(evidence.site(frames)).detail(set_at).detail(seen_in(run));
        faults.push(fault.caused_by(evidence.origin(timer)).shown_by(with_timers(run)));
    }
    // Of several sightings the first is kept, so let it be one that knows the timer.
    faults.sort_by_key(|fault| fault.cause.is_none());
    faults
}

pub(super) fn crash(evidence: &Evidence) -> Vec<Fault> {
    let mut faults = Vec::new();
    for (run, sighting) in evidence.sightings().filter(|(run, _)| run.is_trusted()) {
        let Sighting::Uncaught { stale: false, error, frames, timer } = sighting else { continue };
        let fault = Fault::new(
            format!("an uncaught exception ends Pi: {}", head(error, 500)),
            "catch errors in timers, event listeners and promises that nothing awaits",
        );
        let set_at = timer.as_ref().and_then(|timer| evidence.site(timer));
        let early =
            set_at.map(|site| format!("in the timer set at {site}, which the check fired early"));
        let again = if timer.is_some() { with_timers(run) } else { Reproduction::of(run) };
        faults.push(
            fault
                .thrown(error)
                .at(evidence.site(frames))
                .detail(early)
                .detail(seen_in(run))
                .shown_by(again),
        );
    }
    let fix = "do not call `process.exit`, and make sure that every handler returns";
    let died =
        stops(evidence, |_, kind| matches!(kind, FailureKind::Crashed | FailureKind::Limit), fix);
    faults.extend(died.map(|fault| fault.caused_by(STOPPED.to_owned())));
    faults
}

pub(super) fn hang(evidence: &Evidence) -> Vec<Fault> {
    let fix = "look for a handler that never returns; if the package is only slow, raise PI_HARNESS_TIMEOUT_MS";
    let hung = stops(evidence, |_, kind| kind == FailureKind::Timeout, fix);
    let stuck = evidence.sightings().filter_map(|(run, sighting)| {
        let Sighting::Stuck { command } = sighting else { return None };
        let fault = Fault::new(
            format!("the command `/{command}` never returns"),
            "settle what it awaits on every path, also when there is no terminal",
        );
        let again = Reproduction::of(run).with(json!({ "timeoutMs": 10_000 }));
        Some(
            fault
                .at(evidence.definition_of(command))
                .detail(seen_in(run))
                .thrown("")
                .shown_by(again),
        )
    });
    hung.map(|fault| fault.caused_by(STOPPED.to_owned())).into_iter().chain(stuck).collect()
}

/// Takes every failure that no other rule does, so that none is lost.
pub(super) fn protocol(evidence: &Evidence) -> Vec<Fault> {
    use FailureKind::{Crashed, Limit, LoadError, Protocol, Timeout};
    let is_left = |run: &Observation, kind| match kind {
        Crashed | Limit | LoadError | Timeout => false,
        Protocol => output::stray_line(run).is_none(),
        _ => true,
    };
    let fix = "check what the package does to the conversation in `context` and `before_provider_request` handlers";
    stops(evidence, is_left, fix).into_iter().collect()
}

/// The first failure that `wanted` accepts. Later ones mostly repeat it.
fn stops(
    evidence: &Evidence,
    wanted: impl Fn(&Observation, FailureKind) -> bool,
    fix: &str,
) -> Option<Fault> {
    evidence.runs.iter().find_map(|run| {
        let (step, failure) = run.failures.iter().find(|(_, failure)| wanted(run, failure.kind))?;
        let (headline, rest) = failure.message.split_once('\n').unwrap_or((&failure.message, ""));
        let what = format!("in {} mode, during {step}: {headline}", run.record.mode);
        let (mut site, mut slow) = (None, None);
        for sighting in &run.sightings {
            match (sighting, failure.kind) {
                (Sighting::Exited { frames }, FailureKind::Crashed) => site = evidence.site(frames),
                (Sighting::SlowHandler { event }, FailureKind::Timeout) => {
                    slow = Some(format!(
                        "the last handler that Pi was seen to wait for is one of `{event}`"
                    ));
                }
                _ => {}
            }
        }
        Some(
            Fault::new(what, fix)
                .at(site)
                .detail(slow)
                .detail(rest.to_owned())
                .shown_by(Reproduction::of(run)),
        )
    })
}

pub(super) fn startup_dialog(evidence: &Evidence) -> Vec<Fault> {
    let fault = |(run, sighting): (_, &Sighting)| {
        let Sighting::StartupDialog { method, title, frames } = sighting else { return None };
        let fault = Fault::new(
            format!(
                "start-up waits for the `{method}` dialog {:?}, which an RPC client cannot answer",
                head(title, 80)
            ),
            "do not await it in `session_start`, or ask only when `ctx.mode === \"tui\"`",
        );
        let effect = "Pi reads no input until it has started, so it exits or hangs without a word";
        Some(
            fault.at(evidence.site(frames)).detail(effect.to_owned()).shown_by(
                Reproduction::of(run)
                    .with_script(|script| script.truncate(1))
                    .with(json!({ "timeoutMs": 10_000 })),
            ),
        )
    };
    evidence.sightings().filter_map(fault).collect()
}
