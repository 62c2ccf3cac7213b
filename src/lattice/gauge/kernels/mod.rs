//! The gauge field's kernels: their registry entries, and their launches.

mod launcher;
mod tiling;

pub(super) use launcher::{Launcher, class};

use crate::registry::headers::{COMPLEX, PREFETCH, REDUCE};
use crate::registry::{Constraint, Kernel, Parameter, Source, Target, embed};

const SU3: Source = embed!("lattice/gauge/su3.cl");
const GAUGE: Source = embed!("lattice/gauge/layout.cl");

const TAGS: &[&str] = &["f32 f64 r12 r18 small medium large"];

/// A pair of sums for each thread.
const SUMS_FIT: Constraint = Constraint {
    parameters: &["max_threads"],
    check: |values, target| target.holds_local(values.threads() * size_of::<[f64; 2]>() as u32),
};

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
        .constraints(&[SUMS_FIT]);

/// Measures the Polyakov loop.
pub static POLYAKOV: Kernel = Kernel::new(
    "gauge_polyakov",
    &[COMPLEX, REDUCE, SU3, GAUGE, embed!("lattice/gauge/polyakov.cl")],
)
.tags(TAGS)
.min_blocks(|_| 0, &[0, 1, 2, 4])
.constraints(&[SUMS_FIT]);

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
.constraints(&[SUMS_FIT]);
