//! Working on a caller's own `ocl` queue and buffers.

use bytemuck::Pod;

use super::driver::Queue;
use super::{Buffer, Context, Device, Options};
use crate::Result;
use crate::error::ensure;

impl Context {
    /// A context that puts its work on the caller's queue.
    ///
    /// # Errors
    /// If the queue runs commands out of order.
    ///
    /// # Safety
    /// The caller's own commands on the queue must be sound, and must not touch hepcl's buffers
    /// other than adopted ones.
    pub unsafe fn adopt(queue: &ocl::Queue, options: &Options) -> Result<Self> {
        let queue = Queue::adopt(queue)?;
        let index = Device::all().iter().position(|device| device.id == Some(queue.device));
        Self::on_queue(Device::describe(queue.device, index), Some(queue), options)
    }

    /// Shares the caller's buffer without a copy, as elements of type `T`.
    ///
    /// # Errors
    /// If it belongs to another OpenCL context, or does not hold a whole number of elements.
    ///
    /// # Safety
    /// The buffer must be initialised, readable by kernels, and start at a multiple of 16 bytes.
    /// While work that hepcl has queued uses it, no other queue may write to it.
    pub unsafe fn adopt_buffer<T: Pod>(&self, buffer: &ocl::core::Mem) -> Result<Buffer<T>> {
        let (memory, bytes) = self.backend.queue()?.adopt_memory(buffer)?;
        let size = size_of::<T>();
        ensure!(bytes.is_multiple_of(size), "{bytes} bytes are not whole elements of {size} bytes");
        Ok(Buffer::adopted(memory, bytes / size, self.backend.reserve(0)?))
    }
}
