use rayon::prelude::*;

use crate::team::Team;
use crate::threads;

/// A team whose other ranks do just what this one does, so that a copy in memory stands in for the
/// network.
pub struct Mirrors(pub usize);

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
