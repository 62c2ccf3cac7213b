//! Histograms on the host's cores.

mod locate;

use multiversion::multiversion;
use rayon::prelude::*;

use self::locate::{BATCH, Finder, widening};
use super::binning::{Binning, Pixels};
use super::contents::Contents;
use super::locator::{Locator, Style};
use super::sums::Compensated;
use super::thresholds::{Thresholds, search};
use super::{Region, Sample, Weight};
use crate::runtime::host_zeros;
use crate::{Input, Result, threads};

/// Fewer pixels than this are not worth a thread.
const SMALLEST_SHARE: usize = 1 << 15;
/// Memory and doubles are cheap here, while searches and checks are dear.
pub(super) const STYLE: Style = Style { density: 4, may_widen: true };
/// As the kernel's `DRAIN_PERIOD`.
const SETTLING_PERIOD: u64 = 1024;
/// Samples take turns over copies of a small histogram, so that equal ones need not wait in line.
const COPIES: usize = 4;
const MOST_COPIED_SLOTS: usize = 512;

/// The keys of the least and the greatest finite sample.
pub(super) fn extent<T: Sample>(samples: &[T]) -> Option<[i64; 2]> {
    let runs = samples.par_chunks(SMALLEST_SHARE).map_init(Vec::new, |wide, run| {
        let Some(widen) = widening::<T>() else { return run_extent(run) };
        wide.resize(run.len(), 0.0);
        widen(run, wide);
        run_extent(wide)
    });
    threads::run(|| runs.reduce_with(|a, b| [a[0].min(b[0]), a[1].max(b[1])]))
        .filter(|[low, high]| low <= high)
}

#[multiversion(targets("x86_64+avx2"))]
fn run_extent<T: Sample>(samples: &[T]) -> [i64; 2] {
    let (least, greatest) = T::FORMAT.keys().into_inner();
    let [mut low, mut high] = [i64::MAX, i64::MIN];
    for key in samples.iter().map(|sample| sample.key()) {
        let is_finite = !T::FORMAT.is_float() || (least < key) & (key < greatest);
        low = low.min(if is_finite { key } else { i64::MAX });
        high = high.max(if is_finite { key } else { i64::MIN });
    }
    [low, high]
}

pub(super) fn fill<T: Sample, W: Weight>(
    binning: &Binning,
    thresholds: &[Thresholds],
    locators: &[Locator],
    pixels: &Pixels<T, W>,
    contents: &mut Contents,
) -> Result<()> {
    let finders = || -> Vec<_> {
        let axes = locators.iter().zip(thresholds).enumerate();
        axes.map(|(axis, (a, b))| Finder::new(a, b, binning.start_and_stride(axis))).collect()
    };
    let locate = || {
        let mut finders = finders();
        move |axis: usize, samples: &[T], slots: &mut [u32]| finders[axis].add_slots(samples, slots)
    };
    let mut total = Tally::of(contents);

    // A share gets a histogram of its own, so it must have more pixels than that has slots.
    let (region, slots) = (pixels.region, total.counts.len());
    let shares = (region.pixels() / slots.max(SMALLEST_SHARE)).min(threads::count());
    let (copies, pitch) = if slots <= MOST_COPIED_SLOTS { (COPIES, slots) } else { (1, 0) };
    if shares * copies <= 1 {
        total.add_region(binning, locate(), pixels, region);
        return Ok(());
    }
    let columns = region.columns.div_ceil((shares / region.rows).max(1));
    let pieces: Vec<_> =
        region.tile(columns, region.rows.div_ceil(shares), binning.channels).collect();
    // Fresh memory is dear, so without copies the first piece goes straight into the total.
    let (direct, others) = pieces.split_at(usize::from(copies == 1));
    let zeros = |_| Ok((host_zeros(copies * slots)?, host_zeros(copies * total.sums.len())?));
    let mut partials = others.iter().map(zeros).collect::<Result<Vec<_>>>()?;
    let mut own: Vec<_> =
        partials.iter_mut().map(|(counts, sums)| Tally { counts, sums, pitch }).collect();
    let tallies: Vec<_> =
        direct.iter().zip([&mut total]).chain(others.iter().zip(&mut own)).collect();
    threads::run(|| {
        tallies
            .into_par_iter()
            .for_each(|(&piece, tally)| tally.add_region(binning, locate(), pixels, piece))
    });
    own.iter().for_each(|other| total.merge(other.counts, other.sums));
    Ok(())
}

