//! The kernel that imports and exports colour-spinor fields.

use std::ops::Range;

use num_complex::Complex;

use super::{Shape, SiteOrder, SpinorField};
use crate::lattice::Real;
use crate::registry::headers::COMPLEX;
use crate::registry::{Class, Defines, Grid, Kernel, Source, embed};
use crate::runtime::{Arg, Program};
use crate::{Buffer, Result};

pub(in crate::lattice) const LAYOUT: Source = embed!("lattice/spinor/layout.cl");

/// Copies numbers into and out of a field.
pub static COPY: Kernel =
    Kernel::new("spinor_copy", &[COMPLEX, LAYOUT, embed!("lattice/spinor/copy.cl")])
        .tags(&["f32 f64"])
        .min_blocks(|_| 0, &[]);

/// What [`LAYOUT`] needs.
pub(in crate::lattice) fn defines<T: Real>(shape: Shape) -> Defines {
    Defines::new()
        .with("REAL_BITS", T::BITS)
        .with("LATTICE", uint4(shape.lattice().extents()))
        .with("SPINS", shape.spins())
        .with("COLOURS", shape.colours())
}

pub(in crate::lattice) fn uint4([x, y, z, t]: [usize; 4]) -> String {
    format!("((uint4)({x}, {y}, {z}, {t}))")
}

pub(super) fn import<T: Real>(
    field: &mut SpinorField<T>,
    numbers: &[Complex<T>],
    order: SiteOrder,
) -> Result<()> {
    let mut copier = Copier::new(field, order)?;
    copier.pieces(numbers.len()).try_for_each(|piece| {
        copier.landing.write(0, &numbers[piece.clone()])?;
        copier.copy(Arg::output(&mut field.numbers), piece, true)
    })
}

pub(super) fn export<T: Real>(
    field: &SpinorField<T>,
    numbers: &mut [Complex<T>],
    order: SiteOrder,
) -> Result<()> {
    let mut copier = Copier::new(field, order)?;
    copier.pieces(numbers.len()).try_for_each(|piece| {
        copier.copy(Arg::input(&field.numbers), piece.clone(), false)?;
        copier.landing.view(..piece.len())?.read(&mut numbers[piece])
    })
}

/// Fields come by the dozen, so they keep no landing buffer between calls.
struct Copier<T> {
    program: Program,
    landing: Buffer<Complex<T>>,
    order: SiteOrder,
}

impl<T: Real> Copier<T> {
    fn new(field: &SpinorField<T>, order: SiteOrder) -> Result<Self> {
        let (context, shape) = (&field.context, field.shape());
        let piece = (context.piece_bytes() / size_of::<Complex<T>>()).clamp(1, shape.numbers());
        let program = context.program(&COPY, &Class::new(T::NAME), defines::<T>(shape))?;
        Ok(Self { program, landing: context.allocate(piece)?, order })
    }

    fn pieces(&self, numbers: usize) -> impl Iterator<Item = Range<usize>> + use<T> {
        let piece = self.landing.len();
        (0..numbers).step_by(piece).map(move |start| start..numbers.min(start + piece))
    }

    fn copy(&mut self, field: Arg, piece: Range<usize>, is_import: bool) -> Result<()> {
        let is_even_odd = self.order == SiteOrder::EvenOdd;
        let [first, count, is_even_odd, is_import] =
            [piece.start as u32, piece.len() as u32, is_even_odd.into(), is_import.into()];
        let args = [
            field,
            Arg::output(&mut self.landing),
            Arg::value(&first),
            Arg::value(&count),
            Arg::value(&is_even_odd),
            Arg::value(&is_import),
        ];
        // SAFETY: the piece is within the field's numbers, and no longer than the landing buffer.
        unsafe { self.program.launch(Grid::Items(piece.len()), &args) }
    }
}
