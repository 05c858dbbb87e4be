//! Finds a folder's extension.

use std::fs;
use std::path::{Path, PathBuf};

use harness_process::internal::{Context, RealPath};

use crate::commands::manifest::manifest;
use crate::commands::paths::relative;
use crate::exit::Fatal;

const USUAL_STEMS: [&str; 4] = ["index", "src/index", "extension", "src/extension"];
const ENDINGS: [&str; 4] = ["ts", "js", "mts", "mjs"];
/// Where a lone module is taken to be the extension.
const USUAL_FOLDERS: [&str; 3] = [".", "src", ".pi/extensions"];

/// The real path of what Pi should load for `given`: a file, or a package's folder.
pub(super) fn extension(given: &Path) -> Result<PathBuf, Fatal> {
    let path = given.real().cannot("find the extension", given)?;
    if !path.is_dir() {
        return Ok(path);
    }
    let manifest = manifest(&path)?;
    if manifest["pi"]["extensions"].as_array().is_some_and(|listed| !listed.is_empty())
        || path.join("extensions").is_dir()
    {
        return Ok(path);
    }
    let usual = USUAL_STEMS.iter().flat_map(|stem| ENDINGS.map(|end| format!("{stem}.{end}")));
    let mut usual = usual.chain(manifest["main"].as_str().map(str::to_owned));
    if let Some(file) =
        usual.find_map(|name| path.join(name).real().ok().filter(|file| file.is_file()))
    {
        return Ok(file);
    }
    let mut modules: Vec<_> =
        USUAL_FOLDERS.iter().flat_map(|folder| modules_in(&path.join(folder))).collect();
    modules.sort();
    let names: Vec<_> = modules.iter().map(|file| relative(file, &path)).collect();
    let found = match &modules[..] {
        [only] => return Ok(only.clone()),
        [] => "no `pi.extensions` in a package.json, no index.ts and no other module".to_owned(),
        _ => format!("several modules ({})", names.join(", ")),
    };
    Err(format!(
        "cannot tell which extension to test: {} has {found}; name one, as in `pi-harness init src/gate.ts`",
        path.display()
    )
    .into())
}

fn modules_in(folder: &Path) -> impl Iterator<Item = PathBuf> + use<> {
    let entries = fs::read_dir(folder).into_iter().flatten().flatten();
    entries.filter_map(|entry| entry.path().real().ok()).filter(|file| {
        let stem = Path::new(file.file_stem().unwrap_or_default());
        // As in `gate.test.ts`, `types.d.ts` and `vitest.config.ts`.
        let is_aside = stem
            .extension()
            .is_some_and(|end| ["test", "spec", "d", "config"].iter().any(|aside| end == *aside));
        !is_aside && file.extension().is_some_and(|end| ENDINGS.iter().any(|ending| end == *ending))
    })
}

/// What to call the extension: its file's name or, if that says nothing, its folder's.
pub(super) fn name(extension: &Path) -> String {
    let own = if extension.is_dir() { extension.to_owned() } else { extension.with_extension("") };
    let mut names = own.iter().rev().map(|name| name.to_string_lossy());
    let name =
        names.find(|name| !matches!(&**name, "index" | "extension" | "src" | "dist" | "lib"));
    let name = name.unwrap_or_default();
    let words =
        name.split(|c: char| !c.is_alphanumeric() && c != '_').filter(|word| !word.is_empty());
    Some(words.collect::<Vec<_>>().join("-"))
        .filter(|name| !name.is_empty())
        .unwrap_or("extension".into())
}

#[cfg(test)]
mod tests {
    use super::*;

    fn found(files: &[(&str, &str)]) -> Option<String> {
        let folder = tempfile::tempdir().unwrap();
        for (path, text) in files {
            harness_process::internal::write_file(&folder.path().join(path), text).unwrap();
        }
        let extension = extension(folder.path()).ok()?;
        Some(relative(&extension, &folder.path().real().unwrap()))
    }

    #[test]
    fn the_manifest_comes_before_the_usual_names_and_those_before_a_lone_module() {
        let manifest = ("package.json", r#"{ "pi": { "extensions": ["a.ts"] } }"#);
        assert_eq!(found(&[manifest, ("index.ts", "")]).unwrap(), ".");
        assert_eq!(found(&[("a.ts", ""), ("src/index.ts", "")]).unwrap(), "src/index.ts");
        assert_eq!(found(&[("a.ts", ""), ("a.test.ts", ""), ("x.config.js", "")]).unwrap(), "a.ts");
        assert_eq!(found(&[("a.ts", ""), ("src/b.ts", "")]), None);
    }

    #[test]
    fn an_index_is_named_after_its_project() {
        assert_eq!(name("/code/my gate/src/index.ts".as_ref()), "my-gate");
        assert_eq!(name("/project/todo.ts".as_ref()), "todo");
    }
}
