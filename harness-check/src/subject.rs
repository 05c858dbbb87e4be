//! The package under check, as far as it is known without running it.

use std::path::{Path, PathBuf};
use std::sync::OnceLock;

use harness_compat::internal::Survey;

/// The package under check.
#[derive(Default)]
pub struct Subject {
    pub(crate) name: String,
    /// The version of Pi.
    pub(crate) pi: String,
    /// The installed copy.
    pub(crate) folder: PathBuf,
    /// The folder that holds the install.
    pub(crate) root: PathBuf,
    pub(crate) packing: Packing,
    /// What the compiler saw, or why it could not run. It is unset if nobody has asked.
    pub(crate) survey: OnceLock<Result<Survey, String>>,
    sources: OnceLock<Vec<(PathBuf, String)>>,
}

/// What `package.json` says, and what packing left out.
#[derive(Default)]
pub struct Packing {
    /// The entries of the manifest that lead nowhere.
    pub gaps: Vec<Gap>,
    /// The entries of `pi.extensions`.
    pub listed_extensions: Vec<String>,
    /// The names under `dependencies`.
    pub dependencies: Vec<String>,
    /// The names under `devDependencies`.
    pub dev_dependencies: Vec<String>,
    /// Whether `package.json` has `files`.
    pub has_files: bool,
    /// Gives the source folder's files that the tarball lacks. It is called only to explain a load error.
    pub left_out: Option<Box<dyn Fn() -> Vec<PathBuf> + Send + Sync>>,
}

/// An entry of the `pi` manifest that gives Pi nothing to load.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Gap {
    /// Where it is named, such as `pi.extensions`; `None` for a conventional folder.
    pub field: Option<String>,
    /// The path or the pattern.
    pub entry: String,
    /// Why it leads nowhere.
    pub cause: Cause,
}

/// Why an entry gives Pi nothing.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Cause {
    /// The field is not a list of strings.
    Malformed,
    /// The source folder has it, and `files` does not cover it.
    LeftOutByFiles,
    /// The source folder has it, and there is no `files`.
    Ignored,
    /// It is a conventional folder, which Pi does not look in once there is a `pi` key.
    Unlisted,
    /// It lies outside the package.
    Outside,
    /// The source folder lacks it too, or there is no source folder.
    Absent,
}

impl Subject {
    /// The package that lies in `layout`.
    pub fn new(layout: &crate::layout::Layout, packing: Packing) -> Self {
        Self {
            name: layout.name.clone(),
            pi: layout.toolchain.pi().version.clone(),
            folder: layout.package_dir(),
            root: layout.scratch.path().into(),
            packing,
            survey: OnceLock::new(),
            sources: OnceLock::new(),
        }
    }

    /// The package's own files with one of these endings.
    fn files(&self, endings: &[&str]) -> Vec<PathBuf> {
        let mut walk = ignore::WalkBuilder::new(&self.folder);
        walk.standard_filters(false)
            .sort_by_file_path(Path::cmp)
            .filter_entry(|entry| entry.file_name() != "node_modules");
        let paths = walk.build().flatten().map(ignore::DirEntry::into_path);
        paths
            .filter(|path| {
                path.extension().is_some_and(|ending| endings.iter().any(|one| ending == *one))
            })
            .collect()
    }

    /// The Markdown files that describe the package as it is, the outermost first.
    pub(crate) fn documents(&self) -> Vec<PathBuf> {
        let mut files = self.files(&["md"]);
        files.retain(|path| !path.ends_with("CHANGELOG.md"));
        files.sort_by_key(|path| path.components().count());
        files
    }

    /// Each source file's path from the package's root, and its text with one kind of quote.
    fn sources(&self) -> &[(PathBuf, String)] {
        let read = |path: PathBuf| {
            let text = std::fs::read_to_string(&path).ok()?.replace('\'', "\"");
            Some((path.strip_prefix(&self.folder).ok()?.to_owned(), text))
        };
        self.sources.get_or_init(|| {
            self.files(&["ts", "mts", "js", "mjs", "cjs"]).into_iter().filter_map(read).collect()
        })
    }

    /// `file:line` of the first place where the source has one of these texts.
    ///
    /// It gives a place to a fault that has no stack, and never decides whether there is a fault.
    pub(crate) fn search(&self, texts: &[String]) -> Option<String> {
        texts.iter().find_map(|text| {
            self.sources().iter().find_map(|(path, source)| {
                let line = source[..source.find(text)?].matches('\n').count() + 1;
                Some(format!("{}:{line}", path.display()))
            })
        })
    }

    /// Where the package defines a tool or a command.
    pub(crate) fn definition_of(&self, name: &str) -> Option<String> {
        self.search(&[
            format!("name: {name:?}"),
            format!("registerCommand({name:?}"),
            format!("{name:?}"),
        ])
    }
}
