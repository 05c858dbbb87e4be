//! Turns a builder into a run that is ready to start.

use std::ffi::OsStr;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use harness_core::internal::Children;
use harness_core::pattern::Shape;
use harness_core::record::Redactions;
use harness_core::{Failure, FailureKind, Mode, Pattern, Record};
use harness_model::{ModelServer, ModelServerBuilder};
use harness_process::internal::{Context, RealPath};
use harness_process::{Home, Toolchain, default_timeout};
use serde_json::Value;

use super::agent_files::{self, AgentFiles};
use super::launch::{self, Resources};
use super::setup::{MakeDriver, Setup};
use crate::engine::{Engine, Rules};
use crate::flag::FlagValue;
use crate::frames::Authorship;
use crate::journal::OpenJournal;
use crate::link::{Closures, Link};
use crate::plan::Plan;
use crate::plug_in::AnyPlugIn;
use crate::plug_ins::clock::{Clock, parse_time};
use crate::plug_ins::coverage::LineCoverage;
use crate::plug_ins::http::HttpMock;
use crate::plug_ins::leaks::Leaks;
use crate::plug_ins::unmocked::{Unmocked, Watched};
use crate::protocol::{Config, PlugInConfig};
use crate::runner::Runner;
use crate::scripts::BRIDGE;
use crate::servers::Ports;
use crate::test_pi::TestPi;
use crate::time_limit::TimeLimit;
use crate::trust::Trust;
use crate::workspace::{copy_into, inside, write_inside};

/// Added to Pi's own idle timeout, so that on a stall Pi gives up before the model does.
const STALL_MARGIN: Duration = Duration::from_millis(100);

pub(super) async fn prepare(
    mode: Mode,
    driver: MakeDriver,
    mut setup: Setup,
) -> Result<TestPi, Failure> {
    refuse_what_the_mode_lacks(&setup, mode)?;
    let mut rules = rules(&setup)?;
    let listings = setup.mcp.iter().map(|server| {
        (server.name.clone(), server.tools.iter().map(|tool| tool.listing.clone()).collect())
    });
    let ports = Ports::open(setup.live.is_none(), listings.collect());
    let (ports, closures) = (ports.await?, closures(&mut setup)?);
    expand_variables(&mut setup, &ports);
    let home = match setup.home.take() {
        Some(home) => home,
        None => Arc::new(Home::new(&Toolchain::resolve(&setup.selection).await?)?),
    };
    harness_process::internal::log_session(home.toolchain())?;
    let cwd = fill_folders(&setup, &home)?;
    let resources = Resources::find(&setup, mode, &home)?;
    let agent_dir = match &setup.agent_dir {
        Some(path) => inside("the agent folder", path, &cwd, &home.path())?,
        None => home.agent_dir(),
    };
    let files = agent_files::write(&setup, &home, (&cwd, &agent_dir), &ports)?;
    let plan = plan(&setup, mode, &home, &resources, (cwd, &agent_dir))?;
    rules.given.clone_from(&plan.given);
    rules.chosen_model = files
        .chosen_is_listed
        .map(|is_listed| (files.model.clone(), is_listed || setup.http.is_some()));
    let plug_ins = plug_ins(&mut setup, &plan, &resources, &ports)?;
    let mut config = config(
        &setup,
        &plan,
        &plug_ins,
        launch::arguments(&setup, (&home, mode), &resources, &files, &plan.bridge)?,
    )?;
    [config.model_key, config.model_url] =
        ["harness.modelKey", "harness.modelUrl"].map(|name| ports.variables.get(name).cloned());
    let mut record = Record::new(mode);
    record.redactions = redactions(&setup, &plan, &home);
    let mocks = [
        ("http", setup.http.is_some()),
        ("spawns", !setup.overlays.is_empty()),
        ("mcpCalls", !setup.mcp.is_empty()),
    ];
    record.unmocked =
        mocks.into_iter().filter(|(_, is_mocked)| !is_mocked).map(|(field, _)| field).collect();
    ports.variables.iter().for_each(|(name, value)| record.redactions.add(value, name));
    let link = Link::new(config, Engine::new(record, rules, plug_ins), closures);
    let servers = ports.serve(model_server(&setup, &files), &link);
    for (index, overlay) in setup.overlays.iter().enumerate() {
        overlay.observe(link.overlay_observer(index));
    }
    let limit = match setup.total_timeout {
        _ if setup.inspect => TimeLimit::each(Duration::MAX),
        Some(total) => TimeLimit::total(total),
        None => TimeLimit::each(setup.timeout.unwrap_or_else(default_timeout)),
    };
    let http = setup.http.as_deref().unwrap_or_default();
    let journal = OpenJournal::new(&plan, &home, &setup.env, &setup.flags, http);
    let plan = Arc::new(plan);
    Ok(TestPi::new(
        Runner::new(driver(plan.clone()), link, limit, setup.overlays),
        plan,
        servers,
        home,
    )
    .with_journal(journal))
}

