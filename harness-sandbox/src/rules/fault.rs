//! What a rule finds, before it is told apart from what the others find.

use crate::reproduction::Reproduction;

/// What a rule found.
#[derive(Clone)]
pub(crate) struct Fault {
    pub(crate) what: String,
    pub(crate) site: Option<String>,
    pub(crate) details: Vec<String>,
    pub(crate) fix: String,
    /// Faults of different rules that share this are one fault.
    pub(crate) cause: Option<String>,
    /// The function of the package's that has one finding, on however many lines it fails.
    pub(crate) function: Option<String>,
    /// If something was thrown, whether it is a slip in the code rather than an error that the package means.
    pub(crate) is_slip: Option<bool>,
    pub(crate) reproduction: Option<Reproduction>,
}

impl Fault {
    pub(crate) fn new(what: impl Into<String>, fix: impl Into<String>) -> Self {
        Self {
            what: what.into(),
            site: None,
            details: Vec::new(),
            fix: fix.into(),
            cause: None,
            function: None,
            is_slip: None,
            reproduction: None,
        }
    }

    pub(crate) fn at(self, site: impl Into<Option<String>>) -> Self {
        Self { site: site.into(), ..self }
    }

    pub(crate) fn detail(mut self, detail: impl Into<Option<String>>) -> Self {
        self.details.extend(detail.into().filter(|detail| !detail.is_empty()));
        self
    }

    pub(crate) fn caused_by(self, cause: impl Into<Option<String>>) -> Self {
        Self { cause: cause.into(), ..self }
    }

    pub(crate) fn within(self, function: &str) -> Self {
        Self { function: Some(function.to_owned()), ..self }
    }

    /// `thrown` is a stack, or an error as text.
    pub(crate) fn thrown(self, thrown: &str) -> Self {
        let is_slip = ["TypeError", "ReferenceError", "SyntaxError"]
            .iter()
            .any(|name| thrown.starts_with(name));
        Self { is_slip: Some(is_slip), ..self }
    }

    pub(crate) fn shown_by(self, reproduction: impl Into<Option<Reproduction>>) -> Self {
        Self { reproduction: reproduction.into(), ..self }
    }

    /// Whether it is this one again, in another run. What was thrown may quote a path, a time or an id of its run.
    pub(crate) fn repeats(&self, other: &Self) -> bool {
        self.site == other.site
            && (self.what == other.what
                || self.is_thrown_at_a_line() && self.subject() == other.subject())
    }

    /// Whether it is this one again, perhaps on other input.
    pub(crate) fn is_like(&self, other: &Self) -> bool {
        let is_at_one_place = self.site == other.site
            && (self.is_thrown_at_a_line() || self.subject() == other.subject());
        is_at_one_place || self.function.is_some() && self.function == other.function
    }

    fn is_thrown_at_a_line(&self) -> bool {
        self.is_slip.is_some() && self.site.as_ref().is_some_and(|site| site.contains(':'))
    }

    fn subject(&self) -> Option<&str> {
        self.what.split([':', ',']).next()
    }

    pub(crate) fn message(self) -> String {
        let (site, fix) =
            (self.site.map(|site| format!("at {site}")), format!("fix: {}", self.fix));
        let lines = [self.what].into_iter().chain(site).chain(self.details).chain([fix]);
        lines.collect::<Vec<_>>().join("\n")
    }
}
