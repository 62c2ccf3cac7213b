use std::path::{Path, PathBuf};

use anyhow::{Context as _, Result};
use hepcl::Context;
use hepcl::lattice::gauge::file::{Format, Loaded};
use hepcl::lattice::{Action, FlowPlan, Partition, Real, Scale};
use hepcl::team::Team;

use crate::gauge::reading::{Reading, format};
use crate::gauge::writing::Writing;

#[derive(clap::Args)]
#[command(allow_negative_numbers = true)]
pub struct Args {
    /// A gauge file, or those of an ensemble
    #[arg(required = true, value_name = "FILE")]
    pub files: Vec<PathBuf>,
    /// The action whose gradient is followed [default: that of a flowed file, else wilson]
    #[arg(long, value_enum)]
    pub action: Option<ActionName>,
    /// The size of a step. The last is shorter if that ends it on time
    #[arg(long, value_name = "EPS", default_value_t = FlowPlan::default().step)]
    pub step: f64,
    /// Take adaptive steps that leave about this relative error in t0, such as 1e-4
    #[arg(long, value_name = "ERROR")]
    pub tolerance: Option<f64>,
    /// The flow time to reach; with --until, at most. A file from --save goes on from its own
    #[arg(long, value_name = "T", required_unless_present = "until")]
    pub time: Option<f64>,
    /// Stop when this scale is reached
    #[arg(long, value_enum)]
    pub until: Option<ScaleName>,
    /// The first and last time slice of E [default: all; with open boundaries, the central half]
    #[arg(long, value_name = "A,B", value_parser = slices)]
    pub slices: Option<[usize; 2]>,
    /// Keep each file's result in this folder, and go on from those that are there
    #[arg(long, value_name = "DIR", conflicts_with = "save")]
    pub output: Option<PathBuf>,
    /// Draw t²E and the charge
    #[arg(long, value_name = "F.svg")]
    pub plot: Option<PathBuf>,
    /// Write the flowed field
    #[arg(long, value_name = "OUT")]
    pub save: Option<PathBuf>,
    /// The saved file's format: nersc, ildg, milc, openqcd or npy [default: the input's, else ildg]
    #[arg(long, requires = "save", value_parser = |name: &str| format(name, Format::is_writable))]
    pub format: Option<Format>,
    #[command(flatten)]
    pub writing: Writing,
    #[command(flatten)]
    pub reading: Reading,
    /// Print JSON
    #[arg(long)]
    pub json: bool,
}

#[derive(Clone, Copy, clap::ValueEnum)]
pub enum ActionName {
    Wilson,
    Symanzik,
}

#[derive(Clone, Copy, clap::ValueEnum)]
pub enum ScaleName {
    T0,
    W0,
}

fn slices(text: &str) -> Result<[usize; 2]> {
    let (first, last) = text.split_once(',').context("give the first and the last, as in 16,47")?;
    Ok([first.trim().parse()?, last.trim().parse()?])
}

impl Args {
    pub fn plan(&self) -> FlowPlan {
        let Self { step, tolerance, time, slices, .. } = *self;
        let action = self.action.map(|name| match name {
            ActionName::Wilson => Action::Wilson,
            ActionName::Symanzik => Action::Symanzik,
        });
        let until = self.until.map(|name| match name {
            ScaleName::T0 => Scale::T0,
            ScaleName::W0 => Scale::W0,
        });
        FlowPlan { action, step, tolerance, time, until, slices, ..Default::default() }
    }

    /// Reads and verifies this rank's part of a file, with the border that its flow needs.
    pub fn load<'a, T: Real>(
        &self,
        path: &Path,
        context: &Context,
        team: &'a dyn Team,
    ) -> Result<(Loaded<T>, Partition<'a>)> {
        let file = self.reading.open(path, team)?;
        let start =
            self.plan().start(file.metadata().flow).with_context(|| path.display().to_string())?;
        let (loaded, partition) =
            self.reading.load::<T>(&file, context, team, start.action.reach())?;
        self.reading.verify(path, team, &loaded, partition.boundaries(&loaded.field)?)?;
        Ok((loaded, partition))
    }
}
