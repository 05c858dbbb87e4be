//! Gives places to values that were never in a file, so that a failure can name the key behind it.

use harness_core::{Failure, Place};
use harness_document::{Kind, Node, Problem};
use serde_json::Value;

/// A span here is an index into the list of all values, each with its parent and its step from there.
#[derive(Default)]
pub(super) struct Paths(Vec<(Option<usize>, String)>);

impl Paths {
    /// `value` as a document whose root is called `name`.
    pub(super) fn node(&mut self, name: &str, value: &Value) -> Result<Node, Problem> {
        self.below(None, name.to_owned(), value)
    }

    fn below(
        &mut self,
        parent: Option<usize>,
        step: String,
        value: &Value,
    ) -> Result<Node, Problem> {
        let index = self.0.len();
        self.0.push((parent, step));
        let kind = match value {
            Value::Array(items) => {
                let items = items
                    .iter()
                    .enumerate()
                    .map(|(at, item)| self.below(Some(index), format!("[{at}]"), item));
                Kind::List(items.collect::<Result<_, _>>()?)
            }
            Value::Object(fields) => {
                let fields = fields.iter().map(|(key, value)| {
                    let value = self.below(Some(index), format!(".{key}"), value)?;
                    Ok((Node::new(value.span(), Kind::Text(key.clone()))?, value))
                });
                Kind::Object(fields.collect::<Result<_, Problem>>()?)
            }
            Value::String(text) => Kind::Text(text.clone()),
            scalar => Node::from_value(scalar)?.kind().clone(),
        };
        Node::new(index..index, kind)
    }

    /// Adds the path of the failure's place to its message, after the first line.
    pub(super) fn name(&self, mut failure: Failure) -> Failure {
        let Some(Place::Source(span)) = &failure.place else { return failure };
        let indexes = std::iter::successors(Some(span.start), |index| self.0.get(*index)?.0);
        let mut steps: Vec<_> =
            indexes.filter_map(|index| Some(self.0.get(index)?.1.as_str())).collect();
        steps.reverse();
        let end = failure.message.find('\n').unwrap_or(failure.message.len());
        failure.message.insert_str(end, &format!("\n--> {}", steps.concat()));
        failure
    }
}
