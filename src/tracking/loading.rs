//! Sorts clusters into the tracking data.

use super::arguments::{Bin, Load};
use super::events::EventCounts;
use super::header::Counts;
use super::kernels::{BIN, ROWS, SORT, TALLY, launch};
use super::{Cluster, Clusters, Geometry, TrackingData};
use crate::error::ensure;
use crate::runtime::scan::Scanner;
use crate::{Buffer, Context, Error, Input, Result, View};

const MOST_ROWS: usize = 1 << 28;

/// What loading needs beside the data, and the later stages use again.
#[derive(Debug)]
pub(super) struct Workspace {
    /// At least a number for each hit.
    pub scratch: Buffer<u32>,
    pub events: Buffer<EventCounts>,
    event_count: usize,
    pub scanner: Scanner,
    staging: Buffer<Cluster>,
}

impl Workspace {
    pub fn new(context: &Context) -> Self {
        let (scratch, events, staging) = (context.empty(), context.empty(), context.empty());
        Self { scratch, events, scanner: Scanner::default(), event_count: 0, staging }
    }

    /// Leaves `data` empty if it fails.
    pub fn load(
        &mut self,
        data: &mut TrackingData,
        clusters: Clusters,
        geometry: &Geometry,
    ) -> Result<()> {
        data.clear();
        let (input, ends) = (clusters.input.on(&data.context)?, clusters.event_ends()?);
        let rows = ends.len().saturating_mul(2 * usize::from(geometry.sectors) * data.pad_rows());
        ensure!(rows <= MOST_ROWS, "{} events are past the limit of {MOST_ROWS} rows", ends.len());
        let [events, rows, hits] = [ends.len(), rows, input.len()].map(|count| count as u32);
        data.resize(Counts { events, rows, hits, id_offset: clusters.id_offset, spread: 0 })?;

        let mut staging = std::mem::replace(&mut self.staging, data.context.empty());
        let loaded = on_device(input, &mut staging).and_then(|clusters| {
            self.build(data, clusters, &ends)?;
            check(&self.event_counts()?, clusters, geometry)
        });
        self.staging = staging;
        loaded.inspect_err(|_| data.clear())
    }

    /// Downloads them.
    pub fn event_counts(&self) -> Result<Vec<EventCounts>> {
        self.events.view(..self.event_count)?.to_vec()
    }

    fn build(
        &mut self,
        data: &mut TrackingData,
        clusters: View<Cluster>,
        ends: &[u32],
    ) -> Result<()> {
        /// The arrays of the tally.
        const TALLIES: usize = 3;
        let (context, hits, rows, cells) =
            (data.context.clone(), data.hits(), data.rows(), data.cell_entries());
        let events =
            Vec::from_iter(ends.iter().map(|&end| EventCounts { end, ..Default::default() }));
        self.events.reserve(events.len())?.write(0, &events)?;
        self.event_count = events.len();
        self.scratch.reserve(hits.max(TALLIES * rows))?.clear_first(TALLIES * rows)?;
        data.cells.clear_first(cells)?;

        let Self { scratch, events, scanner, .. } = self;
        // SAFETY: everything has been sized for the counts, and bad clusters are passed over.
        unsafe {
            launch(&TALLY, data, hits, load(clusters, events, scratch))?;
            scanner.sum(&context, scratch, rows)?;
            launch(&ROWS, data, rows, load(clusters, events, scratch))?;
            launch(&BIN, data, hits, Bin { load: load(clusters, events, scratch), is_placing: 0 })?;
            scanner.sum(&context, &mut data.cells, cells)?;
            launch(&BIN, data, hits, Bin { load: load(clusters, events, scratch), is_placing: 1 })?;
            launch(&SORT, data, hits, load(clusters, events, scratch))
        }
    }
}

fn load<'a>(
    input: View<'a, Cluster>,
    events: &'a mut Buffer<EventCounts>,
    scratch: &'a mut Buffer<u32>,
) -> Load<'a> {
    Load { clusters: input.buffer(), first_cluster: input.offset() as u64, events, scratch }
}

fn check(events: &[EventCounts], clusters: View<Cluster>, geometry: &Geometry) -> Result<()> {
    if let Some(EventCounts { first_bad: inverted @ 1.., .. }) = events.first() {
        let index = !inverted as usize;
        let cause = geometry.check_cluster(&clusters.view(index..=index)?.to_vec()?[0]).err();
        // The hits are not sorted, so this is an error whatever the host thinks of the cluster.
        let cause = cause.map_or("the device refuses it".into(), |cause| cause.to_string());
        return Err(Error::Invalid(format!("cluster {index}: {cause}")));
    }
    let starts = [0].into_iter().chain(events.iter().map(|event| event.end));
    starts.zip(events).try_for_each(|(start, event)| event.check_fit(event.end - start, geometry))
}

fn on_device<'a>(
    input: Input<'a, Cluster>,
    staging: &'a mut Buffer<Cluster>,
) -> Result<View<'a, Cluster>> {
    match input {
        Input::View(view) => Ok(view),
        Input::Slice(slice) => {
            staging.reserve(slice.len())?.write(0, slice)?;
            staging.view(..slice.len())
        }
    }
}
