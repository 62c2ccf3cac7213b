//! From what a driver reports to a [`Target`], in the same terms for every vendor.

use ocl::ffi;

use super::driver::Properties;
use crate::registry::{Capabilities, Kind, Limits, Target, Vendor};

const DOUBLE_FP_CONFIG: u32 = 0x1032;
const NVIDIA_COMPUTE_CAPABILITY: [u32; 2] = [0x4000, 0x4001];
const NVIDIA_PCI_BUS: u32 = 0x4008;
const AMD_MAX_WORK_GROUP_SIZE: u32 = 0x4031;
const AMD_TOPOLOGY: u32 = 0x4037;
/// The bus's byte in that structure.
const AMD_TOPOLOGY_BUS_AT: usize = 21;
/// The domain, the bus, the device and the function, as four words.
const PCI_BUS_INFO: u32 = 0x410f;
const INTEL_IP_VERSION: u32 = 0x4250;
const INTEL_UNITS_PER_CORE: u32 = 0x4254;
/// For a driver that does not say.
const USUAL_UNITS_PER_CORE: u32 = 8;
/// How Mesa's names of RDNA chips begin.
const MESA_RDNA_CHIPS: [&str; 6] = ["navi", "vangogh", "rembrandt", "raphael", "phoenix", "gfx1"];

fn has(device: &dyn Properties, extension: &str) -> bool {
    device.text(ffi::CL_DEVICE_EXTENSIONS).split_whitespace().any(|own| own == extension)
}

/// Whether the driver is one of Mesa's, which serve the same cards as the vendors' own.
pub fn is_mesa(device: &dyn Properties) -> bool {
    ["rusticl", "clover"].contains(&&*device.platform_name().to_lowercase())
}

/// The version of OpenCL or of its language, if that is too old for the kernels.
pub fn obsolete_version(device: &dyn Properties) -> Option<String> {
    let versions =
        [ffi::CL_DEVICE_OPENCL_C_VERSION, ffi::CL_DEVICE_VERSION].map(|p| device.text(p));
    let is_obsolete = |version: &String| {
        let number = version.split(' ').find(|word| word.contains('.'));
        matches!(number, Some("1.0" | "1.1"))
    };
    versions.into_iter().find(is_obsolete)
}

pub fn pci_bus(device: &dyn Properties) -> Option<u8> {
    let queries = [
        ("cl_khr_pci_bus_info", PCI_BUS_INFO, size_of::<u32>()),
        ("cl_amd_device_attribute_query", AMD_TOPOLOGY, AMD_TOPOLOGY_BUS_AT),
        ("cl_nv_device_attribute_query", NVIDIA_PCI_BUS, 0),
    ];
    let mut known = queries.into_iter().filter(|query| has(device, query.0));
    known.find_map(|(_, property, at)| device.bytes(property).get(at).copied())
}

