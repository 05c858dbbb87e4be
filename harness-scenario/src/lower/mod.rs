//! Turns what was written into a typed [script](crate::script), and refuses every fault that can be
//! found without running it.
//!
//! One [`Lowering`] takes a scenario's parts in the order in which they will run: the settings,
//! then entries, as many at a time as the caller has.

mod actions;
mod entries;
mod functions;
mod lowering;
mod mocks;
mod names;
mod needs;
mod patterns;
mod programs;
mod replies;
mod servers;
mod settings;

pub(crate) use actions::own_keys;
pub(crate) use lowering::Lowering;
pub(crate) use needs::Needs;
