//! The programs that fill one form of histogram, and their launches for one piece of input.

use std::sync::Arc;

use super::declarations::{DEQUEUE, Dequeue, Destination, Fill, SCATTER, Scatter};
use super::layout::{Pool, Problem};
use super::queues::{DEALT_SLOTS, QueueShape, Traffic};
use super::tables::Locators;
use super::terms::Terms;
use super::walk::{Array, Walk, is_contiguous};
use crate::histogram::Region;
use crate::histogram::binning::Binning;
use crate::histogram::tallies::Tallies;
use crate::registry::{Class, Defines, Grid, Values};
use crate::runtime::Program;
use crate::{Buffer, Context, Result};

/// The queues stay with the context, so they take at most one part in this many of its free memory.
const MEMORY_PARTS: u64 = 8;

/// What a launch reads. Its columns are those of the axes, any mask, any values, and the weights.
#[derive(Clone, Debug)]
pub(super) struct Form {
    pub walk: Walk,
    pub has_mask: bool,
    pub terms: Terms,
}

#[derive(Debug)]
pub(super) struct Plan {
    pub form: Form,
    locators: Arc<Locators>,
    /// The pass that reads the samples.
    first: Pass,
    route: Route,
}

/// The kernels that take samples to their bins.
#[derive(Debug)]
enum Route {
    Fill,
    Scatter,
    /// `histogram_scatter`, and then `histogram_dequeue` as the reader.
    Queues {
        reader: Pass,
        most_bytes: usize,
    },
}

#[derive(Debug)]
struct Pass {
    program: Program,
    pool: Pool,
}

/// For the groups' pools, or for their queues. All of a context's histograms share it.
#[derive(Default)]
struct Scratch(Option<Buffer<u8>>);

/// One piece of input, and the set that its first weight adds to.
#[derive(Clone, Copy)]
pub(super) struct Piece<'a> {
    pub arrays: &'a [Array<'a>],
    pub region: Region,
    pub first_set: usize,
}

impl Plan {
    /// `values` are those of `histogram_fill` for `class`.
    pub fn new(
        context: &Context,
        binning: &Binning,
        form: Form,
        (class, values): (&Class, &Values),
        locators: Arc<Locators>,
    ) -> Result<Self> {
        let Form { walk, has_mask, terms } = &form;
        let is_bytes = matches!(walk.formats[..], [format] if format.bits == 8);
        let problem = Problem {
            binning,
            terms: *terms,
            is_bytes,
            locators: &locators,
            target: context.target(),
        };
        let pass = |values: &Values, pool: Pool, variant: Defines| {
            context.compile(values, pool.define(variant)).map(|program| Pass { program, pool })
        };
        let reading = |values: &Values, is_contiguous| {
            let mask_field = binning.columns();
            let value_field = mask_field + usize::from(*has_mask);
            let weight_field = value_field + usize::from(terms.value.is_some());
            // A field that is not there is never read, but must be within the pixel.
            let within = |field: usize| field.min(walk.formats.len() - 1);
            (locators.define(walk.defines(values, is_contiguous)))
                .flag("HAS_MASK", *has_mask)
                .with("MASK_FIELD", within(mask_field))
                .with("VALUE_FIELD", within(value_field))
                .with("WEIGHT_FIELD", within(weight_field))
        };

        let queue_bytes = values.integer("queue_bytes") as usize;
        let queueing = || -> Result<_> {
            if queue_bytes == 0 {
                return Ok(None);
            }
            let reader = context.values(&DEQUEUE, class)?;
            Ok(problem
                .slicing(&context.values(&SCATTER, class)?, &reader)
                .map(|slicing| (reader, slicing)))
        };
        if let Some(pool) = problem.fill(values, || queueing().is_ok_and(|own| own.is_some())) {
            // Votes must come from the group's own samples.
            let first =
                pass(values, pool, reading(values, is_contiguous(values) || pool.is_allotted))?;
            return Ok(Self { form, locators, first, route: Route::Fill });
        }
        let (writer, queueing) = (context.values(&SCATTER, class)?, queueing()?);
        let queues = |variant: Defines| {
            (variant.flag("QUEUED", queueing.is_some()).with("DEALT_SLOTS", DEALT_SLOTS))
                .with("RECORD_BITS", 8 * terms.record_bytes().unwrap_or(size_of::<u16>()))
        };
        let pool = problem.scatter(&writer, queueing.as_ref().map_or(0, |own| own.1.slices));
        let first = pass(&writer, pool, queues(reading(&writer, true)))?;
        let reader = queueing.as_ref().map(|(values, slicing)| {
            pass(values, problem.dequeue(values, *slicing), queues(Defines::new()))
        });
        let queued = |reader| Route::Queues { reader, most_bytes: queue_bytes };
        let route = reader.transpose()?.map_or(Route::Scatter, queued);
        Ok(Self { form, locators, first, route })
    }

    pub fn programs(&self) -> impl Iterator<Item = &Program> {
        [Some(&self.first), self.reader()].into_iter().flatten().map(|pass| &pass.program)
    }

