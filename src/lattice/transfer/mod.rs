//! Multigrid's transfer between a fine and a coarse level.

mod basis;
mod blocking;
mod host;
pub mod kernels;
mod operator;
pub(crate) mod workloads;

pub use blocking::Blocking;
pub use operator::{Deficiency, Transfer};
