use std::cmp::Reverse;

use super::Device;
use crate::registry::Kind;
use crate::{Error, Result};

impl Device {
    /// The widest GPU, else an OpenCL CPU device, else the host.
    pub fn best() -> Self {
        best(Self::all()).cloned().unwrap_or_else(Self::host)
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
    /// Of several identical devices it is the first.
    ///
    /// # Errors
    /// If it matches no device, or devices that are not alike. The message lists the devices.
    pub fn select(selector: &str) -> Result<Self> {
        let mut selector = selector.trim().to_lowercase();
        if selector == "auto" {
            let preferred = std::env::var("HEPCL_DEVICE").unwrap_or_default();
            if !preferred.trim().is_empty() {
                selector = preferred.trim().to_lowercase();
            }
        }
        match &*selector {
            "host" => Ok(Self::host()),
            "auto" => Ok(Self::best()),
            _ => matching(&selector, Self::all()).cloned(),
        }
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

fn best(devices: &[Device]) -> Option<&Device> {
    use crate::registry::Vendor::{Amd, Nvidia};
    devices.iter().min_by_key(|Device { target, .. }| {
        // Intel's compute units are a fraction of the others', and its integrated GPUs report the
        // host's memory, so neither number compares across vendors.
        let width = match target.vendor {
            Amd | Nvidia => target.compute_units * 16,
            _ => target.compute_units,
        };
        Reverse((target.kind == Kind::Gpu, width))
    })
}

fn matching<'a>(selector: &str, devices: &'a [Device]) -> Result<&'a Device> {
    let index = selector.parse::<usize>().ok().filter(|&index| index < devices.len().max(10));
    let matches = |device: &&Device| match selector {
        "gpu" | "cpu" => device.target.kind.to_string() == selector,
        "amd" | "nvidia" | "intel" => {
            device.target.kind == Kind::Gpu && device.target.vendor.to_string() == selector
        }
        _ if index.is_some() => device.index == index,
        _ => !selector.is_empty() && device.name.to_lowercase().contains(selector),
    };
    let mut found = devices.iter().filter(matches);
    let problem = match found.next() {
        Some(first) if found.all(|other| other.identity() == first.identity()) => return Ok(first),
        Some(_) => "matches devices that are not alike",
        None => "matches no device",
    };
    let listing: String = devices.iter().map(|device| format!("\n  {device}")).collect();
    let hint = if devices.is_empty() { " (no OpenCL driver is installed)" } else { "" };
    Err(Error::Selection(format!("`{selector}` {problem}; choose from:{listing}\n  host{hint}")))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::registry::Vendor;

    fn machine() -> Vec<Device> {
        let devices = [
            ("pthread AMD EPYC", Kind::Cpu, Vendor::Amd, 256),
            ("Intel UHD 770", Kind::Gpu, Vendor::Intel, 32),
            ("NVIDIA RTX 4090", Kind::Gpu, Vendor::Nvidia, 128),
            ("NVIDIA RTX 4090", Kind::Gpu, Vendor::Nvidia, 128),
        ];
        let device = |(index, (name, kind, vendor, compute_units)): (_, (&str, _, _, _))| {
            let host = Device::host();
            let target = crate::registry::Target { kind, vendor, compute_units, ..host.target };
            Device { index: Some(index), name: name.into(), target, ..host }
        };
        devices.into_iter().enumerate().map(device).collect()
    }

    #[test]
    fn the_best_device_is_the_widest_gpu_wherever_it_is_listed() {
        assert_eq!(best(&machine()).unwrap().index, Some(2));
        assert_eq!(best(&machine()[..2]).unwrap().index, Some(1));
    }

    #[test]
    fn selectors_find_their_device() {
        let cases = [("nvidia", 2), ("cpu", 0), ("3", 3), ("epyc", 0), ("4090", 2), ("intel", 1)];
        for (selector, index) in cases {
            assert_eq!(matching(selector, &machine()).unwrap().index, Some(index), "{selector}");
        }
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
            let message = matching(selector, &machine()).unwrap_err().to_string();
            assert!(message.contains(problem) && message.contains("1: Intel UHD"), "{message}");
        }
    }
}
