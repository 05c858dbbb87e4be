//! Scenario files as the tests of a Rust test target.

use std::collections::HashSet;
use std::ffi::OsString;
use std::path::{Component, Path, PathBuf};
use std::process::ExitCode;
use std::sync::Arc;

use harness_core::Mode;
use libtest_mimic::{Arguments, Failed, Trial};
use tokio::runtime::Runtime;

use crate::report::{explain, one_line};
use crate::result::{CaseResult, Status};
use crate::run::RunOptions;
use crate::snapshot::Snapshots;
use crate::suite::{Case, Filter, Suite, discover};

/// Makes the scenario files in these files and folders the tests of a target with `harness = false`.
///
/// ```no_run
/// harness_scenario::scenario_tests!("tests/scenarios");
/// ```
///
/// Paths start from the crate's folder. Each scenario and mode is a test named `FILE::SCENARIO`, with
/// `::MODE` after it unless that is `session`. An invalid file is a test that fails, and so is a path
/// with no scenario. `INSTA_UPDATE=always` accepts snapshots.
#[macro_export]
macro_rules! scenario_tests {
    ($($path:expr),+ $(,)?) => {
        fn main() -> ::std::process::ExitCode {
            $crate::run_as_tests(&[$(::std::path::PathBuf::from($path)),+], ::std::env::args_os())
        }
    };
}

/// What [`scenario_tests!`](crate::scenario_tests) calls. `command_line` is as for Rust's own test
/// harness, with the program's name first.
pub fn run_as_tests(
    paths: &[PathBuf],
    command_line: impl IntoIterator<Item = OsString>,
) -> ExitCode {
    let arguments = Arguments::from_iter(command_line);
    let mut tests = Tests::default();
    match Runtime::new().map(Arc::new) {
        Ok(runtime) => paths.iter().for_each(|path| tests.add_path(path, &arguments, &runtime)),
        Err(error) => tests.fail("runtime".to_owned(), error.to_string()),
    }
    libtest_mimic::run(&arguments, tests.trials).exit_code()
}

#[derive(Default)]
struct Tests {
    trials: Vec<Trial>,
    names: HashSet<String>,
}

impl Tests {
    fn add_path(&mut self, path: &Path, arguments: &Arguments, runtime: &Arc<Runtime>) {
        let files = match discover(&[path.to_owned()]) {
            Ok(files) if files.is_empty() => {
                return self.fail(name_of(path), format!("no scenario file in {}", path.display()));
            }
            Ok(files) => files,
            Err(error) => return self.fail(name_of(path), error.to_string()),
        };
        // nextest starts a process for each test, which need not read the other files.
        let only = arguments.filter.as_ref().filter(|_| arguments.exact);
        for file in files {
            let prefix = name_of(&file);
            if only.is_some_and(|name| !name.starts_with(&prefix)) {
                continue;
            }
            let suite = Suite::load(&[file], &Filter::default());
            for invalid in suite.invalid {
                self.fail(prefix.clone(), explain(&CaseResult::from(invalid), false));
            }
            for case in suite.cases {
                let mode = Some(case.mode).filter(|mode| *mode != Mode::Session);
                let mode = mode.map(|mode| format!("::{mode}")).unwrap_or_default();
                let name = format!("{prefix}::{}{mode}", one_line(case.scenario.name()).trim());
                let runtime = runtime.clone();
                self.add(name, move || runtime.block_on(run(&case)));
            }
        }
    }

    fn fail(&mut self, name: String, message: String) {
        self.add(name, || Err(message.into()));
    }

    /// nextest knows a test by its name alone, so namesakes are numbered.
    fn add(&mut self, name: String, run: impl FnOnce() -> Result<(), Failed> + Send + 'static) {
        let mut unique = name.clone();
        for number in 2.. {
            if self.names.insert(unique.clone()) {
                break;
            }
            unique = format!("{name} ({number})");
        }
        self.trials.push(Trial::test(unique, run));
    }
}

async fn run(case: &Case) -> Result<(), Failed> {
    let snapshots = match std::env::var("INSTA_UPDATE").as_deref() {
        Ok("always" | "force" | "1") => Snapshots::Update,
        Ok("no") => Snapshots::Keep,
        _ => Snapshots::Propose,
    };
    let options = RunOptions::new().snapshots(snapshots);
    let result = case.scenario.run(case.mode, &case.toolchain().await?, &options).await;
    if result.status == Status::Passed { Ok(()) } else { Err(explain(&result, false).into()) }
}

/// The path without the checkout's place, so that every machine makes the same partitions.
fn name_of(path: &Path) -> String {
    let here = std::env::current_dir().unwrap_or_default();
    let above = here.ancestors().find_map(|above| path.strip_prefix(above).ok());
    let parts = above.unwrap_or(path).components();
    let named: PathBuf = parts.skip_while(|part| !matches!(part, Component::Normal(_))).collect();
    let name = one_line(&harness_core::internal::slashed(named));
    // An empty name, or one like an option, could not be asked for.
    if name.is_empty() || name.starts_with('-') { format!("./{name}") } else { name }
}
