//! Which known cases a driver has got right, and whether it has got one wrong.

use std::collections::{BTreeMap, HashSet};
use std::path::{Path, PathBuf};
use std::sync::Mutex;

use super::{Device, lock};
use crate::files::{self, fingerprint};
use crate::{Error, Result};

/// By device and driver, for this process. Wrong results are also kept in the cache folder.
static FAILURES: Mutex<BTreeMap<String, String>> = Mutex::new(BTreeMap::new());

/// They are files beside the compiled programs, so that later processes need not repeat the cases.
#[derive(Debug)]
pub(super) struct Verdicts {
    device: Device,
    folder: Option<PathBuf>,
    passed: Mutex<HashSet<String>>,
}

impl Verdicts {
    pub fn new(device: &Device, cache_dir: Option<&Path>) -> Self {
        let folder = cache_dir.map(|cache| cache.join("programs"));
        Self { device: device.clone(), folder, passed: Mutex::default() }
    }

    /// Runs `case` unless the one called `name` has passed before. A failure is held against the
    /// driver if `is_typical`, as the user's own parameters are not.
    pub fn verify(
        &self,
        name: &str,
        is_typical: bool,
        case: impl FnOnce() -> Result<()>,
    ) -> Result<()> {
        if lock(&self.passed).contains(name) {
            return Ok(());
        }
        let path = self.path(name, "passed");
        if !path.as_ref().is_some_and(|path| path.exists()) {
            // What a faulty compiler makes of a further program may write anywhere.
            if let Some(cause) = lock(&FAILURES).get(&self.device.identity()) {
                return Err(self.device.unusable(cause.clone()));
            }
            match case() {
                Ok(()) => keep(path, ""),
                Err(error) if error.is_beyond_device() => {
                    log::debug!("a known case was not run: {error}");
                    return Ok(());
                }
                Err(error) => return Err(self.blame(error, is_typical)),
            }
        }
        lock(&self.passed).insert(name.into());
        Ok(())
    }

    fn blame(&self, error: Error, is_typical: bool) -> Error {
        let cause = match &error {
            Error::WrongResult(difference) => format!("it got a known case wrong ({difference})"),
            Error::Build { .. } | Error::Driver { .. } => error.to_string(),
            _ => return error,
        };
        if is_typical {
            lock(&FAILURES).insert(self.device.identity(), cause.clone());
            // The other failures may pass, as a full disk does.
            keep(self.failure_path().filter(|_| matches!(error, Error::WrongResult(_))), &cause);
        }
        self.device.unusable(cause)
    }

    /// Refuses a driver that has failed before.
    pub fn check_record(&self) -> Result<()> {
        let stored = |path: PathBuf| {
            let cause = std::fs::read_to_string(&path).ok()?;
            Some(format!("{cause}; delete {} to try it again", path.display()))
        };
        let cause = lock(&FAILURES).get(&self.device.identity()).cloned();
        let cause = cause.or_else(|| stored(self.failure_path()?));
        cause.map_or(Ok(()), |cause| Err(self.device.unusable(cause)))
    }

    fn failure_path(&self) -> Option<PathBuf> {
        self.path("", "failed")
    }

    fn path(&self, name: &str, extension: &str) -> Option<PathBuf> {
        let key = fingerprint([&self.device.identity(), env!("CARGO_PKG_VERSION"), name]);
        Some(self.folder.as_ref()?.join(key).with_extension(extension))
    }
}

fn keep(path: Option<PathBuf>, text: &str) {
    if let Some(Err(error)) = path.map(|path| files::store(&path, text)) {
        log::debug!("a verdict was not kept: {error}");
    }
}
