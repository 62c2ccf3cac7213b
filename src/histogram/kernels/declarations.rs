//! The kernels' sources, arguments and parameters.

use super::layout::Layout;
use super::queues::QueueShape;
use super::tables::{AxisLocator, Locators};
use super::walk::{Pixels, Shape};
use crate::registry::{Constraint, Kernel, Kind, Parameter, Source, embed, headers};
use crate::runtime::Arguments;
use crate::{Buffer, arguments};

const WARP: Source = embed!("common/warp.cl");
const SAMPLE: Source = embed!("histogram/sample.cl");
const WALK: Source = embed!("histogram/walk.cl");
const LOCATE: Source = embed!("histogram/locate.cl");
const VOTES: Source = embed!("histogram/votes.cl");
const QUEUE: Source = embed!("histogram/queue.cl");

/// A kernel that counts in cells, with its further sources.
macro_rules! with_cells {
    ($name:literal, $($source:expr),+) => {
        Kernel::new(
            $name,
            &[
                headers::ATOMICS,
                WARP,
                Layout::TYPEDEF,
                SAMPLE,
                embed!("histogram/pool.cl"),
                embed!("histogram/terms.cl"),
                embed!("histogram/totals.cl"),
                embed!("histogram/survey.cl"),
                embed!("histogram/cells.cl"),
                embed!("histogram/window.cl"),
                embed!("histogram/plain.cl"),
                $($source),+
            ],
        )
        .tags(TAGS)
        .constraints(&[Constraint {
            parameters: &["shared_bytes"],
            check: |values, target| target.holds_local(values.integer("shared_bytes")),
        }])
    };
}

const SAMPLE_TAGS: &str = "u8 i8 u16 i16 u32 i32 u64 i64 f16 bf16 f32 f64";
const TAGS: &[&str] = &[
    SAMPLE_TAGS,
    "even range single multi joint weighted unweighted mean varied small medium large",
    "bins-1k bins-4k bins-16k bins-128k bins-more",
];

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
)
.host_only();

const MAX_GRID_SIZE: Parameter =
    Parameter::integer("max_grid_size", "the most groups in a launch", [1, 1 << 16], |_| 2048, &[])
        .host_only();

const SHARED_BYTES: Parameter = Parameter::integer(
    "shared_bytes",
    "a group's local memory; it takes more only if one copy needs that",
    [4 << 10, 1 << 24],
    |target| target.limits.local_bytes.min(16 << 10),
    &[8 << 10, 16 << 10, 34 << 10, 48 << 10, 64 << 10, 98 << 10, 160 << 10],
)
.host_only();

arguments! {
    /// Where a launch adds up, and its memory for that.
    pub(super) struct Destination<'a> {
        pub counts: &'a mut Buffer<u64>,
        pub totals: &'a mut Buffer<u64>,
        pub sets: u32,
        pub first_set: u32,
        pub layout: Layout,
        /// For pools in global memory, or for queues.
        pub scratch: &'a mut Buffer<u8>,
    }
}

arguments! {
    pub(super) struct Fill<'a> {
        pub pixels: &'a Pixels<'a>,
        pub locators: &'a Locators,
        pub destination: Destination<'a>,
        pub spare: &'a mut Buffer<u64>,
        pub spare_slots: u32,
    }
}

/// Adds samples to a histogram whose slots fit local memory, at once or in a few slices. Its values
/// also decide where that ends, and [`SCATTER`] takes over.
pub static FILL: Kernel = with_cells!(
    "histogram_fill",
    Shape::TYPEDEF,
    AxisLocator::TYPEDEF,
    WALK,
    LOCATE,
    VOTES,
    embed!("histogram/fill.cl")
)
.arguments(Fill::SIGNATURE)
.parameters(&[
    ITEMS_PER_THREAD,
    WALK_ORDER,
    MAX_GRID_SIZE,
    SHARED_BYTES,
    Parameter::integer(
        "shared_histograms",
        "the most copies of the histogram in a group's local memory",
        [1, 64],
        |_| 32,
        &[1, 2, 4, 8, 16, 32],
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
        "max_weights",
        "the most of a sample's weights in one launch",
        [1, 8],
        |_| 4,
        &[2, 3, 4, 5],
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
        "wide_positions",
        "1 locates f32 samples among very many even bins with doubles, which saves most checks",
        [0, 1],
        |target| (target.kind != Kind::Gpu).into(),
        &[0, 1],
    )
    .host_only(),
]);

arguments! {
    pub(super) struct Scatter<'a> {
        pub pixels: &'a Pixels<'a>,
        pub locators: &'a Locators,
        pub destination: Destination<'a>,
        pub queues: QueueShape,
    }
}

/// Adds samples to a histogram of very many slots: the frequent ones in local memory, and the rest in
/// global memory or through queues.
pub static SCATTER: Kernel = with_cells!(
    "histogram_scatter",
    Shape::TYPEDEF,
    AxisLocator::TYPEDEF,
    QueueShape::TYPEDEF,
    WALK,
    LOCATE,
    VOTES,
    QUEUE,
    embed!("histogram/stage.cl"),
    embed!("histogram/scatter.cl")
)
.arguments(Scatter::SIGNATURE)
.parameters(&[ITEMS_PER_THREAD, MAX_GRID_SIZE, SHARED_BYTES]);

arguments! {
    pub(super) struct Dequeue<'a> {
        pub destination: Destination<'a>,
        pub queues: QueueShape,
    }
}

/// Counts the samples that [`SCATTER`] has queued, slice by slice.
pub static DEQUEUE: Kernel = with_cells!(
    "histogram_dequeue",
    headers::PREFETCH,
    QueueShape::TYPEDEF,
    QUEUE,
    embed!("histogram/dequeue.cl")
)
.arguments(Dequeue::SIGNATURE)
.parameters(&[SHARED_BYTES]);

arguments! {
    pub(super) struct Extents<'a> {
        pub pixels: &'a Pixels<'a>,
        pub extents: &'a mut Buffer<i64>,
    }
}

/// Finds the least and the greatest finite sample.
pub static EXTENT: Kernel = Kernel::new(
    "histogram_extent",
    &[WARP, Shape::TYPEDEF, SAMPLE, WALK, embed!("histogram/extent.cl")],
)
.arguments(Extents::SIGNATURE)
.tags(&[SAMPLE_TAGS])
.parameters(&[ITEMS_PER_THREAD, WALK_ORDER, MAX_GRID_SIZE])
.constraints(&[Constraint {
    parameters: &["max_threads"],
    check: |values, target| target.holds_local(values.threads() * size_of::<[i64; 2]>() as u32),
}]);
