use std::ops::Add;

use rayon::prelude::*;

use super::Event;
use crate::threads;
use crate::tracking::{Geometry, Tracks};

/// Of the pad rows.
const FINDABLE_SHARE: f64 = 70.0 / 152.0;
const FINDABLE_ETA: f32 = 0.9;
const FINDABLE_PT: f32 = 0.1;
const PURITY_PERCENT: usize = 90;

/// How well the findable particles were found, by ALICE's definitions. Scores add up.
///
/// A particle is findable with |η| ≤ 0.9, pT ≥ 0.1, and clusters in 70 of every 152 pad rows. It needs
/// as many clusters too, of which one shared by n counts 1/n. A track belongs to the particle in most of its clusters, and is fake if that is under 90%.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Score {
    /// The findable particles.
    pub findable: usize,
    /// The findable particles with a track that is not fake.
    pub found: usize,
    /// Their further tracks that are not fake.
    pub clones: usize,
    /// The fake tracks of findable particles.
    pub fakes: usize,
    covered: f64,
}

impl Score {
    /// The share of the findable particles that were found; 1 if there are none.
    pub fn efficiency(&self) -> f64 {
        1.0 - (self.findable - self.found) as f64 / self.findable.max(1) as f64
    }

    /// The share of clones among the tracks of findable particles.
    pub fn clone_rate(&self) -> f64 {
        self.clones as f64 / self.tracks()
    }

    /// The share of fakes among them.
    pub fn fake_rate(&self) -> f64 {
        self.fakes as f64 / self.tracks()
    }

    /// The mean share of a found particle's clusters that its best track has.
    pub fn coverage(&self) -> f64 {
        self.covered / self.found.max(1) as f64
    }

    fn tracks(&self) -> f64 {
        (self.found + self.clones + self.fakes).max(1) as f64
    }
}

impl Add for Score {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        Self {
            findable: self.findable + other.findable,
            found: self.found + other.found,
            clones: self.clones + other.clones,
            fakes: self.fakes + other.fakes,
            covered: self.covered + other.covered,
        }
    }
}

#[derive(Clone, Default)]
struct Tally {
    rows: Vec<u16>,
    clusters: usize,
    weight: f64,
    good: usize,
    fakes: usize,
    longest: usize,
}

impl Event {
    /// Scores tracks that were found in its clusters, without an id offset.
    pub fn score(&self, tracks: &Tracks) -> Score {
        self.score_in(
            tracks.pad_rows,
            &Vec::from_iter(tracks.iter().map(|track| tracks.clusters(track))),
        )
    }

    /// The same for any tracks in that chamber, each of which is a list of clusters.
    pub fn score_assignments(&self, geometry: &Geometry, tracks: &[Vec<u32>]) -> Score {
        self.score_in(geometry.pad_row_count(), &Vec::from_iter(tracks.iter().map(Vec::as_slice)))
    }

    fn score_in(&self, pad_rows: usize, tracks: &[&[u32]]) -> Score {
        let mut tallies = vec![Tally::default(); self.particles.len()];
        let mut rest = &self.shared[..];
        for (cluster, &lead) in self.truth.iter().enumerate() {
            let others;
            (others, rest) =
                rest.split_at(rest.iter().take_while(|pair| pair.0 as usize == cluster).count());
            let share = ((others.len() + usize::from(lead.is_some())) as f64).recip();
            for id in lead.into_iter().chain(others.iter().map(|pair| pair.1)) {
                if let Some(tally) = tallies.get_mut(id as usize) {
                    (tally.clusters, tally.weight) = (tally.clusters + 1, tally.weight + share);
                    tally.rows.extend(self.clusters.get(cluster).map(|own| own.row));
                }
            }
        }
        let owners: Vec<_> =
            threads::run(|| tracks.par_iter().map(|track| self.owner(track)).collect());
        for (track, owner) in tracks.iter().zip(owners) {
            let Some((tally, votes)) =
                owner.and_then(|(id, votes)| Some((tallies.get_mut(id as usize)?, votes)))
            else {
                continue;
            };
            match 100 * votes >= PURITY_PERCENT * track.len() {
                true => (tally.good, tally.longest) = (tally.good + 1, tally.longest.max(votes)),
                false => tally.fakes += 1,
            }
        }
        for Tally { rows, .. } in &mut tallies {
            rows.sort_unstable();
            rows.dedup();
        }
        let least = (FINDABLE_SHARE * pad_rows as f64).round();
        let findable = tallies.iter().zip(&self.particles).filter(|(tally, particle)| {
            tally.weight.min(tally.rows.len() as f64) >= least
                && particle.eta.abs() <= FINDABLE_ETA
                && particle.pt >= FINDABLE_PT
        });
        let score = |&Tally { clusters, good, fakes, longest, .. }| Score {
            findable: 1,
            found: good.min(1),
            clones: good.saturating_sub(1),
            fakes,
            covered: longest as f64 / clusters as f64,
        };
        findable.map(|(tally, _)| score(tally)).fold(Score::default(), Add::add)
    }

    /// The particle that is in most of `clusters`, and in how many.
    pub fn owner(&self, clusters: &[u32]) -> Option<(u32, usize)> {
        let particles = |&cluster: &u32| {
            let others = &self.shared[self.shared.partition_point(|pair| pair.0 < cluster)..];
            let others = others.iter().take_while(move |pair| pair.0 == cluster).map(|pair| pair.1);
            self.truth.get(cluster as usize).copied().flatten().into_iter().chain(others)
        };
        let mut votes: Vec<_> = clusters.iter().flat_map(particles).collect();
        votes.sort_unstable();
        votes.chunk_by(u32::eq).rev().map(|same| (same[0], same.len())).max_by_key(|vote| vote.1)
    }
}
