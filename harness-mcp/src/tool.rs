//! What a tool says about itself, and the checks that follow from it.

use harness_core::{Failure, FailureKind};
use jsonschema::Validator;
use rmcp::model::Tool;
use serde_json::{Map, Value};

const HINTS: [&str; 4] = ["readOnlyHint", "destructiveHint", "idempotentHint", "openWorldHint"];

/// What a tool says about itself.
#[derive(Clone, Debug)]
pub struct Listing {
    /// Its name.
    pub name: String,
    /// Its description.
    pub description: String,
    /// The JSON Schema of its arguments.
    pub input_schema: Map<String, Value>,
}

/// A [`Listing`], with what else a tool may declare.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Declaration {
    /// Its name, description and arguments.
    pub listing: Listing,
    /// A `title`, and hints such as `readOnlyHint`.
    pub annotations: Option<Map<String, Value>>,
    /// The JSON Schema of its structured content.
    pub output_schema: Option<Map<String, Value>>,
}

impl From<Listing> for Declaration {
    fn from(listing: Listing) -> Self {
        Self { listing, annotations: None, output_schema: None }
    }
}

impl Declaration {
    /// Whether a server could list the tool and check its calls.
    pub fn validate(&self) -> Result<(), Failure> {
        self.checks().map(drop)
    }

    pub(crate) fn checks(&self) -> Result<Checks, Failure> {
        let flaw = |key: &str, why: String| {
            FailureKind::Invalid
                .because(format!("the `{key}` of the MCP tool `{}` {why}", self.listing.name))
        };
        for (name, value) in self.annotations.iter().flatten() {
            let why = match name.as_str() {
                "title" if value.is_string() => continue,
                "title" => "need text for `title`".to_owned(),
                _ if !HINTS.contains(&name.as_str()) => {
                    format!("cannot have `{name}`: MCP has title, {}", HINTS.join(", "))
                }
                _ if value.is_boolean() => continue,
                _ => format!("need true or false for `{name}`"),
            };
            return Err(flaw("annotations", why));
        }
        let compile = |key, schema: &Map<String, Value>| {
            jsonschema::validator_for(&Value::Object(schema.clone()))
                .map_err(|error| flaw(key, format!("is no valid JSON Schema: {}", located(&error))))
        };
        let output = self.output_schema.as_ref().map(|schema| compile("outputSchema", schema));
        Ok(Checks {
            input: compile("inputSchema", &self.listing.input_schema)?,
            output: output.transpose()?,
        })
    }

    pub(crate) fn listed(&self) -> Tool {
        let Listing { name, description, input_schema } = self.listing.clone();
        let mut tool = Tool::new(name, description, input_schema);
        tool.output_schema = self.output_schema.clone().map(Into::into);
        tool.annotations = self
            .annotations
            .clone()
            .and_then(|annotations| serde_json::from_value(annotations.into()).ok());
        tool
    }
}

pub(crate) struct Checks {
    pub(crate) input: Validator,
    pub(crate) output: Option<Validator>,
}

/// Each way in which `value` breaks the schema, if there is any.
pub(crate) fn breaches(schema: &Validator, value: &Value) -> Option<String> {
    let all: Vec<_> = schema.iter_errors(value).map(|error| located(&error)).collect();
    (!all.is_empty()).then(|| all.join("; "))
}

fn located(error: &jsonschema::ValidationError) -> String {
    match error.instance_path().as_str() {
        "" => error.to_string(),
        path => format!("at {path}, {error}"),
    }
}
