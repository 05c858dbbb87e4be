//! The servers that a run talks to: the scripted model, and mock MCP servers.

use std::collections::BTreeMap;
use std::sync::Arc;

use harness_core::record::{McpCall, Moment};
use harness_core::{Api, Failure, FailureKind};
use harness_mcp::{Declaration, Refusal};
use harness_model::internal::Shortcut;
use harness_model::{ModelServer, ModelServerBuilder, PROVIDER};

use crate::link::Link;
use crate::responder::Playbook;

/// Their addresses, which Pi's settings need before anything can be answered.
pub(crate) struct Ports {
    pub(crate) model: Option<harness_model::internal::Port>,
    mcp: Vec<(String, Vec<Declaration>, harness_mcp::Port)>,
    /// The values of the `harness.…` variables.
    pub(crate) variables: BTreeMap<String, String>,
}

/// Dropping this stops them.
pub(crate) struct Servers {
    pub(crate) variables: BTreeMap<String, String>,
    _model: Option<ModelServer>,
    _mcp: Vec<harness_mcp::Server>,
}

impl Ports {
    pub(crate) async fn open(
        is_scripted: bool,
        servers: Vec<(String, Vec<Declaration>)>,
    ) -> Result<Self, Failure> {
        let cannot = |error| {
            FailureKind::Setup.because(format!("cannot listen on a loopback port: {error}"))
        };
        let mut ports = Self { model: None, mcp: Vec::new(), variables: BTreeMap::new() };
        if is_scripted {
            let model =
                ports.model.insert(harness_model::internal::Port::open().await.map_err(cannot)?);
            ports.variables.insert(
                "harness.modelUrl".to_owned(),
                model.base_url(PROVIDER, Api::OpenAiCompletions),
            );
            ports.variables.insert("harness.modelKey".to_owned(), model.token.clone());
        }
        for (name, tools) in servers {
            tools.iter().try_for_each(Declaration::validate)?;
            ports.mcp.push((name, tools, harness_mcp::Port::open().await.map_err(cannot)?));
        }
        ports.variables.extend(
            ports.mcp.iter().map(|(name, _, port)| (format!("harness.mcp.{name}"), port.url())),
        );
        Ok(ports)
    }

    pub(crate) fn numbers(&self) -> Vec<u16> {
        self.model
            .iter()
            .map(|port| port.address.port())
            .chain(self.mcp.iter().map(|(.., port)| port.number))
            .collect()
    }

    /// Puts the variables' values in `text`.
    pub(crate) fn expand(&self, text: &mut String) {
        if text.contains("{{harness.") {
            self.variables
                .iter()
                .for_each(|(name, value)| *text = text.replace(&format!("{{{{{name}}}}}"), value));
        }
    }

    pub(crate) fn serve(self, model: ModelServerBuilder, link: &Link) -> Servers {
        let model = self.model.map(|port| port.serve(model, Arc::new(Playbook(link.clone()))));
        model.iter().for_each(|server| link.use_model(Shortcut::to(server)));
        let mcp =
            self.mcp.into_iter().map(|(name, tools, port)| serve_mcp(name, &tools, port, link));
        Servers { variables: self.variables, _model: model, _mcp: mcp.collect() }
    }
}

fn serve_mcp(
    name: String,
    tools: &[Declaration],
    port: harness_mcp::Port,
    link: &Link,
) -> harness_mcp::Server {
    let (server, engine) = (name.clone(), link.engine().clone());
    let record = move |tool, input| {
        let mut call = McpCall::default();
        (call.server, call.tool, call.input) = (server.clone(), tool, input);
        engine.update(|engine| {
            engine.recorder.add(|record| &mut record.mcp_calls, Moment::McpCall, call.clone())
        });
        call
    };
    let (record_refused, engine, callbacks) =
        (record.clone(), link.engine().clone(), link.callbacks().clone());
    let answer: harness_mcp::Answerer = Arc::new(move |tool, input| {
        let (call, callbacks) = (record(tool, input), callbacks.clone());
        Box::pin(async move { callbacks.call_mcp(call).await })
    });
    let watcher: harness_mcp::Watcher = Arc::new(move |refusal| {
        match refusal {
            Refusal::Call { tool, input } => drop(record_refused(tool, input)),
            Refusal::Answer(why) => engine.fail(FailureKind::Invalid.because(why)),
            _ => {}
        }
        Box::pin(async {})
    });
    port.serve_declared(name, tools, answer, watcher)
}
