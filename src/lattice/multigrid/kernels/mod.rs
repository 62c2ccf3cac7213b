//! Multigrid's kernels, each with its declaration and its launch.

mod common;
mod galerkin;
mod links;
mod multiply;
mod noise;
mod pack;

pub use galerkin::GALERKIN;
pub(super) use galerkin::{FinerTerms, couplings};
pub use links::{INVERT, LINKS};
pub(super) use links::{links, site_terms};
pub use multiply::MULTIPLY;
pub(in crate::lattice) use multiply::{Product, Weights};
pub use noise::NOISE;
pub(in crate::lattice) use noise::fill_with_noise;
pub use pack::PACK;
pub(in crate::lattice) use pack::SiteHalo;
