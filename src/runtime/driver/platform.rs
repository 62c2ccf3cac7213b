use std::ptr;

use ocl::ffi::{self, cl_int, cl_uint};

use super::{Raw, fork, number, query, text};

/// What a driver says about a device. An answer is empty if it does not know the property.
pub trait Properties {
    fn bytes(&self, property: cl_uint) -> Vec<u8>;

    fn platform_name(&self) -> String;

    fn text(&self, property: cl_uint) -> String {
        text(&self.bytes(property))
    }

    fn number(&self, property: cl_uint) -> u64 {
        number(&self.bytes(property))
    }
}

/// A device, as the driver knows it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct DeviceId(pub(super) Raw);

// SAFETY: a device id is an immutable name, valid for the life of the process.
unsafe impl Send for DeviceId {}
// SAFETY: as above.
unsafe impl Sync for DeviceId {}

impl DeviceId {
    /// The devices of every platform. One without devices, or none at all, is no error.
    pub fn all() -> Vec<Self> {
        fork::watch();
        // SAFETY: `list` passes room for as many ids as it asks for.
        let platforms = list(|room, ids, count| unsafe { ffi::clGetPlatformIDs(room, ids, count) });
        let devices = platforms.into_iter().flat_map(|platform| {
            // SAFETY: as above, and the platform is one that the loader has just listed.
            list(|room, ids, count| unsafe {
                ffi::clGetDeviceIDs(platform, ffi::CL_DEVICE_TYPE_ALL, room, ids, count)
            })
        });
        devices.map(Self).collect()
    }
}

impl Properties for DeviceId {
    fn platform_name(&self) -> String {
        let platform = self.number(ffi::CL_DEVICE_PLATFORM) as Raw;
        // SAFETY: the platform is the device's, and `query` passes a buffer of the stated size.
        let ask = |size, answer, needed| unsafe {
            ffi::clGetPlatformInfo(platform, ffi::CL_PLATFORM_NAME, size, answer, needed)
        };
        text(&query("clGetPlatformInfo", ask).unwrap_or_default())
    }

    fn bytes(&self, property: cl_uint) -> Vec<u8> {
        // SAFETY: the id is valid, and `query` passes a buffer of the size that it states.
        let ask = |size, answer, needed| unsafe {
            ffi::clGetDeviceInfo(self.0, property, size, answer, needed)
        };
        query("clGetDeviceInfo", ask).unwrap_or_default()
    }
}

fn list(ask: impl Fn(cl_uint, *mut Raw, *mut cl_uint) -> cl_int) -> Vec<Raw> {
    let mut count = 0;
    let counted = ask(0, ptr::null_mut(), &mut count);
    let mut ids = vec![ptr::null_mut(); count as usize];
    if counted != ffi::CL_SUCCESS || ask(count, ids.as_mut_ptr(), &mut count) != ffi::CL_SUCCESS {
        log::debug!("an OpenCL listing is empty (status {counted})");
        ids.clear();
    }
    ids
}
