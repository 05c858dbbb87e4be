//! Patterns and regular expressions that may hold variables. One that holds none is parsed once.

use std::sync::Arc;

use harness_core::internal::compile_regex;
use harness_core::pattern::Shape;
use harness_core::{Failure, FailureKind, Pattern};
use regex::Regex;
use serde_json::Value;

use super::template::{Template, ValueTemplate, at};
use crate::variables::Variables;

/// A pattern on documents of one shape. Cloning is cheap.
#[derive(Clone)]
pub(crate) enum PatternTemplate {
    Constant(Arc<ExpandedPattern>),
    Variable(Arc<ValueTemplate>, Shape),
}

impl PatternTemplate {
    pub(crate) fn expand(&self, variables: &Variables) -> Result<Arc<ExpandedPattern>, Failure> {
        match self {
            Self::Constant(pattern) => Ok(pattern.clone()),
            Self::Variable(written, shape) => {
                ExpandedPattern::new(written.clone(), shape, variables).map(Arc::new)
            }
        }
    }
}

/// A pattern that is ready to match, and knows where it was written.
pub(crate) struct ExpandedPattern {
    pub(crate) pattern: Pattern,
    pub(crate) source: Value,
    pub(crate) written: Arc<ValueTemplate>,
}

impl ExpandedPattern {
    pub(crate) fn new(
        written: Arc<ValueTemplate>,
        shape: &Shape,
        variables: &Variables,
    ) -> Result<Self, Failure> {
        let source = written.expand(variables)?;
        let pattern = Pattern::for_shape(&source, shape).map_err(|error| {
            let (key, value) = written.follow(&source, &error.path);
            let place = key.filter(|_| error.in_key).unwrap_or(value);
            at(place, FailureKind::Invalid.because(error.message))
        })?;
        Ok(Self { pattern, source, written })
    }

    pub(crate) fn check(&self, value: &Value, subject: &str) -> Result<(), Failure> {
        self.pattern.check(value).map_err(|mismatch| {
            at(self.written.follow(&self.source, &mismatch.path).1, mismatch.failure(subject))
        })
    }
}

/// A regular expression.
#[derive(Clone)]
pub(crate) struct RegexTemplate {
    pub(crate) written: Template,
    constant: Option<Regex>,
}

impl RegexTemplate {
    /// Refuses an expression that is bad whatever its variables hold, since they are escaped.
    pub(crate) fn new(written: Template, placeholders: &Variables) -> Result<Self, Failure> {
        let compiled = compile(&written, placeholders)?;
        let constant = written.names().next().is_none().then_some(compiled);
        Ok(Self { written, constant })
    }

    pub(crate) fn expand(&self, variables: &Variables) -> Result<Regex, Failure> {
        self.constant.clone().map_or_else(|| compile(&self.written, variables), Ok)
    }
}

fn compile(written: &Template, variables: &Variables) -> Result<Regex, Failure> {
    compile_regex(&written.expand_as_regex(variables)?)
        .map_err(|message| at(&written.span, FailureKind::Invalid.because(message)))
}
