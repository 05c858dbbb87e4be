//! Reads YAML and JSON as people save them, keeping the position of everything.
//!
//! Serde's usual readers lose positions inside patterns, and cannot give a number back as it was
//! typed. So the parsers' output becomes a [`Node`] tree, which is itself a deserializer.

mod de;
mod decode;
mod json;
mod node;
mod yaml;

use std::ops::Range;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use annotate_snippets::{AnnotationKind, Group, Level, Renderer, Snippet};
use harness_core::text::printable;

pub use de::At;
pub use node::{Kind, Node};

/// The largest file that is read.
pub const MAX_FILE_BYTES: usize = 32 << 20;
/// The deepest nesting of lists and objects.
pub const MAX_DEPTH: usize = 64;
/// The most values in a file, counting each use of a YAML alias in full.
pub const MAX_VALUES: usize = 1_000_000;

/// Something wrong at a place in a document.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{message}")]
#[non_exhaustive]
pub struct Problem {
    /// The bytes of the source that it concerns.
    pub span: Option<Range<usize>>,
    /// What is wrong.
    pub message: String,
}

impl Problem {
    /// A problem with these bytes.
    pub fn new(span: Range<usize>, message: impl Into<String>) -> Self {
        Self { span: Some(span), message: message.into() }
    }
}

/// A file's text, decoded and with `\n` line ends.
#[derive(Debug)]
pub struct Source {
    path: PathBuf,
    text: String,
}

impl Source {
    /// The file's path, as it was given.
    pub fn path(&self) -> &Path {
        &self.path
    }

    /// The text.
    pub fn text(&self) -> &str {
        &self.text
    }

    /// The line of a byte, from 1.
    pub fn line_of(&self, offset: usize) -> usize {
        1 + self.text[..self.text.floor_char_boundary(offset)].matches('\n').count()
    }

    /// The line of `span`, with carets under it and `label` beside them.
    pub fn snippet(&self, span: &Range<usize>, label: &str, colour: bool) -> String {
        let start = self.text.floor_char_boundary(span.start);
        let line_start = self.text[..start].rfind('\n').map_or(0, |end| end + 1);
        let line_end =
            self.text[start..].find('\n').map_or(self.text.len(), |length| start + length);
        let end = self.text.floor_char_boundary(span.end.clamp(start, line_end));
        let (path, label) = (self.path.display().to_string(), printable(label));
        let snippet =
            Snippet::source(&self.text[line_start..self.text.ceil_char_boundary(line_end + 1)])
                .line_start(self.line_of(start))
                .path(&path)
                .annotation(
                    AnnotationKind::Primary
                        .span(start - line_start..end - line_start)
                        .label(&label),
                );
        let renderer = if colour { Renderer::styled() } else { Renderer::plain() };
        renderer.render(&[Group::with_level(Level::ERROR).element(snippet)])
    }
}

/// A file that cannot be used, and why. It displays with the line and a caret.
#[derive(Clone)]
#[non_exhaustive]
pub struct Invalid {
    /// The file.
    pub source: Arc<Source>,
    /// What is wrong with it.
    pub problem: Problem,
}

impl std::fmt::Display for Invalid {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match &self.problem.span {
            Some(span) => write!(
                f,
                "invalid file\n{}",
                self.source.snippet(span, &self.problem.message, false)
            ),
            None => write!(f, "{}: {}", self.source.path.display(), self.problem),
        }
    }
}

impl std::fmt::Debug for Invalid {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        std::fmt::Display::fmt(self, f)
    }
}

impl std::error::Error for Invalid {}

/// A parsed file.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Document {
    /// Its text.
    pub source: Arc<Source>,
    /// Its one top-level value.
    pub root: Node,
}

impl Document {
    /// Reads a file: YAML if its name ends in `.yaml` or `.yml`, and otherwise JSON with comments.
    pub fn read(path: &Path) -> Result<Self, Invalid> {
        match decode::read(path) {
            Ok(bytes) => Self::parse(path, &bytes),
            Err(message) => Err(Invalid {
                source: Arc::new(Source { path: path.to_owned(), text: String::new() }),
                problem: Problem { span: None, message },
            }),
        }
    }

    /// Parses `bytes` as the content of the file at `path`.
    pub fn parse(path: &Path, bytes: &[u8]) -> Result<Self, Invalid> {
        let (text, undecodable) = decode::text(bytes);
        let is_yaml = path
            .extension()
            .is_some_and(|end| end.eq_ignore_ascii_case("yaml") || end.eq_ignore_ascii_case("yml"));
        let root = match undecodable {
            Some(problem) => Err(problem),
            None if is_yaml => yaml::parse(&text),
            None => json::parse(&text),
        };
        let root = root.and_then(|root| {
            root.filter(|root| !matches!(root.kind(), Kind::Null))
                .ok_or_else(|| Problem::new(0..0, "the file is empty"))
        });
        let source = Arc::new(Source { path: path.to_owned(), text });
        match root {
            Ok(root) => Ok(Self { source, root }),
            Err(problem) => Err(Invalid { source, problem }),
        }
    }

    /// Makes the error for a problem in this file.
    pub fn invalid(&self, problem: Problem) -> Invalid {
        Invalid { source: self.source.clone(), problem }
    }
}

impl From<harness_core::Failure> for Problem {
    fn from(failure: harness_core::Failure) -> Self {
        let span = if let Some(harness_core::Place::Source(span)) = failure.place {
            Some(span)
        } else {
            None
        };
        Self { span, message: failure.message }
    }
}

impl From<Problem> for harness_core::Failure {
    fn from(problem: Problem) -> Self {
        let mut failure = harness_core::FailureKind::Invalid.because(problem.message);
        failure.place = problem.span.map(harness_core::Place::Source);
        failure
    }
}
