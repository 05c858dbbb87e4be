//! The engine over the memory transport, fed with facts of the test's choosing. No Node runs.

mod crashes;
mod ordering;
mod rig;
mod verdicts;
