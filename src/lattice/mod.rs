//! Lattice QCD: SU(3) gauge fields, their files and their observables.
//!
//! Directions are numbered x, y, z, t. Lexicographic order has x running fastest.

pub mod gauge;
mod geometry;
mod real;

pub use gauge::{GaugeField, Order, Plaquette, Storage};
pub use geometry::{Lattice, Side, SiteBox};
pub use num_complex::Complex;
pub use real::Real;
