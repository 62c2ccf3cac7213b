use std::ops::Range;

use rayon::prelude::*;

use super::Axis;
use super::sample::Format;

/// An axis as one sample type sees it: for each edge, the least key that has reached it.
///
/// This is the one place where the edge rule is applied. A sample's slot is `first_slot` plus its
/// rank, the number of `keys` that are not above its own.
#[derive(Debug)]
pub(super) struct Thresholds {
    pub format: Format,
    /// The number of edges that every sample has reached.
    pub first_slot: usize,
    /// Of the edges that some samples reach and others do not; sorted.
    pub keys: Vec<i64>,
    pub bins: usize,
    /// The outermost edges.
    pub span: Range<f64>,
}

impl Thresholds {
    pub fn new(axis: &Axis, format: Format) -> Self {
        let threshold = |index| {
            let edge = axis.edge(index);
            let must_exceed = axis.is_closed() && index == axis.bins();
            if format.is_float() {
                float_threshold(format, edge.to_f64(), must_exceed)
            } else {
                let (floor, is_whole) = edge.floor();
                format.integer_key(floor + i128::from(must_exceed || !is_whole))
            }
        };
        let (least, greatest) = format.keys().into_inner();
        let first_slot = count_while(axis.bins() + 1, |index| threshold(index) <= least.into());
        let end = count_while(axis.bins() + 1, |index| threshold(index) <= greatest.into());
        let indices = (first_slot..end).into_par_iter().with_min_len(1 << 12);
        let keys = indices.map(|index| threshold(index) as i64).collect();
        let span = axis.edge(0).to_f64()..axis.edge(axis.bins()).to_f64();
        Self { format, first_slot, keys, bins: axis.bins(), span }
    }

    /// It follows the underflow, the bins and the overflow.
    pub fn nan_slot(&self) -> usize {
        self.bins + 2
    }
}

fn float_threshold(format: Format, edge: f64, must_exceed: bool) -> i128 {
    let [minus_infinity, minus_zero, zero, infinity] =
        [f64::NEG_INFINITY, -0.0, 0.0, f64::INFINITY].map(|value| format.float_key(value));
    let key = format.float_key(edge);
    // The two zeros are equal, but have different keys.
    let is_zero = key == zero || key == minus_zero;
    let threshold = match (must_exceed, is_zero) {
        (false, false) => key,
        (false, true) => minus_zero,
        (true, false) => key + 1,
        (true, true) => zero + 1,
    };
    // An edge beyond the type's range still lies between the infinities.
    threshold.clamp(minus_infinity + 1, infinity).into()
}

/// The number of indices from 0 for which `holds` is true, given that it is false for the rest.
pub(super) fn count_while(len: usize, holds: impl Fn(usize) -> bool) -> usize {
    let (mut low, mut high) = (0, len);
    while low < high {
        let middle = low.midpoint(high);
        (low, high) = if holds(middle) { (middle + 1, high) } else { (low, middle) };
    }
    low
}
