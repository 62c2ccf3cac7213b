//! The public forms of histogram, each a thin face on one engine.

use std::marker::PhantomData;

use super::binning::Binning;
use super::engine::Engine;
use super::sums::Accumulator;
use super::{Axis, Binned, Joint, Region, Sample, Sum, Unweighted, Weight};
use crate::{Buffer, Context, Input, Result};

const NO_WEIGHTS: Option<Input<f32>> = None;

/// A histogram of one variable, whose contents stay on the device between fills.
///
/// ```
/// use hepcl::{Context, histogram::{Axis, Histogram}};
///
/// let context = Context::auto()?;
/// let mut histogram = Histogram::new(&context, Axis::even(2, 0.0..10.0)?)?;
/// histogram.fill(&[1.0, 7.5, 9.9, 10.0, f64::NAN])?;
///
/// let counts = histogram.counts()?;
/// assert_eq!((counts.bins, counts.overflow, counts.nan), (vec![1, 2], 1, 1));
/// # Ok::<(), hepcl::Error>(())
/// ```
#[derive(Debug)]
pub struct Histogram<W = Unweighted>(Engine, PhantomData<W>);

impl Histogram {
    /// An empty histogram.
    pub fn new(context: &Context, axis: Axis) -> Result<Self> {
        let binning = Binning::separate(1, vec![axis])?;
        Ok(Self(Engine::new(context, binning, Accumulator::None)?, PhantomData))
    }

    /// Adds samples from a buffer, a view or a host slice.
    pub fn fill<'a, T: Sample>(&mut self, samples: impl Into<Input<'a, T>>) -> Result<()> {
        self.0.fill([samples.into()], NO_WEIGHTS, None)
    }

    /// Adds the samples in `region`.
    ///
    /// # Errors
    /// If its stride is shorter than a row, or it reaches past the samples.
    pub fn fill_region<'a, T: Sample>(
        &mut self,
        samples: impl Into<Input<'a, T>>,
        region: Region,
    ) -> Result<()> {
        self.0.fill([samples.into()], NO_WEIGHTS, Some(region))
    }
}

impl<W: Weight> Histogram<W> {
    /// An empty histogram that also sums weights and their squares.
    pub fn weighted(context: &Context, axis: Axis) -> Result<Self> {
        let binning = Binning::separate(1, vec![axis])?;
        Ok(Self(Engine::new(context, binning, Accumulator::new::<W>(context))?, PhantomData))
    }

    /// Adds samples, each with its weight.
    pub fn fill_weighted<'a, T: Sample>(
        &mut self,
        samples: impl Into<Input<'a, T>>,
        weights: impl Into<Input<'a, W>>,
    ) -> Result<()> {
        self.0.fill([samples.into()], Some(weights.into()), None)
    }

    /// Downloads the sums of the weights.
    pub fn sums(&self) -> Result<Binned<Sum>> {
        self.0.sums().map(Binned::new)
    }
}

impl<W> Histogram<W> {
    /// Its axis.
    pub fn axis(&self) -> &Axis {
        &self.0.binning.axes[0]
    }

    /// Downloads the counts.
    pub fn counts(&self) -> Result<Binned<u64>> {
        self.slots().to_vec().map(Binned::new)
    }

    /// The counts on the device: underflow, the bins, overflow and NaN.
    pub fn slots(&self) -> &Buffer<u64> {
        self.0.counts()
    }

    /// Empties it.
    pub fn clear(&mut self) -> Result<()> {
        self.0.clear()
    }
}

/// A histogram for each of the first channels of interleaved pixels, filled in one pass.
///
/// ```
/// use hepcl::{Context, histogram::{Axis, MultiHistogram}};
///
/// let axes = [Axis::even(2, 0..256)?, Axis::with_edges(&[0, 10, 256])?];
/// let mut red_and_green = MultiHistogram::new(&Context::auto()?, 4, axes)?;
/// red_and_green.fill(&[200u8, 3, 0, 255, 130, 90, 0, 255])?;
///
/// let counts = red_and_green.counts()?;
/// assert_eq!((&counts[0].bins, &counts[1].bins), (&vec![0, 2], &vec![1, 1]));
/// # Ok::<(), hepcl::Error>(())
/// ```
#[derive(Debug)]
pub struct MultiHistogram(Engine);

