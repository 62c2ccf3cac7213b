//! The `hepcl` command. Results go to standard output; progress and notes to standard error.

mod bench;
mod devices;
mod gauge;
mod hist;
mod kernels;
mod ortho;
mod output;
mod paths;
mod plot;
mod ranks;
mod report;
mod scale;
mod setup;
mod signals;
mod simulate;
mod table;
mod track;
mod tune;

use std::collections::HashSet;
use std::io::Write;
use std::process::ExitCode;

use anyhow::Result;
use clap::{Parser, Subcommand};
use hepcl::Error;
use hepcl::team::Team;

use crate::setup::Setup;

/// GPU kernels for high-energy physics, on AMD, NVIDIA and Intel.
#[derive(Parser)]
#[command(version)]
struct Cli {
    #[command(flatten)]
    setup: Setup,
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
enum Command {
    /// List the devices, the default, and each one's profile
    Devices(devices::Args),
    /// Show each kernel's parameters, where their values came from, and the defines
    Kernels(kernels::Args),
    /// Histogram columns of CSV or .npy files
    Hist(hist::Args),
    /// Generate, check, convert and flow SU(3) gauge files, and measure mesons on them
    #[command(subcommand)]
    Gauge(Box<gauge::Command>),
    /// Orthonormalise multigrid null vectors, block by block
    Ortho(ortho::Args),
    /// Find and fit the tracks in a TPC's clusters
    Track(track::Args),
    /// Simulate an event to try the tracker on
    Simulate(simulate::Args),
    /// Verify and time the benchmark cases
    Bench(bench::Args),
    /// Search for faster parameters for this device, and store them
    Tune(tune::Args),
    /// Put benchmark runs side by side in an HTML page
    Report(report::Args),
}

fn main() -> ExitCode {
    start_log();
    let Cli { mut setup, command } = Cli::parse();
    let status = ranks::run(|team| {
        signals::watch()?;
        output::set_leader(team.own_rank() == 0);
        run_on_usable_device(setup.join(team), team, &command)
    });
    output::report_failure();
    signals::obey();
    if output::is_closed() { ExitCode::FAILURE } else { status }
}

fn start_log() {
    let filter = env_logger::Env::new().filter_or("HEPCL_LOG", "warn");
    env_logger::Builder::from_env(filter)
        .format(|out, record| {
            let level = record.level().as_str().to_lowercase().replace("warn", "warning");
            writeln!(out, "{level}: {}", output::printable(&record.args().to_string()))
        })
        .init();
}

/// A driver may fail a known case only when the work is under way. The next start passes over it.
fn run_on_usable_device(setup: &Setup, team: &dyn Team, command: &Command) -> Result<()> {
    let mut failed = HashSet::new();
    loop {
        let result = run(setup, team, command);
        let Some(Error::Unusable { device, .. }) =
            result.as_ref().err().and_then(|error| error.downcast_ref())
        else {
            return result;
        };
        if !(setup.is_automatic() && output::may_restart() && failed.insert(device.clone()))
            || team.ranks() > 1
        {
            return result;
        }
    }
}

fn run(setup: &Setup, team: &dyn Team, command: &Command) -> Result<()> {
    match command {
        Command::Hist(args) => hist::run(setup, team, args),
        Command::Gauge(command) => gauge::run(setup, team, command),
        Command::Track(args) => track::run(setup, team, args),
        // The rest cannot be shared.
        _ if !output::is_leader() => Ok(()),
        Command::Devices(args) => devices::run(setup, args),
        Command::Kernels(args) => kernels::run(setup, args),
        Command::Ortho(args) => ortho::run(setup, args),
        Command::Simulate(args) => simulate::run(setup, args),
        Command::Bench(args) => bench::run(setup, args),
        Command::Tune(args) => tune::run(setup, args),
        Command::Report(args) => report::run(setup, args),
    }
}
