//! Walks the process tree. The supervisor includes this file too, so it uses std alone.

use std::fs;

/// Every process below `root`.
pub(crate) fn descendants(root: u32) -> Vec<u32> {
    let table = (!has_children_files()).then(parent_table);
    let mut found = vec![root];
    let mut next = 0;
    while let Some(&parent) = found.get(next) {
        match &table {
            Some(table) => {
                found.extend(table.iter().filter(|row| row.1 == parent).map(|row| row.0))
            }
            None => found.extend(children(parent)),
        }
        next += 1;
    }
    found.split_off(1)
}

/// Most Linux kernels list a thread's children, which spares a walk over all processes.
fn has_children_files() -> bool {
    fs::exists("/proc/thread-self/children").unwrap_or(false)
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

/// Each process with its parent.
#[cfg(target_os = "linux")]
fn parent_table() -> Vec<(u32, u32)> {
    let row = |entry: fs::DirEntry| {
        let pid = entry.file_name().to_str()?.parse().ok()?;
        let stat = fs::read(entry.path().join("stat")).ok()?;
        let parent = numbers(String::from_utf8_lossy(&stat).rsplit_once(')')?.1).next()?;
        Some((pid, parent))
    };
    fs::read_dir("/proc").into_iter().flatten().flatten().filter_map(row).collect()
}

/// Each process with its parent.
#[cfg(not(target_os = "linux"))]
fn parent_table() -> Vec<(u32, u32)> {
    use std::process::{Command, Stdio};
    let ps =
        Command::new("/bin/ps").args(["-A", "-o", "pid=,ppid="]).stdout(Stdio::piped()).spawn();
    let Ok(ps) = ps else { return Vec::new() };
    let own = ps.id();
    let listing = ps.wait_with_output().map(|output| output.stdout).unwrap_or_default();
    let row = |line: &str| Some((numbers(line).next()?, numbers(line).nth(1)?));
    String::from_utf8_lossy(&listing).lines().filter_map(row).filter(|row| row.0 != own).collect()
}
