//! A settings file that is overwritten because it did not parse.

use serde_json::json;

use super::belief::always;
use super::fault::Fault;
use super::rule::Rule;
use crate::evidence::Evidence;
use crate::observation::Moment;
use crate::probe::Sighting;
use crate::trial::{Action, MARKER, Setup};

pub(super) const RULE: Rule = Rule::warning("config-wiped", find).believed(always);

/// A file with one of these words in its path holds nothing that the user would miss.
const DISPOSABLE: [&str; 5] = ["cache", "caches", "tmp", "temp", "lock"];
/// A file whose name ends in one of these is the package's own record, unless the user's command reads it to change it.
const RECORDS: [&str; 9] =
    ["state", "status", "log", "history", "index", "meta", "metadata", "session", "run"];
/// With one of these words the user asks for the file to be overwritten.
const RESETS: [&str; 6] = ["reset", "init", "default", "defaults", "clear", "repair"];

fn find(evidence: &Evidence) -> Vec<Fault> {
    let faults = evidence.sightings().filter_map(|(moment, sighting)| {
        let path = moment.run.setup.malformed.as_ref().filter(|_| *sighting == Sighting::SettingsGone)?;
        // If the package did not write it, Pi did.
        let frames = moment.sightings().find_map(|sighting| match sighting {
            Sighting::SettingsWritten { path: written, frames } if moment.run.name_of(written).as_ref() == Some(path) => Some(frames),
            _ => None,
        })?;
        if is_meant(moment, path) {
            return None;
        }
        let fault = Fault::new(
            format!("{path} is overwritten when it does not parse, so one typo costs the user all their settings"),
            "tell a missing file from a broken one, and report the broken one instead of writing",
        );
        let kept = json!({ "expect": { "files": { path: { "$contains": MARKER } } } });
        let fault = fault.at(evidence.site(frames)).within(path).during(moment).shown_with(|again| again.with(kept));
        Some(if Setup::is_pis_own(path) { fault.shown_by(None) } else { fault })
    });
    faults.collect()
}

fn is_meant(moment: Moment, path: &str) -> bool {
    let action = moment.taken().map(|step| &step.action);
    let in_path = words(path.trim_end_matches(".json"));
    let is_record = in_path.last().is_some_and(|last| RECORDS.contains(&last.as_str()));
    let answers =
        moment.run.timed("ui", &moment.run.record.ui).filter(|(at, _)| at.step == moment.step);
    let asked = answers.filter_map(|(_, call)| call.return_value.as_str().map(str::to_owned));
    let mut asked = asked.chain(action.map(Action::to_string)).flat_map(|text| words(&text));
    let is_its_reading = |sighting: &Sighting| matches!(sighting, Sighting::SettingsRead { path: read } if moment.run.name_of(read).as_deref() == Some(path));
    let is_an_output = !moment.run.sightings().any(|(_, sighting)| is_its_reading(sighting));
    let is_changed_on_request =
        action.is_some_and(Action::is_request) && moment.sightings().any(is_its_reading);
    in_path.iter().any(|word| DISPOSABLE.contains(&word.as_str()))
        || is_an_output
        || is_record && !is_changed_on_request
        || asked.any(|word| RESETS.contains(&word.as_str()))
        || is_the_advised_repair(moment, path)
}

/// Whether the package has told the user, in one notice, of this file and of this command.
fn is_the_advised_repair(moment: Moment, path: &str) -> bool {
    let Some(Action::Command(line)) = moment.taken().map(|step| &step.action) else { return false };
    let command: Vec<_> = line.split_whitespace().take(2).collect();
    let file = path.rsplit('/').next().unwrap_or(path);
    let notices = moment.run.record.ui.iter().filter(|call| call.method == "notify");
    notices.filter_map(|call| call.args.first()?.as_str()).any(|notice| {
        let is_punctuation = |letter: char| letter != '/' && !letter.is_alphanumeric();
        let said: Vec<_> =
            notice.split_whitespace().map(|word| word.trim_matches(is_punctuation)).collect();
        notice.contains(file) && (0..said.len()).any(|at| said[at..].starts_with(&command))
    })
}

/// In lower case. A capital begins a word too.
fn words(text: &str) -> Vec<String> {
    let mut spaced = String::new();
    for (before, letter) in [' '].into_iter().chain(text.chars()).zip(text.chars()) {
        spaced.extend((before.is_lowercase() && letter.is_uppercase()).then_some(' '));
        spaced.push(if letter.is_alphanumeric() { letter.to_ascii_lowercase() } else { ' ' });
    }
    spaced.split_whitespace().map(str::to_owned).collect()
}
