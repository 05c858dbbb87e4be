//! Takes a package through steps on the real Pi, and gathers the evidence.

mod circumstances;
mod contained;
mod lifecycle;
mod model;
mod recall;
mod reloads;
mod standalone;
mod user;
mod watched;

pub(crate) use self::circumstances::{Host, Stage};
pub(crate) use self::contained::attempt;
pub(crate) use self::lifecycle::{exercise, load};
