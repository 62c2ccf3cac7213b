use std::collections::BTreeMap;
use std::sync::{Arc, Mutex};

use super::backend::Backend;
use super::reuse::{Cache, ScratchPool};
use super::{Device, Program, lock};
use crate::registry::{
    Class, Defines, Kernel, Kind, Layers, Profile, Specialisation, Target, TunedResults, Values,
};
use crate::{Error, Result};

/// An open device, on which buffers live and operations run in the order of their calls.
///
/// Clones share everything, and can be used from several threads.
#[derive(Clone, Debug)]
pub struct Context {
    pub(super) backend: Arc<Backend>,
    settings: Arc<Mutex<Settings>>,
    scratch: Arc<ScratchPool>,
    known_cases: Option<KnownCases>,
}

/// Small problems with known answers, which a driver must get right before it is trusted.
#[derive(Clone, Copy, Debug)]
pub(crate) struct KnownCases {
    /// The one that a device is chosen by.
    pub first: &'static str,
    /// The one that must pass before a program is used.
    pub of_program: fn(&Specialisation) -> Option<String>,
    pub run: fn(&Context, &str) -> Result<()>,
}

#[derive(Debug)]
struct Settings {
    kernels: Vec<&'static Kernel>,
    layers: Layers,
    revision: u64,
    resolved: BTreeMap<(&'static str, Class), Values>,
    compiled: BTreeMap<(&'static str, String), Specialisation>,
    cache: Cache,
}

impl Context {
    /// Runs a known case, with the values that any user would have, unless it has passed before.
    pub(super) fn pass(&self, case: &str) -> Result<()> {
        let Some(cases) = self.known_cases else { return Ok(()) };
        self.backend.verdicts.verify(case, true, || {
            (cases.run)(&Self { known_cases: None, ..self.fork_without_choices() }, case)
        })
    }

    pub(super) fn with_settings(
        backend: Arc<Backend>,
        kernels: Vec<&'static Kernel>,
        layers: Layers,
        known_cases: Option<KnownCases>,
    ) -> Self {
        let (resolved, compiled, cache) = Default::default();
        let settings = Settings { kernels, layers, revision: 0, resolved, compiled, cache };
        Self {
            backend,
            settings: Arc::new(Mutex::new(settings)),
            scratch: Arc::default(),
            known_cases,
        }
    }

    /// A context that shares this one's device, queue and buffers, but whose overrides can change
    /// without affecting it.
    pub fn fork(&self) -> Self {
        let Settings { kernels, layers, .. } = &*lock(&self.settings);
        Self::with_settings(self.backend.clone(), kernels.clone(), layers.clone(), self.known_cases)
    }

    /// A fork without the overrides and the user's profile: what tuned results have to beat.
    pub(crate) fn fork_without_choices(&self) -> Self {
        let fork = self.fork();
        let Layers { overrides, user, .. } = &mut lock(&fork.settings).layers;
        (*overrides, *user) = Default::default();
        fork.clone()
    }

    /// The device, with the limits and capabilities that this context keeps to.
    pub fn device(&self) -> &Device {
        &self.backend.device
    }

    /// Short for `device().target`.
    pub fn target(&self) -> &Target {
        &self.device().target
    }

    /// Whether operations run as Rust code, without OpenCL.
    pub fn is_host(&self) -> bool {
        self.target().kind == Kind::Host
    }

    /// Waits until the device has done everything asked of it so far.
    pub fn finish(&self) -> Result<()> {
        if self.is_host() { Ok(()) } else { self.backend.queue()?.finish() }
    }

    /// The device's memory, less the buffers of this context and its forks.
    pub fn free_bytes(&self) -> u64 {
        self.backend.free_bytes()
    }

    /// What `make` gave for `key`, such as a program. It is made again when values have changed.
    ///
    /// The context owns the result, which must therefore not hold a clone of it.
    pub fn cached<K, V>(&self, key: K, make: impl FnOnce() -> Result<V>) -> Result<Arc<V>>
    where
        K: PartialEq + Send + 'static,
        V: Send + Sync + 'static,
    {
        let settings = lock(&self.settings);
        if let Some(value) = settings.cache.get(&key) {
            return Ok(value);
        }
        let revision = settings.revision;
        drop(settings);
        let value = Arc::new(make()?);
        let mut settings = lock(&self.settings);
        if settings.revision == revision {
            settings.cache.insert(key, value.clone());
        }
        Ok(value)
    }

    /// Frees the scratch memory that operations keep from call to call.
    pub fn release_scratch(&self) {
        self.scratch.clear();
    }

    /// Gives `work` the context's `T`, which lasts from call to call.
    pub(crate) fn with_scratch<T: Default + Send + 'static, R>(
        &self,
        work: impl FnOnce(&mut T) -> R,
    ) -> R {
        self.scratch.with(work)
    }

    /// The kernels that profiles may name.
    pub fn kernels(&self) -> Vec<&'static Kernel> {
        lock(&self.settings).kernels.clone()
    }

