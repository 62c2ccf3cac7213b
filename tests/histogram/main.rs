//! Histograms on the host and on every device.

#[path = "../common/mod.rs"]
mod common;
mod errors;
mod forms;
mod oracle;
mod properties;
mod reported;
mod rocprim;
mod weights;
