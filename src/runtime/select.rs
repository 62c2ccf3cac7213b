use std::cmp::Reverse;

use super::Device;
use crate::registry::{Kind, Vendor};
use crate::{Error, Result};

const AUTO: &str = "auto";

/// How a selector asks for a device.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Request {
    Index,
    Name,
    /// Any that works, or any of a kind or a vendor.
    Any,
}

impl Device {
    /// The widest GPU, else an OpenCL CPU device, else the host.
    pub fn best() -> Self {
        first_usable(AUTO, Self::all(), Self::unopened).unwrap_or_else(|_| Self::host())
    }

    /// The device that `selector` names, ignoring case:
    ///
    /// | Selector | Device |
    /// | --- | --- |
    /// | `auto` | what `HEPCL_DEVICE` names, else [`Device::best`] |
    /// | `host` | the host, without starting any driver |
    /// | `gpu`, `cpu` | an OpenCL device of that kind |
    /// | `amd`, `nvidia`, `intel` | a GPU of that vendor |
    /// | an index in [`Device::all`], or part of a name | that device |
    ///
    /// Of several identical devices it is the first. A card's own driver comes before Mesa's, and
    /// one that fails [`Device::check_driver`] is passed over. [`Context::open`](crate::Context::open)
    /// also passes over those that fail when they are opened.
    ///
    /// # Errors
    /// If it matches no device, or devices that are not alike. The message lists the devices.
    pub fn select(selector: &str) -> Result<Self> {
        Self::select_with(selector, Self::unopened)
    }

    /// What `open` makes of the selected device. One for which that is [`Error::Unusable`] is passed
    /// over. `open` is told whether the selector asks for that very device.
    pub(super) fn select_with<T>(
        selector: &str,
        open: impl Fn(&Self, Request) -> Result<T>,
    ) -> Result<T> {
        let mut selector = selector.trim().to_lowercase();
        if selector == AUTO {
            let preferred = std::env::var("HEPCL_DEVICE").unwrap_or_default();
            if !preferred.trim().is_empty() {
                selector = preferred.trim().to_lowercase();
            }
        }
        match &*selector {
            "host" => open(&Self::host(), Request::Name),
            _ => first_usable(&selector, Self::all(), open),
        }
    }

    fn unopened(&self, _: Request) -> Result<Self> {
        self.check_driver().map(|()| self.clone())
    }

    /// The device for the process of that number on its machine: they take turns among this one and
    /// those like it. See [`Team::rank_on_node`](crate::team::Team::rank_on_node).
    pub fn for_rank(&self, rank_on_node: usize) -> Self {
        in_turn(self, rank_on_node, Self::all()).clone()
    }
}

fn in_turn<'a>(first: &'a Device, turn: usize, devices: &'a [Device]) -> &'a Device {
    let alike: Vec<_> =
        devices.iter().filter(|device| device.identity() == first.identity()).collect();
    alike.get(turn % alike.len().max(1)).unwrap_or(&first)
}

/// About the number of its arithmetic lanes, which compares across vendors.
fn width(Device { target, .. }: &Device) -> u32 {
    let lanes = match target.vendor {
        Vendor::Amd if !target.is_rdna() => 64,
        Vendor::Amd | Vendor::Nvidia | Vendor::Intel if target.kind == Kind::Gpu => 128,
        _ => 16,
    };
    target.compute_units.saturating_mul(lanes)
}

/// Whether `mesa` is Mesa's driver for the processor that `own` has another driver for.
fn is_second_driver(mesa: &Device, own: &Device) -> bool {
    let is_same_card = mesa.target.vendor == own.target.vendor
        && mesa.pci_bus.zip(own.pci_bus).is_none_or(|(a, b)| a == b);
    let is_same =
        mesa.target.kind == own.target.kind && (is_same_card || own.target.kind == Kind::Cpu);
    mesa.is_mesa && !own.is_mesa && is_same
}

/// The devices that `selector` matches, the best first.
fn matching<'a>(selector: &str, devices: &'a [Device]) -> (Vec<&'a Device>, Request) {
    let index = selector.parse::<usize>().ok().filter(|&index| index < devices.len().max(10));
    let those = |matches: &dyn Fn(&Device) -> bool| -> Vec<_> {
        devices.iter().filter(|device| matches(device)).collect()
    };
    let (mut found, request) = match selector {
        AUTO => (those(&|_| true), Request::Any),
        "gpu" | "cpu" => {
            (those(&|device| device.target.kind.to_string() == selector), Request::Any)
        }
        "amd" | "nvidia" | "intel" => {
            let is_vendors = |Device { target, .. }: &Device| {
                target.kind == Kind::Gpu && target.vendor.to_string() == selector
            };
            (those(&is_vendors), Request::Any)
        }
        _ if index.is_some() => (those(&|device| device.index == index), Request::Index),
        "" => (vec![], Request::Name),
        _ => (those(&|device| device.name.to_lowercase().contains(selector)), Request::Name),
    };
    found.sort_by_key(|device| {
        let is_second = devices.iter().any(|own| is_second_driver(device, own));
        (device.target.kind != Kind::Gpu, is_second, Reverse(width(device)))
    });
    (found, request)
}

