//! A histogram's counts and sums, on its context.

use super::compensated::Compensated;
use super::totals::Totals;
use super::{Contents, Mean, Storage, Sum};
use crate::runtime::host_zeros;
use crate::{Buffer, Context, Error, Result};

const MOST_SPARE_SLOTS: usize = 1 << 15;
/// Totals are downloaded in pieces of about this many words.
const PIECE_WORDS: usize = 1 << 20;

#[derive(Debug)]
pub(super) struct Tallies {
    pub counts: Buffer<u64>,
    /// For each slot its sets, one after another.
    pub totals: Buffer<u64>,
    pub form: Totals,
    /// One for each of a sample's weights, and at least one.
    pub sets: usize,
    /// Other counts, to change places with on clearing; empty where that does not pay. A fill zeroes
    /// them in passing, which saves a launch: a third of the time of a small fill.
    pub spare: Buffer<u64>,
    pub is_spare_zero: bool,
}

impl Tallies {
    pub fn new(context: &Context, slots: usize, form: Totals, sets: usize) -> Result<Self> {
        let has_spare = !context.is_host() && slots <= MOST_SPARE_SLOTS;
        Ok(Self {
            counts: context.zeros(slots)?,
            totals: context.zeros((slots * sets * form.words()).div_ceil(2))?,
            form,
            sets,
            spare: context.allocate(if has_spare { slots } else { 0 })?,
            is_spare_zero: false,
        })
    }

    pub fn clear(&mut self) -> Result<()> {
        match std::mem::take(&mut self.is_spare_zero) {
            true => std::mem::swap(&mut self.counts, &mut self.spare),
            false => self.counts.clear()?,
        }
        self.totals.clear()
    }

    /// Downloads the totals, and hands `visit` those of each set with its index.
    fn for_each_set(&self, mut visit: impl FnMut(usize, &[Compensated])) -> Result<()> {
        let (words, count) = (self.form.words(), self.counts.len() * self.sets);
        if words == 0 {
            return Ok(());
        }
        // An even number of sets ends with a whole `u64`.
        let (most, mut sums) = (2 * PIECE_WORDS.div_ceil(2 * words), vec![]);
        for first in (0..count).step_by(most) {
            let sets = first..count.min(first + most);
            let piece =
                self.totals.view(first * words / 2..(sets.end * words).div_ceil(2))?.to_vec()?;
            for (index, set) in sets.zip(bytemuck::cast_slice(&piece).chunks(words)) {
                sums.clear();
                self.form.decode(set, &mut sums);
                visit(index, &sums);
            }
        }
        Ok(())
    }

    /// What `make` gives for each set, from its slot and its totals. Each slot gets `room` entries.
    fn entries<T: bytemuck::Pod>(
        &self,
        room: usize,
        make: impl Fn(usize, &[Compensated]) -> T,
    ) -> Result<Vec<T>> {
        let mut entries = host_zeros(self.counts.len() * room)?;
        self.for_each_set(|index, sums| {
            let (slot, set) = (index / self.sets, index % self.sets);
            entries[slot * room + set] = make(slot, sums);
        })?;
        Ok(entries)
    }

    /// The storage must have weights.
    pub fn sums(&self, room: usize) -> Result<Vec<Sum>> {
        self.entries(room, |_, sums| Sum { weights: sums[0].value, squares: sums[1].value })
    }

    /// With `room` entries for each slot's sets.
    pub fn contents(&self, room: usize) -> Result<Contents> {
        Ok(match self.form.storage {
            Storage::Counts => Contents::Counts(self.counts.to_vec()?),
            Storage::Weights => Contents::Sums(self.sums(room)?),
            Storage::Means => {
                let counts = self.counts.to_vec()?;
                Contents::Means(self.entries(room, |slot, sums| {
                    let count = counts[slot] as f64;
                    Mean { powers: [count.into(), sums[0], sums[1]], squared_weights: count }
                })?)
            }
            Storage::WeightedMeans => Contents::WeightedMeans(self.entries(room, |_, sums| {
                Mean { powers: [sums[0], sums[2], sums[3]], squared_weights: sums[1].value }
            })?),
        })
    }

    /// Compares it with the same fill on the host.
    pub fn check_against(&self, expected: &Self) -> Result<()> {
        /// Of the root mean square of the terms, for each sample.
        const TOLERANCE: f64 = 0.5e-12;
        let (counts, right) = (self.counts.to_vec()?, expected.counts.host());
        let wrong = |fault| Err(Error::WrongResult(format!("a histogram's slot {fault}")));
        if let Some(slot) = (0..counts.len()).find(|&slot| counts[slot] != right[slot]) {
            return wrong(format!("{slot} counts {}, not {}", counts[slot], right[slot]));
        }
        let (words, mut right, mut fault) = (expected.form.words(), vec![], None);
        let totals: &[u32] = bytemuck::cast_slice(expected.totals.host());
        self.for_each_set(|index, sums| {
            right.clear();
            expected.form.decode(&totals[index * words..][..words], &mut right);
            for (term, sum) in sums.iter().enumerate() {
                let (slot, [own, squares]) =
                    (index / self.sets, [term, term | 1].map(|term| right[term].value));
                let size = own.abs().max((counts[slot] as f64 * squares.abs()).sqrt());
                let is_close = (sum.value - own).abs() <= TOLERANCE * size;
                if !is_close && fault.is_none() {
                    fault = Some(format!("{slot} sums to {}, not {own}", sum.value));
                }
            }
        })?;
        fault.map_or(Ok(()), wrong)
    }
}
