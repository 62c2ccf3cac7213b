//! Shares out a group's local memory for `cl/histogram/fill.cl`.

use bytemuck::{Pod, Zeroable};

use super::tables::Locators;
use crate::histogram::engine::Binning;
use crate::histogram::sample::Format;
use crate::histogram::sums::Accumulator;
use crate::registry::{Defines, Target, Values};

const VALUES_PER_BYTE: usize = 256;
/// A pool beyond `shared_bytes` grows in steps of this, so that few programs serve all sizes.
const POOL_STEP_WORDS: usize = 2 << 10;
/// More cells than this would stay empty, as a group elects only so many hot slots.
const MOST_HOT_SLOTS: usize = 2048;
/// Of the `Window` of `cl/histogram/window.cl`.
const WINDOW_WORDS: usize = 7;

/// In the order of the constants in the kernel.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Cells {
    AllSlots,
    ByteValues,
    OneSlice,
    HotSlots,
    OwnCopy,
}

/// The kernel's `Layout`.
#[repr(C)]
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
pub(super) struct LayoutArgument {
    cells: u32,
    copies: u32,
    pub slices: u32,
    partials_at: u32,
    counts_at: u32,
    windows_at: u32,
    owners_at: u32,
}

#[derive(Clone, Copy, Debug)]
pub(super) struct Layout {
    pub argument: LayoutArgument,
    kind: Cells,
    pool_words: usize,
}

impl Layout {
    pub fn new(
        binning: &Binning,
        format: Format,
        accumulator: Accumulator,
        locators: &Locators,
        values: &Values,
        target: &Target,
    ) -> Self {
        let value = |name| values.integer(name) as usize;
        let (budget, limit) = (value("shared_bytes") / 4, target.limits.local_bytes as usize / 4);
        let partial_words = accumulator.partial_words();
        // Each slice has a spare cell, and one more covers the key of the windows.
        let slices_of = |cell_words: usize| binning.slots().div_ceil(limit / cell_words - 2);
        let has_windows = matches!(accumulator, Accumulator::Doubles { .. })
            && binning.bins() <= value("shared_max_bins")
            && slices_of(1 + partial_words + WINDOW_WORDS)
                <= value("fixed_point_slices").min(value("max_slices"));
        let (window_words, key_words) = if has_windows { (WINDOW_WORDS, 1) } else { (0, 0) };
        let cell_words = 1 + partial_words + window_words;

        let byte_cells = binning.axes.len() * VALUES_PER_BYTE;
        let counts_bytes = format.bits == 8 && !binning.is_joint && partial_words == 0;
        let slices = slices_of(cell_words);
        let (kind, cells, slices) = match slices {
            _ if binning.bins() > value("shared_max_bins") => (Cells::HotSlots, 0, 1),
            _ if counts_bytes && byte_cells <= limit => (Cells::ByteValues, byte_cells, 1),
            1 => (Cells::AllSlots, binning.slots(), 1),
            _ if values.threads() == 1 && partial_words == 0 => {
                (Cells::OwnCopy, binning.slots(), 1)
            }
            _ if slices > value("max_slices") => (Cells::HotSlots, 0, 1),
            _ => (Cells::OneSlice, binning.slots().div_ceil(slices), slices),
        };
        let (cells, owner_words) = match kind {
            Cells::HotSlots => [(budget / (cell_words + 1)).min(MOST_HOT_SLOTS); 2].into(),
            _ => (cells, 0),
        };

        let local_cells = match kind {
            Cells::OneSlice => cells + 1, // The spare cell.
            Cells::OwnCopy => 1,
            _ => cells,
        };
        let (copy_words, other_words) = (local_cells * cell_words, key_words + owner_words);
        let is_staged = (locators.are_tables_hot || value("local_checks") == 1)
            && kind != Cells::ByteValues
            && locators.tables.len() + copy_words + other_words <= limit;
        let table_words = if is_staged { locators.tables.len() } else { 0 };
        let room = budget.saturating_sub(table_words + other_words) / copy_words;
        // A power of two of copies keeps the threads that use different ones in different banks.
        let copies =
            value("shared_histograms").min(values.threads() as usize).min(1 << room.max(1).ilog2());

        let counts_at = table_words + local_cells * copies * partial_words;
        let windows_at = counts_at + local_cells * copies;
        let owners_at = windows_at + key_words + local_cells * copies * window_words;
        let pool_words = match owners_at + owner_words {
            needed if needed <= budget => budget,
            needed => needed.next_multiple_of(POOL_STEP_WORDS).min(limit),
        };
        let argument = LayoutArgument {
            cells: cells as u32,
            copies: copies as u32,
            slices: slices as u32,
            partials_at: table_words as u32,
            counts_at: counts_at as u32,
            windows_at: windows_at as u32,
            owners_at: owners_at as u32,
        };
        Self { argument, kind, pool_words }
    }

    /// The words of global memory that each group needs for itself.
    pub fn own_words(&self) -> usize {
        if self.kind == Cells::OwnCopy { self.argument.cells as usize } else { 0 }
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
            .flag("LOCAL_TABLES", self.argument.partials_at > 0)
            .flag("FIXED_POINT", self.argument.owners_at > self.argument.windows_at)
    }
}
