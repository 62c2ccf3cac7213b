//! The gauge field's kernels: their registry entries, and their launches.

mod arguments;
mod launcher;
mod stencil;
mod tiling;

pub(super) use arguments::class;
pub(super) use launcher::Launcher;
pub(super) use stencil::Stage;

use crate::lattice::geometry::DIRECTIONS;
use crate::registry::headers::{COMPLEX, PREFETCH, REDUCE};
use crate::registry::{Constraint, Kernel, Parameter, Source, Target, embed};
use crate::runtime::partials::PAIRS_FIT;

const SU3: Source = embed!("lattice/gauge/su3.cl");
const GAUGE: Source = embed!("lattice/gauge/layout.cl");
const ALGEBRA: Source = embed!("lattice/gauge/algebra.cl");
const STENCIL: Source = embed!("lattice/gauge/stencil.cl");

/// The complex numbers that hold a traceless anti-Hermitian matrix.
const ALGEBRA_ELEMENTS: usize = 4;
/// The clover has a thread for each plane with time in it, and its dual.
const DUAL_PAIRS: usize = 3;

const TAGS: &[&str] = &["f32 f64 r12 r18 small medium large wilson symanzik"];

/// Copies links into and out of a field.
pub static COPY: Kernel =
    Kernel::new("gauge_copy", &[COMPLEX, SU3, GAUGE, embed!("lattice/gauge/copy.cl")])
        .tags(TAGS)
        .min_blocks(|_| 0, &[]);

/// Measures the link trace and the deviation from SU(3).
pub static LINKS: Kernel =
    Kernel::new("gauge_links", &[COMPLEX, REDUCE, SU3, GAUGE, embed!("lattice/gauge/links.cl")])
        .tags(TAGS)
        .min_blocks(|_| 2, &[1, 2, 3, 4, 6, 8])
        .constraints(&[PAIRS_FIT]);

/// Measures the Polyakov loop.
pub static POLYAKOV: Kernel = Kernel::new(
    "gauge_polyakov",
    &[COMPLEX, REDUCE, SU3, GAUGE, embed!("lattice/gauge/polyakov.cl")],
)
.tags(TAGS)
.min_blocks(|_| 0, &[0, 1, 2, 4])
.constraints(&[PAIRS_FIT]);

/// Measures the plaquette.
pub static PLAQUETTE: Kernel = Kernel::new(
    "gauge_plaquette",
    &[COMPLEX, PREFETCH, REDUCE, SU3, GAUGE, embed!("lattice/gauge/plaquette.cl")],
)
.tags(TAGS)
.max_threads(Target::default_threads, &[64, 128, 192, 256, 384, 512])
.min_blocks(|_| 1, &[1, 2, 3, 4, 6])
.parameters(&[
    Parameter::integer(
        "tile_planes",
        "the z planes that a group's threads are spread over",
        [1, 64],
        |_| 2,
        &[1, 2, 3, 4, 6, 8],
    )
    .host_only(),
    Parameter::integer(
        "march",
        "the most time slices that a group goes through",
        [1, 1 << 16],
        |_| 8,
        &[2, 4, 8, 16, 32],
    )
    .host_only(),
    Parameter::integer(
        "column_percent",
        "the tiles that go through time together, as a percentage of the automatic grid",
        [1, 1 << 16],
        |_| 100,
        &[25, 50, 100, 200, 10_000],
    )
    .host_only(),
    Parameter::integer(
        "keep_links",
        "1 keeps a site's links in registers; 0 reads them again for each plane",
        [0, 1],
        |_| 1,
        &[0, 1],
    ),
    Parameter::integer(
        "early_time_link",
        "1 asks for a site's time link while its spatial planes are computed",
        [0, 1],
        |_| 0,
        &[0, 1],
    ),
])
.constraints(&[PAIRS_FIT]);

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
    &[COMPLEX, SU3, GAUGE, ALGEBRA, STENCIL, embed!("lattice/gauge/smooth.cl")],
)
.tags(TAGS)
.max_threads(|target| target.limits.threads.min(128), &[64, 128, 256, 512])
.min_blocks(|_| 1, &[1, 2, 3, 4, 6, 8])
.parameters(&[COLUMN_SITES])
.constraints(&[site_fits::<DIRECTIONS>()]);

/// Measures the action that the flow lowers.
pub static ACTION: Kernel = Kernel::new(
    "gauge_action",
    &[COMPLEX, REDUCE, SU3, GAUGE, STENCIL, embed!("lattice/gauge/action.cl")],
)
.tags(TAGS)
.max_threads(|target| target.limits.threads.min(128), &[64, 128, 256])
.min_blocks(|_| 1, &[1, 2, 3, 4])
.parameters(&[COLUMN_SITES])
.constraints(&[PAIRS_FIT]);

/// Measures the clover energy and charge.
pub static CLOVER: Kernel = Kernel::new(
    "gauge_clover",
    &[COMPLEX, REDUCE, SU3, GAUGE, ALGEBRA, STENCIL, embed!("lattice/gauge/clover.cl")],
)
.tags(TAGS)
.max_threads(|target| target.limits.threads.min(192), &[96, 192, 384])
.min_blocks(|_| 1, &[1, 2, 3, 4, 6, 8])
.parameters(&[COLUMN_SITES])
.constraints(&[
    site_fits::<DUAL_PAIRS>(),
    Constraint {
        parameters: &["max_threads"],
        // Two field strengths and a pair of sums in `f64`, which also bounds `f32`.
        check: |values, target| {
            target.holds_local(
                values.threads() * size_of::<[[f64; 2]; 2 * ALGEBRA_ELEMENTS + 1]>() as u32,
            )
        },
    },
]);
