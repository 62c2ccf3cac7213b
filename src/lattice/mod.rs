//! Lattice QCD: SU(3) gauge fields, their files and their observables; colour-spinor fields, and
//! multigrid's transfers between them.
//!
//! Directions are numbered x, y, z, t. Lexicographic order has x running fastest.

pub mod gauge;
mod geometry;
mod partition;
mod real;
pub mod spinor;
pub mod transfer;

pub use gauge::{
    Action, Boundaries, Boundary, Clover, Flowed, GaugeField, LinkSummary, Metadata, Order,
    Plaquette, Scales, Storage,
};
pub use geometry::{Lattice, Side, SiteBox};
pub use num_complex::Complex;
pub use partition::Partition;
pub use real::Real;
pub use spinor::{Shape, SiteOrder, SpinorField, VectorFile};
pub use transfer::{Blocking, Deficiency, Transfer};
