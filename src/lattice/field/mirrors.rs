use std::array::from_fn;
use std::sync::{LazyLock, mpsc};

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
        copy(send.unwrap_or_default().1, receive.unwrap_or_default().1);
    }

    /// As a network does, it moves messages while the caller waits for the next.
    fn pass_many<'a>(
        &self,
        sends: &mut dyn Iterator<Item = (usize, &'a [u8])>,
        receives: &mut dyn Iterator<Item = (usize, &'a mut [u8])>,
        arrived: &mut dyn FnMut(&'a [u8]),
    ) {
        threads::scope(|scope| {
            let (report, copied) = mpsc::channel();
            for ((_, sent), (_, received)) in sends.zip(receives) {
                let report = report.clone();
                scope.spawn(move |_| {
                    copy(sent, received);
                    report.send(&*received).expect("a caller that waits");
                });
                copied.try_iter().for_each(&mut *arrived);
            }
            drop(report);
            copied.iter().for_each(arrived);
        });
    }

    fn add_counts(&self, counts: &mut [u64]) {
        counts.iter_mut().for_each(|count| *count *= self.0 as u64);
    }

    fn add_reals(&self, values: &mut [f64]) {
        values.iter_mut().for_each(|value| *value *= self.0 as f64);
    }
}

fn copy(sent: &[u8], received: &mut [u8]) {
    const PIECE_BYTES: usize = 256 << 10;
    let pieces = received.par_chunks_mut(PIECE_BYTES).zip(sent.par_chunks(PIECE_BYTES));
    threads::run(|| pieces.for_each(|(to, from)| to.copy_from_slice(from)));
}
