//! What the slots of a filled histogram hold.

use std::ops::{AddAssign, MulAssign};

use bytemuck::{Pod, Zeroable};

use super::compensated::Compensated;

/// Squared deviations below this share of the values' squares are rounding.
const DEVIATION_NOISE: f64 = 1e-29;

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

/// Evaluates an expression for the slots of any contents. `$again` makes contents of the same kind.
macro_rules! with_slots {
    ($contents:expr, |$slots:ident, $again:pat_param| $body:expr) => {
        with_slots!($contents, $slots, $again, $body, Counts Reals Sums Means WeightedMeans)
    };
    ($contents:expr, $slots:ident, $again:pat_param, $body:expr, $($kind:ident)+) => {
        match $contents {$(
            Contents::$kind($slots) => {
                let $again = Contents::$kind;
                $body
            }
        )+}
    };
}
pub(super) use with_slots;

impl Contents {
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
            Self::Means(means) | Self::WeightedMeans(means) => means[index].mean,
        }
    }

    /// The variance of that [`Self::value`], or NaN where it is not known.
    pub fn variance(&self, index: usize) -> f64 {
        match self {
            Self::Counts(counts) => counts[index] as f64,
            Self::Reals(_) => f64::NAN,
            Self::Sums(sums) => sums[index].squares,
            Self::Means(means) | Self::WeightedMeans(means) => {
                means[index].variance() / means[index].sum.effective_count()
            }
        }
    }

    /// The weight of a slot's samples.
    pub(super) fn weight(&self, index: usize) -> f64 {
        match self {
            Self::Means(means) | Self::WeightedMeans(means) => means[index].sum.weights,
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
        with_slots!(self, |slots, again| again(gather(slots, len, target)))
    }
}

/// The weights of the samples in one bin.
///
/// Each error is at most 1e-12 of the sum of the magnitudes, however many samples there are. The
/// last bits may differ between runs.
#[repr(C)]
#[derive(Clone, Copy, Debug, Default, PartialEq, Pod, Zeroable)]
pub struct Sum {
    /// Their sum.
    pub weights: f64,
    /// The sum of their squares: the variance of `weights`.
    pub squares: f64,
}

impl Sum {
    /// Of that many weights of 1.
    pub(super) fn of_ones(count: f64) -> Self {
        Self { weights: count, squares: count }
    }

    /// The number of equal weights that would be as precise.
    pub fn effective_count(self) -> f64 {
        self.weights * (self.weights / self.squares)
    }
}

impl AddAssign for Sum {
    fn add_assign(&mut self, other: Self) {
        *self =
            Self { weights: self.weights + other.weights, squares: self.squares + other.squares };
    }
}

/// Multiplies every weight.
impl MulAssign<f64> for Sum {
    fn mul_assign(&mut self, factor: f64) {
        *self = Self { weights: self.weights * factor, squares: self.squares * factor * factor };
    }
}

/// The values of the samples in one bin.
#[repr(C)]
#[derive(Clone, Copy, Debug, Default, PartialEq, Pod, Zeroable)]
pub struct Mean {
    /// Of their weights. Without weights, both parts are the number of samples.
    pub sum: Sum,
    /// Their weighted mean. It is 0 in an empty bin, and may be NaN where the weights cancel.
    pub mean: f64,
    /// The weighted sum of their squared deviations from that.
    pub deviations: f64,
}

impl Mean {
    /// From the sums of w, w v and w v². Their extra digits make up for what cancels.
    pub(super) fn new(sum: Sum, [weights, values, squares]: [Compensated; 3]) -> Self {
        let mean = share_of(values.to_f64(), sum.weights);
        let offsets = values.plus(weights.times(-mean)).to_f64();
        // The true mean is not a double, and is this far from it.
        let rest = share_of(offsets, sum.weights);
        let deviations = squares.plus(values.times(-mean)).to_f64() - (mean + rest) * offsets;
        let is_noise = deviations.abs() < DEVIATION_NOISE * squares.value.abs();
        Self { sum, mean: mean + rest, deviations: if is_noise { 0.0 } else { deviations } }
    }

    /// The variance of the values, without bias. It is NaN for fewer than two.
    pub fn variance(self) -> f64 {
        self.deviations / Self::freedom(self.sum)
    }

    /// The number of samples less one, with weights.
    pub(super) fn freedom(sum: Sum) -> f64 {
        sum.weights - sum.weights / sum.effective_count()
    }
}

/// A quotient, but 0 for nothing of nothing. Anything else of nothing is NaN.
fn share_of(part: f64, weights: f64) -> f64 {
    match (part, weights) {
        (0.0, 0.0) => 0.0,
        (_, 0.0) => f64::NAN,
        _ => part / weights,
    }
}

/// As if both had been filled together, by the formula of Chan, Golub and LeVeque.
impl AddAssign for Mean {
    fn add_assign(&mut self, other: Self) {
        let (own_weights, distance) = (self.sum.weights, other.mean - self.mean);
        self.sum += other.sum;
        let step = if distance == 0.0 {
            0.0
        } else {
            distance * share_of(other.sum.weights, self.sum.weights)
        };
        self.mean = if self.sum.weights == 0.0 { 0.0 * step } else { self.mean + step };
        self.deviations += other.deviations + own_weights * distance * step;
    }
}

/// Multiplies every value.
impl MulAssign<f64> for Mean {
    fn mul_assign(&mut self, factor: f64) {
        self.mean *= factor;
        self.deviations *= factor * factor;
    }
}
