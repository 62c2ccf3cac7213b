//! The kernels that follow paths: flow, smearing, the action and the clover.

use std::sync::Arc;

use super::common::{GAUGE, TAGS, TWO_SUMS, class_of, defines};
use crate::lattice::field::geometry::{DIRECTIONS, TIME};
use crate::lattice::field::kernels::{COLUMNS, FIELD, SITES, SU3};
use crate::lattice::field::{AsReal, BoxArgument, Columns, Element, Field};
use crate::lattice::gauge::Action;
use crate::lattice::{Real, SiteBox};
use crate::registry::headers::{COMPLEX, REDUCE, WIDE};
use crate::registry::{Constraint, Defines, Grid, Kernel, Parameter, Source, embed};
use crate::runtime::{Arguments, Program, Wide, reduce};
use crate::{Buffer, Result, arguments};

const ALGEBRA: Source = embed!("lattice/gauge/algebra.cl");
const STENCIL: Source = embed!("lattice/gauge/stencil.cl");

/// The complex numbers that hold a traceless anti-Hermitian matrix.
const ALGEBRA_ELEMENTS: usize = 4;
/// The clover has a thread for each plane with time in it, and its dual.
const DUAL_PAIRS: usize = 3;

arguments! {
    struct Smooth<'a, T: Real> {
        links: &'a Field,
        smoothed: &'a mut Field,
        forces: &'a mut Field,
        sites: BoxArgument,
        columns: Columns,
        memory: AsReal<T>,
        step: AsReal<T>,
        weight: AsReal<T>,
        is_last: u32,
    }
}

arguments! {
    struct SliceSums<'a> {
        links: &'a Field,
        sites: BoxArgument,
        columns: Columns,
        partials: &'a mut Buffer<Wide>,
    }
}

const COLUMN_SITES: Parameter = Parameter::integer(
    "column_sites",
    "the sites of a slice that go through time together",
    [1, 1 << 26],
    |_| 8192,
    &[2048, 4096, 8192, 16_384, 1 << 26],
)
.host_only();

/// A group must hold a site, which takes `THREADS` threads.
const fn site_fits<const THREADS: usize>() -> Constraint {
    Constraint {
        parameters: &["max_threads"],
        check: |values, _| match values.threads() as usize >= THREADS {
            true => Ok(()),
            false => Err(format!("a site takes {THREADS} threads")),
        },
    }
}

/// Does a stage of the gradient flow, or a step of stout smearing.
pub static SMOOTH: Kernel = Kernel::new(
    "gauge_smooth",
    &[
        COMPLEX,
        SITES,
        FIELD,
        SU3,
        GAUGE,
        BoxArgument::TYPEDEF,
        Columns::TYPEDEF,
        COLUMNS,
        ALGEBRA,
        STENCIL,
        embed!("lattice/gauge/smooth.cl"),
    ],
)
.arguments(Smooth::<f32>::SIGNATURE)
.tags(TAGS)
.max_threads(|target| target.limits.threads.min(128), &[64, 128, 256, 512])
.min_blocks(|_| 1, &[1, 2, 3, 4, 6, 8])
.parameters(&[COLUMN_SITES])
.constraints(&[site_fits::<DIRECTIONS>()]);

/// Measures the action that the flow lowers.
pub static ACTION: Kernel = Kernel::new(
    "gauge_action",
    &[
        COMPLEX,
        WIDE,
        REDUCE,
        SITES,
        FIELD,
        SU3,
        GAUGE,
        BoxArgument::TYPEDEF,
        Columns::TYPEDEF,
        COLUMNS,
        STENCIL,
        embed!("lattice/gauge/action.cl"),
    ],
)
.arguments(SliceSums::SIGNATURE)
.tags(TAGS)
.max_threads(|target| target.limits.threads.min(128), &[64, 128, 256])
.min_blocks(|_| 1, &[1, 2, 3, 4])
.parameters(&[COLUMN_SITES])
.constraints(&[reduce::FITS]);

/// Measures the clover energy and charge.
pub static CLOVER: Kernel = Kernel::new(
    "gauge_clover",
    &[
        COMPLEX,
        WIDE,
        REDUCE,
        SITES,
        FIELD,
        SU3,
        GAUGE,
        BoxArgument::TYPEDEF,
        Columns::TYPEDEF,
        COLUMNS,
        ALGEBRA,
        STENCIL,
        embed!("lattice/gauge/clover.cl"),
    ],
)
.arguments(SliceSums::SIGNATURE)
.tags(TAGS)
.max_threads(|target| target.limits.threads.min(192), &[96, 192, 384])
.min_blocks(|_| 1, &[1, 2, 3, 4, 6, 8])
.parameters(&[COLUMN_SITES])
.constraints(&[
    site_fits::<DUAL_PAIRS>(),
    Constraint {
        parameters: &["max_threads"],
        // Two field strengths and a sum in `f64`, which also bounds `f32`.
        check: |values, target| {
            target.holds_local(
                values.threads() * size_of::<[[f64; 2]; 2 * ALGEBRA_ELEMENTS + 1]>() as u32,
            )
        },
    },
]);