    /// The caller's overrides.
    pub fn overrides(&self) -> Profile {
        lock(&self.settings).layers.overrides.clone()
    }

    /// Replaces the caller's overrides, which come before every other source of values.
    /// Existing objects follow from their next call.
    ///
    /// # Errors
    /// If they name an unknown kernel or parameter, or a value outside a parameter's range.
    pub fn set_overrides(&self, overrides: Profile) -> Result<()> {
        let mut settings = lock(&self.settings);
        overrides.check(&settings.kernels)?;
        settings.layers.overrides = overrides;
        settings.invalidate();
        Ok(())
    }

    /// Changes whenever values may have changed, so whoever keeps a [`Program`] can ask again.
    pub fn revision(&self) -> u64 {
        lock(&self.settings).revision
    }

    /// The values of a kernel's parameters for a class of problems.
    ///
    /// # Errors
    /// If the kernel does not declare a tag of the class, or the device cannot run a value from the
    /// overrides or the user's profile.
    pub fn values(&self, kernel: &'static Kernel, class: &Class) -> Result<Values> {
        kernel.check_class(class)?;
        let mut settings = lock(&self.settings);
        let values = settings.layers.resolve(kernel, class, self.target())?;
        settings.resolved.insert((kernel.name, class.clone()), values.clone());
        Ok(values)
    }

    /// The kernel of `values`, compiled with them and with `variant`, or found in the cache.
    ///
    /// # Errors
    /// [`Error::Build`] with the compiler's log, [`Error::Unsupported`] on the host, or
    /// [`Error::Unusable`] if the driver gets a built-in kernel's known case wrong.
    pub fn compile(&self, values: &Values, variant: Defines) -> Result<Program> {
        let (name, target) = (values.kernel().name, self.target());
        let wanted = Specialisation { values: values.clone(), variant };
        wanted.check_names()?;
        if let Some(case) = self.known_cases.and_then(|cases| (cases.of_program)(&wanted)) {
            self.pass(&case)?;
        }
        let (source, options) = (wanted.source(target), wanted.options(target));
        let function = self.backend.programs.get(self.backend.queue()?, name, &source, &options);
        let function = function.map_err(|error| match error {
            Error::Build { kernel, log } => {
                Error::Build { kernel, log: wanted.attribute(target, &log) }
            }
            other => other,
        })?;
        lock(&self.settings)
            .compiled
            .insert((name, wanted.defines(target).to_string()), wanted.clone());
        Ok(Program::new(self.backend.clone(), function, wanted))
    }

    /// [`Self::compile`] with the [`Self::values`] of a class.
    pub fn program(
        &self,
        kernel: &'static Kernel,
        class: &Class,
        variant: Defines,
    ) -> Result<Program> {
        self.compile(&self.values(kernel, class)?, variant)
    }

    /// The values that have been looked up since they last changed, with their classes.
    pub fn values_in_use(&self) -> Vec<(Class, Values)> {
        let resolved = &lock(&self.settings).resolved;
        resolved.iter().map(|((_, class), values)| (class.clone(), values.clone())).collect()
    }

    /// Empties [`Self::values_in_use`], and has every object look its values up again.
    pub(crate) fn forget_values_in_use(&self) {
        lock(&self.settings).invalidate();
    }

    /// The programs that have been asked for since values last changed.
    pub fn programs_in_use(&self) -> Vec<Specialisation> {
        lock(&self.settings).compiled.values().cloned().collect()
    }

    /// Everything that has been tuned for this device, its driver and the present kernels.
    pub fn tuned_profile(&self) -> Result<Profile> {
        Ok(self.tuned_results()?.export(&self.kernels()))
    }

    pub(crate) fn store_tuned(&self, class: &Class, values: &Values) -> Result<()> {
        self.tuned_results()?.store(class, values)?;
        lock(&self.settings).invalidate();
        Ok(())
    }

    pub(crate) fn tuned_results(&self) -> Result<TunedResults> {
        let tuned = lock(&self.settings).layers.tuned.clone();
        let missing = "there is no folder for tuned results; set HEPCL_CACHE_DIR";
        tuned.ok_or_else(|| Error::Invalid(missing.into()))
    }
}

impl Settings {
    fn invalidate(&mut self) {
        self.revision += 1;
        self.resolved.clear();
        self.compiled.clear();
        self.cache = Cache::default();
    }
}
