//! Programs that use all of each release's public API. If one stops compiling, the change breaks users.
#![allow(warnings, clippy::all)]

#[rustfmt::skip]
mod at_db524ed;
#[rustfmt::skip]
mod at_47c3d7c;
