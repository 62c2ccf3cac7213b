//! The host's side of `cl/histogram/queue.cl`: how many queues there are, and how long.

use bytemuck::{Pod, Zeroable};

use super::walk::VECTOR_BYTES;
use crate::parts::even_part;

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
        /// A writer takes its share of the region in that many, of that many tiles each.
        steps: u32,
        step_tiles: u32,
    }
}

/// What is to go through the queues.
#[derive(Clone, Copy)]
pub(super) struct Traffic {
    pub slices: usize,
    pub record_bytes: usize,
    pub pixel_records: usize,
    /// A writer takes whole tiles of the region.
    pub tile_pixels: usize,
    pub stage_bytes: usize,
    /// The bytes for all queues, apart from rounding each up to whole lines.
    pub room: usize,
}

impl Traffic {
    fn tile_bytes(self) -> usize {
        ((self.tile_pixels * self.pixel_records * self.record_bytes) as f64 * HEADROOM) as usize
    }

    /// The pixels for each time that the queues are filled.
    pub fn round_pixels(self, pixels: usize) -> usize {
        even_part(pixels.div_ceil(self.tile_pixels), self.room / self.tile_bytes())
            * self.tile_pixels
    }
}

impl QueueShape {
    pub fn new(traffic: Traffic, pixels: usize, writers: usize) -> Self {
        let Traffic { slices, record_bytes, tile_pixels, stage_bytes, room, .. } = traffic;
        let writer_tiles = pixels.div_ceil(tile_pixels * writers);
        let step_tiles = (stage_bytes / traffic.tile_bytes()).max(1);
        let writer_bytes = (writer_tiles * traffic.tile_bytes()).min(room / writers);
        let vectors = writer_bytes.div_ceil(slices * VECTOR_BYTES).max(1);
        Self {
            slices: slices as u32,
            reciprocal: u32::MAX / slices as u32 + 1,
            writers: writers as u32,
            vectors: vectors.next_multiple_of(LINE_VECTORS) as u32,
            staged: (stage_bytes / (slices * record_bytes)) as u32,
            steps: writer_tiles.div_ceil(step_tiles) as u32,
            step_tiles: step_tiles as u32,
        }
    }

    pub fn bytes(self) -> usize {
        self.slices as usize * self.writers as usize * self.vectors as usize * VECTOR_BYTES
    }
}
