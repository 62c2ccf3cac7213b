use std::ffi::CString;
use std::ptr::{null, null_mut};

use ocl::ffi;

use super::{Handle, Memory, Queue, Raw, check, number, query, text};
use crate::{Error, Result};

/// A compiled kernel function.
#[derive(Debug)]
pub struct Function {
    kernel: Handle,
    program: Handle,
    parameters: usize,
}

/// An argument of a kernel function.
#[derive(Clone, Copy, Debug)]
pub enum Argument<'a> {
    /// A pointer to global memory; null for an empty buffer.
    Memory(Option<&'a Memory>),
    Bytes(&'a [u8]),
}

impl Function {
    pub fn from_source(queue: &Queue, name: &str, source: &str, options: &str) -> Result<Self> {
        let program =
            Handle::create("clCreateProgramWithSource", ffi::clReleaseProgram, |status| {
                let (context, start) = (queue.context.raw, source.as_ptr().cast());
                // SAFETY: one string, with its length.
                unsafe { ffi::clCreateProgramWithSource(context, 1, &start, &source.len(), status) }
            })?;
        Self::build(queue, program, name, options)
    }

    /// `binary` must be exactly what [`Self::binary`] gave: drivers crash on damaged ones.
    pub fn from_binary(queue: &Queue, name: &str, binary: &[u8], options: &str) -> Result<Self> {
        let program =
            Handle::create("clCreateProgramWithBinary", ffi::clReleaseProgram, |status| {
                let (context, device) = (queue.context.raw, &queue.device.0);
                let (len, start) = (&binary.len(), &binary.as_ptr());
                // SAFETY: one binary with its length, for one device.
                unsafe {
                    ffi::clCreateProgramWithBinary(
                        context,
                        1,
                        device,
                        len,
                        start,
                        null_mut(),
                        status,
                    )
                }
            })?;
        Self::build(queue, program, name, options)
    }

    fn build(queue: &Queue, program: Handle, name: &str, options: &str) -> Result<Self> {
        let c_string =
            |text| CString::new(text).map_err(|e| Error::Invalid(format!("{text}: {e}")));
        let (c_name, options, device) = (c_string(name)?, c_string(options)?, queue.device.0);
        let failed = |log| Error::Build { kernel: name.to_owned(), log };
        // SAFETY: one device of the program's context, a terminated string and no callback.
        let status = unsafe {
            ffi::clBuildProgram(program.raw, 1, &device, options.as_ptr(), None, null_mut())
        };
        if let Err(error) = check("clBuildProgram", status) {
            // SAFETY: the program is alive, and `query` passes a buffer of the stated size.
            let log = query("clGetProgramBuildInfo", |size, answer, needed| unsafe {
                let log = ffi::CL_PROGRAM_BUILD_LOG;
                ffi::clGetProgramBuildInfo(program.raw, device, log, size, answer, needed)
            });
            return Err(failed(format!("{}\n{error}", text(&log.unwrap_or_default()))));
        }
        let kernel = Handle::create("clCreateKernel", ffi::clReleaseKernel, |status| {
            // SAFETY: a built program and a terminated string.
            unsafe { ffi::clCreateKernel(program.raw, c_name.as_ptr(), status) }
        });
        let kernel = kernel.map_err(|e| failed(format!("is there a kernel of that name? {e}")))?;
        // SAFETY: the kernel is alive, and `query` passes a buffer of the stated size.
        let parameters = query("clGetKernelInfo", |size, answer, needed| unsafe {
            ffi::clGetKernelInfo(kernel.raw, ffi::CL_KERNEL_NUM_ARGS, size, answer, needed)
        })?;
        Ok(Self { kernel, program, parameters: number(&parameters) as usize })
    }

    pub fn parameters(&self) -> usize {
        self.parameters
    }

    /// The compiled form, if the driver has one and the context has just this device.
    pub fn binary(&self) -> Option<Vec<u8>> {
        // SAFETY: the program is alive, and each caller passes a buffer of the stated size.
        let ask = |property, size, answer, needed| unsafe {
            ffi::clGetProgramInfo(self.program.raw, property, size, answer, needed)
        };
        let sizes = query("clGetProgramInfo", |size, answer, needed| {
            ask(ffi::CL_PROGRAM_BINARY_SIZES, size, answer, needed)
        });
        let size = number(&sizes.ok().filter(|sizes| sizes.len() == size_of::<usize>())?);
        let mut binary = vec![0u8; size as usize];
        let mut start = binary.as_mut_ptr();
        let status =
            ask(ffi::CL_PROGRAM_BINARIES, size_of::<Raw>(), (&raw mut start).cast(), null_mut());
        (status == ffi::CL_SUCCESS && size > 0).then_some(binary)
    }

    /// # Safety
    /// `argument` must have the type that the function declares at `index`.
    pub unsafe fn set(&mut self, index: usize, argument: Argument) -> Result<()> {
        let memory: Raw;
        let (size, value) = match argument {
            Argument::Bytes(bytes) => (bytes.len(), bytes.as_ptr().cast()),
            Argument::Memory(buffer) => {
                memory = buffer.map_or(null_mut(), |buffer| buffer.0.raw);
                (size_of::<Raw>(), (&raw const memory).cast())
            }
        };
        // SAFETY: the driver copies `size` bytes, and `&mut` keeps other threads off the kernel.
        check("clSetKernelArg", unsafe {
            ffi::clSetKernelArg(self.kernel.raw, index as _, size, value)
        })
    }

    /// # Safety
    /// With the arguments that were set, the kernel must stay within its buffers.
    pub unsafe fn enqueue(&mut self, queue: &Queue, items: usize, threads: usize) -> Result<()> {
        let (queue, kernel) = (queue.handle.raw, self.kernel.raw);
        // SAFETY: one dimension with its two sizes; the caller vouches for the kernel.
        check("clEnqueueNDRangeKernel", unsafe {
            ffi::clEnqueueNDRangeKernel(
                queue,
                kernel,
                1,
                null(),
                &items,
                &threads,
                0,
                null(),
                null_mut(),
            )
        })
    }
}
