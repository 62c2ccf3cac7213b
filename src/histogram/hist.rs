//! The engine behind every form of histogram.

use super::binning::Binning;
use super::kernels::Filler;
use super::locator::Locator;
use super::sample::Format;
use super::tallies::Tallies;
use super::thresholds::Thresholds;
use super::totals::Totals;
use super::{Axis, Contents, Filled, Region, Samples, Storage, host};
use crate::error::ensure;
use crate::runtime::find_or_make;
use crate::{Context, Result};

/// From this many bins on, making an axis's thresholds takes a noticeable time.
const MANY_BINS: usize = 1 << 16;
/// Searching the edges for a sample costs about as much as this many thresholds.
const SEARCH_COST: usize = 32;

/// A histogram with any axes and any [`Storage`], whose contents stay on the device between fills.
///
/// ```
/// use hepcl::histogram::{Axis, Hist, Samples, Storage};
///
/// let axes = [Axis::log(2, 1.0..100.0)?.with_name("pt"), Axis::categories(&[11, 13])?];
/// let mut hist = Hist::new(&hepcl::Context::auto()?, axes, Storage::Weights)?;
///
/// let (pt, id) = ([3.0f32, 25.0, 40.0, 60.0], [11, 13, 13, 13]);
/// let (weights, is_isolated) = ([1.0, 0.5, 2.0, 9.0], [true, true, true, false]);
/// hist.fill(&Samples::of(&pt).and(&id).weights(&weights).mask(&is_isolated))?;
///
/// let filled = hist.result()?;
/// assert_eq!(filled.values(), [1.0, 0.0, 0.0, 2.5]);
/// assert_eq!(filled.variances(), [1.0, 0.0, 0.0, 4.25]);
/// # Ok::<(), hepcl::Error>(())
/// ```
#[derive(Debug)]
pub struct Hist {
    context: Context,
    binning: Binning,
    /// The axis that a sample's several weights have in the result.
    variations: Option<Axis>,
    pub(super) tallies: Tallies,
    /// For each list of sample types seen so far, one for each axis.
    thresholds: Vec<(Vec<Format>, Vec<Thresholds>)>,
    /// Likewise, on the host.
    locators: Vec<(Vec<Format>, Vec<Locator>)>,
    /// The pixels that the host may still fill without thresholds.
    searches_left: usize,
    filler: Filler,
}

impl Hist {
    /// An empty histogram.
    ///
    /// # Errors
    /// Past [`MAX_AXES`](super::MAX_AXES) or [`MAX_BINS`](super::MAX_BINS).
    pub fn new(context: &Context, axes: impl Into<Vec<Axis>>, storage: Storage) -> Result<Self> {
        Self::with(context, Binning::joint(axes.into())?, Totals::new(context, storage, 64), None)
    }

    /// An empty histogram whose samples each have one weight for every bin of `variations`, which
    /// becomes the last axis of its result.
    ///
    /// # Errors
    /// As [`Self::new`]; or unless the storage has weights and that axis is discrete.
    pub fn with_variations(
        context: &Context,
        axes: impl Into<Vec<Axis>>,
        storage: Storage,
        variations: Axis,
    ) -> Result<Self> {
        ensure!(storage.has_weights(), "variations need a storage with weights, not {storage:?}");
        ensure!(variations.is_discrete(), "variations need an axis of labels or categories");
        let binning = Binning::joint(axes.into())?;
        Binning { axes: [&binning.axes, &[variations.clone()][..]].concat(), channels: 1 }
            .checked()?;
        Self::with(context, binning, Totals::new(context, storage, 64), Some(variations))
    }

    pub(super) fn with(
        context: &Context,
        binning: Binning,
        form: Totals,
        variations: Option<Axis>,
    ) -> Result<Self> {
        let sets = variations.as_ref().map_or(1, Axis::bins);
        let tallies = Tallies::new(context, binning.slots(), form, sets)?;
        let (thresholds, locators, filler) = Default::default();
        let bins = binning.axes.iter().map(Axis::bins).sum::<usize>();
        let may_search =
            context.is_host() && bins >= MANY_BINS && !binning.axes.iter().any(Axis::is_discrete);
        let searches_left = if may_search { bins / SEARCH_COST } else { 0 };
        let context = context.clone();
        Ok(Self {
            context,
            binning,
            variations,
            tallies,
            thresholds,
            locators,
            searches_left,
            filler,
        })
    }

    /// The axes that samples are counted on.
    pub fn axes(&self) -> &[Axis] {
        &self.binning.axes
    }

    /// Adds samples.
    ///
    /// # Errors
    /// Unless they have a variable for each axis, and the weights and values that the storage takes, all
    /// equally long and on this context or the host. A refused call adds nothing.
    pub fn fill(&mut self, samples: &Samples) -> Result<()> {
        self.fill_region(samples, None)
    }

    /// Adds `region` of the columns, or all of them. Only counts can have a region.
    pub(super) fn fill_region(&mut self, samples: &Samples, region: Option<Region>) -> Result<()> {
        self.check(samples)?;
        let Self { context, binning, tallies, thresholds, locators, searches_left, filler, .. } =
            self;
        let (len, channels) = (samples.checked_len(context)?, binning.channels);
        let region = region.map_or(Region::whole(len, channels), |own| own.fit(len, channels))?;
        if region.pixels() == 0 {
            return Ok(());
        }

        *searches_left = searches_left.saturating_sub(region.pixels());
        if *searches_left > 0 {
            host::fill_by_search(binning, None, samples, region, tallies);
            return Ok(());
        }
        let format = |axis| samples.variables[binning.source(axis).0].format;
        let formats = Vec::from_iter((0..binning.axes.len()).map(format));
        let thresholds = find_or_make(thresholds, formats.clone(), || {
            Ok(binning
                .axes
                .iter()
                .zip(&formats)
                .map(|(axis, &own)| Thresholds::new(axis, own))
                .collect())
        })?;
        if !context.is_host() {
            return filler.fill(context, (binning, thresholds), samples, region, tallies);
        }
        let locator = |axis| Locator::new(axis, context.target().capabilities, host::STYLE);
        let locators =
            find_or_make(locators, formats, || Ok(thresholds.iter().map(locator).collect()))?;
        host::fill(binning, (thresholds, locators), samples, region, tallies)
    }

    fn check(&self, samples: &Samples) -> Result<()> {
        let storage = self.tallies.form.storage;
        let weights = if storage.has_weights() { self.tallies.sets } else { 0 };
        for (what, given, wanted) in [
            ("samples", samples.variables.len(), self.binning.columns()),
            ("weights", samples.weights.len(), weights),
            ("values", samples.values.iter().len(), storage.has_values().into()),
        ] {
            ensure!(
                given == wanted,
                "this histogram of {storage:?} takes {wanted} columns of {what}, not {given}"
            );
        }
        Ok(())
    }

    /// Downloads what its storage keeps.
    pub fn result(&self) -> Result<Filled> {
        let room = self.variations.as_ref().map_or(1, |axis| axis.slots().len());
        Filled::new(
            [self.axes(), self.variations.as_slice()].concat(),
            self.tallies.contents(room)?,
        )
    }

    /// Downloads the numbers of samples, whatever its storage.
    pub fn counts(&self) -> Result<Filled> {
        Filled::new(self.axes(), Contents::Counts(self.tallies.counts.to_vec()?))
    }

    /// Empties it.
    pub fn clear(&mut self) -> Result<()> {
        self.tallies.clear()
    }
}
