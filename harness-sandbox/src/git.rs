//! Packages that Pi clones instead of taking them from a registry.

use std::path::Path;

use harness_core::{Failure, FailureKind};
use harness_process::internal::{Context, write_file};
use harness_process::{Launch, find_on_path};

use crate::manifest::Manifest;
use crate::npm::run;
use crate::progress::Reporter;

#[derive(Debug, PartialEq)]
pub(crate) struct Repository {
    url: String,
    reference: Option<String>,
}

impl Repository {
    /// Reads `git:HOST/PATH@REF`, `git:` before a local path or a URL, or a bare URL.
    pub(crate) fn parse(source: &str) -> Option<Result<Self, Failure>> {
        let is_url = ["https://", "http://", "ssh://", "git://"]
            .iter()
            .any(|scheme| source.starts_with(scheme));
        let place = if is_url { source } else { source.strip_prefix("git:")?.trim() };
        // An `@` before the path is a user's name.
        let host_start = place.find("://").map_or(0, |at| at + 3);
        let path_start = place[host_start..].find('/').map_or(place.len(), |at| host_start + at);
        let mark = place[path_start..]
            .find(['@', '#'])
            .map(|at| path_start + at)
            .filter(|_| !Path::new(place).exists());
        let (url, reference) =
            mark.map_or((place, None), |at| (&place[..at], Some(place[at + 1..].to_owned())));
        if [Some(url), reference.as_deref()]
            .iter()
            .flatten()
            .any(|part| part.is_empty() || part.starts_with('-'))
        {
            return Some(Err(FailureKind::Invalid
                .because(format!("`{source}` is not git:HOST/PATH or git:HOST/PATH@REF"))));
        }
        let is_whole = url.contains("://")
            || url.starts_with(['/', '.'])
            || url[..path_start].contains('@')
            || Path::new(url).exists();
        Some(Ok(Self {
            url: if is_whole { url.to_owned() } else { format!("https://{url}") },
            reference,
        }))
    }

    /// Clones it into `modules` under its package's name, and gives that name.
    pub(crate) async fn clone_into(
        &self,
        modules: &Path,
        progress: &Reporter,
    ) -> Result<String, Failure> {
        let git = find_on_path("git")
            .ok_or_else(|| FailureKind::Setup.because("git is needed, and is not on PATH"))?;
        let (git, clone) = (
            Launch::new(git).envs(std::env::vars_os()).env("GIT_TERMINAL_PROMPT", "0"),
            modules.join(".clone"),
        );
        run(
            "git",
            &git.clone().args(["clone", "--quiet", "--", &self.url]).arg(&clone),
            &format!("cloning {}", self.url),
            progress,
        )
        .await?;
        if let Some(reference) = &self.reference {
            run(
                "git",
                &git.args(["checkout", "--quiet", reference]).cwd(&clone),
                &format!("checking out {reference}"),
                progress,
            )
            .await?;
        }
        // Pi takes a repository with no manifest too.
        if !clone.join("package.json").exists() {
            write_file(&clone.join("package.json"), r#"{ "version": "0.0.0" }"#)?;
        }
        let is_safe = |name: &&str| {
            name.split('/').count() == 1 + usize::from(name.starts_with('@'))
                && name.split('/').all(|part| !part.is_empty() && !part.starts_with('.'))
        };
        let last =
            self.url.trim_end_matches('/').trim_end_matches(".git").rsplit(['/', ':']).next();
        let name = Manifest::read(&clone)?
            .name()
            .filter(is_safe)
            .or(last.filter(is_safe))
            .unwrap_or("repository")
            .to_owned();
        let folder = modules.join(&name);
        folder
            .parent()
            .map_or(Ok(()), std::fs::create_dir_all)
            .and_then(|()| std::fs::rename(&clone, &folder))
            .cannot("create", &folder)?;
        Ok(name)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_form_gives_its_url_and_its_reference() {
        for (source, url, reference) in [
            ("git:example.com/me/tools@v1", "https://example.com/me/tools", Some("v1")),
            ("git:git@example.com:me/tools@fix/it", "git@example.com:me/tools", Some("fix/it")),
            ("ssh://git@example.com/me/tools", "ssh://git@example.com/me/tools", None),
            ("git://example.com/me/tools#main", "git://example.com/me/tools", Some("main")),
            ("git:file:///srv/tools@v2", "file:///srv/tools", Some("v2")),
        ] {
            assert_eq!(
                Repository::parse(source),
                Some(Ok(Repository { url: url.into(), reference: reference.map(Into::into) }))
            );
        }
        assert!(Repository::parse("./tools").is_none());
        assert!(
            ["git:", "git:--upload-pack=x", "git:a/b@--force"]
                .iter()
                .all(|source| Repository::parse(source).unwrap().is_err())
        );
    }
}
