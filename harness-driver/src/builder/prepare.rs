//! Turns a builder into a run that is ready to start.

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use harness_core::internal::Children;
use harness_core::pattern::Shape;
use harness_core::record::Redactions;
use harness_core::{Failure, FailureKind, Mode, Pattern, Place, Record};
use harness_model::internal::Shortcut;
use harness_model::{MODEL, ModelServer, PROVIDER};
use harness_process::internal::{Context, ISOLATION_FLAGS, write_file};
use harness_process::{Home, Toolchain, default_timeout};
use serde_json::{Value, json};

use super::setup::{Extension, MakeDriver, Setup};
use crate::engine::{Engine, Rules};
use crate::flag::FlagValue;
use crate::link::{Closures, Link};
use crate::plan::Plan;
use crate::protocol::{Config, PlugInConfig};
use crate::responder::Playbook;
use crate::runner::Runner;
use crate::scripts::BRIDGE;
use crate::test_pi::TestPi;
use crate::time_limit::TimeLimit;
use crate::workspace::{copy_into, merge, read_object, write_inside};

/// Added to Pi's own idle timeout, so that on a stall Pi gives up before the model does.
const STALL_MARGIN: Duration = Duration::from_millis(100);

const AGENT_DIR: &str = "PI_CODING_AGENT_DIR";

pub(super) async fn prepare(
    mode: Mode,
    driver: MakeDriver,
    mut setup: Setup,
) -> Result<TestPi, Failure> {
    refuse_what_the_mode_lacks(&setup, mode)?;
    let (mut rules, closures) = (rules(&setup)?, closures(&mut setup)?);
    let home = match setup.home.take() {
        Some(home) => home,
        None => Arc::new(Home::new(&Toolchain::resolve(&setup.selection).await?)?),
    };
    let cwd = match &setup.cwd {
        Some(cwd) => cwd.canonicalize().cannot("work in", cwd)?,
        None => home.cwd(),
    };
    if let Some(fixture) = &setup.fixture {
        copy_into(fixture, &cwd)?;
    }
    for (path, content) in &setup.files {
        write_inside(path, content, &cwd, &home.path())?;
    }
    let (plan, config) = plan(&setup, mode, &home, cwd)?;
    rules.given.clone_from(&plan.given);
    let settings = write_settings(&setup, &home)?;
    let mut record = Record::new(mode);
    record.redactions = redactions(&setup, &plan, &home);
    let engine = Engine::new(record, rules, std::mem::take(&mut setup.plug_ins));
    let link = Link::new(config, engine, closures);
    let (server, models) = match &setup.live {
        Some(live) => (None, live.models_json()?),
        None => {
            let server = start_model(setup.summary.take(), &settings, &link).await?;
            link.use_model(Shortcut::to(&server));
            let models = server.models_json(setup.api, setup.context_window);
            (Some(server), models)
        }
    };
    let path = home.agent_dir().join("models.json");
    let mut all_models = read_object(&path)?;
    merge(&mut all_models, models);
    write_file(&path, all_models.to_string())?;
    for (index, overlay) in setup.overlays.iter().enumerate() {
        overlay.observe(link.overlay_observer(index));
    }
    let limit = match setup.total_timeout {
        _ if setup.inspect => TimeLimit::each(Duration::MAX),
        Some(total) => TimeLimit::total(total),
        None => TimeLimit::each(setup.timeout.unwrap_or_else(default_timeout)),
    };
    let plan = Arc::new(plan);
    Ok(TestPi::new(
        Runner::new(driver(plan.clone()), link, limit, setup.overlays),
        plan,
        server,
        home,
    ))
}

fn refuse_what_the_mode_lacks(setup: &Setup, mode: Mode) -> Result<(), Failure> {
    let lacks = [
        (setup.leave_dialogs && mode != Mode::Tui, "screen to leave dialogs on"),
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
        awaits_descriptions: setup.awaits_descriptions,
        improvises: setup.improviser.is_some(),
        flags: setup.flags.clone(),
        given: Vec::new(),
        mocked_tools: setup.tool_mocks.iter().map(|mock| mock.tool().to_owned()).collect(),
    })
}

