//! Sorts clusters into the tracking data.

use super::data::Counts;
use super::kernels::{BIN, ROWS, SORT, TALLY};
use super::{Cluster, Clusters, Settings, TrackingData};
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
    /// As `cl/tracking/events.cl` has it.
    pub events: Buffer<u32>,
    pub scanner: Scanner,
    pub crowded_clusters: usize,
    landing: Buffer<Cluster>,
}

impl Workspace {
    pub fn new(context: &Context) -> Self {
        let (scratch, events, landing) = (context.empty(), context.empty(), context.empty());
        Self { scratch, events, scanner: Scanner::default(), crowded_clusters: 0, landing }
    }

    /// Leaves `data` empty if it fails.
    pub fn load(
        &mut self,
        data: &mut TrackingData,
        clusters: Clusters,
        settings: &Settings,
    ) -> Result<()> {
        let geometry = &settings.geometry;
        data.clear();
        let (input, ends) = (clusters.input.on(&data.context)?, clusters.event_ends()?);
        let rows = ends.len().saturating_mul(2 * usize::from(geometry.sectors) * data.pad_rows());
        ensure!(rows <= MOST_ROWS, "{} events are past the limit of {MOST_ROWS} rows", ends.len());
        let [events, rows, hits] = [ends.len(), rows, input.len()].map(|count| count as u32);
        data.resize(Counts { events, rows, hits, id_offset: clusters.id_offset, spread: 0 })?;

        let mut landing = std::mem::replace(&mut self.landing, data.context.empty());
        let loaded = on_device(input, &mut landing).and_then(|clusters| {
            let Some(index) = self.build(data, clusters, ends, settings.readout.margin())? else {
                return Ok(());
            };
            let cause = geometry.check_cluster(&clusters.view(index..=index)?.to_vec()?[0]);
            cause.map_err(|cause| Error::Invalid(format!("cluster {index}: {cause}")))
        });
        self.landing = landing;
        loaded.inspect_err(|_| data.clear())
    }

    /// Returns the index of the first bad cluster.
    fn build(
        &mut self,
        data: &mut TrackingData,
        clusters: View<Cluster>,
        mut events: Vec<u32>,
        margin: f32,
    ) -> Result<Option<usize>> {
        /// The arrays of the tally, and the words after the events.
        const TALLIES: usize = 3;
        const NOTES: usize = 2;
        let (context, hits, rows, cells) =
            (data.context.clone(), data.hits(), data.rows(), data.cell_entries());
        events.resize(2 * events.len() + NOTES, 0);
        self.events.reserve(events.len())?.write(0, &events)?;
        self.scratch.reserve(hits.max(TALLIES * rows))?.clear_first(TALLIES * rows)?;
        data.cells.clear_first(cells)?;

        let first = clusters.offset() as u64;
        let launch = |own: &mut Self, data: &mut TrackingData, kernel, items, last: &[Arg]| {
            let input = [Arg::input(clusters.buffer()), Arg::value(&first)];
            let outputs = [Arg::output(&mut own.events), Arg::output(&mut own.scratch)];
            // SAFETY: everything has been sized for the counts, and bad clusters are passed over.
            unsafe { data.launch(kernel, items, &[&input, &outputs, last]) }
        };
        let run_length = data.program(&TALLY)?.values().integer("run_length") as usize;
        launch(self, data, &TALLY, hits.div_ceil(run_length), &[])?;
        self.scanner.sum(&context, &mut self.scratch, rows)?;
        launch(self, data, &ROWS, rows, &[Arg::value(&margin)])?;
        launch(self, data, &BIN, hits, &[Arg::value(&0u32)])?;
        self.scanner.sum(&context, &mut data.cells, cells)?;
        launch(self, data, &BIN, hits, &[Arg::value(&1u32)])?;
        launch(self, data, &SORT, hits, &[])?;

        let mut notes = [0; NOTES];
        self.events.view(events.len() - NOTES..events.len())?.read(&mut notes)?;
        let [inverted_bad, crowded] = notes;
        self.crowded_clusters = crowded as usize;
        Ok((inverted_bad != 0).then_some(!inverted_bad as usize))
    }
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
