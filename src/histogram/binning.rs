//! How a histogram's axes make up its slots.

use super::axis::check_bins;
use super::{Axis, MAX_AXES, MAX_CHANNELS};
use crate::Result;
use crate::error::ensure;

/// Kernels number the slots with 31 bits.
const MAX_SLOTS: usize = i32::MAX as usize;

/// The axes of a histogram, and how pixels map to its slots.
#[derive(Clone, Debug)]
pub(super) struct Binning {
    pub axes: Vec<Axis>,
    /// With one, each axis has a column of its own, and their slots combine. With more, they
    /// are interleaved in one column, and each axis counts one of them by itself.
    pub channels: usize,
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
        Self { axes, channels }.checked()
    }

    pub fn joint(axes: Vec<Axis>) -> Result<Self> {
        let count = axes.len();
        ensure!(
            (1..=MAX_AXES).contains(&count),
            "a histogram has 1 to {MAX_AXES} axes, not {count}"
        );
        Self { axes, channels: 1 }.checked()
    }

    pub fn checked(self) -> Result<Self> {
        check_bins(self.bins())?;
        let slots = self.slots();
        ensure!(
            slots <= MAX_SLOTS,
            "with their flow bins the axes have {slots} bins; the limit is {MAX_SLOTS}"
        );
        Ok(self)
    }

    pub fn is_joint(&self) -> bool {
        self.channels == 1
    }

    pub fn columns(&self) -> usize {
        if self.is_joint() { self.axes.len() } else { 1 }
    }

    /// The column that an axis takes its samples from, and their channel there.
    pub fn source(&self, axis: usize) -> (usize, usize) {
        if self.is_joint() { (axis, 0) } else { (0, axis) }
    }

    pub fn bins(&self) -> usize {
        self.combine(self.axes.iter().map(Axis::bins))
    }

    pub fn slots(&self) -> usize {
        self.combine(lengths(&self.axes))
    }

    fn combine(&self, sizes: impl Iterator<Item = usize>) -> usize {
        if self.is_joint() { sizes.fold(1, usize::saturating_mul) } else { sizes.sum() }
    }

    /// A slot `s` of axis `index` counts as `start + s * stride` of the histogram's.
    pub fn start_and_stride(&self, index: usize) -> (usize, usize) {
        match self.is_joint() {
            true => (0, lengths(&self.axes[index + 1..]).product()),
            false => (lengths(&self.axes[..index]).sum(), 1),
        }
    }
}

/// The number of slots on each axis.
pub(super) fn lengths(axes: &[Axis]) -> impl Iterator<Item = usize> {
    axes.iter().map(|axis| axis.slots().len())
}
