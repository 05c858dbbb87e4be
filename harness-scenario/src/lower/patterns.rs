//! Lowers patterns.

use std::sync::Arc;

use harness_core::pattern::Shape;
use harness_document::{Kind, Node, Problem};

use super::lowering::{Lowering, check_inside_folders};
use super::names::Expanded;
use crate::script::{ExpandedPattern, PatternTemplate, observed_paths};

/// The fields of the record that come from watching Pi's process.
const OF_OWN_PROCESSES: [&str; 6] =
    ["http", "spawns", "otherPrograms", "mcpCalls", "leaks", "stderr"];

impl Lowering {
    /// A pattern that is matched at this point of the script.
    pub(super) fn pattern(&self, node: &Node, shape: Shape) -> Result<PatternTemplate, Problem> {
        self.check_written_pattern(node, &shape)?;
        self.any_pattern(node, shape)
    }

    /// A pattern whose names have been checked already, and which need not be an object.
    pub(crate) fn any_pattern(
        &self,
        node: &Node,
        shape: Shape,
    ) -> Result<PatternTemplate, Problem> {
        Ok(template_of(self.parse_pattern(node, &shape)?, shape))
    }

    /// A pattern on the record at this point of the script.
    pub(crate) fn record_pattern(&mut self, node: &Node) -> Result<PatternTemplate, Problem> {
        self.check_written_pattern(node, &Shape::RECORD)?;
        let parsed = self.parse_pattern(node, &Shape::RECORD)?;
        for field in ["files", "json"] {
            for (path, span) in observed_paths(&parsed, field)? {
                check_inside_folders(path, span)?;
            }
        }
        for field in Shape::RECORD.keys().filter(|field| parsed.pattern.names(field)) {
            let place = node.field(field).map_or(node, |(key, _)| key);
            if self.is_guest && OF_OWN_PROCESSES.contains(&field) {
                return Err(place.problem(format!(
                    "`createTestSession` does not watch the test's process, so it has no `{field}`: use `startPi`"
                )));
            }
            self.needs.add(place, format!("`{field}`"), |mode| mode.has_field(field));
        }
        Ok(template_of(parsed, Shape::RECORD))
    }

    fn check_written_pattern(&self, node: &Node, shape: &Shape) -> Result<(), Problem> {
        if !matches!(node.kind(), Kind::Object(_)) {
            let fields = shape.keys().take(3).collect::<Vec<_>>().join("`, `");
            return Err(node.problem(format!("expected a pattern with keys such as `{fields}`")));
        }
        self.check_names(node, Expanded::Here)
    }

    fn parse_pattern(&self, node: &Node, shape: &Shape) -> Result<ExpandedPattern, Problem> {
        let written = Arc::new(self.value_with(node, true));
        Ok(ExpandedPattern::new(written, shape, &self.placeholders)?)
    }
}

fn template_of(parsed: ExpandedPattern, shape: Shape) -> PatternTemplate {
    if parsed.written.is_constant() {
        PatternTemplate::Constant(Arc::new(parsed))
    } else {
        PatternTemplate::Variable(parsed.written, shape)
    }
}
