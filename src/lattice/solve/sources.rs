//! Sources: what a solver asks of them, how it scales them, and those at a point.

use std::array::from_fn;

use num_complex::Complex;

use crate::Result;
use crate::error::ensure;
use crate::lattice::dirac::kernels::SPINS;
use crate::lattice::dirac::{Terms, check_parity};
use crate::lattice::field::geometry::{DIRECTIONS, TIME};
use crate::lattice::field::{Packing, Selection};
use crate::lattice::gauge::su3::COLOURS;
use crate::lattice::spinor::statement::{Operands, Statement};
use crate::lattice::{Boundary, Lattice, Partition, Real, SiteBox, SpinorField};
use crate::runtime::Scalars;

/// Unlike squares, magnitudes neither overflow nor vanish.
const MAGNITUDES: Statement = Statement::new("sums[0] += fabs(in[0].x) + fabs(in[0].y)").summing(1);
/// A scaled source's magnitudes add up to about 2 to this power. The squares of its residuals then
/// fit `f32` down to the rounding of `f64`.
const SCALED_EXPONENT: f64 = 30.0;
/// The factor by which a source must stay within the range of its type, so that its solution does
/// too.
const HEADROOM: f64 = 1024.0;

/// Refuses a tolerance that no solver takes.
pub fn check_tolerance(tolerance: f64) -> Result<()> {
    ensure!(
        tolerance > 0.0 && tolerance < 1.0,
        "the tolerance is {tolerance:?}, not between 0 and 1"
    );
    Ok(())
}

/// Refuses what this rank can tell is wrong.
pub fn check<T: Real>(
    terms: &Terms,
    sources: &SpinorField<T>,
    solutions: &SpinorField<T>,
    tolerance: f64,
) -> Result<()> {
    check_tolerance(tolerance)?;
    terms.check_quarks([sources, solutions])?;
    check_parity([sources, solutions], None)?;
    let ends = [0, terms.lattice().extents()[TIME] - 1].into_iter().zip(terms.has_ends());
    for (t, _) in ends.filter(|&(_, is_end)| is_end && terms.boundary == Boundary::Open) {
        for member in 0..sources.shape().batch() {
            ensure!(
                sources.export_slice(member, t)?.iter().all(|number| *number == Complex::default()),
                "source {member} is not zero on an open boundary, where the quarks vanish"
            );
        }
    }
    Ok(())
}

/// A power of two for each source, or zero for one that is zero. Sources that differ by such a
/// factor then take the same iterations.
pub fn scales<T: Real>(partition: &Partition, sources: &SpinorField<T>) -> Result<Vec<f64>> {
    let inputs = &[&sources.numbers];
    let own = Scalars::measure(&sources.numbers.context, |results| {
        MAGNITUDES.update::<T>(Operands::new(&[], inputs), Some(results))
    });
    let [least, most]: [f64; 2] = [T::min_positive_value().as_(), T::max_value().as_()];
    let scale = |(member, size): (usize, f64)| {
        ensure!(size.is_finite(), "source {member} has numbers that are not finite, or too large");
        ensure!(
            size == 0.0 || (least * HEADROOM..most / HEADROOM).contains(&size),
            "source {member} has the size {size:.1e}, too near the end of the range of {}",
            T::NAME
        );
        let scale = (SCALED_EXPONENT - size.log2().floor()).exp2().min(least.recip());
        Ok(if size == 0.0 { 0.0 } else { scale })
    };
    partition.sum(own)?.into_iter().enumerate().map(scale).collect()
}

/// Refuses a site that cannot hold a source, in the whole lattice of quarks with that boundary.
pub fn check_source(site: [usize; DIRECTIONS], whole: Lattice, boundary: Boundary) -> Result<()> {
    ensure!(whole.interior().index(site).is_some(), "the source {site:?} is outside {whole}");
    let slices = boundary.inner_slices(whole.extents()[TIME]);
    ensure!(
        slices.contains(&site[TIME]),
        "the source {site:?} is on an open boundary; its time must be from 1 to {}",
        slices.end - 1
    );
    Ok(())
}

impl Partition<'_> {
    /// Gives each member a 1 for that spin and colour at a site of the whole lattice, and zeros for
    /// the rest.
    pub(super) fn write_points<T: Real>(
        &self,
        sources: &mut SpinorField<T>,
        site: [usize; DIRECTIONS],
        numbers: &[usize],
    ) -> Result<()> {
        sources.numbers.clear()?;
        let Some(index) = self.sites().index(site) else { return Ok(()) };
        let origin = sources.shape().lattice().interior().site(index);
        numbers.iter().enumerate().try_for_each(|(member, &number)| {
            let sites = SiteBox { origin, size: [1; DIRECTIONS] };
            let unit: [_; SPINS * COLOURS] =
                from_fn(|own| T::nearest((own == number).into()).into());
            let selection = Selection { sites, parity: None, member };
            sources.numbers.write::<T>(selection, 0, &unit, Packing::AsStored)
        })
    }
}
