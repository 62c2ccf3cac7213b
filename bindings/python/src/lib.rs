//! The extension module under the Python package. That gives it only flat, aligned and contiguous
//! arrays in the machine's byte order.

#![warn(clippy::undocumented_unsafe_blocks)]

mod calls;
mod device;
mod gauge;
mod histogram;
mod quarks;
mod tracker;

#[pyo3::pymodule]
mod _native {
    #[pymodule_export]
    use crate::{
        calls::Error,
        device::{Context, devices},
        gauge::{Chain, GaugeField},
        histogram::Hist,
        quarks::Solver,
        tracker::Tracker,
    };
}
