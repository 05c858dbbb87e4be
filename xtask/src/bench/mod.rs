//! Measures pi-harness beside its baselines in one run, and prints ratios. Linux only.

mod exploring;
mod measure;
mod packages;
mod workload;

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result, ensure};
use harness_process::internal::{ISOLATION_FLAGS, write_file};
use harness_process::{Home, Selection};

use crate::shell::{cargo, command, read, root, run};
use measure::{footprint, median, seconds};

#[derive(clap::Args)]
pub(crate) struct Options {
    /// How many timed runs each median is taken from
    #[arg(long, default_value = "3")]
    runs: std::num::NonZeroUsize,
    /// Measure only these parts
    #[arg(long, value_delimiter = ',')]
    only: Vec<Part>,
}

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
enum Part {
    Suites,
    Packages,
    Typescript,
    Latencies,
    Growth,
    Exploring,
}

struct Bench {
    binary: PathBuf,
    home: Home,
    runs: usize,
    missed: usize,
}

pub(crate) fn run_all(options: &Options) -> Result<()> {
    run(&mut cargo(&[
        "build",
        "--locked",
        "--release",
        "--package",
        "harness-cli",
        "--target-dir",
        "target",
    ]))?;
    let toolchain = crate::client::toolchain(&Selection::new())?;
    let cores = std::thread::available_parallelism()?;
    println!(
        "Pi {}, Node {}, {cores} cores; medians of {} runs",
        toolchain.pi().version,
        toolchain.node().version,
        options.runs
    );
    let binary = root().join("target/release/pi-harness");
    let mut bench =
        Bench { binary, home: Home::new(&toolchain)?, runs: options.runs.get(), missed: 0 };
    let all = <Part as clap::ValueEnum>::value_variants();
    for part in if options.only.is_empty() { all } else { &options.only } {
        match part {
            Part::Suites => bench.suites()?,
            Part::Packages => bench.packages()?,
            Part::Typescript => bench.typescript()?,
            Part::Latencies => bench.latencies()?,
            Part::Growth => bench.growth()?,
            Part::Exploring => bench.exploring()?,
        }
    }
    ensure!(bench.missed == 0, "{} of the targets were missed", bench.missed);
    Ok(())
}

impl Bench {
    fn harness(&self, args: &[&str], path: &Path) -> Command {
        let mut command = command(&self.binary, args);
        command.arg(path);
        command
    }

    fn node(&self, script: &Path, args: &[&str], cwd: &Path) -> Command {
        let mut command = Command::new(&self.home.toolchain().node().path);
        command
            .arg(script)
            .args(args)
            .current_dir(cwd)
            .env_clear()
            .envs(self.home.environment(&[]));
        command
    }

    fn vitest(&self, project: &Path, args: &[&str]) -> Command {
        let mut command = self.node(&project.join("node_modules/vitest/vitest.mjs"), args, project);
        // Nobody's vitest has this by default.
        command.env_remove("NODE_COMPILE_CACHE");
        command
    }

    fn client(&self, project: &Path, args: &[&str]) -> Command {
        let mut command = self.vitest(project, args);
        command.env("PI_HARNESS_CACHE", self.home.toolchain().cache().root());
        command
    }

    /// Runs the commands in turn, so that a change in the machine's load touches them alike.
    /// The first round is not counted: it warms the disk caches.
    fn medians<const N: usize>(&self, mut commands: [(&str, Command); N]) -> Result<[f64; N]> {
        let mut samples = [const { Vec::new() }; N];
        for round in 0..=self.runs {
            for ((_, command), samples) in commands.iter_mut().zip(&mut samples) {
                samples.extend(Some(seconds(command)?).filter(|_| round > 0));
            }
        }
        let medians = samples.map(median);
        commands
            .iter()
            .zip(medians)
            .for_each(|((label, _), median)| println!("{label:<52} {median:8.2} s"));
        Ok(medians)
    }

    fn target(&mut self, label: &str, value: f64, sign: char, bound: f64) {
        let met = if sign == '>' { value > bound } else { value < bound };
        self.missed += usize::from(!met);
        println!(
            "  {label:<50} {value:8.2}   {} (target {sign} {bound:.2})",
            if met { "met" } else { "MISSED" }
        );
    }

    fn exploring(&mut self) -> Result<()> {
        println!("`check --deep` on published packages");
        let reach = exploring::measure(&self.binary, &self.home, self.runs)?;
        self.target("mean line coverage, in percent", reach.percent, '>', 60.0);
        self.target("mean steps", reach.steps, '>', 2000.0);
        self.target("share of planted typos that are found", reach.share_of_typos, '>', 0.89);
        self.target("most memory, in MB", reach.megabytes, '<', 2000.0);
        Ok(())
    }

