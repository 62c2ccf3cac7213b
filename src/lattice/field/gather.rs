//! Brings a partitioned field to rank 0, one time slice at a time.

use bytemuck::Pod;

use super::Partition;
use super::geometry::TIME;
use crate::{Result, team};

/// Gives the sites of a time slice, in lexicographic order. The slices of a batch's members follow each
/// other.
pub type Slices<'a, S> = &'a dyn Fn(usize) -> Result<Vec<S>>;

impl Partition<'_> {
    /// Runs `work` on rank 0, with the whole lattice's slices. `own` gives a rank's sites, by member and
    /// by its own slice.
    pub(in crate::lattice) fn gather_slices<S: Pod>(
        &self,
        own: impl Fn(usize, usize) -> Result<Vec<S>>,
        work: impl FnOnce(Slices<S>) -> Result<()>,
    ) -> Result<()> {
        let done = match self.team.own_rank() {
            0 => {
                let done = work(&|number| {
                    self.gather_slice(&own, Some(number)).map(Option::unwrap_or_default)
                });
                self.gather_slice(&own, None).and(done)
            }
            _ => loop {
                // Rank 0 has the same errors, and ends the requests after one.
                if let Ok(None) = self.gather_slice(&own, None) {
                    break Ok(());
                }
            },
        };
        team::agree(self.team, done)
    }

    /// Brings rank 0 the slice that it asks for. If it asks for none, that is the result.
    fn gather_slice<S: Pod>(
        &self,
        own: impl Fn(usize, usize) -> Result<Vec<S>>,
        wanted: Option<usize>,
    ) -> Result<Option<Vec<S>>> {
        let Some(&number) = team::collect(self.team, Ok(Vec::from_iter(wanted)))?[0].first() else {
            return Ok(None);
        };
        let slices = self.whole().extents()[TIME];
        let (member, t) = (number / slices, number % slices);
        let (whole, is_leader) = (self.whole().interior().slice(t), self.team.own_rank() == 0);
        let part_of = |rank| {
            let sites = self.sites_of(rank);
            t.checked_sub(sites.origin[TIME])
                .filter(|&own| own < sites.size[TIME])
                .map(|own| (own, sites.slice(own)))
        };
        let own = part_of(self.team.own_rank()).map(|(t, _)| own(member, t));
        let mut part = team::agree(self.team, own.transpose())?.unwrap_or_default();
        if !is_leader || part.len() == whole.volume() {
            self.team.pass_bytes((!is_leader).then_some((0, bytemuck::cast_slice(&part))), None);
            return Ok(Some(part));
        }
        let mut slice = vec![S::zeroed(); whole.volume()];
        for (rank, (_, sites)) in
            (0..self.team.ranks()).filter_map(|rank| Some((rank, part_of(rank)?)))
        {
            part.resize(sites.volume(), S::zeroed());
            self.team.pass_bytes(
                None,
                (rank > 0).then_some((rank, bytemuck::cast_slice_mut(&mut part))),
            );
            let places = sites.runs_in(whole, 0..sites.volume()).flatten();
            places.zip(&part).for_each(|(place, &site)| slice[place] = site);
        }
        Ok(Some(slice))
    }
}
