//! Shares out a group's local memory for `cl/histogram/cells.cl`.

use bytemuck::{Pod, Zeroable};

use super::queues::{DEALT_SLOTS, Slicing};
use super::tables::Locators;
use super::walk::VECTOR_BYTES;
use crate::histogram::binning::Binning;
use crate::histogram::sample::Format;
use crate::histogram::sums::Accumulator;
use crate::registry::{Defines, Grid, Target, Values};

const VALUES_PER_BYTE: usize = 256;
/// A pool beyond `shared_bytes` grows in steps of this, so that few programs serve all sizes.
const POOL_STEP_WORDS: usize = 2 << 10;
/// More cells than this would stay empty, as a group elects only so many hot slots.
const MOST_HOT_SLOTS: usize = 2048;
/// The size of the `Window` of `cl/histogram/window.cl`.
const WINDOW_WORDS: usize = 7;
/// The size of the `Survey` of `cl/histogram/votes.cl`.
const SURVEY_WORDS: usize = 2;
/// Where local memory has no 64-bit atomics, as on Intel's integrated GPUs, the compiler adds a lock.
const COMPILERS_BYTES: usize = 64;
/// Beside a stage, hot slots get one part in this many of the memory.
const HOT_PARTS: usize = 8;

/// In the order of the constants in the kernel.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Cells {
    AllSlots,
    ByteValues,
    OneSlice,
    HotSlots,
    OwnCopy,
    Dequeued,
}

crate::cl_struct! {
    /// How a group's local memory is used. The tables come first, and the owners last.
    #[derive(Clone, Copy, Debug, Pod, Zeroable)]
    pub(super) struct Pool {
        cells: u32,
        /// Threads take turns over this many copies of each cell, so that they collide less.
        copies: u32,
        slices: u32,
        partials_at: u32,
        counts_at: u32,
        /// A survey of the weights, then the windows.
        windows_at: u32,
        tails_at: u32,
        stage_at: u32,
        owners_at: u32,
    }
}

#[derive(Clone, Copy, Debug)]
pub(super) struct Layout {
    pub pool: Pool,
    kind: Cells,
    pool_words: usize,
}

/// What decides a layout.
pub(super) struct Problem<'a> {
    pub binning: &'a Binning,
    pub format: Format,
    pub accumulator: Accumulator,
    pub locators: &'a Locators,
    pub values: &'a Values,
    pub target: &'a Target,
}

