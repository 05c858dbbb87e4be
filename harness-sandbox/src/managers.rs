//! Tells which package manager a project uses, and how each packs and installs.

use std::ffi::OsString;
use std::path::Path;

use crate::manifest::Manifest;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Manager {
    Npm,
    Pnpm,
    Yarn,
    Bun,
}

const ALL: [(Manager, &str, &[&str]); 4] = [
    (Manager::Pnpm, "pnpm", &["pnpm-workspace.yaml", "pnpm-lock.yaml"]),
    (Manager::Bun, "bun", &["bun.lock", "bun.lockb"]),
    (Manager::Yarn, "yarn", &["yarn.lock"]),
    (Manager::Npm, "npm", &["package-lock.json"]),
];

const PNPM_AS_UNDER_PI: [&str; 3] = [
    "--config.auto-install-peers=false",
    "--config.strict-peer-dependencies=false",
    "--config.strict-dep-builds=false",
];
/// Pi 0.85.1 does not follow pnpm's link to a package, and so finds its dependencies only where npm puts them.
const PNPM_HOISTED: &str = "--config.shamefully-hoist=true";
const NPM_AS_UNDER_PI: [&str; 3] = ["--legacy-peer-deps", "--no-audit", "--no-fund"];

impl Manager {
    pub(crate) fn name(self) -> &'static str {
        ALL.iter().find(|(manager, ..)| *manager == self).map_or("npm", |(_, name, _)| name)
    }

    fn named(name: &str) -> Option<Self> {
        let name = name.split('@').next()?;
        ALL.iter().find(|(_, own, _)| *own == name).map(|(manager, ..)| *manager)
    }

    /// The one that a command runs, perhaps behind a wrapper such as `corepack`.
    pub(crate) fn of_command(command: &[OsString]) -> Self {
        command
            .iter()
            .find_map(|word| Self::named(Path::new(word).file_stem()?.to_str()?))
            .unwrap_or(Self::Npm)
    }

    /// The one that the package in `folder` names or has a lock file of, or else its workspace.
    pub(crate) fn of_project(folder: &Path) -> Self {
        let found = folder.ancestors().find_map(|above| {
            let manifest = Manifest::read(above).ok();
            let is_workspace = above.join("pnpm-workspace.yaml").exists()
                || manifest.as_ref().is_some_and(Manifest::has_workspaces);
            let named = manifest.as_ref().and_then(Manifest::package_manager).and_then(Self::named);
            let locked =
                ALL.iter().find(|(.., files)| files.iter().any(|file| above.join(file).exists()));
            named
                .or(locked.map(|(manager, ..)| *manager))
                .filter(|_| above == folder || is_workspace)
        });
        found.unwrap_or(Self::Npm)
    }

    pub(crate) fn pack(self, into: &Path) -> Vec<OsString> {
        let (words, path): (&[_], _) = match self {
            Self::Npm | Self::Pnpm => (&["pack", "--pack-destination"], into.to_owned()),
            Self::Yarn => (&["pack", "--filename"], into.join("package.tgz")),
            Self::Bun => (&["pm", "pack", "--destination"], into.to_owned()),
        };
        words.iter().map(OsString::from).chain([path.into()]).collect()
    }

    /// What Pi puts after `install SPEC`. It has none for Yarn, whose users' packages npm installs.
    pub(crate) fn install_options(self, root: &Path) -> Vec<OsString> {
        let (place, options): (_, &[_]) = match self {
            Self::Bun => ("--cwd", &["--omit=peer"]),
            Self::Pnpm => ("--prefix", &PNPM_AS_UNDER_PI),
            Self::Npm | Self::Yarn => ("--prefix", &NPM_AS_UNDER_PI),
        };
        let options = options.iter().chain((self == Self::Pnpm).then_some(&PNPM_HOISTED));
        [place.into(), root.into()].into_iter().chain(options.map(OsString::from)).collect()
    }

    /// What Pi puts after `install` in a repository that it has cloned.
    pub(crate) fn clone_options(self) -> Vec<&'static str> {
        match self {
            Self::Bun => vec!["--omit=dev", "--omit=peer"],
            Self::Pnpm => [&["--prod"][..], &PNPM_AS_UNDER_PI].concat(),
            Self::Npm | Self::Yarn => [&["--omit=dev"][..], &NPM_AS_UNDER_PI].concat(),
        }
    }
}

#[cfg(test)]
mod tests {
    use harness_process::internal::write_file;

    use super::*;

    #[test]
    fn a_package_has_its_own_manager_or_that_of_its_workspace_but_not_a_strangers() {
        for (files, manager) in [
            (&[("a/b/bun.lock", "")][..], Manager::Bun),
            (
                &[
                    ("a/b/package.json", r#"{ "packageManager": "yarn@4.1.0" }"#),
                    ("a/b/package-lock.json", ""),
                ],
                Manager::Yarn,
            ),
            (&[("pnpm-workspace.yaml", "")], Manager::Pnpm),
            (&[("package.json", r#"{ "workspaces": [] }"#), ("yarn.lock", "")], Manager::Yarn),
            (&[("package.json", "{}"), ("yarn.lock", "")], Manager::Npm),
        ] {
            let root = tempfile::tempdir().unwrap();
            files
                .iter()
                .for_each(|(path, text)| write_file(&root.path().join(path), text).unwrap());
            assert_eq!(Manager::of_project(&root.path().join("a/b")), manager, "{files:?}");
        }
        assert_eq!(Manager::of_command(&["corepack".into(), "/bin/pnpm".into()]), Manager::Pnpm);
    }
}
