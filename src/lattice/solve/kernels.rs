//! The solvers' own kernels, each with its declaration and its launch.

use super::recurrence::Recurrence;
use crate::lattice::Real;
use crate::lattice::dirac::kernels::GAMMA;
use crate::lattice::field::Field;
use crate::lattice::field::geometry::TIME;
use crate::lattice::field::kernels::{FIELD, SITES, SU3};
use crate::lattice::field::real::arithmetic;
use crate::lattice::spinor::statement::SCALARS;
use crate::registry::headers::{COMPLEX, REDUCE, WIDE};
use crate::registry::{Class, Grid, Kernel, embed};
use crate::runtime::{Arguments, Reduction, Scalars, Wide, reduce};
use crate::{Buffer, Context, Result, arguments};

/// Pion, rho, scalar and axial.
pub(super) const CHANNELS: usize = 4;

arguments! {
    struct Advance<'a> {
        totals: &'a Scalars,
        scalars: &'a mut Scalars,
        members: u32,
        /// Whether the scalars start afresh, with all members running.
        starts: u32,
    }
}

/// Turns the sums of an iteration into its coefficients.
pub static RECURRENCE: Kernel = Kernel::new(
    "solver_recurrence",
    &[COMPLEX, WIDE, SCALARS, embed!("lattice/solve/recurrence.cl")],
)
.arguments(Advance::SIGNATURE)
.max_threads(|target| target.default_threads().min(32), &[])
.min_blocks(|_| 0, &[]);

/// Runs the kernel's function `step` on each member's `totals` and [`Recurrence`].
pub(super) fn advance(
    context: &Context,
    (step, starts): (&'static str, bool),
    totals: &Scalars,
    scalars: &mut Scalars,
) -> Result<()> {
    let members = scalars.len() / (size_of::<Recurrence>() / size_of::<f64>());
    let sums = totals.len() / members;
    let program = context.cached((RECURRENCE.name, step, sums), || {
        let has_doubles = context.target().capabilities.doubles;
        let widest = if has_doubles { arithmetic::<f64>() } else { arithmetic::<f32>() };
        let variant = Recurrence::NAMES.define(widest).with("STATEMENT", step).with("SUMS", sums);
        context.program(&RECURRENCE, &Class::default(), variant)
    })?;
    // SAFETY: that many members have their scalars and their totals.
    unsafe {
        program.run(
            Grid::Items(members),
            Advance { totals, scalars, members: members as u32, starts: starts.into() },
        )
    }
}

arguments! {
    struct Contract<'a> {
        propagator: &'a Field,
        partials: &'a mut Buffer<Wide>,
    }
}

/// Contracts a propagator to meson correlators.
pub static MESONS: Kernel = Kernel::new(
    "mesons",
    &[COMPLEX, WIDE, REDUCE, SITES, FIELD, SU3, GAMMA, embed!("lattice/solve/mesons.cl")],
)
.arguments(Contract::SIGNATURE)
.max_threads(|target| target.default_threads().min(128), &[64, 128, 256])
.min_blocks(|_| 1, &[1, 2, 4])
.constraints(&[reduce::FITS]);

/// The [`CHANNELS`] of each time slice, from Wilson spinors on all sites of an even lattice. Their
/// batch has the source's four spins, each for one colour or more.
pub(super) fn contract<T: Real>(propagator: &Field) -> Result<Vec<f64>> {
    let (context, sums) = (&propagator.context, Reduction::of_sums(CHANNELS));
    let program = context.cached((MESONS.name, propagator.layout), || {
        let variant = sums.define(propagator.define("propagator", arithmetic::<T>()));
        context.program(&MESONS, &Class::default(), variant)
    })?;
    let sites = propagator.layout.lattice.interior();
    let [slices, groups] = [sites.size[TIME], program.groups(Grid::Items(sites.slice_volume()))];
    // SAFETY: threads keep to their slice, and each group has its totals.
    sums.download(context, [slices, groups], |partials| unsafe {
        program.run(Grid::Groups(slices * groups), Contract { propagator, partials })
    })
}
