use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::fmt;
use std::path::Path;
use std::str::FromStr;

use serde::Deserialize;

use super::kernel::{BOUNDS, unknown};
use super::{Class, Kernel, Value, Values};
use crate::{Error, Result};

/// The version of the file format.
const FORMAT: u32 = 1;

/// Kernels and parameters of earlier releases, which their profiles may name.
const RETIRED: [&str; 5] = [
    "gauge_copy",
    "spinor_copy",
    "histogram_fill.fixed_point",
    "histogram_fill.guide_density",
    "histogram_fill.local_checks",
];

type Settings = BTreeMap<String, Value>;

/// Values for some parameters of some kernels, with a TOML form:
///
/// ```
/// let profile: hepcl::registry::Profile = r#"
///     format = 1
///
///     [kernels.histogram_fill]
///     bounds = [512, 2]        # max_threads, min_blocks, force_blocks; those left out are 0
///
///     [kernels.histogram_fill."u8 large"]
///     shared_histograms = 32
/// "#.parse()?;
/// # Ok::<(), hepcl::Error>(())
/// ```
///
/// For each parameter, the matching entry with the most tags wins; of several, the one whose
/// sorted tags come first alphabetically.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Profile {
    /// What it is for.
    pub description: Option<String>,
    /// The hardware that it was tuned on, if any.
    pub tuned_on: Option<String>,
    kernels: BTreeMap<String, BTreeMap<Class, Settings>>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Document {
    format: Option<u32>,
    description: Option<String>,
    tuned_on: Option<String>,
    #[serde(default)]
    kernels: BTreeMap<String, toml::Table>,
}

impl Profile {
    /// A profile that sets nothing.
    pub fn new() -> Self {
        Self::default()
    }

    /// Reads a TOML file.
    pub fn read(path: &Path) -> Result<Self> {
        let text = std::fs::read_to_string(path).map_err(Error::io(path))?;
        text.parse().map_err(|error| Error::Profile(format!("{}: {error}", path.display())))
    }

    /// Sets a parameter of a kernel for every problem.
    pub fn with(mut self, kernel: &str, parameter: &str, value: impl Into<Value>) -> Self {
        self.set(kernel, &Class::default(), parameter, value.into());
        self
    }

    /// Sets a parameter of a kernel for the problems of `class`.
    pub fn set(&mut self, kernel: &str, class: &Class, parameter: &str, value: Value) {
        let classes = self.kernels.entry(kernel.to_owned()).or_default();
        classes.entry(class.clone()).or_default().insert(parameter.to_owned(), value);
    }

    /// Sets all of a kernel's parameters for the problems of `class`.
    pub fn set_all(&mut self, class: &Class, values: &Values) {
        for (parameter, value, _) in values.iter() {
            self.set(values.kernel.name, class, parameter, value.clone());
        }
    }

    /// Adds the entries of `other`, which win where both set the same thing.
    pub fn merge(&mut self, other: &Self) {
        for (kernel, classes) in &other.kernels {
            for (class, settings) in classes {
                for (parameter, value) in settings {
                    self.set(kernel, class, parameter, value.clone());
                }
            }
        }
    }

    /// The classes that `kernel` has entries for.
    pub fn classes(&self, kernel: &str) -> impl Iterator<Item = &Class> {
        self.kernels.get(kernel).into_iter().flat_map(BTreeMap::keys)
    }

    /// The values set for a parameter in `class`, the most specific first.
    pub(super) fn matches(&self, kernel: &str, class: &Class, parameter: &str) -> Vec<&Value> {
        let entries = self.kernels.get(kernel).into_iter().flatten();
        let mut entries: Vec<_> = entries.filter(|(wider, _)| wider.includes(class)).collect();
        entries.sort_by_key(|(class, _)| Reverse(class.tags().len()));
        entries.into_iter().filter_map(|(_, settings)| settings.get(parameter)).collect()
    }

    /// Removes the entries of other kernels than `kernels`, and returns their names.
    pub(crate) fn remove_unknown(&mut self, kernels: &[&Kernel]) -> Vec<String> {
        let is_unknown = |name: &&String| kernels.iter().all(|kernel| kernel.name != *name);
        let unknown = Vec::from_iter(self.kernels.keys().filter(is_unknown).cloned());
        self.kernels.retain(|name, _| !unknown.contains(name));
        unknown
    }

