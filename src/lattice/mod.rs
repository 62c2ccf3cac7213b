//! Lattice QCD: SU(3) gauge fields, their files and their observables; colour-spinor fields, the
//! Wilson-clover operator and its solvers, and multigrid.
//!
//! Directions are numbered x, y, z, t. Lexicographic order has x running fastest.

// Each uses only those above it.
pub mod field;
mod statistics;

pub mod gauge;
pub mod spinor;

pub mod dirac;
pub mod transfer;

pub mod multigrid;

pub mod solve;

pub use dirac::{Dirac, Hopping, Quark};
pub use field::{Fixed16, Lattice, Parity, Partition, Precision, Real, Side, SiteBox};
pub use gauge::{
    Action, Boundaries, Boundary, Chain, Clover, Ensemble, FlowHistory, FlowPlan, FlowStep, Flowed,
    GaugeField, Generated, LinkSummary, Metadata, Order, Plaquette, Scale, Scales, Storage,
};
pub use multigrid::Coarsening;
pub use num_complex::Complex;
pub use solve::{Channel, Correlators, Method, Progress, Propagator, Report, Solver, Spectrum};
pub use spinor::{Shape, SiteOrder, SpinorField, VectorFile};
pub use statistics::Estimate;
pub use transfer::{Blocking, Deficiency, Transfer};
