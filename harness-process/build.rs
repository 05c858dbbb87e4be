//! Compiles the supervisor, which the library embeds so that it works as a plain dependency. Windows needs none.

use std::env;
use std::error::Error;
use std::path::PathBuf;
use std::process::Command;

fn main() -> Result<(), Box<dyn Error>> {
    println!("cargo::rerun-if-changed=supervisor");
    println!("cargo::rerun-if-changed=src/platform");
    let family = env::var("CARGO_CFG_TARGET_FAMILY")?;
    println!("cargo::metadata=platform={}/src/platform/{family}", env::var("CARGO_MANIFEST_DIR")?);
    if family == "windows" {
        return Ok(());
    }
    let mut rustc = Command::new(env::var("RUSTC")?);
    rustc.args(["supervisor/main.rs", "--crate-name=supervisor", "--edition=2024", "--target"]);
    rustc.arg(env::var("TARGET")?).args(["-Copt-level=s", "-Cpanic=abort", "-Cstrip=symbols"]);
    if let Ok(linker) = env::var("RUSTC_LINKER") {
        rustc.arg(format!("-Clinker={linker}"));
    }
    if env::var("CARGO_CFG_TARGET_FEATURE").is_ok_and(|features| features.contains("crt-static")) {
        rustc.arg("-Ctarget-feature=+crt-static");
    }
    rustc.arg("-o").arg(PathBuf::from(env::var("OUT_DIR")?).join("supervisor"));
    if rustc.status()?.success() { Ok(()) } else { Err("the supervisor did not compile".into()) }
}
