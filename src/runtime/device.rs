use std::fmt;

use ocl::ffi;
use once_cell::sync::Lazy;

use super::describe;
use super::driver::{DeviceId, Properties, is_forked};
use crate::registry::{Capabilities, Kind, Limits, Target, Vendor};
use crate::{Error, Result, threads};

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
    pub(super) is_mesa: bool,
    pub(super) pci_bus: Option<u8>,
    pub(super) obsolete_version: Option<String>,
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
            compute_units: threads::count() as u32,
            limits: Limits::NONE,
            capabilities: Capabilities { doubles: true, denormals: true, ..Capabilities::NONE },
        };
        let driver = concat!("hepcl ", env!("CARGO_PKG_VERSION")).to_owned();
        Self {
            index: None,
            name: "host".to_owned(),
            driver,
            target,
            id: None,
            is_mesa: false,
            pci_bus: None,
            obsolete_version: None,
        }
    }

    pub(super) fn describe(id: DeviceId, index: Option<usize>) -> Self {
        let [name, driver, version] =
            [ffi::CL_DEVICE_NAME, ffi::CL_DRIVER_VERSION, ffi::CL_DEVICE_VERSION]
                .map(|p| id.text(p));
        Self {
            index,
            name,
            driver: format!("{driver}, {version}"),
            target: describe::target(&id),
            id: Some(id),
            is_mesa: describe::is_mesa(&id),
            pci_bus: describe::pci_bus(&id),
            obsolete_version: describe::obsolete_version(&id),
        }
    }

    /// The device as its driver describes it. Kernels rely on that, and the fields of a copy can be
    /// changed.
    pub(super) fn original(&self) -> Self {
        let listed = self.id.and_then(|id| Self::all().iter().find(|own| own.id == Some(id)));
        match (listed, self.id) {
            (Some(listed), _) => listed.clone(),
            (_, Some(id)) => Self::describe(id, None),
            _ => Self::host(),
        }
    }

    /// Says why its driver cannot be used, as far as that is known without opening it.
    pub fn check_driver(&self) -> Result<()> {
        if self.id.is_some() && is_forked() {
            return Err(self.unusable(
                "its driver was started before this process was forked; fork first, or use the host",
            ));
        }
        self.obsolete_version.iter().try_for_each(|version| {
            Err(self.unusable(format_args!("it has {version}, and the kernels need OpenCL C 1.2")))
        })
    }

    pub(super) fn unusable(&self, cause: impl fmt::Display) -> Error {
        Error::Unusable { device: self.identity(), cause: cause.to_string() }
    }

    /// What compiled programs and tuned results are only valid for.
    pub(super) fn identity(&self) -> String {
        format!("{}, driver {}", self.name, self.driver)
    }
}

impl fmt::Display for Device {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.index {
            Some(index) => write!(f, "{index}: {} ({})", self.name, self.target.kind),
            None => f.write_str(&self.name),
        }
    }
}
