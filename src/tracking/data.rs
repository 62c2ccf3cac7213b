use std::collections::BTreeMap;

use bytemuck::{Pod, Zeroable};

use super::kernels::{self, CELLS_PER_HIT, RUN_LENGTH, SPREAD_THREADS};
use super::{Geometry, PadRow};
use crate::registry::{Class, Grid, Kernel, Parameter, Value};
use crate::runtime::{Arg, Kept, Program};
use crate::{Buffer, Context, Result};

/// The link of a hit that has none.
pub const NO_HIT: u32 = u32::MAX;
/// No GPU runs more threads in lock step.
const WIDEST_SPREAD: usize = 64;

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
pub(super) struct Counts {
    pub events: u32,
    pub rows: u32,
    pub hits: u32,
    pub id_offset: u32,
    pub spread: u32,
}

impl Counts {
    fn cell_entries(self) -> usize {
        if self.rows == 0 { 0 } else { CELLS_PER_HIT * self.hits as usize + self.rows as usize + 1 }
    }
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
    pub(super) cells: Buffer<u32>,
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

    pub(super) fn clear(&mut self) {
        self.counts = Counts::default();
    }

    /// Makes room. It stays empty if that fails, and its contents are arbitrary if not.
    pub(super) fn resize(&mut self, counts: Counts) -> Result<()> {
        let [rows, hits] = [counts.rows, counts.hits].map(|count| count as usize);
        self.clear();
        self.rows.reserve(rows)?;
        self.cells.reserve(counts.cell_entries())?;
        self.positions.reserve(hits)?;
        self.links.reserve(2 * hits)?;
        self.weights.reserve(hits)?;
        self.ids.reserve(hits)?;
        self.counts = counts;
        Ok(())
    }

    pub(super) fn cell_entries(&self) -> usize {
        self.counts.cell_entries()
    }

    fn arguments(&mut self) -> [Arg<'_>; 9] {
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

    /// Launches a built-in kernel for each of `items`.
    ///
    /// # Safety
    /// As [`Program::launch`], for the arguments after `DATA_ARGUMENTS`.
    pub(super) unsafe fn launch(
        &mut self,
        kernel: &'static Kernel,
        items: usize,
        further: &[&[Arg]],
    ) -> Result<()> {
        let compile = || self.context.program(kernel, &Class::default(), kernels::defines());
        let program = self.programs.entry(kernel.name).or_default();
        // The grid must come from this very program: another thread may change the overrides.
        let program = program.get(&self.context, compile)?.clone();
        let value = |parameter: Parameter| match program.values().get(parameter.name) {
            Some(&Value::Integer(value)) => Some(value as usize),
            _ => None,
        };
        let items = items.div_ceil(value(RUN_LENGTH).unwrap_or(1));
        let threads =
            value(SPREAD_THREADS).unwrap_or(0) * self.context.target().compute_units as usize;
        let spread = (threads / items.max(1)).clamp(1, WIDEST_SPREAD).ilog2();
        let counts = Counts { spread, ..self.counts };
        let [chamber, _, buffers @ ..] = self.arguments();
        let args = [&[chamber, Arg::value(&counts)], &buffers[..], &further.concat()].concat();
        // SAFETY: the buffers hold what the counts say, and the caller vouches for the rest.
        unsafe { program.launch(Grid::Items(items << spread), &args) }
    }
}

/// A tracker's data, for a kernel to change. Unlike a `&mut`, it cannot be swapped with another
/// tracker's, whose sizes the later stages would not expect.
///
/// ```compile_fail
/// # use hepcl::tracking::Tracker;
/// fn swap(small: &mut Tracker, large: &mut Tracker) {
///     std::mem::swap(&mut *small.data_mut(), &mut *large.data_mut());
/// }
/// ```
#[derive(Debug)]
pub struct TrackingDataMut<'a>(pub(super) &'a mut TrackingData);

impl<'a> TrackingDataMut<'a> {
    /// What a kernel's `DATA_ARGUMENTS` stand for. It may change the links and the weights.
    pub fn arguments(self) -> [Arg<'a>; 9] {
        self.0.arguments()
    }
}

impl std::ops::Deref for TrackingDataMut<'_> {
    type Target = TrackingData;

    fn deref(&self) -> &TrackingData {
        self.0
    }
}
