//! Adds located samples to counts and sums in the host's memory.

use std::ops::Range;
use std::slice::from_ref;

use bytemuck::cast_slice_mut;
use multiversion::multiversion;

use super::locate::BATCH;
use crate::histogram::compensated::Compensated;
use crate::histogram::sample::{Keyed, with_type};
use crate::histogram::tallies::Tallies;
use crate::histogram::{Column, Sample, Samples, Storage};

/// As the kernel's `DRAIN_PERIOD`.
const SETTLING_PERIOD: u64 = 1024;

/// The weights, the values and the mask of some samples.
pub struct Batch {
    weights: Vec<[f64; BATCH]>,
    values: [f64; BATCH],
    /// The indices of those that the mask keeps, and their number. `None` without a mask.
    kept: Option<([u8; BATCH], usize)>,
}

impl Batch {
    pub fn new(samples: &Samples) -> Self {
        Self {
            weights: vec![[0.0; BATCH]; samples.weights.len()],
            values: [0.0; BATCH],
            kept: None,
        }
    }

    pub fn load(&mut self, samples: &Samples, range: Range<usize>) {
        let weights = samples.weights.iter().zip(&mut self.weights);
        for (column, doubles) in weights.chain(samples.values.iter().zip([&mut self.values])) {
            with_type!(column.format, T => widen(&column.slice::<T>()[range.clone()], doubles));
        }
        self.kept = samples.mask.as_ref().map(|mask| kept_indices(mask, range));
    }
}

#[multiversion(targets("x86_64+avx2"))]
fn widen<T: Sample>(samples: &[T], doubles: &mut [f64]) {
    doubles.iter_mut().zip(samples).for_each(|(double, sample)| *double = sample.widened());
}

/// Without a branch, which a random mask would defeat.
fn kept_indices(mask: &Column, range: Range<usize>) -> ([u8; BATCH], usize) {
    let (mut indices, mut count) = ([0; BATCH], 0);
    with_type!(mask.format, T => {
        let zero = T::nearest(0.into()).key();
        for (index, flag) in mask.slice::<T>()[range].iter().enumerate() {
            indices[count % BATCH] = index as u8;
            count += usize::from(flag.key() != zero);
        }
    });
    (indices, count)
}

/// The values of a set's sums, and then their errors, so that each step is one vector instruction.
type Sums<const TERMS: usize> = [[f64; TERMS]; 2];

pub struct Tally<'a> {
    pub counts: &'a mut [u64],
    /// For each slot, the [`Sums`] of each set.
    pub sums: &'a mut [f64],
    /// From one copy of the slots to the next; 0 if there is only one.
    pub pitch: usize,
    pub storage: Storage,
    pub sets: usize,
}

impl<'a> Tally<'a> {
    pub fn of(tallies: &'a mut Tallies) -> Self {
        let Tallies { counts, totals, form, sets, .. } = tallies;
        let (counts, sums) = (counts.host_mut(), cast_slice_mut(totals.host_mut()));
        Self { counts, sums, pitch: 0, storage: form.storage, sets: *sets }
    }

    pub fn add(&mut self, slots: &[u32], batch: &Batch) {
        match &batch.kept {
            None => add(self, slots.iter().copied().enumerate(), batch),
            Some((indices, count)) => {
                let indices = indices[..*count].iter().map(|&index| usize::from(index));
                add(self, indices.map(|index| (index, slots[index])), batch);
            }
        }
    }

    /// For each of the `sets`, `add` gets its sums, its number for the sample, and the sample's index.
    #[inline(always)]
    fn add_terms<const TERMS: usize>(
        &mut self,
        samples: impl Iterator<Item = (usize, u32)>,
        sets: &[[f64; BATCH]],
        add: impl Fn(&mut Sums<TERMS>, f64, usize),
    ) {
        let counts = &mut *self.counts;
        let sums = &mut cast_slice_mut::<_, Sums<TERMS>>(self.sums)[..counts.len() * sets.len()];
        for (index, slot) in samples {
            let (index, slot) = (index % BATCH, slot as usize);
            let (count, sums) = (&mut counts[slot], &mut sums[slot * sets.len()..][..sets.len()]);
            sums.iter_mut().zip(sets).for_each(|(sums, set)| add(sums, set[index], index));
            *count += 1;
            if count.is_multiple_of(SETTLING_PERIOD) {
                sums.iter_mut().for_each(|sums| change_each(sums, |_, sum| sum.settled()));
            }
        }
    }

    /// Adds all the copies of another.
    pub fn merge(&mut self, other: &Tally) {
        for copy in other.counts.chunks(self.counts.len()) {
            self.counts.iter_mut().zip(copy).for_each(|(count, other)| *count += other);
        }
        for copy in other.sums.chunks(self.sums.len().max(1)) {
            let terms = self.storage.terms().len();
            for (own, other) in self.sums.chunks_mut(2 * terms).zip(copy.chunks(2 * terms)) {
                for term in 0..terms {
                    let [a, b] = [&*own, other]
                        .map(|set| Compensated { value: set[term], error: set[terms + term] });
                    let sum = a.merged(b);
                    (own[term], own[terms + term]) = (sum.value, sum.error);
                }
            }
        }
    }
}

/// Takes the index of each sample in the batch, with its slot.
#[multiversion(targets("x86_64+avx2+fma"))]
fn add<I: Iterator<Item = (usize, u32)>>(tally: &mut Tally<'_>, samples: I, batch: &Batch) {
    let Batch { weights, values, .. } = batch;
    match (tally.storage, &weights[..]) {
        (Storage::Counts, _) => {
            let counts = &mut *tally.counts;
            samples.for_each(|(_, slot)| counts[slot as usize] += 1);
        }
        (Storage::Means, _) => tally.add_terms(samples, from_ref(values), |sums, value, _| {
            let terms = [value.into(), Compensated::from(value).times(value)];
            change_each::<2>(sums, |term, sum| sum.plus(terms[term]));
        }),
        // A single set is apart, so that the loop over the sets is compiled away.
        (Storage::Weights, [one]) => tally.add_terms(samples, from_ref(one), add_weight),
        (Storage::Weights, all) => tally.add_terms(samples, all, add_weight),
        (Storage::WeightedMeans, all) => {
            let add = |sums: &mut Sums<4>, weight: f64, index: usize| {
                let product = Compensated::from(weight).times(values[index]);
                change_each(sums, |term, sum| match term {
                    0 => sum.plus(weight.into()),
                    1 => sum.plus_roughly(weight * weight),
                    2 => sum.plus(product),
                    _ => sum.plus(product.times(values[index])),
                });
            };
            match all {
                [one] => tally.add_terms(samples, from_ref(one), add),
                _ => tally.add_terms(samples, all, add),
            }
        }
    }
}

#[inline(always)]
fn add_weight(sums: &mut Sums<2>, weight: f64, _: usize) {
    change_each(sums, |term, sum| sum.plus_roughly([weight, weight * weight][term]));
}

#[inline(always)]
fn change_each<const TERMS: usize>(
    sums: &mut Sums<TERMS>,
    change: impl Fn(usize, Compensated) -> Compensated,
) {
    let [values, errors] = *sums;
    for term in 0..TERMS {
        let sum = change(term, Compensated { value: values[term], error: errors[term] });
        (sums[0][term], sums[1][term]) = (sum.value, sum.error);
    }
}
