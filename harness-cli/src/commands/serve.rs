//! `pi-harness serve`.

use std::io::Write;
use std::path::{Path, PathBuf};

use harness_process::internal::{Context, RealPath, write_file};
use harness_scenario::Exclusion;
use harness_scenario::internal::{announce_retirements, coverage_table};
use harness_serve::Server;

use crate::exit::{Exit, Fatal};

#[derive(clap::Args)]
pub(crate) struct Arguments {
    /// Serve several clients, on a socket whose path and token are printed
    #[arg(long)]
    listen: bool,
    /// Shut down the sessions that the client leaves open, and print their failures
    #[arg(long, conflicts_with_all = ["coverage", "html"])]
    close_what_is_left: bool,
    /// At the end, write the coverage of the extensions to this lcov file
    #[arg(long, value_name = "FILE")]
    coverage: Option<PathBuf>,
    /// Exit 1 if less than this percentage of the lines is covered
    #[arg(long, value_name = "N", requires = "coverage", value_parser = super::percentage)]
    coverage_min: Option<f64>,
    /// Leave these files or folders out of the coverage
    #[arg(long, value_name = "GLOB")]
    coverage_exclude: Vec<Exclusion>,
    /// At the end, write a page with the tests that were reported, and with the extensions' source
    #[arg(long, value_name = "FILE")]
    html: Option<PathBuf>,
}

pub(crate) async fn run(arguments: Arguments) -> Result<Exit, Fatal> {
    let server = match &arguments.html {
        Some(path) => Server::with_page(path)?,
        None if arguments.close_what_is_left => Server::closing_what_is_left(),
        None => Server::new(arguments.coverage.is_some()),
    };
    tokio::select! {
        () = harness_process::internal::interrupt()? => return Ok(Exit::Interrupted),
        () = server.serve_parent(), if !arguments.listen => {}
        listened = server.listen(), if arguments.listen => listened?,
    }
    announce_retirements().await;
    let mut coverage = server.coverage().unwrap_or_default();
    arguments.coverage_exclude.iter().for_each(|glob| glob.apply(&mut coverage));
    let missed =
        arguments.coverage_min.filter(|least| coverage.percent().unwrap_or_default() < *least);
    let shortfall = missed.map(|least| format!("Coverage is below the minimum of {least}%."));
    server.write_page(&coverage, shortfall.clone())?;
    if let Some(file) = arguments.coverage {
        let here = Path::new(".").real().cannot("find", "the current folder")?;
        write_file(&file, coverage.lcov_from(&here))?;
        write!(std::io::stderr(), "{}", coverage_table(&coverage))?;
    }
    let Some(shortfall) = shortfall else { return Ok(Exit::Success) };
    writeln!(std::io::stderr(), "{shortfall}")?;
    Ok(Exit::Failure)
}
