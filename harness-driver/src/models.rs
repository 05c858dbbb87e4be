//! The models that the script answers for, and how Pi is told of them.

use harness_core::{Api, Failure, FailureKind};
use harness_model::internal::Port;
use harness_model::{MODEL, PROVIDER};
use serde_json::{Value, json};

use crate::workspace::merge;

/// The levels that Pi knows. A model may have fewer.
pub const THINKING_LEVELS: [&str; 7] = ["off", "minimal", "low", "medium", "high", "xhigh", "max"];

/// A further model that the script answers for. Text such as `acme/cheap` converts into one.
///
/// ```
/// # use harness_driver::prelude::*;
/// let wise = ScriptedModel::new("acme/wise").reasoning(true).images(true).context_window(200_000);
/// ```
#[derive(Clone, Debug)]
#[must_use]
pub struct ScriptedModel {
    name: String,
    api: Option<Api>,
    /// As Pi's `models.json` has them.
    keys: Value,
}

impl ScriptedModel {
    /// The model `provider/id`, which takes text only and does not reason.
    pub fn new(name: impl Into<String>) -> Self {
        Self { name: name.into(), api: None, keys: json!({}) }
    }

    fn with(mut self, key: &str, value: Value) -> Self {
        self.keys[key] = value;
        self
    }

    /// Sets its API. The default is the test's.
    pub fn api(self, api: Api) -> Self {
        Self { api: Some(api), ..self }
    }

    /// Sets its context window, in tokens.
    pub fn context_window(self, tokens: u64) -> Self {
        self.with("contextWindow", tokens.into())
    }

    /// Whether it has thinking levels.
    pub fn reasoning(self, reasoning: bool) -> Self {
        self.with("reasoning", reasoning.into())
    }

    /// Whether it takes images.
    pub fn images(self, images: bool) -> Self {
        self.with("input", if images { json!(["text", "image"]) } else { json!(["text"]) })
    }

    /// Sets its prices for a million tokens.
    pub fn cost(self, input: f64, output: f64, cache_read: f64, cache_write: f64) -> Self {
        self.with("cost", json!({ "input": input, "output": output, "cacheRead": cache_read, "cacheWrite": cache_write }))
    }

    /// Its provider and its id, or why its name is none.
    pub fn provider_and_id(&self) -> Result<(&str, &str), Failure> {
        let is_plain = |provider: &str| {
            provider.chars().all(|c| c.is_ascii_alphanumeric() || "-_.".contains(c))
        };
        let parts = self
            .name
            .split_once('/')
            .filter(|(provider, id)| !provider.is_empty() && !id.is_empty() && is_plain(provider));
        parts.ok_or_else(|| {
            FailureKind::Invalid
                .because(format!("a model is written `provider/id`, not `{}`", self.name))
        })
    }

    /// The one that every test has.
    pub(crate) fn usual(context_window: Option<u64>) -> Self {
        let usual = Self::new(format!("{PROVIDER}/{MODEL}")).reasoning(true).images(true);
        context_window.into_iter().fold(usual, Self::context_window)
    }
}

impl<T: Into<String>> From<T> for ScriptedModel {
    fn from(name: T) -> Self {
        Self::new(name)
    }
}

/// Adds `models` to the test's own `models.json`. What that says of them holds, but for where they are.
pub(crate) fn enter(
    file: &mut Value,
    models: &[ScriptedModel],
    api: Api,
    port: &Port,
) -> Result<(), Failure> {
    let refuse =
        |why: String| FailureKind::Invalid.because(format!("~/.pi/agent/models.json {why}"));
    let own = file.clone();
    for model in models {
        let (name, id) = model.provider_and_id()?;
        let written = &own["providers"][name];
        if let Some(key) =
            ["baseUrl", "apiKey"].into_iter().find(|key| is_elsewhere(&written[key], port))
        {
            return Err(refuse(format!(
                "sets the `{key}` of `{name}`, which is a scripted provider: leave that key out"
            )));
        }
        let mut listed = written["models"].as_array().into_iter().flatten();
        let over = listed.find(|other| other["id"] == id).cloned().unwrap_or_else(|| json!({}));
        let api_of = |entry: &Value| {
            let api =
                entry.get("api").map(|api| serde_json::from_value::<Api>(api.clone())).transpose();
            api.map_err(|error| {
                refuse(format!("gives `{name}` an API that the script does not speak: {error}"))
            })
        };
        let provider_api = api_of(written)?.unwrap_or(api);
        let mut entry = json!({ "id": id });
        merge(&mut entry, model.keys.clone());
        if let Some(api) = api_of(&over)?.or(model.api).filter(|api| *api != provider_api) {
            merge(&mut entry, json!({ "api": api, "baseUrl": port.base_url(name, api) }));
        }
        merge(&mut entry, over);
        let mut all = file["providers"][name]["models"].as_array().cloned().unwrap_or_default();
        all.retain(|other| other["id"] != id);
        all.push(entry);
        let provider = json!({ "baseUrl": port.base_url(name, provider_api), "api": provider_api, "apiKey": port.token, "models": all });
        merge(file, json!({ "providers": { name: provider } }));
    }
    Ok(())
}

fn is_elsewhere(setting: &Value, port: &Port) -> bool {
    setting
        .as_str()
        .is_some_and(|text| text != port.token && !text.contains(&port.address.to_string()))
}

/// The provider and the id of the model that `settings` choose, if they choose one.
pub(crate) fn chosen(
    settings: &Value,
    models: &[ScriptedModel],
) -> Result<Option<(String, String)>, Failure> {
    let (provider, id) = (settings["defaultProvider"].as_str(), settings["defaultModel"].as_str());
    let given = match (provider, id) {
        (None, None) => return Ok(None),
        (Some(provider), Some(id)) => return Ok(Some((provider.to_owned(), id.to_owned()))),
        (Some(given), None) | (None, Some(given)) => given,
    };
    let names = models.iter().filter_map(|model| model.provider_and_id().ok());
    let fitting: Vec<_> =
        names.filter(|name| provider == Some(name.0) || id == Some(name.1)).collect();
    match fitting[..] {
        [(provider, id)] => Ok(Some((provider.to_owned(), id.to_owned()))),
        _ => Err(FailureKind::Invalid.because(format!(
            "`{given}` does not name one model to start on: set both `defaultProvider` and `defaultModel`, and list that model under `models`"
        ))),
    }
}
