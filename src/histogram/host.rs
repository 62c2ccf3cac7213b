//! Histograms on the host's cores.

use rayon::prelude::*;

use super::engine::{Binning, Contents, Pixels};
use super::sums::Compensated;
use super::thresholds::Thresholds;
use super::{Region, Sample, Weight};
use crate::runtime::host_zeros;
use crate::{Input, Result};

/// Fewer pixels than this are not worth a thread.
const SMALLEST_SHARE: usize = 1 << 15;
/// The pixels that are located before they are counted.
const BATCH: usize = 256;

/// The keys of the least and the greatest finite sample.
pub(super) fn extent<T: Sample>(samples: &[T]) -> Option<[i64; 2]> {
    let finite = samples.par_iter().with_min_len(SMALLEST_SHARE);
    let finite = finite.filter(|&&sample| sample.into().to_f64().is_finite());
    let keys = finite.filter_map(|sample| sample.key()).map(|key| [key; 2]);
    keys.reduce_with(|a, b| [a[0].min(b[0]), a[1].max(b[1])])
}

pub(super) fn fill<T: Sample, W: Weight>(
    binning: &Binning,
    thresholds: &[Thresholds],
    pixels: &Pixels<T, W>,
    contents: &mut Contents,
) -> Result<()> {
    let finders: Vec<_> = thresholds.iter().map(Finder::new).collect();
    let counts = contents.counts.host_mut();
    let sums: &mut [[Compensated; 2]] = bytemuck::cast_slice_mut(contents.totals.host_mut());

    // A share gets a histogram of its own, so it must have more pixels than that has slots.
    let region = pixels.region;
    let shares = region.pixels() / counts.len().max(SMALLEST_SHARE);
    let shares = shares.min(rayon::current_num_threads());
    if shares <= 1 {
        add(binning, &finders, pixels, region, counts, sums);
        return Ok(());
    }
    let span = region.span(binning.channels).div_ceil(binning.channels);
    let pieces: Vec<_> = region.split(span.div_ceil(shares), binning.channels).collect();
    let partials = pieces.par_chunks(pieces.len().div_ceil(shares)).map(|pieces| {
        let (mut counts, mut sums) = (host_zeros(counts.len())?, host_zeros(sums.len())?);
        for &piece in pieces {
            add(binning, &finders, pixels, piece, &mut counts, &mut sums);
        }
        Ok((counts, sums))
    });
    for (own_counts, own_sums) in partials.collect::<Result<Vec<_>>>()? {
        counts.iter_mut().zip(own_counts).for_each(|(count, own)| *count += own);
        let own_sums = own_sums.into_iter().flatten();
        sums.as_flattened_mut().iter_mut().zip(own_sums).for_each(|(sum, own)| sum.merge(own));
    }
    Ok(())
}

fn add<T: Sample, W: Weight>(
    binning: &Binning,
    finders: &[Finder],
    pixels: &Pixels<T, W>,
    region: Region,
    counts: &mut [u64],
    sums: &mut [[Compensated; 2]],
) {
    let channels = binning.channels;
    let rows = (0..region.rows).map(|row| region.offset + row * region.stride);
    let rows = rows.map(|offset| Region { offset, rows: 1, ..region });
    for batch in rows.flat_map(|row| row.split(BATCH, channels)) {
        let slots = &mut [0; BATCH][..batch.columns];
        for (axis, finder) in finders.iter().enumerate() {
            let (column, channel) = if binning.is_joint { (axis, 0) } else { (0, axis) };
            let samples = slice(pixels.columns[column])[batch.offset..].chunks_exact(channels);
            let (start, stride) = binning.start_and_stride(axis);
            for (slot, pixel) in slots.iter_mut().zip(samples) {
                *slot += start + finder.slot(pixel[channel]) * stride;
            }
            if binning.is_joint && axis + 1 < finders.len() {
                continue;
            }
            let weights = pixels.weights.map_or(&[][..], |weights| &slice(weights)[batch.offset..]);
            for (&slot, &weight) in slots.iter().zip(weights) {
                let weight: f64 = weight.into();
                sums[slot][0].add(weight);
                sums[slot][1].add(weight * weight);
            }
            slots.iter_mut().for_each(|slot| counts[std::mem::take(slot)] += 1);
        }
    }
}

/// On a host context every input is a slice.
fn slice<T>(input: Input<'_, T>) -> &[T] {
    match input {
        Input::Slice(slice) => slice,
        Input::View(_) => &[],
    }
}

/// Finds slots by binary search, after a look at where equal bins would put the sample.
struct Finder<'a> {
    thresholds: &'a Thresholds,
    origin: f64,
    scale: f64,
}

impl<'a> Finder<'a> {
    fn new(thresholds: &'a Thresholds) -> Self {
        let Thresholds { keys, format, .. } = thresholds;
        let value = |key: Option<&i64>| key.map_or(0.0, |&key| format.value(key).to_f64());
        let (origin, end) = (value(keys.first()), value(keys.last()));
        Self { thresholds, origin, scale: (keys.len() as f64 - 1.0) / (end - origin) }
    }

    #[inline]
    fn slot<T: Sample>(&self, sample: T) -> usize {
        let Thresholds { keys, first_slot, nan_slot, .. } = self.thresholds;
        let Some(key) = sample.key() else { return *nan_slot };
        let guess = ((sample.into().to_f64() - self.origin) * self.scale) as u32 as usize;
        first_slot
            + match keys.get(guess..guess + 2) {
                Some(&[low, high]) if (low..high).contains(&key) => guess + 1,
                _ => keys.partition_point(|&threshold| threshold <= key),
            }
    }
}
