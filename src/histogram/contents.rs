use super::Sum;
use super::sums::Accumulator;
use crate::runtime::host_zeros;
use crate::{Buffer, Context, Result};

const MOST_SPARE_SLOTS: usize = 1 << 15;

/// A histogram's contents, on its context.
#[derive(Debug)]
pub(super) struct Contents {
    pub counts: Buffer<u64>,
    /// The sums of the weights, in the form that `accumulator` names.
    pub totals: Buffer<u64>,
    pub accumulator: Accumulator,
    /// Other counts, to change places with on clearing; empty where that does not pay. A fill zeroes
    /// them in passing, which saves a launch: a third of the time of a small fill.
    pub spare: Buffer<u64>,
    pub is_spare_zero: bool,
}

impl Contents {
    pub fn new(context: &Context, slots: usize, accumulator: Accumulator) -> Result<Self> {
        let has_spare = !context.is_host() && slots <= MOST_SPARE_SLOTS;
        Ok(Self {
            counts: context.zeros(slots)?,
            totals: context.zeros(slots * accumulator.total_words() / 2)?,
            accumulator,
            spare: context.allocate(if has_spare { slots } else { 0 })?,
            is_spare_zero: false,
        })
    }

    pub fn sums(&self) -> Result<Vec<Sum>> {
        const SLOTS_AT_ONCE: usize = 1 << 16;
        let (words, mut sums) =
            (self.accumulator.total_words() / 2, host_zeros(self.counts.len())?);
        for (piece, sums) in sums.chunks_mut(SLOTS_AT_ONCE).enumerate() {
            let totals = self.totals.view(piece * SLOTS_AT_ONCE * words..)?;
            let totals = totals.view(..sums.len() * words)?.to_vec()?;
            let pairs = sums.iter_mut().zip(totals.chunks(words));
            pairs.for_each(|(sum, total)| *sum = self.accumulator.decode(total));
        }
        Ok(sums)
    }
}
