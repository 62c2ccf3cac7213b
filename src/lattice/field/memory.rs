use std::sync::Arc;

use num_complex::Complex;

use super::geometry::TIME;
use super::real::check_support;
use super::{Element, Lattice, Layout, Parity, Real};
use crate::files::fingerprint;
use crate::{Buffer, Context, Result};

/// Complex numbers on the sites of a lattice, in the memory of a context. Links, spinors and the
/// operators' own copies are all made of one.
#[derive(Debug)]
pub struct Field {
    pub context: Context,
    pub layout: Layout,
    /// Its memory: runs of whole time slices, each within the device's largest allocation.
    pub(super) slabs: Vec<Buffer<u64>>,
    /// The same for all fields that one program can take.
    pub(super) key: Arc<str>,
}

impl Field {
    /// Its numbers are arbitrary until they are written.
    pub fn allocate(
        context: &Context,
        lattice: Lattice,
        element: Element,
        parity: Option<Parity>,
        batch: usize,
    ) -> Result<Self> {
        check_support(context, element.bits)?;
        let layout = Layout::new(context.target(), lattice, element, parity, batch)?;
        let slices = lattice.whole().size[TIME];
        let slab = |first: usize| {
            let bytes = layout.bytes(layout.slab_slices.min(slices - first));
            context
                .allocate(bytes.div_ceil(size_of::<u64>() as u128).try_into().unwrap_or(usize::MAX))
        };
        Ok(Self {
            slabs: (0..slices).step_by(layout.slab_slices).map(slab).collect::<Result<_>>()?,
            key: fingerprint([layout.initialiser("")]).into(),
            context: context.clone(),
            layout,
        })
    }

    /// Another field with this one's layout, and arbitrary numbers.
    pub fn allocate_like(&self) -> Result<Self> {
        let Layout { lattice, element, parity, batch, .. } = self.layout;
        Self::allocate(&self.context, lattice, element, parity, batch)
    }

    pub fn try_clone(&self) -> Result<Self> {
        let slabs = self.slabs.iter().map(Buffer::try_clone).collect::<Result<_>>()?;
        Ok(Self {
            context: self.context.clone(),
            layout: self.layout,
            slabs,
            key: self.key.clone(),
        })
    }

    pub fn clear(&mut self) -> Result<()> {
        self.slabs.iter_mut().try_for_each(Buffer::clear)
    }

    pub fn check_context(&self, context: &Context) -> Result<()> {
        context.check_owns(&self.slabs[0])
    }

    /// On the host: the numbers from time slice `t` to the end of its slab.
    #[inline]
    pub fn host<T: Real>(&self, t: usize) -> &[Complex<T>] {
        let (slab, start) = self.locate(t);
        &bytemuck::cast_slice(self.slabs[slab].host())[start..]
    }

    /// As [`Self::host`].
    pub fn host_mut<T: Real>(&mut self, t: usize) -> &mut [Complex<T>] {
        let (slab, start) = self.locate(t);
        &mut bytemuck::cast_slice_mut(self.slabs[slab].host_mut())[start..]
    }

    #[inline]
    fn locate(&self, t: usize) -> (usize, usize) {
        let Layout { lattice, element, slab_slices, .. } = self.layout;
        (t / slab_slices, t % slab_slices * lattice.whole().slice_volume() * element.numbers)
    }
}
