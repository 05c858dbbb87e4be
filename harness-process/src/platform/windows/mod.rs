//! Windows.

#![allow(unsafe_code, reason = "std has no jobs, pseudo-consoles or overlapped pipes")]

mod calls;
mod command_line;
mod creation;
pub(super) mod files;
mod job;
pub(super) mod listener;
pub(super) mod pipes;
pub(super) mod programs;
pub(super) mod signals;
pub(super) mod supervised;
mod terminal;
