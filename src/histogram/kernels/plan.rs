//! The programs that fill one form of histogram, and their launches for one piece of input.

use std::sync::Arc;

use super::layout::{Layout, Pool, Problem};
use super::queues::{QueueShape, Traffic};
use super::tables::Locators;
use super::walk::{RegionArguments, Walk};
use crate::histogram::binning::Binning;
use crate::histogram::contents::Contents;
use crate::histogram::sums::Accumulator;
use crate::registry::{Grid, Values};
use crate::runtime::Program;
use crate::{Buffer, Context, Result};

/// The queues stay with the context, so they take at most one part in this many of its free memory.
const MEMORY_PARTS: u64 = 8;

crate::arguments! {
    pub(super) struct Fill<'a> {
        region: RegionArguments<'a>,
        locators: &'a Locators,
        layout: Pool,
        counts: &'a mut Buffer<u64>,
        totals: &'a mut Buffer<u64>,
        scratch: &'a mut Buffer<u8>,
        queues: QueueShape,
        spare: &'a mut Buffer<u64>,
        spare_slots: u32,
    }
}

#[derive(Debug)]
pub(super) struct Plan {
    pub walk: Walk,
    locators: Arc<Locators>,
    /// Reads the samples.
    first: Pass,
    /// Reads the queues that the first has written.
    second: Option<Pass>,
}

#[derive(Debug)]
struct Pass {
    program: Program,
    layout: Layout,
}

/// Pixels on the device.
#[derive(Clone, Copy)]
pub(super) struct Piece<'a> {
    pub region: RegionArguments<'a>,
    pub pixels: usize,
}

/// For the groups' own copies, or for their queues. All of a context's histograms share it.
#[derive(Default)]
struct Scratch(Option<Buffer<u8>>);

impl Plan {
    pub fn new(
        context: &Context,
        binning: &Binning,
        accumulator: Accumulator,
        walk: Walk,
        values: &Values,
        locators: Arc<Locators>,
    ) -> Result<Self> {
        let (format, target) = (walk.pixel.sample, context.target());
        let problem = Problem { binning, format, accumulator, locators: &locators, values, target };
        let pass = |layout: Layout| {
            let variant = accumulator.define(layout.define(walk.defines(values)));
            let variant = variant.with("METHODS", format_args!("{:#x}", locators.methods));
            context.compile(values, variant).map(|program| Pass { program, layout })
        };
        let (first, second) = problem.layouts();
        Ok(Self { walk, first: pass(first)?, second: second.map(pass).transpose()?, locators })
    }

    pub fn programs(&self) -> impl Iterator<Item = &Program> {
        self.passes().map(|pass| &pass.program)
    }

    fn passes(&self) -> impl Iterator<Item = &Pass> {
        [&self.first].into_iter().chain(&self.second)
    }

    /// # Safety
    /// The piece must have the plan's walk and lie within its arrays, and the contents must have
    /// the plan's binning.
    pub unsafe fn launch(
        &self,
        context: &Context,
        piece: Piece,
        contents: &mut Contents,
    ) -> Result<()> {
        let walkers = |Pass { program, layout }: &Pass| {
            let wanted = self.walk.walkers(program, piece.pixels, layout.slices());
            wanted.min(layout.most_walkers(piece.pixels, context.target()))
        };
        context.with_scratch(|Scratch(scratch)| {
            let scratch_bytes = scratch.as_ref().map_or(0, Buffer::len);
            let queues = self.queues(context, piece.pixels, walkers(&self.first), scratch_bytes);
            let own_bytes = walkers(&self.first) * self.first.layout.own_words() * size_of::<u32>();
            let scratch = context.scratch(scratch, own_bytes + queues.bytes())?;

            for (round, pass) in
                queues.rounds().flat_map(|round| self.passes().map(move |pass| (round, pass)))
            {
                let fill = Fill {
                    region: piece.region,
                    locators: &self.locators,
                    layout: pass.layout.pool,
                    counts: &mut contents.counts,
                    totals: &mut contents.totals,
                    scratch,
                    queues: round,
                    spare_slots: if contents.is_spare_zero {
                        0
                    } else {
                        contents.spare.len() as u32
                    },
                    spare: &mut contents.spare,
                };
                let grid = Grid::Groups(walkers(pass) * pass.layout.slices());
                // SAFETY: the caller vouches for the piece, the locators give no slot outside the
                // binning, and the scratch has just been sized.
                unsafe { pass.program.run(grid, fill) }?;
                contents.is_spare_zero = !contents.spare.is_empty();
            }
            Ok(())
        })
    }

    fn queues(
        &self,
        context: &Context,
        pixels: usize,
        writers: usize,
        scratch_bytes: usize,
    ) -> QueueShape {
        let Some(reader) = &self.second else { return QueueShape::default() };
        let (values, pixel) = (reader.program.values(), self.walk.pixel);
        let tile = self.walk.tile_pixels(values);
        let spare =
            (context.free_bytes() / MEMORY_PARTS).min(context.target().limits.allocation_bytes / 2);
        let traffic = Traffic {
            slices: reader.layout.slices(),
            writers,
            tile_records: tile * if pixel.is_joint { 1 } else { pixel.axes },
            tiles: pixels.div_ceil(tile),
            weight_bits: pixel.weight_bits,
            stage_bytes: self.first.layout.stage_bytes(),
        };
        QueueShape::new(
            traffic,
            scratch_bytes.max(spare as usize).min(values.integer("queue_bytes") as usize),
        )
    }
}