/// For so few samples among so many bins that thresholds and locators would not repay their making.
pub(super) fn fill_by_search<T: Sample, W: Weight>(
    binning: &Binning,
    pixels: &Pixels<T, W>,
    contents: &mut Contents,
) {
    let locate = |axis: usize, samples: &[T], slots: &mut [u32]| {
        let (start, stride) = binning.start_and_stride(axis);
        for (slot, &sample) in slots.iter_mut().zip(samples) {
            *slot += (start + stride * search(&binning.axes[axis], sample)) as u32;
        }
    };
    Tally::of(contents).add_region(binning, locate, pixels, pixels.region);
}

struct Tally<'a> {
    counts: &'a mut [u64],
    /// Empty without weights.
    sums: &'a mut [[Compensated; 2]],
    /// From one copy to the next; 0 if there is only one.
    pitch: usize,
}

impl<'a> Tally<'a> {
    fn of(contents: &'a mut Contents) -> Self {
        let (counts, sums) = (contents.counts.host_mut(), contents.totals.host_mut());
        Self { counts, sums: bytemuck::cast_slice_mut(sums), pitch: 0 }
    }

    /// `locate` adds what the samples' slots on an axis count for.
    fn add_region<T: Sample, W: Weight>(
        &mut self,
        binning: &Binning,
        mut locate: impl FnMut(usize, &[T], &mut [u32]),
        pixels: &Pixels<T, W>,
        region: Region,
    ) {
        let (mut gathered, mut slots) = ([T::zeroed(); BATCH], [0; BATCH]);
        let copies: [_; BATCH] = std::array::from_fn(|index| (index % COPIES * self.pitch) as u32);
        let Binning { channels, is_joint, .. } = *binning;
        for batch in region.tile(BATCH, (BATCH / region.columns).max(1), channels) {
            let slots = &mut slots[..batch.pixels()];
            for axis in 0..binning.axes.len() {
                if !is_joint || axis == 0 {
                    slots.copy_from_slice(&copies[..batch.pixels()]);
                }
                let (column, channel) = if is_joint { (axis, 0) } else { (0, axis) };
                let column = &slice(pixels.columns[column])[batch.offset + channel..];
                locate(axis, gather(column, batch, channels, &mut gathered), slots);
                if !is_joint || axis + 1 == binning.axes.len() {
                    self.add(slots, pixels.weights.map(|all| &slice(all)[batch.offset..]));
                }
            }
        }
    }

    fn add<W: Weight>(&mut self, slots: &[u32], weights: Option<&[W]>) {
        let (counts, sums) = (&mut *self.counts, &mut *self.sums);
        let slots = slots.iter().map(|&slot| slot as usize);
        let Some(weights) = weights else { return slots.for_each(|slot| counts[slot] += 1) };
        for (slot, &weight) in slots.zip(weights) {
            let (weight, [sum, squares]): (f64, _) = (weight.into(), &mut sums[slot]);
            sum.add(weight);
            squares.add(weight * weight);
            counts[slot] += 1;
            if counts[slot].is_multiple_of(SETTLING_PERIOD) {
                sums[slot].iter_mut().for_each(Compensated::settle);
            }
        }
    }

    /// Adds all the copies of another.
    fn merge(&mut self, counts: &[u64], sums: &[[Compensated; 2]]) {
        let slots = self.counts.len();
        for copy in counts.chunks(slots) {
            self.counts.iter_mut().zip(copy).for_each(|(count, other)| *count += other);
        }
        for copy in sums.chunks(slots) {
            let pairs = self.sums.as_flattened_mut().iter_mut().zip(copy.as_flattened());
            pairs.for_each(|(sum, &other)| sum.merge(other));
        }
    }
}

/// One channel of `batch`, which starts at the first of `samples`.
fn gather<'a, T: Copy>(
    samples: &'a [T],
    batch: Region,
    channels: usize,
    room: &'a mut [T],
) -> &'a [T] {
    if (batch.rows, channels) == (1, 1) {
        return &samples[..batch.columns];
    }
    let room = &mut room[..batch.pixels()];
    for (row, room) in room.chunks_mut(batch.columns).enumerate() {
        let row = &samples[row * batch.stride..];
        room.iter_mut().enumerate().for_each(|(column, to)| *to = row[column * channels]);
    }
    room
}

/// On a host context every input is a slice.
fn slice<T>(input: Input<'_, T>) -> &[T] {
    match input {
        Input::Slice(slice) => slice,
        Input::View(_) => &[],
    }
}
