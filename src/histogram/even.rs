//! The edges of bins of equal width.

use super::exact::Exact;

/// The error of an edge that is computed in pairs of doubles, relative to its terms.
const PAIR_ERROR: f64 = 64.0 * (f64::EPSILON / 2.0) * (f64::EPSILON / 2.0);
/// Covers what such pairs lose to underflow.
const UNDERFLOW_ERROR: f64 = 1e-300;

#[derive(Clone, Debug, PartialEq)]
pub(super) struct Even {
    pub bins: u32,
    low: Exact,
    span: Exact,
    /// The lowest edge and the width of a bin, each as the sum of two doubles.
    pairs: [[f64; 2]; 2],
}

impl Even {
    pub fn new(bins: u32, low: Exact, high: &Exact) -> Self {
        let span = high.plus(-1, &low, 1);
        let width = Exact::scaled(0, 0).plus(1, &span, bins);
        Self { bins, pairs: [&low, &width].map(Exact::to_two_doubles), low, span }
    }

    pub fn exact(&self, index: usize) -> Exact {
        self.low.plus(index as i64, &self.span, self.bins)
    }

    /// The nearest double. Rational arithmetic is slow, so it only decides what pairs of doubles
    /// leave open.
    pub fn rounded(&self, index: usize) -> f64 {
        let ([[low, low_rest], [width, width_rest]], steps) = (self.pairs, index as f64);
        let offset = steps * width;
        let sum = low + offset;
        let part = sum - low;
        let lost_in_sum = (low - (sum - part)) + (offset - part);
        let rest = lost_in_sum + steps.mul_add(width, -offset) + low_rest + steps * width_rest;
        let error = PAIR_ERROR * (low.abs() + offset) + UNDERFLOW_ERROR;
        match [sum + (rest - error), sum + (rest + error)] {
            [least, greatest] if least == greatest && least.is_finite() => least,
            _ => self.exact(index).to_f64(),
        }
    }
}