fn refuse_what_the_mode_lacks(setup: &Setup, mode: Mode) -> Result<(), Failure> {
    let lacks = [
        (setup.leave_dialogs && mode != Mode::Tui, "screen to leave dialogs on"),
        (
            setup.leave_dialogs && setup.trust == Some(Trust::Ask),
            "way to leave the question of trust on the screen",
        ),
        (!setup.args.is_empty() && mode == Mode::Session, "command line to add arguments to"),
    ];
    match lacks.iter().find(|(asked, _)| *asked) {
        Some((_, what)) => Err(FailureKind::Invalid.because(format!("{mode} mode has no {what}"))),
        None => Ok(()),
    }
}

fn rules(setup: &Setup) -> Result<Rules, Failure> {
    let patterns = |sources: &[Value], shape| {
        sources.iter().map(|source| Pattern::for_shape(source, shape)).collect::<Result<_, _>>()
    };
    Ok(Rules {
        tolerates_tool_errors: setup.tolerate_tool_errors,
        allowed_extension_errors: patterns(&setup.allowed_errors, &Shape::EXTENSION_ERROR)?,
        allowed_nested_errors: patterns(&setup.allowed_nested_errors, &Shape::TOOL_CALL)?,
        allowed_provider_errors: patterns(&setup.allowed_provider_errors, &Shape::MESSAGE)?,
        chosen_model: None,
        awaits_descriptions: setup.awaits_descriptions,
        improvises: setup.improviser.is_some(),
        is_guest: setup.is_guest,
        is_lenient: setup.is_lenient,
        forgives_failed_calls: setup.forgives_failed_calls,
        flags: setup.flags.clone(),
        given: Vec::new(),
        mocked_tools: setup.tool_mocks.iter().map(|mock| mock.tool().to_owned()).collect(),
    })
}

fn closures(setup: &mut Setup) -> Result<Closures, Failure> {
    let mut children = Children::default();
    setup.children.drain(..).try_for_each(|child| children.add(child))?;
    let mut mcp_mocks = Vec::new();
    for server in &mut setup.mcp {
        mcp_mocks.extend(server.tools.drain(..).map(|tool| (server.name.clone(), tool.mock)));
    }
    Ok(Closures {
        mcp_mocks,
        tool_mocks: std::mem::take(&mut setup.tool_mocks),
        ui: std::mem::take(&mut setup.ui),
        children,
        improviser: setup.improviser.take(),
    })
}

/// Puts the addresses of the run's own servers in the test's settings.
fn expand_variables(setup: &mut Setup, ports: &Ports) {
    fn in_value(value: &mut Value, ports: &Ports) {
        match value {
            Value::String(text) => ports.expand(text),
            Value::Array(items) => items.iter_mut().for_each(|item| in_value(item, ports)),
            Value::Object(fields) => fields.values_mut().for_each(|field| in_value(field, ports)),
            _ => {}
        }
    }
    let flags = setup
        .flags
        .values_mut()
        .filter_map(|flag| if let FlagValue::Text(text) = flag { Some(text) } else { None });
    let variables = setup.env.iter_mut().map(|(_, value)| value);
    flags
        .chain(variables)
        .chain(&mut setup.args)
        .chain(&mut setup.system_prompt)
        .for_each(|text| ports.expand(text));
    setup.settings.iter_mut().for_each(|settings| in_value(settings, ports));
    for (_, content) in &mut setup.files {
        if let Ok(mut text) = str::from_utf8(content).map(str::to_owned) {
            ports.expand(&mut text);
            *content = text.into_bytes();
        }
    }
}

/// Copies the fixture, writes the files, and gives the working directory.
fn fill_folders(setup: &Setup, home: &Home) -> Result<PathBuf, Failure> {
    let cwd = match &setup.cwd {
        Some(cwd) => cwd.real().cannot("work in", cwd)?,
        None => home.cwd(),
    };
    if let Some(fixture) = &setup.fixture {
        copy_into(fixture, &cwd)?;
    }
    for (path, content) in &setup.files {
        write_inside(path, content, &cwd, &home.path())?;
    }
    Ok(cwd)
}

fn plan(
    setup: &Setup,
    mode: Mode,
    home: &Home,
    resources: &Resources,
    (cwd, agent_dir): (PathBuf, &Path),
) -> Result<Plan, Failure> {
    Ok(Plan {
        terminal: setup.terminal.unwrap_or((80, 24)),
        own_process: setup.own_process || setup.inspect,
        track_sources: setup.track_sources,
        measures_coverage: setup.coverage,
        scripted: setup.live.is_none(),
        given: resources.extension_files().chain(resources.skills.clone()).collect(),
        environment: launch::environment(setup, home, agent_dir)?,
        bridge: BRIDGE.folder(home.toolchain().cache())?,
        toolchain: home.toolchain().clone(),
        temporary: home.tmp(),
        mode,
        cwd,
    })
}

