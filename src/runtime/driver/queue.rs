use std::ptr::{null, null_mut};
use std::sync::Arc;

use ocl::ffi;

use super::{DeviceId, Handle, Raw, check, number, query};
use crate::Result;
use crate::error::ensure;

/// An in-order command queue, with its context.
#[derive(Clone, Debug)]
pub struct Queue {
    pub(super) handle: Arc<Handle>,
    pub(super) context: Arc<Handle>,
    pub device: DeviceId,
}

/// An allocation on the device. The driver checks the bounds of every transfer.
#[derive(Debug)]
pub struct Memory(pub(super) Handle);

/// The end of a command.
#[derive(Debug)]
pub(super) struct Event(Handle);

impl Queue {
    pub fn open(device: DeviceId) -> Result<Self> {
        let context = Handle::create("clCreateContext", ffi::clReleaseContext, |status| {
            // SAFETY: one valid device, no properties and no callback.
            unsafe { ffi::clCreateContext(null(), 1, &device.0, None, null_mut(), status) }
        })?;
        Self::within(context.into(), device)
    }

    /// Another queue, whose commands may overlap with this one's.
    pub fn sibling(&self) -> Result<Self> {
        Self::within(self.context.clone(), self.device)
    }

    fn within(context: Arc<Handle>, device: DeviceId) -> Result<Self> {
        let queue = Handle::create("clCreateCommandQueue", ffi::clReleaseCommandQueue, |status| {
            // SAFETY: the context was made for this device.
            unsafe { ffi::clCreateCommandQueue(context.raw, device.0, 0, status) }
        })?;
        Ok(Self { handle: Arc::new(queue), context, device })
    }

    pub fn adopt(queue: &ocl::Queue) -> Result<Self> {
        let raw = queue.as_core().as_ptr();
        let info = |property| {
            // SAFETY: `queue` keeps the handle alive; `query` passes a buffer of the stated size.
            let ask = |size, answer, needed| unsafe {
                ffi::clGetCommandQueueInfo(raw, property, size, answer, needed)
            };
            query("clGetCommandQueueInfo", ask).map(|answer| number(&answer))
        };
        ensure!(
            info(ffi::CL_QUEUE_PROPERTIES)? & ffi::CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE == 0,
            "the queue runs commands out of order; hepcl needs an in-order queue"
        );
        let context = info(ffi::CL_QUEUE_CONTEXT)? as Raw;
        let device = DeviceId(info(ffi::CL_QUEUE_DEVICE)? as Raw);
        // SAFETY: the caller's queue keeps both alive, and each has its own pair of functions.
        let (handle, context) = unsafe {
            let handle = Handle::share(raw, ffi::clRetainCommandQueue, ffi::clReleaseCommandQueue)?;
            (handle, Handle::share(context, ffi::clRetainContext, ffi::clReleaseContext)?)
        };
        Ok(Self { handle: Arc::new(handle), context: Arc::new(context), device })
    }

    /// Shares a buffer of this queue's context, and returns its size in bytes.
    pub fn adopt_memory(&self, memory: &ocl::core::Mem) -> Result<(Memory, usize)> {
        let raw = memory.as_ptr();
        let info = |property| {
            // SAFETY: `memory` keeps the handle alive; `query` passes a buffer of the stated size.
            let ask = |size, answer, needed| unsafe {
                ffi::clGetMemObjectInfo(raw, property, size, answer, needed)
            };
            query("clGetMemObjectInfo", ask).map(|answer| number(&answer) as usize)
        };
        if info(ffi::CL_MEM_CONTEXT)? != self.context.raw as usize {
            return Err(crate::Error::MixedContexts);
        }
        let bytes = info(ffi::CL_MEM_SIZE)?;
        // SAFETY: `memory` keeps the buffer alive.
        let handle =
            unsafe { Handle::share(raw, ffi::clRetainMemObject, ffi::clReleaseMemObject) }?;
        Ok((Memory(handle), bytes))
    }

    pub fn allocate(&self, bytes: usize) -> Result<Memory> {
        self.create_buffer(ffi::CL_MEM_READ_WRITE, bytes)
    }

    pub(super) fn create_buffer(&self, flags: ffi::cl_mem_flags, bytes: usize) -> Result<Memory> {
        let memory = Handle::create("clCreateBuffer", ffi::clReleaseMemObject, |status| {
            // SAFETY: the context is alive, and no host pointer is given.
            unsafe { ffi::clCreateBuffer(self.context.raw, flags, bytes, null_mut(), status) }
        });
        memory.map(Memory)
    }

    pub fn flush(&self) -> Result<()> {
        // SAFETY: the queue is alive.
        check("clFlush", unsafe { ffi::clFlush(self.handle.raw) })
    }

