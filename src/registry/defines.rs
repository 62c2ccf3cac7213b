use std::fmt::{self, Display};

use super::kernel::MIN_BLOCKS;
use super::{Source, Target, Values, Vendor};
use crate::Result;
use crate::error::ensure;

/// What [`Specialisation::defines`] takes from the device and the signature.
const RESERVED: [&str; 9] = [
    "ARGUMENTS",
    "HAS_DOUBLES",
    "HAS_ATOMICS64",
    "HAS_SUB_GROUPS",
    "HAS_PTX",
    "NVIDIA_SM",
    "NVIDIA_REGISTERS",
    "INTEL_SUB_GROUP_SIZE",
    "AMD_WAVES_PER_SIMD",
];

const NVIDIA_REGISTERS_PER_UNIT: u32 = 65_536;
/// Registers per thread come in steps of 8, up to 255. With 32 a unit is full of threads already.
const NVIDIA_REGISTER_STEP: u32 = 8;
const NVIDIA_REGISTERS_PER_THREAD: [u32; 2] = [32, 255];
/// A unit has four register files, so a group is in effect granted four warps at a time.
const NVIDIA_THREADS_PER_GRANT: u32 = 128;
const INTEL_LARGE_REGISTER_THREADS: u32 = 512;
const AMD_SIMDS_PER_UNIT: u32 = 4;
const AMD_MOST_WAVES_PER_SIMD: u32 = 8;

/// Preprocessor definitions, such as those that fit a kernel to an element type.
///
/// They reach the compiler as source text, never as command-line options.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Defines(Vec<(String, String)>);

impl Defines {
    /// No definitions.
    pub fn new() -> Self {
        Self::default()
    }

    /// Adds `#define name value`.
    pub fn with(mut self, name: &str, value: impl Display) -> Self {
        self.0.push((name.to_owned(), value.to_string()));
        self
    }

    pub(crate) fn get(&self, name: &str) -> Option<&str> {
        self.get_joined(name, "")
    }

    /// The value of the definition whose name is `start` and `end` together.
    pub(crate) fn get_joined(&self, start: &str, end: &str) -> Option<&str> {
        let found = self.0.iter().find(|define| define.0.strip_prefix(start) == Some(end));
        found.map(|define| &*define.1)
    }

    /// Adds all of `others`.
    pub fn and(mut self, others: Self) -> Self {
        self.0.extend(others.0);
        self
    }

    /// Adds the macro `name(i)`, which gives value `i` of a list, and beyond that its last or 0. Unlike
    /// an array, it is sure to become a constant where `i` is one.
    pub(crate) fn list<T: Display>(self, name: &str, values: impl IntoIterator<Item = T>) -> Self {
        let mut values = Vec::from_iter(values.into_iter().map(|value| value.to_string()));
        let last = values.pop().unwrap_or("0".into());
        let choices =
            values.iter().enumerate().map(|(i, value)| format!("(i) == {i} ? {value} : "));
        self.with(&format!("{name}(i)"), format_args!("({}{last})", String::from_iter(choices)))
    }

    /// Adds `name` as 1 or 0.
    pub fn flag(self, name: &str, is_set: bool) -> Self {
        self.with(name, u8::from(is_set))
    }
}

impl Display for Defines {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.iter().try_for_each(|(name, value)| writeln!(f, "#define {name} {value}"))
    }
}

/// A kernel with everything decided: what a compiler is given.
#[derive(Clone, Debug)]
pub struct Specialisation {
    /// The parameters' values.
    pub values: Values,
    /// The definitions that come from the problem.
    pub variant: Defines,
}

impl Specialisation {
    /// The definitions from the device's capabilities, the values and the problem.
    pub fn defines(&self, target: &Target) -> Defines {
        let has = target.capabilities;
        let mut defines = Defines::new()
            .flag("HAS_DOUBLES", has.doubles)
            .flag("HAS_ATOMICS64", has.atomics64)
            .flag("HAS_SUB_GROUPS", has.sub_groups)
            .flag("HAS_PTX", has.ptx)
            .with("MAX_THREADS", self.values.threads());
        if let Some(digits) = target.architecture.strip_prefix("sm_") {
            defines = defines.with("NVIDIA_SM", digits);
        }
        if let Some(registers) = self.nvidia_registers(target) {
            defines = defines.with("NVIDIA_REGISTERS", registers);
        }
        if self.wants_intel_registers(target) {
            // The narrowest that the GPU has, which gives each work-item the most registers.
            let is_narrow =
                target.is_intel_before_arc() || target.architecture.starts_with("xe-12.5");
            let width = if is_narrow { 8 } else { 16 };
            defines = defines.with("INTEL_SUB_GROUP_SIZE", width);
        }
        if let Some(waves) = self.amd_waves_per_simd(target) {
            defines = defines.with("AMD_WAVES_PER_SIMD", waves);
        }
        for (parameter, (value, _)) in self.values.kernel.all_parameters().zip(&self.values.chosen)
        {
            if parameter.is_define {
                defines = defines.with(&parameter.name.to_uppercase(), value);
            }
        }
        defines.0.extend_from_slice(&self.variant.0);
        match self.values.kernel.signature {
            Some(signature) => defines.with("ARGUMENTS", signature.parameters(&self.variant)),
            None => defines,
        }
    }

