use std::path::PathBuf;

use anyhow::{Result, anyhow, bail};
use hepcl::Error;
use hepcl::lattice::solve::check_source;
use hepcl::lattice::{Boundary, Coarsening, Method, Partition, Quark, Spectrum};

use crate::gauge::reading::Reading;

#[derive(clap::Args)]
#[command(allow_negative_numbers = true)]
pub struct Args {
    /// A gauge file, or those of an ensemble
    #[arg(required = true, value_name = "FILE")]
    pub files: Vec<PathBuf>,
    /// The hopping parameter, 1 / (2 m + 8) for the bare mass m
    #[arg(long, value_name = "K")]
    pub kappa: f64,
    #[arg(long, hide = true, value_parser = refuse_mass)]
    mass: Option<f64>,
    /// The clover coefficient; 0 gives plain Wilson quarks
    #[arg(long, value_name = "C")]
    pub csw: f64,
    /// The coefficient of open boundaries
    #[arg(long, value_name = "F", default_value_t = Quark::default().cf)]
    pub cf: f64,
    /// The site of the point sources [default: 0,0,0,0; with open boundaries, 0,0,0,1]
    #[arg(long, value_name = "X,Y,Z,T", allow_hyphen_values = true, value_parser = numbers::<4>)]
    pub source: Option<[usize; 4]>,
    /// Make the quarks periodic in time, and not antiperiodic
    #[arg(long)]
    pub periodic: bool,
    /// auto, cg, bicgstab or multigrid
    #[arg(long, value_name = "METHOD", default_value = "auto")]
    pub solver: Method,
    /// A coarse level of multigrid: its block and its null vectors. Repeat it for more [default: chosen]
    #[arg(long, value_name = "X,Y,Z,T,VECTORS", value_parser = coarsening)]
    pub coarsen: Vec<Coarsening>,
    /// The largest true residual of a source [default: 1e-10; without doubles, 1e-6]
    #[arg(long, value_name = "RESIDUAL")]
    pub tolerance: Option<f64>,
    /// The first and last distance from the source that the masses come from [default: chosen]
    #[arg(long, value_name = "A,B", value_parser = numbers::<2>)]
    pub window: Option<[usize; 2]>,
    /// Write the twelve solutions
    #[arg(long, value_name = "OUT.npy")]
    pub propagator: Option<PathBuf>,
    /// Write the means over the files and the masses, with their errors
    #[arg(long, value_name = "OUT.json")]
    pub means: Option<PathBuf>,
    /// Draw the effective masses of the pion and the rho
    #[arg(long, value_name = "F.svg")]
    pub plot: Option<PathBuf>,
    #[command(flatten)]
    pub reading: Reading,
    /// Print a line of JSON for each file
    #[arg(long)]
    pub json: bool,
}

fn numbers<const COUNT: usize>(text: &str) -> Result<[usize; COUNT]> {
    let numbers = text.split(',').map(|number| number.trim().parse().ok());
    let numbers: Option<Vec<_>> = numbers.collect();
    numbers
        .and_then(|numbers| numbers.try_into().ok())
        .ok_or_else(|| anyhow!("give {COUNT} whole numbers from 0 on, with commas between them"))
}

fn coarsening(text: &str) -> Result<Coarsening> {
    let [block @ .., vectors] = numbers::<5>(text)?;
    Ok(Coarsening { block, vectors })
}

fn refuse_mass(text: &str) -> Result<f64> {
    bail!("give --kappa, which for that bare mass is {:.9}", Quark::kappa_of_mass(text.parse()?))
}

impl Args {
    pub fn source(&self, boundary: Boundary) -> [usize; 4] {
        self.source.unwrap_or([0, 0, 0, usize::from(boundary == Boundary::Open)])
    }

    /// Refuses options that do not suit a lattice whose links have that boundary in time.
    pub fn check_for(&self, partition: &Partition, links: Boundary) -> hepcl::Result<()> {
        if !self.coarsen.is_empty() {
            Coarsening::blockings(&self.coarsen, partition.lattice()?)?;
        }
        let whole = partition.whole();
        let boundary = self.quark().boundary_on(links)?;
        let source = self.source(boundary);
        check_source(source, whole, boundary)?;
        let greatest = Spectrum::greatest_distance(whole.extents()[3], source[3], boundary);
        match self.window {
            Some([first, last]) if first >= last || last > greatest => Err(Error::Invalid(
                format!("--window needs two rising distances from the source, up to {greatest}"),
            )),
            _ => Ok(()),
        }
    }

    pub fn quark(&self) -> Quark {
        let time = if self.periodic { Boundary::Periodic } else { Boundary::Antiperiodic };
        Quark { kappa: self.kappa, csw: self.csw, cf: self.cf, time }
    }
}
