//! A driver can miscompile, so each new program of a fill must count a known input rightly.

use rand::RngExt;
use rand::seq::IndexedRandom;
use rand_pcg::Pcg64Mcg;

use super::plan::{Form, Piece, Plan};
use super::walk::{Array, VECTOR_BYTES, Walk};
use crate::histogram::binning::Binning;
use crate::histogram::sample::{Keyed, with_type};
use crate::histogram::tallies::Tallies;
use crate::histogram::thresholds::Thresholds;
use crate::histogram::totals::Totals;
use crate::histogram::{Column, Number, Region, Sample, Samples, host};
use crate::runtime::Untyped;
use crate::workload::input::generate;
use crate::{Context, Result};

/// Weights and values. The first is too small for a cell's window, and is 0 in an integer or a mask.
const FACTORS: [f64; 8] = [1e-30, 0.0, 0.7, 1.0, 1.75, 3.0, 100.1, -0.3];
/// So that the rows have ends beside their whole packs.
const LOOSE_PIXELS: usize = 61;

/// Input that takes the same walk as the piece that a plan was made for.
pub(super) struct KnownInput<'a> {
    pub context: &'a Context,
    pub binning: &'a Binning,
    pub thresholds: &'a [Thresholds],
    pub like: Piece<'a>,
}

impl KnownInput<'_> {
    pub fn verify(&self, plan: &Plan) -> Result<()> {
        let mut has_passed = false;
        plan.programs().try_for_each(|program| {
            program.verify(|| {
                if !has_passed {
                    self.check(plan)?;
                }
                has_passed = true;
                Ok(())
            })
        })
    }

    fn check(&self, plan: &Plan) -> Result<()> {
        let Self { context, binning, thresholds, like } = *self;
        let (Form { walk, terms, .. }, columns) =
            (&plan.form, 2 * plan.tile_pixels() + LOOSE_PIXELS);
        // Only remainders decide the walk.
        let stride = (columns * binning.channels).next_multiple_of(VECTOR_BYTES)
            + like.region.stride % VECTOR_BYTES;
        let region = Region { offset: 0, columns, rows: like.region.rows.min(2), stride };
        let starts = Vec::from_iter(like.arrays.iter().map(|array| array.start % VECTOR_BYTES));

        let len = VECTOR_BYTES + region.span(binning.channels);
        let column = |(index, &format)| with_type!(format, T => self.column::<T>(index, len));
        let columns = walk.formats.iter().enumerate().map(column).collect::<Result<Vec<_>>>()?;
        let buffers =
            columns.iter().map(|words| context.upload(words)).collect::<Result<Vec<_>>>()?;
        let array = |(index, &format): (usize, _)| Array {
            buffer: Untyped::new(&buffers[index]),
            start: starts[index],
            format,
        };
        let arrays = &Vec::from_iter(walk.formats.iter().enumerate().map(array));
        assert_eq!(*walk, Walk::new(arrays, binning.channels, region));
        let mut tallies = Tallies::new(context, binning.slots(), terms.totals, terms.sets)?;
        // SAFETY: the region has the plan's walk and lies within the arrays, and the tallies are the
        // plan's.
        unsafe { plan.launch(context, Piece { arrays, region, first_set: 0 }, &mut tallies) }?;

        let host = Context::reference();
        let mut expected = Tallies::new(
            &host,
            binning.slots(),
            Totals::new(&host, terms.totals.storage, 64),
            terms.sets,
        )?;
        let on_host = |(words, array): (_, &Array)| with_type!(array.format, T => Column::from(&bytemuck::cast_slice::<u64, T>(words)[array.start..]));
        let mut columns = columns.iter().map(Vec::as_slice).zip(arrays).map(on_host);
        let samples = Samples {
            variables: columns.by_ref().take(binning.columns()).collect(),
            mask: plan.form.has_mask.then(|| columns.next()).flatten(),
            values: terms.value.and_then(|_| columns.next()),
            weights: columns.collect(),
        };
        host::fill_by_search(binning, Some(thresholds), &samples, region, &mut expected);
        tallies.check_against(&expected)
    }

    /// The samples of a column, in words that suit any type's alignment.
    fn column<T: Sample>(&self, index: usize, len: usize) -> Result<Vec<u64>> {
        let axes = match self.binning.is_joint() {
            true => self.thresholds.get(index..=index),
            false => Some(self.thresholds),
        };
        let samples = generate(len, index as u64, |random, _| match axes {
            Some(axes) => sample(axes, random),
            None => T::nearest(FACTORS[random.random_range(..FACTORS.len())].into()),
        });
        Ok(bytemuck::pod_collect_to_vec::<T, _>(&samples?))
    }
}

/// On a threshold or just below it, where one is often the same; or the least sample, or NaN.
fn sample<T: Keyed>(axes: &[Thresholds], random: &mut Pcg64Mcg) -> T {
    let keys = axes.choose(random).map_or(&[][..], |axis| &axis.keys);
    let key = match random.random_range(0..8) {
        0 if T::FORMAT.is_float() => return T::nearest(Number::Real(f64::NAN)),
        0 | 1 => None,
        2 | 3 => keys.get(keys.len() / 2).copied(),
        below => keys.choose(random).map(|key| key - below % 2),
    };
    T::nearest(T::FORMAT.value(key.unwrap_or(*T::FORMAT.keys().start())))
}
