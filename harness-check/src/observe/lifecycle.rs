//! The fixed steps of the check without `--deep`, on the real command line.

use harness_core::prelude::*;
use harness_driver::ToolInfo;

use super::circumstances::{Host, Stage};
use super::watched::Watched;
use crate::arguments::{Filling, ORDINARY_FILE};
use crate::layout::Layout;
use crate::observation::Observation;
use crate::probe::Task;
use crate::trial::{Action, Manner, ROWS, Setup, WIDTHS};

/// The one tool that is called, to make tool hooks fire. It is Pi's own.
const TOOL: &str = "read";

/// Starts Pi and takes one turn, since a package may register things as late as that.
pub(crate) async fn load(layout: &Layout) -> Result<Observation, Error> {
    if let Some(standalone) = &layout.standalone {
        return super::standalone::load(layout, &standalone.binary).await;
    }
    let mut pi = start(layout, Mode::Rpc).await?;
    pi.take(Action::Turn).await;
    pi.shut_down().await;
    pi.into_run()
}

/// Runs every mode, at the same time once the first has shown that the package loads.
pub(crate) async fn exercise(layout: &Layout) -> Result<Vec<Observation>, Error> {
    // It takes the longest, and going first lets it compile the package for the others.
    let tui = start(layout, Mode::Tui).await?;
    if !tui.has_extensions() {
        let mut rpc = start(layout, Mode::Rpc).await?;
        if !rpc.has_extensions() {
            rpc.probe("start-up", Task::Survey).await;
            return Ok(vec![rpc.finish().await?]);
        }
    }
    let runs = tokio::try_join!(lifecycle(layout), print(layout), terminal(tui))?;
    Ok(<[Observation; 3]>::from(runs).into())
}

async fn lifecycle(layout: &Layout) -> Result<Observation, Error> {
    let mut pi = start(layout, Mode::Rpc).await?;
    for name in ["the first turn", "the second turn", "the third turn"] {
        // This also lets a run that the package started by itself finish first.
        pi.probe(name, Task::PassMinute).await;
        pi.repeated_turn(name).await;
    }
    if pi.note_tools().await.is_some_and(|own| !own.iter().any(|tool| tool.name == TOOL)) {
        pi.take(Action::call(TOOL, json!({ "path": ORDINARY_FILE }))).await;
    }
    for step in [
        Action::AbortedTurn,
        Action::Compact,
        Action::NewSession,
        Action::Turn,
        Action::Reload,
        Action::Turn,
    ] {
        pi.take(step).await;
    }
    pi.finish().await
}

async fn print(layout: &Layout) -> Result<Observation, Error> {
    let mut pi = start(layout, Mode::Print).await?;
    pi.take(Action::Turn).await;
    pi.finish().await
}

async fn terminal(mut pi: Watched) -> Result<Observation, Error> {
    pi.probe("start-up", Task::Survey).await;
    for columns in WIDTHS {
        pi.take(Action::Resize(columns, ROWS)).await;
        pi.take(Action::Turn).await;
    }
    let fullest = |tool: &ToolInfo| (tool.name.clone(), Filling::FULLEST.fill(&tool.parameters));
    let calls = pi.note_tools().await.into_iter().flatten().map(fullest).collect();
    pi.probe("the drawing of the tools", Task::Draw(calls)).await;
    // Many packages start their timers only when they have a screen.
    pi.take(Action::NewSession).await;
    pi.finish().await
}

async fn start(layout: &Layout, mode: Mode) -> Result<Watched, Error> {
    let stage = Stage { layout: layout.clone(), allows_addons: true, known_sources: Vec::new() };
    // One mode is enough for it, and the others show what the package does in the usual case.
    let setup = Setup { is_elsewhere: mode == Mode::Rpc, ..Setup::plain(mode) };
    Watched::start(&stage, setup, Host::Fresh, &Manner::default()).await
}
