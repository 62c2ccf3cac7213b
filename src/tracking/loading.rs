//! Sorts clusters into the tracking data.

use super::arguments::{Bin, Load, Sort};
use super::events::{EventCounts, sizes};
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
    pub scanner: Scanner,
    pub events: Events,
    pub charges: Charges,
}

#[derive(Debug)]
pub(super) struct Events {
    pub counts: Buffer<EventCounts>,
    len: usize,
}

impl Events {
    pub fn download(&self) -> Result<Vec<EventCounts>> {
        self.counts.view(..self.len)?.to_vec()
    }
}

#[derive(Debug)]
pub(super) struct Charges {
    pub are_given: bool,
    pub of_hits: Buffer<f32>,
}

/// Where input from the host goes.
#[derive(Debug)]
pub(super) struct Staging(Buffer<Cluster>, Buffer<f32>);

impl Staging {
    pub fn new(context: &Context) -> Self {
        Self(context.empty(), context.empty())
    }
}

impl Workspace {
    pub fn new(context: &Context) -> Self {
        Self {
            scratch: context.empty(),
            scanner: Scanner::default(),
            events: Events { counts: context.empty(), len: 0 },
            charges: Charges { are_given: false, of_hits: context.empty() },
        }
    }

    /// Leaves `data` empty if it fails.
    pub fn load(
        &mut self,
        data: &mut TrackingData,
        clusters: Clusters,
        staging: &mut Staging,
        geometry: &Geometry,
    ) -> Result<()> {
        data.clear();
        let (input, ends) = (clusters.input.on(&data.context)?, clusters.event_ends()?);
        let charges = clusters.checked_charges()?.on(&data.context)?;
        let rows = ends.len().saturating_mul(2 * usize::from(geometry.sectors) * data.pad_rows());
        ensure!(rows <= MOST_ROWS, "{} events are past the limit of {MOST_ROWS} rows", ends.len());
        let [events, rows, hits] = [ends.len(), rows, input.len()].map(|count| count as u32);
        let (input, charges) =
            (on_device(input, &mut staging.0)?, on_device(charges, &mut staging.1)?);
        data.resize(Counts { events, rows, hits, id_offset: clusters.id_offset, spread: 0 })?;
        let built = self.build(data, input, charges, &ends);
        built
            .and_then(|()| check(&self.events.download()?, input, geometry))
            .inspect_err(|_| data.clear())
    }

    fn build(
        &mut self,
        data: &mut TrackingData,
        clusters: View<Cluster>,
        charges: View<f32>,
        ends: &[u32],
    ) -> Result<()> {
        /// The arrays of the tally.
        const TALLIES: usize = 3;
        let (context, hits, rows, cells) =
            (data.context.clone(), data.hits(), data.rows(), data.cell_entries());
        let events =
            Vec::from_iter(ends.iter().map(|&end| EventCounts { end, ..Default::default() }));
        self.events.counts.reserve(events.len())?.write(0, &events)?;
        (self.events.len, self.charges.are_given) = (events.len(), !charges.is_empty());
        self.scratch.reserve(hits.max(TALLIES * rows))?.clear_first(TALLIES * rows)?;
        data.cells.clear_first(cells)?;

        let Self { scratch, scanner, events: Events { counts: events, .. }, .. } = self;
        // SAFETY: everything has been sized for the counts, and bad clusters are passed over.
        unsafe {
            launch(&TALLY, data, hits, load(clusters, events, scratch))?;
            scanner.sum(&context, scratch, rows)?;
            launch(&ROWS, data, rows, load(clusters, events, scratch))?;
            launch(&BIN, data, hits, Bin { load: load(clusters, events, scratch), is_placing: 0 })?;
            scanner.sum(&context, &mut data.cells, cells)?;
            launch(&BIN, data, hits, Bin { load: load(clusters, events, scratch), is_placing: 1 })?;
            let sort = Sort {
                load: load(clusters, events, scratch),
                has_charges: u32::from(self.charges.are_given),
                charges: charges.buffer(),
                first_charge: charges.offset() as u64,
                hit_charges: self.charges.of_hits.reserve(charges.len())?,
            };
            launch(&SORT, data, hits, sort)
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
    events.iter().zip(sizes(events)).try_for_each(|(event, size)| event.check_fit(size, geometry))
}

fn on_device<'a, T: bytemuck::Pod>(
    input: Input<'a, T>,
    staging: &'a mut Buffer<T>,
) -> Result<View<'a, T>> {
    match input {
        Input::View(view) => Ok(view),
        Input::Slice(slice) => {
            staging.reserve(slice.len())?.write(0, slice)?;
            staging.view(..slice.len())
        }
    }
}
