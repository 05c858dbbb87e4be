//! What works where: a row for each scenario, and a column for each Pi and mode.

use std::collections::HashMap;

use harness_core::Mode;
use indexmap::{IndexMap, IndexSet};

use super::explain::one_line;
use crate::suite::Summary;

pub(super) struct Matrix {
    pub columns: Vec<(String, Mode)>,
    pub rows: Vec<(String, Vec<Cell>)>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Cell {
    NotRun,
    Pass,
    Flaky,
    Fail,
}

impl Cell {
    pub(super) fn word(self) -> &'static str {
        match self {
            Self::NotRun => "-",
            Self::Pass => "pass",
            Self::Flaky => "flaky",
            Self::Fail => "FAIL",
        }
    }
}

impl Matrix {
    /// `None` unless more than one Pi or mode was used.
    pub(super) fn of(summary: &Summary) -> Option<Self> {
        let mut columns = IndexSet::new();
        let mut rows = IndexMap::<_, HashMap<_, _>>::new();
        // Namesakes get a row each, or one's pass would hide the other's failure.
        let mut namesakes = HashMap::new();
        for tally in summary.tallies() {
            let (scenario, column) = ((&tally.file, &tally.name), (&tally.pi, tally.mode));
            let number = *namesakes.entry((scenario, column)).and_modify(|n| *n += 1).or_insert(0);
            let cell = match tally.failed {
                0 => Cell::Pass,
                _ if tally.is_flaky() => Cell::Flaky,
                _ => Cell::Fail,
            };
            columns.insert(column);
            rows.entry((scenario, number)).or_default().insert(column, cell);
        }
        let pis: IndexSet<_> = columns.iter().map(|(pi, _)| *pi).collect();
        columns.sort_by_key(|(pi, mode)| (pis.get_index_of(pi), *mode));
        let rows = rows.iter().map(|(((_, name), _), cells)| {
            let cell = |column| cells.get(column).copied().unwrap_or(Cell::NotRun);
            (one_line(name), columns.iter().map(cell).collect())
        });
        (columns.len() > 1).then(|| Self {
            rows: rows.collect(),
            columns: columns.iter().map(|(pi, mode)| (pi.to_string(), *mode)).collect(),
        })
    }
}
