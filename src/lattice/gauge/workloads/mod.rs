//! The gauge field's workloads.

pub mod measuring;
pub mod smoothing;
mod wave;
