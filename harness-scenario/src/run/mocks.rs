//! Turns a scenario's mocks into the library's.

use std::future::ready;
use std::time::Duration;

use harness_core::pattern::Shape;
use harness_core::{Choice, Failure, MockUi, ToolMock, ToolResult};
use harness_mockpi::{CommandReply, PiReply};

use crate::document::{Kind, Node, Problem};
use crate::format::{AnswerKeys, CommandReplyKeys, PiReplyKeys, ResultKeys};
use crate::schema::Text;
use crate::variables::Variables;

pub(crate) fn at_least_one(node: &Node) -> Result<&[Node], Problem> {
    Some(node.items())
        .filter(|items| !items.is_empty())
        .ok_or_else(|| node.problem("this list needs at least one item"))
}

/// Gives the items of a list that is not empty in order, and then the last for ever.
fn in_order<T: Clone>(items: Vec<T>) -> impl FnMut() -> T {
    let mut served = 0;
    move || {
        served += 1;
        items[served.min(items.len()) - 1].clone()
    }
}

pub(super) fn tool(name: &str, results: &Node, variables: &Variables) -> Result<ToolMock, Failure> {
    let (mut next, variables) = (in_order(at_least_one(results)?.to_vec()), variables.clone());
    Ok(ToolMock::new(name, move |input| ready(tool_result(&next(), &variables.with_input(input)))))
}

pub(crate) fn tool_result(node: &Node, variables: &Variables) -> Result<ToolResult, Failure> {
    if node.as_text().is_some() {
        return variables.text(node).map(ToolResult::text);
    }
    let keys: ResultKeys = node.read()?;
    if let Some(Text(message)) = keys.throws {
        if node.fields().len() > 1 {
            return Err(node
                .problem("a mock that `throws` has no result, so it takes no other key")
                .into());
        }
        return variables.text(&message.node).map(ToolResult::throws);
    }
    let mut result = match &keys.content {
        Some(text) if text.as_text().is_some() => ToolResult::text(variables.text(text)?),
        Some(blocks) => {
            let blocks: Vec<Node> = blocks.read()?;
            ToolResult::content(
                blocks
                    .iter()
                    .map(|block| content_block(block, variables))
                    .collect::<Result<Vec<_>, _>>()?,
            )
        }
        None => ToolResult::content([]),
    };
    if let Some(details) = &keys.details {
        result = result.details(variables.value(details)?);
    }
    Ok(if keys.is_error { result.error() } else { result })
}

fn content_block(node: &Node, variables: &Variables) -> Result<serde_json::Value, Failure> {
    let mut block = variables.value(node)?;
    match (block["type"].as_str(), node.field("text")) {
        (Some("text"), Some((_, text))) if text.as_text().is_some() => {
            block["text"] = variables.text(text)?.into()
        }
        (None | Some("text"), _) => {
            return Err(node
                .problem("expected a content block, such as `{ type: text, text: … }`")
                .into());
        }
        _ => {}
    }
    Ok(block)
}

/// The answers in `node`, with `None` for each that cancels.
fn answers<T>(
    node: &Node,
    read: fn(&Node) -> Result<T, Problem>,
) -> Result<Vec<Option<T>>, Problem> {
    let answer = |node: &Node| {
        if matches!(node.kind(), Kind::Null) { Ok(None) } else { read(node).map(Some) }
    };
    at_least_one(node)?.iter().map(answer).collect()
}

/// The mock user. An answer is expanded when it is given, so it can use captures.
pub(crate) fn ui(node: &Node, variables: &Variables) -> Result<MockUi, Failure> {
    let keys: AnswerKeys = node.read()?;
    let mut ui = MockUi::new();
    let own = variables.clone();
    let expand = move |node: &Node| own.text(node).unwrap_or_else(|failure| failure.raise());
    if let Some(node) = &keys.confirm {
        let mut next = in_order(answers(node, Node::read::<bool>)?);
        ui = ui.confirm_with(move |_, _| next().unwrap_or(false));
    }
    if let Some(node) = &keys.select {
        let option = |node: &Node| match node.kind() {
            Kind::Number(..) => node.read().map(Ok),
            _ => node.read().map(|Text(text)| Err(text.node)),
        };
        let (mut next, expand) = (in_order(answers(node, option)?), expand.clone());
        ui = ui.select_with(move |_, _| {
            next()
                .map(|option| option.map_or_else(|text| Choice::Text(expand(&text)), Choice::Index))
        });
    }
    let texts = |node: &Node| {
        let (mut next, expand) = (in_order(answers(node, Node::read::<Text>)?), expand.clone());
        Ok::<_, Problem>(move |_: &str, _: Option<&str>| {
            next().map(|Text(text)| expand(&text.node))
        })
    };
    if let Some(node) = &keys.input {
        ui = ui.input_with(texts(node)?);
    }
    if let Some(node) = &keys.editor {
        ui = ui.editor_with(texts(node)?);
    }
    Ok(ui)
}

fn optional_text(text: Option<&Text>, variables: &Variables) -> Result<String, Failure> {
    text.map_or(Ok(String::new()), |Text(text)| variables.text(&text.node))
}

pub(crate) fn pi_reply(keys: &PiReplyKeys, variables: &Variables) -> Result<PiReply, Failure> {
    let mut reply = match (&keys.output, &keys.jsonl) {
        (_, Some(events)) => PiReply::jsonl(
            events.iter().map(|event| variables.value(event)).collect::<Result<Vec<_>, _>>()?,
        ),
        (Some(Text(output)), None) => PiReply::output(variables.text(&output.node)?),
        (None, None) => PiReply::echo(),
    };
    if let Some(delay) = keys.delay.as_ref().filter(|_| keys.delay_ms.is_some()) {
        return Err(delay
            .node
            .problem("`delay` is another name for `delayMs`: give one of them")
            .into());
    }
    if let Some(pattern) = &keys.pattern {
        reply = reply.matching_pattern(variables.pattern(pattern, &Shape::SPAWN)?.pattern);
    }
    let files =
        keys.write_files.iter().flat_map(|files| files.node.fields()).map(|(path, text)| {
            let path = variables.text(path)?;
            let path = path
                .strip_prefix("~/")
                .map_or(path.clone(), |rest| format!("{}/{rest}", variables.home()));
            Ok((path, variables.text(text)?))
        });
    let delay = keys.delay_ms.or(keys.delay.as_deref().copied()).unwrap_or_default();
    Ok(reply
        .write_files(files.collect::<Result<Vec<_>, Failure>>()?)
        .stderr(optional_text(keys.stderr.as_ref(), variables)?)
        .exit_code(keys.exit_code)
        .delay(Duration::from_millis(delay)))
}

pub(crate) fn command_reply(
    keys: &CommandReplyKeys,
    variables: &Variables,
) -> Result<CommandReply, Failure> {
    let mut reply = CommandReply::stdout(optional_text(keys.stdout.as_ref(), variables)?);
    if let Some(pattern) = &keys.pattern {
        reply = reply.matching_pattern(variables.pattern(pattern, &Shape::SPAWN)?.pattern);
    }
    Ok(reply
        .stderr(optional_text(keys.stderr.as_ref(), variables)?)
        .exit_code(keys.exit_code)
        .delay(Duration::from_millis(keys.delay_ms.unwrap_or_default())))
}
