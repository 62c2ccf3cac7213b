//! What the kernels count in each event, and what follows from that.

use bytemuck::{Pod, Zeroable};

use super::{Geometry, Readout};
use crate::Result;
use crate::error::ensure;

/// Distortions move a cluster no farther beyond its sector's edge, in cm.
pub const EDGE_TOLERANCE: f32 = 2.0;
/// An event is a time frame if over one in this many candidates leaves its half of the chamber.
pub const FRAME_PARTS: u32 = 50;
/// Clusters of another chamber or frame are beyond the edges in over one case in this many.
const OFF_PADS_PARTS: u32 = 10;
/// Fewer may be strays.
const FEWEST_OFF_PADS: u32 = 20;
/// With as many clusters for each pad row, some track reaches the outer third of the chamber.
const MANY_PER_ROW: u32 = 100;
/// An event with as many clusters in each row is too dense if under one in this many is on a track.
const DENSE_PER_ROW: usize = 100;
const TRACKED_PARTS: u32 = 3;

crate::cl_struct! {
    /// A sum of logarithms, for a geometric mean.
    #[derive(Clone, Copy, Debug, Default, Pod, Zeroable)]
    pub struct LogSum {
        terms: u32,
        steps: i32,
    }
}

crate::cl_struct! {
    #[derive(Clone, Copy, Debug, Default, Pod, Zeroable)]
    pub struct EventCounts {
        /// Where its clusters end.
        pub end: u32,
        /// In the first event, the inverted index of the input's first bad cluster, or 0.
        pub first_bad: u32,
        /// The clusters in cells that are too full to be searched.
        pub crowded: u32,
        /// The clusters beyond their sector's edge.
        pub off_pads: u32,
        /// The pad rows up to the outermost with a cluster.
        pub rows_in_use: u32,
        /// The selected candidates.
        pub candidates: u32,
        /// Their hits.
        pub candidate_hits: u32,
        /// The candidates with an end outside their half of the chamber.
        pub out_of_time: u32,
        /// Of its tracks.
        pub ionisations: LogSum,
        pub kink_gains: LogSum,
    }
}

impl EventCounts {
    /// Refuses an event of that many clusters if they were measured in another chamber or frame.
    pub fn check_fit(&self, clusters: u32, geometry: &Geometry) -> Result<()> {
        let Self { off_pads, rows_in_use, .. } = *self;
        ensure!(
            off_pads < FEWEST_OFF_PADS || off_pads <= clusters / OFF_PADS_PARTS,
            "the clusters do not fit the chamber: {off_pads} of {clusters} lie beyond their sector's \
             edges; y must be in cm from the sector's centre line, and the settings this chamber's"
        );
        let rows = geometry.pad_row_count() as u32;
        ensure!(
            3 * rows_in_use >= 2 * rows || clusters <= MANY_PER_ROW * rows_in_use,
            "the clusters do not fit the chamber: all {clusters} are in the first {rows_in_use} of \
             its {rows} pad rows; the settings must describe the rows that were read out"
        );
        Ok(())
    }

    /// What the fit took it for, with that setting.
    pub fn readout(&self, setting: Readout) -> Readout {
        match setting {
            Readout::Auto if self.out_of_time > self.candidates / FRAME_PARTS => {
                Readout::Continuous
            }
            Readout::Auto => Readout::Triggered,
            given => given,
        }
    }
}

/// The clusters of each event.
pub fn sizes(events: &[EventCounts]) -> impl Iterator<Item = u32> {
    events.iter().scan(0, |start, event| Some(event.end - std::mem::replace(start, event.end)))
}

/// The number of events that are too dense to be tracked. Together they have that many `rows`.
pub fn dense_events(events: &[EventCounts], rows: usize) -> usize {
    let is_dense = |&(event, size): &(&EventCounts, u32)| {
        size as usize > DENSE_PER_ROW * (rows / events.len())
            && event.candidate_hits < size / TRACKED_PARTS
    };
    events.iter().zip(sizes(events)).filter(is_dense).count()
}
