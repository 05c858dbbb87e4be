//! Runs many scenarios, and tells reporters what happens.

mod discover;
mod event;
mod exclusion;
mod schedule;
mod select;
mod summary;
mod watch;

pub use discover::{discover, is_scenario_file};
pub use event::{Event, Reporter};
pub use exclusion::Exclusion;
pub use schedule::Schedule;
pub use schedule::announce_retirements;
pub use select::{Case, Filter, Shard, Suite};
pub use summary::{Summary, Tally, Verdict};
pub use watch::Watch;
