//! A real provider in place of the script.

use harness_core::{Api, Failure, FailureKind};
use serde_json::{Value, json};

/// A real model. It costs money and its answers vary, so keep such tests out of CI.
///
/// Turns have no replies then: write `when("…", [])` and assert on the record.
#[derive(Clone, Debug)]
#[must_use]
pub struct Live {
    model: String,
    credential: String,
    endpoint: Option<(Api, String)>,
}

impl Live {
    /// Uses `model`, written `provider/id`. The variable named `credential` is the only one of the
    /// user's that is passed on to Pi.
    pub fn new(model: impl Into<String>, credential: impl Into<String>) -> Self {
        Self { model: model.into(), credential: credential.into(), endpoint: None }
    }

    /// Defines a provider that Pi does not know.
    pub fn endpoint(self, api: Api, base_url: impl Into<String>) -> Self {
        Self { endpoint: Some((api, base_url.into())), ..self }
    }

    pub(crate) fn provider_and_id(&self) -> Result<(&str, &str), Failure> {
        self.model.split_once('/').ok_or_else(|| {
            FailureKind::Invalid
                .because(format!("a live model is written `provider/id`, not `{}`", self.model))
        })
    }

    pub(crate) fn variable(&self) -> Result<(String, String), Failure> {
        let value = std::env::var(&self.credential).ok().filter(|value| !value.is_empty());
        let unset = || {
            FailureKind::Setup
                .because(format!("the live model needs {}, which is not set", self.credential))
        };
        Ok((self.credential.clone(), value.ok_or_else(unset)?))
    }

    pub(crate) fn models_json(&self) -> Result<Value, Failure> {
        let (provider, id) = self.provider_and_id()?;
        // Pi reads the variable itself, so the key is never written to disk.
        let key = format!("${}", self.credential);
        let entry = match &self.endpoint {
            Some((api, url)) => {
                json!({ "api": api, "baseUrl": url, "apiKey": key, "models": [{ "id": id }] })
            }
            None => json!({ "apiKey": key }),
        };
        Ok(json!({ "providers": { provider: entry } }))
    }
}
