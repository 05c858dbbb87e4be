//! Linux and macOS.

pub(super) mod files;
pub(super) mod listener;
pub(super) mod pipes;
mod processes;
pub(super) mod programs;
pub(super) mod signals;
pub(super) mod supervised;
mod terminal;
mod tree;
