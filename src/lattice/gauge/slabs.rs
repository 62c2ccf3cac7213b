use std::ops::Range;

use super::Storage;
use super::su3::Row;
use crate::lattice::geometry::{DIRECTIONS, TIME};
use crate::lattice::real::check_support;
use crate::lattice::{Lattice, Real, SiteBox};
use crate::{Buffer, Context, Result};

/// On a device, a slice is padded to whole runs of this many sites; see `cl/lattice/gauge/layout.cl`.
pub const RUN_SITES: usize = 32;

/// A field's memory: slabs of whole time slices, each within the device's largest allocation.
///
/// On the host, the stored rows are in lexicographic order.
#[derive(Debug)]
pub struct Slabs<T> {
    pub context: Context,
    pub lattice: Lattice,
    pub storage: Storage,
    pub buffers: Vec<Buffer<Row<T>>>,
    /// In every slab but perhaps the last.
    slices_per_slab: usize,
    pub slice_rows: usize,
}

/// What a box has in one slab.
pub struct Part {
    pub slab: usize,
    /// With time counted from the slab's first slice.
    pub sites: SiteBox,
    /// The number in the whole box of its first site.
    pub first: usize,
}

impl<T: Real> Slabs<T> {
    /// The links are arbitrary until they are written.
    pub fn allocate(context: &Context, lattice: Lattice, storage: Storage) -> Result<Self> {
        check_support::<T>(context)?;
        let (whole, limit) = (lattice.whole(), context.target().limits.allocation_bytes);
        let slices = whole.size[TIME];
        let slice_rows =
            whole.slice_volume().next_multiple_of(RUN_SITES) * DIRECTIONS * storage.rows();
        let fitting = (limit / (slice_rows * size_of::<Row<T>>()) as u64).clamp(1, slices as u64);
        let slices_per_slab = slices.div_ceil(slices.div_ceil(fitting as usize));
        let starts = (0..slices).step_by(slices_per_slab);
        let buffers =
            starts.map(|start| context.allocate(slices_per_slab.min(slices - start) * slice_rows));
        let (context, buffers) = (context.clone(), buffers.collect::<Result<_>>()?);
        Ok(Self { context, lattice, storage, buffers, slices_per_slab, slice_rows })
    }

    pub fn slices_in(&self, slab: usize) -> usize {
        self.buffers[slab].len() / self.slice_rows
    }

    pub fn first_slice(&self, slab: usize) -> usize {
        slab * self.slices_per_slab
    }

    /// In order of time. None is empty.
    pub fn parts(&self, sites: SiteBox) -> impl Iterator<Item = Part> + Clone + use<T> {
        let (per_slab, start) = (self.slices_per_slab, sites.origin[TIME]);
        let end = start + sites.size[TIME];
        (start / per_slab..end.div_ceil(per_slab)).map(move |slab| {
            let (from, to) = (start.max(slab * per_slab), end.min((slab + 1) * per_slab));
            let mut part = sites;
            (part.origin[TIME], part.size[TIME]) = (from - slab * per_slab, to - from);
            Part { slab, sites: part, first: (from - start) * sites.slice_volume() }
        })
    }

    /// The slab that holds slice `t`, and the slice's rows within it.
    pub fn locate(&self, t: usize) -> (usize, Range<usize>) {
        let start = t % self.slices_per_slab * self.slice_rows;
        (t / self.slices_per_slab, start..start + self.slice_rows)
    }
}
