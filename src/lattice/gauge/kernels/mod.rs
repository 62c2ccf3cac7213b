//! The gauge field's kernels, each with its declaration and its launch; and the header for your own.

mod common;
mod lines;
mod plaquette;
mod stencil;
mod tiling;

pub use common::GAUGE;
pub(super) use common::class;
pub use lines::{LINKS, POLYAKOV};
pub(super) use lines::{link_sums, polyakov};
pub use plaquette::PLAQUETTE;
pub(super) use plaquette::plaquette;
pub use stencil::{ACTION, CLOVER, SMOOTH};
pub(super) use stencil::{Smoother, Stage, action_sums, clover_sums};
