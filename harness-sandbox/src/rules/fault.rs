//! What a rule finds, before it is told apart from what the others find.

/// What a rule found.
pub(super) struct Fault {
    pub(super) what: String,
    pub(super) site: Option<String>,
    pub(super) details: Vec<String>,
    pub(super) fix: String,
    /// Faults of different rules that share this are one fault.
    pub(super) cause: Option<String>,
}

impl Fault {
    pub(super) fn new(what: impl Into<String>, fix: impl Into<String>) -> Self {
        Self { what: what.into(), site: None, details: Vec::new(), fix: fix.into(), cause: None }
    }

    pub(super) fn at(self, site: impl Into<Option<String>>) -> Self {
        Self { site: site.into(), ..self }
    }

    pub(super) fn detail(mut self, detail: impl Into<Option<String>>) -> Self {
        self.details.extend(detail.into().filter(|detail| !detail.is_empty()));
        self
    }

    pub(super) fn caused_by(self, cause: impl Into<Option<String>>) -> Self {
        Self { cause: cause.into(), ..self }
    }

    pub(super) fn message(self) -> String {
        let (site, fix) =
            (self.site.map(|site| format!("at {site}")), format!("fix: {}", self.fix));
        let lines = [self.what].into_iter().chain(site).chain(self.details).chain([fix]);
        lines.collect::<Vec<_>>().join("\n")
    }
}
