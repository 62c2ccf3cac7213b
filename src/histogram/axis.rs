use std::cmp::Ordering;
use std::ops::Range;
use std::sync::Arc;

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
    Even { bins: u32, low: Exact, span: Exact },
    Given(Arc<[Exact]>),
}

impl Axis {
    /// `bins` bins of equal width: edge `i` is exactly `start + i (end - start) / bins`.
    ///
    /// # Errors
    /// Unless there are 1 to [`MAX_BINS`] bins and the range is finite and rises.
    pub fn even<N: Into<Number>>(bins: usize, range: Range<N>) -> Result<Self> {
        let (start, end) = (range.start.into(), range.end.into());
        let (low, high) = (start.exact()?, end.exact()?);
        ensure!(low.compare(&high).is_lt(), "the range must rise, but goes from {start} to {end}");
        Self::between(bins, low, &high)
    }

    /// A closed axis of `bins` equal bins from the least to the greatest finite sample.
    ///
    /// If those are equal it is widened by 0.5 each way. If there are none it is `[0, 1]`.
    pub fn spanning(bins: usize, extent: &Extent) -> Result<Self> {
        let (least, greatest) = extent.bounds().unwrap_or((0.into(), 1.into()));
        let (mut low, mut high) = (least.exact()?, greatest.exact()?);
        if low.compare(&high).is_eq() {
            let half = Exact::scaled(1, -1);
            (low, high) = (low.plus(-1, &half, 1), high.plus(1, &half, 1));
        }
        Ok(Self::between(bins, low, &high)?.closed())
    }

    fn between(bins: usize, low: Exact, high: &Exact) -> Result<Self> {
        check_bins(bins)?;
        let span = high.plus(-1, &low, 1);
        Ok(Self { edges: Edges::Even { bins: bins as u32, low, span }, is_closed: false })
    }

    /// The bins between `edges`. A repeated edge makes an empty bin.
    ///
    /// # Errors
    /// Unless the edges are finite, never fall, and end above their start.
    pub fn with_edges<N: Into<Number> + Copy>(edges: &[N]) -> Result<Self> {
        ensure!(edges.len() >= 2, "an axis needs two edges or more, not {}", edges.len());
        check_bins(edges.len() - 1)?;
        let exact = edges.iter().map(|&edge| edge.into().exact()).collect::<Result<Arc<[_]>>>()?;
        for (index, pair) in exact.windows(2).enumerate() {
            let [before, after] = [index, index + 1].map(|index| edges[index].into());
            ensure!(
                pair[0].compare(&pair[1]) != Ordering::Greater,
                "edges must be sorted, but edge {} ({after}) is below edge {index} ({before})",
                index + 1
            );
        }
        let rises = exact[0].compare(&exact[exact.len() - 1]).is_lt();
        ensure!(rises, "edges must rise, but all are {}", edges[0].into());
        Ok(Self { edges: Edges::Given(exact), is_closed: false })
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
            Edges::Even { bins, .. } => *bins as usize,
            Edges::Given(edges) => edges.len() - 1,
        }
    }

    /// The edges, as the nearest doubles; integers too large for a double stay whole.
    pub fn edges(&self) -> impl ExactSizeIterator<Item = Number> {
        (0..self.bins() + 1).map(|index| {
            let edge = self.edge(index);
            match edge.floor() {
                (whole, true) if whole.abs() >> f64::MANTISSA_DIGITS > 0 => Number::Whole(whole),
                _ => Number::Real(edge.to_f64()),
            }
        })
    }

    pub(super) fn edge(&self, index: usize) -> Exact {
        match &self.edges {
            Edges::Even { bins, low, span } => low.plus(index as i64, span, *bins),
            Edges::Given(edges) => edges[index].clone(),
        }
    }

    pub(super) fn is_even(&self) -> bool {
        matches!(self.edges, Edges::Even { .. })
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
