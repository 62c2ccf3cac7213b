//! Results of the ranks of a team, each of which has filled its share.

use super::{Axis, Binned, Contents, Extent, Filled, Joint, Mean, Number, Sum};
use crate::Result;
use crate::team::{self, Team};

/// What a bin holds: a count, or a [`Sum`].
pub trait Content: Copy {
    #[doc(hidden)]
    fn add_up(team: &dyn Team, contents: &mut [Self]);
}

impl Content for u64 {
    fn add_up(team: &dyn Team, counts: &mut [Self]) {
        team.add_counts(counts);
    }
}

impl Content for Sum {
    fn add_up(team: &dyn Team, sums: &mut [Self]) {
        team.add_reals(bytemuck::cast_slice_mut(sums));
    }
}

const SHAPE: &str = "their histograms' bins";

impl<T: Content> Binned<T> {
    /// The sum over the ranks, which must have the same axis. Counts stay exact.
    pub fn summed(mut self, team: &dyn Team) -> Result<Self> {
        team::check_same(team, Ok(vec![self.bins.len(), size_of::<T>()]), SHAPE)?;
        let mut outside = [self.underflow, self.overflow, self.nan];
        T::add_up(team, &mut self.bins);
        T::add_up(team, &mut outside);
        [self.underflow, self.overflow, self.nan] = outside;
        Ok(self)
    }
}

impl<T: Content, const N: usize> Joint<T, N> {
    /// As [`Binned::summed`].
    pub fn summed(mut self, team: &dyn Team) -> Result<Self> {
        team::check_same(team, Ok([&self.shape()[..], &[size_of::<T>()]].concat()), SHAPE)?;
        T::add_up(team, &mut self.slots);
        Ok(self)
    }
}

impl Filled {
    /// As [`Binned::summed`].
    pub fn summed(mut self, team: &dyn Team) -> Result<Self> {
        let bins = self.axes().iter().map(Axis::bins);
        team::check_same(team, Ok(bins.collect()), SHAPE)?;
        team::check_same(
            team,
            Ok(self.contents.kind().as_bytes().into()),
            "their histograms' storages",
        )?;
        match &mut self.contents {
            Contents::Counts(counts) => team.add_counts(counts),
            Contents::Reals(reals) => team.add_reals(reals),
            Contents::Sums(sums) => Sum::add_up(team, sums),
            Contents::Means(means) | Contents::WeightedMeans(means) => {
                let ranks = team::collect(team, Ok(means.clone()))?;
                for (slot, mean) in means.iter_mut().enumerate() {
                    *mean = Mean::default();
                    ranks.iter().for_each(|rank| *mean += rank[slot]);
                }
            }
        }
        Ok(self)
    }
}

impl Extent {
    /// The extent of all ranks' samples.
    pub fn merged(self, team: &dyn Team) -> Result<Self> {
        let encode = |number| match number {
            Number::Whole(whole) => [0, whole],
            Number::Real(real) => [1, real.to_bits().into()],
        };
        let decode = |[is_real, bits]: [i128; 2]| match is_real {
            0 => Number::Whole(bits),
            _ => Number::Real(f64::from_bits(bits as u64)),
        };
        let own = self.bounds().map(|(least, greatest)| [least, greatest].map(encode));
        let mut all = Self::default();
        for bounds in team::collect(team, Ok(Vec::from_iter(own)))?.into_iter().flatten() {
            all.widen(bounds.map(decode));
        }
        Ok(all)
    }
}
