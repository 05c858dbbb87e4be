//! `pi-harness doctor`.

use std::path::Path;

use harness_compat::internal::{TYPESCRIPT, install_compiler};
use harness_process::internal::optional_bash;
use harness_process::{Cache, DEFAULT_PI, OLDEST_PI};
use harness_scenario::report::explain;
use harness_scenario::{Mode, RunOptions, Scenario, Selection, Status, Toolchain};

use super::{colour, print};
use crate::exit::{Exit, Fatal};

const TRIAL: &str = "script: [{ when: Hello, then: [{ says: Hello. }] }]";

#[derive(clap::Args)]
pub(crate) struct Arguments {
    /// The Pi to look at: a version, `latest` or a path
    #[arg(long)]
    pi: Option<String>,
}

pub(crate) async fn run(arguments: Arguments) -> Result<Exit, Fatal> {
    let version = env!("CARGO_PKG_VERSION");
    print(format!("pi-harness {version}, tested with Pi {OLDEST_PI} and {DEFAULT_PI}\n\n"))?;
    let is_named = std::env::var_os("PI_HARNESS_CACHE").is_some_and(|root| !root.is_empty());
    let reason = if is_named {
        "named by PI_HARNESS_CACHE"
    } else {
        "the default, since PI_HARNESS_CACHE is not set"
    };
    print(format!("Cache  {}\n       {reason}\n", Cache::locate()?.root().display()))?;

    let selection = arguments.pi.iter().fold(Selection::new(), Selection::pi);
    let toolchain = Toolchain::resolve(&selection).await?;
    let (node, pi) = (toolchain.node(), toolchain.pi());
    print(format!("Node   {} at {}\n       {}\n", node.version, node.path.display(), node.reason))?;
    print(format!("Pi     {} at {}\n       {}\n", pi.version, pi.dir.display(), pi.reason))?;
    match optional_bash(std::env::var_os("PATH")) {
        Some(Some(bash)) => {
            print(format!("bash   at {}\n       for Pi's `bash` tool\n", bash.display()))?
        }
        Some(None) => {
            print("bash   is missing, so Pi's `bash` tool cannot run: install Git for Windows\n")?
        }
        None => {}
    }
    // Only one rule needs it, so its absence is no failure.
    print(match install_compiler(&toolchain).await {
        Ok(folder) => format!(
            "tsc    {TYPESCRIPT} at {}\n       for the rule `pi-api` of `check`\n\n",
            folder.display()
        ),
        Err(error) => {
            format!("tsc    is missing, so `check` cannot apply the rule `pi-api`: {error}\n\n")
        }
    })?;

    for scenario in Scenario::parse(Path::new("doctor.pi.yaml"), TRIAL.as_bytes())? {
        let result = scenario.run(Mode::Session, &toolchain, &RunOptions::new()).await;
        if result.status != Status::Passed {
            print(explain(&result, colour()) + "\n")?;
            return Err("this Node and Pi cannot play a scripted turn".into());
        }
    }
    print("They played a scripted turn.\n").map(|()| Exit::Success)
}