fn plug_ins(
    setup: &mut Setup,
    plan: &Plan,
    resources: &Resources,
    ports: &Ports,
) -> Result<Vec<Box<dyn AnyPlugIn>>, Failure> {
    // First, so that it is restored last and finds what the others leave.
    let process_goes_on = plan.mode == Mode::Session && !plan.own_process;
    let mut all: Vec<Box<dyn AnyPlugIn>> = Vec::new();
    // The timers and handles of a test's own process are not ours to watch.
    if !setup.is_guest {
        all.push(Box::new(Leaks { process_goes_on }));
        let watched = Watched {
            has_requests: setup.http.is_none(),
            own_ports: ports.numbers(),
            is_live: setup.live.is_some(),
        };
        all.push(Box::new(Unmocked::new(watched, &setup.overlays)));
    }
    if setup.coverage {
        let authorship = Authorship::new(resources.extension_files().collect(), &plan.toolchain);
        let folders = authorship
            .folders()
            .map(|(_, folder)| folder.to_owned())
            .chain(setup.covered_folders.clone());
        all.push(Box::new(LineCoverage(folders.collect())));
    }
    // Before the mock of HTTP, so that what they put around sockets lies below it.
    all.append(&mut setup.plug_ins);
    if let Some(replies) = setup.http.clone() {
        all.push(Box::new(HttpMock::new(replies, ports.numbers())?));
    }
    if let Some(time) = &setup.clock {
        all.push(Box::new(Clock(parse_time(time)? as f64)));
    }
    Ok(all)
}

fn config(
    setup: &Setup,
    plan: &Plan,
    plug_ins: &[Box<dyn AnyPlugIn>],
    args: Vec<String>,
) -> Result<Config, Failure> {
    let (Plan { mode, toolchain, .. }, text) =
        (plan, |text: &OsStr| text.to_string_lossy().into_owned());
    let entry_script = setup.overlays.iter().find_map(|overlay| overlay.entry_script());
    let off = setup.flags.iter().filter(|(_, value)| **value == FlagValue::Switch(false));
    let plug_ins = plug_ins.iter().map(|plug_in| {
        let (scripts, file) = plug_in.module();
        let module = text(scripts.folder(toolchain.cache())?.join(file).as_ref());
        Ok(PlugInConfig { name: plug_in.name().to_owned(), module, settings: plug_in.settings() })
    });
    Ok(Config {
        args,
        cwd: text(plan.cwd.as_ref()),
        env: plan.environment.iter().map(|(name, value)| (text(name), text(value))).collect(),
        entry_script: text(entry_script.unwrap_or_else(|| toolchain.pi().cli()).as_ref()),
        false_flags: off.map(|(name, _)| name.clone()).collect(),
        // In RPC mode they are answered over the wire, as a real client would.
        answer_dialogs: *mode == Mode::Session || *mode == Mode::Tui && !setup.leave_dialogs,
        track_sources: setup.track_sources,
        inspect: setup.inspect,
        plug_ins: plug_ins.collect::<Result<_, Failure>>()?,
        pi_code: text(toolchain.pi().dir.join("dist").as_ref()),
        resumes_model: !setup.models.is_empty(),
        ..Config::new(*mode)
    })
}

fn model_server(setup: &Setup, files: &AgentFiles) -> ModelServerBuilder {
    let model = setup.summary.iter().fold(ModelServer::builder(), ModelServerBuilder::summary);
    let idle = files.settings["httpIdleTimeoutMs"]
        .as_u64()
        .map(|idle| Duration::from_millis(idle) + STALL_MARGIN);
    idle.into_iter().fold(model, ModelServerBuilder::stall_for)
}

fn redactions(setup: &Setup, plan: &Plan, home: &Home) -> Redactions {
    let mut redactions = Redactions::default();
    let mut hide = |path: &Path, name: &str| redactions.add(path.to_string_lossy(), name);
    let toolchain = &plan.toolchain;
    hide(&plan.cwd, "cwd");
    hide(&home.path(), "home");
    hide(&home.tmp(), "tmp");
    hide(&toolchain.pi().dir, "pi");
    hide(&toolchain.node().path, "node");
    hide(toolchain.cache().root(), "cache");
    // Pi also puts it, with dashes for slashes, in the name of the sessions' folder.
    let dashed = plan.cwd.to_string_lossy().replace(['/', '\\', ':'], "-");
    hide(Path::new(&format!("-{}", dashed.trim_start_matches('-'))), "cwd-dashed");
    hide(home.root(), "run");
    let project = setup.project_dir.clone().or_else(|| std::env::current_dir().ok());
    project.iter().for_each(|folder| hide(folder, "dir"));
    let is_hidden = |path: &Path| {
        project.iter().chain([&toolchain.pi().dir]).any(|folder| path.starts_with(folder))
    };
    for (index, path) in plan.given.iter().enumerate().filter(|(_, path)| !is_hidden(path)) {
        hide(
            if path.is_dir() { path } else { path.parent().unwrap_or(path) },
            &format!("source{index}"),
        );
    }
    redactions
}
