//! Histograms on the host's cores.

mod locate;
mod tally;

use multiversion::multiversion;
use rayon::prelude::*;

use self::locate::{BATCH, Finder, Locate, Searcher, widening};
use self::tally::{Batch, Tally};
use super::binning::Binning;
use super::locator::{Locator, Style};
use super::sample::with_type;
use super::tallies::Tallies;
use super::thresholds::Thresholds;
use super::{Region, Sample, Samples};
use crate::runtime::host_zeros;
use crate::{Result, threads};

/// Fewer pixels than this are not worth a thread.
const SMALLEST_SHARE: usize = 1 << 15;
/// Memory and doubles are cheap here, while searches and checks are dear.
pub(super) const STYLE: Style = Style { density: 4, may_widen: true };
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

pub(super) fn fill(
    binning: &Binning,
    (thresholds, locators): (&[Thresholds], &[Locator]),
    samples: &Samples,
    region: Region,
    tallies: &mut Tallies,
) -> Result<()> {
    let finders = || -> Vec<_> {
        let axes = locators.iter().zip(thresholds).enumerate();
        axes.map(|(axis, (a, b))| Finder::new(a, b, binning.start_and_stride(axis))).collect()
    };
    let mut total = Tally::of(tallies);

    // A share gets a histogram of its own, so it must have more pixels than that has slots.
    let slots = total.counts.len();
    let shares = (region.pixels() / slots.max(SMALLEST_SHARE)).min(threads::count());
    let is_small = slots * total.sets <= MOST_COPIED_SLOTS;
    let (copies, pitch) = if is_small { (COPIES, slots) } else { (1, 0) };
    if shares * copies <= 1 {
        add_region(&mut total, binning, &mut finders(), samples, region);
        return Ok(());
    }
    let columns = region.columns.div_ceil((shares / region.rows).max(1));
    let pieces: Vec<_> =
        region.tile(columns, region.rows.div_ceil(shares), binning.channels).collect();
    // Fresh memory is dear, so without copies the first piece goes straight into the total.
    let (direct, others) = pieces.split_at(usize::from(copies == 1));
    let zeros = |_| Ok((host_zeros(copies * slots)?, host_zeros(copies * total.sums.len())?));
    let mut partials = others.iter().map(zeros).collect::<Result<Vec<_>>>()?;
    let Tally { storage, sets, .. } = total;
    let partials =
        partials.iter_mut().map(|(counts, sums)| Tally { counts, sums, pitch, storage, sets });
    let mut own = Vec::from_iter(partials);
    let tallies: Vec<_> =
        direct.iter().zip([&mut total]).chain(others.iter().zip(&mut own)).collect();
    threads::run(|| {
        tallies
            .into_par_iter()
            .for_each(|(&piece, tally)| add_region(tally, binning, &mut finders(), samples, piece))
    });
    own.iter().for_each(|other| total.merge(other));
    Ok(())
}

/// Without locators: by a search of the thresholds, or else of the edges themselves. That is for so few
/// samples among so many bins that neither would repay its making.
pub(super) fn fill_by_search(
    binning: &Binning,
    thresholds: Option<&[Thresholds]>,
    samples: &Samples,
    region: Region,
    tallies: &mut Tallies,
) {
    let searcher = |axis| Searcher { binning, thresholds: thresholds.map(|all| &all[axis]), axis };
    let mut searchers = Vec::from_iter((0..binning.axes.len()).map(searcher));
    add_region(&mut Tally::of(tallies), binning, &mut searchers, samples, region);
}

fn add_region(
    tally: &mut Tally,
    binning: &Binning,
    axes: &mut [impl Locate],
    samples: &Samples,
    region: Region,
) {
    let (mut room, mut slots, mut factors) = ([0u64; BATCH], [0; BATCH], Batch::new(samples));
    let copies: [_; BATCH] = std::array::from_fn(|index| (index % COPIES * tally.pitch) as u32);
    let (channels, is_joint) = (binning.channels, binning.is_joint());
    for batch in region.tile(BATCH, (BATCH / region.columns).max(1), channels) {
        let slots = &mut slots[..batch.pixels()];
        for (index, axis) in axes.iter_mut().enumerate() {
            if !is_joint || index == 0 {
                slots.copy_from_slice(&copies[..batch.pixels()]);
            }
            let (column, channel) = binning.source(index);
            let column = &samples.variables[column];
            with_type!(column.format, T => {
                let (column, room) = (&column.slice::<T>()[batch.offset + channel..], bytemuck::cast_slice_mut(&mut room));
                axis.add_slots(gather(column, batch, channels, room), slots);
            });
            if !is_joint || index + 1 == binning.axes.len() {
                factors.load(samples, batch.offset..batch.offset + batch.pixels());
                tally.add(slots, &factors);
            }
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
