//! The session API, on the real Pi that `PI_HARNESS_PI` names.
#![allow(clippy::unwrap_used)]

mod examples;
mod failures;
mod isolation;
mod mocks;
mod script;
mod transport;

use harness_session::*;

fn bash(command: &str) -> Reply {
    calls("bash", json!({ "command": command }))
}

/// Starts Pi, plays the script and shuts down.
async fn play(
    builder: Builder<TestSession>,
    script: impl IntoIterator<Item = Entry>,
) -> Result<Record, Error> {
    let mut pi = builder.start().await?;
    let played = pi.run(script).await;
    let closed = pi.close().await;
    played.and(closed)
}
