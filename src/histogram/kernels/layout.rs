//! Shares out a group's pool of memory, for each kernel that counts in `cl/histogram/cells.cl`.

use bytemuck::{Pod, Zeroable};

use super::queues::Slicing;
use super::tables::Locators;
use super::terms::{Sums, Terms};
use super::walk::VECTOR_BYTES;
use crate::histogram::binning::Binning;
use crate::registry::{Defines, Grid, Kind, Target, Values};

const VALUES_PER_BYTE: usize = 256;
/// A pool beyond `shared_bytes` grows in steps of this, so that few programs serve all sizes.
const POOL_STEP_WORDS: usize = 2 << 10;
/// The size of the kernels' `Poll`.
const POLL_WORDS: usize = 6;
/// As in the kernels.
const MOST_COPIES: usize = 32;
/// With fewer copies for every cell, those that have sums get theirs by their votes.
const ENOUGH_COPIES: usize = 16;
/// More cells than this would stay empty, as a group elects only so many owners.
const MOST_OWNERS: usize = 2048;
/// Beside a stage, the owners' cells get at most one part in this many of the memory.
const OWNERS_PARTS: usize = 4;
const VECTOR_WORDS: usize = VECTOR_BYTES / size_of::<u32>();

crate::cl_struct! {
    /// The sizes of what a pool holds.
    #[derive(Clone, Copy, Debug, Default, Pod, Zeroable)]
    pub(super) struct Layout {
        table_words: u32,
        cells: u32,
        copies: u32,
        pitch: u32,
        /// The groups that take the same samples, each for its own cells.
        pub slices: u32,
        stage_at: u32,
        words: u32,
    }
}

#[derive(Clone, Copy, Debug)]
pub(super) struct Pool {
    pub layout: Layout,
    terms: Terms,
    sums: Sums,
    pub is_allotted: bool,
    pub is_global: bool,
    has_byte_values: bool,
}

/// What decides the pools.
pub(super) struct Problem<'a> {
    pub binning: &'a Binning,
    pub terms: Terms,
    /// Whether a pixel is nothing but bytes for separate axes.
    pub is_bytes: bool,
    pub locators: &'a Locators,
    pub target: &'a Target,
}

/// What a pool must hold.
#[derive(Clone, Copy)]
struct Needs {
    cells: usize,
    /// With the spare one.
    all_cells: usize,
    most_copies: usize,
    table_words: usize,
    other_words: usize,
}

fn value(values: &Values, name: &str) -> usize {
    values.integer(name) as usize
}

