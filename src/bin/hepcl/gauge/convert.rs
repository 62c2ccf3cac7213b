use std::path::PathBuf;

use anyhow::Result;
use hepcl::Context;
use hepcl::lattice::Real;
use hepcl::lattice::gauge::file::{Format, GaugeFile};
use hepcl::team::Team;

use super::reading::{Reading, format};
use super::writing::{self, Writing};
use crate::paths;
use crate::setup::Setup;

#[derive(clap::Args)]
pub struct Args {
    #[arg(value_name = "IN")]
    input: PathBuf,
    #[arg(value_name = "OUT")]
    output: PathBuf,
    /// nersc, ildg, milc, openqcd or npy
    #[arg(long, value_parser = |name: &str| format(name, Format::is_writable))]
    format: Format,
    #[command(flatten)]
    writing: Writing,
    #[command(flatten)]
    reading: Reading,
}

pub fn run(setup: &Setup, team: &dyn Team, args: &Args) -> Result<()> {
    args.writing.check(args.format)?;
    paths::check(setup, [writing::output(&args.output, args.format)], [&*args.input])?;
    let file = args.reading.open(&args.input, team)?;
    // Nothing here is worth a device's while, unless one was asked for.
    let context = setup.context_for(true)?;
    let convert = if file.bits() == 64 { convert::<f64> } else { convert::<f32> };
    convert(&context, team, &file, args)
}

fn convert<T: Real>(
    context: &Context,
    team: &dyn Team,
    file: &GaugeFile,
    args: &Args,
) -> Result<()> {
    let (mut loaded, partition) = args.reading.load::<T>(file, context, team, 1)?;
    args.reading.verify(&args.input, team, &loaded, partition.boundaries(&loaded.field)?)?;
    args.writing.save(&partition, &mut loaded.field, &args.output, args.format)
}
