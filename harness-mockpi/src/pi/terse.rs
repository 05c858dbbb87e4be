//! The fake `pi` as suites that were written for pi-test-harness expect it: one event, in any mode.

use std::path::{Path, PathBuf};

use harness_core::Spawn;
use serde_json::json;

use super::Invocation;
use crate::plan::Plan;
use crate::reply::lines;

impl Invocation {
    pub(crate) fn terse_output(&self, plan: &Plan, spawn: &Spawn) -> String {
        let is_attached = |path: &String| self.arguments.files.contains(&(path.clone(), true));
        let attached = self.prompt_files.iter().rfind(|file| is_attached(&file.path));
        let task =
            spawn.task.as_deref().or(attached.map(|file| file.text.as_str())).unwrap_or_default();
        let echo = || format!("Mock output for: {}", task.trim_start_matches("Task:").trim_start());
        let message = json!({
            "role": "assistant",
            "content": [{ "type": "text", "text": plan.answer.clone().unwrap_or_else(echo) }],
            "model": "mock/test-model",
            "usage": { "input": 100, "output": 50, "cacheRead": 0, "cacheWrite": 0, "cost": { "total": 0.001 } },
        });
        lines([json!({ "type": "message_end", "message": message })])
    }

    /// The file that the call with this id leaves in its `--session-dir`.
    pub(crate) fn session_log(&self, id: Option<u64>) -> Option<(PathBuf, String)> {
        let path =
            Path::new(self.arguments.session_dir.as_ref()?).join(format!("session-{}.jsonl", id?));
        Some((path, lines([json!({ "type": "session_start" })])))
    }
}
