//! Prints the median milliseconds of a call of the fake `pi` and of `true`, as one JSON object.

use std::error::Error;
use std::path::Path;
use std::process::Command;
use std::time::Instant;

use harness_mockpi::{MockPi, PiReply, json};

const RUNS: usize = 201;

fn main() -> Result<(), Box<dyn Error>> {
    let pi = MockPi::new()?;
    pi.on_call(PiReply::output("Done."));
    // macOS has only the second.
    let floor = if Path::new("/bin/true").exists() { "/bin/true" } else { "/usr/bin/true" };
    let (fake, floor) = (median(&pi.path())?, median(Path::new(floor))?);
    pi.verify()?;
    println!("{}", json!({ "fakePiMs": fake, "trueMs": floor, "runs": RUNS }));
    Ok(())
}

fn median(program: &Path) -> Result<f64, Box<dyn Error>> {
    let mut times = Vec::new();
    for _ in 0..RUNS {
        let start = Instant::now();
        let output = Command::new(program).args(["--mode", "json", "-p", "Task"]).output()?;
        times.push(start.elapsed());
        if !output.status.success() {
            return Err(format!("{} failed: {output:?}", program.display()).into());
        }
    }
    times.sort();
    Ok(times[RUNS / 2].as_micros() as f64 / 1000.0)
}
