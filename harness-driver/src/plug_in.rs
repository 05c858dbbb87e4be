//! The seam for whatever watches or replaces something in Node.
//!
//! A plug-in is one type here and one JavaScript module. The module reports, and this side decides.

use harness_core::{Failure, FailureKind, Record};
use schemars::JsonSchema;
use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::{Value, json};

use crate::protocol::commands::ToPlugIn;
use crate::scripts::Scripts;

/// The Rust half of a plug-in. Its methods do no I/O and run none of the test's closures.
pub trait PlugIn: Send + 'static {
    /// Its name on the wire.
    const NAME: &str;
    /// Its module: the embedded folder, and the file in it.
    const MODULE: (&'static Scripts, &'static str);
    /// What its module is told when a run starts.
    type Settings: Serialize + JsonSchema;
    /// What its module can be made to do.
    type Command: Serialize + JsonSchema;
    /// What its module reports.
    type Fact: DeserializeOwned + JsonSchema;
    /// What its module gets back when it waits on a fact.
    type Answer: Serialize + JsonSchema;

    /// Its settings.
    fn settings(&self) -> Self::Settings;

    /// Decides what a fact means.
    fn on_fact(&mut self, fact: Self::Fact, run: &mut Consequences<Self::Command>) -> Self::Answer;

    /// What would be a failure if the test ended now.
    fn leftovers(&self) -> Vec<Failure> {
        Vec::new()
    }

    /// A line for the message of a timeout.
    fn evidence(&self) -> Option<String> {
        None
    }
}

/// The command that has the module of `P` do something.
pub(crate) fn command<P: PlugIn>(command: &P::Command) -> ToPlugIn {
    ToPlugIn { name: P::NAME.to_owned(), command: json!(command) }
}

/// What a plug-in can do about a fact.
pub struct Consequences<'a, Command> {
    /// The run's record.
    pub record: &'a mut Record,
    /// Failures of the test.
    pub failures: Vec<Failure>,
    /// Commands for its module, whose replies nothing waits for.
    pub commands: Vec<Command>,
    /// Why the process must not serve another run.
    pub retirement: Option<String>,
}

impl<'a, Command> Consequences<'a, Command> {
    pub(crate) fn new(record: &'a mut Record) -> Self {
        Self { record, failures: Vec::new(), commands: Vec::new(), retirement: None }
    }
}

/// The table from which the types of a plug-in's module are generated.
#[derive(JsonSchema)]
#[schemars(rename = "Messages", bound = "P: PlugIn")]
#[expect(dead_code, reason = "only its schema is used")]
pub struct Messages<P: PlugIn> {
    settings: P::Settings,
    command: P::Command,
    fact: P::Fact,
    answer: P::Answer,
}

/// A [`PlugIn`] whose messages are plain JSON, so that the engine can hold a list of them.
pub(crate) trait AnyPlugIn: Send {
    fn name(&self) -> &'static str;
    fn module(&self) -> (&'static Scripts, &'static str);
    fn settings(&self) -> Value;
    fn on_fact(&mut self, fact: Value, run: &mut Consequences<Value>) -> Result<Value, Failure>;
    fn leftovers(&self) -> Vec<Failure>;
    fn evidence(&self) -> Option<String>;
}

impl<P: PlugIn> AnyPlugIn for P {
    fn name(&self) -> &'static str {
        P::NAME
    }

    fn module(&self) -> (&'static Scripts, &'static str) {
        P::MODULE
    }

    fn settings(&self) -> Value {
        json!(PlugIn::settings(self))
    }

    fn on_fact(&mut self, fact: Value, run: &mut Consequences<Value>) -> Result<Value, Failure> {
        let fact = serde_json::from_value(fact).map_err(|error| {
            FailureKind::Protocol
                .because(format!("cannot read what the plug-in `{}` reported: {error}", P::NAME))
        })?;
        let mut own = Consequences::new(run.record);
        let answer = PlugIn::on_fact(self, fact, &mut own);
        (run.failures, run.retirement) = (own.failures, own.retirement);
        run.commands = own.commands.iter().map(|command| json!(command)).collect();
        Ok(json!(answer))
    }

    fn leftovers(&self) -> Vec<Failure> {
        PlugIn::leftovers(self)
    }

    fn evidence(&self) -> Option<String> {
        PlugIn::evidence(self)
    }
}
