//! What is known while a scenario is lowered, and the lowering of plain text and values.

use std::collections::HashSet;
use std::path::{Component, Path, PathBuf};
use std::sync::Arc;

use harness_document::{At, Kind, Node, Problem};
use parking_lot::Mutex;

use super::names::{Expanded, Names, captured_by};
use super::needs::Needs;
use crate::format::{Map, ReplyKeys, Text};
use crate::script::{Caller, Span, Template, ValueKind, ValueTemplate};
use crate::variables::Variables;

/// The placeholders of the run's folders, which do not exist yet.
const CWD: &str = "/the working directory";
const HOME: &str = "/the home";

#[derive(Clone)]
pub(crate) struct Lowering {
    /// Where paths start from.
    pub(super) folder: PathBuf,
    /// Text for each variable. Whether a pattern or a path is well formed does not depend on which.
    pub(super) placeholders: Variables,
    pub(super) names: Names,
    pub(super) needs: Needs,
    pub(super) has_clock: bool,
    /// Where the functions are, if the test can have any.
    pub(super) caller: Option<Arc<dyn Caller>>,
    /// The numbers of those that stand in a place from which they will be called.
    pub(super) taken_functions: Arc<Mutex<HashSet<u64>>>,
    /// Whether Pi is in the test's own process, which the harness does not watch.
    pub(super) is_guest: bool,
    /// Whether braces in text mean nothing.
    pub(super) is_literal: bool,
}

impl Lowering {
    pub(crate) fn new(folder: PathBuf) -> Self {
        let placeholders = Variables::default();
        let dir = folder.to_string_lossy();
        for (name, text) in [("cwd", CWD), ("home", HOME), ("pi", "/pi"), ("dir", &dir)] {
            placeholders.set(name, text);
        }
        Self {
            folder,
            placeholders,
            names: Names::default(),
            needs: Needs::default(),
            has_clock: false,
            caller: None,
            taken_functions: Arc::default(),
            is_guest: false,
            is_literal: false,
        }
    }

    /// For a test that can have functions. If it `is_guest`, its text has no variables.
    pub(crate) fn with_functions(folder: PathBuf, caller: Arc<dyn Caller>, is_guest: bool) -> Self {
        Self { caller: Some(caller), is_guest, is_literal: is_guest, ..Self::new(folder) }
    }

    /// Learns the names that `replies` capture, so that a use before the capture can be refused.
    pub(crate) fn declare<'a>(
        &mut self,
        replies: impl IntoIterator<Item = &'a At<ReplyKeys>>,
    ) -> Result<(), Problem> {
        for name in captured_by(replies)? {
            self.placeholders.set(&name, &name);
            self.names.all.insert(name);
        }
        Ok(())
    }

    /// The names that have been declared.
    pub(crate) fn captures(&self) -> impl Iterator<Item = &String> {
        self.names.all.iter()
    }

    /// What has been lowered so far needs these of a mode.
    pub(crate) fn needs(&self) -> &Needs {
        &self.needs
    }

    /// Refuses a variable, anywhere in `node`, that has no value by then or is a near miss of one.
    pub(super) fn check_names(&self, node: &Node, expanded: Expanded) -> Result<(), Problem> {
        match node.kind() {
            Kind::Text(_) => self.names.check(&self.template(node), expanded),
            Kind::List(items) => items.iter().try_for_each(|item| self.check_names(item, expanded)),
            Kind::Object(fields) => fields.iter().try_for_each(|(key, value)| {
                self.check_names(key, expanded).and_then(|()| self.check_names(value, expanded))
            }),
            _ => Ok(()),
        }
    }

    /// A number or a boolean gives the text that it was typed as.
    pub(super) fn template(&self, node: &Node) -> Template {
        let read = if self.is_literal { Template::literal } else { Template::parse };
        read(node.as_text().unwrap_or_default(), node.span())
    }

    pub(super) fn text(&self, Text(text): &Text) -> Template {
        self.template(&text.node)
    }

    pub(super) fn optional_text(&self, text: &Option<Text>) -> Option<Template> {
        text.as_ref().map(|text| self.text(text))
    }

    /// One text, or a list of them.
    pub(super) fn texts(&self, node: &Option<Node>) -> Result<Vec<Template>, Problem> {
        node.iter().flat_map(Node::items).map(|item| Ok(self.text(&item.read()?))).collect()
    }

    pub(super) fn text_pairs(&self, map: &Option<At<Map<Text>>>) -> Vec<(Template, Template)> {
        let fields = map.iter().flat_map(|map| map.node.fields());
        fields.map(|(key, value)| (self.template(key), self.template(value))).collect()
    }

    pub(crate) fn value(&self, node: &Node) -> ValueTemplate {
        self.value_with(node, false)
    }

    pub(super) fn value_with(&self, node: &Node, has_operators: bool) -> ValueTemplate {
        let field = |(key, value): &(Node, Node)| {
            let value = match key.as_text() {
                Some("$matches") if has_operators && value.as_text().is_some() => ValueTemplate {
                    span: value.span(),
                    kind: ValueKind::Regex(self.template(value)),
                },
                name => self.value_with(value, has_operators && name != Some("$equals")),
            };
            (self.template(key), value)
        };
        let kind = match node.kind() {
            Kind::Text(_) => ValueKind::Text(self.template(node)),
            Kind::List(items) => ValueKind::List(
                items.iter().map(|item| self.value_with(item, has_operators)).collect(),
            ),
            Kind::Object(fields) => ValueKind::Object(fields.iter().map(field).collect()),
            _ => ValueKind::Scalar(node.to_value()),
        };
        ValueTemplate { span: node.span(), kind }
    }

    /// The paths and texts of files that the run is to write.
    pub(super) fn written_files(
        &self,
        files: &Option<At<Map<Text>>>,
    ) -> Result<Vec<(Template, Template)>, Problem> {
        let files = self.text_pairs(files);
        for (path, _) in &files {
            check_inside_folders(&path.expand(&self.placeholders)?, &path.span)?;
        }
        Ok(files)
    }
}

/// `path` has been expanded with the placeholders.
pub(super) fn check_inside_folders(path: &str, span: &Span) -> Result<(), Problem> {
    let path = Path::new(path);
    let rest =
        [CWD, HOME, "~"].iter().find_map(|root| path.strip_prefix(root).ok()).unwrap_or(path);
    let depth = rest.components().try_fold(0_usize, |depth, part| match part {
        Component::Normal(_) => Some(depth + 1),
        Component::CurDir => Some(depth),
        Component::ParentDir => depth.checked_sub(1),
        Component::RootDir | Component::Prefix(_) => None,
    });
    let fault = match depth {
        Some(1..) => return Ok(()),
        Some(0) => "this path names no file",
        None => "this path is outside the working directory and the isolated home (`~/`)",
    };
    Err(Problem::new(span.clone(), fault))
}

pub(super) fn name(key: &Node) -> &str {
    key.as_text().unwrap_or_default()
}

/// Fails at the first key of `node` for which `refusal` gives a reason.
pub(super) fn refuse_keys(
    node: &Node,
    refusal: impl Fn(&str) -> Option<String>,
) -> Result<(), Problem> {
    let problem = node.fields().iter().find_map(|(key, _)| Some(key.problem(refusal(name(key))?)));
    problem.map_or(Ok(()), Err)
}
