//! All that a builder has been told.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use harness_core::playbook::Child;
use harness_core::{Api, MockUi, ToolMock};
use harness_process::{Home, Overlay, Selection};
use serde_json::Value;

use crate::driver::Driver;
use crate::flag::FlagValue;
use crate::link::Improviser;
use crate::live::Live;
use crate::mcp::McpServer;
use crate::models::ScriptedModel;
use crate::plan::Plan;
use crate::plug_in::AnyPlugIn;
use crate::plug_ins::http::HttpReply;
use crate::trust::Trust;

pub(super) type MakeDriver = Box<dyn FnOnce(Arc<Plan>) -> Box<dyn Driver> + Send>;

pub(super) enum Extension {
    Path(PathBuf),
    Example(String),
    Source(String),
    /// One of Pi's own, such as `builtin:mcp`.
    BuiltIn(String),
}

#[derive(Default)]
pub(super) struct Setup {
    pub(super) selection: Selection,
    pub(super) home: Option<Arc<Home>>,
    pub(super) project_dir: Option<PathBuf>,
    pub(super) cwd: Option<PathBuf>,
    pub(super) extensions: Vec<Extension>,
    pub(super) skills: Vec<PathBuf>,
    pub(super) discover: bool,
    pub(super) flags: BTreeMap<String, FlagValue>,
    pub(super) args: Vec<String>,
    pub(super) system_prompt: Option<String>,
    pub(super) tools: Option<Vec<String>>,
    pub(super) settings: Vec<Value>,
    pub(super) env: Vec<(String, String)>,
    pub(super) fixture: Option<PathBuf>,
    pub(super) files: Vec<(String, Vec<u8>)>,
    pub(super) api: Api,
    pub(super) context_window: Option<u64>,
    pub(super) summary: Option<String>,
    pub(super) live: Option<Live>,
    pub(super) models: Vec<ScriptedModel>,
    pub(super) http: Option<Vec<HttpReply>>,
    pub(super) mcp: Vec<McpServer>,
    pub(super) trust: Option<Trust>,
    /// As the test gave it.
    pub(super) agent_dir: Option<String>,
    pub(super) clock: Option<String>,
    pub(super) coverage: bool,
    /// Folders whose files count for coverage, beside those of the extensions that are named.
    pub(super) covered_folders: Vec<PathBuf>,
    pub(super) allowed_provider_errors: Vec<Value>,
    pub(super) tool_mocks: Vec<ToolMock>,
    pub(super) ui: MockUi,
    pub(super) leave_dialogs: bool,
    pub(super) children: Vec<Child>,
    pub(super) improviser: Option<Improviser>,
    pub(super) overlays: Vec<Arc<dyn Overlay>>,
    pub(super) tolerate_tool_errors: bool,
    pub(super) allowed_errors: Vec<Value>,
    pub(super) allowed_nested_errors: Vec<Value>,
    pub(super) awaits_descriptions: bool,
    pub(super) is_guest: bool,
    pub(super) is_lenient: bool,
    pub(super) forgives_failed_calls: bool,
    pub(super) plug_ins: Vec<Box<dyn AnyPlugIn>>,
    pub(super) inspect: bool,
    pub(super) timeout: Option<Duration>,
    pub(super) total_timeout: Option<Duration>,
    pub(super) own_process: bool,
    pub(super) terminal: Option<(u16, u16)>,
    pub(super) track_sources: bool,
}