    /// Refuses a parameter whose define is no name in C, or already has a meaning.
    pub(crate) fn check_names(&self) -> Result<()> {
        let kernel = self.values.kernel;
        let own_headers = || kernel.all_sources().filter(|source| source.name.starts_with("cl/"));
        let mut taken = Vec::from(RESERVED.map(String::from));
        for parameter in kernel.all_parameters() {
            let name = parameter.name.to_uppercase();
            let is_word = |c: char| c.is_ascii_alphanumeric() || c == '_';
            let is_defined_in = |source: &Source| {
                let mut defines = source.text.split("#define ").skip(1);
                defines.any(|rest| rest.split(|c| !is_word(c)).next() == Some(&name))
            };
            let is_free = name.starts_with(|c: char| c.is_ascii_alphabetic())
                && name.chars().all(is_word)
                && !taken.contains(&name)
                && self.variant.get(&name).is_none()
                && !own_headers().any(is_defined_in);
            ensure!(
                is_free || !parameter.is_define,
                "the parameter `{}` of kernel `{}` needs another name: `{name}` cannot be defined",
                parameter.name,
                kernel.name
            );
            taken.push(name);
        }
        Ok(())
    }

    /// The whole program. `#line` keeps the true file names and lines in compiler messages.
    pub fn source(&self, target: &Target) -> String {
        let files = self.values.kernel.all_sources();
        let files = files.map(|file| format!("#line 1 {:?}\n{}\n", file.name, file.text));
        [self.defines(target).to_string()].into_iter().chain(files).collect()
    }

    /// Puts true file names and lines into a log of NVIDIA's compiler, which ignores `#line`.
    pub(crate) fn attribute(&self, target: &Target, log: &str) -> String {
        let mut first_line = self.defines(target).0.len() + 2;
        let mut starts = vec![];
        for file in self.values.kernel.all_sources() {
            starts.push((first_line, file.name));
            first_line += file.text.matches('\n').count() + 2;
        }
        let attributed = |message: &str| {
            let (line, rest) = message.strip_prefix("<kernel>:")?.split_once(':')?;
            let line: usize = line.parse().ok()?;
            let (start, name) = starts.iter().rfind(|file| file.0 <= line)?;
            Some(format!("{name}:{}:{rest}", line - start + 1))
        };
        log.split_inclusive('\n')
            .map(|message| attributed(message).unwrap_or(message.into()))
            .collect()
    }

    /// The compiler's options.
    pub fn options(&self, target: &Target) -> String {
        match self.nvidia_registers(target) {
            Some(registers) => format!("-cl-std=CL1.2 -cl-nv-maxrregcount={registers}"),
            None if self.wants_intel_registers(target) && !target.is_intel_before_arc() => {
                "-cl-std=CL1.2 -cl-intel-256-GRF-per-thread".to_owned()
            }
            None => "-cl-std=CL1.2".to_owned(),
        }
    }

    fn min_blocks(&self) -> Option<u32> {
        Some(self.values.integer(MIN_BLOCKS.name)).filter(|&blocks| blocks > 0)
    }

    fn nvidia_registers(&self, target: &Target) -> Option<u32> {
        let blocks = self.min_blocks().filter(|_| target.capabilities.ptx)?;
        let threads = self.values.threads().next_multiple_of(NVIDIA_THREADS_PER_GRANT);
        let share = NVIDIA_REGISTERS_PER_UNIT / (blocks * self.values.threads()).max(threads);
        let [least, most] = NVIDIA_REGISTERS_PER_THREAD;
        Some((share - share % NVIDIA_REGISTER_STEP).clamp(least, most))
    }

    /// Narrow sub-groups leave each work-item more registers. From Arc on, an engine can also run half
    /// as many threads with twice the registers.
    fn wants_intel_registers(&self, target: &Target) -> bool {
        let can = target.is_intel_before_arc()
            || ["xe-12.5", "xe-12.6", "xe-2"]
                .iter()
                .any(|name| target.architecture.starts_with(name));
        can && self.min_blocks() == Some(1) && self.values.threads() <= INTEL_LARGE_REGISTER_THREADS
    }

    fn amd_waves_per_simd(&self, target: &Target) -> Option<u32> {
        let is_amd_gpu = target.vendor == Vendor::Amd && target.architecture.starts_with("gfx");
        let blocks = self.min_blocks().filter(|_| is_amd_gpu)?;
        let wave = if target.is_rdna() { 32 } else { 64 };
        let waves = blocks * self.values.threads().div_ceil(wave);
        Some(waves.div_ceil(AMD_SIMDS_PER_UNIT).min(AMD_MOST_WAVES_PER_SIMD))
    }
}
