//! Times commands, and reads their memory and CPU time from `/proc`.

use std::io::{BufRead, BufReader};
use std::path::Path;
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};
use std::{fs, thread};

use anyhow::{Context, Result, ensure};

const SAMPLE_EVERY: Duration = Duration::from_millis(10);
const TICKS_A_SECOND: f64 = 100.0;

pub(super) fn median(mut samples: Vec<f64>) -> f64 {
    samples.sort_by(f64::total_cmp);
    samples[samples.len() / 2]
}

/// Wall-clock seconds. A command that fails has measured nothing.
pub(super) fn seconds(command: &mut Command) -> Result<f64> {
    let started = Instant::now();
    let output = command
        .stdin(Stdio::null())
        .output()
        .with_context(|| format!("cannot start {command:?}"))?;
    let elapsed = started.elapsed().as_secs_f64();
    let printed = String::from_utf8_lossy(&[output.stdout, output.stderr].concat()).into_owned();
    ensure!(output.status.success(), "{command:?} failed:\n{printed}");
    Ok(elapsed)
}

/// The most that a process was seen to use.
#[derive(Clone, Copy, Default)]
pub(super) struct Usage {
    pub(super) megabytes: f64,
    pub(super) cpu_seconds: f64,
}

impl Usage {
    fn include(&mut self, pid: u32) -> Option<()> {
        let status = fs::read_to_string(format!("/proc/{pid}/status")).ok()?;
        let kibibytes: f64 =
            status.split_once("VmHWM:")?.1.split_whitespace().next()?.parse().ok()?;
        let stat = fs::read_to_string(format!("/proc/{pid}/stat")).ok()?;
        let ticks: f64 = stat
            .rsplit_once(')')?
            .1
            .split_whitespace()
            .skip(11)
            .take(2)
            .flat_map(str::parse::<f64>)
            .sum();
        self.megabytes = self.megabytes.max(kibibytes * 1024e-6);
        self.cpu_seconds = self.cpu_seconds.max(ticks / TICKS_A_SECOND);
        Some(())
    }
}

pub(super) struct Footprint {
    pub(super) runner: Usage,
    /// The largest of the Node processes.
    pub(super) host: Usage,
}

pub(super) fn footprint(command: &mut Command) -> Result<Footprint> {
    let mut child = command.stdout(Stdio::null()).spawn()?;
    let (mut runner, mut host) = (Usage::default(), Usage::default());
    loop {
        runner.include(child.id());
        let mut below = children(child.id());
        while let Some(pid) = below.pop() {
            host.include(pid);
            below.extend(children(pid));
        }
        if let Some(status) = child.try_wait()? {
            ensure!(
                status.success() && host.megabytes > 0.0,
                "{command:?} failed, or /proc lists no children"
            );
            return Ok(Footprint { runner, host });
        }
        thread::sleep(SAMPLE_EVERY);
    }
}

pub(super) fn children(pid: u32) -> Vec<u32> {
    let threads = fs::read_dir(format!("/proc/{pid}/task")).into_iter().flatten().flatten();
    let lists: String =
        threads.flat_map(|thread| fs::read_to_string(thread.path().join("children"))).collect();
    lists.split_whitespace().flat_map(str::parse).collect()
}

/// Seconds from saving `file` to the watcher's verdict, for each of `edits`.
pub(super) fn watch(command: &mut Command, file: &Path, edits: &[String]) -> Result<Vec<f64>> {
    let mut child =
        command.stdin(Stdio::null()).stdout(Stdio::piped()).stderr(Stdio::null()).spawn()?;
    let lines =
        BufReader::new(child.stdout.take().context("no pipe")?).lines().map_while(Result::ok);
    let mut verdicts = lines.filter(|line| line.starts_with("PASS") || line.starts_with("FAIL"));
    let mut passed = || {
        verdicts
            .next()
            .filter(|line| line.starts_with("PASS"))
            .context("the watched scenario did not pass")
    };
    let samples = passed().and_then(|_| {
        let samples = edits.iter().map(|edit| {
            // Nobody saves again within a moment of the last verdict.
            thread::sleep(Duration::from_millis(500));
            let started = Instant::now();
            fs::write(file, edit)?;
            passed().map(|_| started.elapsed().as_secs_f64())
        });
        samples.collect()
    });
    child.kill()?;
    child.wait()?;
    samples
}
