//! One module for each command.

pub(crate) mod check;
pub(crate) mod compat;
pub(crate) mod completions;
pub(crate) mod doctor;
pub(crate) mod init;
mod manifest;
mod package;
mod paths;
pub(crate) mod record;
pub(crate) mod reduce;
pub(crate) mod schema;
pub(crate) mod serve;
pub(crate) mod test;
mod typescript;
pub(crate) mod verify;

/// Whether standard output takes colour: it is a terminal, and `NO_COLOR` and its like allow it.
fn colour() -> bool {
    anstream::AutoStream::choice(&std::io::stdout()) != anstream::ColorChoice::Never
}

/// Writes to standard output. Unlike `print!`, it does not panic if that is closed.
fn print(text: impl AsRef<[u8]>) -> Result<(), crate::exit::Fatal> {
    let written = std::io::Write::write_all(&mut std::io::stdout(), text.as_ref());
    Ok(written.map_err(|error| format!("cannot write the output: {error}"))?)
}

fn percentage(text: &str) -> Result<f64, &'static str> {
    let number = text.trim_end_matches('%').parse().ok();
    number
        .filter(|number| (0.0..=100.0).contains(number))
        .ok_or("expected a percentage from 0 to 100")
}
