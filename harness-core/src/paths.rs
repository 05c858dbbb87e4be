//! Spells Windows' paths with slashes, so that one test serves every system.

use std::borrow::Cow;
use std::path::{MAIN_SEPARATOR, Path, PathBuf};
use std::sync::LazyLock;

use regex::{Captures, Regex};

/// A path as scenario files and reports have it.
pub fn slashed(path: impl AsRef<Path>) -> String {
    path.as_ref().to_string_lossy().replace(MAIN_SEPARATOR, "/")
}

/// The same as a path, which keeps what is not UTF-8.
pub fn slashed_path(path: &Path) -> PathBuf {
    path.to_str().map_or_else(|| path.to_owned(), |text| slashed(text).into())
}

/// On Windows, `text` with slashes in its absolute paths. A relative one cannot be told from other text.
pub fn with_slashes(text: &str) -> Cow<'_, str> {
    if cfg!(windows) { respell(text) } else { text.into() }
}

/// Whether a test holds for `text` as it is, or with slashes.
pub(crate) fn in_either_spelling(text: &str, holds: impl Fn(&str) -> bool) -> bool {
    holds(text) || matches!(with_slashes(text), Cow::Owned(other) if holds(&other))
}

fn respell(text: &str) -> Cow<'_, str> {
    // In JSON each backslash is doubled, and a single one begins an escape.
    const PATH: &str = r#"(?-u:\b)[A-Za-z]:(?:(\\\\)(?:\\\\|[^\\"<>|*?\n])*|\\[^"<>|*?\n]*)"#;
    static FOUND: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(PATH).expect("the expression is fixed"));
    FOUND.replace_all(text, |path: &Captures| {
        path[0].replace(path.get(1).map_or("\\", |doubled| doubled.as_str()), "/")
    })
}

#[test]
fn only_the_backslashes_of_absolute_paths_become_slashes() {
    for (text, expected) in [
        (r"at f (C:\My code\a.ts:3:1)", "at f (C:/My code/a.ts:3:1)"),
        (r"C:\a and d:\b", "C:/a and d:/b"),
        (r#"{"path":"C:\\a\\b\nnext","re":"\\d"}"#, r#"{"path":"C:/a/b\nnext","re":"\\d"}"#),
        ("C:\\a\nsrc\\b", "C:/a\nsrc\\b"),
        (r"note:\n \d+", r"note:\n \d+"),
    ] {
        assert_eq!(respell(text), expected);
    }
}
