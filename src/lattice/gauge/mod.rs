//! SU(3) gauge fields.

mod field;
pub mod file;
mod host;
pub mod kernels;
mod observables;
mod order;
mod slabs;
mod su3;
pub(crate) mod workloads;

pub use field::{GaugeField, Storage};
pub use observables::Plaquette;
pub use order::Order;
