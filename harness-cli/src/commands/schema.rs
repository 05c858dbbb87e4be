//! `pi-harness schema`.

use crate::exit::{Exit, Fatal};

pub(crate) fn run() -> Result<Exit, Fatal> {
    super::print(harness_scenario::schema()).map(|()| Exit::Success)
}
