use std::collections::BTreeMap;

use bytemuck::{Pod, Zeroable};

use super::kernels::{self, BIN, CELLS_PER_HIT, ROWS, SORT, SPREAD_THREADS, TALLY};
use super::{Cluster, Clusters, Geometry, PadRow, Settings};
use crate::error::ensure;
use crate::registry::{Class, Grid, Kernel, Value};
use crate::runtime::scan::Scanner;
use crate::runtime::{Arg, Kept, Program};
use crate::{Buffer, Context, Error, Input, Result, View};

/// The link of a hit that has none.
pub const NO_HIT: u32 = u32::MAX;
/// No GPU runs more threads in lock step.
const WIDEST_SPREAD: usize = 64;
const MOST_ROWS: usize = 1 << 28;

/// The hits and the grid of one pad row of one sector of one event.
#[repr(C)]
#[derive(Clone, Copy, Debug, PartialEq, Pod, Zeroable)]
pub struct Row {
    /// The index of its first hit.
    pub first_hit: u32,
    /// The number of its hits.
    pub hits: u32,
    /// The index of its first cell. Cells run along y first.
    pub first_cell: u32,
    /// The cells along y, centred on y = 0. The outermost also take what lies beyond.
    pub columns: u32,
    /// The cells along z.
    pub lines: u32,
    /// The inverse width of a cell.
    pub columns_per_cm: f32,
    /// The inverse height of a cell.
    pub lines_per_cm: f32,
    /// Where the first line of cells begins.
    pub least_z: f32,
}

/// A copy of the [`TrackingData`] on the host.
#[derive(Clone, Debug, PartialEq)]
pub struct Snapshot {
    /// By event, then sector, then pad row.
    pub rows: Vec<Row>,
    /// The first hit in each cell. The next cell's is its end.
    pub cells: Vec<u32>,
    /// The y and z of each hit.
    pub positions: Vec<[f32; 2]>,
    /// The next hit outwards, or [`NO_HIT`].
    pub up_links: Vec<u32>,
    /// The next hit inwards, or [`NO_HIT`].
    pub down_links: Vec<u32>,
    /// The greatest claim on each hit; zero while it is free.
    pub weights: Vec<u32>,
    /// The index of each hit's cluster, plus the id offset.
    pub ids: Vec<u32>,
}

/// The kernels' `Chamber`.
#[repr(C)]
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
struct Chamber {
    sectors: u32,
    pad_rows: u32,
    sector_sin: f32,
    sector_cos: f32,
    edge_slope: f32,
    drift_length: f32,
    bending: f32,
    radiation_length: f32,
    gas_density: f32,
    variances: [f32; 4],
}

/// The kernels' `Counts`.
#[repr(C)]
#[derive(Clone, Copy, Debug, Default, Pod, Zeroable)]
struct Counts {
    events: u32,
    rows: u32,
    hits: u32,
    id_offset: u32,
    spread: u32,
}

/// Clusters on a device, sorted into a y-z grid for each row, with their links and weights.
///
/// Its buffers grow to the largest input so far, and are then reused. Kernels reach it through
/// [`kernels::DATA`].
#[derive(Debug)]
pub struct TrackingData {
    pub(super) context: Context,
    chamber: Chamber,
    counts: Counts,
    pad_rows: Buffer<PadRow>,
    rows: Buffer<Row>,
    cells: Buffer<u32>,
    positions: Buffer<[f32; 2]>,
    links: Buffer<u32>,
    weights: Buffer<u32>,
    ids: Buffer<u32>,
    programs: BTreeMap<&'static str, Kept<Program>>,
}

impl TrackingData {
    pub(super) fn new(context: &Context, geometry: &Geometry) -> Result<Self> {
        let (pad_rows, [y, z]) =
            (geometry.pad_rows(), [geometry.y_diffusion, geometry.z_diffusion]);
        let chamber = Chamber {
            sectors: geometry.sectors.into(),
            pad_rows: pad_rows.len() as u32,
            sector_sin: geometry.sector_angle().sin(),
            sector_cos: geometry.sector_angle().cos(),
            edge_slope: geometry.edge_slope(),
            drift_length: geometry.drift_length,
            bending: geometry.bending(),
            radiation_length: geometry.radiation_length,
            gas_density: geometry.gas_density,
            variances: [geometry.base_error, geometry.angular_error, y, z]
                .map(|error| error * error),
        };
        Ok(Self {
            context: context.clone(),
            chamber,
            counts: Counts::default(),
            pad_rows: context.upload(&pad_rows)?,
            rows: context.empty(),
            cells: context.empty(),
            positions: context.empty(),
            links: context.empty(),
            weights: context.empty(),
            ids: context.empty(),
            programs: BTreeMap::new(),
        })
    }

