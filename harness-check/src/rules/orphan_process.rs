//! A child process that outlives Pi.

use harness_core::internal::head;
use serde_json::json;

use super::belief::always;
use super::fault::Fault;
use super::rule::Rule;
use crate::evidence::Evidence;
use crate::observation::Observation;
use crate::probe::{Running, Sighting};
use crate::reproduction::Reproduction;

pub(super) const RULE: Rule = Rule::error("orphan-process", find).believed(always);

/// These hand something over to the user, or end in a moment.
const LAUNCHERS: &str = "open xdg-open gio wslview start cmd explorer rundll32 powershell pwsh osascript sensible-browser \
    x-www-browser firefox chrome google-chrome chromium chromium-browser safari code cursor zed subl idea vim nvim emacs \
    emacsclient kitty alacritty wezterm ghostty gnome-terminal konsole xterm wt tmux screen zellij notify-send \
    terminal-notifier say afplay aplay paplay play ffplay mpv pbcopy wl-copy xclip xsel";
/// A command line with one of these words is of a program that does not end by itself.
const ENDLESS: &str = "sleep watch watcher serve server dev daemon listen tail follow forever caffeinate inhibit tunnel \
    proxy setinterval createserver";

fn find(evidence: &Evidence) -> Vec<Fault> {
    let mut faults = really_left(evidence);
    faults.extend(stand_ins_left(evidence));
    faults
}

fn fault(evidence: &Evidence, command: &str) -> Fault {
    Fault::new(
        format!("a child process outlives Pi: `{}`", head(&evidence.shorten(command), 200)),
        "end it, and whatever it started, in a `session_shutdown` handler",
    )
}

/// Expects that no process is left whose command line has this text.
fn no_leak(again: Reproduction, text: &str) -> Reproduction {
    again.with(json!({ "expect": { "leaks": { "$none": { "kind": "process", "what": { "$contains": text } } } } }))
}

/// The real program has not run, so only its command line can say whether it would have ended.
fn stand_ins_left(evidence: &Evidence) -> Vec<Fault> {
    let faults = evidence.sightings().filter_map(|(moment, sighting)| {
        let Sighting::LeftRunning { program } = sighting else { return None };
        if program.was_signalled || program.frames.is_empty() || is_a_launch(program) {
            return None;
        }
        let line = [std::slice::from_ref(&program.name), &program.args].concat().join(" ");
        let text = evidence.shorten(&line).to_lowercase();
        let mut words = text.split(|c: char| !c.is_alphanumeric());
        let is_endless = words.any(|word| ENDLESS.split_whitespace().any(|one| one == word));
        let doubt = (!is_endless)
            .then(|| "the real program may end by itself, or be meant to go on".to_owned());
        let fault = fault(evidence, &line).at(evidence.site(&program.frames));
        Some(fault.during(moment).doubted(doubt).shown_with(|again| no_leak(again, &program.name)))
    });
    faults.collect()
}

fn is_a_launch(Running { name, args, .. }: &Running) -> bool {
    let is_page = |arg: &String| arg.trim_matches(['"', '\'']).starts_with("http");
    LAUNCHERS.split_whitespace().any(|one| one == name.trim_end_matches(".exe"))
        || matches!(args.as_slice(), [only] if is_page(only))
}

fn really_left(evidence: &Evidence) -> Vec<Fault> {
    let mut faults: Vec<Fault> = Vec::new();
    let mut unplaced = Vec::new();
    for run in evidence.runs {
        for (pid, command) in &run.orphans {
            let frames = spawn_frames(run, *pid);
            match evidence.origin(frames) {
                Some(origin)
                    if faults.iter().any(|fault| fault.cause.as_ref() == Some(&origin)) => {}
                Some(origin) => {
                    let fault =
                        fault(evidence, command).at(evidence.site(frames)).caused_by(origin);
                    faults.push(fault.shown_by(no_leak(Reproduction::of(run), "")));
                }
                None => unplaced.push(command),
            }
        }
    }
    // Those that a child started have no place in the package's code.
    if faults.is_empty() && !unplaced.is_empty() {
        faults.push(fault(evidence, unplaced[0]));
    }
    if let Some(first) = faults.first_mut() {
        for command in unplaced.into_iter().map(|command| head(&evidence.shorten(command), 200)) {
            let detail = format!("also left running: `{command}`");
            if !first.what.contains(&format!("`{command}`")) && !first.details.contains(&detail) {
                first.details.push(detail);
            }
        }
    }
    faults
}

fn spawn_frames(run: &Observation, wanted: u32) -> &[String] {
    let frames = run.sightings.iter().find_map(|(_, sighting)| match sighting {
        Sighting::Spawned { pid, frames } if *pid == wanted => Some(frames.as_slice()),
        _ => None,
    });
    frames.unwrap_or_default()
}
