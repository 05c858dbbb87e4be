//! Sets a builder up as a trial says.

use harness_core::internal::slashed;
use harness_core::prelude::*;
use harness_driver::internal::BRIDGE;
use harness_driver::{Builder, FlagValue, HttpFault, HttpReply, ScriptedModel};
use harness_process::Home;
use harness_rpc::TestCli;
use harness_session::TestSession;

use crate::arguments::{HUGE_FILE, HUGE_PAGE, huge_text};
use crate::layout::{Layout, NPM_ROOT};
use crate::probe::{BYSTANDER, Containment, SCRIPTS, Settings};
use crate::trial::{ERROR_PAGE, ROWS, SECOND_MODEL, Setup, Source, World, made_up_json};

/// What all the trials of a package share.
#[derive(Clone)]
pub(crate) struct Stage {
    pub(crate) layout: Layout,
    pub(crate) allows_addons: bool,
    /// The source files whose lines are known already.
    pub(crate) known_sources: Vec<String>,
}

/// Where a trial runs.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Host {
    /// An SDK session on a warm host, in which the probe plays the terminal or its absence.
    Warm,
    /// Pi's own command line, in the trial's mode.
    Fresh,
}

pub(super) fn builder(setup: &Setup, host: Host, home: &Home) -> Result<Builder, Error> {
    let mut builder = match host {
        Host::Warm => TestSession::builder().erase(),
        Host::Fresh => TestCli::builder(setup.mode)?.erase().terminal(setup.columns, ROWS),
    };
    builder =
        setup.files().into_iter().fold(builder, |builder, (path, text)| builder.file(path, text));
    if setup.mode == Mode::Tui {
        builder = builder
            .extension(SCRIPTS.folder(home.toolchain().cache())?.join("terminal-modules.mjs"));
    }
    // No check may rest on ConPTY, which has not been tested.
    if cfg!(windows) && host == Host::Fresh {
        builder = builder.env("PI_HARNESS_TERMINAL", "pipes");
    }
    builder = builder.settings(setup.settings());
    let Some(world) = setup.world else { return Ok(builder) };
    for (name, text) in &setup.flags {
        builder = builder.flag(name, text.clone().map_or(FlagValue::Switch(true), FlagValue::Text));
    }
    Ok(builder
        // Hosts are told apart by such variables, so no test gets one that has explored.
        .env("PI_HARNESS_CONTAINED", "1")
        .mock_http(replies(setup, world).into_iter().map(HttpReply::spare))
        .model(ScriptedModel::new(SECOND_MODEL).reasoning(true).context_window(10_000_000))
        .file(HUGE_FILE, huge_text())
        .context_window(10_000_000))
}

fn replies(setup: &Setup, world: World) -> Vec<HttpReply> {
    let reply = |url: &Value, kind: &str, body: String| {
        HttpReply::new().matching(json!({ "url": url })).header("content-type", kind).body(body)
    };
    let mut known = vec![json!(HUGE_PAGE)];
    let mut replies = vec![reply(&known[0], "text/plain", huge_text())];
    for (source, text) in setup.texts() {
        let Source::Server(address) = source else { continue };
        let url = json!({ "$matches": format!("^{}(\\?|$)", regex::escape(address)) });
        let is_json = text.starts_with(['{', '[']);
        replies.push(reply(&url, if is_json { "application/json" } else { "text/html" }, text));
        known.push(url);
    }
    // The pattern makes it serve loopback too.
    let others = json!({ "$not": { "$any": known } });
    let failing = |fault| HttpReply::new().matching(json!({ "url": others })).fails(fault);
    replies.push(match world {
        World::Absent => failing(HttpFault::Refused),
        World::Failing => reply(&others, "text/html", ERROR_PAGE.to_owned()).status(502),
        World::Working => reply(&others, "application/json", made_up_json(&json!({}))),
        World::Slow => failing(HttpFault::Stall),
    });
    replies
}

pub(super) fn probe_settings(
    stage: &Stage,
    setup: &Setup,
    host: Host,
    home: &Home,
) -> Result<Settings, Error> {
    let bridge = BRIDGE.folder(home.toolchain().cache())?;
    let outputs = setup.texts().filter_map(|(source, text)| match source {
        Source::Program(name) => Some((name.clone(), text)),
        _ => None,
    });
    let files = setup.answers.keys().filter_map(|source| match source {
        Source::File(path) => Some(
            path.strip_prefix("~/")
                .map_or_else(|| home.cwd().join(path), |path| home.path().join(path)),
        ),
        _ => None,
    });
    let containment = setup.world.map(|world| Containment {
        bridge,
        writable: vec![home.root().to_owned(), stage.layout.compiled()],
        world,
        outputs: outputs.collect(),
        variables: setup.variables.clone(),
        texts: setup.texts().map(|(_, text)| text).collect(),
        files: files.map(|path| slashed(path).into()).collect(),
        known_sources: stage.known_sources.clone(),
        has_other_home: setup.is_customised,
        is_obliging: setup.is_obliging,
        allows_addons: stage.allows_addons,
        // What seems stuck on a warm host is tried again in a fresh process.
        patience_ms: if host == Host::Warm { 400 } else { 2000 },
    });
    Ok(Settings {
        modules: format!("/{NPM_ROOT}/node_modules/"),
        folder: slashed(home.root()).into(),
        name: stage.layout.name.clone(),
        bystander: BYSTANDER,
        mode: setup.mode,
        columns: setup.columns,
        is_elsewhere: setup.is_elsewhere,
        containment,
    })
}
