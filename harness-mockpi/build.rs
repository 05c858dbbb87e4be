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
    // A standard library that was built here is named in these.
    let flags = env::var("CARGO_ENCODED_RUSTFLAGS").unwrap_or_default();
    rustc.args(flags.split('\x1f').filter(|flag| flag.starts_with("--sysroot=")));
    // A type check for another system has no linker for it.
    if flags.contains("--cfg=types_only") {
        rustc.arg("--emit=metadata");
    }
    rustc.arg("-o").arg(PathBuf::from(env::var("OUT_DIR")?).join("stand-in.bin"));
    if rustc.status()?.success() { Ok(()) } else { Err("the helper did not compile".into()) }
}
