mod check;
mod convert;
mod flow;
mod generate;
mod members;
mod mesons;
mod reading;
mod writing;

use anyhow::Result;
use hepcl::team::Team;

use crate::setup::Setup;

#[derive(clap::Subcommand)]
pub enum Command {
    /// Read, verify and measure gauge files
    Check(check::Args),
    /// Generate a quenched ensemble with the Wilson action
    Generate(generate::Args),
    /// Follow the gradient flow of a file or an ensemble: the energy, the charge, t0 and w0
    Flow(flow::Args),
    /// Solve for quark propagators, and give their meson correlators and masses
    Mesons(mesons::Args),
    /// Write a gauge file in another format, keeping its precision and metadata where that allows
    Convert(convert::Args),
}

pub fn run(setup: &Setup, team: &dyn Team, command: &Command) -> Result<()> {
    match command {
        Command::Check(args) => check::run(setup, team, args),
        Command::Generate(args) => generate::run(setup, team, args),
        Command::Flow(args) => flow::run(setup, team, args),
        Command::Mesons(args) => mesons::run(setup, team, args),
        Command::Convert(args) => convert::run(setup, team, args),
    }
}
