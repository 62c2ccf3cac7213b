//! Sums with about twice a double's digits.

use bytemuck::{Pod, Zeroable};

/// A double, and beside it the error of its additions and, on the host, its latest terms.
#[repr(C)]
#[derive(Clone, Copy, Debug, Default, PartialEq, Pod, Zeroable)]
pub(super) struct Compensated {
    pub value: f64,
    pub error: f64,
}

impl From<f64> for Compensated {
    #[inline]
    fn from(value: f64) -> Self {
        Self { value, error: 0.0 }
    }
}

impl Compensated {
    /// Knuth's two-sum.
    #[inline]
    fn sum(a: f64, b: f64) -> Self {
        let value = a + b;
        let part = value - a;
        Self { value, error: (a - (value - part)) + (b - part) }
    }

    pub fn to_f64(self) -> f64 {
        self.settled().value
    }

    /// Quicker, but with only a double's digits: the terms gather in the error until it is settled.
    #[inline]
    pub fn plus_roughly(self, amount: f64) -> Self {
        Self { error: self.error + amount, ..self }
    }

    /// It must be settled from time to time. An infinite sum becomes NaN.
    #[inline]
    pub fn plus(self, other: Self) -> Self {
        let Self { value, error } = Self::sum(self.value, other.value);
        Self { value, error: self.error + (other.error + error) }
    }

    /// As [`Self::plus`], for sums that may be infinite or have rough terms.
    pub fn merged(self, other: Self) -> Self {
        let sum = self.settled().plus(other.settled());
        if sum.value.is_finite() { sum } else { sum.value.into() }
    }

    #[inline]
    pub fn times(self, factor: f64) -> Self {
        let value = self.value * factor;
        Self { value, error: self.error.mul_add(factor, self.value.mul_add(factor, -value)) }
    }

    /// With all that it can hold in `value`. A sum that is not finite has no error.
    pub fn settled(self) -> Self {
        let sum = Self::sum(self.value, self.error);
        if sum.value.is_finite() { sum } else { sum.value.into() }
    }
}
