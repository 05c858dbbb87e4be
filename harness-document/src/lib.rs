//! Reads YAML and JSON as people save them, keeping the position of everything.
//!
//! Serde's usual readers lose positions inside patterns, and cannot give a number back as it was
//! typed. So the parsers' output becomes a [`Node`] tree, which is itself a deserializer.
//!
//! ```
//! # use harness_document::Document;
//! let document = Document::parse("a.yaml".as_ref(), b"name: a\nport: 1.10").unwrap();
//! let (_, port) = document.root.field("port").unwrap();
//! assert_eq!((port.as_text(), document.source.line_of(port.span().start)), (Some("1.10"), 2));
//! ```

mod de;
mod decode;
mod emit;
mod json;
mod node;
mod problem;
mod source;
mod yaml;

use std::path::Path;
use std::sync::Arc;

pub use de::At;
pub use node::{Kind, Node};
pub use problem::{MAX_DEPTH, MAX_FILE_BYTES, MAX_VALUES, Problem};
pub use source::{Invalid, Source};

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
