//! The `hepcl` command. Results go to standard output; progress and notes to standard error.

mod bench;
mod devices;
mod display;
mod flow;
mod gauge;
mod hist;
mod kernels;
mod ortho;
mod output;
mod plot;
mod ranks;
mod report;
mod setup;
mod simulate;
mod table;
mod track;
mod tune;

use std::io::{self, ErrorKind};
use std::process::ExitCode;

use clap::{Parser, Subcommand};
use hepcl::team::Team;

/// GPU kernels for high-energy physics, on AMD, NVIDIA and Intel.
#[derive(Parser)]
#[command(version)]
struct Cli {
    #[command(flatten)]
    setup: setup::Setup,
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
enum Command {
    /// List the devices, the default, and each one's profile
    Devices(devices::Args),
    /// Show each kernel's parameters, where their values came from, and the defines
    Kernels(kernels::Args),
    /// Histogram a column of a CSV or .npy file
    Hist(hist::Args),
    /// Check, convert and flow SU(3) gauge files
    #[command(subcommand)]
    Gauge(gauge::Command),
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
    let filter = env_logger::Env::new().filter_or("HEPCL_LOG", "warn");
    env_logger::Builder::from_env(filter).format_timestamp(None).format_target(false).init();
    let Cli { mut setup, command } = Cli::parse();
    ranks::run(|team| run(setup.join(team), team, command), report)
}

fn run(setup: &setup::Setup, team: &dyn Team, command: Command) -> anyhow::Result<()> {
    output::set_leader(team.own_rank() == 0);
    match command {
        Command::Hist(args) => hist::run(setup, team, &args),
        Command::Gauge(command) => gauge::run(setup, team, &command),
        Command::Track(args) => track::run(setup, team, &args),
        // The rest cannot be shared.
        _ if !output::is_leader() => Ok(()),
        Command::Devices(args) => devices::run(setup, &args),
        Command::Kernels(args) => kernels::run(setup, &args),
        Command::Ortho(args) => ortho::run(setup, &args),
        Command::Simulate(args) => simulate::run(&args),
        Command::Bench(args) => bench::run(setup, &args),
        Command::Tune(args) => tune::run(setup, &args),
        Command::Report(args) => report::run(&args),
    }
}

fn report(error: &anyhow::Error) {
    // A reader such as `head` that has seen enough needs no message.
    if error.downcast_ref().is_none_or(|error: &io::Error| error.kind() != ErrorKind::BrokenPipe) {
        eprintln!("error: {error:#}");
    }
}
