use std::fmt;
use std::str::FromStr;

use serde::{Deserialize, Serialize};

use super::{Cuts, Geometry, Round};
use crate::error::ensure;
use crate::{Error, Result};

const FORMAT: u32 = 1;

/// Everything that decides a tracker's results. It prints as TOML and parses from it, where whatever
/// is left out has its default: ALICE's Run 3.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Settings {
    format: u32,
    /// Reports the further turns of looping particles, flagged, instead of leaving them out.
    pub keep_further_turns: bool,
    /// The chamber and its field.
    pub geometry: Geometry,
    /// What is accepted.
    pub cuts: Cuts,
    /// The searches for seeds, in order.
    pub rounds: Vec<Round>,
}

impl From<Geometry> for Settings {
    fn from(geometry: Geometry) -> Self {
        let (cuts, rounds) = (Cuts::default(), Round::DEFAULTS.into());
        Self { format: FORMAT, keep_further_turns: false, geometry, cuts, rounds }
    }
}

impl Default for Settings {
    fn default() -> Self {
        Geometry::alice_run3().into()
    }
}

impl Settings {
    pub(super) fn check(&self) -> Result<()> {
        self.geometry.check()?;
        self.cuts.check()?;
        ensure!(!self.rounds.is_empty(), "`rounds` is empty");
        self.rounds.iter().try_for_each(Round::check)
    }
}

impl FromStr for Settings {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let invalid = |error: toml::de::Error| Error::Invalid(error.to_string());
        // A later format may have keys that this one would stumble over first.
        let table: toml::Table = text.parse().map_err(invalid)?;
        if let Some(format) = table.get("format") {
            ensure!(*format == FORMAT.into(), "format {format} is not {FORMAT}; upgrade hepcl");
        }
        let settings: Self = toml::from_str(text).map_err(invalid)?;
        settings.check().map(|()| settings)
    }
}

impl fmt::Display for Settings {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&toml::to_string(self).map_err(|_| fmt::Error)?)
    }
}
