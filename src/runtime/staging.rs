use std::ops::Range;
use std::sync::{Arc, Mutex};

use bytemuck::Pod;
use rayon::prelude::*;

use super::backend::Backend;
use super::driver::{Memory, Pinned, Queue};
use super::{Context, host_zeros, lock};
use crate::{Result, threads};

/// The size of each of the two pinned areas: one is filled while the other travels.
const AREA_BYTES: usize = 16 << 20;
/// For writes below this, the driver's own staging is as quick.
const SMALLEST_STAGED: usize = 1 << 20;
/// What one core copies at a time.
const PIECE_BYTES: usize = 256 << 10;

/// Moves ordinary host memory to and from a GPU through pinned memory, several times faster than
/// drivers do.
#[derive(Debug)]
pub(super) struct Staging {
    is_worthwhile: bool,
    /// Areas are taken out for use: holding a lock while rayon steals work could deadlock.
    idle: Mutex<Vec<[Pinned; 2]>>,
    /// The addresses of every [`HostArray`] that is pinned itself, and needs no staging.
    lent: Mutex<Vec<Range<usize>>>,
}

impl Staging {
    pub fn new(is_worthwhile: bool) -> Self {
        Self { is_worthwhile, idle: Mutex::default(), lent: Mutex::default() }
    }

    /// Has finished with `bytes` when it returns; the last piece may still be on its way.
    pub fn write(&self, queue: &Queue, memory: &Memory, offset: usize, bytes: &[u8]) -> Result<()> {
        let areas =
            (bytes.len() >= SMALLEST_STAGED && !self.is_pinned(bytes)).then(|| self.take(queue));
        let Some(mut areas) = areas.flatten() else {
            return queue.write(memory, offset, bytes);
        };
        for (index, chunk) in bytes.chunks(AREA_BYTES).enumerate() {
            areas.swap(0, 1);
            copy(chunk, areas[0].bytes()?);
            areas[0].send(chunk.len(), memory, offset + index * AREA_BYTES)?;
        }
        lock(&self.idle).push(areas);
        Ok(())
    }

    pub fn read(
        &self,
        queue: &Queue,
        memory: &Memory,
        offset: usize,
        bytes: &mut [u8],
    ) -> Result<()> {
        let Some(mut areas) = (!self.is_pinned(bytes)).then(|| self.take(queue)).flatten() else {
            return queue.read(memory, offset, bytes);
        };
        for (index, chunk) in bytes.chunks_mut(AREA_BYTES).enumerate() {
            copy(areas[0].receive(chunk.len(), memory, offset + index * AREA_BYTES)?, chunk);
        }
        lock(&self.idle).push(areas);
        Ok(())
    }

    fn is_pinned(&self, bytes: &[u8]) -> bool {
        lock(&self.lent).iter().any(|range| range.contains(&bytes.as_ptr().addr()))
    }

    fn take(&self, queue: &Queue) -> Option<[Pinned; 2]> {
        if !self.is_worthwhile {
            return None;
        }
        let idle = lock(&self.idle).pop();
        let area = || Pinned::new(queue, AREA_BYTES).ok();
        idle.or_else(|| Some([area()?, area()?]))
    }
}

/// Host memory for data that travels again and again. Beside a GPU it is pinned, which saves a copy.
#[derive(Debug)]
pub(crate) enum HostArray<T> {
    Plain(Vec<T>),
    Pinned(PinnedArray),
}

#[derive(Debug)]
pub(crate) struct PinnedArray {
    memory: Pinned,
    addresses: Range<usize>,
    backend: Arc<Backend>,
}

impl<T: Pod> HostArray<T> {
    pub fn zeros(context: &Context, len: usize) -> Result<Self> {
        let (backend, bytes) = (context.backend.clone(), len * size_of::<T>());
        let is_wanted = backend.staging.is_worthwhile && bytes > 0;
        let Some(mut memory) =
            is_wanted.then(|| Pinned::new(backend.queue().ok()?, bytes).ok()).flatten()
        else {
            return host_zeros(len).map(Self::Plain);
        };
        let start = memory.bytes()?.as_ptr().addr();
        lock(&backend.staging.lent).push(start..start + bytes);
        Ok(Self::Pinned(PinnedArray { memory, addresses: start..start + bytes, backend }))
    }

    pub fn values(&mut self) -> Result<&mut [T]> {
        match self {
            Self::Plain(values) => Ok(values),
            Self::Pinned(array) => array.memory.bytes().map(bytemuck::cast_slice_mut),
        }
    }
}

impl Drop for PinnedArray {
    fn drop(&mut self) {
        lock(&self.backend.staging.lent).retain(|range| *range != self.addresses);
    }
}

fn copy(from: &[u8], to: &mut [u8]) {
    if from.len() <= PIECE_BYTES {
        return to[..from.len()].copy_from_slice(from);
    }
    let pieces = to[..from.len()].par_chunks_mut(PIECE_BYTES).zip(from.par_chunks(PIECE_BYTES));
    threads::run(|| pieces.for_each(|(to, from)| to.copy_from_slice(from)));
}
