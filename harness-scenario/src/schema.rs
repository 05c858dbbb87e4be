//! The JSON Schema of scenario files, and the types that describe keys of several forms to it.

#![expect(dead_code, reason = "these enums are only ever turned into a schema")]

use std::borrow::Cow;

use harness_core::{Api, Mode};
use schemars::generate::SchemaSettings;
use schemars::transform::RecursiveTransform;
use schemars::{JsonSchema, Schema, SchemaGenerator, json_schema};
use serde::Deserialize;
use serde_json::Value;

use crate::document::At;
use crate::format::{AnswerKeys, ResultKeys, ScenarioKeys, StatusKeys, StreamFault};

/// The JSON Schema of scenario files, as text.
pub fn schema() -> String {
    let settings = SchemaSettings::draft07().with_transform(RecursiveTransform(forbid_null));
    format!("{:#}\n", settings.into_generator().into_root_schema_for::<ScenarioKeys>().as_value())
}

/// An optional key may be left out, but the reader refuses one with nothing after it.
fn forbid_null(schema: &mut Schema) {
    if let Some(Value::Array(types)) = schema.get_mut("type") {
        types.retain(|name| name != "null");
    }
    if let Some(Value::Array(forms)) = schema.get_mut("anyOf") {
        forms.retain(|form| form["type"] != "null");
    }
    schema.remove("format");
    schema.remove("default");
}

/// Text, for which a number or a boolean may stand.
#[derive(Clone, Debug, Deserialize)]
#[serde(transparent)]
pub(crate) struct Text(pub At<String>);

impl JsonSchema for Text {
    fn inline_schema() -> bool {
        true
    }

    fn schema_name() -> Cow<'static, str> {
        "Text".into()
    }

    fn json_schema(_: &mut SchemaGenerator) -> Schema {
        json_schema!({ "type": ["string", "number", "boolean"] })
    }
}

#[derive(JsonSchema)]
#[schemars(untagged, inline)]
pub(crate) enum OneOrMany<T> {
    One(T),
    Many(Vec<T>),
}

#[derive(JsonSchema)]
#[schemars(untagged)]
pub(crate) enum MockResult {
    Text(Text),
    Result(ResultKeys),
}

#[derive(JsonSchema)]
#[schemars(untagged, inline)]
pub(crate) enum MockUi {
    Answers(AnswerKeys),
    Off(bool),
}

#[derive(JsonSchema)]
#[schemars(untagged, inline)]
pub(crate) enum Fails {
    Stream(StreamFault),
    Status(StatusKeys),
}

pub(crate) fn modes(_: &mut SchemaGenerator) -> Schema {
    json_schema!({ "type": "array", "items": { "enum": Mode::ALL }, "minItems": 1 })
}

pub(crate) fn apis(_: &mut SchemaGenerator) -> Schema {
    json_schema!({ "enum": [Api::OpenAiCompletions, Api::AnthropicMessages, Api::OpenAiResponses] })
}
