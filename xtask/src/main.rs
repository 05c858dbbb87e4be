//! The project's own tasks: `cargo xtask --help`.

mod bench;
mod ci;
#[cfg(test)]
mod circles;
mod client;
mod cross;
mod dist;
mod lanes;
mod latest;
mod lint;
mod partition;
mod platform;
mod release;
mod second_pi;
mod shell;
mod suites;
mod windows;

use std::process::ExitCode;

use clap::Parser;

#[derive(Parser)]
#[command(bin_name = "cargo xtask")]
enum Task {
    /// Run the unit suite, which needs no Node and no network
    Test,
    /// Run the suite that starts the real Pi, on each supported version
    Acceptance(suites::Acceptance),
    /// Run that suite on the latest Pi and the latest Node
    Latest,
    /// Run rustfmt, clippy, rustdoc, and the JavaScript lint and type check
    Lint,
    /// Run only the tests of the TypeScript client, which are a part of `acceptance`
    Client(suites::Versions),
    /// Build the npm packages: `pi-harness`, and this platform's binary
    Dist(dist::Options),
    /// Draw the README's picture again, from a real run
    Picture,
    /// On Linux, build the binary and its npm package for Apple silicon
    Cross,
    /// On Linux, as root, build for Windows and run the suites under Wine
    Windows(windows::Options),
    /// Write programs that use all of a released commit's Rust and TypeScript API, which must then keep compiling
    Freeze(release::Options),
    /// Run the lints and both suites
    Ci,
    /// Measure speed and memory beside the baselines, and print ratios
    Bench(bench::Options),
}

fn main() -> ExitCode {
    // The failed tool has said what is wrong, so a backtrace of ours would only bury it.
    run(Task::parse())
        .inspect_err(|error| eprintln!("error: {error:#}"))
        .map_or(ExitCode::FAILURE, |()| ExitCode::SUCCESS)
}

fn run(task: Task) -> anyhow::Result<()> {
    match task {
        Task::Test => suites::unit(),
        Task::Acceptance(options) => suites::acceptance(&options),
        Task::Bench(options) => bench::run_all(&options),
        Task::Client(versions) => client::test(&versions.chosen()),
        Task::Cross => cross::run(),
        Task::Freeze(options) => release::freeze(&options),
        Task::Latest => latest::acceptance(),
        Task::Lint => lint::all().and_then(|()| windows::lint()),
        Task::Dist(options) => dist::run(options),
        Task::Picture => suites::picture(),
        Task::Windows(options) => windows::run(&options),
        Task::Ci => ci::run(),
    }
}
