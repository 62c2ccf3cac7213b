//! The options that describe a chamber.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use hepcl::tracking::{DistortionMap, FieldMap, Geometry, Settings, Tracker};

use crate::paths;
use crate::table::{self, Format};

#[derive(Clone, Copy, clap::ValueEnum)]
enum BuiltIn {
    Alice,
    Star,
    Sphenix,
}

#[derive(clap::Args)]
pub struct Chamber {
    /// A built-in geometry [default: alice]
    #[arg(long, value_name = "NAME", conflicts_with = "settings")]
    chamber: Option<BuiltIn>,
    /// A geometry, and any cuts that are not to follow from it
    #[arg(long, value_name = "FILE.toml")]
    pub settings: Option<PathBuf>,
    /// The field along z in kG, instead of the geometry's
    #[arg(long, value_name = "KG", allow_negative_numbers = true)]
    field: Option<f32>,
}

impl Chamber {
    pub fn settings(&self) -> Result<Settings> {
        let text = self.settings.as_deref().map(paths::read_text).transpose()?;
        let settings = Settings::parse_with(&text.unwrap_or_default(), |geometry| {
            match self.chamber {
                Some(BuiltIn::Star) => *geometry = Geometry::star(),
                Some(BuiltIn::Sphenix) => *geometry = Geometry::sphenix(),
                Some(BuiltIn::Alice) | None => {}
            }
            geometry.field = self.field.unwrap_or(geometry.field);
        });
        match &self.settings {
            Some(path) => settings.with_context(|| path.display().to_string()),
            None => Ok(settings?),
        }
    }
}

#[derive(clap::Args)]
pub struct Maps {
    /// A regular grid in columns r, phi, z, dr, dphi, dz: where drifting charge is measured
    #[arg(long, value_name = "MAP")]
    distortions: Option<PathBuf>,
    /// A regular grid in columns r, z, br, bz, in kG
    #[arg(long, value_name = "MAP")]
    field_map: Option<PathBuf>,
}

impl Maps {
    pub fn paths(&self) -> impl Iterator<Item = &PathBuf> {
        self.distortions.iter().chain(&self.field_map)
    }

    pub fn apply(&self, mut tracker: Tracker, format: &Format) -> Result<Tracker> {
        if let Some(path) = &self.distortions {
            let points = points(path, ["r", "phi", "z", "dr", "dphi", "dz"], format)?;
            tracker = DistortionMap::new(&points)
                .and_then(|map| tracker.with_distortions(&map))
                .with_context(|| path.display().to_string())?;
        }
        if let Some(path) = &self.field_map {
            tracker = FieldMap::new(&points(path, ["r", "z", "br", "bz"], format)?)
                .and_then(|map| tracker.with_field_map(&map))
                .with_context(|| path.display().to_string())?;
        }
        Ok(tracker)
    }
}

fn points<const N: usize>(path: &Path, names: [&str; N], format: &Format) -> Result<Vec<[f32; N]>> {
    let mut points = vec![];
    table::read_file(path, &names, &[], format, |cells, _| {
        points.push(std::array::from_fn(|column| cells[column].to_f64() as f32));
        Ok(())
    })?;
    Ok(points)
}
