use std::array::from_fn;
use std::sync::LazyLock;

use rayon::prelude::*;

use super::geometry::DIRECTIONS;
use super::{Lattice, Partition};
use crate::team::Team;
use crate::{Result, threads};

/// A team whose other ranks do just what this one does, so that a copy in memory stands in for the
/// network.
pub struct Mirrors(usize);

const MOST_RANKS: usize = 1 << 16;

/// A team of each size, which any partition can borrow.
static TEAMS: LazyLock<Vec<Mirrors>> = LazyLock::new(|| (0..=MOST_RANKS).map(Mirrors).collect());

impl Mirrors {
    /// Takes the grid off the end of a workload's name, as in `12/1x1x1x2`. Without one, it has one rank.
    pub fn split_grid(name: &str) -> Option<(&str, [usize; DIRECTIONS])> {
        let (rest, grid) = name.split_once('/').unwrap_or((name, "1x1x1x1"));
        Some((
            rest,
            grid.parse::<Lattice>().ok().filter(|grid| grid.volume() <= MOST_RANKS)?.extents(),
        ))
    }

    /// The partition of a rank whose box is `own`, on a grid from [`Self::split_grid`].
    pub fn partition(own: Lattice, grid: [usize; DIRECTIONS]) -> Result<Partition<'static>> {
        let whole = Lattice::new(from_fn(|mu| own.extents()[mu] * grid[mu]))?;
        Partition::new(&TEAMS[grid.iter().product::<usize>()], whole, Some(grid))
    }
}

impl Team for Mirrors {
    fn own_rank(&self) -> usize {
        0
    }

    fn ranks(&self) -> usize {
        self.0
    }

    fn rank_on_node(&self) -> usize {
        0
    }

    fn gather_bytes(&self, own: &[u8]) -> Vec<Vec<u8>> {
        vec![own.into(); self.0]
    }

    fn pass_bytes(&self, send: Option<(usize, &[u8])>, receive: Option<(usize, &mut [u8])>) {
        const PIECE_BYTES: usize = 256 << 10;
        let ((_, sent), (_, received)) = (send.unwrap_or_default(), receive.unwrap_or_default());
        let pieces = received.par_chunks_mut(PIECE_BYTES).zip(sent.par_chunks(PIECE_BYTES));
        threads::run(|| pieces.for_each(|(to, from)| to.copy_from_slice(from)));
    }

    fn add_counts(&self, counts: &mut [u64]) {
        counts.iter_mut().for_each(|count| *count *= self.0 as u64);
    }

    fn add_reals(&self, values: &mut [f64]) {
        values.iter_mut().for_each(|value| *value *= self.0 as f64);
    }
}
