use std::fs;
use std::path::{Path, PathBuf};

use super::{Class, Kernel, Profile, Values};
use crate::files::{self, fingerprint};
use crate::{Error, Result};

/// The tuned values of one device and driver.
///
/// Each kernel source and class has a profile file of its own, which appears by renaming. So
/// writers need no lock, and none can damage or drop what another has stored.
#[derive(Clone, Debug)]
pub(crate) struct TunedResults {
    folder: PathBuf,
    device: String,
}

impl TunedResults {
    /// `device` names the device and its driver; `restrictions` sets a restricted context apart.
    pub fn new(cache: &Path, device: String, restrictions: &str) -> Self {
        Self { folder: cache.join("tuned").join(fingerprint([&device, restrictions])), device }
    }

    /// Fails now if results could not be stored later.
    pub fn prepare(&self) -> Result<()> {
        let writable =
            fs::create_dir_all(&self.folder).and_then(|()| tempfile::tempfile_in(&self.folder));
        writable.map(drop).map_err(Error::io(&self.folder))
    }

    pub fn load(&self, kernel: &Kernel, class: &Class) -> Option<Profile> {
        self.read(&self.path(kernel, class))
    }

    pub fn store(&self, class: &Class, values: &Values) -> Result<()> {
        let mut profile = self.empty();
        profile.set_all(class, values);
        files::store(&self.path(values.kernel, class), profile.to_string())
    }

    /// Everything stored for the present sources of `kernels`.
    pub fn export(&self, kernels: &[&Kernel]) -> Profile {
        let mut all = self.empty();
        let folders = kernels.iter().flat_map(|kernel| fs::read_dir(self.kernel_folder(kernel)));
        for path in folders.flatten().flatten().map(|entry| entry.path()) {
            if path.extension().is_some_and(|extension| extension == "toml") {
                all.merge(&self.read(&path).unwrap_or_default());
            }
        }
        all
    }

    fn empty(&self) -> Profile {
        let mut profile = Profile::new();
        profile.tuned_on = Some(self.device.clone());
        profile
    }

    fn read(&self, path: &Path) -> Option<Profile> {
        let text = fs::read_to_string(path).ok()?;
        let profile = text.parse::<Profile>().ok();
        // A cut inside a number leaves valid TOML, but no final newline.
        let profile =
            profile.filter(|p| text.ends_with('\n') && p.tuned_on == self.empty().tuned_on);
        if profile.is_none() {
            log::warn!("ignoring {}: it is damaged, or is another device's", path.display());
        }
        profile
    }

    fn kernel_folder(&self, kernel: &Kernel) -> PathBuf {
        let sources = kernel.all_sources().map(|source| source.text);
        self.folder.join(fingerprint([kernel.name].into_iter().chain(sources)))
    }

    fn path(&self, kernel: &Kernel, class: &Class) -> PathBuf {
        self.kernel_folder(kernel).join(fingerprint(class.tags())).with_extension("toml")
    }
}
