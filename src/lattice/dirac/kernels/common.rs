//! What the operator's kernels share.

use bytemuck::{Pod, Zeroable};
use num_complex::Complex;

use crate::lattice::gauge::su3::COLOURS;
use crate::registry::{Source, embed};

pub const GAMMA: Source = embed!("lattice/dirac/gamma.cl");
pub const PAIRS: Source = embed!("lattice/dirac/pairs.cl");
pub const BLOCK: Source = embed!("lattice/dirac/block.cl");
/// It follows [`QuarkTime::TYPEDEF`].
pub const TIME_SLICES: Source = embed!("lattice/dirac/time.cl");

pub const SPINS: usize = 4;
/// The complex numbers that hold a Hermitian 6 × 6 matrix.
pub const BLOCK_NUMBERS: usize = 18;

pub type Spinor<T = f64> = [[Complex<T>; COLOURS]; SPINS];

crate::cl_struct! {
    /// A rank's place in the time of the whole lattice, and what happens at its ends.
    #[derive(Clone, Copy, Debug, Default, Pod, Zeroable)]
    pub struct QuarkTime {
        pub first_slice: u32,
        pub slices: u32,
        /// Whether the quarks vanish on the first and the last slice.
        pub is_open: u32,
        /// Whether the last slice's links have a sign folded into them.
        pub is_folded: u32,
    }
}
