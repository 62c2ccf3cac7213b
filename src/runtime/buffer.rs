use std::fmt;
use std::sync::Arc;

use bytemuck::Pod;

use super::backend::{Backend, Reservation};
use super::driver::Memory;
use super::{Context, Untyped};
use crate::registry::Kind;
use crate::{Error, Result};

const PIECE_BYTES: u64 = 64 << 20;

/// An array that stays on a context's device between calls.
pub struct Buffer<T> {
    storage: Storage<T>,
    len: usize,
    reservation: Reservation,
}

enum Storage<T> {
    /// On a host context, and for empty buffers, which OpenCL does not have.
    Host(Vec<T>),
    Device(Memory),
}

impl Context {
    /// A buffer of `len` zeros.
    pub fn zeros<T: Pod>(&self, len: usize) -> Result<Buffer<T>> {
        let mut buffer = self.allocate(len)?;
        if buffer.memory().is_some() {
            buffer.clear()?;
        }
        Ok(buffer)
    }

    /// A buffer with a copy of `values`.
    pub fn upload<T: Pod>(&self, values: &[T]) -> Result<Buffer<T>> {
        let mut buffer = self.allocate(values.len())?;
        buffer.write(0, values)?;
        Ok(buffer)
    }

    pub(crate) fn check_owns<T: Pod>(&self, buffer: &Buffer<T>) -> Result<()> {
        Untyped::new(buffer).check_context(self)
    }

    /// How much of a host array to bring to the device at a time.
    pub(crate) fn piece_bytes(&self) -> usize {
        let limits = self.target().limits;
        PIECE_BYTES.min(limits.allocation_bytes).min(limits.memory_bytes / 4) as usize
    }

    /// [`Buffer::reserve`], for an owner that was made without a context.
    pub(crate) fn scratch<'a, T: Pod>(
        &self,
        buffer: &'a mut Option<Buffer<T>>,
        len: usize,
    ) -> Result<&'a mut Buffer<T>> {
        buffer.get_or_insert_with(|| self.empty()).reserve(len)
    }

    /// A buffer without elements, for [`Buffer::reserve`].
    pub(crate) fn empty<T: Pod>(&self) -> Buffer<T> {
        Buffer::empty(&self.backend)
    }

    /// A buffer whose contents are arbitrary, which is harmless for plain data.
    pub(crate) fn allocate<T: Pod>(&self, len: usize) -> Result<Buffer<T>> {
        Buffer::allocate(&self.backend, len)
    }
}

/// A vector of zeros, or an error where `vec!` would abort.
pub(crate) fn host_zeros<T: Pod>(len: usize) -> Result<Vec<T>> {
    bytemuck::try_zeroed_vec(len).map_err(|()| {
        Error::OutOfMemory(format!("the host cannot hold {len} items of {} bytes", size_of::<T>()))
    })
}

impl<T: Pod> Buffer<T> {
    fn empty(backend: &Arc<Backend>) -> Self {
        Self { storage: Storage::Host(vec![]), len: 0, reservation: backend.reserve_nothing() }
    }

    fn allocate(backend: &Arc<Backend>, len: usize) -> Result<Self> {
        let reservation = backend.reserve(len as u128 * size_of::<T>() as u128)?;
        let storage = match len * size_of::<T>() {
            bytes if bytes == 0 || backend.device.target.kind == Kind::Host => {
                Storage::Host(host_zeros(len)?)
            }
            bytes => Storage::Device(backend.queue()?.allocate(bytes)?),
        };
        Ok(Self { storage, len, reservation })
    }

    /// Makes it at least `len` long. If it has to grow, its contents become arbitrary.
    pub(crate) fn reserve(&mut self, len: usize) -> Result<&mut Self> {
        if len > self.len {
            // The old memory goes first, and the next input may be a little larger again.
            let spare = if self.len > 0 { len / 16 } else { 0 };
            *self = Self::empty(self.backend());
            *self = Self::allocate(self.backend(), len + spare)
                .or_else(|_| Self::allocate(self.backend(), len))?;
        }
        Ok(self)
    }

