//! How a histogram's axes make up its slots, and what a fill adds to them.

use super::axis::check_bins;
use super::{Axis, MAX_CHANNELS, Region};
use crate::error::ensure;
use crate::{Input, Result};

/// The axes of a histogram, and how pixels map to its slots.
#[derive(Clone, Debug)]
pub(super) struct Binning {
    pub axes: Vec<Axis>,
    /// The samples that a pixel has in each column.
    pub channels: usize,
    /// Whether each axis has a column of its own, and their slots combine.
    pub is_joint: bool,
}

impl Binning {
    pub fn separate(channels: usize, axes: Vec<Axis>) -> Result<Self> {
        let active = axes.len();
        ensure!(
            (1..=MAX_CHANNELS).contains(&channels),
            "a pixel has 1 to {MAX_CHANNELS} channels, not {channels}"
        );
        ensure!(
            (1..=channels).contains(&active),
            "{channels} channels take 1 to {channels} axes, not {active}"
        );
        Self { axes, channels, is_joint: false }.checked()
    }

    pub fn joint(axes: Vec<Axis>) -> Result<Self> {
        ensure!(
            (2..=3).contains(&axes.len()),
            "a joint histogram has 2 or 3 axes, not {}",
            axes.len()
        );
        Self { axes, channels: 1, is_joint: true }.checked()
    }

    fn checked(self) -> Result<Self> {
        check_bins(self.bins()).map(|()| self)
    }

    pub fn columns(&self) -> usize {
        if self.is_joint { self.axes.len() } else { 1 }
    }

    pub fn bins(&self) -> usize {
        self.combine(Axis::bins)
    }

    pub fn slots(&self) -> usize {
        self.combine(Axis::slots)
    }

    fn combine(&self, size: fn(&Axis) -> usize) -> usize {
        let sizes = self.axes.iter().map(size);
        if self.is_joint { sizes.fold(1, usize::saturating_mul) } else { sizes.sum() }
    }

    /// A slot `s` of axis `index` counts as `start + s * stride` of the histogram's.
    pub fn start_and_stride(&self, index: usize) -> (usize, usize) {
        match self.is_joint {
            true => (0, self.axes[index + 1..].iter().map(Axis::slots).product()),
            false => (self.axes[..index].iter().map(Axis::slots).sum(), 1),
        }
    }
}

/// The pixels of one fill. The region is within every column.
pub(super) struct Pixels<'a, T, W> {
    pub columns: &'a [Input<'a, T>],
    pub weights: Option<Input<'a, W>>,
    pub region: Region,
}
