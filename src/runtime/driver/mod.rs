//! The OpenCL boundary: owned handles, and calls that return errors.
//!
//! It uses `ocl`'s raw bindings. The wrappers above those sleep when there is no platform, panic
//! on status codes that they do not know, wrap large sizes, and can take a failed build for a
//! good one.

mod build;
mod fork;
mod pinned;
mod platform;
mod queue;

use std::ffi::c_void;
use std::ptr;

use num_traits::FromPrimitive;
use ocl::core::Status;
use ocl::ffi::{self, cl_int};

pub(super) use build::{Argument, Function};
pub(super) use fork::is_forked;
pub(super) use pinned::{Pinned, TwoWay};
pub(super) use platform::{DeviceId, Properties};
pub(super) use queue::{Memory, Queue};

use crate::{Error, Result};

type Raw = *mut c_void;
/// One of the `clRetain…` and `clRelease…` functions.
type Counter = unsafe extern "system" fn(Raw) -> cl_int;

/// One reference to an OpenCL object.
#[derive(Debug)]
struct Handle {
    raw: Raw,
    release: Counter,
}

// SAFETY: every OpenCL call is thread-safe but `clSetKernelArg`, for which `Function` takes `&mut`.
unsafe impl Send for Handle {}
// SAFETY: as above.
unsafe impl Sync for Handle {}

impl Handle {
    /// Owns the result of `create`, an OpenCL function that reports its status through a pointer.
    fn create(
        call: &'static str,
        release: Counter,
        create: impl FnOnce(*mut cl_int) -> Raw,
    ) -> Result<Self> {
        let mut status = ffi::CL_SUCCESS;
        let raw = create(&mut status);
        check(call, status)?;
        Ok(Self { raw, release })
    }

    /// Takes a further reference to someone else's object.
    ///
    /// # Safety
    /// `raw` must be alive, and the two functions must be those for its type.
    unsafe fn share(raw: Raw, retain: Counter, release: Counter) -> Result<Self> {
        // SAFETY: as the caller promises.
        check("clRetain", unsafe { retain(raw) }).map(|()| Self { raw, release })
    }
}

impl Drop for Handle {
    fn drop(&mut self) {
        if !is_forked() {
            // SAFETY: this handle owns one reference. The driver keeps objects that queued work uses.
            unsafe { (self.release)(self.raw) };
        }
    }
}

fn check(call: &'static str, status: cl_int) -> Result<()> {
    match status {
        ffi::CL_SUCCESS => Ok(()),
        ffi::CL_MEM_OBJECT_ALLOCATION_FAILURE | ffi::CL_OUT_OF_HOST_MEMORY => {
            Err(Error::OutOfMemory(format!("the driver has no room for {call}")))
        }
        _ => {
            let name =
                Status::from_i32(status).map_or("unknown status".into(), |s| format!("{s:?}"));
            Err(Error::Driver { call, name, status })
        }
    }
}

/// Asks one of the `clGet…Info` functions for the size of its answer, then for the answer.
fn query(
    call: &'static str,
    ask: impl Fn(usize, *mut c_void, *mut usize) -> cl_int,
) -> Result<Vec<u8>> {
    let mut size = 0;
    check(call, ask(0, ptr::null_mut(), &mut size))?;
    let mut answer = vec![0u8; size];
    check(call, ask(size, answer.as_mut_ptr().cast(), ptr::null_mut()))?;
    Ok(answer)
}

fn text(answer: &[u8]) -> String {
    String::from_utf8_lossy(answer).trim_end_matches('\0').trim().to_owned()
}

/// An answer that is an unsigned integer of any width, or a handle.
fn number(answer: &[u8]) -> u64 {
    answer.iter().rev().fold(0, |number, &byte| number << 8 | u64::from(byte))
}
