//! The order of a histogram's slots: its bins, and the places for the samples outside them.

use std::ops::Range;

/// Where a sample falls on one axis, in the order of a histogram's contents.
///
/// An axis of categories or labels has only its bins and the overflow, and a boolean one its bins.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Slot {
    /// Below the first bin.
    Underflow,
    /// In the bin of that index.
    Bin(usize),
    /// Above the last bin.
    Overflow,
    /// Nowhere: it is not a number.
    Nan,
}

/// The slots of one axis.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Slots {
    pub bins: usize,
    pub flow: Flow,
}

/// Those beside its bins.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Flow {
    None,
    Overflow,
    /// Underflow and overflow, and also NaN.
    Both,
}

impl Slots {
    pub fn len(self) -> usize {
        match self.flow {
            Flow::None => self.bins,
            Flow::Overflow => self.bins + 1,
            Flow::Both => self.bins + 3,
        }
    }

    pub fn bin_indices(self) -> Range<usize> {
        let first = usize::from(self.flow == Flow::Both);
        first..first + self.bins
    }

    pub fn index(self, slot: Slot) -> Option<usize> {
        let mut bins = self.bin_indices();
        match slot {
            Slot::Underflow => bins.start.checked_sub(1),
            Slot::Bin(bin) => bins.nth(bin),
            Slot::Overflow => Some(bins.end),
            Slot::Nan => Some(bins.end + 1),
        }
        .filter(|&index| index < self.len())
    }
}

/// The index of one slot on each axis, with the last axis running fastest.
pub(super) fn index(axes: &[Slots], slots: &[Slot]) -> Option<usize> {
    let mut pairs = (axes.len() == slots.len()).then_some(axes.iter().zip(slots))?;
    pairs.try_fold(0, |outer, (axis, &slot)| Some(outer * axis.len() + axis.index(slot)?))
}

/// The indices of the slots that are a bin on every axis.
pub(super) fn bin_indices(axes: &[Slots]) -> impl Iterator<Item = usize> {
    let (&last, outer) = axes.split_last().expect("an axis");
    let within =
        |start: usize, axis: Slots| axis.bin_indices().map(move |bin| start * axis.len() + bin);
    let starts = outer.iter().fold(vec![0], |starts, &axis| {
        starts.into_iter().flat_map(|start| within(start, axis)).collect()
    });
    starts.into_iter().flat_map(move |start| within(start, last))
}
