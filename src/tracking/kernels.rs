//! The tracker's kernels, and the header for your own.

use const_format::concatcp;

use super::arguments::{
    Bin, Candidate, Clean, Fit, Follow, Gather, Join, Kinks, Leg, Load, Loops, Neighbours, Piece,
    Report, Seed, Seeds, Select, Sort, Split, Starts, WithData, WithPieces,
};
use super::events::{EDGE_TOLERANCE, EventCounts, FRAME_PARTS, LogSum};
use super::header::CELLS_PER_HIT;
pub use super::header::DATA;
use super::maps::MapShape;
use super::tracks::PackedState;
use super::{Cluster, Cuts, Round, Track, TrackingData};
use crate::Result;
use crate::registry::{Class, Defines, Grid, Kernel, Kind, Parameter, Source, Value, embed};
use crate::runtime::{Argument, Arguments};

const EVENT: Source = Source {
    text: concatcp!(LogSum::TYPEDEF.text, EventCounts::TYPEDEF.text),
    ..EventCounts::TYPEDEF
};
const EVENTS: Source = embed!("tracking/events.cl");
const CLUSTERS: Source = embed!("tracking/grid/clusters.cl");
const CUTS: Source = Cuts::TYPEDEF;
const KALMAN: Source = embed!("tracking/kalman.cl");
const CANDIDATE: Source = embed!("tracking/candidate.cl");
const SEEDING: Source = embed!("tracking/find/seeding.cl");
const MAPS: Source = embed!("tracking/finish/maps.cl");
const PIECE: Source = embed!("tracking/finish/piece.cl");

/// The bits of a hit's weight that hold a candidate's index.
pub(super) const INDEX_BITS: u32 = 24;

/// A candidate's hits are read this many at a time.
pub(super) const BUNDLE: usize = 8;

/// A leg of a loop is compared with those in two boxes along each of four coordinates.
pub(super) const BOXES: usize = 16;

/// The launches of [`LOOPS`].
#[derive(Clone, Copy)]
pub(super) enum LoopPass {
    Enter,
    Compare,
    Mark,
}

/// No GPU runs more threads in lock step.
const WIDEST_SPREAD: usize = 64;

/// Launches one of these kernels for each of `items`.
///
/// # Safety
/// The buffers of `further` must have the room that the kernel needs.
pub(super) unsafe fn launch<A: Argument>(
    kernel: &'static Kernel,
    data: &mut TrackingData,
    items: usize,
    further: A,
) -> Result<()> {
    let context = &data.context;
    let program =
        context.cached(kernel.name, || context.program(kernel, &Class::default(), defines()))?;
    let value = |parameter: Parameter| match program.values().get(parameter.name) {
        Some(&Value::Integer(value)) => Some(value as usize),
        _ => None,
    };
    let items = items.div_ceil(value(RUN_LENGTH).unwrap_or(1));
    let threads = value(SPREAD_THREADS).unwrap_or(0) * context.target().compute_units as usize;
    let spread = (threads / items.max(1)).clamp(1, WIDEST_SPREAD).ilog2();
    // SAFETY: the data's buffers hold what its counts say, and the caller vouches for the rest.
    unsafe {
        program.run(Grid::Items(items << spread), WithData { data: data.spread(spread), further })
    }
}

fn defines() -> Defines {
    Defines::new()
        .with("FARTHEST", format!("{:?}f", Cluster::FARTHEST))
        .with("CELLS_PER_HIT", CELLS_PER_HIT)
        .with("INDEX_BITS", INDEX_BITS)
        .with("BUNDLE", BUNDLE)
        .with("EDGE_TOLERANCE", format!("{EDGE_TOLERANCE:?}f"))
        .with("FRAME_PARTS", FRAME_PARTS)
        .with("SEED_BYTES", size_of::<Seed>())
        .with("CANDIDATE_BYTES", size_of::<Candidate>())
        .with("PIECE_BYTES", size_of::<Piece>())
        .with("BOXES", BOXES)
        .with("ENTER", LoopPass::Enter as u32)
        .with("COMPARE", LoopPass::Compare as u32)
        .with("MARK", LoopPass::Mark as u32)
        .with("LEG_BYTES", size_of::<Leg>())
}

/// A kernel with a thread for each cluster, hit or row.
const fn by_hit<A: Argument>(name: &'static str, sources: &'static [Source]) -> Kernel {
    Kernel::new(name, sources)
        .arguments(WithData::<A>::SIGNATURE)
        .max_threads(|target| target.limits.threads.min(256), &[64, 128, 256, 512])
        .min_blocks(|_| 0, &[])
}

const SPREAD_THREADS: Parameter = Parameter::integer(
    "spread_threads",
    "the threads per compute unit that few tracks are spread over, so that fewer run in lock step",
    [0, 1 << 16],
    |target| if target.kind == Kind::Gpu { 512 } else { 0 },
    &[0, 256, 512, 1024, 2048],
)
.host_only();