    fn suites(&mut self) -> Result<()> {
        let folder = self.home.cwd();
        let (hundred, thousand) =
            (workload::scenarios(&folder, 100)?, workload::scenarios(&folder, 1000)?);
        let baseline = workload::vitest(&folder, self.home.toolchain())?;
        let vitest = |args: &[&str]| self.vitest(&baseline, args);
        let mut rust = cargo(&["test", "--quiet", "--test", "workload", "--target-dir"]);
        rust.arg(root().join("target/bench")).current_dir(workload::rust_crate(&folder)?);
        let mut bare = Command::new("/bin/sh");
        bare.args(["-c", "node bare.mjs & node bare.mjs && wait $!"]).current_dir(&baseline);
        bare.env_clear().envs(self.home.environment(&[]));
        let lcov = format!("--coverage={}", folder.join("lcov.info").display());
        let [ours, covered, library, default, shared, floor, tenfold] = self.medians([
            ("100 tests, pi-harness test", self.harness(&["test"], &hundred)),
            ("100 tests, the same with --coverage", self.harness(&["test", &lcov], &hundred)),
            ("100 tests, the Rust API under cargo test", rust),
            ("100 tests, Pi's SDK under vitest", vitest(&["run"])),
            ("100 tests, the same with --no-isolate", vitest(&["run", "--no-isolate"])),
            ("100 tests, a bare SDK loop in two processes", bare),
            ("1,000 tests, pi-harness test", self.harness(&["test"], &thousand)),
        ])?;
        println!("  {:<50} {:8.2}", "vitest / pi-harness", default / ours);
        self.target("pi-harness / the bare loop", ours / floor, '<', 1.15);
        self.target("vitest --no-isolate / pi-harness", shared / ours, '>', 1.0);
        self.target("--coverage / pi-harness", covered / ours, '<', 1.5);
        self.target("Rust API / pi-harness", library / ours, '<', 1.5);
        self.target("1,000 tests / 100 tests", tenfold / ours, '<', 11.0);
        let used = footprint(&mut self.harness(&["test"], &thousand))?;
        self.target("largest host over 1,000 tests, MB", used.host.megabytes, '<', 1000.0);
        self.target("runner over 1,000 tests, MB", used.runner.megabytes, '<', 100.0);
        Ok(())
    }

    fn typescript(&mut self) -> Result<()> {
        let (folder, toolchain) = (self.home.cwd().join("typescript"), self.home.toolchain());
        let baseline = workload::vitest(&folder, toolchain)?;
        let project = workload::client(folder.join("client"), &self.binary, toolchain)?;
        let of_client = |args: &[&str]| self.client(&project, args);
        let [sdk, isolated, in_process, _] = self.medians([
            ("100 tests, Pi's SDK under vitest", self.vitest(&baseline, &["run"])),
            (
                "100 tests, startPi with the plug-in",
                of_client(&["run", "--config=shared.config.mjs", "isolated"]),
            ),
            ("100 tests, createTestSession", of_client(&["run", "in-process"])),
            ("100 empty tests under vitest", of_client(&["run", "empty"])),
        ])?;
        self.target("SDK / startPi", sdk / isolated, '>', 1.6);
        self.target("createTestSession / SDK", in_process / sdk, '<', 1.25);
        Ok(())
    }

    fn packages(&mut self) -> Result<()> {
        let (mut product, mut of_start_pi) = (1.0, 1.0);
        let project = workload::client(
            self.home.cwd().join("packages"),
            &self.binary,
            self.home.toolchain(),
        )?;
        for (name, version) in packages::PACKAGES {
            let toolchain = self.home.toolchain();
            let package = packages::install(name, version, toolchain)?;
            let folder = packages::tests(self.home.cwd().join(name), &package, toolchain)?;
            packages::start_pi_tests(&project, &package)?;
            let [ours, start_pi, vitest] = self.medians([
                (&format!("40 tests of {name}, pi-harness test"), self.harness(&["test"], &folder)),
                (
                    "the same with startPi and the plug-in",
                    self.client(&project, &["run", "--config=shared.config.mjs", "package-"]),
                ),
                ("the same on Pi's SDK under vitest", self.vitest(&folder, &["run"])),
            ])?;
            self.target("vitest / pi-harness", vitest / ours, '>', 1.3);
            println!("  {:<50} {:8.2}", "vitest / startPi", vitest / start_pi);
            product *= vitest / ours;
            of_start_pi *= vitest / start_pi;
        }
        let mean = |product: f64| product.powf(1.0 / packages::PACKAGES.len() as f64);
        self.target("geometric mean of vitest / pi-harness", mean(product), '>', 2.5);
        self.target("geometric mean of vitest / startPi", mean(of_start_pi), '>', 2.0);
        Ok(())
    }

