//! The launches of the kernels that follow paths: flow, smearing, the action and the clover.

use bytemuck::{Pod, Zeroable};
use num_complex::Complex;

use super::arguments::{SlabArgument, compile};
use super::{ACTION, ALGEBRA_ELEMENTS, CLOVER, DUAL_PAIRS, SMOOTH};
use crate::Result;
use crate::lattice::gauge::Action;
use crate::lattice::gauge::slabs::{Part, Slabs};
use crate::lattice::geometry::{DIRECTIONS, TIME};
use crate::lattice::{Real, SiteBox};
use crate::registry::{Defines, Grid, Kernel};
use crate::runtime::{Arg, Buffer, Kept, Partials, Program};

/// The kernels' `Algebra`.
type Force<T> = [Complex<T>; ALGEBRA_ELEMENTS];

/// The kernels' `Tiles`.
#[repr(C)]
#[derive(Clone, Copy, Pod, Zeroable)]
struct Tiles {
    per_slice: u32,
    per_column: u32,
}

impl Tiles {
    fn new(program: &Program, threads_per_site: usize, sites: SiteBox) -> Self {
        let tile = program.values().threads() as usize / threads_per_site;
        let per_slice = sites.slice_volume().div_ceil(tile);
        let columns =
            sites.slice_volume().div_ceil(program.values().integer("column_sites") as usize);
        Self { per_slice: per_slice as u32, per_column: per_slice.div_ceil(columns) as u32 }
    }
}

/// Launches a kernel with `STENCIL_ARGUMENTS` on a part of a box of `slabs`.
///
/// # Safety
/// `tiles` must be the kernel's for the box, and `further` its other arguments.
unsafe fn launch<T: Real>(
    program: &Program,
    slabs: &Slabs<T>,
    part: &Part,
    tiles: Tiles,
    further: &[Arg],
) -> Result<()> {
    let (first, slices) = (slabs.first_slice(part.slab), slabs.lattice.whole().size[TIME]);
    let end = first + slabs.slices_in(part.slab);
    let beyond = [first + 2 * slices - 2, first + slices - 1, end, end + 1]
        .map(|t| slabs.locate(t % slices));
    let numbers = beyond.each_ref().map(|(_, rows)| (rows.start / slabs.slice_rows) as u32);
    let slab = SlabArgument::new(slabs, part);
    let mut args =
        vec![Arg::input(&slabs.buffers[part.slab]), Arg::value(&slab), Arg::value(&tiles)];
    args.extend(beyond.iter().map(|&(slab, _)| Arg::input(&slabs.buffers[slab])));
    args.extend([Arg::value(&numbers)].iter().chain(further));
    // SAFETY: neighbours are taken within the extents, and the caller vouches for the rest.
    unsafe { program.launch(Grid::Groups(tiles.per_slice as usize * part.sites.size[TIME]), &args) }
}

/// X ← `memory` X + `step` Z(U), then U ← exp(`weight` X) U.
#[derive(Clone, Copy, Debug)]
pub struct Stage {
    pub action: Action,
    pub memory: f64,
    pub step: f64,
    pub weight: f64,
    /// Until the last stage, links have two rows and the force is kept.
    pub is_last: bool,
}

/// The programs and the memory of the flow and of smearing.
#[derive(Debug, Default)]
pub struct Smoother<T> {
    /// By action.
    programs: [Kept<Program>; 2],
    earlier: Option<Slabs<T>>,
    /// By slab.
    forces: Vec<Buffer<Force<T>>>,
}

fn for_action<'a, T: Real>(
    kernel: &'static Kernel,
    programs: &'a mut [Kept<Program>; 2],
    slabs: &Slabs<T>,
    action: Action,
) -> Result<&'a mut Program> {
    programs[action as usize].get(&slabs.context, || {
        let variant = Defines::new().flag("HAS_RECTANGLES", action == Action::Symanzik);
        compile(kernel, slabs, &action.to_string(), variant)
    })
}

