//! Reads `package.json`, and finds the entries of its `pi` manifest that lead nowhere.
//!
//! What loads is for Pi to decide. Pi says nothing about an entry that does not exist, so that one
//! question is answered here.

use std::io::ErrorKind;
use std::path::{Component, Path, PathBuf};

use globset::GlobBuilder;
use harness_check::internal::{Cause, Gap};
use harness_core::{Failure, FailureKind};
use ignore::WalkBuilder;
use serde_json::{Map, Value};

const FIELDS: [&str; 4] = ["extensions", "skills", "prompts", "themes"];

pub(crate) struct Manifest(Map<String, Value>);

impl Manifest {
    pub(crate) fn read(folder: &Path) -> Result<Self, Failure> {
        let path = folder.join("package.json");
        let parsed = match std::fs::read_to_string(&path) {
            Err(error) if error.kind() == ErrorKind::NotFound => {
                let message =
                    format!("{} has no package.json, so it is no package", folder.display());
                return Err(FailureKind::Invalid.because(message));
            }
            Err(error) => Err(error.to_string()),
            Ok(text) => serde_json::from_str(text.trim_start_matches('\u{feff}'))
                .map_err(|error| error.to_string()),
        };
        parsed.map(Self).map_err(|error| {
            FailureKind::Invalid.because(format!("cannot read {}: {error}", path.display()))
        })
    }

    pub(crate) fn version(&self) -> &str {
        self.0.get("version").and_then(Value::as_str).unwrap_or_default()
    }

    pub(crate) fn name(&self) -> Option<&str> {
        self.0.get("name")?.as_str()
    }

    pub(crate) fn package_manager(&self) -> Option<&str> {
        self.0.get("packageManager")?.as_str()
    }

    pub(crate) fn has_workspaces(&self) -> bool {
        self.0.contains_key("workspaces")
    }

    pub(crate) fn is_private(&self) -> bool {
        self.0.get("private") == Some(&Value::Bool(true))
    }

    /// The dependencies that users get, and whose ranges start with `protocol`.
    pub(crate) fn dependencies_by(&self, protocol: &str) -> Vec<String> {
        let lists = ["dependencies", "optionalDependencies"]
            .into_iter()
            .filter_map(|key| self.0.get(key)?.as_object());
        lists
            .flatten()
            .filter(|(_, range)| range.as_str().is_some_and(|range| range.starts_with(protocol)))
            .map(|(name, _)| name.clone())
            .collect()
    }

    /// The names under `dependencies` or a like key.
    pub(crate) fn names_in(&self, key: &str) -> Vec<String> {
        self.0
            .get(key)
            .and_then(Value::as_object)
            .into_iter()
            .flat_map(Map::keys)
            .cloned()
            .collect()
    }

    pub(crate) fn has_files(&self) -> bool {
        self.0.contains_key("files")
    }

    fn field(&self, name: &str) -> Option<&Value> {
        self.0.get("pi")?.get(name).filter(|value| !value.is_null())
    }

    /// The entries of `pi.extensions`.
    pub(crate) fn extensions(&self) -> Vec<String> {
        self.field("extensions").and_then(strings).unwrap_or_default()
    }

    /// The entries that are missing from the copy in `installed`, which was packed from `source`.
    pub(crate) fn gaps(&self, installed: &Path, source: Option<&Path>) -> Vec<Gap> {
        let cause = |entry: &str| match source {
            _ if Path::new(entry).is_absolute() => Some(Cause::Outside),
            _ if exists(installed, entry) => None,
            _ if normalise(entry).starts_with("..") => Some(Cause::Outside),
            Some(source) if exists(source, entry) && self.has_files() => {
                Some(Cause::LeftOutByFiles)
            }
            Some(source) if exists(source, entry) => Some(Cause::Ignored),
            _ => Some(Cause::Absent),
        };
        let mut gaps = Vec::new();
        for (name, value) in FIELDS.iter().filter_map(|name| Some((name, self.field(name)?))) {
            let gap = |entry, cause| Gap { field: Some(format!("pi.{name}")), entry, cause };
            let Some(entries) = strings(value) else {
                gaps.push(gap(value.to_string(), Cause::Malformed));
                continue;
            };
            // These filter what the other entries found.
            let paths = entries.iter().filter(|entry| !entry.starts_with(['!', '+', '-']));
            gaps.extend(paths.filter_map(|entry| Some(gap(entry.clone(), cause(entry)?))));
        }
        let lists_nothing = FIELDS.iter().all(|name| self.field(name).is_none());
        for folder in FIELDS.iter().filter(|_| lists_nothing) {
            let cause = match cause(folder) {
                None if self.0.get("pi").is_some_and(Value::is_object) => Some(Cause::Unlisted),
                cause => cause.filter(|cause| *cause != Cause::Absent),
            };
            gaps.extend(cause.map(|cause| Gap { field: None, entry: format!("{folder}/"), cause }));
        }
        gaps
    }
}

