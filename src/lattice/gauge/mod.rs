//! SU(3) gauge fields.

mod action;
mod boundary;
mod chain;
mod ensemble;
mod exchange;
mod field;
pub mod file;
mod flow;
mod history;
mod host;
pub mod kernels;
mod metadata;
mod observables;
mod order;
mod plan;
mod scales;
mod stepper;
mod storage;
pub(super) mod su3;
mod unitarity;
pub(crate) mod workloads;

pub use action::Action;
pub use boundary::{Boundaries, Boundary, SU3_TOLERANCE};
pub use chain::Chain;
pub use ensemble::Ensemble;
pub use field::GaugeField;
pub use history::{FlowHistory, FlowStep};
pub use metadata::{Flowed, Generated, Metadata, Record};
pub use observables::{Clover, LinkSummary, Plaquette};
pub use order::Order;
pub use plan::FlowPlan;
pub use scales::{Scale, Scales};
pub use storage::Storage;
