//! Reductions on the real Pi that `PI_HARNESS_PI` names.
#![allow(clippy::unwrap_used)]

mod reduction;
mod replay;
mod support;
mod trials;
