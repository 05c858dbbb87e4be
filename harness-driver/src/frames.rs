//! Shows where in the author's own code an error came from.

use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use harness_core::Failure;
use harness_core::internal::{head, slashed};
use regex::Regex;

const MOST_FRAMES: usize = 8;
const LINES_AROUND: usize = 2;
const LONGEST_LINE: usize = 160;

/// A line of a stack, or the place at the end of a compiler's message.
static FRAME: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"(?m)^\s+(?:at (?:async )?(?:(?<function>.+?) \()?)?(?<file>(?:file:///|/|\w:[\\/]).+):(?<line>\d+):\d+\)?\s*$")
        .expect("the expression is fixed")
});

/// Tells the author's files from those of Pi, of dependencies and of the harness.
pub(crate) struct Authorship {
    /// The extensions that were given or loaded.
    pub(crate) extensions: Vec<PathBuf>,
    /// Folders that hold no code of the author's, but for those extensions.
    pub(crate) foreign: Vec<PathBuf>,
}

struct Frame<'a> {
    function: Option<&'a str>,
    file: PathBuf,
    /// The column is left out: Pi's compiler keeps lines in place, but not columns.
    line: usize,
}

impl Authorship {
    pub(crate) fn new(extensions: Vec<PathBuf>, toolchain: &harness_process::Toolchain) -> Self {
        Self {
            extensions,
            foreign: vec![toolchain.pi().dir.clone(), toolchain.cache().root().to_owned()],
        }
    }

    /// Adds the author's frames of the failure's stack, and the source at the first, to its message.
    pub(crate) fn explain(&self, failure: &mut Failure) {
        let Some(stack) = &failure.stack else { return };
        let mut frames: Vec<_> = frames(stack).filter(|frame| self.owns(&frame.file)).collect();
        frames.dedup_by(|a, b| (&a.file, a.line) == (&b.file, b.line));
        let here = std::env::current_dir().unwrap_or_default();
        let mut lines = Vec::new();
        for (index, Frame { function, file, line }) in frames.iter().take(MOST_FRAMES).enumerate() {
            let place = format!("{}:{line}", slashed(file.strip_prefix(&here).unwrap_or(file)));
            lines.push(function.map_or_else(
                || format!("at {place}"),
                |function| format!("at {function} ({place})"),
            ));
            if index == 0 {
                lines.extend(snippet(file, *line));
            }
        }
        failure.message.extend(lines.iter().flat_map(|line| ["\n", line]));
    }

    /// The folder of each extension: its package's, or else the one that it is in.
    pub(crate) fn folders(&self) -> impl Iterator<Item = (&Path, &Path)> {
        self.extensions.iter().filter_map(|extension| {
            let package =
                extension.ancestors().find(|folder| folder.join("package.json").is_file());
            let package = package
                .filter(|package| !self.foreign.iter().any(|foreign| foreign.starts_with(package)));
            let beside =
                if extension.is_dir() { Some(extension.as_path()) } else { extension.parent() };
            Some((extension.as_path(), package.or(beside)?))
        })
    }

    fn owns(&self, file: &Path) -> bool {
        let is_dependency = |path: &Path| path.iter().any(|part| part == "node_modules");
        let is_in_extension = self.folders().any(|(extension, folder)| {
            file.strip_prefix(folder).is_ok_and(|inside| !is_dependency(inside))
                && !self
                    .foreign
                    .iter()
                    .any(|foreign| file.starts_with(foreign) && !extension.starts_with(foreign))
        });
        is_in_extension
            || !is_dependency(file) && !self.foreign.iter().any(|foreign| file.starts_with(foreign))
    }
}

fn frames(stack: &str) -> impl Iterator<Item = Frame<'_>> {
    FRAME.captures_iter(stack).filter_map(|found| {
        let file = match found["file"].strip_prefix("file://") {
            // A drive needs no slash before it.
            Some(url) => percent_encoding::percent_decode_str(
                url.split('?').next()?.get(usize::from(cfg!(windows))..)?,
            )
            .decode_utf8()
            .ok()?
            .into_owned(),
            None => found["file"].to_owned(),
        };
        let function = found.name("function").map(|function| function.as_str());
        let function = function.filter(|function| !function.ends_with("<anonymous>"));
        Some(Frame { function, file: file.into(), line: found["line"].parse().ok()? })
    })
}

fn snippet(file: &Path, line: usize) -> Vec<String> {
    let bytes = std::fs::read(file).unwrap_or_default();
    let (source, width) =
        (String::from_utf8_lossy(&bytes), (line + LINES_AROUND).to_string().len());
    let near =
        source.lines().zip(1_usize..).filter(|(_, number)| number.abs_diff(line) <= LINES_AROUND);
    let shown = near.map(|(text, number)| {
        let marker = if number == line { '>' } else { ' ' };
        format!("  {marker} {number:width$} | {}", head(text, LONGEST_LINE)).trim_end().to_owned()
    });
    shown.collect()
}

#[cfg(test)]
mod tests {
    use harness_core::FailureKind;

    use super::*;

    #[test]
    fn only_the_authors_frames_are_shown_with_the_source_at_the_first() {
        let root = harness_process::Scratch::new().unwrap();
        let at = |path: &str| slashed(root.path().join(path));
        let url = |path| format!("file:///{}", at(path).trim_start_matches('/'));
        let source = "one\r\ntwo\r\nthree\r\nfour\r\n";
        harness_process::internal::write_file(&root.path().join("my (app)/lib.ts"), source)
            .unwrap();
        let stack = [
            "TypeError: no".to_owned(),
            format!("    at parse ({}:7:1)", at("my (app)/node_modules/dep/index.js")),
            format!("    at deep ({}:1:20)", at("my (app)/lib.ts")),
            format!("    at async {}?session=2:9:3", url("my%20(app)/ext.mjs")),
            format!("    at Runner.emit ({}:1:1)", url("pi/dist/index.js")),
            "    at process.tick (node:internal/process/task_queues:104:5)".to_owned(),
        ];
        let mut failure = FailureKind::ToolError.because("no").with_stack(Some(stack.join("\n")));
        Authorship {
            extensions: vec![at("my (app)/ext.mjs").into()],
            foreign: vec![at("pi").into()],
        }
        .explain(&mut failure);
        assert_eq!(
            failure.message.replace(&at("my (app)/"), ""),
            "no\nat deep (lib.ts:1)\n  > 1 | one\n    2 | two\n    3 | three\nat ext.mjs:9"
        );
    }
}