fn closures(setup: &mut Setup) -> Result<Closures, Failure> {
    let mut children = Children::default();
    setup.children.drain(..).try_for_each(|child| children.add(child))?;
    Ok(Closures {
        tool_mocks: std::mem::take(&mut setup.tool_mocks),
        ui: std::mem::take(&mut setup.ui),
        children,
        improviser: setup.improviser.take(),
    })
}

fn existing(path: &Path, what: &str) -> Result<PathBuf, Failure> {
    path.canonicalize().map_err(|error| {
        let failure = FailureKind::LoadError
            .because(format!("cannot load the {what} {}: {error}", path.display()));
        failure.at(Place::Extension(path.to_owned()))
    })
}

fn locate(index: usize, extension: &Extension, home: &Home) -> Result<PathBuf, Failure> {
    match extension {
        Extension::Path(path) => existing(path, "extension"),
        Extension::Example(name) => existing(&home.toolchain().pi().example(name), "example"),
        // A path that depends on the source alone lets Pi's compile cache work.
        Extension::Source(source) => {
            let name = format!("inline-{index}.ts");
            Ok(home.toolchain().cache().files("inline", &[(&name, source)])?.join(name))
        }
    }
}

fn plan(setup: &Setup, mode: Mode, home: &Home, cwd: PathBuf) -> Result<(Plan, Config), Failure> {
    let extensions = setup
        .extensions
        .iter()
        .enumerate()
        .map(|(index, extension)| locate(index, extension, home));
    let extensions = extensions.collect::<Result<Vec<_>, _>>()?;
    let skills =
        setup.skills.iter().map(|path| existing(path, "skill")).collect::<Result<Vec<_>, _>>()?;
    let bridge = BRIDGE.folder(home.toolchain().cache())?;
    let (provider, id) =
        setup.live.as_ref().map_or(Ok((PROVIDER, MODEL)), |live| live.provider_and_id())?;

    let isolation: &[&str] = if setup.discover { &["--approve"] } else { &ISOLATION_FLAGS };
    let mut args: Vec<String> = isolation.iter().map(|&flag| flag.to_owned()).collect();
    let mut option = |name: &str, value: &dyn std::fmt::Display| {
        args.extend([name.to_owned(), value.to_string()])
    };
    option("--model", &format!("{provider}/{id}"));
    option("--extension", &bridge.join("handle.mjs").display());
    extensions.iter().for_each(|path| option("--extension", &path.display()));
    skills.iter().for_each(|path| option("--skill", &path.display()));
    if let Some(prompt) = &setup.system_prompt {
        // Pi takes text or a path, and text could be mistaken for a path or be too long.
        let path = home.root().join("system-prompt.md");
        write_file(&path, prompt)?;
        option("--system-prompt", &path.display());
    }
    match &setup.tools {
        Some(tools) if tools.is_empty() => args.push("--no-tools".to_owned()),
        Some(tools) => option("--tools", &tools.join(",")),
        None => {}
    }
    args.extend(setup.args.iter().cloned());
    args.extend(setup.flags.iter().filter_map(|(name, value)| match value {
        FlagValue::Switch(on) => on.then(|| format!("--{name}=true")),
        FlagValue::Text(text) => Some(format!("--{name}={text}")),
    }));

    let prefix: Vec<_> = setup.overlays.iter().map(|overlay| overlay.path_prefix()).collect();
    if let Some(folder) =
        prefix.iter().find(|folder| !harness_process::internal::fits_on_path(folder))
    {
        let message = format!(
            "{} has a colon, so PATH cannot hold it and the real commands would run",
            folder.display()
        );
        return Err(FailureKind::Setup.because(message));
    }
    let mut environment = home.environment(&prefix);
    // With another HOME, Pi must still find the model and the settings.
    if setup.env.iter().any(|(name, _)| name == "HOME") {
        environment.insert(AGENT_DIR.into(), home.agent_dir().into());
    }
    if setup
        .env
        .iter()
        .any(|(name, value)| name == AGENT_DIR && Path::new(value) != home.agent_dir())
    {
        let message = format!(
            "{AGENT_DIR} cannot be changed, since the model is set up in ~/.pi/agent: put files there"
        );
        return Err(FailureKind::Invalid.because(message));
    }
    let credential = setup.live.as_ref().map(|live| live.variable()).transpose()?;
    for (name, value) in setup.env.iter().chain(&credential) {
        // A PATH of the test's own must not switch the stand-ins off.
        let value = if name == "PATH" {
            home.toolchain().path_before(&prefix, value)
        } else {
            value.into()
        };
        environment.insert(name.into(), value);
    }
    let entry_script = setup.overlays.iter().find_map(|overlay| overlay.entry_script());
    let text = |text: &std::ffi::OsStr| text.to_string_lossy().into_owned();
    let off = setup.flags.iter().filter(|(_, value)| **value == FlagValue::Switch(false));
    let plug_ins = setup.plug_ins.iter().map(|plug_in| {
        let (name, (scripts, file)) = (plug_in.name(), plug_in.module());
        let module = scripts.folder(home.toolchain().cache())?.join(file);
        Ok(PlugInConfig {
            name: name.to_owned(),
            module: text(module.as_ref()),
            settings: plug_in.settings(),
        })
    });
    let config = Config {
        args,
        cwd: text(cwd.as_ref()),
        env: environment.iter().map(|(name, value)| (text(name), text(value))).collect(),
        entry_script: text(entry_script.unwrap_or_else(|| home.toolchain().pi().cli()).as_ref()),
        false_flags: off.map(|(name, _)| name.clone()).collect(),
        // In RPC mode they are answered over the wire, as a real client would.
        answer_dialogs: mode == Mode::Session || mode == Mode::Tui && !setup.leave_dialogs,
        track_sources: setup.track_sources,
        inspect: setup.inspect,
        plug_ins: plug_ins.collect::<Result<_, Failure>>()?,
        ..Config::new(mode)
    };
    let plan = Plan {
        terminal: setup.terminal.unwrap_or((80, 24)),
        own_process: setup.own_process || setup.inspect,
        track_sources: setup.track_sources,
        scripted: setup.live.is_none(),
        given: extensions.into_iter().chain(skills).collect(),
        mode,
        toolchain: home.toolchain().clone(),
        cwd,
        environment,
        bridge,
    };
    Ok((plan, config))
}

