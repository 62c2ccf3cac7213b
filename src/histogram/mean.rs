use std::ops::{AddAssign, MulAssign};

use bytemuck::{Pod, Zeroable};

use super::compensated::Compensated;
use super::sum::Sum;

/// Squared deviations below this share of the values' squares are rounding.
const DEVIATION_NOISE: f64 = 1e-29;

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
    /// The variance of the values, without bias. It is NaN for fewer than two.
    pub fn variance(self) -> f64 {
        self.deviations / Self::freedom(self.sum)
    }

    /// The number of samples less one, with weights. For one sample it is NaN, not a rounding error.
    pub(super) fn freedom(sum: Sum) -> f64 {
        let freedom = sum.weights - sum.squares / sum.weights;
        if freedom.abs() > 4.0 * f64::EPSILON * sum.weights.abs() { freedom } else { f64::NAN }
    }
}

/// The sums that a mean comes from. Their extra digits make up for what cancels in its variance.
#[derive(Clone, Copy, Default)]
pub(super) struct Moments {
    /// Those of w, w v and w v².
    pub powers: [Compensated; 3],
    pub squared_weights: f64,
}

impl From<Moments> for Mean {
    fn from(Moments { powers: [weights, values, squares], squared_weights }: Moments) -> Self {
        let sum = Sum { weights: weights.to_f64(), squares: squared_weights };
        let rounded = share_of(values.to_f64(), sum.weights);
        let offsets = values.plus(weights.times(-rounded)).to_f64();
        let mean = rounded + share_of(offsets, sum.weights);
        let deviations = squares.plus(values.times(-rounded)).to_f64() - mean * offsets;
        let is_noise = deviations.abs() < DEVIATION_NOISE * squares.value.abs();
        Self { sum, mean, deviations: if is_noise { 0.0 } else { deviations } }
    }
}

impl From<Mean> for Moments {
    fn from(Mean { sum, mean, deviations }: Mean) -> Self {
        let values = Compensated::from(sum.weights).times(mean);
        let powers = [sum.weights.into(), values, values.times(mean).plus(deviations.into())];
        Self { powers, squared_weights: sum.squares }
    }
}

impl AddAssign for Moments {
    fn add_assign(&mut self, other: Self) {
        self.powers = std::array::from_fn(|power| self.powers[power].merged(other.powers[power]));
        self.squared_weights += other.squared_weights;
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

/// As if both had been filled together.
impl AddAssign for Mean {
    fn add_assign(&mut self, other: Self) {
        let mut sum = Moments::from(*self);
        sum += other.into();
        *self = sum.into();
    }
}

/// Multiplies every value.
impl MulAssign<f64> for Mean {
    fn mul_assign(&mut self, factor: f64) {
        self.mean *= factor;
        self.deviations *= factor * factor;
    }
}
