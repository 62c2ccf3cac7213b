use std::fmt;

use ocl::ffi;
use once_cell::sync::Lazy;

use super::driver::DeviceId;
use crate::registry::{Capabilities, Kind, Limits, Target, Vendor};

const NVIDIA_COMPUTE_CAPABILITY: [u32; 2] = [0x4000, 0x4001];
const INTEL_IP_VERSION: u32 = 0x4250;
const DOUBLE_FP_CONFIG: u32 = 0x1032;

/// Something that can run hepcl's operations: an OpenCL device, or the host.
#[derive(Clone, Debug)]
pub struct Device {
    /// Its place in [`Device::all`]; `None` for the host.
    pub index: Option<usize>,
    /// The name that its driver gives.
    pub name: String,
    /// The versions of its driver and of OpenCL.
    pub driver: String,
    /// Its architecture, limits and capabilities.
    pub target: Target,
    pub(super) id: Option<DeviceId>,
}

// Listed once, since loaders are not safe against threads that race to start them.
static DEVICES: Lazy<Vec<Device>> = Lazy::new(|| {
    let usable = DeviceId::all().into_iter().filter(|id| {
        let needs = [ffi::CL_DEVICE_AVAILABLE, ffi::CL_DEVICE_COMPILER_AVAILABLE];
        needs.iter().chain(&[ffi::CL_DEVICE_ENDIAN_LITTLE]).all(|&need| id.number(need) != 0)
    });
    usable.enumerate().map(|(index, id)| Device::describe(id, Some(index))).collect()
});

impl Device {
    /// Every OpenCL device. The list is empty if no driver is installed.
    pub fn all() -> &'static [Self] {
        &DEVICES
    }

    /// The host: Rust code on all cores, without OpenCL.
    pub fn host() -> Self {
        let target = Target {
            vendor: Vendor::Other,
            kind: Kind::Host,
            architecture: std::env::consts::ARCH.to_owned(),
            compute_units: rayon::current_num_threads() as u32,
            limits: Limits::NONE,
            capabilities: Capabilities { doubles: true, denormals: true, ..Capabilities::NONE },
        };
        let driver = concat!("hepcl ", env!("CARGO_PKG_VERSION")).to_owned();
        Self { index: None, name: "host".to_owned(), driver, target, id: None }
    }

    pub(super) fn describe(id: DeviceId, index: Option<usize>) -> Self {
        let name = id.text(ffi::CL_DEVICE_NAME);
        let extensions = id.text(ffi::CL_DEVICE_EXTENSIONS);
        let has = |extension: &str| extensions.split_whitespace().any(|e| e == extension);
        let is_cpu = id.number(ffi::CL_DEVICE_TYPE) & ffi::CL_DEVICE_TYPE_CPU != 0;
        let ptx = has("cl_nv_device_attribute_query") && has("cl_nv_compiler_options");

        let architecture = if ptx {
            let [major, minor] = NVIDIA_COMPUTE_CAPABILITY.map(|property| id.number(property));
            format!("sm_{major}{minor}")
        } else if name.starts_with("gfx") {
            name.split(':').next().unwrap_or_default().to_owned()
        } else if !is_cpu && has("cl_intel_device_attribute_query") {
            let version = id.number(INTEL_IP_VERSION);
            format!("xe-{}.{}", version >> 22, version >> 14 & 0xff)
        } else {
            "generic".to_owned()
        };
        let small = |property| u32::try_from(id.number(property)).unwrap_or(u32::MAX);
        let target = Target {
            vendor: vendor(&id.text(ffi::CL_DEVICE_VENDOR)),
            kind: if is_cpu { Kind::Cpu } else { Kind::Gpu },
            architecture,
            compute_units: small(ffi::CL_DEVICE_MAX_COMPUTE_UNITS),
            limits: Limits {
                threads: small(ffi::CL_DEVICE_MAX_WORK_GROUP_SIZE),
                local_bytes: small(ffi::CL_DEVICE_LOCAL_MEM_SIZE),
                allocation_bytes: id.number(ffi::CL_DEVICE_MAX_MEM_ALLOC_SIZE),
                memory_bytes: id.number(ffi::CL_DEVICE_GLOBAL_MEM_SIZE),
            },
            capabilities: Capabilities {
                doubles: has("cl_khr_fp64") && id.number(DOUBLE_FP_CONFIG) != 0,
                atomics64: has("cl_khr_int64_base_atomics"),
                // Intel's extension is the only one that reaches OpenCL C 1.2.
                sub_groups: has("cl_intel_subgroups"),
                ptx,
                denormals: id.number(ffi::CL_DEVICE_SINGLE_FP_CONFIG) & ffi::CL_FP_DENORM != 0,
            },
        };
        let [driver, version] =
            [ffi::CL_DRIVER_VERSION, ffi::CL_DEVICE_VERSION].map(|p| id.text(p));
        Self { index, name, driver: format!("{driver}, {version}"), target, id: Some(id) }
    }

    /// What compiled programs and tuned results are only valid for.
    pub(super) fn identity(&self) -> String {
        format!("{}, driver {}", self.name, self.driver)
    }
}

fn vendor(name: &str) -> Vendor {
    let name = name.to_lowercase();
    let spellings = [
        ("nvidia", Vendor::Nvidia),
        ("intel", Vendor::Intel),
        ("amd", Vendor::Amd),
        ("advanced micro", Vendor::Amd),
    ];
    spellings.into_iter().find(|(word, _)| name.contains(word)).map_or(Vendor::Other, |s| s.1)
}

impl fmt::Display for Device {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.index {
            Some(index) => write!(f, "{index}: {} ({})", self.name, self.target.kind),
            None => f.write_str(&self.name),
        }
    }
}
