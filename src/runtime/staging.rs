use std::sync::Mutex;

use rayon::prelude::*;

use super::driver::{Memory, Pinned, Queue};
use super::lock;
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
}

impl Staging {
    pub fn new(is_worthwhile: bool) -> Self {
        Self { is_worthwhile, idle: Mutex::default() }
    }

    /// Has finished with `bytes` when it returns; the last piece may still be on its way.
    pub fn write(&self, queue: &Queue, memory: &Memory, offset: usize, bytes: &[u8]) -> Result<()> {
        let areas = (bytes.len() >= SMALLEST_STAGED).then(|| self.take(queue));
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
        let Some(mut areas) = self.take(queue) else {
            return queue.read(memory, offset, bytes);
        };
        for (index, chunk) in bytes.chunks_mut(AREA_BYTES).enumerate() {
            copy(areas[0].receive(chunk.len(), memory, offset + index * AREA_BYTES)?, chunk);
        }
        lock(&self.idle).push(areas);
        Ok(())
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

fn copy(from: &[u8], to: &mut [u8]) {
    if from.len() <= PIECE_BYTES {
        return to[..from.len()].copy_from_slice(from);
    }
    let pieces = to[..from.len()].par_chunks_mut(PIECE_BYTES).zip(from.par_chunks(PIECE_BYTES));
    threads::run(|| pieces.for_each(|(to, from)| to.copy_from_slice(from)));
}