    /// Makes room for `more` elements after the first `kept`, on a device.
    pub(crate) fn extend(&mut self, kept: usize, more: usize) -> Result<()> {
        if kept == 0 || kept + more <= self.len {
            return self.reserve(kept + more).map(|_| ());
        }
        let larger = Self::allocate(self.backend(), kept + more)?;
        if let (Some(from), Some(to)) = (self.memory(), larger.memory()) {
            self.backend().queue()?.copy(from, to, 0, kept * size_of::<T>())?;
        }
        *self = larger;
        Ok(())
    }

    /// A buffer with the same contents, which do not leave the device.
    pub fn try_clone(&self) -> Result<Self> {
        let mut copy = Self::allocate(self.backend(), self.len)?;
        match (self.memory(), copy.memory()) {
            (Some(from), Some(to)) => {
                self.backend().queue()?.copy(from, to, 0, self.len * size_of::<T>())?
            }
            _ => copy.host_mut().copy_from_slice(self.host()),
        }
        Ok(copy)
    }

    pub(super) fn adopted(memory: Memory, len: usize, reservation: Reservation) -> Self {
        Self { storage: Storage::Device(memory), len, reservation }
    }

    /// The number of elements.
    pub fn len(&self) -> usize {
        self.len
    }

    /// Whether there are no elements.
    pub fn is_empty(&self) -> bool {
        self.len == 0
    }

    /// Copies `values` to the elements from `offset` on.
    pub fn write(&mut self, offset: usize, values: &[T]) -> Result<()> {
        self.view(offset..offset.saturating_add(values.len()))?;
        let backend = &self.reservation.backend;
        match &mut self.storage {
            Storage::Host(own) => own[offset..][..values.len()].copy_from_slice(values),
            Storage::Device(_) if values.is_empty() => {}
            Storage::Device(memory) => {
                let (offset, bytes) = (offset * size_of::<T>(), bytemuck::cast_slice(values));
                backend.staging.write(backend.queue()?, memory, offset, bytes)?;
            }
        }
        Ok(())
    }

    /// Copies the elements from `offset` on, of which there must be enough, to `values`.
    pub(super) fn read(&self, offset: usize, values: &mut [T]) -> Result<()> {
        let backend = self.backend();
        match &self.storage {
            Storage::Host(own) => values.copy_from_slice(&own[offset..][..values.len()]),
            Storage::Device(_) if values.is_empty() => {}
            Storage::Device(memory) => {
                let (offset, bytes) = (offset * size_of::<T>(), bytemuck::cast_slice_mut(values));
                backend.staging.read(backend.queue()?, memory, offset, bytes)?;
            }
        }
        Ok(())
    }

    /// Sets every element to zero.
    pub fn clear(&mut self) -> Result<()> {
        self.clear_first(self.len)
    }

    pub(crate) fn clear_first(&mut self, len: usize) -> Result<()> {
        self.view(..len)?;
        match &mut self.storage {
            Storage::Host(own) => bytemuck::fill_zeroes(&mut own[..len]),
            Storage::Device(_) if len == 0 => {}
            Storage::Device(memory) => {
                self.reservation.backend.queue()?.zero(memory, len * size_of::<T>())?;
            }
        }
        Ok(())
    }

    /// The elements of a host context's buffer; nothing if they are on a device.
    pub(crate) fn host(&self) -> &[T] {
        match &self.storage {
            Storage::Host(own) => own,
            Storage::Device(_) => &[],
        }
    }

    /// As [`Self::host`].
    pub(crate) fn host_mut(&mut self) -> &mut [T] {
        match &mut self.storage {
            Storage::Host(own) => own,
            Storage::Device(_) => &mut [],
        }
    }

    pub(super) fn memory(&self) -> Option<&Memory> {
        match &self.storage {
            Storage::Host(_) => None,
            Storage::Device(memory) => Some(memory),
        }
    }

    pub(super) fn backend(&self) -> &Arc<Backend> {
        &self.reservation.backend
    }
}

impl<T> fmt::Debug for Buffer<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Buffer").field("len", &self.len).finish_non_exhaustive()
    }
}
