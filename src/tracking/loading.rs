//! Sorts clusters into the tracking data.

use super::data::Counts;
use super::events::EventCounts;
use super::kernels::{BIN, ROWS, SORT, TALLY};
use super::{Cluster, Clusters, Geometry, TrackingData};
use crate::error::ensure;
use crate::runtime::Arg;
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
    landing: Buffer<Cluster>,
}

impl Workspace {
    pub fn new(context: &Context) -> Self {
        let (scratch, events, landing) = (context.empty(), context.empty(), context.empty());
        Self { scratch, events, scanner: Scanner::default(), event_count: 0, landing }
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

        let mut landing = std::mem::replace(&mut self.landing, data.context.empty());
        let loaded = on_device(input, &mut landing).and_then(|clusters| {
            self.build(data, clusters, &ends)?;
            check(&self.event_counts()?, clusters, geometry)
        });
        self.landing = landing;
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

        let first = clusters.offset() as u64;
        let launch = |own: &mut Self, data: &mut TrackingData, kernel, items, last: &[Arg]| {
            let input = [Arg::input(clusters.buffer()), Arg::value(&first)];
            let outputs = [Arg::output(&mut own.events), Arg::output(&mut own.scratch)];
            // SAFETY: everything has been sized for the counts, and bad clusters are passed over.
            unsafe { data.launch(kernel, items, &[&input, &outputs, last]) }
        };
        launch(self, data, &TALLY, hits, &[])?;
        self.scanner.sum(&context, &mut self.scratch, rows)?;
        launch(self, data, &ROWS, rows, &[])?;
        launch(self, data, &BIN, hits, &[Arg::value(&0u32)])?;
        self.scanner.sum(&context, &mut data.cells, cells)?;
        launch(self, data, &BIN, hits, &[Arg::value(&1u32)])?;
        launch(self, data, &SORT, hits, &[])
    }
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
    landing: &'a mut Buffer<Cluster>,
) -> Result<View<'a, Cluster>> {
    match input {
        Input::View(view) => Ok(view),
        Input::Slice(slice) => {
            landing.reserve(slice.len())?.write(0, slice)?;
            landing.view(..slice.len())
        }
    }
}
