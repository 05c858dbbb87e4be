//! A file's text, and how a place in it is shown.

use std::ops::Range;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use annotate_snippets::{AnnotationKind, Group, Level, Renderer, Snippet};
use harness_core::internal::printable;

use crate::problem::Problem;

/// A file's text, decoded and with `\n` line ends.
#[derive(Debug)]
pub struct Source {
    pub(crate) path: PathBuf,
    pub(crate) text: String,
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

impl Invalid {
    /// `problem`, in the file `source`.
    pub fn new(source: Arc<Source>, problem: Problem) -> Self {
        Self { source, problem }
    }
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
