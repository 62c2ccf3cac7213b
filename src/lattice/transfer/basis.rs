use std::ops::Range;

use num_complex::Complex;

use super::Blocking;
use crate::lattice::Real;
use crate::parts::even_part;
use crate::{Buffer, Context, Result};

/// A column whose remainder is under this many machine epsilons of its norm is dropped.
pub const LEAST_REMAINDER: u8 = 16;
/// So is one under this many of the terms that cancelled to give it, which rounding cannot tell from
/// zero.
pub const NOISE: u8 = 4;

/// The flaws of a column: it is zero, its input is not finite, or it is not yet orthonormal.
pub const DROPPED: u8 = 1;
pub const UNUSABLE: u8 = 2;
pub const UNFINISHED: u8 = 3;

/// The orthonormal columns, in slabs of whole blocks, each within the device's largest allocation.
///
/// Blocks are in the order of the coarse field's numbers.
#[derive(Debug)]
pub struct Basis<T> {
    pub context: Context,
    pub blocking: Blocking,
    pub slabs: Vec<Slab<T>>,
    /// Any copy with 16-bit entries, of the rows that even fields need.
    pub rounded: Vec<Slab<T>>,
}

#[derive(Debug)]
pub struct Slab<T> {
    pub blocks: Range<usize>,
    pub numbers: Buffer<Complex<T>>,
}

impl<T: Real> Basis<T> {
    /// The columns are arbitrary until they are written.
    pub fn allocate(context: &Context, blocking: Blocking) -> Result<Self> {
        let block_bytes = (blocking.block_numbers() * size_of::<Complex<T>>()) as u64;
        let fitting = (context.target().limits.allocation_bytes / block_bytes).max(1) as usize;
        let per_slab = even_part(blocking.blocks(), fitting);
        let slab = |first: usize| {
            let blocks = first..blocking.blocks().min(first + per_slab);
            Ok(Slab { numbers: context.allocate(blocks.len() * blocking.block_numbers())?, blocks })
        };
        let slabs = (0..blocking.blocks()).step_by(per_slab).map(slab).collect::<Result<_>>()?;
        Ok(Self { context: context.clone(), blocking, slabs, rounded: vec![] })
    }
}
