//! What stands in for tools, the user and other programs.

use std::sync::Arc;
use std::time::Duration;

use harness_core::Failure;
use harness_driver::HttpFault;
use serde_json::Value;

use super::function::Function;
use super::pattern::PatternTemplate;
use super::template::{Span, Template, ValueTemplate, at};
use crate::variables::Variables;

pub(crate) struct Mocks {
    pub(crate) tools: Vec<Named<MockResult>>,
    pub(crate) user: User,
    pub(crate) pi: Option<Named<PiReply>>,
    pub(crate) commands: Vec<Named<CommandReply>>,
    pub(crate) http: Option<Named<HttpReply>>,
    pub(crate) mcp: Vec<McpServer>,
}

/// What a tool, a dialog or a command gives, in order. The last repeats.
pub(crate) struct Named<T> {
    pub(crate) name: String,
    /// Where a failure of the whole mock is shown.
    pub(crate) span: Span,
    pub(crate) items: Arc<[T]>,
}

pub(crate) enum MockResult {
    Returns {
        content: ResultContent,
        details: Option<ValueTemplate>,
        structured_content: Option<ValueTemplate>,
        is_error: bool,
    },
    Throws(Template),
    /// A function of the call's input gives it.
    Made(Function<MockResult>),
}

pub(crate) enum ResultContent {
    Text(Template),
    Blocks(Vec<ValueTemplate>),
}

pub(crate) enum User {
    Answers(Box<Answers>),
    LeavesDialogs,
}

/// An answer that is `None` cancels.
#[derive(Default)]
pub(crate) struct Answers {
    pub(crate) confirm: Option<Named<Option<bool>>>,
    pub(crate) select: Option<Named<Option<OptionChoice>>>,
    pub(crate) input: Option<Named<Option<Template>>>,
    pub(crate) editor: Option<Named<Option<Template>>>,
    pub(crate) custom: Option<Named<Option<ValueTemplate>>>,
    /// The functions that answer instead, each with the name of its kind of dialog.
    pub(crate) made: Vec<(String, Function<Value>)>,
}

pub(crate) enum OptionChoice {
    Index(usize),
    Text(Template),
}

/// What the replies of the fake `pi` and of stand-ins have in common.
pub(crate) struct ProgramReply {
    /// On the spawn.
    pub(crate) pattern: Option<PatternTemplate>,
    pub(crate) stderr: Option<Template>,
    pub(crate) exit_code: u8,
    pub(crate) delay: Duration,
}

pub(crate) struct PiReply {
    pub(crate) output: PiOutput,
    pub(crate) files: Vec<(Template, Template)>,
    pub(crate) program: ProgramReply,
}

pub(crate) enum PiOutput {
    Echo,
    Text(Template),
    Events(Vec<ValueTemplate>),
}

pub(crate) struct CommandReply {
    pub(crate) stdout: Option<Template>,
    pub(crate) program: ProgramReply,
}

pub(crate) struct HttpReply {
    pub(crate) span: Span,
    /// On the request.
    pub(crate) pattern: Option<PatternTemplate>,
    pub(crate) status: Option<u16>,
    pub(crate) headers: Vec<(Template, Template)>,
    pub(crate) body: Vec<Template>,
    pub(crate) json: Option<ValueTemplate>,
    pub(crate) delay: Duration,
    pub(crate) fault: Option<HttpFault>,
}

impl HttpReply {
    pub(crate) fn expand(
        &self,
        variables: &Variables,
    ) -> Result<harness_driver::HttpReply, Failure> {
        let mut reply = harness_driver::HttpReply::new().delay(self.delay);
        if let Some(pattern) = &self.pattern {
            reply = reply.matching(pattern.expand(variables)?.source.clone());
        }
        for (name, value) in &self.headers {
            reply = reply.header(&name.expand(variables)?, value.expand(variables)?);
        }
        for piece in &self.body {
            reply = reply.body(piece.expand(variables)?);
        }
        if let Some(json) = &self.json {
            reply = reply.json(json.expand(variables)?);
        }
        reply = self.status.into_iter().fold(reply, harness_driver::HttpReply::status);
        reply = self.fault.into_iter().fold(reply, harness_driver::HttpReply::fails);
        reply.validate().map(|()| reply).map_err(|failure| at(&self.span, failure))
    }
}

pub(crate) struct McpServer {
    pub(crate) name: String,
    pub(crate) exposure: Option<Template>,
    pub(crate) tools: Vec<McpTool>,
}

pub(crate) struct McpTool {
    pub(crate) description: Option<Template>,
    pub(crate) input_schema: Option<ValueTemplate>,
    pub(crate) output_schema: Option<ValueTemplate>,
    pub(crate) annotations: Option<ValueTemplate>,
    pub(crate) results: Named<MockResult>,
}

impl McpTool {
    /// Gives `mock` what this tool says about itself, unless no server could honour that.
    pub(crate) fn declare(
        &self,
        mut mock: harness_driver::McpTool,
        variables: &Variables,
    ) -> Result<harness_driver::McpTool, Failure> {
        type Setter =
            fn(harness_driver::McpTool, serde_json::Map<String, Value>) -> harness_driver::McpTool;
        let parts: [(_, Setter); 3] = [
            (&self.input_schema, harness_driver::McpTool::input_schema),
            (&self.output_schema, harness_driver::McpTool::output_schema),
            (&self.annotations, harness_driver::McpTool::annotations),
        ];
        for (part, set) in parts {
            let Some(part) = part else { continue };
            if let Value::Object(object) = part.expand(variables)? {
                mock = set(mock, object);
            }
            mock.validate().map_err(|failure| at(&part.span, failure))?;
        }
        let description = self.description.as_ref().map(|text| text.expand(variables));
        Ok(description.transpose()?.into_iter().fold(mock, harness_driver::McpTool::description))
    }
}