pub fn target(device: &dyn Properties) -> Target {
    let small = |property| u32::try_from(device.number(property)).unwrap_or(u32::MAX);
    let is_cpu = device.number(ffi::CL_DEVICE_TYPE) & ffi::CL_DEVICE_TYPE_CPU != 0;
    let ptx = has(device, "cl_nv_device_attribute_query") && has(device, "cl_nv_compiler_options");
    let mut target = Target {
        vendor: vendor(&device.text(ffi::CL_DEVICE_VENDOR)),
        kind: if is_cpu { Kind::Cpu } else { Kind::Gpu },
        architecture: "generic".into(),
        compute_units: small(ffi::CL_DEVICE_MAX_COMPUTE_UNITS).max(1),
        limits: Limits {
            threads: small(ffi::CL_DEVICE_MAX_WORK_GROUP_SIZE),
            local_bytes: small(ffi::CL_DEVICE_LOCAL_MEM_SIZE),
            allocation_bytes: device.number(ffi::CL_DEVICE_MAX_MEM_ALLOC_SIZE),
            memory_bytes: device.number(ffi::CL_DEVICE_GLOBAL_MEM_SIZE),
        },
        capabilities: Capabilities {
            doubles: has(device, "cl_khr_fp64") && device.number(DOUBLE_FP_CONFIG) != 0,
            atomics64: has(device, "cl_khr_int64_base_atomics"),
            // Intel's extension is the only one that reaches OpenCL C 1.2.
            sub_groups: has(device, "cl_intel_subgroups"),
            ptx,
            denormals: device.number(ffi::CL_DEVICE_SINGLE_FP_CONFIG) & ffi::CL_FP_DENORM != 0,
        },
    };
    let name = device.text(ffi::CL_DEVICE_NAME).to_lowercase();
    match (target.kind, target.vendor) {
        _ if ptx => {
            let [major, minor] = NVIDIA_COMPUTE_CAPABILITY.map(small);
            target.architecture = format!("sm_{major}{minor}");
        }
        (Kind::Gpu, Vendor::Amd) if is_mesa(device) => {
            let mut words = name.split([' ', '(', ',']);
            if words.any(|word| MESA_RDNA_CHIPS.iter().any(|chip| word.starts_with(chip))) {
                target.architecture = "rdna".into();
                // ROCm counts the pairs that share their local memory.
                target.compute_units = target.compute_units.div_ceil(2);
            }
        }
        (Kind::Gpu, Vendor::Amd) => {
            if name.starts_with("gfx") {
                target.architecture = name.split(':').next().unwrap_or_default().into();
            }
            // The standard query gives only the preferred size.
            target.limits.threads = target.limits.threads.max(small(AMD_MAX_WORK_GROUP_SIZE));
        }
        (Kind::Gpu, Vendor::Intel) if !is_mesa(device) => {
            if let version @ 1.. = small(INTEL_IP_VERSION) {
                target.architecture = format!("xe-{}.{}", version >> 22, version >> 14 & 0xff);
            }
            // The driver counts execution units, but a group runs on a whole core of those.
            let per_core = Some(small(INTEL_UNITS_PER_CORE)).filter(|&units| units > 0);
            target.compute_units =
                target.compute_units.div_ceil(per_core.unwrap_or(USUAL_UNITS_PER_CORE));
        }
        _ => {}
    }
    target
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

#[cfg(test)]
mod tests {
    use super::*;
    use crate::registry::shipped::names_for;

    struct Gpu<'a> {
        platform: &'a str,
        texts: [&'a str; 3],
        numbers: &'a [(u32, u32)],
    }

    impl Properties for Gpu<'_> {
        fn bytes(&self, property: u32) -> Vec<u8> {
            let texts = [ffi::CL_DEVICE_VENDOR, ffi::CL_DEVICE_NAME, ffi::CL_DEVICE_VERSION];
            let text = texts.iter().position(|&own| own == property);
            let number = self.numbers.iter().find(|own| own.0 == property);
            let number = number.map(|own| own.1.to_le_bytes().into());
            text.map(|index| self.texts[index].into()).or(number).unwrap_or_default()
        }

        fn platform_name(&self) -> String {
            self.platform.into()
        }
    }

    const UNITS: u32 = ffi::CL_DEVICE_MAX_COMPUTE_UNITS;

    #[test]
    fn one_radeon_under_three_drivers() {
        let rocm = Gpu {
            platform: "AMD Accelerated Parallel Processing",
            texts: ["Advanced Micro Devices, Inc.", "gfx1100", "OpenCL 2.0"],
            numbers: &[(UNITS, 48), (ffi::CL_DEVICE_MAX_WORK_GROUP_SIZE, 256), (0x4031, 1024)],
        };
        let name = "AMD Radeon RX 7900 XTX (radeonsi, navi31, LLVM 19.1.7, DRM 3.61)";
        let mesa = |platform, version| Gpu {
            platform,
            texts: ["AMD", name, version],
            numbers: &[(UNITS, 96)],
        };
        let drivers = [rocm, mesa("rusticl", "OpenCL 3.0"), mesa("Clover", "OpenCL 1.1 Mesa 25.0")];
        for target in drivers.iter().map(|driver| target(driver)) {
            assert_eq!((names_for(&target), target.compute_units), (&["amd-rdna"][..], 48));
        }
        assert_eq!(target(&drivers[0]).limits.threads, 1024);
        let traits = drivers.map(|driver| (is_mesa(&driver), obsolete_version(&driver).is_some()));
        assert_eq!(traits, [(false, false), (true, false), (true, true)]);
    }

    #[test]
    fn an_arc_has_cores_not_execution_units() {
        let a770 = target(&Gpu {
            platform: "Intel(R) OpenCL Graphics",
            texts: ["Intel(R) Corporation", "Intel(R) Arc(TM) A770 Graphics", "OpenCL 3.0 NEO"],
            numbers: &[(UNITS, 512), (0x4254, 16), (0x4250, 0x030d_c008)],
        });
        assert_eq!((&*a770.architecture, a770.compute_units), ("xe-12.55", 32));
    }
}