impl MultiHistogram {
    /// Empty histograms for pixels of `channels` samples. Channels without an axis are skipped.
    pub fn new(context: &Context, channels: usize, axes: impl Into<Vec<Axis>>) -> Result<Self> {
        Engine::new(context, Binning::separate(channels, axes.into())?, Accumulator::None).map(Self)
    }

    /// Adds pixels from a buffer, a view or a host slice.
    pub fn fill<'a, T: Sample>(&mut self, samples: impl Into<Input<'a, T>>) -> Result<()> {
        self.0.fill([samples.into()], NO_WEIGHTS, None)
    }

    /// Adds the pixels in `region`, as [`Histogram::fill_region`] does.
    pub fn fill_region<'a, T: Sample>(
        &mut self,
        samples: impl Into<Input<'a, T>>,
        region: Region,
    ) -> Result<()> {
        self.0.fill([samples.into()], NO_WEIGHTS, Some(region))
    }

    /// Its axes.
    pub fn axes(&self) -> &[Axis] {
        &self.0.binning.axes
    }

    /// Downloads the counts of each active channel.
    pub fn counts(&self) -> Result<Vec<Binned<u64>>> {
        let mut slots = self.0.counts().to_vec()?.into_iter();
        let channel = |axis: &Axis| Binned::new(slots.by_ref().take(axis.slots()).collect());
        Ok(self.axes().iter().map(channel).collect())
    }

    /// Empties it.
    pub fn clear(&mut self) -> Result<()> {
        self.0.clear()
    }
}

/// A histogram of `N` variables together, where `N` is 2 or 3.
///
/// ```
/// use hepcl::{Context, histogram::{Axis, JointHistogram}};
///
/// let axes = [Axis::even(2, 0.0..2.0)?, Axis::even(3, 0.0..3.0)?];
/// let mut map = JointHistogram::new(&Context::auto()?, axes)?;
/// map.fill([&[0.5, 1.5, 1.5], &[2.5, 0.5, 0.5]])?;
/// assert_eq!(map.counts()?.bins(), [0, 0, 1, 2, 0, 0]);
/// # Ok::<(), hepcl::Error>(())
/// ```
#[derive(Debug)]
pub struct JointHistogram<const N: usize, W = Unweighted>(Engine, PhantomData<W>);

impl<const N: usize> JointHistogram<N> {
    /// An empty histogram.
    pub fn new(context: &Context, axes: [Axis; N]) -> Result<Self> {
        let binning = Binning::joint(axes.into())?;
        Ok(Self(Engine::new(context, binning, Accumulator::None)?, PhantomData))
    }

    /// Adds samples, given as one array of equal length for each variable.
    pub fn fill<'a, T: Sample>(&mut self, variables: [impl Into<Input<'a, T>>; N]) -> Result<()> {
        self.0.fill(variables.map(Into::into), NO_WEIGHTS, None)
    }
}

impl<const N: usize, W: Weight> JointHistogram<N, W> {
    /// An empty histogram that also sums weights and their squares.
    pub fn weighted(context: &Context, axes: [Axis; N]) -> Result<Self> {
        let binning = Binning::joint(axes.into())?;
        Ok(Self(Engine::new(context, binning, Accumulator::new::<W>(context))?, PhantomData))
    }

    /// Adds samples, each with its weight.
    pub fn fill_weighted<'a, T: Sample>(
        &mut self,
        variables: [impl Into<Input<'a, T>>; N],
        weights: impl Into<Input<'a, W>>,
    ) -> Result<()> {
        self.0.fill(variables.map(Into::into), Some(weights.into()), None)
    }

    /// Downloads the sums of the weights.
    pub fn sums(&self) -> Result<Joint<Sum, N>> {
        Ok(Joint::new(self.axes(), self.0.sums()?))
    }
}

impl<const N: usize, W> JointHistogram<N, W> {
    /// Its axes.
    pub fn axes(&self) -> &[Axis] {
        &self.0.binning.axes
    }

    /// Downloads the counts.
    pub fn counts(&self) -> Result<Joint<u64, N>> {
        Ok(Joint::new(self.axes(), self.0.counts().to_vec()?))
    }

    /// Empties it.
    pub fn clear(&mut self) -> Result<()> {
        self.0.clear()
    }
}