fn first_usable<T>(
    selector: &str,
    devices: &[Device],
    open: impl Fn(&Device, Request) -> Result<T>,
) -> Result<T> {
    let refuse = |problem| {
        let listing: String = devices.iter().map(|device| format!("\n  {device}")).collect();
        let hint = if devices.is_empty() { " (no OpenCL driver is installed)" } else { "" };
        Error::Selection(format!("`{selector}` {problem}; choose from:{listing}\n  host{hint}"))
    };
    let (found, request) = matching(selector, devices);
    let (mut chosen, mut failure) = (None::<(&Device, T)>, None);
    for device in found {
        let is_rival = |first| {
            device.identity() != Device::identity(first) && !is_second_driver(device, first)
        };
        if chosen.as_ref().is_some_and(|(first, _)| selector == AUTO || !is_rival(first)) {
            continue;
        }
        failure.take().iter().for_each(|error| log::warn!("{error}"));
        match open(device, request) {
            Ok(_) if chosen.is_some() => return Err(refuse("matches devices that are not alike")),
            Ok(opened) => chosen = Some((device, opened)),
            Err(error @ Error::Unusable { .. }) => failure = Some(error),
            Err(error) => return Err(error),
        }
    }
    if chosen.is_none() && selector != AUTO {
        return Err(failure.unwrap_or_else(|| refuse("matches no device")));
    }
    failure.iter().for_each(|error| log::warn!("{error}"));
    chosen.map_or_else(|| open(&Device::host(), request), |(_, opened)| Ok(opened))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn listed(devices: &[(&str, Kind, Vendor, u32)]) -> Vec<Device> {
        let device = |(index, &(name, kind, vendor, compute_units)): (_, &(&str, _, _, _))| {
            let host = Device::host();
            let target = crate::registry::Target { kind, vendor, compute_units, ..host.target };
            let obsolete_version = name.contains("Clover").then(|| "OpenCL 1.1".into());
            let is_mesa = name.contains("Clover") || name.contains("rusticl");
            Device {
                index: Some(index),
                name: name.into(),
                target,
                is_mesa,
                obsolete_version,
                ..host
            }
        };
        devices.iter().enumerate().map(device).collect()
    }

    fn machine() -> Vec<Device> {
        listed(&[
            ("pthread AMD EPYC", Kind::Cpu, Vendor::Amd, 256),
            ("Intel UHD 770", Kind::Gpu, Vendor::Intel, 2),
            ("NVIDIA RTX 4090", Kind::Gpu, Vendor::Nvidia, 128),
            ("NVIDIA RTX 4090", Kind::Gpu, Vendor::Nvidia, 128),
        ])
    }

    /// Where the devices in `broken` cannot be opened.
    fn select(selector: &str, devices: &[Device], broken: &[usize]) -> Result<Option<usize>> {
        first_usable(selector, devices, |device, _| match device.index {
            Some(index) if broken.contains(&index) => Err(device.unusable("no context")),
            index => device.check_driver().map(|()| index),
        })
    }

    #[test]
    fn the_best_device_is_the_widest_gpu_that_opens() {
        for (broken, best) in
            [(&[][..], Some(2)), (&[2, 3], Some(1)), (&[1, 2, 3], Some(0)), (&[0, 1, 2, 3], None)]
        {
            assert_eq!(select(AUTO, &machine(), broken).unwrap(), best);
        }
    }

    #[test]
    fn selectors_find_their_device() {
        let cases = [("nvidia", 2), ("cpu", 0), ("3", 3), ("epyc", 0), ("4090", 2), ("intel", 1)];
        for (selector, index) in cases {
            assert_eq!(select(selector, &machine(), &[]).unwrap(), Some(index), "{selector}");
        }
        assert_eq!(select("gpu", &machine(), &[1]).unwrap(), Some(2));
        assert!(matches!(select("intel", &machine(), &[1]), Err(Error::Unusable { .. })));
    }

    #[test]
    fn a_vendors_own_driver_comes_before_mesas() {
        let radeon = listed(&[
            ("Radeon, Clover", Kind::Gpu, Vendor::Amd, 96),
            ("Radeon, rusticl", Kind::Gpu, Vendor::Amd, 96),
            ("gfx1100", Kind::Gpu, Vendor::Amd, 48),
        ]);
        for selector in [AUTO, "gpu", "amd"] {
            assert_eq!(select(selector, &radeon, &[]).unwrap(), Some(2));
            assert_eq!(select(selector, &radeon, &[2]).unwrap(), Some(1));
        }
        assert!(select("0", &radeon, &[]).unwrap_err().to_string().contains("OpenCL C 1.2"));
    }

    #[test]
    fn ranks_take_turns_among_like_devices() {
        let (devices, host) = (machine(), Device::host());
        let indices = |first| [0, 1, 2].map(|rank| in_turn(first, rank, &devices).index);
        assert_eq!(indices(&devices[2]), [2, 3, 2].map(Some));
        assert_eq!((indices(&devices[1]), indices(&host)), ([Some(1); 3], [None; 3]));
    }

    #[test]
    fn no_match_and_unlike_matches_list_the_devices() {
        for (selector, problem) in [("amd", "no device"), ("7", "no device"), ("gpu", "not alike")]
        {
            let message = select(selector, &machine(), &[]).unwrap_err().to_string();
            assert!(message.contains(problem) && message.contains("1: Intel UHD"), "{message}");
        }
    }
}
