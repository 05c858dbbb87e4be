//! What the model was sent.

use std::collections::BTreeMap;
use std::sync::Arc;

use schemars::JsonSchema;
use serde::ser::{Serialize, SerializeMap, Serializer};
use serde_json::Value;

use crate::pattern::Pattern;
use crate::pattern::Shape::{self, Any, Headers, List, Name, Object, OneOf, Text};

impl Shape {
    /// A [`ModelRequest`].
    pub const REQUEST: Self = Object(&[
        ("system", Text),
        ("tools", List(&Name)),
        (
            "messages",
            List(&Object(&[("role", OneOf(&["user", "assistant", "toolResult"])), ("text", Text)])),
        ),
        ("text", Text),
        ("payload", Any),
        ("model", Name),
        ("headers", Headers),
    ]);
}

/// One message of a request, in the same form for every API.
#[derive(Clone, Debug, PartialEq, Eq, serde::Serialize, JsonSchema)]
#[non_exhaustive]
pub struct RequestMessage {
    /// `user`, `assistant` or `toolResult`.
    pub role: String,
    /// The text parts, joined by newlines.
    pub text: String,
    /// The ids of the calls that an assistant message makes, or that a result answers.
    #[serde(skip)]
    pub call_ids: Vec<String>,
}

impl RequestMessage {
    /// A message.
    pub fn new(role: impl Into<String>, text: impl Into<String>, call_ids: Vec<String>) -> Self {
        Self { role: role.into(), text: text.into(), call_ids }
    }
}

/// One request to the model.
///
/// Each request repeats the conversation so far. Its parts are shared with earlier requests, so a
/// long script does not take memory by the square of its length.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct ModelRequest {
    /// The system prompt.
    pub system: Arc<str>,
    /// The system prompt that Pi built, before any `before_agent_start` handler changed it.
    pub base_system: Option<Arc<str>>,
    /// The names of the tools on offer.
    pub tools: Vec<String>,
    /// The messages, without the system prompt.
    pub messages: Vec<Arc<RequestMessage>>,
    /// The model that was asked, as `provider/id`.
    pub model: String,
    /// The HTTP headers, with their names in lower case.
    pub headers: BTreeMap<String, String>,
    pub(super) body: Vec<Arc<str>>,
}

impl ModelRequest {
    /// A request whose JSON body is the concatenation of `body`.
    pub fn new(
        system: Arc<str>,
        tools: Vec<String>,
        messages: Vec<Arc<RequestMessage>>,
        body: Vec<Arc<str>>,
    ) -> Self {
        Self { system, tools, messages, body, ..Self::default() }
    }

    /// The messages' texts, joined by newlines.
    pub fn text(&self) -> String {
        self.messages.iter().map(|message| message.text.as_str()).collect::<Vec<_>>().join("\n")
    }

    /// The body as the provider would get it.
    pub fn payload(&self) -> Value {
        serde_json::from_str(&self.body.concat()).unwrap_or_default()
    }

    /// The fields that `pattern` reads.
    pub fn document(&self, pattern: &Pattern) -> Value {
        let mut document = self.fields(&|field| pattern.reads(field)).collect();
        super::first_format::hide_unnamed_additions("requests", &mut document, pattern);
        document
    }

    pub(super) fn fields(
        &self,
        wanted: &dyn Fn(&str) -> bool,
    ) -> impl Iterator<Item = (&'static str, Value)> {
        let field = |name, build: &dyn Fn() -> Value| wanted(name).then(|| (name, build()));
        let fields = [
            field("system", &|| self.system.as_ref().into()),
            field("tools", &|| self.tools.clone().into()),
            field("messages", &|| serde_json::json!(self.messages)),
            field("text", &|| self.text().into()),
            field("payload", &|| self.payload()),
            field("model", &|| self.model.as_str().into()),
            field("headers", &|| serde_json::json!(self.headers)),
        ];
        fields.into_iter().flatten()
    }
}

impl Serialize for ModelRequest {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let mut map = serializer.serialize_map(None)?;
        self.fields(&|_| true).try_for_each(|(name, value)| map.serialize_entry(name, &value))?;
        map.end()
    }
}

impl JsonSchema for ModelRequest {
    fn schema_name() -> std::borrow::Cow<'static, str> {
        "ModelRequest".into()
    }

    fn json_schema(generator: &mut schemars::SchemaGenerator) -> schemars::Schema {
        /// One request to the model.
        #[derive(JsonSchema)]
        #[expect(dead_code, reason = "only its schema is used")]
        struct Written {
            /// The system prompt.
            system: String,
            /// The names of the tools on offer.
            tools: Vec<String>,
            /// The messages, without the system prompt.
            messages: Vec<RequestMessage>,
            /// The messages' texts, joined by newlines.
            text: String,
            /// The body as the provider would get it.
            payload: Value,
            /// The model that was asked, as `provider/id`.
            model: String,
            /// The HTTP headers, with their names in lower case.
            headers: BTreeMap<String, String>,
        }
        Written::json_schema(generator)
    }
}
