//! Where running and reporting meet.

use std::io;

use super::select::Case;
use super::summary::Summary;
use crate::result::CaseResult;

/// Something that happened in a run of a suite.
#[derive(Debug)]
#[non_exhaustive]
pub enum Event<'a> {
    /// The run begins.
    Started {
        /// How many results there will be, unless it is cut short.
        total: usize,
    },
    /// A case begins.
    Running {
        /// Its result's position in the suite.
        index: usize,
        /// The case.
        case: &'a Case,
    },
    /// A result is in. They come as they finish.
    Result {
        /// Its position in the suite, which is the same for any number of jobs.
        index: usize,
        /// The result.
        result: &'a CaseResult,
    },
    /// The run is over.
    Finished(&'a Summary),
}

/// Presents a run. Running and reporting meet only here.
///
/// ```
/// use harness_scenario::{Event, Reporter};
///
/// struct Names(Vec<String>);
///
/// impl Reporter for Names {
///     fn report(&mut self, event: &Event) -> std::io::Result<()> {
///         if let Event::Result { result, .. } = event {
///             self.0.push(result.name.clone());
///         }
///         Ok(())
///     }
/// }
/// ```
pub trait Reporter {
    /// Takes the next event.
    fn report(&mut self, event: &Event) -> io::Result<()>;
}

impl Reporter for Vec<Box<dyn Reporter>> {
    /// One that fails does not keep the event from the others.
    fn report(&mut self, event: &Event) -> io::Result<()> {
        let outcomes: Vec<_> = self.iter_mut().map(|reporter| reporter.report(event)).collect();
        outcomes.into_iter().collect()
    }
}
