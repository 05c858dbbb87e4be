//! Some steps in one contained Pi process.

use std::fmt;
use std::path::Path;
use std::time::Instant;

use harness_core::prelude::*;

use super::reloads;
use crate::evidence::{Extent, Lapse, Observation};
use crate::layout::Layout;
use crate::observe::{MARKER, Setup, Step, Watched};
use crate::probe::{Sighting, Task, World};

#[derive(Clone, Debug, PartialEq)]
pub(super) struct Trial {
    pub(super) setup: Setup,
    pub(super) steps: Vec<Step>,
}

/// What a trial showed.
pub(super) struct Tried {
    pub(super) run: Observation,
    /// How much had been seen after the start, and after each step that was taken.
    pub(super) extents: Vec<Extent>,
    /// The text, in the end, of the file that was asked for.
    pub(super) file: Option<String>,
}

impl Trial {
    pub(super) fn new(mode: Mode, steps: impl IntoIterator<Item = Step>) -> Self {
        Self {
            setup: Setup {
                world: Some(World::Absent),
                measures_coverage: true,
                ..Setup::plain(mode)
            },
            steps: steps.into_iter().collect(),
        }
    }

    pub(super) fn with(&self, change: impl FnOnce(&mut Setup)) -> Self {
        let mut changed = self.clone();
        change(&mut changed.setup);
        changed
    }

    pub(super) fn with_steps(&self, steps: impl Into<Vec<Step>>) -> Self {
        Self { setup: self.setup.clone(), steps: steps.into() }
    }

    /// Takes no step after the `deadline`.
    pub(super) async fn run(
        &self,
        layout: &Layout,
        deadline: Option<Instant>,
        file: Option<&str>,
    ) -> Result<Tried, Error> {
        let mut pi = Watched::start(layout, self.setup.clone()).await?;
        let mut extents = vec![pi.extent()];
        for step in &self.steps {
            if !pi.pi.is_running() || deadline.is_some_and(|deadline| Instant::now() > deadline) {
                break;
            }
            match step {
                Step::AcrossReload(command) => reloads::compare(&mut pi, command.as_deref()).await,
                _ => pi.take(step).await,
            }
            self.look_at_settings(&mut pi, step);
            extents.push(pi.extent());
        }
        if self.setup.mode == Mode::Rpc {
            pi.probe("a survey", Task::Survey).await;
            pi.note_tools().await;
        }
        pi.shut_down().await;
        let file = file.and_then(|path| std::fs::read_to_string(pi.pi.path(path)).ok());
        Ok(Tried { run: pi.into_run()?, extents, file })
    }

    fn look_at_settings(&self, pi: &mut Watched, step: &Step) {
        let Some(path) = &self.setup.malformed else { return };
        let has_marker =
            |file: &Path| std::fs::read_to_string(file).is_ok_and(|text| text.contains(MARKER));
        // A copy beside it is as good, and to reset the settings is to overwrite them.
        let beside = pi.pi.path(path).parent().and_then(|folder| folder.read_dir().ok());
        let is_kept = beside
            .into_iter()
            .flatten()
            .flatten()
            .any(|entry| entry.path().is_file() && has_marker(&entry.path()));
        let is_meant = ["reset", "init", "default", "clear", "repair"]
            .iter()
            .any(|word| step.to_string().contains(word));
        if !is_kept && !is_meant {
            pi.run.lapses.push(Lapse::SettingsWiped { path: path.clone(), marker: MARKER });
        }
        if !is_kept {
            let _ = pi.write_malformed();
        }
    }

    /// Whether the package got anything that the real world might never have given it.
    pub(super) fn was_made_up(&self, run: &Observation) -> bool {
        let has_answers = self.setup.world == Some(World::Working)
            || run.record.http.iter().any(|request| request.status == Some(200));
        has_answers && !run.record.http.is_empty()
            || run.sightings.iter().any(|sighting| matches!(sighting, Sighting::MadeUp { .. }))
    }
}

impl fmt::Display for Trial {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Setup { mode, choice, variable, malformed, .. } = &self.setup;
        let steps: Vec<_> = self.steps.iter().map(Step::to_string).collect();
        let circumstances = [
            (*mode == Mode::Print).then(|| "with no UI".to_owned()),
            choice.map(|_| "with dialogs accepted".to_owned()),
            variable.as_ref().map(|(name, value)| format!("with {name}={value}")),
            malformed.as_ref().map(|path| format!("when {path} does not parse")),
        ];
        f.write_str(&if steps.is_empty() { "start Pi".to_owned() } else { steps.join(", then ") })?;
        circumstances
            .into_iter()
            .flatten()
            .try_for_each(|circumstance| write!(f, "; {circumstance}"))
    }
}