impl<T: Real> Smoother<T> {
    /// Compiles and allocates what `stages` need.
    pub fn prepare(&mut self, slabs: &Slabs<T>, stages: &[Stage]) -> Result<()> {
        let Slabs { context, lattice, storage, buffers, .. } = slabs;
        for_action(&SMOOTH, &mut self.programs, slabs, stages[0].action)?;
        if self.earlier.is_none() {
            self.earlier = Some(Slabs::allocate(context, *lattice, *storage)?);
        }
        self.forces.resize_with(buffers.len(), || context.empty());
        for (forces, links) in self.forces.iter_mut().zip(buffers).filter(|_| stages.len() > 1) {
            forces.reserve(links.len() / storage.rows())?;
        }
        Ok(())
    }

    /// Begins a stage: the links become the earlier ones, and `slabs` is free for the new.
    pub fn turn_over(&mut self, slabs: &mut Slabs<T>) {
        self.earlier.iter_mut().for_each(|earlier| std::mem::swap(earlier, slabs));
    }

    /// Writes the new links of `boxes`, for a stage that has been prepared.
    pub fn run(&mut self, slabs: &mut Slabs<T>, stage: &Stage, boxes: &[SiteBox]) -> Result<()> {
        let Some(earlier) = &self.earlier else { return Ok(()) };
        let program = for_action(&SMOOTH, &mut self.programs, slabs, stage.action)?;
        let (factors, is_last) =
            ([stage.memory, stage.step, stage.weight].map(T::nearest), u32::from(stage.is_last));
        for &sites in boxes.iter().filter(|sites| sites.volume() > 0) {
            for part in earlier.parts(sites) {
                let args = [
                    Arg::output(&mut slabs.buffers[part.slab]),
                    Arg::output(&mut self.forces[part.slab]),
                    Arg::array(&factors),
                    Arg::value(&is_last),
                ];
                // SAFETY: both fields have the same slabs, and forces unless the stage needs none.
                unsafe {
                    launch(program, earlier, &part, Tiles::new(program, DIRECTIONS, sites), &args)
                }?;
            }
        }
        Ok(())
    }
}

/// The programs and the memory of the kernels that give a pair of sums for each time slice.
#[derive(Debug, Default)]
pub struct SliceSums {
    clover: Kept<Program>,
    /// By action.
    actions: [Kept<Program>; 2],
    partials: Partials,
}

impl SliceSums {
    pub fn clover<T: Real>(&mut self, slabs: &Slabs<T>) -> Result<Vec<[f64; 2]>> {
        let program = self.clover.get(&slabs.context, || {
            compile(&CLOVER, slabs, "", Defines::new().with("DUAL_PAIRS", DUAL_PAIRS))
        })?;
        sum_slices(program, DUAL_PAIRS, slabs, &mut self.partials)
    }

    pub fn action<T: Real>(&mut self, slabs: &Slabs<T>, action: Action) -> Result<Vec<[f64; 2]>> {
        let program = for_action(&ACTION, &mut self.actions, slabs, action)?;
        sum_slices(program, 1, slabs, &mut self.partials)
    }
}

fn sum_slices<T: Real>(
    program: &Program,
    threads_per_site: usize,
    slabs: &Slabs<T>,
    partials: &mut Partials,
) -> Result<Vec<[f64; 2]>> {
    let interior = slabs.lattice.interior();
    let tiles = Tiles::new(program, threads_per_site, interior);
    let per_slice = tiles.per_slice as usize;
    let results = partials.reserve(&slabs.context, per_slice * interior.size[TIME])?;
    for part in slabs.parts(interior) {
        let first_result = (part.first / interior.slice_volume() * per_slice) as u32;
        let further = [Arg::output(results), Arg::value(&first_result)];
        // SAFETY: there is a result for each tile.
        unsafe { launch(program, slabs, &part, tiles, &further) }?;
    }
    partials.total_runs(&slabs.context, per_slice)
}