fn write_settings(setup: &Setup, home: &Home) -> Result<Value, Failure> {
    let (provider, id) =
        setup.live.as_ref().map_or(Ok((PROVIDER, MODEL)), |live| live.provider_and_id())?;
    // The default model is for child agents, which do not get our command line.
    let mut settings = json!({
        "defaultProvider": provider,
        "defaultModel": id,
        "cacheWarming": "off",
        "quietStartup": true,
        "lastChangelogVersion": home.toolchain().pi().version,
    });
    if setup.live.is_none() {
        settings["retry"] = json!({ "baseDelayMs": 1 });
    }
    let path = home.agent_dir().join("settings.json");
    merge(&mut settings, read_object(&path)?);
    for over in &setup.settings {
        if !over.is_object() {
            return Err(
                FailureKind::Invalid.because(format!("settings must be an object, not {over}"))
            );
        }
        merge(&mut settings, over.clone());
    }
    write_file(&path, settings.to_string())?;
    Ok(settings)
}

async fn start_model(
    summary: Option<String>,
    settings: &Value,
    link: &Link,
) -> Result<ModelServer, Failure> {
    let mut model = ModelServer::builder();
    if let Some(summary) = summary {
        model = model.summary(summary);
    }
    if let Some(idle) = settings["httpIdleTimeoutMs"].as_u64() {
        model = model.stall_for(Duration::from_millis(idle) + STALL_MARGIN);
    }
    let started = model.start(Arc::new(Playbook(link.clone()))).await;
    started.map_err(|error| {
        FailureKind::Setup.because(format!("cannot start the scripted model: {error}"))
    })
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
    hide(Path::new(&plan.cwd.to_string_lossy().replace('/', "-")), "cwd-dashed");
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
