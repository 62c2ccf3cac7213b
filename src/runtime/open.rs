//! From a device, or a selector, and options to a context.

use std::sync::Arc;

use super::backend::Backend;
use super::driver::Queue;
use super::select::Request;
use super::verdicts::Verdicts;
use super::{Context, Device, Options};
use crate::registry::Layers;
use crate::{Error, Result};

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

    /// A host context that the environment has no say in, to check other contexts against.
    pub(crate) fn reference() -> Self {
        let backend = Backend::new(Device::host(), None, &Options::from_environment(&[]));
        Self::with_settings(Arc::new(backend), vec![], Layers::default(), None)
    }

    pub(super) fn on_queue(
        device: Device,
        queue: Option<Queue>,
        options: &Options,
    ) -> Result<Self> {
        let layers = options.layers(&device)?;
        let backend = Arc::new(Backend::new(device, queue, options));
        Ok(Self::with_settings(backend, options.kernels.clone(), layers, options.known_cases))
    }
}
