//! Histograms with exact edges and 64-bit counts.
//!
//! [`Hist`] takes any axes, weights, a value to average and a mask, and gives a [`Filled`]. These are
//! its simple forms:
//!
//! | Type | Counts |
//! | --- | --- |
//! | [`Histogram`] | one variable, with or without weights |
//! | [`MultiHistogram`] | interleaved channels, each on its own axis |
//! | [`JointHistogram`] | two or three variables together, with or without weights |
//!
//! Fills accumulate, and each may have its own [`Sample`] types. [`Axis`] states the edge rule.

mod axis;
mod binning;
mod bisection;
mod column;
mod compensated;
mod contents;
mod counts;
mod even;
mod exact;
mod extent;
mod filled;
mod forms;
mod hist;
mod host;
pub mod kernels;
mod line;
mod locator;
mod logarithmic;
mod mean;
mod number;
mod position;
mod region;
mod sample;
mod slots;
mod storage;
mod sum;
mod summed;
mod tallies;
mod thresholds;
mod totals;
mod uhi;
pub mod workloads;

pub use axis::Axis;
pub use column::{Column, Samples};
pub use contents::Contents;
pub use counts::{Binned, Joint};
pub use extent::Extent;
pub use filled::Filled;
pub use forms::{Histogram, JointHistogram, MultiHistogram, Unweighted, Weight};
pub use hist::Hist;
pub use mean::Mean;
pub use number::Number;
pub use region::Region;
pub use sample::Sample;
pub use slots::Slot;
pub use storage::Storage;
pub use sum::Sum;
pub use summed::Content;

/// The most bins on an axis, and in a histogram.
pub const MAX_BINS: usize = 100_000_000;

/// The most axes that samples are counted on.
pub const MAX_AXES: usize = 8;

/// The most channels in a pixel.
pub const MAX_CHANNELS: usize = 8;
