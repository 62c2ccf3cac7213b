//! Mean correlators over a chain of gauge fields, and the masses that they give.

use std::ops::Range;

use super::{Channel, Correlators};
use crate::Result;
use crate::error::ensure;
use crate::lattice::{Boundary, Estimate};

/// No correlator falls faster in doubles.
const LARGEST_MASS: f64 = 700.0;
const BISECTIONS: usize = 80;
/// The halves of a plateau agree within this many standard deviations, or this share of its mass.
const PLATEAU_DEVIATIONS: f64 = 2.0;
const PLATEAU_SHARE: f64 = 0.01;

/// The correlators of one field or more, from one source. Errors allow for autocorrelation.
#[derive(Clone, Debug)]
pub struct Spectrum<'a> {
    chain: Vec<&'a Correlators>,
    source: usize,
    slices: usize,
    boundary: Boundary,
}

impl<'a> Spectrum<'a> {
    /// For correlators in the order of their chain, with the source's time slice and the quarks'
    /// boundary.
    ///
    /// # Errors
    /// If there are none, their lengths differ, or they do not have that slice.
    pub fn new(
        chain: impl IntoIterator<Item = &'a Correlators>,
        source: usize,
        boundary: Boundary,
    ) -> Result<Self> {
        let chain = Vec::from_iter(chain);
        let slices = chain.first().map_or(0, |first| first.pion.len());
        ensure!(source < slices, "the correlators have no time slice {source}");
        ensure!(
            chain.iter().all(|own| Channel::ALL.iter().all(|&kind| own[kind].len() == slices)),
            "the correlators differ in their numbers of time slices"
        );
        Ok(Self { chain, source, slices, boundary })
    }

    /// For each time slice.
    pub fn means(&self, channel: Channel) -> Vec<Estimate> {
        let mean =
            |t| Estimate::of_mean(&Vec::from_iter(self.chain.iter().map(|own| own[channel][t])));
        (0..self.slices).map(mean).collect()
    }

    /// The greatest distance from a source that a mass can reach, among that many time slices.
    pub fn greatest_distance(slices: usize, source: usize, boundary: Boundary) -> usize {
        match boundary {
            Boundary::Open => source.max(slices.saturating_sub(source + 1)).saturating_sub(1),
            _ => slices / 2,
        }
    }

    fn is_open(&self) -> bool {
        self.boundary == Boundary::Open
    }

    /// How far the correlators fall: half way round the lattice, or to the further open boundary.
    fn reach(&self) -> usize {
        self.distances().end + usize::from(self.is_open())
    }

    /// The distances from the source at which an effective mass is defined.
    pub fn distances(&self) -> Range<usize> {
        0..Self::greatest_distance(self.slices, self.source, self.boundary)
    }

    /// The distances that a mass is taken from by default: of those before the first NaN, the last
    /// third, or with open boundaries the middle one.
    pub fn window(&self) -> Range<usize> {
        let is_known = |&near: &usize| self.at(Channel::Pion, near + 1).iter().all(|c| !c.is_nan());
        let end = self.distances().take_while(is_known).count();
        if self.is_open() { end / 3..end - end / 3 } else { 2 * end / 3..end }
    }

    /// Each field's correlator at a distance. Round a lattice it is the mean of both ways.
    fn at(&self, channel: Channel, distance: usize) -> Vec<f64> {
        let Self { source, slices, .. } = *self;
        let (ahead, behind) = ((source + distance) % slices, (source + slices - distance) % slices);
        let ways = match self.is_open() {
            true if source == self.reach() => [behind; 2],
            true => [ahead; 2],
            false => [ahead, behind],
        };
        self.chain.iter().map(|own| (own[channel][ways[0]] + own[channel][ways[1]]) / 2.0).collect()
    }

    /// The logarithm of the factor by which one state of that mass falls from a distance to the
    /// next. It follows a cosh round the lattice, and a sinh towards an open boundary.
    fn fall(&self, mass: f64, distance: usize) -> f64 {
        let sign = if self.is_open() { -1.0 } else { 1.0 };
        let reflected = |left: usize| (sign * (-2.0 * mass * left as f64).exp()).ln_1p();
        mass + reflected(self.reach() - distance) - reflected(self.reach() - distance - 1)
    }

    /// The effective mass of the mean, plus each field's deviation from that to first order.
    fn masses(&self, channel: Channel, distance: usize) -> Option<Vec<f64>> {
        const STEP: f64 = 1e-6;
        let [near, far] = [distance, distance + 1].map(|distance| self.at(channel, distance));
        let [near_mean, far_mean] =
            [&near, &far].map(|values| values.iter().sum::<f64>() / values.len() as f64);
        let found = (near_mean / far_mean).ln();
        let (mut low, mut high) = (STEP, LARGEST_MASS);
        if !(self.fall(low, distance)..self.fall(high, distance)).contains(&found) {
            return None;
        }
        for _ in 0..BISECTIONS {
            let middle = (low + high) / 2.0;
            *if self.fall(middle, distance) < found { &mut low } else { &mut high } = middle;
        }
        let slope = (self.fall(low + STEP, distance) - self.fall(low, distance)) / STEP;
        let own = |(near, far): (&f64, f64)| low + (near / near_mean - far / far_mean) / slope;
        Some(near.iter().zip(far).map(own).collect())
    }

    /// The mean of [`Self::masses`] over those distances.
    fn mean_masses(&self, channel: Channel, distances: Range<usize>) -> Option<Vec<f64>> {
        if distances.is_empty() || distances.end > self.distances().end {
            return None;
        }
        let mut means = vec![0.0; self.chain.len()];
        for distance in distances.clone() {
            let masses = means.iter_mut().zip(self.masses(channel, distance)?);
            masses.for_each(|(mean, mass)| *mean += mass / distances.len() as f64);
        }
        Some(means)
    }

    /// The mean of the effective masses at those distances from the source, each from its own slice
    /// and the next. There is none unless the correlator falls at each.
    pub fn mass(&self, channel: Channel, distances: Range<usize>) -> Option<Estimate> {
        self.mean_masses(channel, distances).map(|masses| Estimate::of_mean(&masses))
    }

    /// The mass from the default [`Self::window`], if the masses from its two halves agree within two
    /// standard deviations or 1%. Excited states would raise the nearer one.
    pub fn plateau(&self, channel: Channel) -> Option<Estimate> {
        let window = self.window();
        let middle = window.start.midpoint(window.end);
        let near = self.mean_masses(channel, window.start..middle)?;
        let far = self.mean_masses(channel, middle..window.end)?;
        let drift = Estimate::of_mean(&Vec::from_iter(near.iter().zip(far).map(|(a, b)| a - b)));
        self.mass(channel, window).filter(|mass| {
            drift.value.abs() <= (PLATEAU_DEVIATIONS * drift.error).max(PLATEAU_SHARE * mass.value)
        })
    }

    /// For each of the [`Self::distances`].
    pub fn effective_masses(&self, channel: Channel) -> Vec<Option<Estimate>> {
        self.distances().map(|distance| self.mass(channel, distance..distance + 1)).collect()
    }
}
