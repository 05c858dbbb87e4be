//! Walks the process tree. The supervisor includes this file too, so it uses std alone.

use std::fs;
use std::process::{Command, Stdio};

/// Where the system's processes are looked up.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Tree {
    /// `/proc`, with a subreaper that keeps orphans in the tree.
    Linux,
    /// `ps`, which every Unix has. An orphan leaves the tree.
    Portable,
}

/// A live process, as `ps` or `/proc` lists it.
pub(crate) struct Row {
    pub(crate) pid: u32,
    pub(crate) parent: u32,
}

impl Tree {
    /// Every process below `root`.
    pub(crate) fn descendants(self, root: u32) -> Vec<u32> {
        // Most Linux kernels list a thread's children, which spares a walk over all processes.
        let lists_children =
            self == Self::Linux && fs::exists("/proc/thread-self/children").unwrap_or(false);
        let table = (!lists_children).then(|| self.table());
        let (mut found, mut next) = (vec![root], 0);
        while let Some(&parent) = found.get(next) {
            match &table {
                Some(table) => {
                    found.extend(table.iter().filter(|row| row.parent == parent).map(|row| row.pid))
                }
                None => found.extend(children(parent)),
            }
            next += 1;
        }
        found.split_off(1)
    }

    pub(crate) fn table(self) -> Vec<Row> {
        match self {
            Self::Linux => from_proc(),
            Self::Portable => from_ps(),
        }
    }
}

fn children(parent: u32) -> Vec<u32> {
    let threads = fs::read_dir(format!("/proc/{parent}/task")).into_iter().flatten().flatten();
    let lists =
        threads.filter_map(|thread| fs::read_to_string(thread.path().join("children")).ok());
    lists.flat_map(|list| numbers(&list).collect::<Vec<_>>()).collect()
}

fn numbers(text: &str) -> impl Iterator<Item = u32> {
    text.split_whitespace().filter_map(|word| word.parse().ok())
}

fn from_proc() -> Vec<Row> {
    let row = |entry: fs::DirEntry| {
        let pid = entry.file_name().to_str()?.parse().ok()?;
        let stat = fs::read(entry.path().join("stat")).ok()?;
        let parent = numbers(String::from_utf8_lossy(&stat).rsplit_once(')')?.1).next()?;
        Some(Row { pid, parent })
    };
    fs::read_dir("/proc").into_iter().flatten().flatten().filter_map(row).collect()
}

fn from_ps() -> Vec<Row> {
    let mut ps = Command::new("/bin/ps");
    ps.args(["-A", "-o", "pid=,ppid=,stat="])
        .env_clear()
        .stdin(Stdio::null())
        .stderr(Stdio::null());
    let Ok(ps) = ps.stdout(Stdio::piped()).spawn() else { return Vec::new() };
    let own = ps.id();
    let listing = ps.wait_with_output().map(|output| output.stdout).unwrap_or_default();
    let row = |line: &str| Some(Row { pid: numbers(line).next()?, parent: numbers(line).nth(1)? });
    let listing = String::from_utf8_lossy(&listing);
    listing
        .lines()
        .filter(|line| !line.contains('Z'))
        .filter_map(row)
        .filter(|row| row.pid != own)
        .collect()
}
