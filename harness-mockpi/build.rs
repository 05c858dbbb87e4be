//! Compiles the helper, which the library embeds so that it works as a plain dependency.

use std::env;
use std::error::Error;
use std::path::PathBuf;
use std::process::Command;

fn main() -> Result<(), Box<dyn Error>> {
    println!("cargo::rerun-if-changed=helper");
    println!("cargo::rerun-if-changed=src/wire.rs");
    let mut rustc = Command::new(env::var("RUSTC")?);
    rustc.args(["helper/main.rs", "--crate-name=stand_in", "--edition=2024", "--target"]);
    rustc.arg(env::var("TARGET")?).args(["-Copt-level=s", "-Cpanic=abort", "-Cstrip=symbols"]);
    if let Ok(linker) = env::var("RUSTC_LINKER") {
        rustc.arg(format!("-Clinker={linker}"));
    }
    if env::var("CARGO_CFG_TARGET_FEATURE").is_ok_and(|features| features.contains("crt-static")) {
        rustc.arg("-Ctarget-feature=+crt-static");
    }
    rustc.arg("-o").arg(PathBuf::from(env::var("OUT_DIR")?).join("stand-in"));
    if rustc.status()?.success() { Ok(()) } else { Err("the helper did not compile".into()) }
}
