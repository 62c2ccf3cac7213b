use std::collections::BTreeMap;
use std::ops::Range;

use rayon::prelude::*;

use super::axis::Kind;
use super::bisection::count_while;
use super::sample::Format;
use super::{Axis, Sample};
use crate::threads;

/// The widest range of categories in which every integer is listed.
const MOST_LISTED: u64 = 4096;

/// An axis as one sample type sees it: for each edge, the least key that has reached it.
///
/// This is the one place where the edge rule is applied. A sample's slot is `first_slot` plus its
/// rank, the number of `keys` that are not above its own; or on a discrete axis what `map` has for that.
#[derive(Debug)]
pub(super) struct Thresholds {
    pub format: Format,
    /// The number of edges that every sample has reached.
    pub first_slot: usize,
    /// The sorted keys of the edges that some samples reach and others do not.
    pub keys: Vec<i64>,
    pub map: Vec<u32>,
    pub nan_slot: usize,
    pub bins: usize,
    /// The outermost edges.
    pub span: Range<f64>,
}

impl Thresholds {
    pub fn new(axis: &Axis, format: Format) -> Self {
        match &axis.kind {
            Kind::Categories(values) => Self::discrete(format, values, axis.bins()),
            Kind::Labels(_) => {
                Self::discrete(format, &Vec::from_iter(0..axis.bins() as i64), axis.bins())
            }
            Kind::Boolean => Self::discrete(format, &[0], 1),
            _ => Self::of_edges(axis, format),
        }
    }

    fn of_edges(axis: &Axis, format: Format) -> Self {
        let threshold = |index| threshold(axis, format, index);
        let (least, greatest) = format.keys().into_inner();
        let first_slot = count_while(axis.bins() + 1, |index| threshold(index) <= least.into());
        let end = count_while(axis.bins() + 1, |index| threshold(index) <= greatest.into());
        let indices = (first_slot..end).into_par_iter().with_min_len(1 << 12);
        let keys = threads::run(|| indices.map(|index| threshold(index) as i64).collect());
        let span = axis.rounded_edge(0)..axis.rounded_edge(axis.bins());
        let (bins, nan_slot) = (axis.bins(), axis.slots().len() - 1);
        Self { format, first_slot, keys, map: vec![], nan_slot, bins, span }
    }

    /// Each of `values` has the slot of its index, and every other sample has `other`.
    fn discrete(format: Format, values: &[i64], other: usize) -> Self {
        // The slot from each key on. Where a value's keys end, those of the next may begin.
        let (least, greatest) = format.keys().into_inner();
        let mut steps = BTreeMap::from([(i128::from(least), other)]);
        for (slot, &value) in values.iter().enumerate() {
            if let Some(keys) = keys_of(format, value) {
                steps.insert(keys.start, slot);
                steps.entry(keys.end).or_insert(other);
            }
        }
        // With a threshold at every integer between close values, a sample's rank needs no search.
        let ends = values.iter().min().zip(values.iter().max()).filter(|_| !format.is_float());
        if let Some((&low, &high)) = ends.filter(|(low, high)| high.abs_diff(**low) < MOST_LISTED) {
            for value in low..high {
                steps.entry(format.integer_key(value.into())).or_insert(other);
            }
        }
        let steps = steps.range(i128::from(least)..=i128::from(greatest));
        let keys = steps.clone().skip(1).map(|(&key, _)| key as i64).collect();
        let map = steps.map(|(_, &slot)| slot as u32).collect();
        Self { format, first_slot: 0, keys, map, nan_slot: other, bins: 0, span: 0.0..0.0 }
    }

    pub fn slot<T: Sample>(&self, sample: T) -> usize {
        let rank = self.keys.partition_point(|&key| key <= sample.key());
        match self.map.get(rank) {
            _ if sample.is_nan() => self.nan_slot,
            Some(&slot) => slot as usize,
            None => self.first_slot + rank,
        }
    }
}

/// The slot of a sample, by a search of the edges themselves.
pub(super) fn search<T: Sample>(axis: &Axis, sample: T) -> usize {
    let is_reached = |index| threshold(axis, T::FORMAT, index) <= sample.key().into();
    if sample.is_nan() { axis.slots().len() - 1 } else { count_while(axis.bins() + 1, is_reached) }
}

/// The keys of the samples that equal `value`, unless the type would round it.
fn keys_of(format: Format, value: i64) -> Option<Range<i128>> {
    if !format.is_float() {
        let key = format.integer_key(value.into());
        return Some(key..key + 1);
    }
    let nearest = format.value(format.float_key(value as f64)).to_f64();
    let [start, end] = [false, true].map(|exceeds| float_threshold(format, nearest, exceeds));
    (nearest as i128 == value.into()).then_some(start..end)
}

/// The least key that has reached an edge.
fn threshold(axis: &Axis, format: Format, index: usize) -> i128 {
    let must_exceed = axis.is_closed() && index == axis.bins();
    if format.is_float() {
        return float_threshold(format, axis.rounded_edge(index), must_exceed);
    }
    let (floor, is_whole) = axis.edge_floor(index);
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
    // A finite edge beyond the type's range still lies between the infinities.
    if edge.is_finite() { threshold.clamp(minus_infinity + 1, infinity) } else { threshold }.into()
}
