//! Brings one part of a request into the form that all APIs share.

use std::sync::Arc;

use harness_core::internal::head;
use harness_core::record::RequestMessage;
use serde::Deserialize;

pub(super) const USER: &str = "user";
pub(super) const ASSISTANT: &str = "assistant";
pub(super) const TOOL_RESULT: &str = "toolResult";

/// Where in the body a part stands.
#[derive(Clone, Copy)]
pub(super) enum Kind {
    Message,
    /// A bare string in place of the messages.
    Prompt,
    System,
    Tools,
}

impl Kind {
    pub(super) const COUNT: usize = 4;
}

pub(super) enum Part {
    System(Arc<str>),
    Tools(Vec<String>),
    Messages(Vec<Arc<RequestMessage>>),
}

/// A message, an item, a content block, a call or a tool. The APIs' field names do not clash.
/// Arguments and schemas are skipped, so they may nest to any depth.
#[derive(Default, Deserialize)]
#[serde(default)]
struct Node {
    #[serde(rename = "type")]
    kind: Option<String>,
    role: Option<String>,
    id: Option<String>,
    #[serde(alias = "tool_call_id", alias = "tool_use_id")]
    call_id: Option<String>,
    text: Option<String>,
    #[serde(alias = "output")]
    content: Option<Content>,
    tool_calls: Option<Vec<Node>>,
    name: Option<String>,
    #[serde(alias = "custom")]
    function: Option<Box<Node>>,
}

/// Content blocks. A bare string is one text block.
#[derive(Default)]
struct Content(Vec<Node>);

impl<'de> Deserialize<'de> for Content {
    fn deserialize<D: serde::Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        struct Visitor;
        impl<'de> serde::de::Visitor<'de> for Visitor {
            type Value = Content;

            fn expecting(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
                f.write_str("text or a list of content blocks")
            }

            fn visit_str<E>(self, text: &str) -> Result<Content, E> {
                Ok(Content(vec![Node { text: Some(text.to_owned()), ..Node::default() }]))
            }

            fn visit_seq<A: serde::de::SeqAccess<'de>>(self, list: A) -> Result<Content, A::Error> {
                Vec::deserialize(serde::de::value::SeqAccessDeserializer::new(list)).map(Content)
            }
        }
        deserializer.deserialize_any(Visitor)
    }
}

impl Part {
    pub(super) fn parse(kind: Kind, raw: &str) -> Result<Self, String> {
        let part = match kind {
            Kind::Message => json(raw).and_then(Node::into_part),
            Kind::Prompt => json(raw).map(|text| Self::Messages(vec![message(USER, text, vec![])])),
            Kind::System => json(raw).map(|Content(blocks)| Self::System(text(&blocks).into())),
            Kind::Tools => json::<Vec<Node>>(raw)
                .and_then(|tools| tools.into_iter().map(Node::tool_name).collect())
                .map(Self::Tools),
        };
        part.map_err(|why| format!("{why}\nin {}", head(raw, 300)))
    }
}

impl Node {
    fn is(&self, kind: &str) -> bool {
        self.kind.as_deref() == Some(kind)
    }

    fn blocks(&self) -> &[Node] {
        self.content.as_ref().map_or(&[], |Content(blocks)| blocks)
    }

    fn tool_name(self) -> Result<String, String> {
        // A provider's own tools, such as web search, have only a type.
        let own = self.kind.filter(|kind| kind != "function" && kind != "custom");
        let name = self.function.and_then(|function| function.name).or(self.name).or(own);
        name.ok_or_else(|| "a tool has no name".to_owned())
    }

    fn id(&self) -> Result<String, String> {
        let id = self.call_id.as_ref().or(self.id.as_ref());
        id.cloned().ok_or_else(|| "a tool call or result has no id".to_owned())
    }

    fn result(&self) -> Result<Arc<RequestMessage>, String> {
        Ok(message(TOOL_RESULT, text(self.blocks()), vec![self.id()?]))
    }

    fn into_part(self) -> Result<Part, String> {
        let blocks = self.blocks();
        let messages = match (self.role.as_deref(), self.kind.as_deref()) {
            (Some("system" | "developer"), _) => return Ok(Part::System(text(blocks).into())),
            (Some("user"), _) if blocks.is_empty() => vec![message(USER, String::new(), vec![])],
            (Some("user"), _) => blocks
                .chunk_by(|one, next| !one.is("tool_result") && !next.is("tool_result"))
                .map(|run| match run {
                    [block] if block.is("tool_result") => block.result(),
                    _ => Ok(message(USER, text(run), vec![])),
                })
                .collect::<Result<_, _>>()?,
            (Some("assistant"), _) => {
                let uses = blocks.iter().filter(|block| block.is("tool_use"));
                let ids = uses.chain(self.tool_calls.iter().flatten()).map(Node::id);
                vec![message(ASSISTANT, text(blocks), ids.collect::<Result<_, _>>()?)]
            }
            (Some("tool"), _)
            | (None, Some("function_call_output" | "custom_tool_call_output")) => {
                vec![self.result()?]
            }
            (None, Some("function_call" | "custom_tool_call")) => {
                vec![message(ASSISTANT, String::new(), vec![self.id()?])]
            }
            (None, Some("reasoning")) => vec![message(ASSISTANT, String::new(), vec![])],
            (Some(role), _) => return Err(format!("a message has the unknown role `{role}`")),
            (None, Some(kind)) => return Err(format!("an item has the unknown type `{kind}`")),
            (None, None) => return Err("a message has no role".to_owned()),
        };
        Ok(Part::Messages(messages))
    }
}

/// Two items of one assistant message, as one.
pub(super) fn merge(first: &RequestMessage, second: &RequestMessage) -> Arc<RequestMessage> {
    let gap = if first.text.is_empty() || second.text.is_empty() { "" } else { "\n" };
    let ids = first.call_ids.iter().chain(&second.call_ids).cloned().collect();
    message(ASSISTANT, format!("{}{gap}{}", first.text, second.text), ids)
}

fn json<'a, T: Deserialize<'a>>(raw: &'a str) -> Result<T, String> {
    serde_json::from_str(raw).map_err(|error| format!("its body is malformed: {error}"))
}

fn text(blocks: &[Node]) -> String {
    blocks.iter().filter_map(|block| block.text.as_deref()).collect::<Vec<_>>().join("\n")
}

fn message(role: &str, text: String, call_ids: Vec<String>) -> Arc<RequestMessage> {
    Arc::new(RequestMessage::new(role, text, call_ids))
}
