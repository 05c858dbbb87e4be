//! The forms that the values of many keys share.

use std::borrow::Cow;

use harness_document::At;
use indexmap::IndexMap;
use schemars::{JsonSchema, Schema, SchemaGenerator, json_schema};
use serde::Deserialize;

pub(crate) type Map<T> = IndexMap<String, T>;

/// A number of columns or rows.
#[derive(Clone, Copy, Deserialize, JsonSchema)]
#[serde(try_from = "u64")]
pub(crate) struct Cells(pub u16);

impl TryFrom<u64> for Cells {
    type Error = String;

    fn try_from(cells: u64) -> Result<Self, String> {
        let fitting = u16::try_from(cells).ok().filter(|cells| (2..=1000).contains(cells));
        fitting
            .map(Self)
            .ok_or_else(|| format!("a terminal has 2 to 1000 columns and rows, not {cells}"))
    }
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
#[expect(dead_code, reason = "it only describes a key's forms to the schema")]
pub(super) enum OneOrMany<T> {
    One(T),
    Many(Vec<T>),
}
