//! The link trace and the Polyakov loop.

use num_complex::Complex;

use super::common::{GAUGE, TAGS, TWO_SUMS, class_of, defines};
use crate::lattice::Real;
use crate::lattice::field::Field;
use crate::lattice::field::kernels::{FIELD, SITES, SU3};
use crate::registry::headers::{COMPLEX, REDUCE, WIDE};
use crate::registry::{Grid, Kernel, embed};
use crate::runtime::{Arguments, Reduction, Wide, reduce};
use crate::{Buffer, Result, arguments};

arguments! {
    struct Links<'a> {
        links: &'a Field,
        omits_leaving: u32,
        partials: &'a mut Buffer<Wide>,
    }
}

/// Measures the link trace and the deviation from SU(3).
pub static LINKS: Kernel = Kernel::new(
    "gauge_links",
    &[COMPLEX, WIDE, REDUCE, SITES, FIELD, SU3, GAUGE, embed!("lattice/gauge/links.cl")],
)
.arguments(Links::SIGNATURE)
.tags(TAGS)
.min_blocks(|_| 2, &[1, 2, 3, 4, 6, 8])
.constraints(&[reduce::FITS]);

/// The sum of Re tr U, and the largest squared deviation from SU(3). It may omit the links that leave
/// the interior.
pub fn link_sums<T: Real>(links: &Field, omits_leaving: bool) -> Result<Vec<f64>> {
    let (context, reduction) = (&links.context, Reduction { sums: 1, maxima: 1 });
    let program = context.cached((LINKS.name, links.layout), || {
        context.program(&LINKS, &class_of::<T>(links, ""), reduction.define(defines::<T>(links)))
    })?;
    let needed = program.groups(Grid::Items(links.layout.lattice.volume()));
    let groups = program.groups(Grid::Automatic).min(needed);
    // SAFETY: the kernel keeps to the interior, and each group has its totals.
    reduction.download(context, [1, groups], |partials| unsafe {
        program.run(
            Grid::Groups(groups),
            Links { links, omits_leaving: omits_leaving.into(), partials },
        )
    })
}

arguments! {
    struct Polyakov<'a, T: Real> {
        links: &'a Field,
        lines: &'a mut Buffer<Complex<T>>,
        partials: &'a mut Buffer<Wide>,
    }
}

/// Measures the Polyakov loop.
pub static POLYAKOV: Kernel = Kernel::new(
    "gauge_polyakov",
    &[COMPLEX, WIDE, REDUCE, SITES, FIELD, SU3, GAUGE, embed!("lattice/gauge/polyakov.cl")],
)
.arguments(Polyakov::<f32>::SIGNATURE)
.tags(TAGS)
.min_blocks(|_| 0, &[0, 1, 2, 4])
.constraints(&[reduce::FITS]);

/// The sum of the traces of the products of the time links; and those products, if they are wanted.
pub fn polyakov<T: Real>(
    links: &Field,
    wants_lines: bool,
) -> Result<(Vec<f64>, Buffer<Complex<T>>)> {
    const LINE_NUMBERS: usize = 9;
    let (context, sites) = (&links.context, links.layout.lattice.interior().slice_volume());
    let program = context.cached((POLYAKOV.name, links.layout), || {
        context.program(&POLYAKOV, &class_of::<T>(links, ""), TWO_SUMS.define(defines::<T>(links)))
    })?;
    let (grid, mut lines) =
        (Grid::Items(sites), context.allocate(usize::from(wants_lines) * sites * LINE_NUMBERS)?);
    // SAFETY: each group has its totals, and each site its line unless there are none.
    let sums = TWO_SUMS.download(context, [1, program.groups(grid)], |partials| unsafe {
        program.run(grid, Polyakov { links, lines: &mut lines, partials })
    })?;
    Ok((sums, lines))
}
