//! The operator's kernels, each with its declaration and its launch.

mod clover;
mod common;
mod hop;
mod links;

pub use clover::CLOVER;
pub(super) use clover::site_terms;
pub(super) use common::QuarkTime;
pub(in crate::lattice) use common::{BLOCK, GAMMA, PAIRS, SPINS, Spinor};
pub(super) use hop::{HALF_SPINOR_NUMBERS, HopArguments, Programs, class};
pub use hop::{HOP, PACK};
pub use links::LINKS;
pub(super) use links::{copy_links, copy_pairs};
