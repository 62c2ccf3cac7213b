use std::ops::{AddAssign, MulAssign};

use bytemuck::{Pod, Zeroable};

use super::compensated::Compensated;
use super::sum::Sum;

/// Squared deviations below this share of the values' squares are rounding.
const DEVIATION_NOISE: f64 = 1e-29;

/// The values of the samples in one bin.
///
/// It keeps their sums, which still add where the weights cancel. The sums' extra digits make up for
/// what cancels in the variance.
#[repr(C)]
#[derive(Clone, Copy, Debug, Default, PartialEq, Pod, Zeroable)]
pub struct Mean {
    /// The sums of w, w v and w v².
    pub(super) powers: [Compensated; 3],
    pub(super) squared_weights: f64,
}

impl Mean {
    /// From the samples' weights, their weighted mean, and their [`Self::variance`]. That is not read
    /// for fewer than two samples.
    pub fn new(sum: Sum, mean: f64, variance: f64) -> Self {
        let deviations = freedom(sum).map_or(0.0, |freedom| variance * freedom);
        let values = Compensated::from(sum.weights).times(mean);
        let powers = [sum.weights.into(), values, values.times(mean).plus(deviations.into())];
        Self { powers, squared_weights: sum.squares }
    }

    /// Of their weights. Without weights, both parts are the number of samples.
    pub fn sum(self) -> Sum {
        Sum { weights: self.powers[0].to_f64(), squares: self.squared_weights }
    }

    /// Their weighted mean. It is 0 in an empty bin, and may be NaN where the weights cancel.
    pub fn mean(self) -> f64 {
        self.mean_and_deviations().0
    }

    /// The variance of the values, without bias. It is NaN for fewer than two.
    pub fn variance(self) -> f64 {
        freedom(self.sum()).map_or(f64::NAN, |freedom| self.mean_and_deviations().1 / freedom)
    }

    /// Whether its sums are those of one sample at most, or of equal ones.
    pub(super) fn has_no_spread(self) -> bool {
        self.mean_and_deviations().1 == 0.0
    }

    /// The second is the weighted sum of the squared deviations from the first.
    fn mean_and_deviations(self) -> (f64, f64) {
        let [weights, values, squares] = self.powers;
        let rounded = share_of(values.to_f64(), weights.to_f64());
        let offsets = values.plus(weights.times(-rounded)).to_f64();
        let mean = rounded + share_of(offsets, weights.to_f64());
        let deviations = squares.plus(values.times(-rounded)).to_f64() - mean * offsets;
        let is_noise = deviations.abs() < DEVIATION_NOISE * squares.value.abs();
        (mean, if is_noise { 0.0 } else { deviations })
    }
}

/// The number of samples less one, with weights. For one sample it is none, not a rounding error.
fn freedom(sum: Sum) -> Option<f64> {
    let freedom = sum.weights - sum.squares / sum.weights;
    (freedom.is_finite() && freedom.abs() > 4.0 * f64::EPSILON * sum.weights.abs())
        .then_some(freedom)
}

/// A quotient, but 0 for nothing of nothing. Anything else of nothing is NaN.
fn share_of(part: f64, weights: f64) -> f64 {
    match (part, weights) {
        (0.0, 0.0) => 0.0,
        (_, 0.0) => f64::NAN,
        _ => part / weights,
    }
}

/// As if both had been filled together.
impl AddAssign for Mean {
    fn add_assign(&mut self, other: Self) {
        self.powers = std::array::from_fn(|power| self.powers[power].merged(other.powers[power]));
        self.squared_weights += other.squared_weights;
    }
}

/// Multiplies every value.
impl MulAssign<f64> for Mean {
    fn mul_assign(&mut self, factor: f64) {
        let [weights, values, squares] = self.powers;
        self.powers = [weights, values.times(factor), squares.times(factor).times(factor)];
    }
}
