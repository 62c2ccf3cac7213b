use std::fmt;
use std::str::FromStr;

use serde::{Deserialize, Serialize};

use super::{Cuts, Geometry, Round};
use crate::error::ensure;
use crate::{Error, Result};

const FORMAT: u32 = 1;

/// Whether the time of the clusters' collision is known.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Readout {
    /// Continuous for an event in which over 2% of the tracks end over 10 cm outside their half of
    /// the chamber.
    #[default]
    Auto,
    /// z is the true position.
    Triggered,
    /// Each track has an unknown offset in z.
    Continuous,
}

/// Its name in settings.
impl fmt::Display for Readout {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.serialize(f)
    }
}

impl Readout {
    /// A track that ends farther outside its half of the chamber counts as out of time.
    pub(super) fn margin(self) -> f32 {
        match self {
            Self::Auto => 10.0,
            Self::Triggered => f32::INFINITY,
            Self::Continuous => f32::NEG_INFINITY,
        }
    }
}

/// Everything but the maps that decides a tracker's results. It prints as TOML and parses from it. What is
/// left out of the geometry there is as in ALICE's Run 3; cuts and rounds follow from the geometry.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(try_from = "Given")]
pub struct Settings {
    format: u32,
    /// Reports the further turns of looping particles, flagged, instead of leaving them out.
    pub keep_further_turns: bool,
    /// Triggered events or time frames.
    pub readout: Readout,
    /// The chamber and its field.
    pub geometry: Geometry,
    /// What is accepted.
    pub cuts: Cuts,
    /// The searches for seeds, in order.
    pub rounds: Vec<Round>,
}

/// Settings as a file has them.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Given {
    format: Option<u32>,
    #[serde(default)]
    keep_further_turns: bool,
    #[serde(default)]
    readout: Readout,
    #[serde(default = "Geometry::alice_run3")]
    geometry: Geometry,
    #[serde(default)]
    cuts: toml::Table,
    rounds: Option<Vec<Round>>,
}

impl TryFrom<Given> for Settings {
    type Error = Error;

    fn try_from(given: Given) -> Result<Self> {
        let Given { format, keep_further_turns, readout, geometry, cuts, rounds } = given;
        let Self { geometry, cuts: usual_cuts, rounds: usual_rounds, .. } = geometry.into();
        let mut all = toml::Table::try_from(usual_cuts).expect("cuts are numbers with names");
        all.extend(cuts);
        let cuts = all.try_into().map_err(|error| Error::Invalid(format!("`cuts`: {error}")))?;
        let (format, rounds) = (format.unwrap_or(FORMAT), rounds.unwrap_or(usual_rounds));
        Ok(Self { format, keep_further_turns, readout, geometry, cuts, rounds })
    }
}

/// With cuts and rounds that suit it.
impl From<Geometry> for Settings {
    fn from(geometry: Geometry) -> Self {
        let (cuts, rounds) = (Cuts::suiting(&geometry), Round::suiting(&geometry));
        Self {
            format: FORMAT,
            keep_further_turns: false,
            readout: Readout::Auto,
            geometry,
            cuts,
            rounds,
        }
    }
}

impl Default for Settings {
    fn default() -> Self {
        Geometry::alice_run3().into()
    }
}

impl Settings {
    /// Parses TOML, but lets `change` at the geometry before the cuts and the rounds follow from it.
    pub fn parse_with(text: &str, change: impl FnOnce(&mut Geometry)) -> Result<Self> {
        let invalid = |error: toml::de::Error| Error::Invalid(error.to_string());
        // A later format may have keys that this one would stumble over first.
        let table: toml::Table = text.parse().map_err(invalid)?;
        if let Some(format) = table.get("format").and_then(toml::Value::as_integer) {
            ensure!(
                format == i64::from(FORMAT),
                "this version of hepcl reads format {FORMAT}, not format {format}"
            );
        }
        let mut given: Given = toml::from_str(text).map_err(invalid)?;
        change(&mut given.geometry);
        let settings = Self::try_from(given)?;
        settings.check().map(|()| settings)
    }

    /// Says which setting makes no sense, if any.
    pub fn check(&self) -> Result<()> {
        self.geometry.check()?;
        self.cuts.check()?;
        ensure!(!self.rounds.is_empty(), "`rounds` is empty");
        self.rounds.iter().try_for_each(Round::check)?;

        let seeds = self
            .rounds
            .iter()
            .map(|round| ("row_step` times `seed_hits", round.row_step * round.seed_hits));
        let lengths = [
            ("least_hits", self.cuts.least_hits),
            ("least_stiff_hits", self.cuts.least_stiff_hits),
        ];
        let rows = self.geometry.pad_row_count();
        seeds.chain(lengths).try_for_each(|(name, needed)| {
            ensure!(needed as usize <= rows * 2 / 3, "`{name}` is {needed}, which few tracks reach in {rows} pad rows; fit the rounds and the cuts to this chamber");
            Ok(())
        })
    }
}

impl FromStr for Settings {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        Self::parse_with(text, |_| {})
    }
}

impl fmt::Display for Settings {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&toml::to_string(self).map_err(|_| fmt::Error)?)
    }
}
