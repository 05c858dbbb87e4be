//! Lowers the functions that a TypeScript test has in place of values.

use std::sync::Arc;

use harness_core::FailureKind;
use harness_document::{Kind, Node, Problem};

use super::lowering::Lowering;
use crate::script::{Function, Wanted, at};

/// The one key of the object that stands for a function. Its value is the function's number.
const FUNCTION: &str = "$piHarnessFunction";

impl Lowering {
    /// The function that `node` stands for, if it does. `lower` reads what that returns, as plain text.
    pub(super) fn function<T: Send + 'static>(
        &self,
        node: &Node,
        lower: fn(&mut Self, &Node) -> Result<T, Problem>,
    ) -> Option<Function<T>> {
        self.any_function(node, Wanted::Value, lower)
    }

    /// The same, for a function that stands in for a tool.
    pub(super) fn tool_function<T: Send + 'static>(
        &self,
        node: &Node,
        lower: fn(&mut Self, &Node) -> Result<T, Problem>,
    ) -> Option<Function<T>> {
        self.any_function(node, Wanted::ToolResult, lower)
    }

    /// Lowers `node`, and refuses a function in it that nothing would ever call.
    pub(crate) fn taking_every_function<T>(
        &mut self,
        node: &Node,
        lower: impl FnOnce(&mut Self, &Node) -> Result<T, Problem>,
    ) -> Result<T, Problem> {
        let (lowered, mut functions) = (lower(self, node), Vec::new());
        find_functions(node, &mut functions);
        let taken = self.taken_functions.lock();
        let mut left = functions.into_iter().filter(|(number, _)| !taken.contains(number));
        let refused = match &lowered {
            Ok(_) => left.next(),
            // Otherwise the key's own complaint would be about an object.
            Err(problem) => left.find(|(_, node)| {
                let parts = node.fields().iter().map(|(key, _)| key.span());
                parts.chain([node.span()]).any(|span| span != (0..0) && problem.span == Some(span))
            }),
        };
        refused.map_or(lowered, |(_, node)| {
            Err(node
                .problem("a function cannot stand here, and would never be called: give its value"))
        })
    }

    /// The function of a key that takes nothing else, and whose result does not matter.
    pub(super) fn callback(&self, node: &Option<Node>) -> Result<Option<Function<()>>, Problem> {
        let lower = |node| {
            self.any_function(node, Wanted::Nothing, |_, _| Ok(()))
                .ok_or_else(|| not_a_function(node))
        };
        node.as_ref().map(lower).transpose()
    }

    fn any_function<T: Send + 'static>(
        &self,
        node: &Node,
        wanted: Wanted,
        lower: fn(&mut Self, &Node) -> Result<T, Problem>,
    ) -> Option<Function<T>> {
        let (caller, number) = (self.caller.clone()?, number_of(node)?);
        self.taken_functions.lock().insert(number);
        let (lowering, span) = (Self { is_literal: true, ..self.clone() }, node.span());
        Some(Arc::new(move |arguments| {
            let called = caller.call(number, arguments, wanted);
            let (mut lowering, span) = (lowering.clone(), span.clone());
            Box::pin(async move {
                let returned = called.await.map_err(|failure| at(&span, failure))?;
                Node::from_value(&returned)
                    .and_then(|node| lowering.taking_every_function(&node, lower))
                    .map_err(|problem| {
                        at(
                            &span,
                            FailureKind::Invalid
                                .because(format!("in what this function returned: {problem}")),
                        )
                    })
            })
        }))
    }
}

fn number_of(node: &Node) -> Option<u64> {
    node.field(FUNCTION)?.1.read().ok()
}

fn find_functions<'a>(node: &'a Node, found: &mut Vec<(u64, &'a Node)>) {
    match (number_of(node), node.kind()) {
        (Some(number), _) => found.push((number, node)),
        (_, Kind::List(items)) => items.iter().for_each(|item| find_functions(item, found)),
        _ => node.fields().iter().for_each(|(_, value)| find_functions(value, found)),
    }
}

pub(super) fn not_a_function(node: &Node) -> Problem {
    node.problem("this key takes a function, which only a TypeScript test can give")
}
