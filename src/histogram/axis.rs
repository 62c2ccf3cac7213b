use std::collections::{BTreeMap, HashSet};
use std::fmt::Display;
use std::hash::Hash;
use std::ops::Range;
use std::sync::Arc;

use super::even::Even;
use super::exact::Exact;
use super::slots::{Flow, Slots};
use super::{Extent, MAX_BINS, Number, logarithmic};
use crate::Result;
use crate::error::ensure;

/// The bins of one variable.
///
/// Bin `i` holds `edge[i] <= x < edge[i + 1]`. Integer samples are compared with the exact edges.
/// For `f64` samples each edge is rounded to the nearest double, and for narrower floats from
/// there to the nearest `f32`. So 0.3 and 0.7 fall in bins 3 and 7 of ten over `0..1` in either
/// precision, and every device gives the same counts.
#[derive(Clone, Debug, PartialEq)]
pub struct Axis {
    pub(super) kind: Kind,
    is_closed: bool,
    pub(super) metadata: Metadata,
}

/// Strings, numbers and booleans by name, as UHI keeps them.
pub(super) type Metadata = BTreeMap<String, serde_json::Value>;

#[derive(Clone, Debug, PartialEq)]
pub(super) enum Kind {
    Even(Even),
    Given(Arc<[Number]>),
    Logarithmic(Arc<[Number]>),
    Categories(Arc<[i64]>),
    Labels(Arc<[String]>),
    Boolean,
}

impl Axis {
    /// `bins` bins of equal width: edge `i` is exactly `start + i (end - start) / bins`, where a float
    /// stands for [its shortest decimal](Number).
    ///
    /// # Errors
    /// Unless there are 1 to [`MAX_BINS`] bins and the range is finite and rises.
    pub fn even<N: Into<Number>>(bins: usize, range: Range<N>) -> Result<Self> {
        let (start, end) = (range.start.into().finite()?, range.end.into().finite()?);
        ensure!(start.compare(end).is_lt(), "the range must rise, but goes from {start} to {end}");
        Self::between(bins, start.exact(), &end.exact())
    }

    /// A closed axis of `bins` equal bins from the least to the greatest finite sample.
    ///
    /// If those are equal, or too close for doubles to tell the edges apart, it is widened by 0.5 each
    /// way, or by as much as that takes. If there are none it is `[0, 1]`.
    pub fn spanning(bins: usize, extent: &Extent) -> Result<Self> {
        check_bins(bins)?;
        let (least, greatest) = extent.bounds().unwrap_or((0.into(), 1.into()));
        let [low, high] = [least, greatest].map(Number::to_f64);
        let largest = low.abs().max(high.abs());
        let needed = match (least, greatest) {
            (Number::Whole(_), Number::Whole(_)) => 0.0,
            _ => bins as f64 * (largest - largest.next_down()),
        };
        let is_wide = least.compare(greatest).is_lt() && high - low >= needed;
        let margin = if is_wide { 0.0 } else { (2.0 * needed).max(0.5) };
        let widened = |bound: Number, sign: i64| {
            let moved = bound.exact().plus(sign, &Exact::from_f64(margin), 1);
            if moved.to_f64().is_finite() { moved } else { bound.exact() }
        };
        Ok(Self::between(bins, widened(least, -1), &widened(greatest, 1))?.closed())
    }

    fn between(bins: usize, low: Exact, high: &Exact) -> Result<Self> {
        check_bins(bins)?;
        Ok(Self::new(Kind::Even(Even::new(bins as u32, low, high))))
    }

    fn new(kind: Kind) -> Self {
        Self { kind, is_closed: false, metadata: Metadata::new() }
    }

