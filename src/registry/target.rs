use std::fmt;

use serde::Serialize;

/// Who made a device's processor.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Vendor {
    /// AMD.
    Amd,
    /// NVIDIA.
    Nvidia,
    /// Intel.
    Intel,
    /// Anyone else.
    Other,
}

/// What sort of processor a device is.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Kind {
    /// An OpenCL GPU or accelerator.
    Gpu,
    /// An OpenCL driver that runs on the CPU, such as PoCL.
    Cpu,
    /// No OpenCL: Rust code on the CPU's cores.
    Host,
}

impl fmt::Display for Vendor {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.serialize(f)
    }
}

impl fmt::Display for Kind {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.serialize(f)
    }
}

/// How much a device can hold.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Limits {
    /// Work-items in a group.
    pub threads: u32,
    /// Local memory of a group.
    pub local_bytes: u32,
    /// The largest single buffer.
    pub allocation_bytes: u64,
    /// All buffers together.
    pub memory_bytes: u64,
}

impl Limits {
    /// Restricts nothing.
    pub const NONE: Self = Self {
        threads: u32::MAX,
        local_bytes: u32::MAX,
        allocation_bytes: u64::MAX,
        memory_bytes: u64::MAX,
    };

    /// The groups that the GPUs of every vendor can run: 256 threads and 32 KiB.
    pub const PORTABLE: Self = Self { threads: 256, local_bytes: 32 << 10, ..Self::NONE };
}

/// Optional features. Built-in kernels that use one also have a form that does without it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Capabilities {
    /// Double precision.
    pub doubles: bool,
    /// Atomics on 64-bit integers.
    pub atomics64: bool,
    /// Sub-group built-ins.
    pub sub_groups: bool,
    /// NVIDIA's inline assembly.
    pub ptx: bool,
    /// Single precision that keeps subnormal numbers, and so rounds as the host does.
    pub denormals: bool,
}

impl Capabilities {
    /// Every optional feature.
    pub const ALL: Self =
        Self { doubles: true, atomics64: true, sub_groups: true, ptx: true, denormals: true };

    /// Plain OpenCL C 1.2.
    pub const NONE: Self =
        Self { doubles: false, atomics64: false, sub_groups: false, ptx: false, denormals: false };
}

/// What the registry needs to know of a device to choose values and defines for it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Target {
    /// The maker.
    pub vendor: Vendor,
    /// GPU, CPU or host.
    pub kind: Kind,
    /// Such as `sm_90`, `gfx90a` or `xe-12.60`; `generic` if the driver does not say.
    pub architecture: String,
    /// The processors that run a group each: NVIDIA's multiprocessors, Intel's cores, and AMD's compute
    /// units or, on RDNA, pairs of those.
    pub compute_units: u32,
    /// Its sizes.
    pub limits: Limits,
    /// Its optional features.
    pub capabilities: Capabilities,
}

impl Target {
    /// Lowers the limits to `limits`, and drops the capabilities that `allowed` lacks.
    pub(crate) fn restrict(&mut self, limits: Limits, allowed: Capabilities) {
        let Self { limits: own, capabilities: has, .. } = self;
        own.threads = own.threads.min(limits.threads);
        own.local_bytes = own.local_bytes.min(limits.local_bytes);
        own.allocation_bytes = own.allocation_bytes.min(limits.allocation_bytes);
        own.memory_bytes = own.memory_bytes.min(limits.memory_bytes);
        has.doubles &= allowed.doubles;
        has.atomics64 &= allowed.atomics64;
        has.sub_groups &= allowed.sub_groups;
        has.ptx &= allowed.ptx;
        has.denormals &= allowed.denormals;
    }

    /// Whether it is one of AMD's GPUs with waves of 32.
    pub fn is_rdna(&self) -> bool {
        self.architecture.starts_with("gfx1") || self.architecture == "rdna"
    }

    /// Whether it is one of Intel's GPUs from before Arc, which have half the registers.
    pub fn is_intel_before_arc(&self) -> bool {
        ["xe-9.", "xe-11.", "xe-12.0", "xe-12.1"]
            .iter()
            .any(|name| self.architecture.starts_with(name))
    }

    /// For constraints: names the limit if a group cannot have `bytes` of local memory.
    pub fn holds_local(&self, bytes: u32) -> Result<(), String> {
        match self.limits.local_bytes {
            limit if bytes > limit => {
                Err(format!("a group has {limit} bytes of local memory, not {bytes}"))
            }
            _ => Ok(()),
        }
    }

    /// The group size for kernels that ask for no particular one.
    pub fn default_threads(&self) -> u32 {
        if self.kind == Kind::Gpu { self.limits.threads.min(Limits::PORTABLE.threads) } else { 1 }
    }
}
