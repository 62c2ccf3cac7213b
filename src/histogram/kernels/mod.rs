//! The histogram kernels: their registry entries, and their launches.

mod extent;
mod fill;
mod layout;
mod plan;
mod queues;
mod tables;
mod verify;
mod walk;

pub(super) use extent::extent;
pub(super) use fill::{Filler, class};

use self::layout::Pool;
use self::plan::Fill;
use self::queues::QueueShape;
use self::tables::AxisLocator;
use self::walk::{RegionArguments, Shape};
use crate::Buffer;
use crate::registry::{Constraint, Kernel, Kind, Parameter, Source, embed, headers};
use crate::runtime::Arguments;

const SAMPLE: Source = embed!("histogram/sample.cl");
const WALK: Source = embed!("histogram/walk.cl");

const SAMPLE_TAGS: &str = "u8 i8 u16 i16 u32 i32 u64 i64 f16 bf16 f32 f64";

const ITEMS_PER_THREAD: Parameter = Parameter::integer(
    "items_per_thread",
    "16-byte loads that a thread has in flight",
    [1, 16],
    |_| 2,
    &[1, 2, 3, 4, 6, 8],
)
.host_only();

const WALK_ORDER: Parameter = Parameter::text(
    "walk",
    "whether groups take turns over the input, or each takes one stretch of it",
    &["interleaved", "contiguous"],
);

const MAX_GRID_SIZE: Parameter =
    Parameter::integer("max_grid_size", "the most groups in a launch", [1, 1 << 16], |_| 2048, &[])
        .host_only();

/// Adds samples to a histogram of any form.
pub static FILL: Kernel = Kernel::new(
    "histogram_fill",
    &[
        headers::ATOMICS,
        headers::PREFETCH,
        Shape::TYPEDEF,
        AxisLocator::TYPEDEF,
        Pool::TYPEDEF,
        QueueShape::TYPEDEF,
        SAMPLE,
        WALK,
        embed!("histogram/locate.cl"),
        embed!("histogram/sums.cl"),
        embed!("histogram/window.cl"),
        embed!("histogram/queue.cl"),
        embed!("histogram/cells.cl"),
        embed!("histogram/votes.cl"),
        embed!("histogram/fill.cl"),
    ],
)
.arguments(Fill::SIGNATURE)
.tags(&[
    SAMPLE_TAGS,
    "even range single multi joint weighted unweighted small medium large",
    "bins-1k bins-4k bins-16k bins-128k bins-more",
])
.parameters(&[
    ITEMS_PER_THREAD,
    WALK_ORDER,
    MAX_GRID_SIZE,
    Parameter::integer(
        "shared_histograms",
        "the most copies of the histogram in a group's local memory",
        [1, 64],
        |_| 32,
        &[1, 2, 4, 8, 16, 32],
    )
    .host_only(),
    Parameter::integer(
        "shared_bytes",
        "a group's local memory; it takes more only if one copy needs that",
        [4 << 10, 1 << 24],
        |target| target.limits.local_bytes.min(16 << 10),
        &[8 << 10, 16 << 10, 34 << 10, 48 << 10, 64 << 10, 98 << 10, 160 << 10],
    )
    .host_only(),
    Parameter::integer(
        "shared_max_bins",
        "above this many bins, only the most frequent are counted in local memory",
        [0, u32::MAX],
        |_| 1 << 20,
        &[],
    )
    .host_only(),
    Parameter::integer(
        "max_slices",
        "the most passes over the input for bins that do not fit local memory at once",
        [1, 64],
        |_| 4,
        &[1, 2, 3, 4, 8, 16],
    )
    .host_only(),
    Parameter::integer(
        "queue_bytes",
        "global memory that sorts the samples by slice, beyond `max_slices`; 0 for none",
        [0, 1 << 31],
        |_| 0,
        &[0, 1 << 30],
    )
    .host_only(),
    Parameter::integer(
        "spare_cell",
        "1 counts the samples of other slices in a spare cell; 0 branches round them",
        [0, 1],
        |_| 0,
        &[0, 1],
    ),
    Parameter::integer(
        "local_checks",
        "1 checks samples near even edges in local memory, where those fit; 0 in global memory",
        [0, 1],
        |target| (target.kind == Kind::Gpu).into(),
        &[0, 1],
    )
    .host_only(),
    Parameter::integer(
        "fixed_point",
        "1 sums weights of the usual size as integers, which local memory adds in one step",
        [0, 1],
        |target| (target.kind == Kind::Gpu).into(),
        &[0, 1],
    )
    .host_only(),
    Parameter::integer(
        "wide_positions",
        "1 locates f32 samples among very many even bins with doubles, which saves most checks",
        [0, 1],
        |target| (target.kind != Kind::Gpu).into(),
        &[0, 1],
    )
    .host_only(),
    Parameter::integer(
        "guide_density",
        "cells per bin in the table that shortens the search among uneven edges",
        [1, 16],
        |_| 2,
        &[1, 2, 4, 8],
    )
    .host_only(),
])
.constraints(&[Constraint {
    parameters: &["shared_bytes"],
    check: |values, target| target.holds_local(values.integer("shared_bytes")),
}]);

crate::arguments! {
    struct ExtentArguments<'a> {
        region: RegionArguments<'a>,
        extents: &'a mut Buffer<i64>,
    }
}

/// Finds the least and the greatest finite sample.
pub static EXTENT: Kernel =
    Kernel::new("histogram_extent", &[Shape::TYPEDEF, SAMPLE, WALK, embed!("histogram/extent.cl")])
        .arguments(ExtentArguments::SIGNATURE)
        .tags(&[SAMPLE_TAGS])
        .parameters(&[ITEMS_PER_THREAD, WALK_ORDER, MAX_GRID_SIZE])
        .constraints(&[Constraint {
            parameters: &["max_threads"],
            check: |values, target| {
                target.holds_local(values.threads() * size_of::<[i64; 2]>() as u32)
            },
        }]);
