//! Loads a package on the standalone Pi. The bridge cannot go before a compiled program, so only RPC is heard.

use std::path::Path;
use std::sync::Arc;

use harness_core::{Choice, Error, Failure, FailureKind, MockUi, Mode};
use harness_model::{Api, MODEL, ModelServer, PROVIDER, Script, says};
use harness_process::Launch;
use harness_process::internal::{Context, write_file};
use harness_rpc::{Command, RpcClient, RpcOptions};
use serde_json::json;

use crate::layout::Layout;
use crate::observation::{Observation, Stop};
use crate::trial::Setup;

const HELPER: &str = include_str!("../../js/helpers/inventory.mjs");
/// Pi says this on stderr and exits, before it speaks any RPC.
const LOAD_ERROR: &str = "Error: Failed to load extension";
/// A package may ask the model by itself, or start further runs.
const MOST_REQUESTS: usize = 100;

pub(super) async fn load(layout: &Layout, binary: &Path) -> Result<Observation, Error> {
    let home = layout.new_home()?;
    let script = Arc::new(Script::new((0..MOST_REQUESTS).map(|_| says("Done."))));
    let model = ModelServer::builder().start(script).await.cannot("start", "the scripted model")?;
    let models = model.models_json(Api::OpenAiCompletions, None).to_string();
    write_file(&home.agent_dir().join("models.json"), models)?;
    let (helper, inventory) = (home.tmp().join("inventory.js"), home.tmp().join("inventory.json"));
    write_file(&helper, HELPER)?;
    let launch = Launch::new(binary)
        .args(["--mode", "rpc", "--model", &format!("{PROVIDER}/{MODEL}"), "-e"])
        .arg(helper)
        .envs(home.environment(&[]))
        .cwd(home.cwd());
    let declining = MockUi::new().confirm(false).select(Choice::Cancel);
    let declining = declining.input_with(|_, _| None).editor_with(|_, _| None);
    let pi = RpcClient::spawn_with(&launch, RpcOptions::new().mock_ui(declining))?;

    let outcome = take_a_turn(&pi, &inventory).await;

    let mut run = Observation::new(Setup::plain(Mode::Rpc), home.path());
    for event in pi.events().iter().filter(|event| event.kind() == "extension_error") {
        let error = json!({ "extension": event["extensionPath"], "event": event["event"], "error": event["error"] });
        run.record.extension_errors.push(serde_json::from_value(error).cannot("read", "an error")?);
    }
    let failures = match outcome {
        Ok(()) => {
            let text = std::fs::read(&inventory).cannot("read", &inventory)?;
            run.inventory = Some(serde_json::from_slice(&text).cannot("read", &inventory)?);
            Vec::new()
        }
        Err(error) => load_errors(&pi.stderr()).unwrap_or_else(|| error.failures().to_vec()),
    };
    let stop = |failure| Stop { step: 0, during: "start-up and one turn", failure };
    run.failures.extend(failures.into_iter().map(stop));
    Ok(run)
}

async fn take_a_turn(pi: &RpcClient, inventory: &Path) -> Result<(), Error> {
    for message in ["Hello".to_owned(), format!("/pi-harness-inventory {}", inventory.display())] {
        pi.request(Command::prompt(message)).await?;
        pi.idle().await?;
    }
    let exit = pi.close().await?;
    if exit.success() {
        return Ok(());
    }
    let stderr = harness_core::internal::tail(&pi.stderr(), 2000);
    Err(FailureKind::Crashed.because(format!("Pi {exit}\n{stderr}")).into())
}

fn load_errors(stderr: &str) -> Option<Vec<Failure>> {
    let lines = stderr.lines().filter(|line| line.starts_with(LOAD_ERROR));
    let errors = lines.map(|line| FailureKind::LoadError.because(&line["Error: ".len()..]));
    Some(Vec::from_iter(errors)).filter(|errors| !errors.is_empty())
}
