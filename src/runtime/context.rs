use std::collections::BTreeMap;
use std::sync::{Arc, Mutex};

use bytemuck::Pod;

use super::backend::Backend;
use super::driver::Queue;
use super::kept::Shelf;
use super::select::Request;
use super::verdicts::Verdicts;
use super::{Buffer, Device, KnownCases, Options, Program, lock};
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
    shelf: Arc<Shelf>,
    known_cases: Option<KnownCases>,
}

#[derive(Debug)]
struct Settings {
    kernels: Vec<&'static Kernel>,
    layers: Layers,
    revision: u64,
    resolved: BTreeMap<(&'static str, Class), Values>,
    compiled: BTreeMap<(&'static str, String), Specialisation>,
}

impl Context {
    /// Opens `device`.
    ///
    /// # Errors
    /// If the driver cannot be used, or the user's profile is malformed or names an unknown parameter.
    pub fn with_options(device: &Device, options: &Options) -> Result<Self> {
        device.check_driver()?;
        let device = device.original();
        let queue = device.id.map(Queue::open).transpose().map_err(|error| match error {
            Error::OutOfMemory(cause) => device.unusable(cause),
            other => device.unusable(other),
        })?;
        Self::on_queue(device, queue, options)
    }

    /// Opens the device that `selector` names; see [`Device::select`]. Unless that is an index or a
    /// name, it passes over a driver that opens no context or fails a known case, and logs a warning.
    pub fn open_with(selector: &str, options: &Options) -> Result<Self> {
        Device::select_with(selector, |device, request| {
            let own = match request {
                Request::Index => device.clone(),
                _ if options.rank_on_node == 0 => device.clone(),
                _ => device.for_rank(options.rank_on_node),
            };
            if request != Request::Any || own.id.is_none() {
                return Self::with_options(&own, options);
            }
            Verdicts::new(&own, options.cache_dir.as_deref()).check_record()?;
            let context = Self::with_options(&own, options)?;
            options.known_cases.iter().try_for_each(|cases| context.pass(cases.first))?;
            Ok(context)
        })
    }

    /// Runs a known case, with the values that any user would have, unless it has passed before.
    fn pass(&self, case: &str) -> Result<()> {
        let Some(cases) = self.known_cases else { return Ok(()) };
        self.backend.verdicts.verify(case, true, || {
            (cases.run)(&Self { known_cases: None, ..self.fork_without_choices() }, case)
        })
    }

    /// A host context that the environment has no say in, to check other contexts against.
    pub(crate) fn reference() -> Self {
        let backend = Backend::new(Device::host(), None, &Options::from_environment(&[]));
        Self::with_settings(Arc::new(backend), vec![], Layers::default())
    }

    pub(super) fn on_queue(
        device: Device,
        queue: Option<Queue>,
        options: &Options,
    ) -> Result<Self> {
        let layers = options.layers(&device)?;
        let backend = Arc::new(Backend::new(device, queue, options));
        let context = Self::with_settings(backend, options.kernels.clone(), layers);
        Ok(Self { known_cases: options.known_cases, ..context })
    }

    fn with_settings(backend: Arc<Backend>, kernels: Vec<&'static Kernel>, layers: Layers) -> Self {
        let (resolved, compiled) = Default::default();
        let settings = Settings { kernels, layers, revision: 0, resolved, compiled };
        Self {
            backend,
            settings: Arc::new(Mutex::new(settings)),
            shelf: Arc::default(),
            known_cases: None,
        }
    }

    /// A context that shares this one's device, queue and buffers, but whose overrides can change
    /// without affecting it.
    pub fn fork(&self) -> Self {
        let Settings { kernels, layers, .. } = &*lock(&self.settings);
        let fork = Self::with_settings(self.backend.clone(), kernels.clone(), layers.clone());
        Self { known_cases: self.known_cases, ..fork }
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

    /// Has the device start on what has been asked of it, without waiting.
    pub(crate) fn flush(&self) -> Result<()> {
        if self.is_host() { Ok(()) } else { self.backend.queue()?.flush() }
    }

    /// The device's memory, less the buffers of this context and its forks.
    pub(crate) fn free_bytes(&self) -> u64 {
        self.backend.free_bytes()
    }

    /// Lends `work` the context's `T`, which lasts from call to call.
    pub(crate) fn with_kept<T: Default + Send + 'static, R>(
        &self,
        work: impl FnOnce(&mut T) -> R,
    ) -> R {
        self.shelf.lent().with(work)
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
        lock(&self.settings).compiled.insert((name, wanted.defines(target).to_string()), wanted);
        Ok(Program::new(self.backend.clone(), function, values))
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

    pub(crate) fn check_owns<T: Pod>(&self, buffer: &Buffer<T>) -> Result<()> {
        Arc::ptr_eq(&self.backend, buffer.backend()).then_some(()).ok_or(Error::MixedContexts)
    }
}

impl Settings {
    fn invalidate(&mut self) {
        self.revision += 1;
        self.resolved.clear();
        self.compiled.clear();
    }
}