    fn reader(&self) -> Option<&Pass> {
        if let Route::Queues { reader, .. } = &self.route { Some(reader) } else { None }
    }

    /// The pixels that a group takes at a time.
    pub fn tile_pixels(&self) -> usize {
        self.form.walk.tile_pixels(self.first.program.values())
    }

    /// # Safety
    /// The piece must have the plan's walk and lie within its arrays. The tallies must have the plan's
    /// binning and totals, and its sets from the piece's first on.
    pub unsafe fn launch(
        &self,
        context: &Context,
        piece: Piece,
        tallies: &mut Tallies,
    ) -> Result<()> {
        context.with_scratch(|Scratch(scratch)| {
            let scratch = context.scratch(scratch, 0)?;
            // SAFETY: as the caller promises.
            unsafe {
                match self.route {
                    Route::Fill => self.fill(context, piece, tallies, scratch),
                    _ => self.scatter(context, piece, tallies, scratch),
                }
            }
        })
    }

    /// # Safety
    /// As [`Self::launch`].
    unsafe fn fill(
        &self,
        context: &Context,
        piece: Piece,
        tallies: &mut Tallies,
        scratch: &mut Buffer<u8>,
    ) -> Result<()> {
        let (Pass { program, pool }, walk) = (&self.first, &self.form.walk);
        let (pixels, slices) = (piece.region.pixels(), pool.layout.slices as usize);
        let walkers =
            walk.walkers(program, pixels, slices).min(pool.most_walkers(pixels, context.target()));
        let spare_slots = if tallies.is_spare_zero { 0 } else { tallies.spare.len() as u32 };
        let (destination, spare) =
            self.first.destination(piece, tallies, scratch.reserve(walkers * pool.global_bytes())?);
        let pixels = &walk.pixels(piece.arrays, piece.region);
        let fill = Fill { pixels, locators: &self.locators, destination, spare, spare_slots };
        // SAFETY: the caller vouches for the piece, the locators give no slot outside the binning, and
        // the scratch has just been sized.
        unsafe { program.run(Grid::Groups(walkers * slices), fill) }?;
        tallies.is_spare_zero = !tallies.spare.is_empty();
        Ok(())
    }

    /// # Safety
    /// As [`Self::launch`].
    unsafe fn scatter(
        &self,
        context: &Context,
        piece: Piece,
        tallies: &mut Tallies,
        scratch: &mut Buffer<u8>,
    ) -> Result<()> {
        let (Pass { program, .. }, walk) = (&self.first, &self.form.walk);
        let traffic = self.traffic(context, scratch.len());
        let round =
            traffic.map_or(usize::MAX, |traffic| traffic.round_pixels(piece.region.pixels()));
        for region in piece.region.split(round.min(piece.region.span(walk.channels)), walk.channels)
        {
            let writers = walk.walkers(program, region.pixels(), 1);
            let queues = traffic
                .map_or_default(|traffic| QueueShape::new(traffic, region.pixels(), writers));
            let (destination, _) =
                self.first.destination(piece, tallies, scratch.reserve(queues.bytes())?);
            let pixels = &walk.pixels(piece.arrays, region);
            // SAFETY: as in `fill`.
            unsafe {
                program.run(
                    Grid::Groups(writers),
                    Scatter { pixels, locators: &self.locators, destination, queues },
                )
            }?;
            if let Some(reader) = self.reader() {
                let slices = reader.pool.layout.slices as usize;
                let readers = (reader.program.groups(Grid::Automatic) / slices).clamp(1, writers);
                let (destination, _) = reader.destination(piece, tallies, scratch);
                // SAFETY: the queues have just been written, with cells of these slices.
                unsafe {
                    reader
                        .program
                        .run(Grid::Groups(readers * slices), Dequeue { destination, queues })
                }?;
            }
        }
        Ok(())
    }

    fn traffic(&self, context: &Context, scratch_bytes: usize) -> Option<Traffic> {
        let Route::Queues { reader, most_bytes } = &self.route else { return None };
        let spare =
            (context.free_bytes() / MEMORY_PARTS).min(context.target().limits.allocation_bytes / 2);
        Some(Traffic {
            slices: reader.pool.layout.slices as usize,
            record_bytes: self.form.terms.record_bytes()?,
            pixel_records: if self.form.walk.channels > 1 { self.locators.axes.len() } else { 1 },
            tile_pixels: self.tile_pixels(),
            stage_bytes: self.first.pool.stage_bytes(),
            room: scratch_bytes.max(spare as usize).min(*most_bytes),
        })
    }
}

impl Pass {
    /// Also gives the spare counts.
    fn destination<'a>(
        &self,
        piece: Piece,
        tallies: &'a mut Tallies,
        scratch: &'a mut Buffer<u8>,
    ) -> (Destination<'a>, &'a mut Buffer<u64>) {
        let Tallies { counts, totals, sets, spare, .. } = tallies;
        let (sets, first_set) = (*sets as u32, piece.first_set as u32);
        (Destination { counts, totals, sets, first_set, layout: self.pool.layout, scratch }, spare)
    }
}
