//! Solvers of the Dirac equation, and the propagators and correlators that they give.

// Each uses only those above it.
mod recurrence;

pub mod kernels;
mod launcher;

mod level;

mod cycle;
mod hierarchy;

mod krylov;
mod member;

mod mixed;
mod sources;

mod workspace;

mod recipe;

mod forecast;

mod propagator;
mod solver;

mod attempts;
mod point;
mod spectrum;
pub(crate) mod workloads;

pub use propagator::{Channel, Correlators, Propagator};
pub use solver::{Method, Progress, Report, Solver};
pub use sources::{check_source, check_tolerance};
pub use spectrum::Spectrum;
