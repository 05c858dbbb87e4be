//! The acceptance suite on whatever was published last, which CI's pinned versions would never meet.

use anyhow::{Context, Result};

use crate::shell::{cargo, command, read, run};

pub(crate) fn acceptance() -> Result<()> {
    let latest = |package| read(&mut command("npm", &["view", package, "version"]));
    let (pi, node) = (latest("@earendil-works/pi-coding-agent")?, latest("node")?);
    let (major, _) = node.split_once('.').context("npm gave no version of Node")?;
    eprintln!("# The latest Pi, {}, on the latest Node, {major}", pi.trim());
    run(cargo(&["xtask", "acceptance", "--pi", pi.trim()]).env("PI_HARNESS_NODE", major))
}
