//! Turns a script's mocks into the library's.

use std::path::Path;
use std::sync::Arc;

use harness_core::internal::at_once;
use harness_core::{Choice, Dialog, Failure, FailureKind, MockUi, ToolMock, ToolResult};
use harness_mockpi::{MockPi, StandIn};
use harness_process::Home;
use serde_json::{Value, json};

use crate::script::{
    Answers, CommandReply, McpServer, MockResult, Named, OptionChoice, PiOutput, PiReply,
    ResultContent, Template,
};
use crate::variables::Variables;

/// Serves the items of a list that is not empty in order, and then the last for ever.
struct InOrder<T> {
    items: Arc<[T]>,
    served: usize,
}

impl<T> InOrder<T> {
    fn of(mock: &Named<T>) -> Self {
        Self { items: mock.items.clone(), served: 0 }
    }

    fn next(&mut self) -> &T {
        self.served += 1;
        &self.items[self.served.min(self.items.len()) - 1]
    }
}

pub(super) fn tool(mock: &Named<MockResult>, variables: &Variables) -> ToolMock {
    let (mut results, variables) = (InOrder::of(mock), variables.clone());
    ToolMock::new(&mock.name, move |input| {
        let variables = variables.with_input(input);
        match results.next() {
            MockResult::Made(function) => {
                let made = function(vec![input.clone()]);
                Box::pin(async move { tool_result(&made.await?, &variables) })
            }
            written => at_once(tool_result(written, &variables)),
        }
    })
}

pub(super) fn mcp_server(
    server: &McpServer,
    variables: &Variables,
) -> Result<harness_driver::McpServer, Failure> {
    let mut made = harness_driver::McpServer::new(&server.name);
    if let Some(exposure) = &server.exposure {
        made = made.exposure(exposure.expand(variables)?);
    }
    for declared in &server.tools {
        made = made.tool(declared.declare(tool(&declared.results, variables).into(), variables)?);
    }
    Ok(made)
}

fn tool_result(result: &MockResult, variables: &Variables) -> Result<ToolResult, Failure> {
    let (content, details, structured, is_error) = match result {
        MockResult::Throws(message) => return message.expand(variables).map(ToolResult::throws),
        MockResult::Made(_) => {
            return Err(FailureKind::Invalid.because("a mock cannot return a function"));
        }
        MockResult::Returns { content, details, structured_content, is_error } => {
            (content, details, structured_content, *is_error)
        }
    };
    let mut result = match content {
        ResultContent::Text(text) => ToolResult::text(text.expand(variables)?),
        ResultContent::Blocks(blocks) => ToolResult::content(
            blocks.iter().map(|block| block.expand(variables)).collect::<Result<Vec<_>, _>>()?,
        ),
    };
    if let Some(details) = details {
        result = result.details(details.expand(variables)?);
    }
    if let Some(data) = structured {
        result = result.structured_content(data.expand(variables)?);
    }
    Ok(if is_error { result.error() } else { result })
}

