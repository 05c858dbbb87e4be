//! What a package brought, against what was expected of it.

use harness_check::internal::Loading;
use harness_core::internal::{count, suggest};
use harness_core::{Error, Failure, FailureKind};
use harness_driver::Resource;
use serde::Serialize;

/// What a package must bring. By default, only that it loads.
#[derive(Clone, Debug, Default)]
#[must_use]
pub struct Expect {
    extensions: Option<usize>,
    tools: Vec<String>,
    skills: Option<usize>,
}

impl Expect {
    /// Nothing in particular.
    pub fn new() -> Self {
        Self::default()
    }

    /// Exactly this many extensions.
    pub fn extensions(self, count: usize) -> Self {
        Self { extensions: Some(count), ..self }
    }

    /// This tool, among any others.
    pub fn tool(mut self, name: impl Into<String>) -> Self {
        self.tools.push(name.into());
        self
    }

    /// Exactly this many skills.
    pub fn skills(self, count: usize) -> Self {
        Self { skills: Some(count), ..self }
    }

    fn mismatches(&self, loaded: &Loaded) -> Vec<Failure> {
        let number = |expected: Option<usize>, actual, one, many| {
            let expected = count(expected.filter(|&expected| expected != actual)?, one, many);
            Some(format!("expected {expected}, but Pi loaded {actual}"))
        };
        let tools = self.tools.iter().filter(|tool| !loaded.tools.contains(tool)).map(|tool| {
            let hint = match loaded.tools.is_empty() {
                true => "the package registered none".to_owned(),
                false => suggest(tool, loaded.tools.iter().map(String::as_str)),
            };
            format!("expected the tool `{tool}`: {hint}")
        });
        let extensions = number(self.extensions, loaded.extensions, "extension", "extensions");
        let skills = number(self.skills, loaded.skills, "skill", "skills");
        let all = extensions.into_iter().chain(tools).chain(skills);
        all.map(|message| FailureKind::Expectation.because(message)).collect()
    }
}

/// What Pi loaded from the package, with what its extensions added at run time.
///
/// Pi does not start if any extension fails to load, and then there is nothing but the errors.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize)]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub struct Loaded {
    /// How many extensions.
    pub extensions: usize,
    /// The errors of extensions that did not load.
    pub extension_errors: Vec<String>,
    /// The names of the tools, active or not.
    pub tools: Vec<String>,
    /// The names of the slash commands.
    pub commands: Vec<String>,
    /// How many skills.
    pub skills: usize,
    /// How many prompt templates.
    pub prompts: usize,
    /// How many themes.
    pub themes: usize,
}

/// The result of [`Installed::verify`](crate::Installed::verify).
#[derive(Clone, Debug)]
#[non_exhaustive]
#[must_use = "a failed verification is no error until `into_result`"]
pub struct Verification {
    /// What Pi loaded.
    pub loaded: Loaded,
    /// Everything that is wrong, unmet expectations last.
    pub failures: Vec<Failure>,
}

impl Verification {
    pub(crate) fn new(
        Loading { inventory, errors, mut failures }: Loading,
        expect: &Expect,
    ) -> Self {
        let names = |list: Vec<Resource>| list.into_iter().map(|item| item.name).collect();
        let loaded = Loaded {
            extensions: inventory.extensions.len(),
            extension_errors: errors,
            tools: names(inventory.tools),
            commands: names(inventory.commands),
            skills: inventory.skills.len(),
            prompts: inventory.prompts.len(),
            themes: inventory.themes.len(),
        };
        failures.extend(expect.mismatches(&loaded));
        Self { failures, loaded }
    }

    /// What was loaded, or an error with all the failures.
    pub fn into_result(self) -> Result<Loaded, Error> {
        Error::from_failures(self.failures, String::new).map_or(Ok(self.loaded), Err)
    }
}
