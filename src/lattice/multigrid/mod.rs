//! Multigrid's coarse operators, and the choice of their blocks. [`Solver`](super::Solver) uses them.

// Each uses only those above it.
mod coarsening;
pub mod kernels;

mod operator;
pub(crate) mod workloads;

pub use coarsening::Coarsening;
pub(super) use operator::{CoarseOperator, Couplings, Finer};