/// The mock user. An answer is expanded when it is given, so it can use captures.
pub(super) fn user(answers: &Answers, variables: &Variables) -> MockUi {
    let mut user = MockUi::new();
    if let Some(mut values) = answers.custom.as_ref().map(InOrder::of) {
        let variables = variables.clone();
        user = user.custom_with(move || {
            let value = values.next().as_ref().map(|value| value.expand(&variables));
            value.transpose().unwrap_or_else(|failure| failure.raise()).unwrap_or_default()
        });
    } else if answers.made.iter().any(|(kind, _)| kind == "custom") {
        // Its function is asked first.
        user = user.custom(Value::Null);
    }
    let variables = variables.clone();
    let expand =
        move |text: &Template| text.expand(&variables).unwrap_or_else(|failure| failure.raise());
    if let Some(mut answers) = answers.confirm.as_ref().map(InOrder::of) {
        user = user.confirm_with(move |_, _| answers.next().unwrap_or(false));
    }
    if let Some(mut answers) = answers.select.as_ref().map(InOrder::of) {
        let expand = expand.clone();
        user = user.select_with(move |_, _| match answers.next() {
            Some(OptionChoice::Index(index)) => Choice::Index(*index),
            Some(OptionChoice::Text(text)) => Choice::Text(expand(text)),
            None => Choice::Cancel,
        });
    }
    let texts = |answers: &Named<Option<Template>>| {
        let (mut answers, expand) = (InOrder::of(answers), expand.clone());
        move |_: &str, _: Option<&str>| answers.next().as_ref().map(&expand)
    };
    if let Some(answers) = &answers.input {
        user = user.input_with(texts(answers));
    }
    if let Some(answers) = &answers.editor {
        user = user.editor_with(texts(answers));
    }
    let functions = answers.made.clone();
    user.answer_async(move |dialog| {
        let (kind, arguments) = match dialog {
            Dialog::Confirm { title, message } => ("confirm", [json!(title), json!(message)]),
            Dialog::Select { title, options } => ("select", [json!(title), json!(options)]),
            Dialog::Input { title, placeholder } => ("input", [json!(title), json!(placeholder)]),
            Dialog::Editor { title, prefill } => ("editor", [json!(title), json!(prefill)]),
            Dialog::Custom => ("custom", [Value::Null, Value::Null]),
            _ => return None,
        };
        let (_, function) = functions.iter().find(|(name, _)| name == kind)?;
        Some(function(arguments.into()))
    })
}

fn text_or_empty(text: &Option<Template>, variables: &Variables) -> Result<String, Failure> {
    text.as_ref().map_or(Ok(String::new()), |text| text.expand(variables))
}

/// The two kinds of reply have the same builder methods, and no trait for them.
macro_rules! with_program_reply {
    ($reply:expr, $program:expr, $variables:expr) => {{
        let reply = $reply
            .stderr(text_or_empty(&$program.stderr, $variables)?)
            .exit_code($program.exit_code)
            .delay($program.delay);
        match &$program.pattern {
            Some(pattern) => reply.matching_pattern(pattern.expand($variables)?.pattern.clone()),
            None => reply,
        }
    }};
}

pub(super) fn fake_pi(
    mock: &Named<PiReply>,
    home: &Home,
    variables: &Variables,
) -> Result<MockPi, Failure> {
    let fake = MockPi::new()?;
    fake.imitate(&home.toolchain().pi().version).confine_writes([home.cwd(), home.path()]);
    for PiReply { output, files, program } in mock.items.iter() {
        let reply = match output {
            PiOutput::Echo => harness_mockpi::PiReply::echo(),
            PiOutput::Text(text) => harness_mockpi::PiReply::output(text.expand(variables)?),
            PiOutput::Events(events) => harness_mockpi::PiReply::jsonl(
                events
                    .iter()
                    .map(|event| event.expand(variables))
                    .collect::<Result<Vec<_>, _>>()?,
            ),
        };
        // A relative path stays so, since it starts from the spawn's own directory.
        let files = files.iter().map(|(path, text)| {
            Ok((variables.locate(&path.expand(variables)?, Path::new("")), text.expand(variables)?))
        });
        let reply = reply.write_files(files.collect::<Result<Vec<_>, Failure>>()?);
        fake.on_call(with_program_reply!(reply, program, variables));
    }
    Ok(fake)
}

pub(super) fn stand_in(
    mock: &Named<CommandReply>,
    variables: &Variables,
) -> Result<StandIn, Failure> {
    let stand_in = StandIn::new(&mock.name)?;
    for CommandReply { stdout, program } in mock.items.iter() {
        let reply = harness_mockpi::CommandReply::stdout(text_or_empty(stdout, variables)?);
        stand_in.on_call(with_program_reply!(reply, program, variables));
    }
    Ok(stand_in)
}
