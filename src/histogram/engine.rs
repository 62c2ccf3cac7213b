//! What the three forms of histogram share.

use super::binning::{Binning, Pixels};
use super::contents::Contents;
use super::kernels::Filler;
use super::locator::Locator;
use super::sample::Format;
use super::sums::Accumulator;
use super::thresholds::Thresholds;
use super::{Axis, Region, Sample, Sum, Weight, host};
use crate::error::ensure;
use crate::runtime::find_or_make;
use crate::{Buffer, Context, Input, Result};

/// From this many bins on, making an axis's thresholds takes a noticeable time.
const MANY_BINS: usize = 1 << 16;
/// Searching the edges for a sample costs about as much as this many thresholds.
const SEARCH_COST: usize = 32;

#[derive(Debug)]
pub(super) struct Engine {
    context: Context,
    pub binning: Binning,
    contents: Contents,
    /// For each sample type seen so far, one for each axis.
    thresholds: Vec<(Format, Vec<Thresholds>)>,
    /// Likewise, on the host.
    locators: Vec<(Format, Vec<Locator>)>,
    /// The pixels that the host may still fill without thresholds.
    searches_left: usize,
    filler: Filler,
}

impl Engine {
    pub fn new(context: &Context, binning: Binning, accumulator: Accumulator) -> Result<Self> {
        let contents = Contents::new(context, binning.slots(), accumulator)?;
        let (thresholds, locators, filler) = Default::default();
        let bins = binning.axes.iter().map(Axis::bins).sum::<usize>();
        let searches_left =
            if context.is_host() && bins >= MANY_BINS { bins / SEARCH_COST } else { 0 };
        let context = context.clone();
        Ok(Self { context, binning, contents, thresholds, locators, searches_left, filler })
    }

    /// Adds `region` of the columns, or all of them. A refused call adds nothing.
    pub fn fill<T: Sample, W: Weight, const N: usize>(
        &mut self,
        mut columns: [Input<T>; N],
        weights: Option<Input<W>>,
        region: Option<Region>,
    ) -> Result<()> {
        let Self { context, binning, contents, thresholds, locators, searches_left, filler } = self;
        let len = columns[0].len();
        for column in &mut columns {
            ensure!(
                column.len() == len,
                "one variable has {len} samples, and another {}",
                column.len()
            );
            *column = column.on(context)?;
        }
        let weights = weights.map(|weights| weights.on(context)).transpose()?;
        let weight_count = weights.map_or(len, |weights| weights.len());
        ensure!(weight_count == len, "there are {len} samples, but {weight_count} weights");
        let region = region
            .map_or(Region::whole(len, binning.channels), |r| r.fit(len, binning.channels))?;
        if region.pixels() == 0 {
            return Ok(());
        }

        let pixels = Pixels { columns: &columns, weights, region };
        *searches_left = searches_left.saturating_sub(region.pixels());
        if *searches_left > 0 {
            host::fill_by_search(binning, &pixels, contents);
            return Ok(());
        }
        let thresholds = find_or_make(thresholds, T::FORMAT, || {
            Ok(binning.axes.iter().map(|axis| Thresholds::new(axis, T::FORMAT)).collect())
        })?;
        if !context.is_host() {
            return filler.fill(context, binning, thresholds, &pixels, contents);
        }
        let locator = |axis| Locator::new(axis, context.target().capabilities, host::STYLE);
        let locators =
            find_or_make(locators, T::FORMAT, || Ok(thresholds.iter().map(locator).collect()))?;
        host::fill(binning, thresholds, locators, &pixels, contents)
    }

    pub fn clear(&mut self) -> Result<()> {
        let Contents { counts, totals, spare, is_spare_zero, .. } = &mut self.contents;
        match std::mem::take(is_spare_zero) {
            true => std::mem::swap(counts, spare),
            false => counts.clear()?,
        }
        totals.clear()
    }

    pub fn counts(&self) -> &Buffer<u64> {
        &self.contents.counts
    }

    pub fn sums(&self) -> Result<Vec<Sum>> {
        self.contents.sums()
    }
}
