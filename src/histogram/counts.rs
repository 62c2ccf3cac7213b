use super::slots::{self, Slots};
use super::{Axis, Slot};

/// What a histogram holds for one axis: counts, or [`Sum`](super::Sum)s of weights.
///
/// Every sample is in exactly one of the four fields.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Binned<T> {
    /// A value for each bin.
    pub bins: Vec<T>,
    /// The value for the samples below the first bin.
    pub underflow: T,
    /// The value for the samples above the last bin.
    pub overflow: T,
    /// The value for the samples that are not a number.
    pub nan: T,
}

impl<T: Copy + Default> Binned<T> {
    pub(super) fn new(axis: &Axis, mut bins: Vec<T>) -> Self {
        let slots = axis.slots();
        let [underflow, overflow, nan] = [Slot::Underflow, Slot::Overflow, Slot::Nan]
            .map(|slot| slots.index(slot).map(|index| bins[index]).unwrap_or_default());
        bins.truncate(slots.bin_indices().end);
        bins.drain(..slots.bin_indices().start);
        Self { bins, underflow, overflow, nan }
    }
}

/// What a joint histogram holds: a count or a [`Sum`](super::Sum) for each combination of slots.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Joint<T, const N: usize> {
    axes: [Slots; N],
    pub(super) slots: Vec<T>,
}

impl<T: Copy, const N: usize> Joint<T, N> {
    pub(super) fn new(axes: &[Axis], slots: Vec<T>) -> Self {
        Self { axes: std::array::from_fn(|axis| axes[axis].slots()), slots }
    }

    /// The number of bins on each axis.
    pub fn shape(&self) -> [usize; N] {
        self.axes.map(|axis| axis.bins)
    }

    /// The entry with one slot on each axis; `None` if there is no such bin.
    pub fn get(&self, slots: [Slot; N]) -> Option<T> {
        slots::index(&self.axes, &slots).map(|index| self.slots[index])
    }

    /// The entries that are in a bin on every axis, with the last axis running fastest.
    pub fn bins(&self) -> Vec<T> {
        slots::bin_indices(&self.axes).map(|index| self.slots[index]).collect()
    }

    /// Every entry, with the last axis running fastest. Along an axis they are as [`Slot`] lists them.
    pub fn slots(&self) -> &[T] {
        &self.slots
    }
}
