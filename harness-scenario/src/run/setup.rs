//! Turns a script's settings into a builder.

use std::path::Path;
use std::sync::Arc;

use harness_core::{Failure, Mode};
use harness_driver::internal::BuilderInternals;
use harness_driver::{Builder, FlagValue};
use harness_process::Home;
use harness_process::internal::RealPath;
use harness_rpc::TestCli;
use harness_session::TestSession;

use super::expectations::Expectations;
use super::{mocks, script};
use crate::script::{Flag, Settings, Template, User};
use crate::variables::Variables;

pub(crate) fn builder_for(mode: Mode) -> Result<Builder, Failure> {
    Ok(if mode == Mode::Session {
        TestSession::builder().erase()
    } else {
        TestCli::builder(mode)?.erase()
    })
}

pub(super) fn configure(
    builder: Builder,
    settings: &Settings,
    home: &Arc<Home>,
    installed: Option<&str>,
    expectations: &Expectations,
) -> Result<Builder, Failure> {
    let variables = &expectations.variables;
    let builder = builder
        .home(home.clone())
        .project_dir(&settings.folder)
        .discover(settings.discover)
        .propagate_errors(settings.propagate_errors)
        // Any later pattern may expect one, so they are judged at the end.
        .await_descriptions()
        .own_process(settings.own_process)
        .api(settings.api);
    let builder = with_resources(builder, settings, installed, variables)?;
    let builder =
        with_mocks(with_options(builder, settings, variables)?, settings, home, variables)?;
    Ok(settings
        .children
        .iter()
        .map(|child| script::child(child, expectations))
        .fold(builder, Builder::child))
}

fn with_resources(
    mut builder: Builder,
    settings: &Settings,
    installed: Option<&str>,
    variables: &Variables,
) -> Result<Builder, Failure> {
    let folder = &settings.folder;
    let path = |path: &Template| path.expand(variables).map(|path| variables.locate(&path, folder));
    let is_replaced = |path: &Path| installed.is_some_and(|name| is_part_of(name, path, folder));
    let wanted = |given| path(given).map(|path| Some(path).filter(|path| !is_replaced(path)));
    for extension in &settings.extensions {
        builder = match extension.written() {
            name if name.starts_with("builtin:") && !folder.join(name).exists() => {
                builder.extension(name)
            }
            _ => wanted(extension)?.into_iter().fold(builder, Builder::extension),
        };
    }
    for skill in &settings.skills {
        builder = wanted(skill)?.into_iter().fold(builder, Builder::skill);
    }
    if let Some(fixture) = &settings.fixture {
        builder = builder.fixture(path(fixture)?);
    }
    for (path, text) in &settings.files {
        builder = builder.file(path.expand(variables)?, text.expand(variables)?);
    }
    Ok(builder)
}

/// Whether `path` is in the checkout of the package `name`. Loading it from there would hide what
/// the installed copy lacks. What lies with the scenario, in a folder of tests, is a test's helper.
fn is_part_of(name: &str, path: &Path, scenario_folder: &Path) -> bool {
    let (Ok(path), Ok(tests)) = (path.real(), scenario_folder.real()) else {
        return false;
    };
    let is_root = |folder: &&Path| {
        let manifest = std::fs::read(folder.join("package.json")).unwrap_or_default();
        serde_json::from_slice::<serde_json::Value>(&manifest)
            .is_ok_and(|json| json["name"] == name)
    };
    let is_test_folder = |root: &Path| {
        let mut parts = tests.strip_prefix(root).into_iter().flatten();
        parts.any(|part| matches!(part.to_str(), Some("test" | "tests" | "__tests__")))
    };
    path.ancestors()
        .find(is_root)
        .is_some_and(|root| !(path.starts_with(&tests) && is_test_folder(root)))
}

fn with_options(
    mut builder: Builder,
    settings: &Settings,
    variables: &Variables,
) -> Result<Builder, Failure> {
    let text = |text: &Template| text.expand(variables);
    for (name, value) in &settings.flags {
        let value = match value {
            Flag::Switch(on) => FlagValue::Switch(*on),
            Flag::Text(value) => FlagValue::Text(text(value)?),
        };
        builder = builder.flag(name, value);
    }
    for (name, value) in &settings.env {
        builder = builder.env(text(name)?, text(value)?);
    }
    if let Some(path) = &settings.agent_dir {
        builder = builder.agent_dir(text(path)?);
    }
    if let Some(prompt) = &settings.system_prompt {
        builder = builder.system_prompt(text(prompt)?);
    }
    if let Some(tools) = &settings.tools {
        builder = builder.tools(tools.iter().map(text).collect::<Result<Vec<_>, _>>()?);
    }
    if let Some(pi_settings) = &settings.pi_settings {
        builder = builder.settings(pi_settings.expand(variables)?);
    }
    if let Some(tokens) = settings.context_window {
        builder = builder.context_window(tokens);
    }
    if let Some(summary) = &settings.summary {
        builder = builder.summary(text(summary)?);
    }
    if let Some((cols, rows)) = settings.terminal {
        builder = builder.terminal(cols, rows);
    }
    builder = settings.models.iter().cloned().fold(builder, Builder::model);
    builder = settings.trust.into_iter().fold(builder, Builder::trust);
    Ok(settings.clock.iter().fold(builder, Builder::clock))
}

fn with_mocks(
    mut builder: Builder,
    Settings { mocks, .. }: &Settings,
    home: &Home,
    variables: &Variables,
) -> Result<Builder, Failure> {
    for tool in &mocks.tools {
        builder = builder.tool_mock(mocks::tool(tool, variables));
    }
    builder = match &mocks.user {
        User::Answers(answers) => builder.mock_ui(mocks::user(answers, variables)),
        User::LeavesDialogs => builder.leave_dialogs(),
    };
    if let Some(replies) = &mocks.pi {
        builder = builder.overlay(&mocks::fake_pi(replies, home, variables)?);
    }
    for command in &mocks.commands {
        builder = builder.overlay(&mocks::stand_in(command, variables)?);
    }
    if let Some(replies) = &mocks.http {
        builder = builder.mock_http(
            replies
                .items
                .iter()
                .map(|reply| reply.expand(variables))
                .collect::<Result<Vec<_>, _>>()?,
        );
    }
    for server in &mocks.mcp {
        builder = builder.mock_mcp(mocks::mcp_server(server, variables)?);
    }
    Ok(builder)
}
