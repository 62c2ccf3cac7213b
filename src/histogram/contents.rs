//! What the slots of a filled histogram hold.

use std::ops::AddAssign;

use super::mean::Mean;
use super::sum::Sum;

/// The slots of a [`Filled`](super::Filled), in the order of [`Slot`](super::Slot) along each axis,
/// with the last axis running fastest.
#[derive(Clone, Debug, PartialEq)]
pub enum Contents {
    /// Numbers of samples.
    Counts(Vec<u64>),
    /// Values without variances, from another library's file.
    Reals(Vec<f64>),
    /// Sums of weights, or counts that have been scaled.
    Sums(Vec<Sum>),
    /// Means in which every sample has the weight 1.
    Means(Vec<Mean>),
    /// Means with weights.
    WeightedMeans(Vec<Mean>),
}

impl Contents {
    pub(super) fn len(&self) -> usize {
        match self {
            Self::Counts(counts) => counts.len(),
            Self::Reals(reals) => reals.len(),
            Self::Sums(sums) => sums.len(),
            Self::Means(means) | Self::WeightedMeans(means) => means.len(),
        }
    }

    /// The name of UHI's storage.
    pub(super) fn kind(&self) -> &'static str {
        match self {
            Self::Counts(_) => "int",
            Self::Reals(_) => "double",
            Self::Sums(_) => "weighted",
            Self::Means(_) => "mean",
            Self::WeightedMeans(_) => "weighted_mean",
        }
    }

    /// A slot's count, sum of weights or mean.
    ///
    /// # Panics
    /// If there is no slot of that index.
    pub fn value(&self, index: usize) -> f64 {
        match self {
            Self::Counts(counts) => counts[index] as f64,
            Self::Reals(reals) => reals[index],
            Self::Sums(sums) => sums[index].weights,
            Self::Means(means) | Self::WeightedMeans(means) => means[index].mean(),
        }
    }

    /// The variance of that [`Self::value`], or NaN where it is not known.
    pub fn variance(&self, index: usize) -> f64 {
        match self {
            Self::Counts(counts) => counts[index] as f64,
            Self::Reals(_) => f64::NAN,
            Self::Sums(sums) => sums[index].squares,
            Self::Means(means) | Self::WeightedMeans(means) => {
                means[index].variance() / means[index].sum().effective_count()
            }
        }
    }

    /// The weight of a slot's samples.
    pub(super) fn weight(&self, index: usize) -> f64 {
        match self {
            Self::Means(means) | Self::WeightedMeans(means) => means[index].sum().weights,
            _ => self.value(index),
        }
    }

    /// Adds slot `i` to slot `target(i)` of `len` new ones.
    pub(super) fn gathered(&self, len: usize, target: impl Fn(usize) -> usize) -> Self {
        fn gather<T: Copy + Default + AddAssign>(
            slots: &[T],
            len: usize,
            target: impl Fn(usize) -> usize,
        ) -> Vec<T> {
            let mut sums = vec![T::default(); len];
            slots.iter().enumerate().for_each(|(index, &slot)| sums[target(index)] += slot);
            sums
        }
        match self {
            Self::Counts(counts) => Self::Counts(gather(counts, len, target)),
            Self::Reals(reals) => Self::Reals(gather(reals, len, target)),
            Self::Sums(sums) => Self::Sums(gather(sums, len, target)),
            Self::Means(means) => Self::Means(gather(means, len, target)),
            Self::WeightedMeans(means) => Self::WeightedMeans(gather(means, len, target)),
        }
    }
}
