//! Turns a scenario's settings into a builder.

use std::sync::Arc;
use std::time::Duration;

use harness_core::{Failure, Mode};
use harness_driver::internal::BuilderInternals;
use harness_driver::{Builder, FlagValue};
use harness_mockpi::{MockPi, StandIn};
use harness_process::{Home, default_timeout};
use harness_rpc::TestCli;
use harness_session::TestSession;

use super::{mocks, script};
use crate::document::{Kind, Node};
use crate::scenario::Scenario;
use crate::schema::Text;
use crate::variables::Variables;

pub(super) fn builder(
    scenario: &Scenario,
    mode: Mode,
    home: &Arc<Home>,
    installed: Option<&str>,
    variables: &Variables,
) -> Result<Builder, Failure> {
    let keys = scenario.keys();
    let builder = if mode == Mode::Session {
        TestSession::builder().erase()
    } else {
        TestCli::builder(mode)?.erase()
    };
    let builder = builder
        .home(home.clone())
        .project_dir(scenario.folder())
        .discover(keys.discover)
        .propagate_errors(keys.propagate_errors.unwrap_or(true))
        // Any later pattern may expect one, so they are judged at the end.
        .await_descriptions()
        .own_process(keys.isolation.is_some())
        .total_timeout(
            keys.timeout_ms.map_or_else(default_timeout, |ms| Duration::from_millis(ms.get())),
        );
    let builder = with_resources(builder, scenario, installed, variables)?;
    with_mocks(with_options(builder, scenario, variables)?, scenario, home, variables)
}

fn with_resources(
    mut builder: Builder,
    scenario: &Scenario,
    installed: Option<&str>,
    variables: &Variables,
) -> Result<Builder, Failure> {
    let (keys, folder) = (scenario.keys(), scenario.folder());
    let path = |Text(path): &Text| {
        variables.text(&path.node).map(|path| locate(&path, &folder, variables))
    };
    let wanted = |given| {
        let is_replaced =
            |path: &std::path::Path| installed.is_some_and(|name| is_part_of(name, path, &folder));
        path(given).map(|path| Some(path).filter(|path| !is_replaced(path)))
    };
    for extension in &keys.extensions {
        builder = wanted(extension)?.into_iter().fold(builder, Builder::extension);
    }
    for skill in &keys.skills {
        builder = wanted(skill)?.into_iter().fold(builder, Builder::skill);
    }
    if let Some(fixture) = &keys.fixture {
        builder = builder.fixture(path(fixture)?);
    }
    for (path, text) in keys.files.iter().flat_map(|files| files.node.fields()) {
        builder = builder.file(variables.text(path)?, variables.text(text)?);
    }
    Ok(builder)
}

/// Whether `path` is in the checkout of the package `name`. Loading it from there would hide what
/// the installed copy lacks. What lies with the scenario, in a folder of tests, is a test's helper.
fn is_part_of(name: &str, path: &std::path::Path, scenario_folder: &std::path::Path) -> bool {
    let (Ok(path), Ok(tests)) = (path.canonicalize(), scenario_folder.canonicalize()) else {
        return false;
    };
    let is_root = |folder: &&std::path::Path| {
        let manifest = std::fs::read(folder.join("package.json")).unwrap_or_default();
        serde_json::from_slice::<serde_json::Value>(&manifest)
            .is_ok_and(|json| json["name"] == name)
    };
    let is_test_folder = |root: &std::path::Path| {
        let mut parts = tests.strip_prefix(root).into_iter().flatten();
        parts.any(|part| matches!(part.to_str(), Some("test" | "tests" | "__tests__")))
    };
    path.ancestors()
        .find(is_root)
        .is_some_and(|root| !(path.starts_with(&tests) && is_test_folder(root)))
}

/// Where a path in a scenario file leads.
pub(super) fn locate(
    path: &str,
    folder: &std::path::Path,
    variables: &Variables,
) -> std::path::PathBuf {
    path.strip_prefix("~/").map_or_else(
        || folder.join(path),
        |rest| std::path::Path::new(&variables.home()).join(rest),
    )
}

fn with_options(
    mut builder: Builder,
    scenario: &Scenario,
    variables: &Variables,
) -> Result<Builder, Failure> {
    let keys = scenario.keys();
    let text = |Text(text): &Text| variables.text(&text.node);
    for (name, value) in &keys.flags {
        let value = if let Kind::Bool(on, _) = value.0.node.kind() {
            FlagValue::from(*on)
        } else {
            text(value)?.into()
        };
        builder = builder.flag(name, value);
    }
    for (name, value) in keys.env.iter().flat_map(|env| env.node.fields()) {
        builder = builder.env(variables.text(name)?, variables.text(value)?);
    }
    if let Some(prompt) = &keys.system_prompt {
        builder = builder.system_prompt(text(prompt)?);
    }
    if let Some(tools) = &keys.tools {
        builder = builder.tools(tools.iter().map(text).collect::<Result<Vec<_>, _>>()?);
    }
    if let Some(settings) = &keys.settings {
        builder = builder.settings(variables.value(&settings.node)?);
    }
    if let Some(tokens) = keys.model.context_window {
        builder = builder.context_window(tokens.get());
    }
    if let Some(summary) = &keys.model.summary {
        builder = builder.summary(text(summary)?);
    }
    if let Some(terminal) = keys.terminal {
        builder = builder.terminal(
            terminal.cols.map_or(80, |cols| cols.0),
            terminal.rows.map_or(24, |rows| rows.0),
        );
    }
    Ok(builder.api(keys.model.api.unwrap_or_default()))
}

fn with_mocks(
    mut builder: Builder,
    scenario: &Scenario,
    home: &Home,
    variables: &Variables,
) -> Result<Builder, Failure> {
    let keys = scenario.keys();
    for (name, results) in keys.mock_tools.iter().flat_map(|tools| tools.iter()) {
        builder = builder.tool_mock(mocks::tool(name, results, variables)?);
    }
    builder = match &keys.mock_ui {
        Some(ui) if matches!(ui.kind(), Kind::Bool(false, _)) => builder.leave_dialogs(),
        Some(ui) => builder.mock_ui(mocks::ui(ui, variables)?),
        None => builder,
    };
    if let Some(replies) = keys.mock_pi.as_ref().map(Node::items) {
        let fake = MockPi::new()?;
        fake.imitate(&home.toolchain().pi().version).confine_writes([home.cwd(), home.path()]);
        for reply in replies {
            fake.on_call(mocks::pi_reply(&reply.read()?, variables)?);
        }
        builder = builder.overlay(&fake);
    }
    for (name, replies) in keys.mock_commands.iter().flat_map(|commands| commands.iter()) {
        let stand_in = StandIn::new(name)?;
        for reply in replies.items() {
            stand_in.on_call(mocks::command_reply(&reply.read()?, variables)?);
        }
        builder = builder.overlay(&stand_in);
    }
    Ok(keys
        .children
        .iter()
        .fold(builder, |builder, child| builder.child(script::child(child, variables))))
}
