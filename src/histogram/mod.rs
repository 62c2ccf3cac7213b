//! Histograms with exact edges and 64-bit counts.
//!
//! | Type | Counts |
//! | --- | --- |
//! | [`Histogram`] | one variable, with or without weights |
//! | [`MultiHistogram`] | interleaved channels, each on its own axis |
//! | [`JointHistogram`] | two or three variables together, with or without weights |
//!
//! Fills accumulate, and each may have its own [`Sample`] type. [`Axis`] states the edge rule.

mod axis;
mod binning;
mod bisection;
mod contents;
mod counts;
mod engine;
mod even;
mod exact;
mod extent;
mod forms;
mod host;
pub mod kernels;
mod line;
mod locator;
mod number;
mod position;
mod region;
mod sample;
mod summed;
mod sums;
mod thresholds;
pub mod workloads;

pub use axis::Axis;
pub use counts::{Binned, Joint, Slot};
pub use extent::Extent;
pub use forms::{Histogram, JointHistogram, MultiHistogram};
pub use number::Number;
pub use region::Region;
pub use sample::Sample;
pub use summed::Content;
pub use sums::{Sum, Unweighted, Weight};

/// The most bins on an axis, and in a histogram.
pub const MAX_BINS: usize = 100_000_000;

/// The most channels in a pixel.
pub const MAX_CHANNELS: usize = 8;
