//! The results that `--output` keeps.

use std::path::{Path, PathBuf};

use anyhow::{Context as _, Result, ensure};
use hepcl::files;
use hepcl::lattice::{FlowHistory, FlowPlan};
use serde_json::{Value, json};

use super::report::FileFlow;

const FORMAT: u64 = 1;
/// The characters of a fingerprint that a name has.
const NAME_DIGITS: usize = 16;

/// A folder with a JSON file for each gauge file and plan.
pub struct Store<'a> {
    pub folder: &'a Path,
    /// What else the results depend on.
    pub settings: String,
}

impl Store<'_> {
    /// It changes with the gauge file and the settings, so that no result is stale or replaced.
    fn place(&self, input: &Path, plan: &FlowPlan) -> Result<PathBuf> {
        let (path, state) = (input.canonicalize()?, input.metadata()?);
        let described =
            json!([path.to_string_lossy(), state.len(), state.modified()?, plan, self.settings]);
        let mut name = input.file_name().unwrap_or_default().to_owned();
        name.push(format!(".{}.json", &files::fingerprint([described.to_string()])[..NAME_DIGITS]));
        Ok(self.folder.join(name))
    }

    /// A result that is missing or damaged is to be made again.
    pub fn find(&self, input: &Path, plan: &FlowPlan) -> Result<Option<FlowHistory>> {
        let read = |path: PathBuf| {
            Some((serde_json::from_slice::<Value>(&std::fs::read(&path).ok()?).ok()?, path))
        };
        let Some((kept, path)) = self.place(input, plan).ok().and_then(read) else {
            return Ok(None);
        };
        let format = kept["format"].as_u64().unwrap_or(FORMAT);
        ensure!(
            format == FORMAT,
            "{} has format {format}, but this version of hepcl reads format {FORMAT}",
            path.display()
        );
        Ok(serde_json::from_value::<FlowHistory>(kept)
            .ok()
            .filter(|history| !history.steps.is_empty()))
    }

    pub fn keep(&self, input: &Path, plan: &FlowPlan, history: &FlowHistory) -> Result<()> {
        let mut kept = json!(FileFlow::new(input, history));
        kept["format"] = FORMAT.into();
        let path = self.place(input, plan).with_context(|| input.display().to_string())?;
        Ok(files::replace(&path, kept.to_string())?)
    }
}
