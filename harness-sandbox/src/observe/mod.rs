//! Takes a package through its lifecycle on the real command line, and gathers the evidence.

mod model;
mod watched;

use harness_core::prelude::*;
use harness_rpc::TestCli;

use self::model::Prompt;
use self::watched::Watched;
use crate::evidence::Observation;
use crate::layout::Layout;
use crate::probe::Task;

/// The terminal widths that are tried.
const WIDTHS: [u16; 3] = [40, 80, 120];
const ROWS: u16 = 40;

/// Starts Pi and takes one turn, since a package may register things as late as that.
pub(crate) async fn load(layout: &Layout) -> Result<Observation, Error> {
    let mut pi = Watched::start(layout, TestCli::rpc().erase(), Mode::Rpc).await?;
    pi.turn("a turn", Prompt::Plain).await;
    pi.shut_down().await;
    pi.into_run()
}

/// Runs every mode, at the same time once the first has shown that the package loads.
pub(crate) async fn exercise(layout: &Layout) -> Result<Vec<Observation>, Error> {
    // Going first also lets it compile the package for the others.
    let rpc = Watched::start(layout, TestCli::rpc().erase(), Mode::Rpc).await?;
    if !rpc.has_extensions() {
        return Ok(vec![rpc.finish().await?]);
    }
    let runs = tokio::try_join!(lifecycle(rpc), print(layout), terminal(layout))?;
    Ok(<[Observation; 3]>::from(runs).into())
}

async fn lifecycle(mut pi: Watched) -> Result<Observation, Error> {
    for step in ["the first turn", "the second turn", "the third turn"] {
        // This also lets a run that the package started by itself finish first.
        pi.probe(step, Task::PassMinute).await;
        pi.repeated_turn(step).await;
    }
    if pi.note_tools().await.is_some_and(|own| !own.iter().any(|tool| tool.name == model::TOOL)) {
        pi.turn("a turn with a tool call", Prompt::WithTool).await;
    }
    pi.turn("an aborted turn", Prompt::Aborted).await;
    for (step, replace) in [("a new session", new_session as fn() -> Entry), ("a reload", reload)] {
        pi.step(step, replace).await;
        pi.probe(step, Task::FireOldTimers).await;
        pi.turn(step, Prompt::Plain).await;
    }
    pi.finish().await
}

async fn print(layout: &Layout) -> Result<Observation, Error> {
    let mut pi = Watched::start(layout, TestCli::print().erase(), Mode::Print).await?;
    pi.turn("a turn", Prompt::Plain).await;
    pi.finish().await
}

async fn terminal(layout: &Layout) -> Result<Observation, Error> {
    let builder =
        TestCli::tui().terminal(WIDTHS[0], ROWS).settings(json!({ "tuiMode": "regular" }));
    let mut pi = Watched::start(layout, builder.erase(), Mode::Tui).await?;
    for columns in WIDTHS {
        pi.step("a resize", || resize(columns, ROWS)).await;
        pi.turn("a turn", Prompt::Plain).await;
    }
    // Many packages start their timers only when they have a screen.
    pi.step("a new session", new_session).await;
    pi.probe("a new session", Task::FireOldTimers).await;
    pi.finish().await
}
