use std::collections::VecDeque;
use std::sync::Mutex;

use rayon::prelude::*;

use super::driver::{Memory, Pinned, Queue};
use super::lock;
use crate::{Result, threads};

/// One pinned area is filled while the others travel. With only two, the link would stand idle whenever
/// a thread is slow to wake.
const AREAS: usize = 4;
const AREA_BYTES: usize = 16 << 20;
/// For writes below this, the driver's own staging is as quick.
const SMALLEST_STAGED: usize = 1 << 20;
/// Only the first of a read's chunks comes down with nothing to copy meanwhile.
const READ_CHUNKS: usize = 4;
/// What one core copies at a time.
const PIECE_BYTES: usize = 256 << 10;

/// Moves ordinary host memory to and from a GPU through pinned memory, several times faster than
/// drivers do.
#[derive(Debug)]
pub(super) struct Staging {
    is_worthwhile: bool,
    /// Areas are taken out for use: holding a lock while rayon steals work could deadlock.
    idle: Mutex<Vec<VecDeque<Pinned>>>,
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
        let send = |(index, chunk): (usize, &[u8])| {
            let area = &mut areas[0];
            copy(chunk, area.bytes()?);
            area.send(chunk.len(), memory, offset + index * AREA_BYTES)?;
            areas.rotate_left(1);
            if areas.len() < AREAS
                && let Ok(area) = Pinned::new(queue, AREA_BYTES)
            {
                areas.push_front(area);
            }
            Ok::<(), crate::Error>(())
        };
        // From outside, each copy would have to wake the threads, and then be woken itself.
        threads::among_them(|| bytes.chunks(AREA_BYTES).enumerate().try_for_each(send))?;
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
        if bytes.len() <= SMALLEST_STAGED {
            copy(areas[0].receive(bytes.len(), memory, offset)?, bytes);
        } else {
            if areas.len() == 1 {
                areas.push_back(Pinned::new(queue, AREA_BYTES)?);
            }
            let both = areas.make_contiguous().first_chunk_mut().expect("there are two areas");
            threads::among_them(|| read_in_turns(both, memory, offset, bytes))?;
        }
        lock(&self.idle).push(areas);
        Ok(())
    }

    /// The area that was sent longest ago comes first.
    fn take(&self, queue: &Queue) -> Option<VecDeque<Pinned>> {
        if !self.is_worthwhile {
            return None;
        }
        let idle = lock(&self.idle).pop();
        idle.or_else(|| Some([Pinned::new(queue, AREA_BYTES).ok()?].into()))
    }
}

/// Each chunk is copied from one area while the next comes down into the other.
fn read_in_turns(
    [filled, free]: &mut [Pinned; 2],
    memory: &Memory,
    offset: usize,
    bytes: &mut [u8],
) -> Result<()> {
    let size = (bytes.len() / READ_CHUNKS).clamp(SMALLEST_STAGED, AREA_BYTES);
    let mut last: &mut [u8] = &mut [];
    for (index, chunk) in bytes.chunks_mut(size).enumerate() {
        let (arrived, len) = (&filled.bytes()?[..last.len()], chunk.len());
        rayon::join(|| free.receive(len, memory, offset + index * size), || copy(arrived, last))
            .0?;
        std::mem::swap(filled, free);
        last = chunk;
    }
    copy(&filled.bytes()?[..last.len()], last);
    Ok(())
}

fn copy(from: &[u8], to: &mut [u8]) {
    if from.len() <= PIECE_BYTES {
        return to[..from.len()].copy_from_slice(from);
    }
    let pieces = to[..from.len()].par_chunks_mut(PIECE_BYTES).zip(from.par_chunks(PIECE_BYTES));
    threads::run(|| pieces.for_each(|(to, from)| to.copy_from_slice(from)));
}