impl Problem<'_> {
    /// The layout of the groups that read the samples, and of any that read their queues.
    pub fn layouts(&self) -> (Layout, Option<Layout>) {
        let Self { binning, format, accumulator, values, target, .. } = *self;
        let (slots, budget) = (binning.slots(), self.budget());
        let slices = slots.div_ceil(self.most_cells(self.limit()));
        let groups = values.groups(Grid::Automatic, target);
        let slicing = Slicing::new(slots, self.most_cells(budget), groups, budget)
            .filter(|_| self.value("queue_bytes") > 0);
        let hot_cells = |words: usize| {
            ((words - SURVEY_WORDS) / (self.cell_words() + 1)).clamp(1, MOST_HOT_SLOTS)
        };

        let is_weighted = accumulator.weight_bits() > 0;
        let byte_cells = binning.axes.len() * VALUES_PER_BYTE;
        let counts_bytes = format.bits == 8 && !binning.is_joint && !is_weighted;
        let (kind, cells, slices) = match (slices, slicing) {
            _ if binning.bins() > self.value("shared_max_bins") => {
                (Cells::HotSlots, hot_cells(budget), 1)
            }
            _ if counts_bytes && byte_cells <= self.limit() => (Cells::ByteValues, byte_cells, 1),
            (1, _) => (Cells::AllSlots, slots, 1),
            (_, Some(slicing)) if slices > self.value("max_slices") => {
                let writer =
                    self.layout(Cells::HotSlots, hot_cells(budget / HOT_PARTS), 1, slicing.slices);
                return (
                    writer,
                    Some(self.layout(Cells::Dequeued, slicing.cells, slicing.slices, 0)),
                );
            }
            _ if values.threads() == 1 && !is_weighted => (Cells::OwnCopy, slots, 1),
            _ if slices > self.value("max_slices") => (Cells::HotSlots, hot_cells(budget), 1),
            _ => (Cells::OneSlice, slots.div_ceil(slices), slices),
        };
        (self.layout(kind, cells, slices, 0), None)
    }

    fn value(&self, name: &str) -> usize {
        self.values.integer(name) as usize
    }

    fn budget(&self) -> usize {
        (self.value("shared_bytes") / size_of::<u32>()).min(self.limit())
    }

    fn limit(&self) -> usize {
        let has_wide_atomics = matches!(self.accumulator, Accumulator::Doubles { .. });
        let reserved = if has_wide_atomics { COMPILERS_BYTES } else { 0 };
        (self.target.limits.local_bytes as usize - reserved) / size_of::<u32>()
    }

    /// The words of the survey, and of each cell's window.
    fn fixed_point_words(&self) -> (usize, usize) {
        match self.accumulator {
            Accumulator::Doubles { .. } if self.value("fixed_point") == 1 => {
                (SURVEY_WORDS, WINDOW_WORDS)
            }
            _ => (0, 0),
        }
    }

    fn cell_words(&self) -> usize {
        1 + self.accumulator.partial_words() + self.fixed_point_words().1
    }

    /// Each slice has a spare cell, and one more covers the survey.
    fn most_cells(&self, words: usize) -> usize {
        words / self.cell_words() - 2
    }

    /// A group that writes `queues` gives their stage all that it does not need otherwise.
    fn layout(&self, kind: Cells, cells: usize, slices: usize, queues: usize) -> Layout {
        let (budget, limit, tables) = (self.budget(), self.limit(), self.locators.tables.len());
        let (survey_words, window_words) = self.fixed_point_words();
        let tail_words = 2 * queues;
        let owner_words = if kind == Cells::HotSlots { cells } else { 0 };
        let local_cells = match kind {
            Cells::OneSlice => cells + 1, // The spare cell.
            Cells::OwnCopy => 1,
            _ => cells,
        };
        let copy_words = local_cells * self.cell_words();
        let other_words = survey_words + tail_words + owner_words;
        // Short axes rarely need a check, and several passes gain by putting those off.
        let is_put_off = self.binning.is_joint && (slices > 1 || queues > 0);
        let checks_locally = self.value("local_checks") == 1 && !is_put_off;
        let is_staged = (self.locators.are_tables_hot || checks_locally)
            && !matches!(kind, Cells::ByteValues | Cells::Dequeued)
            && tables + copy_words + other_words <= if queues > 0 { budget / 2 } else { limit };
        let table_words = if is_staged { tables } else { 0 };
        let room = if queues > 0 {
            1
        } else {
            budget.saturating_sub(table_words + other_words) / copy_words
        };
        // A power of two of copies keeps the threads that use different ones in different banks.
        let copies = (self.value("shared_histograms").min(self.values.threads() as usize))
            .min(1 << room.max(1).ilog2());

        let counts_at = table_words + local_cells * copies * self.accumulator.partial_words();
        let windows_at = counts_at + local_cells * copies;
        let tails_at = windows_at + survey_words + local_cells * copies * window_words;
        let (stage_at, owners_at) = match queues {
            0 => (tails_at, tails_at),
            _ => (
                (tails_at + tail_words).next_multiple_of(VECTOR_BYTES / size_of::<u32>()),
                budget - owner_words,
            ),
        };
        debug_assert!(stage_at <= owners_at && owners_at + owner_words <= limit);
        let pool_words = match owners_at + owner_words {
            needed if needed <= budget => budget,
            needed => needed.next_multiple_of(POOL_STEP_WORDS).min(limit),
        };
        let pool = Pool {
            cells: cells as u32,
            copies: copies as u32,
            slices: slices as u32,
            partials_at: table_words as u32,
            counts_at: counts_at as u32,
            windows_at: windows_at as u32,
            tails_at: tails_at as u32,
            stage_at: stage_at as u32,
            owners_at: owners_at as u32,
        };
        Layout { pool, kind, pool_words }
    }
}

impl Layout {
    /// The groups that take the same share of the input.
    pub fn slices(&self) -> usize {
        self.pool.slices as usize
    }

    pub fn stage_bytes(&self) -> usize {
        (self.pool.owners_at - self.pool.stage_at) as usize * size_of::<u32>()
    }

    /// The words of global memory that each group needs for itself.
    pub fn own_words(&self) -> usize {
        if self.kind == Cells::OwnCopy { self.pool.cells as usize } else { 0 }
    }

    /// A copy in global memory is dear to clear and to add up, so few groups should have one.
    pub fn most_walkers(&self, pixels: usize, target: &Target) -> usize {
        match self.own_words() {
            0 => usize::MAX,
            words => pixels.div_ceil(words).min(target.compute_units as usize),
        }
    }

    pub fn define(&self, defines: Defines) -> Defines {
        defines
            .with("CELLS", self.kind as u8)
            .with("POOL_WORDS", self.pool_words)
            .flag("LOCAL_TABLES", self.pool.partials_at > 0)
            .flag("FIXED_POINT", self.pool.tails_at > self.pool.windows_at)
            .flag("QUEUED", self.pool.owners_at > self.pool.tails_at)
            .with("DEALT_SLOTS", DEALT_SLOTS)
    }
}
