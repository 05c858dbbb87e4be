//! What the bridge is told before Pi starts.

use std::collections::BTreeMap;

use harness_core::Mode;
use schemars::JsonSchema;
use serde::Serialize;
use serde_json::Value;

/// The settings of one run.
#[derive(Clone, Debug, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Config {
    pub mode: Mode,
    /// Pi's command line.
    pub args: Vec<String>,
    pub cwd: String,
    /// Pi's whole environment.
    pub env: BTreeMap<String, String>,
    /// What `process.argv[1]` names.
    pub entry_script: String,
    /// The tools that are mocked.
    pub mocks: Vec<String>,
    /// Pi's command line cannot turn a flag off.
    pub false_flags: Vec<String>,
    /// Whether dialogs go to the test rather than to Pi's interface.
    pub answer_dialogs: bool,
    /// Whether `ctx.ui.custom` does too.
    pub answer_custom: bool,
    /// Where the scripted model listens, unless the model is live.
    pub model_origin: Option<String>,
    /// The key and the URL of the scripted model, for the providers that extensions bring.
    pub model_key: Option<String>,
    pub model_url: Option<String>,
    /// Whether the source files that are loaded are reported.
    pub track_sources: bool,
    /// Whether to wait for a debugger.
    pub inspect: bool,
    pub plug_ins: Vec<PlugInConfig>,
    /// The folder of Pi's own code.
    pub pi_code: String,
    /// Whether a resumed conversation stays on the model that it had, as it does with no `--model`.
    #[serde(skip)]
    pub resumes_model: bool,
}

impl Config {
    /// Settings with nothing in them.
    pub fn new(mode: Mode) -> Self {
        Self {
            mode,
            args: Vec::new(),
            cwd: String::new(),
            env: BTreeMap::new(),
            entry_script: String::new(),
            mocks: Vec::new(),
            false_flags: Vec::new(),
            answer_dialogs: true,
            answer_custom: false,
            model_origin: None,
            model_key: None,
            model_url: None,
            track_sources: false,
            inspect: false,
            plug_ins: Vec::new(),
            pi_code: String::new(),
            resumes_model: false,
        }
    }
}

/// A plug-in to load.
#[derive(Clone, Debug, Serialize, JsonSchema)]
pub struct PlugInConfig {
    pub name: String,
    /// The path of its module.
    pub module: String,
    pub settings: Value,
}