impl Problem<'_> {
    /// That of `histogram_fill`; `None` if the slots are too many.
    pub fn fill(&self, values: &Values, can_queue: impl FnOnce() -> bool) -> Option<Pool> {
        let (slots, limit) = (self.binning.slots(), self.limit());
        let byte_cells = self.binning.axes.len() * VALUES_PER_BYTE;
        let slices = slots.div_ceil(self.most_cells(values, limit));
        let needs = |cells, spare| Needs {
            cells,
            all_cells: cells + spare,
            most_copies: value(values, "shared_histograms"),
            table_words: 0,
            other_words: self.poll_words(),
        };
        let is_few = slices <= value(values, "max_slices");
        if self.binning.bins() > value(values, "shared_max_bins") {
            None
        } else if self.is_bytes && byte_cells <= limit {
            Some(Pool {
                has_byte_values: true,
                ..self.pool(values, needs(byte_cells, 0), self.budget(values))
            })
        } else if slices > 1 && !is_few && can_queue() {
            None
        } else if slices > 1 && values.threads() == 1 {
            let mut pool = self.pool(values, needs(slots, 1), 0);
            pool.layout.words =
                (POLL_WORDS + (slots + 1) * self.terms.cell_words(pool.sums)).try_into().ok()?;
            Some(Pool { is_global: true, ..pool })
        } else {
            let needs =
                self.with_tables(values, needs(slots.div_ceil(slices), 1), slices > 1, limit);
            let mut pool = is_few.then(|| self.pool(values, needs, self.budget(values)))?;
            pool.layout.slices = slices as u32;
            Some(pool)
        }
    }

    /// That of `histogram_scatter`. A stage for `queues` gets all that is not needed otherwise.
    pub fn scatter(&self, values: &Values, queues: usize) -> Pool {
        let (budget, owner_words) = (self.budget(values), self.cell_words(values) + 1);
        let share = if queues > 0 { budget / OWNERS_PARTS } else { budget / 2 };
        let cells = 1 << (share / owner_words).clamp(1, MOST_OWNERS).ilog2();
        let other_words = POLL_WORDS + cells + 2 * queues;
        let needs = Needs {
            cells,
            all_cells: cells,
            most_copies: MOST_COPIES,
            table_words: 0,
            other_words,
        };
        let needs = self.with_tables(values, needs, queues > 0, budget / 2);
        if queues == 0 {
            return self.pool(values, needs, budget);
        }
        let mut pool = self.pool(values, needs, needs.table_words + 2 * queues + share);
        pool.layout.stage_at = self.used_words(&pool, needs).next_multiple_of(VECTOR_WORDS) as u32;
        pool.layout.words = pool.layout.stage_at.max(budget as u32);
        pool
    }

    /// How the slots would be dealt to queues, which `histogram_dequeue` reads with `reader`.
    pub fn slicing(&self, writer: &Values, reader: &Values) -> Option<Slicing> {
        let (groups, most_cells) = (
            reader.groups(Grid::Automatic, self.target),
            self.most_cells(reader, self.budget(reader)),
        );
        self.terms.record_bytes()?;
        Slicing::new(self.binning.slots(), most_cells, groups, self.budget(writer))
    }

    /// That of `histogram_dequeue`.
    pub fn dequeue(&self, values: &Values, Slicing { cells, slices }: Slicing) -> Pool {
        let needs = Needs {
            cells,
            all_cells: cells,
            most_copies: MOST_COPIES,
            table_words: 0,
            other_words: self.poll_words(),
        };
        let mut pool = self.pool(values, needs, self.budget(values));
        pool.layout.slices = slices as u32;
        pool
    }

    fn limit(&self) -> usize {
        self.target.limits.local_bytes as usize / size_of::<u32>()
    }

    fn budget(&self, values: &Values) -> usize {
        (value(values, "shared_bytes") / size_of::<u32>()).min(self.limit())
    }

    fn poll_words(&self) -> usize {
        if self.terms.is_empty() { 0 } else { POLL_WORDS }
    }

    fn may_allot(&self, values: &Values) -> bool {
        !self.terms.is_empty() && values.threads() > 1
    }

    /// The fewest that a cell takes, with its entry in a directory.
    fn cell_words(&self, values: &Values) -> usize {
        self.terms.cell_words(self.terms.sums(values.threads()))
            + usize::from(self.may_allot(values))
    }

    /// Beside a spare one.
    fn most_cells(&self, values: &Values, words: usize) -> usize {
        ((words - POLL_WORDS) / self.cell_words(values)).max(2) - 1
    }

    /// With the locators' tables, if they are worth having in local memory and all fits `words`.
    fn with_tables(&self, values: &Values, needs: Needs, has_passes: bool, words: usize) -> Needs {
        // Short axes rarely need a check, and several passes gain by putting those off.
        let is_put_off = has_passes && self.binning.columns() > 1;
        let is_wanted =
            self.locators.are_tables_hot || self.target.kind == Kind::Gpu && !is_put_off;
        let table_words = self.locators.tables.len();
        let fits =
            table_words + needs.other_words + needs.all_cells * self.cell_words(values) <= words;
        if is_wanted && fits { Needs { table_words, ..needs } } else { needs }
    }

    /// With as many copies as `budget` words hold, and at least one.
    fn pool(&self, values: &Values, needs: Needs, budget: usize) -> Pool {
        let Needs { cells, all_cells, most_copies, table_words, other_words } = needs;
        let most_copies = most_copies.min(values.threads() as usize).min(MOST_COPIES);
        let room = budget.saturating_sub(table_words + other_words);
        // A power of two of copies keeps the threads that use different ones in different banks.
        let copies_with = |sums| {
            most_copies.min(1 << (room / (all_cells * self.terms.cell_words(sums))).max(1).ilog2())
        };
        let sums = match self.terms.sums(values.threads()) {
            Sums::NARROW if self.may_allot(values) && copies_with(Sums::WIDE) >= MOST_COPIES => {
                Sums::WIDE
            }
            sums => sums,
        };
        let copies = copies_with(sums);
        let is_allotted = self.may_allot(values) && copies < most_copies.min(ENOUGH_COPIES);
        let pitch = match is_allotted {
            true => (room.saturating_sub(cells) / self.terms.cell_words(sums)).max(all_cells),
            false => all_cells * copies,
        };
        let [table_words, cells, copies, pitch] =
            [table_words, cells, copies, pitch].map(|n| n as u32);
        let layout = Layout { table_words, cells, copies, pitch, slices: 1, ..Layout::default() };
        let mut pool = Pool {
            layout,
            terms: self.terms,
            sums,
            is_allotted,
            is_global: false,
            has_byte_values: false,
        };
        pool.layout.words = match self.used_words(&pool, needs) {
            used if used <= budget => budget,
            used => used.next_multiple_of(POOL_STEP_WORDS).min(self.limit()),
        } as u32;
        pool
    }

    fn used_words(&self, pool: &Pool, needs: Needs) -> usize {
        let directory = if pool.is_allotted { needs.cells } else { 0 };
        needs.table_words
            + needs.other_words
            + directory
            + pool.layout.pitch as usize * self.terms.cell_words(pool.sums)
    }
}

impl Pool {
    pub fn stage_bytes(&self) -> usize {
        (self.layout.words - self.layout.stage_at) as usize * size_of::<u32>()
    }

    /// The global memory that each group needs for itself.
    pub fn global_bytes(&self) -> usize {
        if self.is_global { self.layout.words as usize * size_of::<u32>() } else { 0 }
    }

    /// A pool in global memory is dear to clear and to add up, so few groups should have one.
    pub fn most_walkers(&self, pixels: usize, target: &Target) -> usize {
        match self.is_global {
            true => pixels.div_ceil(self.layout.cells as usize).min(target.compute_units as usize),
            false => usize::MAX,
        }
    }

    pub fn define(&self, defines: Defines) -> Defines {
        (self.terms.define(self.sums, defines))
            .with("POOL_WORDS", if self.is_global { 0 } else { self.layout.words })
            .flag("LOCAL_TABLES", self.layout.table_words > 0)
            .flag("ALLOTTED", self.is_allotted)
            .flag("SLICED", self.layout.slices > 1)
            .flag("BYTE_VALUES", self.has_byte_values)
    }
}
