use super::header::{Chamber, Counts, Row};
use super::{Geometry, PadRow};
use crate::registry::Defines;
use crate::runtime::{Arg, Argument, Binder};
use crate::{Buffer, Context, Result};

/// The link of a hit that has none.
pub const NO_HIT: u32 = u32::MAX;

/// A copy of the [`TrackingData`] on the host.
#[derive(Clone, Debug, PartialEq)]
pub struct Snapshot {
    /// The rows, by event, then sector, then pad row.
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

/// Clusters on a device, sorted into a y-z grid for each row, with their links and weights.
///
/// Its buffers grow to the largest input so far, and are then reused. Kernels reach it through
/// [`kernels::DATA`](super::kernels::DATA).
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
}

impl TrackingData {
    pub(super) fn new(context: &Context, geometry: &Geometry) -> Result<Self> {
        Ok(Self {
            context: context.clone(),
            chamber: Chamber::new(geometry),
            counts: Counts::default(),
            pad_rows: context.upload(&geometry.pad_rows())?,
            rows: context.empty(),
            cells: context.empty(),
            positions: context.empty(),
            links: context.empty(),
            weights: context.empty(),
            ids: context.empty(),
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

    fn arguments(&self) -> [Arg<'_>; 9] {
        [
            Arg::value(&self.chamber),
            Arg::value(&self.counts),
            Arg::input(&self.pad_rows),
            Arg::input(&self.rows),
            Arg::input(&self.cells),
            Arg::input(&self.positions),
            Arg::input(&self.links),
            Arg::input(&self.weights),
            Arg::input(&self.ids),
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

    /// As a kernel's argument. Only every 2^`spread`-th thread is to have an item.
    pub(super) fn spread(&mut self, spread: u32) -> TrackingDataMut<'_> {
        self.counts.spread = spread;
        TrackingDataMut(self)
    }
}

/// A tracker's data as a kernel's argument. The kernel may change the links and the weights.
///
/// Unlike a `&mut`, it cannot be swapped with another tracker's,
/// whose sizes the later stages would not expect.
///
/// ```compile_fail
/// # use hepcl::tracking::Tracker;
/// fn swap(small: &mut Tracker, large: &mut Tracker) {
///     std::mem::swap(&mut *small.data_mut(), &mut *large.data_mut());
/// }
/// ```
#[derive(Debug)]
pub struct TrackingDataMut<'a>(&'a mut TrackingData);

impl<'a> TrackingDataMut<'a> {
    /// What `DATA_ARGUMENTS` stands for, in a kernel that lists its own parameters.
    pub fn arguments(self) -> [Arg<'a>; 9] {
        self.0.arguments()
    }
}

impl Argument for TrackingDataMut<'_> {
    fn declare(_: &str, _: &Defines, list: &mut Vec<String>) {
        list.push("DATA_ARGUMENTS".into());
    }

    fn bind(&self, _: &str, binder: &mut Binder) -> Result<()> {
        self.0.arguments().into_iter().try_for_each(|arg| binder.push(arg))
    }
}

impl std::ops::Deref for TrackingDataMut<'_> {
    type Target = TrackingData;

    fn deref(&self) -> &TrackingData {
        self.0
    }
}
