use std::ops::Range;

use rayon::prelude::*;

use super::bisection::count_while;
use super::sample::Format;
use super::{Axis, Sample};
use crate::threads;

/// An axis as one sample type sees it: for each edge, the least key that has reached it.
///
/// This is the one place where the edge rule is applied. A sample's slot is `first_slot` plus its
/// rank, the number of `keys` that are not above its own.
#[derive(Debug)]
pub(super) struct Thresholds {
    pub format: Format,
    /// The number of edges that every sample has reached.
    pub first_slot: usize,
    /// The sorted keys of the edges that some samples reach and others do not.
    pub keys: Vec<i64>,
    pub bins: usize,
    /// The outermost edges.
    pub span: Range<f64>,
}

impl Thresholds {
    pub fn new(axis: &Axis, format: Format) -> Self {
        let threshold = |index| threshold(axis, format, index);
        let (least, greatest) = format.keys().into_inner();
        let first_slot = count_while(axis.bins() + 1, |index| threshold(index) <= least.into());
        let end = count_while(axis.bins() + 1, |index| threshold(index) <= greatest.into());
        let indices = (first_slot..end).into_par_iter().with_min_len(1 << 12);
        let keys = threads::run(|| indices.map(|index| threshold(index) as i64).collect());
        let span = axis.rounded_edge(0)..axis.rounded_edge(axis.bins());
        Self { format, first_slot, keys, bins: axis.bins(), span }
    }

    pub fn slot<T: Sample>(&self, sample: T) -> usize {
        match sample.is_nan() {
            true => self.nan_slot(),
            false => self.first_slot + self.keys.partition_point(|&key| key <= sample.key()),
        }
    }

    /// It follows the underflow, the bins and the overflow.
    pub fn nan_slot(&self) -> usize {
        self.bins + 2
    }
}

/// The slot of a sample, by a search of the edges themselves.
pub(super) fn search<T: Sample>(axis: &Axis, sample: T) -> usize {
    let is_reached = |index| threshold(axis, T::FORMAT, index) <= sample.key().into();
    if sample.is_nan() { axis.slots() - 1 } else { count_while(axis.bins() + 1, is_reached) }
}

/// The least key that has reached an edge.
fn threshold(axis: &Axis, format: Format, index: usize) -> i128 {
    let must_exceed = axis.is_closed() && index == axis.bins();
    if format.is_float() {
        return float_threshold(format, axis.rounded_edge(index), must_exceed);
    }
    let (floor, is_whole) = axis.exact_edge(index).floor();
    format.integer_key(floor + i128::from(must_exceed || !is_whole))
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
