//! The warm hosts of this process, shared by all its tests and their runtimes.
//!
//! A host serves one session at a time. Idle hosts die with this process, like any supervised one.

use std::path::PathBuf;
use std::sync::Arc;

use harness_driver::internal::{Plan, Scripts};
use harness_process::internal::home_variables;
use harness_process::{Process, SetupError};
use include_dir::include_dir;
use parking_lot::{Mutex, MutexGuard};

use crate::restoring::Restoring;
use crate::retirements;

static HOST: Scripts = Scripts::new("host", include_dir!("$CARGO_MANIFEST_DIR/js"));

/// What a host is fixed to when it starts.
#[derive(PartialEq)]
struct Kind {
    pi: PathBuf,
    tracks_sources: bool,
    measures_coverage: bool,
    /// Node and Pi read these once, so a session cannot set them for itself.
    startup_variables: Vec<(String, String)>,
}

static IDLE: Mutex<Vec<(Kind, Arc<Restoring>)>> = Mutex::new(Vec::new());

fn idle() -> MutexGuard<'static, Vec<(Kind, Arc<Restoring>)>> {
    IDLE.lock()
}

/// What to tell the user if most sessions since the last call retired their host.
pub async fn take_retirement_notice() -> Option<String> {
    // The last sessions count too, so their hosts must have answered.
    let resting: Vec<_> = idle().iter().map(|(_, host)| host.clone()).collect();
    for host in resting {
        host.is_clean().await;
    }
    retirements::take_notice()
}

impl Kind {
    fn of(plan: &Plan) -> Self {
        const PREFIXES: [&str; 9] =
            ["NODE_", "PI_", "LC_", "LANG", "TZ", "UV_", "SSL_", "FORCE_COLOR", "NO_COLOR"];
        let variables = plan
            .environment
            .iter()
            .filter_map(|(name, value)| Some((name.to_str()?, value.to_str()?)));
        // Each run has an agent folder of its own, which Pi looks up each time.
        let read_once = (variables.filter(|(name, _)| *name != "PI_CODING_AGENT_DIR"))
            .filter(|(name, _)| PREFIXES.iter().any(|prefix| name.starts_with(prefix)));
        Self {
            pi: plan.toolchain.pi().dir.clone(),
            tracks_sources: plan.track_sources,
            measures_coverage: plan.measures_coverage,
            startup_variables: read_once
                .map(|(name, value)| (name.to_owned(), value.to_owned()))
                .collect(),
        }
    }
}

/// An idle host that suits `plan`, or else a new one.
pub(crate) async fn take(plan: &Plan) -> Result<Arc<Process>, SetupError> {
    let kind = Kind::of(plan);
    while let Some(host) = (!plan.own_process).then(|| take_idle(&kind)).flatten() {
        // Something of the last session's may have woken up since, or the host may have died.
        if host.is_clean().await && host.process().is_quiet() {
            return Ok(host.process().clone());
        }
    }
    let toolchain = &plan.toolchain;
    let folder = HOST.folder(toolchain.cache())?;
    let launch = toolchain
        .node()
        .launch()
        .args([folder.join("host.mjs"), plan.bridge.join("index.mjs"), toolchain.pi().sdk()])
        .args(plan.track_sources.then_some("track"))
        .args(plan.own_process.then_some("once"))
        .envs(toolchain.environment(&[]))
        .envs(kind.startup_variables)
        // Without a home of its own, Pi would look at the user's while it is imported.
        .envs(home_variables(&folder))
        .cwd(&folder)
        .with_bridge();
    Ok(Arc::new(launch.spawn()?))
}

fn take_idle(kind: &Kind) -> Option<Arc<Restoring>> {
    let mut idle = idle();
    let position = idle.iter().rposition(|(other, _)| other == kind)?;
    Some(idle.remove(position).1)
}

/// Keeps a host for the next session, unless there is a reason to retire it.
pub(crate) fn give_back(plan: &Plan, host: Arc<Process>, retirement: Option<&str>) {
    if plan.own_process {
        return host.kill();
    }
    if retirement.is_some() {
        retirements::count(retirement);
        return host.kill();
    }
    let host = Arc::new(Restoring::begin(host));
    let most = 2 * std::thread::available_parallelism().map_or(2, usize::from);
    let mut idle = idle();
    idle.push((Kind::of(plan), host));
    let oldest = (idle.len() > most).then(|| idle.remove(0));
    drop(idle);
    drop(oldest);
}

/// Ends a host that was given back, unless another session has taken it since.
pub(crate) fn discard_if_idle(host: &Arc<Process>) {
    let discarded = idle().extract_if(.., |(_, idle)| Arc::ptr_eq(idle.process(), host)).next();
    discarded.inspect(|_| host.kill());
}
