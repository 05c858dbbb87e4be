//! Runs the steps in one fresh Pi.

use std::path::Path;
use std::sync::Arc;
use std::time::Duration;

use harness_core::{Api, Error, FailureKind};
use harness_model::{MODEL, ModelServer, PROVIDER};
use harness_process::Home;
use harness_process::internal::{ISOLATION_FLAGS, write_file};
use harness_rpc::{Command, Response, RpcClient, RpcOptions};

use super::evidence::Evidence;
use super::host::Host;
use super::model;
use super::spec::{Spec, Step};
use crate::report::{Reason, Trial};

const MAX_OUTPUT_BYTES: usize = 1 << 20;

pub(super) async fn run(spec: &Spec, host: &Host, extensions: &[&Path]) -> Trial {
    let trial = observe(spec, host, extensions).await.map(|evidence| evidence.judge(spec));
    trial.unwrap_or_else(|error| Trial::unresolved(Reason::Startup, &error.to_string()))
}

async fn observe(spec: &Spec, host: &Host, extensions: &[&Path]) -> Result<Evidence, Error> {
    let home = Home::new(&host.toolchain)?;
    // Served even with no replies: a Pi without a model warns on stderr, which spoils the trial.
    let script = Arc::new(model::script(spec.model.as_ref().map_or(&[], |model| &model.replies)));
    let _server = serve(&script, &home).await?;
    let launch = host
        .launch(&home)
        .args(["--mode", "rpc", "--no-builtin-tools", "--model", &format!("{PROVIDER}/{MODEL}")])
        .args(ISOLATION_FLAGS)
        .args(extensions.iter().flat_map(|path| [Path::new("-e"), path]));

    // One deadline covers the whole process, so no single wait has its own.
    let options = RpcOptions::new().timeout(Duration::MAX).max_output_bytes(MAX_OUTPUT_BYTES);
    let pi = RpcClient::spawn_with(&launch, options)?;
    let mut player = Player { pi: &pi, evidence: Evidence::default(), awaited: String::new() };
    let mut events = pi.subscribe();
    let timed_out = tokio::select! {
        biased;
        Ok(_) = events.next_dialog() => false,
        () = player.play(&spec.steps) => false,
        () = tokio::time::sleep(Duration::from_millis(spec.timeout_ms as u64)) => true,
    };
    pi.kill();

    let Player { mut evidence, awaited, .. } = player;
    if timed_out {
        evidence.obstacle = Some((Reason::Timeout, format!("waiting for {awaited}")));
    } else if let Some(trouble) = model::trouble(&script) {
        evidence.obstacle.get_or_insert((Reason::Model, trouble));
    }
    Ok(Evidence { events: pi.events(), stderr: pi.stderr(), ..evidence })
}

async fn serve(script: &Arc<harness_model::Script>, home: &Home) -> Result<ModelServer, Error> {
    let server = ModelServer::builder().start(script.clone()).await;
    let server = server
        .map_err(|cause| FailureKind::Setup.because(format!("cannot start the model: {cause}")))?;
    let models = server.models_json(Api::OpenAiCompletions, None);
    write_file(&home.agent_dir().join("models.json"), models.to_string())?;
    Ok(server)
}

struct Player<'a> {
    pi: &'a RpcClient,
    evidence: Evidence,
    awaited: String,
}

impl Player<'_> {
    async fn play(&mut self, steps: &[Step]) {
        // A step fails only because the process has ended, and closing tells how.
        self.evidence.completed = self.steps(steps).await.is_ok();
        self.awaited = "the shutdown".to_owned();
        match self.pi.close().await {
            Ok(exit) => self.evidence.exit = Some(exit),
            Err(error) => {
                let reason = match error.kind() {
                    FailureKind::Limit => Reason::OutputLimit,
                    FailureKind::Protocol => Reason::InvalidOutput,
                    _ => Reason::AbnormalExit,
                };
                let first_line = error.to_string().lines().next().map(str::to_owned);
                self.evidence.obstacle = Some((reason, first_line.unwrap_or_default()));
            }
        }
    }

    async fn steps(&mut self, steps: &[Step]) -> Result<(), Error> {
        self.awaited = "the start-up".to_owned();
        self.send(Command::GetState).await?;
        for (index, step) in steps.iter().enumerate() {
            self.awaited = format!("the response to `steps[{index}]`");
            // Pi would hand an unknown command to the model as text.
            if let Some(name) = step.command() {
                let listed = self.send(Command::GetCommands).await?.data;
                let mut commands = listed["commands"].as_array().into_iter().flatten();
                if !commands.any(|command| command["name"] == name) {
                    self.evidence.obstacle = Some((Reason::MissingCommand, format!("/{name}")));
                    break;
                }
            }
            let mut events = self.pi.subscribe_from_now();
            if self.send(Command::prompt(&step.message)).await?.success && step.awaits_a_run() {
                self.awaited = format!("`agent_settled` after `steps[{index}]`");
                if step.command().is_some() {
                    events.wait_for(&self.awaited, |event| event.kind() == "agent_settled").await?;
                } else {
                    self.pi.after_prompt(events).await?;
                }
            }
        }
        Ok(())
    }

    async fn send(&mut self, command: Command) -> Result<Response, Error> {
        let response = self.pi.send(command).await?;
        if !response.success {
            self.evidence.refusals.push(response.error.clone().unwrap_or_default());
        }
        Ok(response)
    }
}
