//! Takes a package through its lifecycle on the real command line, and gathers the evidence.

mod model;
mod setup;
mod step;
mod watched;

use harness_core::prelude::*;
use harness_driver::ToolInfo;

pub(crate) use self::setup::{MARKER, Setup};
use self::setup::{ROWS, WIDTHS};
pub(crate) use self::step::Step;
pub(crate) use self::watched::Watched;
use crate::arguments::{Filling, ORDINARY_FILE};
use crate::evidence::Observation;
use crate::layout::Layout;
use crate::probe::Task;

/// The one tool that is called, to make tool hooks fire. It is Pi's own.
const TOOL: &str = "read";

/// Starts Pi and takes one turn, since a package may register things as late as that.
pub(crate) async fn load(layout: &Layout) -> Result<Observation, Error> {
    let mut pi = Watched::start(layout, Setup::plain(Mode::Rpc)).await?;
    pi.take(&Step::Turn).await;
    pi.shut_down().await;
    pi.into_run()
}

/// Runs every mode, at the same time once the first has shown that the package loads.
pub(crate) async fn exercise(layout: &Layout) -> Result<Vec<Observation>, Error> {
    // Going first also lets it compile the package for the others.
    let mut rpc = Watched::start(layout, Setup::plain(Mode::Rpc)).await?;
    if !rpc.has_extensions() {
        rpc.probe("start-up", Task::Survey).await;
        return Ok(vec![rpc.finish().await?]);
    }
    let runs = tokio::try_join!(lifecycle(rpc), print(layout), terminal(layout))?;
    Ok(<[Observation; 3]>::from(runs).into())
}

async fn lifecycle(mut pi: Watched) -> Result<Observation, Error> {
    for name in ["the first turn", "the second turn", "the third turn"] {
        // This also lets a run that the package started by itself finish first.
        pi.probe(name, Task::PassMinute).await;
        pi.repeated_turn(name).await;
    }
    if pi.note_tools().await.is_some_and(|own| !own.iter().any(|tool| tool.name == TOOL)) {
        pi.take(&Step::Calls(vec![(TOOL.to_owned(), json!({ "path": ORDINARY_FILE }))])).await;
    }
    for step in
        [Step::AbortedTurn, Step::Compact, Step::NewSession, Step::Turn, Step::Reload, Step::Turn]
    {
        pi.take(&step).await;
    }
    pi.finish().await
}

async fn print(layout: &Layout) -> Result<Observation, Error> {
    let mut pi = Watched::start(layout, Setup::plain(Mode::Print)).await?;
    pi.take(&Step::Turn).await;
    pi.finish().await
}

async fn terminal(layout: &Layout) -> Result<Observation, Error> {
    let mut pi = Watched::start(layout, Setup::plain(Mode::Tui)).await?;
    pi.probe("start-up", Task::Survey).await;
    for columns in WIDTHS {
        pi.take(&Step::Resize(columns, ROWS)).await;
        pi.take(&Step::Turn).await;
    }
    let fullest = |tool: &ToolInfo| (tool.name.clone(), Filling::FULLEST.fill(&tool.parameters));
    let calls = pi.note_tools().await.into_iter().flatten().map(fullest).collect();
    pi.probe("the drawing of the tools", Task::Draw(calls)).await;
    // Many packages start their timers only when they have a screen.
    pi.take(&Step::NewSession).await;
    pi.finish().await
}
