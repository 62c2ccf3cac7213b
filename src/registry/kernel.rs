//! A kernel's declaration, and the values that its parameters get.

use super::parameter::Domain;
use super::{Class, Origin, Parameter, Signature, Source, Target, Value, headers};
use crate::Error;

/// A condition that a kernel's values must meet on a device.
#[derive(Clone, Copy, Debug)]
pub struct Constraint {
    /// The parameters that it is about.
    pub parameters: &'static [&'static str],
    /// Names the limit if the values break it.
    pub check: fn(&Values, &Target) -> Result<(), String>,
}

pub(super) const MAX_THREADS: Parameter = Parameter::integer(
    "max_threads",
    "work-items in a group; 0 is the device's default",
    [0, 1024],
    Target::default_threads,
    &[64, 128, 256, 512, 1024],
)
.host_only();

pub(super) const MIN_BLOCKS: Parameter = Parameter::integer(
    "min_blocks",
    "groups per compute unit: sets the automatic grid and the register hint; 0 is 1 with no hint",
    [0, 1024],
    |_| 4,
    &[1, 2, 3, 4, 6, 8],
)
.host_only();

pub(super) const FORCE_BLOCKS: Parameter = Parameter::integer(
    "force_blocks",
    "groups in the automatic grid; 0 leaves that to min_blocks",
    [0, 1 << 20],
    |_| 0,
    &[],
)
.host_only();

pub(super) const BOUNDS: [Parameter; 3] = [MAX_THREADS, MIN_BLOCKS, FORCE_BLOCKS];

const THREADS_FIT: Constraint = Constraint {
    parameters: &[MAX_THREADS.name],
    check: |values, target| match target.limits.threads {
        limit if values.threads() > limit => Err(format!("a group holds {limit} threads at most")),
        _ => Ok(()),
    },
};

/// A kernel: its source, launch bounds, parameters and constraints.
///
/// ```
/// use hepcl::registry::{Kernel, Parameter, Source};
///
/// static SCALE: Kernel = Kernel::new(
///     "scale",
///     &[Source { name: "scale.cl", text: "KERNEL void scale(global float *x) {}" }],
/// )
/// .max_threads(|target| target.default_threads(), &[64, 256])
/// .parameters(&[Parameter::integer("items", "items per thread", [1, 16], |_| 4, &[1, 4, 8])]);
/// ```
#[derive(Debug)]
pub struct Kernel {
    /// Its name in profiles, and the name of its OpenCL function.
    pub name: &'static str,
    /// The files that make up its program, in order.
    pub sources: &'static [Source],
    /// What `ARGUMENTS` stands for in its source. Without one, the source lists its own.
    pub signature: Option<Signature>,
    bounds: [Parameter; 3],
    parameters: &'static [Parameter],
    constraints: &'static [Constraint],
    tags: &'static [&'static str],
}

impl Kernel {
    /// A kernel with the usual launch bounds and no other parameters.
    pub const fn new(name: &'static str, sources: &'static [Source]) -> Self {
        Self {
            name,
            sources,
            signature: None,
            bounds: BOUNDS,
            parameters: &[],
            constraints: &[],
            tags: &[],
        }
    }

    /// Declares its arguments, for [`Program::run`](crate::runtime::Program::run).
    pub const fn arguments(mut self, signature: Signature) -> Self {
        self.signature = Some(signature);
        self
    }

    /// Sets the default and the tuner's candidates for the group size.
    pub const fn max_threads(self, default: fn(&Target) -> u32, tried: &'static [u32]) -> Self {
        self.bound(0, default, tried)
    }

    /// Sets the default and the tuner's candidates for the groups per compute unit.
    pub const fn min_blocks(self, default: fn(&Target) -> u32, tried: &'static [u32]) -> Self {
        self.bound(1, default, tried)
    }

    const fn bound(
        mut self,
        index: usize,
        default: fn(&Target) -> u32,
        candidates: &'static [u32],
    ) -> Self {
        if let Domain::Integer { least, most, .. } = self.bounds[index].domain {
            self.bounds[index].domain = Domain::Integer { default, candidates, least, most };
        }
        self
    }

    /// Declares the parameters beside the launch bounds.
    pub const fn parameters(mut self, parameters: &'static [Parameter]) -> Self {
        self.parameters = parameters;
        self
    }

    /// Declares the constraints beside the device's limit on the group size.
    pub const fn constraints(mut self, constraints: &'static [Constraint]) -> Self {
        self.constraints = constraints;
        self
    }

    /// Declares every tag of its classes, in lists like a [`Class`]'s, so that a profile with another
    /// one is refused. Without this, it has none.
    pub const fn tags(mut self, tags: &'static [&'static str]) -> Self {
        self.tags = tags;
        self
    }

    /// Names a tag of `class` that no problem of this kernel has.
    pub fn check_class(&self, class: &Class) -> crate::Result<()> {
        let known = || self.tags.iter().flat_map(|tags| tags.split_whitespace());
        match class.tags().find(|&tag| !known().any(|known| known == tag)) {
            Some(tag) => {
                Err(unknown(format!("unknown tag `{tag}` of kernel `{}`", self.name), known()))
            }
            None => Ok(()),
        }
    }

    /// The three launch bounds, then the kernel's own parameters.
    pub fn all_parameters(&self) -> impl Iterator<Item = &Parameter> {
        self.bounds.iter().chain(self.parameters)
    }

    pub(super) fn all_constraints(&self) -> impl Iterator<Item = &Constraint> {
        [&THREADS_FIT].into_iter().chain(self.constraints)
    }

    pub(super) fn all_sources(&self) -> impl Iterator<Item = &Source> {
        [&headers::PRELUDE].into_iter().chain(self.sources)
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

pub(super) fn unknown<'a>(what: String, known: impl Iterator<Item = &'a str>) -> Error {
    let known = known.collect::<Vec<_>>().join(", ");
    Error::Profile(format!("{what}; there are {}", if known.is_empty() { "none" } else { &known }))
}
