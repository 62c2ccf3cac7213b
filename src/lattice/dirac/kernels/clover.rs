//! The operator's term at each site, and its inverse.

use super::common::{BLOCK, BLOCK_NUMBERS, GAMMA, QuarkTime, TIME_SLICES};
use crate::lattice::field::kernels::{FIELD, SITES, SU3};
use crate::lattice::field::real::{Sealed, arithmetic};
use crate::lattice::field::{Arrangement, AsReal, Element, Field};
use crate::lattice::gauge::kernels::GAUGE;
use crate::lattice::{Lattice, Real};
use crate::registry::headers::COMPLEX;
use crate::registry::{Class, Grid, Kernel, embed};
use crate::runtime::Arguments;
use crate::{Buffer, Result, arguments};

/// A smaller pivot has fewer than two digits that are not rounding.
const LEAST_PIVOT: f64 = 100.0;

arguments! {
    struct Clover<'a, T: Real> {
        links: &'a Field,
        term: &'a mut Field,
        inverse: &'a mut Field,
        time: QuarkTime,
        kappa_csw: AsReal<T>,
        /// What the diagonal gains next to the ends of time.
        boundary_term: AsReal<T>,
        first_singular: &'a mut Buffer<u32>,
    }
}

/// Builds the site term, and inverts it.
pub static CLOVER: Kernel = Kernel::new(
    "clover",
    &[
        COMPLEX,
        SITES,
        FIELD,
        SU3,
        GAUGE,
        QuarkTime::TYPEDEF,
        TIME_SLICES,
        GAMMA,
        BLOCK,
        embed!("lattice/dirac/clover.cl"),
    ],
)
.arguments(Clover::<f32>::SIGNATURE)
.max_threads(|target| target.default_threads().min(128), &[])
.min_blocks(|_| 1, &[]);

/// The term and its inverse, and the lexicographic number of the first site where it is singular.
pub fn site_terms<T: Real>(
    links: &Field,
    time: QuarkTime,
    kappa_csw: f64,
    boundary_term: f64,
) -> Result<([Field; 2], Option<usize>)> {
    let (context, lattice) = (&links.context, Lattice::new(links.layout.lattice.extents())?);
    let element = Element {
        numbers: 2 * BLOCK_NUMBERS,
        granule: BLOCK_NUMBERS,
        bits: T::BITS,
        arrangement: Arrangement::Bricks,
    };
    let mut term = Field::allocate(context, lattice, element, None, 1)?;
    let (mut inverse, mut first_singular) = (term.allocate_like()?, context.upload(&[u32::MAX])?);
    let program = context.cached((CLOVER.name, links.layout, T::BITS), || {
        let variant = term.define("term", links.define("links", arithmetic::<T>()));
        let least = format!("{:e}f", LEAST_PIVOT * T::epsilon().as_());
        let variant = inverse.define("inverse", variant).with("LEAST_PIVOT", least);
        context.program(&CLOVER, &Class::default(), variant)
    })?;
    let [kappa_csw, boundary_term] =
        [kappa_csw, boundary_term].map(|value| AsReal(<T as Sealed>::nearest(value)));
    let arguments = Clover {
        links,
        term: &mut term,
        inverse: &mut inverse,
        time,
        kappa_csw,
        boundary_term,
        first_singular: &mut first_singular,
    };
    // SAFETY: both outputs have the sites of the links' interior.
    unsafe { program.run(Grid::Items(lattice.volume()), arguments) }?;
    let first = first_singular.to_vec()?[0];
    Ok(([term, inverse], (first != u32::MAX).then_some(first as usize)))
}
