//! The hopping term's copy of the links.

use super::common::{PAIRS, QuarkTime, TIME_SLICES};
use crate::lattice::field::geometry::DIRECTIONS;
use crate::lattice::field::kernels::{FIELD, SITES, SU3};
use crate::lattice::field::real::arithmetic;
use crate::lattice::field::{Arrangement, Element, Field};
use crate::lattice::gauge::kernels::GAUGE;
use crate::lattice::gauge::su3::COLOURS;
use crate::lattice::{Lattice, Real};
use crate::registry::headers::COMPLEX;
use crate::registry::{Class, Grid, Kernel, embed};
use crate::runtime::Arguments;
use crate::{Result, arguments};

arguments! {
    struct CopyLinks<'a> {
        links: &'a Field,
        pairs: &'a mut Field,
        time: QuarkTime,
    }
}

/// Stores each link beside both of its sites.
pub static LINKS: Kernel = Kernel::new(
    "hopping_links",
    &[
        COMPLEX,
        SITES,
        FIELD,
        SU3,
        GAUGE,
        QuarkTime::TYPEDEF,
        TIME_SLICES,
        PAIRS,
        embed!("lattice/dirac/links.cl"),
    ],
)
.arguments(CopyLinks::SIGNATURE)
.min_blocks(|_| 0, &[]);

/// That many rows of each of a gauge field's links, with numbers of that many bits.
pub fn copy_links<T: Real>(
    links: &Field,
    time: QuarkTime,
    rows: usize,
    bits: u32,
) -> Result<Field> {
    fill::<T>(links, Some(time), rows, bits)
}

/// Two rows of each link of an earlier copy.
pub fn copy_pairs<T: Real>(pairs: &Field, bits: u32) -> Result<Field> {
    fill::<T>(pairs, None, 2, bits)
}

fn fill<T: Real>(links: &Field, time: Option<QuarkTime>, rows: usize, bits: u32) -> Result<Field> {
    let (context, lattice) = (&links.context, Lattice::new(links.layout.lattice.extents())?);
    let granule = 2 * rows * COLOURS;
    let element =
        Element { numbers: DIRECTIONS * granule, granule, bits, arrangement: Arrangement::Bricks };
    let mut pairs = Field::allocate(context, lattice, element, None, 1)?;
    let program = context.cached((LINKS.name, links.layout, pairs.layout, T::BITS), || {
        let variant = pairs.define("pairs", links.define("links", arithmetic::<T>()));
        context.program(&LINKS, &Class::default(), variant.flag("IS_FROM_PAIRS", time.is_none()))
    })?;
    let arguments = CopyLinks { links, pairs: &mut pairs, time: time.unwrap_or_default() };
    // SAFETY: the pairs have the sites of the links' interior.
    unsafe { program.run(Grid::Items(lattice.volume()), arguments) }.map(|()| pairs)
}