    /// Queues the zeroing of the first `bytes` bytes.
    pub fn zero(&self, memory: &Memory, bytes: usize) -> Result<()> {
        /// NVIDIA's driver hangs or faults on a fill that reaches far into a buffer, so the rest is
        /// copied from this much: <https://github.com/inducer/pyopencl/issues/395>.
        const MOST_FILLED_BYTES: usize = 1 << 30;
        let (queue, raw) = (self.handle.raw, memory.0.raw);
        let (zeros, filled) = ([0u8; 4], bytes.min(MOST_FILLED_BYTES));
        let width = if filled.is_multiple_of(zeros.len()) { zeros.len() } else { 1 };
        // SAFETY: the driver copies the pattern before it returns.
        check("clEnqueueFillBuffer", unsafe {
            let pattern = zeros.as_ptr().cast();
            ffi::clEnqueueFillBuffer(queue, raw, pattern, width, 0, filled, 0, null(), null_mut())
        })?;
        let mut starts = (filled..bytes).step_by(MOST_FILLED_BYTES);
        starts.try_for_each(|start| self.copy(memory, memory, start, filled.min(bytes - start)))
    }

    /// Queues the copying of the first `bytes` bytes, to those from `start` on.
    pub fn copy(&self, from: &Memory, to: &Memory, start: usize, bytes: usize) -> Result<()> {
        let (queue, from, to) = (self.handle.raw, from.0.raw, to.0.raw);
        // SAFETY: the driver checks the sizes, and keeps both buffers until it has finished.
        check("clEnqueueCopyBuffer", unsafe {
            ffi::clEnqueueCopyBuffer(queue, from, to, 0, start, bytes, 0, null(), null_mut())
        })
    }

    /// Copies to the device and waits for that.
    pub fn write(&self, memory: &Memory, offset: usize, bytes: &[u8]) -> Result<()> {
        // SAFETY: `bytes` outlives the transfer, which has ended when this returns.
        unsafe { self.start_write(memory, offset, bytes) }?.wait()
    }

    /// Copies from the device and waits for that.
    pub fn read(&self, memory: &Memory, offset: usize, bytes: &mut [u8]) -> Result<()> {
        // SAFETY: the call blocks until it has finished with `bytes`.
        unsafe { self.start_read(memory, offset, bytes, ffi::CL_TRUE) }
    }

    /// # Safety
    /// Unless it waits, `bytes` must stay valid and untouched until the queue has finished.
    pub(super) unsafe fn start_read(
        &self,
        memory: &Memory,
        offset: usize,
        bytes: &mut [u8],
        wait: ffi::cl_bool,
    ) -> Result<()> {
        let (queue, memory) = (self.handle.raw, memory.0.raw);
        let (into, len) = (bytes.as_mut_ptr().cast(), bytes.len());
        // SAFETY: as the caller promises.
        check("clEnqueueReadBuffer", unsafe {
            ffi::clEnqueueReadBuffer(queue, memory, wait, offset, len, into, 0, null(), null_mut())
        })
    }

    /// # Safety
    /// `bytes` must stay valid and unchanged until the event has ended.
    pub(super) unsafe fn start_write(
        &self,
        memory: &Memory,
        offset: usize,
        bytes: &[u8],
    ) -> Result<Event> {
        let (queue, memory, len) = (self.handle.raw, memory.0.raw, bytes.len());
        let mut raw = null_mut();
        // SAFETY: the caller keeps `bytes` alive.
        check("clEnqueueWriteBuffer", unsafe {
            let (from, wait) = (bytes.as_ptr().cast(), ffi::CL_FALSE);
            ffi::clEnqueueWriteBuffer(queue, memory, wait, offset, len, from, 0, null(), &mut raw)
        })?;
        Ok(Event(Handle { raw, release: ffi::clReleaseEvent }))
    }

    /// Starts the commands so far, and returns their end.
    pub(super) fn mark(&self) -> Result<Event> {
        let mut raw = null_mut();
        // SAFETY: the queue is alive, and there is no list of events.
        check("clEnqueueMarkerWithWaitList", unsafe {
            ffi::clEnqueueMarkerWithWaitList(self.handle.raw, 0, null(), &mut raw)
        })?;
        let event = Event(Handle { raw, release: ffi::clReleaseEvent });
        self.flush().map(|()| event)
    }

    /// Has the later commands wait for those that `other` has now.
    pub fn follow(&self, other: &Self) -> Result<()> {
        let event = other.mark()?;
        // SAFETY: a list of one live event.
        check("clEnqueueBarrierWithWaitList", unsafe {
            ffi::clEnqueueBarrierWithWaitList(self.handle.raw, 1, &event.0.raw, null_mut())
        })
    }

    pub fn finish(&self) -> Result<()> {
        // SAFETY: the queue is alive.
        check("clFinish", unsafe { ffi::clFinish(self.handle.raw) })
    }
}

impl Event {
    pub fn wait(self) -> Result<()> {
        // SAFETY: a list of one live event.
        check("clWaitForEvents", unsafe { ffi::clWaitForEvents(1, &self.0.raw) })
    }
}
