//! One module for each command.

pub(crate) mod test;

/// Whether standard output takes colour: it is a terminal, and `NO_COLOR` and its like allow it.
fn colour() -> bool {
    anstream::AutoStream::choice(&std::io::stdout()) != anstream::ColorChoice::Never
}
