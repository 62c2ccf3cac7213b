use std::ops::Range;
use std::ptr::{null, null_mut};

use ocl::ffi;

use super::queue::Event;
use super::{Memory, Queue, Raw, check, fork};
use crate::Result;

/// Page-locked host memory, which a GPU reads at the full speed of its link.
#[derive(Debug)]
pub struct Pinned {
    queue: Queue,
    memory: Memory,
    address: usize,
    len: usize,
    in_flight: Option<Event>,
}

impl Pinned {
    pub fn new(queue: &Queue, len: usize) -> Result<Self> {
        let memory = queue.create_buffer(ffi::CL_MEM_ALLOC_HOST_PTR, len)?;
        let mut status = ffi::CL_SUCCESS;
        // SAFETY: a blocking map of the whole of a new buffer.
        let address = unsafe {
            let (queue, memory, wait) = (queue.handle.raw, memory.0.raw, ffi::CL_TRUE);
            let (access, event) = (ffi::CL_MAP_READ | ffi::CL_MAP_WRITE, null_mut());
            ffi::clEnqueueMapBuffer(
                queue,
                memory,
                wait,
                access,
                0,
                len,
                0,
                null(),
                event,
                &mut status,
            )
        };
        check("clEnqueueMapBuffer", status)?;
        // SAFETY: `len` bytes are mapped there. Zeroing makes them initialised.
        unsafe { address.cast::<u8>().write_bytes(0, len) };
        Ok(Self { queue: queue.clone(), memory, address: address as usize, len, in_flight: None })
    }

    /// The memory, once the last transfer from it has ended.
    pub fn bytes(&mut self) -> Result<&mut [u8]> {
        self.in_flight.take().map_or(Ok(()), Event::wait)?;
        // SAFETY: the mapping lasts as long as `self`, and no transfer is using it.
        Ok(unsafe { std::slice::from_raw_parts_mut(self.address as *mut u8, self.len) })
    }

    /// Copies `len` bytes from the device. Waiting for the queue is quicker than a blocking read.
    pub fn receive(&mut self, len: usize, memory: &Memory, offset: usize) -> Result<&[u8]> {
        let queue = self.queue.clone();
        let bytes = &mut self.bytes()?[..len];
        // SAFETY: the memory is not looked at before the queue has finished, and outlives its work.
        unsafe { queue.start_read(memory, offset, bytes, ffi::CL_FALSE) }?;
        queue.finish().map(|()| &*bytes)
    }

    /// Starts copying the first `len` bytes to the device.
    pub fn send(&mut self, len: usize, memory: &Memory, offset: usize) -> Result<()> {
        let queue = self.queue.clone();
        // SAFETY: `bytes` waits for the event before the memory is touched again, and the
        // unmapping is queued behind the transfer.
        self.in_flight = Some(unsafe { queue.start_write(memory, offset, &self.bytes()?[..len]) }?);
        // SAFETY: the queue is alive.
        check("clFlush", unsafe { ffi::clFlush(queue.handle.raw) })
    }
}

impl Drop for Pinned {
    fn drop(&mut self) {
        if fork::is_forked() {
            return;
        }
        let (queue, memory) = (self.queue.handle.raw, self.memory.0.raw);
        // SAFETY: this is the address that was mapped, and no slice of it outlives `self`.
        unsafe {
            ffi::clEnqueueUnmapMemObject(queue, memory, self.address as Raw, 0, null(), null_mut())
        };
    }
}

/// Pinned memory for both ways, with a queue for each, so that pieces go out and come in while the
/// device computes.
#[derive(Debug)]
pub struct TwoWay {
    outgoing: Pinned,
    incoming: Pinned,
    downloads: Vec<Event>,
}

impl TwoWay {
    pub fn new(queue: &Queue, len: usize) -> Result<Self> {
        let area = || Pinned::new(&queue.sibling()?, len);
        Ok(Self { outgoing: area()?, incoming: area()?, downloads: vec![] })
    }

    /// Starts to download the `pieces` of `from`, behind the work that `compute` has so far.
    pub fn begin(&mut self, compute: &Queue, from: &Memory, pieces: &[Range<usize>]) -> Result<()> {
        let queue = self.outgoing.queue.clone();
        self.downloads.clear();
        queue.follow(compute)?;
        let bytes = self.outgoing.bytes()?;
        for piece in pieces {
            // SAFETY: a piece is looked at only after its event, and the unmapping is queued behind it.
            unsafe {
                queue.start_read(from, piece.start, &mut bytes[piece.clone()], ffi::CL_FALSE)
            }?;
            self.downloads.push(queue.mark()?);
        }
        Ok(())
    }

    /// Gives `pass` the outgoing pieces as they come down, and room for the incoming ones. Each that it
    /// gives back goes up to its place in `to`, ahead of the later work of `compute`.
    ///
    /// `pass` is called even if the driver fails, so that whoever waits for its messages gets some.
    pub fn finish(
        &mut self,
        compute: &Queue,
        to: &Memory,
        pieces: &[Range<usize>],
        pass: impl for<'a> FnOnce(
            &mut dyn Iterator<Item = &'a [u8]>,
            &'a mut [u8],
            &mut dyn FnMut(&'a [u8]),
        ),
    ) -> Result<()> {
        let (down, up) = (self.outgoing.queue.clone(), self.incoming.queue.clone());
        // The last uploads read the memory that is about to be overwritten.
        let (mut downloaded, mut uploaded) = (Ok(()), compute.flush().and(up.finish()));
        let (mut downloads, outgoing) = (self.downloads.drain(..), &self.outgoing);
        let mut sends = pieces.iter().map(|piece| {
            if let Err(error) = downloads.next().map_or_else(|| down.finish(), Event::wait) {
                downloaded = Err(error);
            }
            assert!(piece.start <= piece.end && piece.end <= outgoing.len);
            // SAFETY: the piece is within the mapping, and its download has ended.
            unsafe {
                std::slice::from_raw_parts(
                    (outgoing.address + piece.start) as *const u8,
                    piece.len(),
                )
            }
        });
        let Pinned { address, len, .. } = self.incoming;
        // SAFETY: the mapping lasts as long as `self`, and no transfer is using it.
        let room = unsafe { std::slice::from_raw_parts_mut(address as *mut u8, len) };
        pass(&mut sends, room, &mut |piece| {
            let offset = piece.as_ptr().addr().wrapping_sub(address);
            assert!(offset < len);
            // SAFETY: `pass` has given up the piece, which is next written after the queue has finished.
            if let Err(error) = unsafe { up.start_write(to, offset, piece) }.and(up.flush()) {
                uploaded = Err(error);
            }
        });
        downloaded.and(uploaded).and(compute.follow(&up))
    }
}