    /// The number of hits.
    pub fn hits(&self) -> usize {
        self.counts.hits as usize
    }

    /// The number of rows, through all sectors and events.
    pub fn rows(&self) -> usize {
        self.counts.rows as usize
    }

    pub(super) fn pad_rows(&self) -> usize {
        self.pad_rows.len()
    }

    fn cell_entries(&self) -> usize {
        if self.rows() == 0 { 0 } else { CELLS_PER_HIT * self.hits() + self.rows() + 1 }
    }

    /// What a kernel's `DATA_ARGUMENTS` stand for. It may change the links and the weights.
    pub fn arguments(&mut self) -> [Arg<'_>; 9] {
        [
            Arg::value(&self.chamber),
            Arg::value(&self.counts),
            Arg::input(&self.pad_rows),
            Arg::output(&mut self.rows),
            Arg::output(&mut self.cells),
            Arg::output(&mut self.positions),
            Arg::output(&mut self.links),
            Arg::output(&mut self.weights),
            Arg::output(&mut self.ids),
        ]
    }

    /// Downloads it as the last stage has left it.
    pub fn snapshot(&self) -> Result<Snapshot> {
        let (hits, offset) = (self.hits(), self.counts.id_offset);
        Ok(Snapshot {
            rows: self.rows.view(..self.rows())?.to_vec()?,
            cells: self.cells.view(..self.cell_entries())?.to_vec()?,
            positions: self.positions.view(..hits)?.to_vec()?,
            up_links: self.links.view(..hits)?.to_vec()?,
            down_links: self.links.view(hits..2 * hits)?.to_vec()?,
            weights: self.weights.view(..hits)?.to_vec()?,
            ids: self.ids.view(..hits)?.to_vec()?.iter().map(|index| index + offset).collect(),
        })
    }

    fn program(&mut self, kernel: &'static Kernel) -> Result<&mut Program> {
        let compile = || self.context.program(kernel, &Class::default(), kernels::defines());
        self.programs.entry(kernel.name).or_default().get(&self.context, compile)
    }

    /// Launches a built-in kernel with a thread for each of `items`.
    ///
    /// # Safety
    /// As [`Program::launch`], for the arguments after `DATA_ARGUMENTS`.
    pub(super) unsafe fn launch(
        &mut self,
        kernel: &'static Kernel,
        items: usize,
        further: &[&[Arg]],
    ) -> Result<()> {
        let program = self.program(kernel)?.clone();
        let threads = match program.values().get(SPREAD_THREADS.name) {
            Some(&Value::Integer(threads)) => {
                (threads * self.context.target().compute_units) as usize
            }
            _ => 0,
        };
        let spread = (threads / items.max(1)).clamp(1, WIDEST_SPREAD).ilog2();
        self.counts.spread = spread;
        let mut args = self.arguments().to_vec();
        args.extend(further.concat());
        // SAFETY: the buffers hold what the counts say, and the caller vouches for the rest.
        unsafe { program.launch(Grid::Items(items << spread), &args) }
    }
}

/// What loading needs beside the data, and the later stages use again.
#[derive(Debug)]
pub(super) struct Workspace {
    /// At least a number for each hit.
    pub scratch: Buffer<u32>,
    /// As `cl/tracking/grid/clusters.cl` has it.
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
        (data.counts, self.crowded_clusters) = Default::default();
        let (input, ends) = (clusters.input.on(&data.context)?, clusters.event_ends()?);
        let rows = ends.len().saturating_mul(2 * usize::from(geometry.sectors) * data.pad_rows());
        ensure!(rows <= MOST_ROWS, "{} events are past the limit of {MOST_ROWS} rows", ends.len());
        let [events, rows, hits] = [ends.len(), rows, input.len()].map(|count| count as u32);
        data.counts = Counts { events, rows, hits, id_offset: clusters.id_offset, spread: 0 };

        let mut landing = std::mem::replace(&mut self.landing, data.context.empty());
        let loaded = on_device(input, &mut landing).and_then(|clusters| {
            let Some(index) = self.build(data, clusters, ends, settings.readout.margin())? else {
                return Ok(());
            };
            let cause = geometry.check_cluster(&clusters.view(index..=index)?.to_vec()?[0]);
            cause.map_err(|cause| Error::Invalid(format!("cluster {index}: {cause}")))
        });
        self.landing = landing;
        loaded.inspect_err(|_| data.counts = Counts::default())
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
        data.rows.reserve(rows)?;
        data.cells.reserve(cells)?;
        data.positions.reserve(hits)?;
        data.links.reserve(2 * hits)?;
        data.weights.reserve(hits)?;
        data.ids.reserve(hits)?;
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
