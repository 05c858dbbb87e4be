//! Lowers the mocks of tools and of the user.

use harness_core::Mode;
use harness_document::{Kind, Node, Problem};

use super::lowering::{Lowering, name};
use super::names::Expanded;
use crate::format::{AnswerKeys, ResultKeys, Text};
use crate::script::{
    Answers, MockResult, Named, OptionChoice, ResultContent, User, ValueKind, ValueTemplate,
};

impl Lowering {
    pub(super) fn tool_mock(&self, field: &(Node, Node)) -> Result<Named<MockResult>, Problem> {
        self.check_names(&field.1, Expanded::AtAnyPoint)?;
        one_or_more(field, |result| self.mock_result(result))
    }

    fn mock_result(&self, node: &Node) -> Result<MockResult, Problem> {
        if let Some(function) =
            self.tool_function(node, |lowering, result| lowering.mock_result(result))
        {
            return Ok(MockResult::Made(function));
        }
        if node.as_text().is_some() {
            let content = ResultContent::Text(self.template(node));
            return Ok(MockResult::Returns {
                content,
                details: None,
                structured_content: None,
                is_error: false,
            });
        }
        let keys: ResultKeys = node.read()?;
        if let Some(message) = &keys.throws {
            if node.fields().len() > 1 {
                return Err(
                    node.problem("a mock that `throws` has no result, so it takes no other key")
                );
            }
            return Ok(MockResult::Throws(self.text(message)));
        }
        let content = match &keys.content {
            Some(text) if text.as_text().is_some() => ResultContent::Text(self.template(text)),
            Some(blocks) => {
                let blocks: Vec<Node> = blocks.read()?;
                let blocks = blocks.iter().map(|block| self.content_block(block));
                ResultContent::Blocks(blocks.collect::<Result<_, _>>()?)
            }
            None => ResultContent::Blocks(Vec::new()),
        };
        let details = keys.details.as_ref().map(|details| self.value(details));
        let structured_content = keys.structured_content.as_ref().map(|data| self.value(data));
        Ok(MockResult::Returns { content, details, structured_content, is_error: keys.is_error })
    }

    fn content_block(&self, node: &Node) -> Result<ValueTemplate, Problem> {
        let of_type = node.field("type").filter(|(_, kind)| matches!(kind.kind(), Kind::Text(_)));
        let text = node.field("text").map(|(_, text)| text).filter(|text| text.as_text().is_some());
        match (of_type.map(|(_, kind)| name(kind)), text) {
            // A number or a boolean serves as its text.
            (Some("text"), Some(text)) => {
                let field = |(key, value): &(Node, Node)| {
                    let mut value = self.value(value);
                    if name(key) == "text" {
                        value.kind = ValueKind::Text(self.template(text));
                    }
                    (self.template(key), value)
                };
                let kind = ValueKind::Object(node.fields().iter().map(field).collect());
                Ok(ValueTemplate { span: node.span(), kind })
            }
            (None | Some("text"), _) => {
                Err(node.problem("expected a content block, such as `{ type: text, text: … }`"))
            }
            _ => Ok(self.value(node)),
        }
    }

    pub(super) fn user(&mut self, node: Option<&Node>) -> Result<User, Problem> {
        let Some(node) = node else { return Ok(User::Answers(Box::default())) };
        self.check_names(node, Expanded::AtAnyPoint)?;
        if matches!(node.kind(), Kind::Bool(false, _)) {
            self.needs.add(node, "screen to leave dialogs on", |mode| mode == Mode::Tui);
            return Ok(User::LeavesDialogs);
        }
        node.read::<AnswerKeys>()?;
        let text = |answer: &Node| answer.read::<Text>().map(|text| self.text(&text));
        let choice = |answer: &Node| match answer.kind() {
            Kind::Number(..) => answer.read().map(OptionChoice::Index),
            _ => text(answer).map(OptionChoice::Text),
        };
        let function = |answer: &Node| self.function(answer, |_, answer| Ok(answer.to_value()));
        let written = |kind| node.field(kind).filter(|(_, answer)| function(answer).is_none());
        let made = node
            .fields()
            .iter()
            .filter_map(|(kind, answer)| Some((name(kind).to_owned(), function(answer)?)));
        Ok(User::Answers(Box::new(Answers {
            confirm: answers(written("confirm"), Node::read)?,
            select: answers(written("select"), choice)?,
            input: answers(written("input"), text)?,
            editor: answers(written("editor"), text)?,
            custom: answers(written("custom"), |answer| Ok(self.value(answer)))?,
            made: made.collect(),
        })))
    }
}

fn answers<T>(
    field: Option<&(Node, Node)>,
    lower: impl Fn(&Node) -> Result<T, Problem>,
) -> Result<Option<Named<Option<T>>>, Problem> {
    let answer = |node: &Node| match node.kind() {
        Kind::Null => Ok(None),
        _ => lower(node).map(Some),
    };
    field.map(|field| one_or_more(field, answer)).transpose()
}

fn one_or_more<T>(
    (key, value): &(Node, Node),
    lower: impl Fn(&Node) -> Result<T, Problem>,
) -> Result<Named<T>, Problem> {
    if value.items().is_empty() {
        return Err(value.problem("this list needs at least one item"));
    }
    let items = value.items().iter().map(lower).collect::<Result<_, _>>()?;
    Ok(Named { name: name(key).to_owned(), span: key.span(), items })
}