    /// `bins` bins whose edges rise by equal factors. Edge `i` is the double nearest to
    /// `start (end / start)^(i / bins)`, so three bins from 1 to 1000 meet at exactly 10 and 100.
    ///
    /// # Errors
    /// As [`Self::even`], or unless the range is positive.
    pub fn log<N: Into<Number>>(bins: usize, range: Range<N>) -> Result<Self> {
        let (start, end) = (range.start.into(), range.end.into());
        Self::even(bins, start..end)?;
        ensure!(
            start.to_f64() > 0.0,
            "logarithmic bins need a positive range, not one from {start}"
        );
        Ok(Self::new(Kind::Logarithmic(logarithmic::edges(bins, start, end))))
    }

    /// A bin for each integer in `range`. It also takes the fractions up to the next.
    ///
    /// # Errors
    /// As [`Self::even`].
    pub fn integers(range: Range<i64>) -> Result<Self> {
        Self::even(range.end.abs_diff(range.start).max(1) as usize, range)
    }

    /// A bin for each of `values`, in that order. Every other sample, NaN too, counts as overflow.
    ///
    /// # Errors
    /// If there are none, or one is repeated.
    pub fn categories<N: Into<i64> + Copy>(values: &[N]) -> Result<Self> {
        let values = Arc::<[i64]>::from_iter(values.iter().map(|&value| value.into()));
        check_categories(&values).map(|()| Self::new(Kind::Categories(values)))
    }

    /// Categories with names. A sample is the index of its label.
    ///
    /// # Errors
    /// As [`Self::categories`].
    pub fn labels(labels: impl IntoIterator<Item = impl Into<String>>) -> Result<Self> {
        let labels = Arc::<[String]>::from_iter(labels.into_iter().map(Into::into));
        check_categories(&labels).map(|()| Self::new(Kind::Labels(labels)))
    }

    /// A bin for `false` or zero, and one for every other sample.
    pub fn boolean() -> Self {
        Self::new(Kind::Boolean)
    }

    /// The bins between `edges`. A repeated edge makes an empty bin, and an edge may be infinite.
    ///
    /// # Errors
    /// If an edge is NaN or falls, or they do not end above their start.
    pub fn with_edges<N: Into<Number> + Copy>(edges: &[N]) -> Result<Self> {
        ensure!(edges.len() >= 2, "an axis needs two edges or more, not {}", edges.len());
        check_bins(edges.len() - 1)?;
        let edges = Arc::<[Number]>::from_iter(edges.iter().map(|&edge| edge.into()));
        ensure!(
            edges.iter().all(|edge| !edge.to_f64().is_nan()),
            "edges must be finite or infinite, but one is NaN"
        );
        for (index, (before, &after)) in edges.iter().zip(&edges[1..]).enumerate() {
            ensure!(
                before.compare(after).is_le(),
                "edges must be sorted, but edge {} ({after}) is below edge {index} ({before})",
                index + 1
            );
        }
        let rises = edges[0].compare(edges[edges.len() - 1]).is_lt();
        ensure!(rises, "edges must rise, but all are {}", edges[0]);
        Ok(Self::new(Kind::Given(edges)))
    }

    /// Also counts samples on the top edge in the last bin, as NumPy does.
    pub fn closed(self) -> Self {
        Self { is_closed: !self.is_discrete(), ..self }
    }

    /// With the name by which `hist` selects it.
    pub fn with_name(mut self, name: &str) -> Self {
        self.metadata.insert("name".into(), name.into());
        self
    }

    /// With the text that plots show along it.
    pub fn with_label(mut self, label: &str) -> Self {
        self.metadata.insert("label".into(), label.into());
        self
    }

    /// Its name, which is empty if it has none.
    pub fn name(&self) -> &str {
        self.text("name").unwrap_or_default()
    }

    /// Its label, or else its name.
    pub fn label(&self) -> &str {
        self.text("label").filter(|label| !label.is_empty()).unwrap_or(self.name())
    }

    fn text(&self, key: &str) -> Option<&str> {
        self.metadata.get(key)?.as_str()
    }

    /// Whether it is from [`Self::log`].
    pub fn is_logarithmic(&self) -> bool {
        matches!(self.kind, Kind::Logarithmic(_))
    }