    /// Whether it sets no parameter.
    pub fn is_empty(&self) -> bool {
        self.kernels.is_empty()
    }

    /// Refuses names that `kernels` do not declare, and values that no device could run.
    pub fn check(&self, kernels: &[&Kernel]) -> Result<()> {
        for (name, classes) in &self.kernels {
            let kernel = kernels.iter().find(|kernel| kernel.name == name);
            if kernel.is_none() && RETIRED.contains(&&**name) {
                log::warn!("ignoring the retired kernel `{name}`");
                continue;
            }
            let kernel = kernel.ok_or_else(|| {
                unknown(format!("unknown kernel `{name}`"), kernels.iter().map(|k| k.name))
            })?;
            classes.keys().try_for_each(|class| kernel.check_class(class))?;
            for (setting, value) in classes.values().flatten() {
                let parameter = kernel.all_parameters().find(|p| p.name == setting);
                if parameter.is_none() && RETIRED.contains(&&*format!("{name}.{setting}")) {
                    log::warn!("ignoring the retired parameter `{setting}` of kernel `{name}`");
                    continue;
                }
                let parameter = parameter.ok_or_else(|| {
                    let what = format!("unknown parameter `{setting}` of kernel `{name}`");
                    unknown(what, kernel.all_parameters().map(|p| p.name))
                })?;
                let checked = parameter.check(value);
                checked.map_err(|why| Error::Profile(format!("kernel `{name}`: {why}")))?;
            }
        }
        Ok(())
    }

    fn add_table(&mut self, kernel: &str, class: &Class, table: &toml::Table) -> Result<()> {
        // So that the names of an empty table are checked too.
        if table.is_empty() {
            self.kernels.entry(kernel.to_owned()).or_default().entry(class.clone()).or_default();
        }
        for (key, item) in table {
            let malformed = |expected: &str| {
                Error::Profile(format!("`{key}` of kernel `{kernel}` is {item}, not {expected}"))
            };
            if let toml::Value::Table(narrower) = item {
                self.add_table(kernel, &Class::new(&format!("{class} {key}")), narrower)?;
            } else if key == "bounds" {
                let bounds = bounds(item).ok_or_else(|| malformed("one to three numbers"))?;
                for (bound, value) in BOUNDS.iter().zip(bounds) {
                    self.set(kernel, class, bound.name, value.into());
                }
            } else {
                let value = item.clone().try_into();
                let value = value.map_err(|_| malformed("a string or an unsigned integer"))?;
                self.set(kernel, class, key, value);
            }
        }
        Ok(())
    }
}

fn bounds(item: &toml::Value) -> Option<[u32; 3]> {
    let given = item.as_array().map_or(std::slice::from_ref(item), Vec::as_slice);
    let mut bounds = [0; 3];
    for (index, number) in given.iter().enumerate() {
        *bounds.get_mut(index)? = number.as_integer()?.try_into().ok()?;
    }
    (!given.is_empty()).then_some(bounds)
}

impl FromStr for Profile {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let Document { format, description, tuned_on, kernels } =
            toml::from_str(text).map_err(|error| Error::Profile(error.to_string()))?;
        if let Some(format) = format.filter(|&format| format != FORMAT) {
            return Err(Error::Profile(format!(
                "the profile has format {format}, but this version of hepcl reads format {FORMAT}"
            )));
        }
        let mut profile = Self { description, tuned_on, ..Self::default() };
        for (kernel, table) in &kernels {
            profile.add_table(kernel, &Class::default(), table)?;
        }
        Ok(profile)
    }
}

/// Writes TOML.
impl fmt::Display for Profile {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut kernels = toml::Table::new();
        for (kernel, classes) in &self.kernels {
            let mut entries = toml::Table::new();
            for (class, settings) in classes {
                let table = toml::Table::try_from(settings).map_err(|_| fmt::Error)?;
                match class.tags().len() {
                    0 => entries.extend(table),
                    _ => entries.extend([(class.to_string(), table.into())]),
                }
            }
            kernels.insert(kernel.clone(), entries.into());
        }
        let mut document = toml::Table::from_iter([("format".to_owned(), FORMAT.into())]);
        for (key, text) in [("description", &self.description), ("tuned_on", &self.tuned_on)] {
            document.extend(text.clone().map(|text| (key.to_owned(), text.into())));
        }
        document.insert("kernels".to_owned(), kernels.into());
        document.fmt(f)
    }
}
