use std::fmt;

use super::kernel::{FORCE_BLOCKS, MAX_THREADS, MIN_BLOCKS};
use super::{Kernel, Target, Value};

/// Where a parameter's value came from. Earlier sources win.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Origin {
    /// The caller's override.
    Override,
    /// The user's profile file.
    UserProfile,
    /// This device's tuned results.
    Tuned,
    /// The shipped profile of that name.
    Shipped(&'static str),
    /// The kernel's vendor-neutral default.
    Default,
}

impl fmt::Display for Origin {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Override => f.pad("override"),
            Self::UserProfile => f.pad("user's profile"),
            Self::Tuned => f.pad("tuned results"),
            Self::Shipped(name) => f.pad(&format!("profile {name}")),
            Self::Default => f.pad("default"),
        }
    }
}

/// How many groups a launch has.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Grid {
    /// As many as the launch bounds say; the kernel strides over its work.
    Automatic,
    /// Enough to give each of this many items a thread.
    Items(usize),
    /// Exactly this many.
    Groups(usize),
}

/// A value for every parameter of one kernel on one device.
#[derive(Clone, Debug)]
pub struct Values {
    pub(super) kernel: &'static Kernel,
    /// In the order of [`Kernel::all_parameters`].
    pub(super) chosen: Vec<(Value, Origin)>,
    pub(super) default_threads: u32,
}

impl Values {
    /// The kernel that they are for.
    pub fn kernel(&self) -> &'static Kernel {
        self.kernel
    }

    /// Each parameter's name, its value, and where that came from.
    pub fn iter(&self) -> impl Iterator<Item = (&'static str, &Value, Origin)> {
        let parameters = self.kernel.all_parameters().zip(&self.chosen);
        parameters.map(|(parameter, (value, origin))| (parameter.name, value, *origin))
    }

    /// The value of the parameter `name`, if the kernel has one.
    pub fn get(&self, name: &str) -> Option<&Value> {
        self.iter().find(|entry| entry.0 == name).map(|entry| entry.1)
    }

    /// The value of the integer parameter `name`.
    ///
    /// # Panics
    /// If the kernel declares none of that name.
    pub fn integer(&self, name: &str) -> u32 {
        match self.get(name) {
            Some(&Value::Integer(value)) => value,
            _ => panic!("kernel `{}` has no integer parameter `{name}`", self.kernel.name),
        }
    }

    /// Whether an override or the user's profile has chosen any of them.
    pub(crate) fn are_users(&self) -> bool {
        self.chosen
            .iter()
            .any(|(_, origin)| matches!(origin, Origin::Override | Origin::UserProfile))
    }

    /// The size of a group.
    pub fn threads(&self) -> u32 {
        match self.integer(MAX_THREADS.name) {
            0 => self.default_threads,
            threads => threads,
        }
    }

    /// The number of groups in `grid`.
    pub fn groups(&self, grid: Grid, target: &Target) -> usize {
        match grid {
            Grid::Groups(groups) => groups,
            Grid::Items(items) => items.div_ceil(self.threads() as usize),
            Grid::Automatic => match self.integer(FORCE_BLOCKS.name) {
                0 => (self.integer(MIN_BLOCKS.name).max(1) * target.compute_units) as usize,
                forced => forced as usize,
            },
        }
    }
}
