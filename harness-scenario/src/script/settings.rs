//! All that is fixed before Pi starts.

use std::path::PathBuf;
use std::time::Duration;

use harness_core::Api;
use harness_driver::{ScriptedModel, Trust};

use super::mocks::Mocks;
use super::reply::Child;
use super::template::{Template, ValueTemplate};

pub(crate) struct Settings {
    /// Where paths start from.
    pub(crate) folder: PathBuf,
    pub(crate) extensions: Vec<Template>,
    pub(crate) skills: Vec<Template>,
    pub(crate) discover: bool,
    pub(crate) flags: Vec<(String, Flag)>,
    pub(crate) system_prompt: Option<Template>,
    pub(crate) tools: Option<Vec<Template>>,
    pub(crate) pi_settings: Option<ValueTemplate>,
    pub(crate) api: Api,
    pub(crate) context_window: Option<u64>,
    pub(crate) summary: Option<Template>,
    pub(crate) models: Vec<ScriptedModel>,
    pub(crate) trust: Option<Trust>,
    pub(crate) agent_dir: Option<Template>,
    pub(crate) clock: Option<String>,
    pub(crate) env: Vec<(Template, Template)>,
    pub(crate) fixture: Option<Template>,
    pub(crate) files: Vec<(Template, Template)>,
    pub(crate) mocks: Mocks,
    pub(crate) children: Vec<Child>,
    pub(crate) propagate_errors: bool,
    pub(crate) own_process: bool,
    /// Columns and rows.
    pub(crate) terminal: Option<(u16, u16)>,
    pub(crate) timeout: Option<Duration>,
}

pub(crate) enum Flag {
    Switch(bool),
    Text(Template),
}
