use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use super::cache::ProgramCache;
use super::driver::{Argument, Queue};
use super::staging::Staging;
use super::verdicts::Verdicts;
use super::{Device, Options, lock};
use crate::registry::{Kind, embed};
use crate::{Error, Result};

/// An open device: what a context's clones, buffers and programs share.
#[derive(Debug)]
pub(super) struct Backend {
    /// The device, with the context's restrictions applied.
    pub device: Device,
    pub programs: ProgramCache,
    pub verdicts: Verdicts,
    pub staging: Staging,
    queue: Option<Queue>,
    allocated_bytes: AtomicU64,
}

impl Backend {
    pub fn reserve_nothing(self: &Arc<Self>) -> Reservation {
        Reservation { backend: self.clone(), bytes: 0 }
    }

    pub fn new(device: Device, queue: Option<Queue>, options: &Options) -> Self {
        let mut backend = Self {
            programs: ProgramCache::new(device.identity(), options.cache_dir.as_deref()),
            verdicts: Verdicts::new(&device, options.cache_dir.as_deref()),
            staging: Staging::new(device.target.kind == Kind::Gpu),
            device,
            queue,
            allocated_bytes: AtomicU64::new(0),
        };
        if let Some(bytes) = nvidia_local_bytes(&backend.device.target.architecture) {
            match backend.try_local_array(bytes) {
                Ok(()) => backend.device.target.limits.local_bytes = bytes,
                Err(error) => log::info!("keeping to the reported local memory: {error}"),
            }
        }
        if options.imitates_gpu && backend.queue.is_some() {
            backend.device.target.kind = Kind::Gpu;
        }
        backend.device.target.restrict(options.limits, options.capabilities);
        backend
    }

    pub fn queue(&self) -> Result<&Queue> {
        self.device.check_driver()?;
        self.queue.as_ref().ok_or_else(|| {
            Error::Unsupported(
                "this needs an OpenCL device, not the host; install a GPU's driver or PoCL".into(),
            )
        })
    }

    /// Books `bytes` against the device's limits. Drivers would promise more than they have.
    pub fn reserve(self: &Arc<Self>, bytes: u128) -> Result<Reservation> {
        let limits = self.device.target.limits;
        let (largest, total) =
            (limits.allocation_bytes.min(isize::MAX as u64), limits.memory_bytes);
        if bytes > largest.into() {
            let limit = format!("the device allows {largest} in one buffer");
            return Err(Error::OutOfMemory(format!("{bytes} bytes are needed, and {limit}")));
        }
        let bytes = bytes as u64;
        let add = |used: u64| used.checked_add(bytes).filter(|&sum| sum <= total);
        match self.allocated_bytes.try_update(Relaxed, Relaxed, add) {
            Ok(_) => Ok(Reservation { backend: self.clone(), bytes }),
            Err(used) => Err(Error::OutOfMemory(format!(
                "{bytes} bytes are needed, and {used} of the device's {total} are in use"
            ))),
        }
    }

    pub fn free_bytes(&self) -> u64 {
        self.device.target.limits.memory_bytes - self.allocated_bytes.load(Relaxed)
    }

    /// Checks that a kernel with a local array of `bytes` builds, runs and keeps its contents.
    fn try_local_array(&self, bytes: u32) -> Result<()> {
        let (queue, words) = (self.queue()?, bytes / 4);
        let source = format!("#define WORDS {words}\n{}", embed!("common/probe.cl").text);
        let function = self.programs.get(queue, "probe_local_memory", &source, "")?;
        let memory = queue.allocate(size_of::<u32>())?;
        queue.zero(&memory, size_of::<u32>())?;
        let mut function = lock(&function.function);
        // SAFETY: the kernel takes one pointer, and touches one `uint` through it.
        unsafe {
            function.set(0, Argument::Memory(Some(&memory)))?;
            function.enqueue(queue, PROBE_THREADS, PROBE_THREADS)?;
        }
        let mut intact = [0; size_of::<u32>()];
        queue.read(&memory, 0, &mut intact)?;
        match u32::from_le_bytes(intact) {
            intact if intact == words => Ok(()),
            intact => Err(Error::WrongResult(format!("{intact} of {words} words were kept"))),
        }
    }
}

const PROBE_THREADS: usize = 256;

/// NVIDIA's driver reports 48 KiB of local memory, but accepts static arrays up to what the chip
/// has. That is not documented, so it is tried before it is relied on.
fn nvidia_local_bytes(architecture: &str) -> Option<u32> {
    let kibibytes = match architecture {
        "sm_75" => 64,
        "sm_70" => 96,
        "sm_86" | "sm_89" | "sm_120" => 99,
        "sm_80" => 163,
        "sm_90" | "sm_100" => 227,
        _ => return None,
    };
    Some((kibibytes - 1) << 10)
}

/// A share of a device's memory, given back on drop.
#[derive(Debug)]
pub(super) struct Reservation {
    pub backend: Arc<Backend>,
    bytes: u64,
}

impl Drop for Reservation {
    fn drop(&mut self) {
        self.backend.allocated_bytes.fetch_sub(self.bytes, Relaxed);
    }
}

/// PoCL crashes if the process ends while it is still compiling for a launch.
impl Drop for Backend {
    fn drop(&mut self) {
        if let Ok(Err(error)) = self.queue().map(Queue::finish) {
            log::debug!("the last work did not finish: {error}");
        }
    }
}
