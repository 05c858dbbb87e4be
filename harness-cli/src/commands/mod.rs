//! One module for each command.

pub(crate) mod check;
mod package;
pub(crate) mod test;
pub(crate) mod verify;

/// Whether standard output takes colour: it is a terminal, and `NO_COLOR` and its like allow it.
fn colour() -> bool {
    anstream::AutoStream::choice(&std::io::stdout()) != anstream::ColorChoice::Never
}
