//! Wilson quarks.

mod hopping;
pub mod kernels;
pub(crate) mod workloads;

pub use hopping::Hopping;
