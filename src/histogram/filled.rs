//! A histogram's result.

use std::ops::{AddAssign, MulAssign};

use super::axis::Metadata;
use super::binning::{Binning, lengths};
use super::slots::{self, Slots};
use super::{Axis, Contents, Slot, Sum};
use crate::error::ensure;
use crate::{Error, Result};

/// A filled histogram in the host's memory, with its flow bins.
#[derive(Clone, Debug, PartialEq)]
pub struct Filled {
    axes: Vec<Axis>,
    pub(super) contents: Contents,
    pub(super) metadata: Metadata,
}

impl Filled {
    /// # Errors
    /// Unless there is an axis, and `contents` has every slot of the axes.
    pub fn new(axes: impl Into<Vec<Axis>>, contents: Contents) -> Result<Self> {
        let binning = Binning { axes: axes.into(), channels: 1 };
        ensure!(!binning.axes.is_empty(), "a histogram needs an axis");
        let (given, wanted) = (contents.len(), binning.slots());
        ensure!(given == wanted, "the axes have {wanted} bins with their flow bins, not {given}");
        Ok(Self { axes: binning.axes, contents, metadata: Metadata::new() })
    }

    /// Its axes.
    pub fn axes(&self) -> &[Axis] {
        &self.axes
    }

    /// With what `change` makes of each axis, such as one with a name. It gets the axis's index too.
    ///
    /// # Panics
    /// If it changes the number of bins or flow bins.
    pub fn with_axes(self, mut change: impl FnMut(usize, Axis) -> Axis) -> Self {
        let slots = self.slots();
        let axes =
            self.axes.into_iter().enumerate().map(|(index, axis)| change(index, axis)).collect();
        let changed = Self { axes, ..self };
        assert_eq!(changed.slots(), slots, "the axes no longer fit the contents");
        changed
    }

    /// All its slots.
    pub fn contents(&self) -> &Contents {
        &self.contents
    }

    fn slots(&self) -> Vec<Slots> {
        self.axes.iter().map(Axis::slots).collect()
    }

    /// The index in [`Self::contents`] of one slot on each axis; `None` if there is no such slot.
    pub fn index(&self, slots: &[Slot]) -> Option<usize> {
        slots::index(&self.slots(), slots)
    }

    /// [`Contents::value`] of each bin, without the flow bins, and with the last axis running fastest.
    pub fn values(&self) -> Vec<f64> {
        slots::bin_indices(&self.slots()).map(|index| self.contents.value(index)).collect()
    }

    /// The same for [`Contents::variance`].
    pub fn variances(&self) -> Vec<f64> {
        slots::bin_indices(&self.slots()).map(|index| self.contents.variance(index)).collect()
    }

    /// Adds another, as if it had also been filled with that one's samples. Counts and sums of weights
    /// give sums.
    ///
    /// # Errors
    /// If their axes or storages differ. It is then unchanged.
    pub fn add(&mut self, other: &Self) -> Result<()> {
        fn add_each<T: AddAssign, U: Copy>(own: &mut [T], others: &[U], convert: impl Fn(U) -> T) {
            own.iter_mut().zip(others).for_each(|(own, &other)| *own += convert(other));
        }
        self.check_axes(&other.axes)?;
        match (&mut self.contents, &other.contents) {
            (Contents::Counts(own), Contents::Counts(others)) => {
                let fits =
                    own.iter().zip(others).all(|(own, &other)| own.checked_add(other).is_some());
                ensure!(fits, "a count would pass 64 bits");
                add_each(own, others, |count| count);
            }
            (Contents::Reals(own), Contents::Reals(others)) => add_each(own, others, |real| real),
            (Contents::Reals(own), Contents::Counts(others)) => {
                add_each(own, others, |count| count as f64)
            }
            (Contents::Sums(own), Contents::Sums(others)) => add_each(own, others, |sum| sum),
            (Contents::Sums(own), Contents::Counts(others)) => {
                add_each(own, others, |count| Sum::of_ones(count as f64))
            }
            (Contents::Means(own), Contents::Means(others))
            | (Contents::WeightedMeans(own), Contents::WeightedMeans(others)) => {
                add_each(own, others, |mean| mean)
            }
            (Contents::Counts(_), Contents::Reals(_) | Contents::Sums(_)) => {
                let mut sum = other.clone();
                sum.add(self)?;
                self.contents = sum.contents;
            }
            (own, others) => {
                let (own, others) = (own.kind(), others.kind());
                return Err(Error::Invalid(format!(
                    "cannot add the storage `{others}` to `{own}`"
                )));
            }
        }
        Ok(())
    }

    fn check_axes(&self, others: &[Axis]) -> Result<()> {
        let counts = [self.axes.len(), others.len()];
        ensure!(
            counts[0] == counts[1],
            "one histogram has {} axes, and the other {}",
            counts[0],
            counts[1]
        );
        for (index, (own, other)) in self.axes.iter().zip(others).enumerate() {
            let [a, b] = [own.name(), other.name()];
            ensure!(
                a == b || a.is_empty() || b.is_empty(),
                "axis {index} is `{a}` in one histogram, and `{b}` in the other"
            );
            ensure!(own.has_bins_of(other), "the histograms have different bins on axis {index}");
            ensure!(
                own.is_closed() == other.is_closed(),
                "axis {index} is closed in only one histogram"
            );
        }
        Ok(())
    }

    /// Multiplies every weight by `factor`, or every value of a mean, as boost-histogram and ROOT do.
    /// Counts become sums of weights, which keep their variances.
    pub fn scale(&mut self, factor: f64) {
        fn scale_each<T: MulAssign<f64>>(slots: &mut [T], factor: f64) {
            slots.iter_mut().for_each(|slot| *slot *= factor);
        }
        match &mut self.contents {
            Contents::Counts(counts) => {
                self.contents = Contents::Sums(
                    counts.iter().map(|&count| Sum::of_ones(count as f64)).collect(),
                );
                self.scale(factor);
            }
            Contents::Reals(reals) => scale_each(reals, factor),
            Contents::Sums(sums) => scale_each(sums, factor),
            Contents::Means(means) | Contents::WeightedMeans(means) => scale_each(means, factor),
        }
    }

    /// The histogram of one axis: the sum over all slots of the others.
    ///
    /// # Errors
    /// If there is no such axis.
    pub fn project(&self, axis: usize) -> Result<Self> {
        ensure!(axis < self.axes.len(), "there is no axis {axis} among {}", self.axes.len());
        let (len, stride) =
            (self.axes[axis].slots().len(), lengths(&self.axes[axis + 1..]).product::<usize>());
        let contents = self.contents.gathered(len, |index| index / stride % len);
        Ok(Self { axes: vec![self.axes[axis].clone()], contents, metadata: self.metadata.clone() })
    }
}
