//! Plays a trial of the exploration.

use std::io::Write;
use std::path::Path;
use std::time::Instant;

use harness_core::prelude::*;
use harness_process::internal::write_file;

use super::circumstances::{Host, Stage};
use super::reloads;
use super::watched::Watched;
use crate::observation::Observation;
use crate::probe::{Invention, Sighting, Task};
use crate::trial::{Action, MALFORMED, MARKER, Setup, Trial};

/// What a trial showed.
pub(crate) struct Tried {
    pub(crate) run: Observation,
    /// The text, in the end, of the file that was asked for.
    pub(crate) file: Option<String>,
}

/// Takes no step after the `deadline`.
pub(crate) async fn attempt(
    stage: &Stage,
    trial: &Trial,
    host: Host,
    deadline: Option<Instant>,
    file: Option<&str>,
) -> Result<Tried, Error> {
    let started = Instant::now();
    let at_start = trial.steps.first().map(|step| step.manner.clone()).unwrap_or_default();
    let mut pi = Watched::start(stage, trial.setup.clone(), host, &at_start).await?;
    if let Some(path) = trial.setup.malformed.as_ref().filter(|path| Setup::is_pis_own(path)) {
        write_file(&pi.pi.path(path), MALFORMED)?;
    }
    look_at_settings(&mut pi);
    for step in &trial.steps {
        if !pi.pi.is_running() || deadline.is_some_and(|deadline| Instant::now() > deadline) {
            break;
        }
        pi.begin(step).await;
        match &step.action {
            Action::AcrossReload(command) => reloads::compare(&mut pi, command.as_deref()).await,
            _ => pi.act(step).await,
        }
        look_at_settings(&mut pi);
    }
    if host == Host::Warm || trial.setup.mode.is_interactive() {
        pi.probe("a survey", Task::Survey).await;
        pi.note_tools().await;
    }
    pi.shut_down().await;
    look_at_settings(&mut pi);
    let file = file.and_then(|path| std::fs::read_to_string(pi.pi.path(path)).ok());
    let mut run = pi.into_run()?;
    let made_up = made_up_here(&run);
    run.sightings.extend(made_up);
    if std::env::var_os("PI_HARNESS_DEBUG").is_some() {
        let (time, mode, steps) = (started.elapsed(), trial.setup.mode, run.steps.len());
        let _ = writeln!(
            std::io::stderr(),
            "pi-harness: {host:?}, {mode}, {steps} steps in {time:.1?}: {trial}"
        );
    }
    Ok(Tried { run, file })
}

fn look_at_settings(pi: &mut Watched) {
    let Some(path) = pi.run.setup.malformed.as_ref().map(|path| pi.pi.path(path)) else { return };
    let has_marker = |file: &Path| {
        file.is_file() && std::fs::read_to_string(file).is_ok_and(|text| text.contains(MARKER))
    };
    let beside = path.parent().and_then(|folder| folder.read_dir().ok());
    if !beside.into_iter().flatten().flatten().any(|entry| has_marker(&entry.path())) {
        pi.note_sighting(Sighting::SettingsGone);
        // The next step is to meet it too. If the package took its folder away, that step meets no file.
        let _ = write_file(&path, MALFORMED);
    }
}

/// What was made up on this side of the probe, each with its step.
fn made_up_here(run: &Observation) -> Vec<(usize, Sighting)> {
    let made_up = |step, invention, what| (step, Sighting::MadeUp { what, invention });
    let answered =
        run.timed("http", &run.record.http).filter(|(_, request)| request.status == Some(200));
    let replies = answered.map(|(moment, request)| {
        made_up(moment.step, Invention::Value, format!("the reply of {}", request.url))
    });
    let variables = run.setup.variables.keys().map(|name| format!("the value of {name}"));
    let flags = run
        .setup
        .flags
        .iter()
        .filter(|(_, text)| text.is_some())
        .map(|(name, _)| format!("the value of --{name}"));
    let malformed = run.setup.malformed.iter().map(|path| format!("the broken {path}"));
    let settings =
        variables.chain(flags).chain(malformed).map(|what| made_up(0, Invention::Setting, what));
    replies.chain(settings).collect()
}
