//! A driver can miscompile, so each new program of the fill must count a known input rightly.

use std::array::from_fn;
use std::collections::HashMap;

use rand::RngExt;
use rand::seq::IndexedRandom;
use rand_pcg::Pcg64Mcg;

use super::plan::{Piece, Plan};
use super::walk::{MAX_COLUMNS, RegionArguments, VECTOR_BYTES, Walk};
use crate::histogram::binning::Binning;
use crate::histogram::contents::Contents;
use crate::histogram::sums::Accumulator;
use crate::histogram::thresholds::Thresholds;
use crate::histogram::{Number, Region, Sample, Sum, Weight};
use crate::runtime::Untyped;
use crate::workload::input::generate;
use crate::{Context, Error, Result};

/// Their sums are exact in any order, and the first is too small to be summed in fixed point.
const WEIGHTS: [f64; 5] = [1.0 / 8192.0, -0.5, 1.0, 1.75, 3.0];
/// So that the rows have ends beside their whole packs.
const LOOSE_PIXELS: usize = 61;

/// Input that takes the same walk as the piece that a plan was made for.
pub(super) struct KnownInput<'a> {
    pub context: &'a Context,
    pub binning: &'a Binning,
    pub thresholds: &'a [Thresholds],
    pub accumulator: Accumulator,
    /// That piece, and where it starts in its arrays.
    pub like: Region,
    pub starts: [usize; MAX_COLUMNS + 1],
}

impl KnownInput<'_> {
    pub fn verify<T: Sample, W: Weight>(&self, plan: &Plan) -> Result<()> {
        let mut has_passed = false;
        plan.programs().try_for_each(|program| {
            let tile = plan.walk.tile_pixels(program.values());
            program.verify(|| {
                if !has_passed {
                    self.check::<T, W>(plan, tile)?;
                }
                has_passed = true;
                Ok(())
            })
        })
    }

    fn check<T: Sample, W: Weight>(&self, plan: &Plan, tile_pixels: usize) -> Result<()> {
        let Self { context, binning, accumulator, like, .. } = *self;
        // Only remainders decide the walk.
        let starts = self.starts.map(|start| start % VECTOR_BYTES);
        let (rows, columns) = (like.rows.min(2), 2 * tile_pixels + LOOSE_PIXELS);
        let stride = (columns * binning.channels).next_multiple_of(VECTOR_BYTES)
            + like.stride % VECTOR_BYTES;
        let region = Region { offset: 0, columns, rows, stride };
        let (walk, shape) = Walk::new(plan.walk.pixel, starts, region);
        assert_eq!(walk, plan.walk);

        let len = VECTOR_BYTES + region.span(binning.channels);
        let column = |seed| generate(len, seed as u64, |random, _| self.sample::<T>(random));
        let samples = (0..binning.columns()).map(column).collect::<Result<Vec<_>>>()?;
        let weight = |random: &mut Pcg64Mcg, _| {
            W::nearest(WEIGHTS[random.random_range(..WEIGHTS.len())].into())
        };
        let weights = generate(if accumulator.weight_bits() > 0 { len } else { 0 }, 9, weight)?;

        let buffers = samples.iter().map(|column| context.upload(column));
        let (buffers, weight_buffer) =
            (buffers.collect::<Result<Vec<_>>>()?, context.upload(&weights)?);
        let mut arrays = from_fn(|column| buffers.get(column).map_or(Untyped::NULL, Untyped::new));
        arrays[MAX_COLUMNS] = Untyped::new(&weight_buffer);
        let mut contents = Contents::new(context, binning.slots(), accumulator)?;
        // SAFETY: the region has the plan's walk and lies within the arrays, and the contents have
        // the plan's binning.
        unsafe {
            plan.launch(
                context,
                Piece { region: RegionArguments::new(arrays, shape), pixels: region.pixels() },
                &mut contents,
            )
        }?;

        let mut expected = HashMap::<usize, (u64, Sum)>::new();
        for pixel in 0..region.pixels() {
            let first = pixel / columns * stride + pixel % columns * binning.channels;
            let weight = weights.get(starts[MAX_COLUMNS] + first).map_or(0.0, |&own| own.into());
            for slot in
                self.slots(|column, channel| samples[column][starts[column] + first + channel])
            {
                let (count, sum) = expected.entry(slot).or_default();
                *count += 1;
                *sum =
                    Sum { weights: sum.weights + weight, squares: sum.squares + weight * weight };
            }
        }
        compare(&contents, expected)
    }

    /// On a threshold or just below it, where one is often the same; or the least sample, or NaN.
    fn sample<T: Sample>(&self, random: &mut Pcg64Mcg) -> T {
        let keys = self.thresholds.choose(random).map_or(&[][..], |axis| &axis.keys);
        let key = match random.random_range(0..8) {
            0 if T::FORMAT.is_float() => return T::nearest(Number::Real(f64::NAN)),
            0 | 1 => None,
            2 | 3 => keys.get(keys.len() / 2).copied(),
            below => keys.choose(random).map(|key| key - below % 2),
        };
        T::nearest(T::FORMAT.value(key.unwrap_or(*T::FORMAT.keys().start())))
    }

    /// The slots that a pixel adds to, given its sample in each column and channel.
    fn slots<T: Sample>(&self, sample: impl Fn(usize, usize) -> T) -> Vec<usize> {
        let Self { binning, thresholds, .. } = self;
        let parts = thresholds.iter().enumerate().map(|(axis, thresholds)| {
            let (start, stride) = binning.start_and_stride(axis);
            let own = if binning.is_joint { sample(axis, 0) } else { sample(0, axis) };
            start + stride * thresholds.slot(own)
        });
        if binning.is_joint { vec![parts.sum()] } else { parts.collect() }
    }
}

fn compare(contents: &Contents, expected: HashMap<usize, (u64, Sum)>) -> Result<()> {
    let counts = contents.counts.to_vec()?;
    let sums = if contents.totals.is_empty() { vec![] } else { contents.sums()? };
    let found = |slot: usize| (counts[slot], sums.get(slot).copied().unwrap_or_default());
    let right = |slot: usize| expected.get(&slot).copied().unwrap_or_default();
    let in_use = (0..counts.len()).filter(|&slot| counts[slot] > 0).chain(expected.keys().copied());
    match in_use.filter(|&slot| found(slot) != right(slot)).min() {
        Some(slot) => {
            let [found, right] =
                [found(slot), right(slot)].map(|(count, sum)| match sums.is_empty() {
                    true => count.to_string(),
                    false => format!("{count} of weight {}", sum.weights),
                });
            Err(Error::WrongResult(format!(
                "a histogram's slot {slot} counts {found}, not {right}"
            )))
        }
        None => Ok(()),
    }
}
