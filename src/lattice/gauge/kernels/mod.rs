//! The gauge field's kernels, each with its declaration and its launch; and the header for your own.

mod common;
mod lines;
mod paths;
mod plaquette;
mod slices;
mod smooth;
mod tiling;
mod update;

pub use common::GAUGE;
pub(super) use common::class;
pub use lines::{LINKS, POLYAKOV};
pub(super) use lines::{link_sums, polyakov};
pub(in crate::lattice) use paths::Time;
pub use plaquette::PLAQUETTE;
pub(super) use plaquette::plaquette;
pub use slices::{ACTION, CLOVER};
pub(super) use slices::{action_sums, clover_sums};
pub use smooth::{RECTANGLES, SMOOTH, STEP_ERROR};
pub(super) use smooth::{Scheme, Smoother, Stage};
pub use update::UPDATE;
pub(super) use update::{Heatbath, update};