/// A kernel with a thread for each seed or track. Small groups spread a few over the whole device.
const fn by_track<A: Argument>(name: &'static str, sources: &'static [Source]) -> Kernel {
    Kernel::new(name, sources)
        .arguments(WithData::<A>::SIGNATURE)
        .max_threads(|target| target.limits.threads.min(64), &[32, 64, 128, 256])
        .min_blocks(|_| 0, &[0, 8, 12, 16])
        .parameters(&[SPREAD_THREADS])
}

const RUN_LENGTH: Parameter = Parameter::integer(
    "run_length",
    "the consecutive clusters that a thread takes",
    [1, 1024],
    |_| 8,
    &[4, 8, 16, 32],
);

/// Counts the clusters of each row.
pub static TALLY: Kernel = by_hit::<Load>(
    "track_tally",
    &[DATA, EVENT, EVENTS, Cluster::TYPEDEF, CLUSTERS, embed!("tracking/grid/tally.cl")],
)
.parameters(&[RUN_LENGTH]);
/// Lays a grid over each row.
pub static ROWS: Kernel = by_hit::<Load>(
    "track_rows",
    &[DATA, EVENT, EVENTS, Cluster::TYPEDEF, CLUSTERS, embed!("tracking/grid/rows.cl")],
);
/// Counts the clusters of each cell, and puts them there.
pub static BIN: Kernel = by_hit::<Bin>(
    "track_bin",
    &[DATA, EVENT, EVENTS, Cluster::TYPEDEF, CLUSTERS, embed!("tracking/grid/bin.cl")],
);
/// Orders the hits of each cell.
pub static SORT: Kernel = by_hit::<Sort>(
    "track_sort",
    &[DATA, EVENT, EVENTS, Cluster::TYPEDEF, CLUSTERS, embed!("tracking/grid/sort.cl")],
);

/// Links hits to their neighbours.
pub static NEIGHBOURS: Kernel = by_hit::<Neighbours>(
    "track_neighbours",
    &[DATA, CUTS, Round::TYPEDEF, embed!("tracking/find/neighbours.cl")],
);
/// Removes links that are not returned.
pub static CLEAN: Kernel =
    by_hit::<Clean>("track_clean", &[DATA, embed!("tracking/find/clean.cl")]);
/// Finds the ends of chains.
pub static STARTS: Kernel =
    by_hit::<Starts>("track_starts", &[DATA, Round::TYPEDEF, embed!("tracking/find/starts.cl")]);
/// Fits seeds to chains.
pub static SEED: Kernel = by_track::<Seeds>(
    "track_seed",
    &[DATA, CUTS, KALMAN, SEEDING, embed!("tracking/find/seed.cl")],
);
/// Follows seeds outwards, and drops duplicates.
pub static PROBE: Kernel = by_track::<Seeds>(
    "track_probe",
    &[DATA, CUTS, KALMAN, SEEDING, embed!("tracking/find/probe.cl")],
);
/// Follows seeds inwards, and claims their hits.
pub static FOLLOW: Kernel = by_track::<Follow>(
    "track_follow",
    &[DATA, CUTS, KALMAN, CANDIDATE, SEEDING, embed!("tracking/find/follow.cl")],
);
/// Selects candidates by the weights of their hits.
pub static SELECT: Kernel = by_track::<Select>(
    "track_select",
    &[DATA, EVENT, EVENTS, CUTS, CANDIDATE, embed!("tracking/find/select.cl")],
);

/// A kernel on the pieces, from its name, its further arguments and its own sources.
macro_rules! by_piece {
    ($name:literal, $arguments:ty, $($source:expr),+) => {
        by_track::<WithPieces<$arguments>>(
            $name,
            &[DATA, EVENT, EVENTS, CUTS, KALMAN, CANDIDATE, MapShape::TYPEDEF, MAPS, PIECE, $($source),+],
        )
    };
}

/// Fits pieces and tracks.
pub static FIT: Kernel = by_piece!(
    "track_fit",
    Fit,
    embed!("tracking/finish/rough.cl"),
    embed!("tracking/finish/measure.cl"),
    embed!("tracking/finish/ionisation.cl"),
    embed!("tracking/finish/fit.cl")
);
/// Finds the pieces that continue each other.
pub static JOIN: Kernel = by_piece!("track_join", Join, embed!("tracking/finish/join.cl"));
/// Makes one track of those.
pub static GATHER: Kernel = by_piece!("track_gather", Gather, embed!("tracking/finish/gather.cl"));
/// Finds the tracks that have a kink.
pub static KINKS: Kernel = by_piece!("track_kinks", Kinks, embed!("tracking/finish/kinks.cl"));
/// Makes two tracks of each of those.
pub static SPLIT: Kernel = by_piece!("track_split", Split, embed!("tracking/finish/split.cl"));
/// Flags the further turns of looping particles.
pub static LOOPS: Kernel = by_piece!(
    "track_loops",
    Loops,
    embed!("tracking/finish/legs.cl"),
    embed!("tracking/finish/loops.cl")
);
/// Writes the tracks for the host.
pub static REPORT: Kernel = by_piece!(
    "track_report",
    Report,
    PackedState::TYPEDEF,
    Track::TYPEDEF,
    embed!("tracking/finish/report.cl")
);
