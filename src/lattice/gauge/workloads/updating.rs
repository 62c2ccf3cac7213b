//! Sweeps of a Markov chain, named `heatbath|overrelax/TYPE/LATTICE[/GRID]`.

use std::marker::PhantomData;

use crate::lattice::field::geometry::DIRECTIONS;
use crate::lattice::field::mirrors::Mirrors;
use crate::lattice::gauge::{Chain, GaugeField, Storage, kernels};
use crate::lattice::{Lattice, Partition, Real};
use crate::registry::Specialisation;
use crate::workload::{Domain, Set, Trial, Workload};
use crate::{Context, Error, Result};

pub const DOMAIN: Domain = Domain {
    names,
    parse: |name| Case::<f32>::parse(name).or_else(|| Case::<f64>::parse(name)),
    known_case,
};

const BETA: f64 = 6.0;
const SEED: u64 = 1;
/// At that β, from Boyd et al., hep-lat/9602007.
const PLAQUETTE: f64 = 0.593685;
/// From a cold start, n heatbaths leave it too high by less than this over n.
const BIAS: f64 = 0.15;
const MOST_HEATBATHS: usize = 40;
/// Over the root of the volume, it bounds one field's fluctuation and a small lattice's shift.
const FLUCTUATION: f64 = 0.5;

fn names(set: Set) -> Vec<String> {
    let both = |problem: &&str| ["heatbath", "overrelax"].map(|sweep| format!("{sweep}/{problem}"));
    let problems: &[&str] = match set {
        Set::Tiny => &["f32/4x2x2x2", "f64/4x2x2x2"],
        Set::Default => &["f64/16x16x16x16"],
        Set::Large => &["f64/32x32x32x32", "f32/32x32x32x32"],
    };
    problems.iter().flat_map(both).collect()
}

fn known_case(program: &Specialisation) -> Option<String> {
    let sweep = if program.variant.get("IS_HEATBATH")? == "1" { "heatbath" } else { "overrelax" };
    Some(format!("{sweep}/f{}/4x2x2x2", program.variant.get("REAL_BITS")?))
}

struct Case<T> {
    name: String,
    is_heatbath: bool,
    lattice: Lattice,
    /// The ranks along each direction, of which this is one.
    grid: [usize; DIRECTIONS],
    real: PhantomData<T>,
}

impl<T: Real> Case<T> {
    fn parse(name: &str) -> Option<Box<dyn Workload>> {
        let (sweep, extents) = name.split_once(&format!("/{}/", T::NAME))?;
        let (extents, grid) = Mirrors::split_grid(extents)?;
        let is_heatbath = ["overrelax", "heatbath"].iter().position(|own| *own == sweep)? == 1;
        let lattice = extents.parse().ok().filter(Lattice::is_even)?;
        Some(Box::new(Self { name: name.into(), is_heatbath, lattice, grid, real: PhantomData }))
    }
}

impl<T: Real> Workload for Case<T> {
    fn name(&self) -> &str {
        &self.name
    }

    fn family(&self) -> String {
        let sweep = self.name.split('/').next().unwrap_or_default();
        format!(
            "update {}",
            kernels::class::<T>(&self.lattice, Storage::TwoRows.link_numbers(), sweep)
        )
    }

    /// Each of eight launches reads all links, and writes an eighth of them.
    fn bytes(&self) -> u64 {
        9 * Storage::TwoRows.bytes::<T>(self.lattice.volume())
    }

    fn prepare(&self, context: &Context) -> Result<Box<dyn Trial>> {
        let partition = Mirrors::partition(self.lattice, self.grid)?;
        // Overrelaxation would leave unit links as they are.
        let mut start = match self.is_heatbath {
            true => GaugeField::<T>::unit(context, partition.lattice()?, Storage::Full)?,
            false => GaugeField::random(context, partition.lattice()?, Storage::Full, SEED)?,
        };
        partition.fill_borders(&mut start)?;
        let chain = partition.chain(&start, BETA, SEED)?;
        Ok(Box::new(Updating { is_heatbath: self.is_heatbath, partition, start, chain }))
    }
}

struct Updating<T> {
    is_heatbath: bool,
    partition: Partition<'static>,
    start: GaugeField<T>,
    chain: Chain<'static, T>,
}

impl<T: Real> Trial for Updating<T> {
    fn run(&mut self) -> Result<()> {
        if self.is_heatbath { self.chain.heatbath() } else { self.chain.overrelax() }
    }

    fn check(&mut self) -> Result<()> {
        let (partition, rounding) = (self.partition, 30.0 * T::epsilon().as_());
        self.chain = partition.chain(&self.start, BETA, SEED)?;
        let (sweeps, expected, tolerance) = match self.is_heatbath {
            true => {
                // More would gain little beside the fluctuation.
                let root = self.start.lattice().volume().isqrt();
                let sweeps = (root / 2).clamp(1, MOST_HEATBATHS);
                (sweeps, PLAQUETTE, BIAS / sweeps as f64 + FLUCTUATION / root as f64)
            }
            false => (1, partition.plaquette(&self.start)?.mean, rounding),
        };
        (0..sweeps).try_for_each(|_| self.run())?;
        let links = self.chain.links()?;
        let (plaquette, summary) =
            (partition.plaquette(&links)?.mean, partition.link_summary(&links)?);
        let has_moved =
            (summary.trace - partition.link_summary(&self.start)?.trace).abs() > T::epsilon().as_();
        if (plaquette - expected).abs() <= tolerance
            && summary.su3_deviation <= rounding
            && has_moved
        {
            return Ok(());
        }
        Err(Error::WrongResult(format!(
            "the plaquette is {plaquette} for {expected}, with {summary:?}"
        )))
    }
}
