use std::env;
use std::path::PathBuf;

use super::{Device, KnownCases};
use crate::error::ensure;
use crate::registry::{Capabilities, Kernel, Layers, Limits, Profile, TunedResults, shipped};
use crate::{Error, Result};

const SMALLEST_LOCAL_BYTES: u32 = 4 << 10;

/// How to open a [`Context`](super::Context). Start from `Options::default()`.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Options {
    /// The kernels that profiles may name: the built-in ones, to which you add your own.
    pub kernels: Vec<&'static Kernel>,
    /// The user's profile file. By default, `HEPCL_PROFILE`.
    pub profile: Option<PathBuf>,
    /// Where compiled programs and tuned results are kept. By default `HEPCL_CACHE_DIR`, or else
    /// `hepcl` in the user's cache folder.
    pub cache_dir: Option<PathBuf>,
    /// The shipped profiles to use instead of the device's own. With none, values come from the
    /// vendor-neutral defaults.
    pub shipped: Option<Vec<String>>,
    /// Upper bounds on the device's limits.
    pub limits: Limits,
    /// The capabilities that may be used if the device has them.
    pub capabilities: Capabilities,
    /// Gives an OpenCL device a GPU's defaults and code paths, even if it is a CPU.
    pub imitates_gpu: bool,
    /// For [`Context::open_with`](super::Context::open_with): see [`Device::for_rank`].
    pub rank_on_node: usize,
    pub(crate) known_cases: Option<KnownCases>,
}

impl Options {
    pub(crate) fn from_environment(kernels: &[&'static Kernel]) -> Self {
        let path = |name| env::var_os(name).filter(|path| !path.is_empty()).map(PathBuf::from);
        Self {
            kernels: kernels.to_vec(),
            profile: path("HEPCL_PROFILE"),
            cache_dir: path("HEPCL_CACHE_DIR").or_else(|| Some(dirs::cache_dir()?.join("hepcl"))),
            shipped: None,
            limits: Limits::NONE,
            capabilities: Capabilities::ALL,
            imitates_gpu: false,
            rank_on_node: 0,
            known_cases: None,
        }
    }

    pub(super) fn layers(&self, device: &Device) -> Result<Layers> {
        let Limits { threads, local_bytes, .. } = self.limits;
        ensure!(
            threads > 0 && local_bytes >= SMALLEST_LOCAL_BYTES,
            "limits must allow a thread and {SMALLEST_LOCAL_BYTES} bytes of local memory"
        );
        let mut user = Profile::new();
        if let Some(path) = &self.profile {
            user = Profile::read(path)?;
            // One profile may serve several programs, each with kernels of its own.
            for name in user.remove_unknown(&self.kernels) {
                log::warn!("{}: ignoring the unknown kernel `{name}`", path.display());
            }
            let checked = user.check(&self.kernels);
            checked.map_err(|error| Error::Profile(format!("{}: {error}", path.display())))?;
        }
        let find = |name: &str| {
            shipped::all().find(|shipped| shipped.0 == name).ok_or_else(|| {
                let names: Vec<_> = shipped::all().map(|shipped| shipped.0).collect();
                Error::Profile(format!(
                    "no shipped profile `{name}`; there are {}",
                    names.join(", ")
                ))
            })
        };
        let shipped: Result<_> = match &self.shipped {
            Some(names) => names.iter().map(|name| find(name)).collect(),
            None => shipped::names_for(&device.target).iter().map(|name| find(name)).collect(),
        };
        // What beat other values than the usual ones must not outrank those.
        let restrictions = match (self.limits, self.capabilities, &self.shipped) {
            (Limits::NONE, Capabilities::ALL, None) => String::new(),
            restricted => format!("{restricted:?}"),
        } + if self.imitates_gpu { " as a GPU" } else { "" };
        let tuned = (self.cache_dir.as_ref())
            .map(|cache| TunedResults::new(cache, device.identity(), &restrictions));
        Ok(Layers { overrides: Profile::new(), user, tuned, shipped: shipped? })
    }
}