/// `further` adds to what the links and the action decide.
fn program<T: Real>(
    kernel: &'static Kernel,
    links: &Field,
    action: Option<Action>,
    further: impl FnOnce(Defines) -> Defines,
) -> Result<Arc<Program>> {
    links.context.cached((kernel.name, links.layout, action), || {
        let tag = action.map(|action| action.to_string()).unwrap_or_default();
        let variant = defines::<T>(links)
            .flag("HAS_RECTANGLES", action == Some(Action::Symanzik))
            .with("ALGEBRA_ELEMENTS", ALGEBRA_ELEMENTS)
            .with("DUAL_PAIRS", DUAL_PAIRS);
        links.context.program(kernel, &class_of::<T>(links, &tag), further(variant))
    })
}

fn columns(program: &Program, threads_per_site: usize, sites: SiteBox) -> Columns {
    let (values, slice) = (program.values(), sites.slice_volume());
    let tiles = slice.div_ceil(values.threads() as usize / threads_per_site);
    Columns::new(
        tiles,
        slice.div_ceil(values.integer(COLUMN_SITES.name) as usize),
        sites.size[TIME],
    )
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

/// The memory of the flow and of smearing.
#[derive(Debug)]
pub struct Smoother {
    earlier: Field,
    forces: Field,
}

impl Smoother {
    pub fn new(links: &Field) -> Result<Self> {
        let element = Element {
            numbers: DIRECTIONS * ALGEBRA_ELEMENTS,
            granule: ALGEBRA_ELEMENTS,
            ..links.layout.element
        };
        let forces = Field::allocate(&links.context, links.layout.lattice, element, None, 1)?;
        Ok(Self { earlier: links.allocate_like()?, forces })
    }

    pub fn program<T: Real>(&self, action: Action) -> Result<Arc<Program>> {
        program::<T>(&SMOOTH, &self.earlier, Some(action), |variant| {
            self.forces.define("forces", self.earlier.define("smoothed", variant))
        })
    }

    /// Begins a stage: the links become the earlier ones, and `links` is free for the new.
    pub fn turn_over(&mut self, links: &mut Field) {
        std::mem::swap(&mut self.earlier, links);
    }

    /// Writes the new links of `sites`.
    pub fn run<T: Real>(
        &mut self,
        smoothed: &mut Field,
        stage: &Stage,
        sites: SiteBox,
    ) -> Result<()> {
        sites.check_within(&smoothed.layout.lattice.whole())?;
        if sites.volume() == 0 {
            return Ok(());
        }
        let program = self.program::<T>(stage.action)?;
        let columns = columns(&program, DIRECTIONS, sites);
        let [memory, step, weight] =
            [stage.memory, stage.step, stage.weight].map(|factor| AsReal(T::nearest(factor)));
        let Self { earlier: links, forces } = self;
        let smooth = Smooth {
            links,
            smoothed,
            forces,
            sites: sites.into(),
            columns,
            memory,
            step,
            weight,
            is_last: stage.is_last.into(),
        };
        // SAFETY: the three fields have one lattice, which holds the sites.
        unsafe { program.run(Grid::Groups(columns.tiles()), smooth) }
    }
}

/// For each time slice, 16 times the energy's sum and the charge's.
pub fn clover_sums<T: Real>(links: &Field) -> Result<Vec<f64>> {
    sum_slices(
        &*program::<T>(&CLOVER, links, None, |variant| TWO_SUMS.define(variant))?,
        DUAL_PAIRS,
        links,
    )
}

/// For each time slice, the sums of 3 - Re tr over the plaquettes and over the rectangles.
pub fn action_sums<T: Real>(links: &Field, action: Action) -> Result<Vec<f64>> {
    sum_slices(
        &*program::<T>(&ACTION, links, Some(action), |variant| TWO_SUMS.define(variant))?,
        1,
        links,
    )
}

fn sum_slices(program: &Program, threads_per_site: usize, links: &Field) -> Result<Vec<f64>> {
    let sites = links.layout.lattice.interior();
    let columns = columns(program, threads_per_site, sites);
    let runs = [sites.size[TIME], columns.tiles_per_slice as usize];
    // SAFETY: neighbours are taken within the extents, and each tile has its totals.
    TWO_SUMS.download(&links.context, runs, |partials| unsafe {
        program.run(
            Grid::Groups(columns.tiles()),
            SliceSums { links, sites: sites.into(), columns, partials },
        )
    })
}
