//! SU(3) gauge fields.

mod action;
mod boundary;
mod exchange;
mod field;
pub mod file;
mod flow;
mod host;
pub mod kernels;
mod metadata;
mod observables;
mod order;
mod scales;
mod storage;
pub(super) mod su3;
pub(crate) mod workloads;

pub use action::Action;
pub use boundary::{Boundaries, Boundary, SU3_TOLERANCE};
pub use field::GaugeField;
pub use metadata::{Flowed, Metadata, Record};
pub use observables::{Clover, LinkSummary, Plaquette};
pub use order::Order;
pub use scales::Scales;
pub use storage::Storage;
