//! What the three forms of histogram share.

use super::axis::check_bins;
use super::kernels::Filler;
use super::locator::Locator;
use super::sample::Format;
use super::sums::Accumulator;
use super::thresholds::Thresholds;
use super::{Axis, MAX_CHANNELS, Region, Sample, Sum, Weight, host};
use crate::error::ensure;
use crate::{Buffer, Context, Input, Result};

const MOST_SPARE_SLOTS: usize = 1 << 15;

/// The axes of a histogram, and how pixels map to its slots.
#[derive(Clone, Debug)]
pub(super) struct Binning {
    pub axes: Vec<Axis>,
    /// The samples that a pixel has in each column.
    pub channels: usize,
    /// Whether each axis has a column of its own, and their slots combine.
    pub is_joint: bool,
}

impl Binning {
    pub fn separate(channels: usize, axes: Vec<Axis>) -> Result<Self> {
        let active = axes.len();
        ensure!(
            (1..=MAX_CHANNELS).contains(&channels),
            "a pixel has 1 to {MAX_CHANNELS} channels, not {channels}"
        );
        ensure!(
            (1..=channels).contains(&active),
            "{channels} channels take 1 to {channels} axes, not {active}"
        );
        Self { axes, channels, is_joint: false }.checked()
    }

    pub fn joint(axes: Vec<Axis>) -> Result<Self> {
        ensure!(
            (2..=3).contains(&axes.len()),
            "a joint histogram has 2 or 3 axes, not {}",
            axes.len()
        );
        Self { axes, channels: 1, is_joint: true }.checked()
    }

    fn checked(self) -> Result<Self> {
        check_bins(self.bins()).map(|()| self)
    }

    pub fn columns(&self) -> usize {
        if self.is_joint { self.axes.len() } else { 1 }
    }

    pub fn bins(&self) -> usize {
        self.combine(Axis::bins)
    }

    pub fn slots(&self) -> usize {
        self.combine(Axis::slots)
    }

    fn combine(&self, size: fn(&Axis) -> usize) -> usize {
        let sizes = self.axes.iter().map(size);
        if self.is_joint { sizes.fold(1, usize::saturating_mul) } else { sizes.sum() }
    }

    /// A slot `s` of axis `index` counts as `start + s * stride` of the histogram's.
    pub fn start_and_stride(&self, index: usize) -> (usize, usize) {
        match self.is_joint {
            true => (0, self.axes[index + 1..].iter().map(Axis::slots).product()),
            false => (self.axes[..index].iter().map(Axis::slots).sum(), 1),
        }
    }
}

/// The pixels of one fill. The region is within every column.
pub(super) struct Pixels<'a, T, W> {
    pub columns: &'a [Input<'a, T>],
    pub weights: Option<Input<'a, W>>,
    pub region: Region,
}

/// A histogram's contents, on its context.
#[derive(Debug)]
pub(super) struct Contents {
    pub counts: Buffer<u64>,
    /// In the form of `accumulator`.
    pub totals: Buffer<u64>,
    pub accumulator: Accumulator,
    /// Other counts, to change places with on clearing; empty where that does not pay. A fill zeroes
    /// them in passing, which saves a launch: a third of the time of a small fill.
    pub spare: Buffer<u64>,
    pub is_spare_zero: bool,
}

#[derive(Debug)]
pub(super) struct Engine {
    context: Context,
    pub binning: Binning,
    contents: Contents,
    /// For each sample type seen so far, one for each axis.
    thresholds: Vec<(Format, Vec<Thresholds>)>,
    /// Likewise, on the host.
    locators: Vec<(Format, Vec<Locator>)>,
    filler: Filler,
}

impl Engine {
    pub fn new(context: &Context, binning: Binning, accumulator: Accumulator) -> Result<Self> {
        let has_spare = !context.is_host() && binning.slots() <= MOST_SPARE_SLOTS;
        let contents = Contents {
            counts: context.zeros(binning.slots())?,
            totals: context.zeros(binning.slots() * accumulator.total_words() / 2)?,
            accumulator,
            spare: context.allocate(if has_spare { binning.slots() } else { 0 })?,
            is_spare_zero: false,
        };
        let (thresholds, locators, filler) = Default::default();
        Ok(Self { context: context.clone(), binning, contents, thresholds, locators, filler })
    }

    /// Adds `region` of the columns, or all of them. A refused call adds nothing.
    pub fn fill<T: Sample, W: Weight, const N: usize>(
        &mut self,
        mut columns: [Input<T>; N],
        weights: Option<Input<W>>,
        region: Option<Region>,
    ) -> Result<()> {
        let Self { context, binning, contents, thresholds, locators, filler } = self;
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

        let thresholds = find_or_make(thresholds, T::FORMAT, || {
            Ok(binning.axes.iter().map(|axis| Thresholds::new(axis, T::FORMAT)).collect())
        })?;
        let pixels = Pixels { columns: &columns, weights, region };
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
        let Contents { totals, accumulator, .. } = &self.contents;
        let totals = totals.to_vec()?;
        let slots = totals.chunks(accumulator.total_words() / 2);
        Ok(slots.map(|total| accumulator.decode(total)).collect())
    }
}

/// The entry for `key` in a short list of things that are costly to make.
pub(super) fn find_or_make<K: PartialEq, V>(
    known: &mut Vec<(K, V)>,
    key: K,
    make: impl FnOnce() -> Result<V>,
) -> Result<&mut V> {
    let index = known.iter().position(|entry| entry.0 == key).unwrap_or(known.len());
    if index == known.len() {
        known.push((key, make()?));
    }
    Ok(&mut known[index].1)
}
