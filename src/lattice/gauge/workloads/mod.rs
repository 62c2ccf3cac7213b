//! The gauge field's workloads.

pub mod measuring;
mod mirrors;
pub mod smoothing;
mod wave;