    fn latencies(&mut self) -> Result<()> {
        let (folder, pi) = (self.home.cwd(), self.home.toolchain().pi().clone());
        let [todo, gate] = ["todo.ts", "permission-gate.ts"].map(|name| pi.example(name));
        let mut cold = self.node(&pi.cli(), &["--mode", "rpc"], &folder);
        cold.args(ISOLATION_FLAGS).arg("-e").arg(todo).arg("-e").arg(gate);
        let check = self.harness(&["check"], &workload::package(&folder)?);
        let (name, version) = packages::PACKAGES[0];
        let largest = packages::install(name, version, self.home.toolchain())?;
        let mut survey = self.node(&root().join("harness-compat/js/survey.mjs"), &[], &folder);
        survey.args([crate::lint::npm_tools()?, pi.dir.clone(), largest, pi.sdk()]);
        let [cold, check, survey] = self.medians([
            ("a cold start of Pi", cold),
            ("pi-harness check on a sound package", check),
            (&format!("the rule pi-api on {name}"), survey),
        ])?;
        self.target("check / cold start", check / cold, '<', 8.0);
        self.target("pi-api / cold start", survey / cold, '<', 8.0);

        let (watched, source) =
            (folder.join("watched"), fs::read_to_string(root().join("examples/gate/gate.ts"))?);
        let mut scenario = workload::scenario("watched");
        scenario["extensions"][1] = "gate.ts".into();
        write_file(&watched.join("a.pi.json"), scenario.to_string())?;
        write_file(&watched.join("gate.ts"), &source)?;
        let edits: Vec<_> = (0..2 * self.runs + 1)
            .map(|edit| format!("{source}export const edit = {edit};\n"))
            .collect();
        let verdict = median(measure::watch(
            &mut self.harness(&["test", "--watch"], &watched),
            &watched.join("gate.ts"),
            &edits,
        )?);
        println!("{:<52} {verdict:8.2} s", "--watch, from saving an extension to the verdict");
        self.target("watch / cold start", verdict / cold, '<', 1.0 / 3.0);

        let printed = read(&mut cargo(&[
            "run",
            "--quiet",
            "--locked",
            "--package",
            "harness-mockpi",
            "--example",
            "startup",
        ]))?;
        let fake = serde_json::from_str::<serde_json::Value>(&printed)?["fakePiMs"]
            .as_f64()
            .context("no fakePiMs")?;
        self.target("a spawn of the fake pi, ms", fake, '<', 10.0);
        Ok(())
    }

    fn growth(&mut self) -> Result<()> {
        let folder = self.home.cwd();
        println!(
            "{:<24} {:>12} {:>12} {:>12} {:>12}",
            "", "runner CPU s", "runner MB", "Node CPU s", "Node MB"
        );
        for (label, file) in [
            ("100 turns", workload::long_script(&folder, 100)?),
            ("1,000 turns", workload::long_script(&folder, 1000)?),
            ("a 1 MB result", workload::large_result(&folder, 1)?),
            ("a 10 MB result", workload::large_result(&folder, 10)?),
        ] {
            let used = footprint(&mut self.harness(&["test"], &file))?;
            let [runner, host] = [used.runner, used.host]
                .map(|usage| format!("{:12.2} {:12.0}", usage.cpu_seconds, usage.megabytes));
            println!("{label:<24} {runner} {host}");
        }
        let project = workload::client(folder.join("growth"), &self.binary, self.home.toolchain())?;
        fs::copy(root().join("xtask/bench/long-test.mjs"), project.join("long-test.mjs"))?;
        let mut long_test = self.node(Path::new("long-test.mjs"), &[], &project);
        let peaks = read(long_test.env("PI_HARNESS_CACHE", self.home.toolchain().cache().root()))?;
        let [engine, test]: [f64; 2] = serde_json::from_str(&peaks)?;
        self.target("2,000 turns of startPi and close(), engine MB", engine, '<', 400.0);
        self.target("the same, the test's process MB", test, '<', 400.0);
        Ok(())
    }
}
