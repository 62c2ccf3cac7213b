//! The gauge field's workloads.

pub mod measuring;
pub mod smoothing;
pub mod updating;
mod wave;
