use std::ops::Range;
use std::sync::Arc;

use super::even::Even;
use super::exact::Exact;
use super::{Extent, MAX_BINS, Number};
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
    edges: Edges,
    is_closed: bool,
}

#[derive(Clone, Debug, PartialEq)]
enum Edges {
    Even(Even),
    Given(Arc<[Number]>),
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
        Ok(Self { edges: Edges::Even(Even::new(bins as u32, low, high)), is_closed: false })
    }

    /// The bins between `edges`. A repeated edge makes an empty bin.
    ///
    /// # Errors
    /// Unless the edges are finite, never fall, and end above their start.
    pub fn with_edges<N: Into<Number> + Copy>(edges: &[N]) -> Result<Self> {
        ensure!(edges.len() >= 2, "an axis needs two edges or more, not {}", edges.len());
        check_bins(edges.len() - 1)?;
        let edges = edges.iter().map(|&edge| edge.into().finite()).collect::<Result<Arc<[_]>>>()?;
        for (index, (before, &after)) in edges.iter().zip(&edges[1..]).enumerate() {
            ensure!(
                before.compare(after).is_le(),
                "edges must be sorted, but edge {} ({after}) is below edge {index} ({before})",
                index + 1
            );
        }
        let rises = edges[0].compare(edges[edges.len() - 1]).is_lt();
        ensure!(rises, "edges must rise, but all are {}", edges[0]);
        Ok(Self { edges: Edges::Given(edges), is_closed: false })
    }

    /// Also counts samples on the top edge in the last bin, as NumPy does.
    pub fn closed(self) -> Self {
        Self { is_closed: true, ..self }
    }

    /// Whether the last bin includes the top edge.
    pub fn is_closed(&self) -> bool {
        self.is_closed
    }

    /// The number of bins.
    pub fn bins(&self) -> usize {
        match &self.edges {
            Edges::Even(even) => even.bins as usize,
            Edges::Given(edges) => edges.len() - 1,
        }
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
        match (nearest.abs() >= LAST_EXACT_WHOLE).then(|| self.exact_edge(index).floor()) {
            Some((whole, true)) => Number::Whole(whole),
            _ => Number::Real(nearest),
        }
    }

    pub(super) fn exact_edge(&self, index: usize) -> Exact {
        match &self.edges {
            Edges::Even(even) => even.exact(index),
            Edges::Given(edges) => edges[index].exact(),
        }
    }

    /// The nearest double.
    pub(super) fn rounded_edge(&self, index: usize) -> f64 {
        match &self.edges {
            Edges::Even(even) => even.rounded(index),
            Edges::Given(edges) => edges[index].to_f64(),
        }
    }

    pub(super) fn is_even(&self) -> bool {
        matches!(self.edges, Edges::Even(_))
    }

    /// Underflow, the bins, overflow and NaN, in that order.
    pub(super) fn slots(&self) -> usize {
        self.bins() + 3
    }
}

pub(super) fn check_bins(bins: usize) -> Result<()> {
    ensure!(
        (1..=MAX_BINS).contains(&bins),
        "the number of bins must be 1 to {MAX_BINS}, not {bins}"
    );
    Ok(())
}
