use super::Axis;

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

impl<T: Copy> Binned<T> {
    /// From the slots of one axis.
    pub(super) fn new(mut slots: Vec<T>) -> Self {
        let end = slots.len() - 2;
        let (overflow, nan) = (slots[end], slots[end + 1]);
        slots.truncate(end);
        Self { underflow: slots.remove(0), bins: slots, overflow, nan }
    }
}

/// Where a sample falls on one axis.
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

/// What a joint histogram holds: a count or a [`Sum`](super::Sum) for each combination of slots.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Joint<T, const N: usize> {
    shape: [usize; N],
    pub(super) slots: Vec<T>,
}

impl<T: Copy, const N: usize> Joint<T, N> {
    pub(super) fn new(axes: &[Axis], slots: Vec<T>) -> Self {
        Self { shape: std::array::from_fn(|axis| axes[axis].bins()), slots }
    }

    /// The number of bins on each axis.
    pub fn shape(&self) -> [usize; N] {
        self.shape
    }

    /// The entry with one slot on each axis; `None` if there is no such bin.
    pub fn get(&self, slots: [Slot; N]) -> Option<T> {
        let mut index = 0;
        for (slot, bins) in slots.into_iter().zip(self.shape) {
            index = index * (bins + 3)
                + match slot {
                    Slot::Underflow => 0,
                    Slot::Bin(bin) => (bin < bins).then(|| bin + 1)?,
                    Slot::Overflow => bins + 1,
                    Slot::Nan => bins + 2,
                };
        }
        Some(self.slots[index])
    }

    /// The entries that are in a bin on every axis, with the last axis running fastest.
    pub fn bins(&self) -> Vec<T> {
        let indices = self.shape.iter().fold(vec![0], |outer, &bins| {
            outer
                .iter()
                .flat_map(|outer| (1..=bins).map(move |bin| outer * (bins + 3) + bin))
                .collect()
        });
        indices.into_iter().map(|index| self.slots[index]).collect()
    }

    /// Every entry, with the last axis running fastest. Along an axis they are underflow, the
    /// bins, overflow and NaN.
    pub fn slots(&self) -> &[T] {
        &self.slots
    }
}
