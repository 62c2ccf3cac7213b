//! SU(3) gauge fields.

mod exchange;
mod field;
pub mod file;
mod flow;
mod host;
pub mod kernels;
mod observables;
mod order;
mod scales;
mod slabs;
mod storage;
mod su3;
pub(crate) mod workloads;

pub use field::GaugeField;
pub use flow::Action;
pub use observables::{Clover, LinkSummary, Plaquette};
pub use order::Order;
pub use scales::Scales;
pub use storage::Storage;