    /// Whether it has categories, labels or truth values. Its edges are then 0, 1, 2 and so on.
    pub fn is_discrete(&self) -> bool {
        self.slots().flow != Flow::Both
    }

    /// The category, label or truth value of a bin of a discrete axis, as text.
    pub fn category(&self, bin: usize) -> Option<String> {
        match &self.kind {
            Kind::Categories(values) => values.get(bin).map(i64::to_string),
            Kind::Labels(labels) => labels.get(bin).cloned(),
            Kind::Boolean => [false, true].get(bin).map(bool::to_string),
            _ => None,
        }
    }

    /// Whether the last bin includes the top edge.
    pub fn is_closed(&self) -> bool {
        self.is_closed
    }

    /// The number of bins.
    pub fn bins(&self) -> usize {
        self.slots().bins
    }

    /// The edges, as the nearest doubles; integers too large for a double stay whole.
    pub fn edges(&self) -> impl ExactSizeIterator<Item = Number> {
        (0..self.bins() + 1).map(|index| self.edge(index))
    }

    /// One of the [`Self::edges`].
    ///
    /// # Panics
    /// If `index` is above the number of bins.
    pub fn edge(&self, index: usize) -> Number {
        const LAST_EXACT_WHOLE: f64 = (1u64 << f64::MANTISSA_DIGITS) as f64;
        assert!(index <= self.bins(), "there is no edge {index} of {} bins", self.bins());
        let nearest = self.rounded_edge(index);
        match (nearest.abs() >= LAST_EXACT_WHOLE).then(|| self.edge_floor(index)) {
            Some((whole, true)) => Number::Whole(whole),
            _ => Number::Real(nearest),
        }
    }

    /// As [`Exact::floor`].
    pub(super) fn edge_floor(&self, index: usize) -> (i128, bool) {
        match &self.kind {
            Kind::Even(even) => even.exact(index).floor(),
            Kind::Given(edges) | Kind::Logarithmic(edges) => edges[index].exact().floor(),
            _ => (index as i128, true),
        }
    }

    /// The nearest double.
    pub(super) fn rounded_edge(&self, index: usize) -> f64 {
        match &self.kind {
            Kind::Even(even) => even.rounded(index),
            Kind::Given(edges) | Kind::Logarithmic(edges) => edges[index].to_f64(),
            _ => index as f64,
        }
    }

    pub(super) fn is_even(&self) -> bool {
        matches!(self.kind, Kind::Even(_))
    }

    pub(super) fn slots(&self) -> Slots {
        let (bins, flow) = match &self.kind {
            Kind::Even(even) => (even.bins as usize, Flow::Both),
            Kind::Given(edges) | Kind::Logarithmic(edges) => (edges.len() - 1, Flow::Both),
            Kind::Categories(values) => (values.len(), Flow::Overflow),
            Kind::Labels(labels) => (labels.len(), Flow::Overflow),
            Kind::Boolean => (2, Flow::None),
        };
        Slots { bins, flow }
    }

    /// Whether both have the same categories or the same edges, however those were given.
    pub(super) fn has_bins_of(&self, other: &Self) -> bool {
        let is_same = |(a, b): (Number, Number)| a.compare(b).is_eq();
        let has_edges = !self.is_discrete() && self.slots() == other.slots();
        self.kind == other.kind || has_edges && self.edges().zip(other.edges()).all(is_same)
    }
}

fn check_categories<T: Display + Eq + Hash>(values: &[T]) -> Result<()> {
    let mut seen = HashSet::new();
    for value in values {
        ensure!(seen.insert(value), "the category `{value}` is given twice");
    }
    check_bins(values.len())
}

pub(super) fn check_bins(bins: usize) -> Result<()> {
    ensure!(
        (1..=MAX_BINS).contains(&bins),
        "the number of bins must be 1 to {MAX_BINS}, not {bins}"
    );
    Ok(())
}
