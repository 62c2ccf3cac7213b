use std::fmt;

use serde::{Deserialize, Serialize};

use super::Target;

/// A string parameter's value has fewer bytes than this.
const TEXT_LIMIT: usize = 128;

/// The value of a parameter.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(untagged)]
pub enum Value {
    /// The value of an integer parameter.
    Integer(u32),
    /// The value of a string parameter.
    Text(String),
}

impl From<u32> for Value {
    fn from(value: u32) -> Self {
        Self::Integer(value)
    }
}

impl From<&str> for Value {
    fn from(value: &str) -> Self {
        Self::Text(value.to_owned())
    }
}

impl fmt::Display for Value {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Integer(value) => value.fmt(f),
            Self::Text(value) => value.fmt(f),
        }
    }
}

/// A choice that changes a kernel's speed, but not its results beyond rounding.
///
/// The kernel sees it as a define with the name in capitals.
#[derive(Clone, Copy, Debug)]
pub struct Parameter {
    /// Its name in profiles.
    pub name: &'static str,
    /// What it controls, in a line.
    pub summary: &'static str,
    pub(super) domain: Domain,
    pub(super) is_define: bool,
}

#[derive(Clone, Copy, Debug)]
pub(super) enum Domain {
    Integer { default: fn(&Target) -> u32, candidates: &'static [u32], least: u32, most: u32 },
    Text { candidates: &'static [&'static str] },
}

impl Parameter {
    /// An integer from `least` to `most`. The tuner tries `candidates`.
    pub const fn integer(
        name: &'static str,
        summary: &'static str,
        [least, most]: [u32; 2],
        default: fn(&Target) -> u32,
        candidates: &'static [u32],
    ) -> Self {
        let domain = Domain::Integer { default, candidates, least, most };
        Self { name, summary, domain, is_define: true }
    }

    /// One of `candidates`, pasted into the source as it is. The first is the default.
    ///
    /// # Panics
    /// At compile time in a `static`, if there is no candidate or one has 128 bytes or more.
    pub const fn text(
        name: &'static str,
        summary: &'static str,
        candidates: &'static [&'static str],
    ) -> Self {
        assert!(!candidates.is_empty(), "a string parameter needs a candidate");
        let mut index = 0;
        while index < candidates.len() {
            assert!(candidates[index].len() < TEXT_LIMIT, "a candidate must be under 128 bytes");
            index += 1;
        }
        Self { name, summary, domain: Domain::Text { candidates }, is_define: true }
    }

    /// Keeps the parameter out of the defines, so that changing it compiles nothing.
    pub const fn host_only(mut self) -> Self {
        self.is_define = false;
        self
    }

    /// The vendor-neutral value for `target`.
    pub fn default(&self, target: &Target) -> Value {
        match self.domain {
            Domain::Integer { default, .. } => default(target).into(),
            Domain::Text { candidates } => candidates[0].into(),
        }
    }

    /// The values that the tuner tries.
    pub fn candidates(&self) -> Vec<Value> {
        match self.domain {
            Domain::Integer { candidates, .. } => candidates.iter().map(|&c| c.into()).collect(),
            Domain::Text { candidates } => candidates.iter().map(|&c| c.into()).collect(),
        }
    }

    /// Says why `value` cannot be this parameter's on any device.
    pub(super) fn check(&self, value: &Value) -> Result<(), String> {
        let expected = match (self.domain, value) {
            (Domain::Integer { least, most, .. }, Value::Integer(n))
                if (least..=most).contains(n) =>
            {
                return Ok(());
            }
            (Domain::Text { candidates }, Value::Text(text)) if candidates.contains(&&**text) => {
                return Ok(());
            }
            (Domain::Integer { least, most, .. }, _) => format!("an integer in {least}..={most}"),
            (Domain::Text { candidates }, _) => format!("one of {}", candidates.join(", ")),
        };
        Err(format!("`{}` is {value}, but must be {expected}", self.name))
    }
}
