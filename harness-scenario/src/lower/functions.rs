//! Lowers the functions that a TypeScript test has in place of values.

use std::sync::Arc;

use harness_core::FailureKind;
use harness_document::{Node, Problem};

use super::lowering::Lowering;
use crate::script::{Function, at};

/// The one key of the object that stands for a function. Its value is the function's number.
const FUNCTION: &str = "$piHarnessFunction";

impl Lowering {
    /// The function that `node` stands for, if it does. `lower` reads what that returns, as plain text.
    pub(super) fn function<T: Send + 'static>(
        &self,
        node: &Node,
        lower: fn(&mut Self, &Node) -> Result<T, Problem>,
    ) -> Option<Function<T>> {
        self.any_function(node, true, lower)
    }

    /// The function of a key that takes nothing else, and whose result does not matter.
    pub(super) fn callback(&self, node: &Option<Node>) -> Result<Option<Function<()>>, Problem> {
        let lower = |node| {
            self.any_function(node, false, |_, _| Ok(())).ok_or_else(|| not_a_function(node))
        };
        node.as_ref().map(lower).transpose()
    }

    fn any_function<T: Send + 'static>(
        &self,
        node: &Node,
        is_result_wanted: bool,
        lower: fn(&mut Self, &Node) -> Result<T, Problem>,
    ) -> Option<Function<T>> {
        let (caller, number) = (self.caller.clone()?, node.field(FUNCTION)?.1.read().ok()?);
        let (lowering, span) = (Self { is_literal: true, ..self.clone() }, node.span());
        Some(Arc::new(move |arguments| {
            let called = caller.call(number, arguments, is_result_wanted);
            let (mut lowering, span) = (lowering.clone(), span.clone());
            Box::pin(async move {
                let returned = called.await.map_err(|failure| at(&span, failure))?;
                Node::from_value(&returned).and_then(|node| lower(&mut lowering, &node)).map_err(
                    |problem| {
                        at(
                            &span,
                            FailureKind::Invalid
                                .because(format!("in what this function returned: {problem}")),
                        )
                    },
                )
            })
        }))
    }
}

pub(super) fn not_a_function(node: &Node) -> Problem {
    node.problem("this key takes a function, which only a TypeScript test can give")
}
