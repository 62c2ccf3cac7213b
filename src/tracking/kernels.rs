//! The tracker's kernels, and the header for your own.

use super::events::{EDGE_TOLERANCE, EventCounts, FRAME_PARTS};
use super::{Cluster, Track};
use crate::registry::{Defines, Kernel, Kind, Parameter, Source, embed};

/// The getters and setters of the [`TrackingData`](super::TrackingData). List it before your own
/// source; `examples/own_stage.rs` does.
pub const DATA: Source = embed!("tracking/data.cl");

const EVENTS: Source = embed!("tracking/events.cl");
const CLUSTERS: Source = embed!("tracking/grid/clusters.cl");
const CUTS: Source = embed!("tracking/cuts.cl");
const KALMAN: Source = embed!("tracking/kalman.cl");
const CANDIDATE: Source = embed!("tracking/candidate.cl");
const SEEDING: Source = embed!("tracking/find/seeding.cl");
const PIECE: Source = embed!("tracking/finish/piece.cl");

pub(super) const CELLS_PER_HIT: usize = 2;
/// Of a candidate's index in a hit's weight.
pub(super) const INDEX_BITS: u32 = 24;

/// A candidate's hits are read this many at a time.
pub(super) const BUNDLE: usize = 8;

/// The kernels' structures, which the host never reads.
pub(super) type Seed = [u32; 18];
pub(super) type Candidate = [u32; 3];
pub(super) type Piece = [u32; 26];

pub(super) fn defines() -> Defines {
    Defines::new()
        .with("FARTHEST", format!("{:?}f", Cluster::FARTHEST))
        .with("CELLS_PER_HIT", CELLS_PER_HIT)
        .with("INDEX_BITS", INDEX_BITS)
        .with("BUNDLE", BUNDLE)
        .with("EDGE_TOLERANCE", format!("{EDGE_TOLERANCE:?}f"))
        .with("FRAME_PARTS", FRAME_PARTS)
        .with("EVENT_BYTES", size_of::<EventCounts>())
        .with("SEED_BYTES", size_of::<Seed>())
        .with("CANDIDATE_BYTES", size_of::<Candidate>())
        .with("PIECE_BYTES", size_of::<Piece>())
        .with("TRACK_BYTES", size_of::<Track>())
}

/// With a thread for each cluster, hit or row.
const fn by_hit(name: &'static str, sources: &'static [Source]) -> Kernel {
    Kernel::new(name, sources)
        .max_threads(|target| target.limits.threads.min(256), &[64, 128, 256, 512])
        .min_blocks(|_| 0, &[])
}

pub(super) const SPREAD_THREADS: Parameter = Parameter::integer(
    "spread_threads",
    "the threads per compute unit that few tracks are spread over, so that fewer run in lock step",
    [0, 1 << 16],
    |target| if target.kind == Kind::Gpu { 512 } else { 0 },
    &[0, 256, 512, 1024, 2048],
)
.host_only();

/// With a thread for each seed or track. Small groups spread a few of those over the whole device.
const fn by_track(name: &'static str, sources: &'static [Source]) -> Kernel {
    Kernel::new(name, sources)
        .max_threads(|target| target.limits.threads.min(64), &[32, 64, 128, 256])
        .min_blocks(|_| 0, &[0, 8, 12, 16])
        .parameters(&[SPREAD_THREADS])
}

pub(super) const RUN_LENGTH: Parameter = Parameter::integer(
    "run_length",
    "the consecutive clusters that a thread takes",
    [1, 1024],
    |_| 8,
    &[4, 8, 16, 32],
);

/// Counts the clusters of each row.
pub static TALLY: Kernel =
    by_hit("track_tally", &[DATA, EVENTS, CLUSTERS, embed!("tracking/grid/tally.cl")])
        .parameters(&[RUN_LENGTH]);
/// Lays a grid over each row.
pub static ROWS: Kernel =
    by_hit("track_rows", &[DATA, EVENTS, CLUSTERS, embed!("tracking/grid/rows.cl")]);
/// Counts the clusters of each cell, and puts them there.
pub static BIN: Kernel =
    by_hit("track_bin", &[DATA, EVENTS, CLUSTERS, embed!("tracking/grid/bin.cl")]);
/// Orders the hits of each cell.
pub static SORT: Kernel =
    by_hit("track_sort", &[DATA, EVENTS, CLUSTERS, embed!("tracking/grid/sort.cl")]);

/// Links hits to their neighbours.
pub static NEIGHBOURS: Kernel =
    by_hit("track_neighbours", &[DATA, CUTS, embed!("tracking/find/neighbours.cl")]);
/// Removes links that are not returned.
pub static CLEAN: Kernel = by_hit("track_clean", &[DATA, embed!("tracking/find/clean.cl")]);
/// Finds the ends of chains.
pub static STARTS: Kernel =
    by_hit("track_starts", &[DATA, CUTS, embed!("tracking/find/starts.cl")]);
/// Fits seeds to chains.
pub static SEED: Kernel =
    by_track("track_seed", &[DATA, CUTS, KALMAN, SEEDING, embed!("tracking/find/seed.cl")]);
/// Follows seeds outwards, and drops duplicates.
pub static PROBE: Kernel =
    by_track("track_probe", &[DATA, CUTS, KALMAN, SEEDING, embed!("tracking/find/probe.cl")]);
/// Follows seeds inwards, and claims their hits.
pub static FOLLOW: Kernel = by_track(
    "track_follow",
    &[DATA, CUTS, KALMAN, CANDIDATE, SEEDING, embed!("tracking/find/follow.cl")],
);
/// Selects candidates by the weights of their hits.
pub static SELECT: Kernel =
    by_track("track_select", &[DATA, EVENTS, CUTS, CANDIDATE, embed!("tracking/find/select.cl")]);

/// Fits pieces and tracks.
pub static FIT: Kernel = by_track(
    "track_fit",
    &[DATA, EVENTS, CUTS, KALMAN, CANDIDATE, PIECE, embed!("tracking/finish/fit.cl")],
);
/// Finds the pieces that continue each other.
pub static JOIN: Kernel = by_track(
    "track_join",
    &[DATA, EVENTS, CUTS, KALMAN, CANDIDATE, PIECE, embed!("tracking/finish/join.cl")],
);
/// Flags the further turns of looping particles.
pub static LOOPS: Kernel = by_track(
    "track_loops",
    &[DATA, EVENTS, CUTS, KALMAN, CANDIDATE, PIECE, embed!("tracking/finish/loops.cl")],
);
/// Writes the tracks for the host.
pub static REPORT: Kernel = by_track(
    "track_report",
    &[DATA, EVENTS, CUTS, KALMAN, CANDIDATE, PIECE, embed!("tracking/finish/report.cl")],
);