/// The files in `source` that the copy in `installed` lacks.
pub(crate) fn left_out(installed: &Path, source: &Path) -> Vec<PathBuf> {
    let mut walk = WalkBuilder::new(source);
    walk.standard_filters(false).hidden(true).sort_by_file_path(Path::cmp);
    let all = walk.filter_entry(|entry| entry.file_name() != "node_modules").build().flatten();
    let files = all.filter(|entry| entry.path().is_file());
    let names = files.filter_map(|file| Some(file.path().strip_prefix(source).ok()?.to_owned()));
    names.filter(|name| !installed.join(name).exists()).collect()
}

fn strings(value: &Value) -> Option<Vec<String>> {
    serde_json::from_value(value.clone()).ok()
}

fn normalise(entry: &str) -> PathBuf {
    Path::new(entry).components().filter(|part| *part != Component::CurDir).collect()
}

/// Whether `entry`, a path or a glob, names anything under `root`.
fn exists(root: &Path, entry: &str) -> bool {
    let is_glob = |text: &str| text.contains(['*', '?']);
    if !is_glob(entry) {
        return root.join(entry).exists();
    }
    let pattern = normalise(entry);
    let glob = GlobBuilder::new(&pattern.to_string_lossy()).literal_separator(true).build();
    // Node's globs have forms, such as `@(a|b)`, that ours lack. In doubt there is no finding.
    let Some(glob) = glob.ok().filter(|_| !entry.contains('(')) else { return true };
    let glob = glob.compile_matcher();
    let is_plain = |part: &&std::ffi::OsStr| !part.to_string_lossy().contains(['*', '?', '[', '{']);
    let start = root.join(pattern.iter().take_while(is_plain).collect::<PathBuf>());
    let mut files = WalkBuilder::new(start).standard_filters(false).hidden(true).build().flatten();
    files.any(|file| file.path().strip_prefix(root).is_ok_and(|path| glob.is_match(path)))
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn gaps(manifest: Value, packed: &[&str], left_out: &[&str]) -> Vec<(String, Cause)> {
        let root = tempfile::tempdir().unwrap();
        let (installed, source) = (root.path().join("a/installed"), root.path().join("b/source"));
        let files = packed.iter().map(|file| installed.join(file));
        for file in files.chain(packed.iter().chain(left_out).map(|file| source.join(file))) {
            harness_process::internal::write_file(&file, "").unwrap();
        }
        let manifest = Manifest(serde_json::from_value(manifest).unwrap());
        let gaps = manifest.gaps(&installed, Some(&source));
        gaps.into_iter().map(|gap| (gap.entry, gap.cause)).collect()
    }

    #[test]
    fn files_folders_globs_and_filters_that_lead_somewhere_are_no_gap() {
        let pi = json!({
            "extensions": ["./src/a.ts", "src/*.{ts,js}", "**/a.?s", "!src/old.ts", "src/@(a|b).*"],
            "skills": ["./skills/", "./skills/*", "skills/**"],
            "image": "gone.png",
        });
        assert_eq!(gaps(json!({ "pi": pi }), &["src/a.ts", "skills/x/SKILL.md"], &[]), []);
    }

    #[test]
    fn each_gap_gets_its_cause() {
        let pi = json!({
            "extensions": ["a.ts", "b.ts", "c.ts", "../outside.ts"],
            "skills": "./skills",
            "prompts": ["*.md"],
        });
        let found =
            gaps(json!({ "files": ["a.ts"], "pi": pi }), &["a.ts", "x/y.md"], &["b.ts", "p.md"]);
        let expected = [
            ("b.ts", Cause::LeftOutByFiles),
            ("c.ts", Cause::Absent),
            ("../outside.ts", Cause::Outside),
            ("\"./skills\"", Cause::Malformed),
            ("*.md", Cause::LeftOutByFiles),
        ];
        assert_eq!(found, expected.map(|(entry, cause)| (entry.to_owned(), cause)));
    }

    #[test]
    fn a_conventional_folder_is_a_gap_if_it_was_left_out_or_an_empty_manifest_hides_it() {
        assert_eq!(gaps(json!({}), &["skills/x/SKILL.md"], &[]), []);
        let found = gaps(json!({}), &["skills/x/SKILL.md"], &["extensions/a.ts"]);
        assert_eq!(found, [("extensions/".to_owned(), Cause::Ignored)]);
        let found =
            gaps(json!({ "files": ["extensions"] }), &["extensions/a.ts"], &["themes/a.json"]);
        assert_eq!(found, [("themes/".to_owned(), Cause::LeftOutByFiles)]);
        let found = gaps(json!({ "pi": { "image": "a.png" } }), &["extensions/a.ts"], &[]);
        assert_eq!(found, [("extensions/".to_owned(), Cause::Unlisted)]);
    }
}
