//! The public items of all the crates, from rustdoc's JSON.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::Path;

use anyhow::{Context, Result};
use rustdoc_types::{Crate, Id, Item, ItemEnum};

/// The path at which an item is defined, which may be private.
type Definition = Vec<String>;

pub(super) struct Index {
    crates: BTreeMap<String, Crate>,
    /// Every path that a user can write.
    pub(super) paths: BTreeSet<String>,
    /// One of those for each of our items.
    names: BTreeMap<Definition, String>,
}

impl Index {
    pub(super) fn read(folder: &Path) -> Result<Self> {
        let mut crates = BTreeMap::new();
        for entry in fs::read_dir(folder)? {
            let file = entry?.path();
            let name = file.file_name().unwrap_or_default().to_string_lossy();
            if let Some(name) =
                name.strip_suffix(".json").filter(|name| name.starts_with("harness"))
            {
                let documented = serde_json::from_slice(&fs::read(&file)?)
                    .context("rustdoc-types must have the version of this toolchain's JSON")?;
                crates.insert(name.to_owned(), documented);
            }
        }
        let mut index = Self { crates, paths: BTreeSet::new(), names: BTreeMap::new() };
        let mut found = Vec::new();
        for (name, within) in &index.crates {
            index.walk(within, &within.index[&within.root], name, &mut found);
        }
        for (path, definition) in found {
            index.names.entry(definition).or_insert_with(|| path.clone());
            index.paths.insert(path);
        }
        Ok(index)
    }

    /// Each of our items once, with a public path to it.
    pub(super) fn items(&self) -> impl Iterator<Item = (&str, &Crate, &Item)> {
        self.names.iter().filter_map(|(definition, name)| {
            self.find(definition).map(|(within, item)| (name.as_str(), within, item))
        })
    }

    /// How a user names what `id` stands for, if a user can.
    pub(super) fn name(&self, within: &Crate, id: Id) -> Option<String> {
        let definition = &within.paths.get(&id)?.path;
        match definition.iter().map(String::as_str).collect::<Vec<_>>()[..] {
            [home, ..] if home.starts_with("harness") => self.names.get(definition).cloned(),
            ["std" | "core" | "alloc", module, .., last] => Some(format!("std::{module}::{last}")),
            ["serde_core", "de", last] => Some(format!("serde::de::{last}")),
            ["serde_core", .., last] => Some(format!("serde::{last}")),
            ["serde_json", "raw", last] => Some(format!("serde_json::value::{last}")),
            [home, .., last] => Some(format!("{home}::{last}")),
            _ => None,
        }
    }

    fn find(&self, definition: &Definition) -> Option<(&Crate, &Item)> {
        let within = self.crates.get(definition.first()?)?;
        let mut ids = within.paths.iter().filter(|(_, summary)| summary.path == *definition);
        Some((within, ids.find_map(|(id, _)| within.index.get(id))?))
    }

    fn walk(&self, within: &Crate, module: &Item, at: &str, found: &mut Vec<(String, Definition)>) {
        let ItemEnum::Module(module) = &module.inner else { return };
        for item in module.items.iter().filter_map(|id| within.index.get(id)) {
            let (name, id) = match &item.inner {
                ItemEnum::Use(import) => ((!import.is_glob).then_some(&import.name), import.id),
                _ if item.name.is_none() => continue,
                _ => (item.name.as_ref(), Some(item.id)),
            };
            let Some(summary) = id.and_then(|id| within.paths.get(&id)) else { continue };
            let path = name.map_or(at.to_owned(), |name| format!("{at}::{name}"));
            if let Some((home, target)) = self.find(&summary.path) {
                self.walk(home, target, &path, found);
            }
            found.extend(name.map(|_| (path, summary.path.clone())));
        }
    }
}
