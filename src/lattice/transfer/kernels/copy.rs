//! Copies of the basis, which a multigrid solver needs.

use std::slice::{from_mut, from_ref};

use num_complex::Complex;

use super::apply::Blocks;
use super::{BLOCKS, defines, rows};
use crate::lattice::SpinorField;
use crate::lattice::field::kernels::{FIELD, PARTS, SITES};
use crate::lattice::transfer::basis::{Basis, Slab};
use crate::registry::headers::COMPLEX;
use crate::registry::{Class, Grid, Kernel, embed};
use crate::runtime::Arguments;
use crate::{Buffer, Result, arguments};

arguments! {
    struct CopyColumns<'a> {
        blocks: Blocks<'a, f32>,
        fine: &'a mut [SpinorField<f32>],
    }
}

/// Copies the basis to a batch of fine fields.
pub static COLUMNS: Kernel = Kernel::new(
    "transfer_columns",
    &[COMPLEX, SITES, FIELD, PARTS, BLOCKS, embed!("lattice/transfer/columns.cl")],
)
.arguments(CopyColumns::SIGNATURE)
.min_blocks(|_| 0, &[]);

/// `fine` has a member for each column.
pub fn copy_columns(basis: &Basis<f32>, fine: &mut SpinorField<f32>) -> Result<()> {
    let (Basis { context, blocking, slabs, .. }, fine) = (basis, from_mut(fine));
    assert_eq!(fine[0].shape(), blocking.fine().with_batch(blocking.vectors())?);
    let program = context.cached((COLUMNS.name, *blocking), || {
        let variant = defines(blocking, fine, false).with("PANEL", 1);
        context.program(&COLUMNS, &Class::default(), variant)
    })?;
    slabs.iter().try_for_each(|slab| {
        let grid = Grid::Items(slab.blocks.len() * blocking.rows());
        // SAFETY: the field has the blocking's shape and a member for each column.
        unsafe { program.run(grid, CopyColumns { blocks: slab.into(), fine }) }
    })
}

arguments! {
    struct Round<'a> {
        blocks: Blocks<'a, f32>,
        rounded: &'a mut Buffer<Complex<f32>>,
    }
}

/// Rounds the basis to 16 bits.
pub static ROUND: Kernel = Kernel::new(
    "transfer_round",
    &[COMPLEX, SITES, FIELD, PARTS, BLOCKS, embed!("lattice/transfer/round.cl")],
)
.arguments(Round::SIGNATURE)
.min_blocks(|_| 0, &[]);

/// The rows of a basis of an even number of columns, for fields like `even`.
pub fn round(basis: &Basis<f32>, even: &SpinorField<f32>) -> Result<Vec<Slab<f32>>> {
    let Basis { context, blocking, slabs, .. } = basis;
    assert!(blocking.vectors().is_multiple_of(2));
    let program = context.cached((ROUND.name, *blocking, even.shape()), || {
        let variant = defines(blocking, from_ref(even), false).with("PANEL", 1);
        context.program(&ROUND, &Class::default(), variant)
    })?;
    let round = |slab: &Slab<f32>| {
        let rows = slab.blocks.len() * rows(blocking, even);
        let mut numbers = context.allocate(rows * blocking.vectors() / 2)?;
        // SAFETY: the copy has room for that many rows.
        unsafe {
            program.run(Grid::Items(rows), Round { blocks: slab.into(), rounded: &mut numbers })
        }?;
        Ok(Slab { blocks: slab.blocks.clone(), numbers })
    };
    slabs.iter().map(round).collect()
}
