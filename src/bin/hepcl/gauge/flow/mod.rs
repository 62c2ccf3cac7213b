//! `hepcl gauge flow`, for one file or for an ensemble.

mod args;
mod ensemble;
mod report;
mod single;
mod store;

use anyhow::{Result, ensure};
use hepcl::Context;
use hepcl::lattice::Real;
use hepcl::team::Team;

use crate::setup::Setup;

pub use args::Args;

pub fn run(setup: &Setup, team: &dyn Team, args: &Args) -> Result<()> {
    ensure!(
        args.save.is_some() || !args.writing.is_given(),
        "--lfn, --ensemble-id, --sequence and --precision describe the file of --save"
    );
    ensure!(args.save.is_none() || args.files.len() == 1, "--save takes one file, not an ensemble");
    args.plan().check()?;
    let context = setup.device_context(team, "the flow")?;
    let flow = if context.target().capabilities.doubles { flow::<f64> } else { flow::<f32> };
    flow(setup, &context, team, args)
}

fn flow<T: Real>(setup: &Setup, context: &Context, team: &dyn Team, args: &Args) -> Result<()> {
    match args.files.len() == 1 && args.output.is_none() {
        true => single::run::<T>(setup, context, team, args),
        false => ensemble::run::<T>(setup, context, team, args),
    }
}
