//! What a rule finds, before it is told apart from what the others find.

use serde_json::Value;

use crate::evidence::Evidence;
use crate::observation::Moment;
use crate::probe::{Invention, Nature, Sighting, Thrown};
use crate::reproduction::Reproduction;
use crate::trial::Trial;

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
    /// That of what was thrown, if anything was.
    pub(crate) nature: Option<Nature>,
    /// The step at which it showed.
    pub(crate) step: Option<usize>,
    /// All that had been made up by the end of that step.
    pub(crate) made_up: Vec<MadeUp>,
    /// Why it is in doubt, whatever was made up.
    pub(crate) doubt: Option<String>,
    pub(crate) reproduction: Option<Reproduction>,
    pub(crate) control: Option<Control>,
}

#[derive(Clone)]
pub(crate) struct MadeUp {
    pub(crate) what: String,
    pub(crate) invention: Invention,
    pub(crate) is_in_the_step: bool,
}

/// Another trial, without the fault, which shows what the scenario has to expect of a file.
#[derive(Clone)]
pub(crate) struct Control {
    pub(crate) trial: fn(&Trial) -> Trial,
    pub(crate) file: String,
    /// The pattern for a file that had this text in the end.
    pub(crate) pattern: fn(&str) -> Value,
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
            nature: None,
            step: None,
            made_up: Vec::new(),
            doubt: None,
            reproduction: None,
            control: None,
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

    pub(crate) fn thrown(self, thrown: &Thrown) -> Self {
        Self { nature: Some(thrown.nature()), ..self }
    }

    /// It is a slip in the code, though nothing was thrown.
    pub(crate) fn slip(self) -> Self {
        Self { nature: Some(Nature::Slip), ..self }
    }

    /// It showed at this step, and a scenario that does the same shows it again.
    pub(crate) fn during(self, Moment { run, step }: Moment) -> Self {
        let made_up = run.sightings().filter_map(|(moment, sighting)| match sighting {
            Sighting::MadeUp { what, invention } if moment.step <= step => Some(MadeUp {
                what: what.clone(),
                invention: *invention,
                is_in_the_step: moment.step == step,
            }),
            _ => None,
        });
        Self { step: Some(step), made_up: made_up.collect(), ..self }
            .shown_by(Reproduction::of(run))
    }

    /// Says which mode that was, unless the steps will.
    pub(crate) fn with_mode(self, Moment { run, .. }: Moment) -> Self {
        self.detail((!run.is_deep()).then(|| format!("seen in {} mode", run.setup.mode)))
    }

    pub(crate) fn doubted(self, reason: impl Into<Option<String>>) -> Self {
        Self { doubt: reason.into(), ..self }
    }

    /// Changes the scenario that shows it.
    pub(crate) fn shown_with(self, change: impl FnOnce(Reproduction) -> Reproduction) -> Self {
        Self { reproduction: self.reproduction.map(change), ..self }
    }

    pub(super) fn shortened(mut self, evidence: &Evidence) -> Self {
        let made_up = self.made_up.iter_mut().map(|made_up| &mut made_up.what);
        let texts = [&mut self.what].into_iter().chain(&mut self.site).chain(&mut self.details);
        texts.chain(made_up).for_each(|text| *text = evidence.shorten(text));
        self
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
        self.nature.is_some() && self.site.as_ref().is_some_and(|site| site.contains(':'))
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
