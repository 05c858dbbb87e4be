//! Sets up the vitest plug-in.

use std::fs;

use super::Project;

const CONFIG: &str = r#"import { piHarness } from "pi-harness/vitest";
import { defineConfig } from "vitest/config";

export default defineConfig({ plugins: [piHarness()], test: { testTimeout: 60_000 } });
"#;

/// What is left to do for a project to have the plug-in.
pub(crate) enum PlugIn {
    Nothing,
    /// A new config, with its name and its text.
    Write(&'static str, &'static str),
    /// The user's own config lacks it, and this says how to add it.
    Advise(String),
}

impl Project {
    pub(crate) fn plug_in(&self) -> PlugIn {
        if self.runner != "vitest" {
            return PlugIn::Nothing;
        }
        // Vitest looks for these, in this order, in the current folder and then above it.
        let names = ["vitest", "vite"].map(|tool| {
            ["ts", "mts", "cts", "js", "mjs", "cjs"].map(|ending| format!("{tool}.config.{ending}"))
        });
        let mut paths = self
            .folder
            .ancestors()
            .flat_map(|folder| names.as_flattened().iter().map(|name| folder.join(name)));
        let Some(config) = paths.find(|path| path.exists()) else {
            return PlugIn::Write(
                if self.is_module { "vitest.config.ts" } else { "vitest.config.mts" },
                CONFIG,
            );
        };
        if String::from_utf8_lossy(&fs::read(&config).unwrap_or_default())
            .contains("pi-harness/vitest")
        {
            return PlugIn::Nothing;
        }
        PlugIn::Advise(format!(
            "To share warm Pi processes and to watch your extension, add the plug-in to {}:\n  \
             import {{ piHarness }} from \"pi-harness/vitest\";\n  plugins: [piHarness()],\n",
            super::relative(&config, &self.folder)
        ))
    }
}
