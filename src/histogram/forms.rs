//! The simple forms of [`Hist`], whose types say what they take.

use std::marker::PhantomData;

use super::binning::Binning;
use super::totals::Totals;
use super::{Axis, Binned, Hist, Joint, Region, Sample, Samples, Storage, Sum};
use crate::error::ensure;
use crate::{Buffer, Context, Input, Result};

/// A type of weights: `f32` or `f64`.
pub trait Weight: Sample + Into<f64> {}
impl Weight for f32 {}
impl Weight for f64 {}

/// Marks a histogram that counts its samples without weights.
#[derive(Clone, Copy, Debug)]
pub enum Unweighted {}

fn weighted<W: Weight>(context: &Context, binning: Binning) -> Result<Hist> {
    Hist::with(context, binning, Totals::new(context, Storage::Weights, W::FORMAT.bits), None)
}

fn joint<const N: usize>(axes: [Axis; N]) -> Result<Binning> {
    ensure!((2..=3).contains(&N), "a joint histogram has 2 or 3 axes, not {N}");
    Binning::joint(axes.into())
}

fn samples_of<'a, T: Sample, const N: usize>(
    variables: [impl Into<Input<'a, T>>; N],
) -> Samples<'a> {
    variables.into_iter().map(Into::into).fold(Samples::default(), Samples::and)
}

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
pub struct Histogram<W = Unweighted>(Hist, PhantomData<W>);

impl Histogram {
    /// An empty histogram.
    pub fn new(context: &Context, axis: Axis) -> Result<Self> {
        Ok(Self(Hist::new(context, [axis], Storage::Counts)?, PhantomData))
    }

    /// Adds samples from a buffer, a view or a host slice.
    pub fn fill<'a, T: Sample>(&mut self, samples: impl Into<Input<'a, T>>) -> Result<()> {
        self.0.fill(&samples_of([samples]))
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
        self.0.fill_region(&samples_of([samples]), Some(region))
    }
}

impl<W: Weight> Histogram<W> {
    /// An empty histogram that also sums weights and their squares.
    pub fn weighted(context: &Context, axis: Axis) -> Result<Self> {
        Ok(Self(weighted::<W>(context, Binning::joint(vec![axis])?)?, PhantomData))
    }

    /// Adds samples, each with its weight.
    pub fn fill_weighted<'a, T: Sample>(
        &mut self,
        samples: impl Into<Input<'a, T>>,
        weights: impl Into<Input<'a, W>>,
    ) -> Result<()> {
        self.0.fill(&samples_of([samples]).weights(weights.into()))
    }

    /// Downloads the sums of the weights.
    pub fn sums(&self) -> Result<Binned<Sum>> {
        Ok(Binned::new(self.axis(), self.0.tallies.sums(1)?))
    }
}

impl<W> Histogram<W> {
    /// Its axis.
    pub fn axis(&self) -> &Axis {
        &self.0.axes()[0]
    }

    /// Downloads the counts.
    pub fn counts(&self) -> Result<Binned<u64>> {
        Ok(Binned::new(self.axis(), self.slots().to_vec()?))
    }

    /// The counts on the device: underflow, the bins, overflow and NaN.
    pub fn slots(&self) -> &Buffer<u64> {
        &self.0.tallies.counts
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
pub struct MultiHistogram(Hist);

impl MultiHistogram {
    /// Empty histograms for pixels of `channels` samples. Channels without an axis are skipped.
    pub fn new(context: &Context, channels: usize, axes: impl Into<Vec<Axis>>) -> Result<Self> {
        let form = Totals::new(context, Storage::Counts, 0);
        Hist::with(context, Binning::separate(channels, axes.into())?, form, None).map(Self)
    }

    /// Adds pixels from a buffer, a view or a host slice.
    pub fn fill<'a, T: Sample>(&mut self, samples: impl Into<Input<'a, T>>) -> Result<()> {
        self.0.fill(&samples_of([samples]))
    }

    /// Adds the pixels in `region`, as [`Histogram::fill_region`] does.
    pub fn fill_region<'a, T: Sample>(
        &mut self,
        samples: impl Into<Input<'a, T>>,
        region: Region,
    ) -> Result<()> {
        self.0.fill_region(&samples_of([samples]), Some(region))
    }

    /// Its axes.
    pub fn axes(&self) -> &[Axis] {
        self.0.axes()
    }

    /// Downloads the counts of each active channel.
    pub fn counts(&self) -> Result<Vec<Binned<u64>>> {
        let mut slots = self.0.tallies.counts.to_vec()?.into_iter();
        let channel =
            |axis: &Axis| Binned::new(axis, slots.by_ref().take(axis.slots().len()).collect());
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
pub struct JointHistogram<const N: usize, W = Unweighted>(Hist, PhantomData<W>);

impl<const N: usize> JointHistogram<N> {
    /// An empty histogram.
    pub fn new(context: &Context, axes: [Axis; N]) -> Result<Self> {
        Ok(Self(Hist::new(context, joint(axes)?.axes, Storage::Counts)?, PhantomData))
    }

    /// Adds samples, given as one array of equal length for each variable.
    pub fn fill<'a, T: Sample>(&mut self, variables: [impl Into<Input<'a, T>>; N]) -> Result<()> {
        self.0.fill(&samples_of(variables))
    }
}

impl<const N: usize, W: Weight> JointHistogram<N, W> {
    /// An empty histogram that also sums weights and their squares.
    pub fn weighted(context: &Context, axes: [Axis; N]) -> Result<Self> {
        Ok(Self(weighted::<W>(context, joint(axes)?)?, PhantomData))
    }

    /// Adds samples, each with its weight.
    pub fn fill_weighted<'a, T: Sample>(
        &mut self,
        variables: [impl Into<Input<'a, T>>; N],
        weights: impl Into<Input<'a, W>>,
    ) -> Result<()> {
        self.0.fill(&samples_of(variables).weights(weights.into()))
    }

    /// Downloads the sums of the weights.
    pub fn sums(&self) -> Result<Joint<Sum, N>> {
        Ok(Joint::new(self.axes(), self.0.tallies.sums(1)?))
    }
}

impl<const N: usize, W> JointHistogram<N, W> {
    /// Its axes.
    pub fn axes(&self) -> &[Axis] {
        self.0.axes()
    }

    /// Downloads the counts.
    pub fn counts(&self) -> Result<Joint<u64, N>> {
        Ok(Joint::new(self.axes(), self.0.tallies.counts.to_vec()?))
    }

    /// Empties it.
    pub fn clear(&mut self) -> Result<()> {
        self.0.clear()
    }
}
