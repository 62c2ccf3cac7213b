//! The host's side of `cl/histogram/queue.cl`: how many queues there are, and how long.

use bytemuck::{Pod, Zeroable};

use super::walk::VECTOR_BYTES;

/// Enough that a reader's totals are neighbours in memory.
pub(super) const DEALT_SLOTS: usize = 8;
/// With fewer, threads would wait for one another at the queues' tails.
const FEWEST_SLICES: usize = 32;
/// A writer's stage needs this many words for each slice to be of any use.
const STAGED_WORDS: usize = 32;
/// A record has 16 bits for its cell.
const MOST_CELLS: usize = 1 << 16;
/// A queue has this much more room than its even share. What does not fit is added one by one.
const HEADROOM: f64 = 1.25;
/// Queues start at the lines of a cache.
const LINE_VECTORS: usize = 8;

/// How the slots are dealt.
#[derive(Clone, Copy, Debug)]
pub(super) struct Slicing {
    pub slices: usize,
    pub cells: usize,
}

impl Slicing {
    /// For `groups` groups with `local_words` each. `None` if that takes too many slices.
    pub fn new(slots: usize, most_cells: usize, groups: usize, local_words: usize) -> Option<Self> {
        let chunks = slots.div_ceil(DEALT_SLOTS);
        let fewest =
            chunks.div_ceil((most_cells.min(MOST_CELLS) / DEALT_SLOTS).max(1)).max(FEWEST_SLICES);
        // More slices cost little, where they put idle groups to work.
        let busiest =
            groups.checked_div(groups / fewest).unwrap_or(fewest.next_multiple_of(groups));
        let slices = busiest.min(local_words / STAGED_WORDS);
        let cells = chunks.div_ceil(slices) * DEALT_SLOTS;
        let is_reciprocal_exact = u32::try_from(chunks * slices).is_ok();
        (is_reciprocal_exact && slices >= fewest && cells <= most_cells)
            .then_some(Self { slices, cells })
    }
}

crate::cl_struct! {
    /// Each writing group has a queue for each slice of the slots.
    #[derive(Clone, Copy, Debug, Default, Pod, Zeroable)]
    pub(super) struct QueueShape {
        slices: u32,
        /// 2^32 / slices, rounded up: compilers would divide again for every sample.
        reciprocal: u32,
        writers: u32,
        /// In each queue. The last holds the number of its records.
        vectors: u32,
        /// The records that the stage holds for a slice.
        staged: u32,
        /// A writer takes its share of the region in `all_steps`, of which this launch has `steps`.
        first_step: u32,
        steps: u32,
        all_steps: u32,
    }
}

/// What a launch is to put into queues.
pub(super) struct Traffic {
    pub slices: usize,
    pub writers: usize,
    /// A writer takes whole tiles of the region, of this many records each.
    pub tile_records: usize,
    pub tiles: usize,
    pub weight_bits: u32,
    pub stage_bytes: usize,
}

impl QueueShape {
    /// It takes as many rounds as `room` bytes demand, but rounds each queue up to whole lines.
    pub fn new(traffic: Traffic, room: usize) -> Self {
        let Traffic { slices, writers, tile_records, tiles, weight_bits, stage_bytes } = traffic;
        let record_bytes = (2 * weight_bits as usize / 8).max(size_of::<u16>());
        let tile_bytes = ((tile_records * record_bytes) as f64 * HEADROOM) as usize;
        let step_tiles = (stage_bytes / tile_bytes).max(1);
        let all_steps = tiles.div_ceil(writers * step_tiles);

        let rounds = all_steps.div_ceil((room / (writers * step_tiles * tile_bytes)).max(1));
        let steps = all_steps.div_ceil(rounds);
        let writer_bytes = (steps * step_tiles * tile_bytes).min(room / writers);
        let vectors = writer_bytes.div_ceil(slices * VECTOR_BYTES).max(1);
        Self {
            slices: slices as u32,
            reciprocal: u32::MAX / slices as u32 + 1,
            writers: writers as u32,
            vectors: vectors.next_multiple_of(LINE_VECTORS) as u32,
            staged: (stage_bytes / (slices * record_bytes)) as u32,
            first_step: 0,
            steps: steps as u32,
            all_steps: all_steps as u32,
        }
    }

    pub fn bytes(self) -> usize {
        self.slices as usize * self.writers as usize * self.vectors as usize * VECTOR_BYTES
    }

    /// The shape for each time that the queues are filled. The default, without queues, has one.
    pub fn rounds(self) -> impl Iterator<Item = Self> {
        let starts = (0..self.all_steps.max(1)).step_by(self.steps.max(1) as usize);
        starts.map(move |first_step| Self {
            first_step,
            steps: self.steps.min(self.all_steps - first_step),
            ..self
        })
    }
}
