use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};

use once_cell::sync::OnceCell;

use super::driver::{Function, Queue};
use super::lock;
use crate::Result;
use crate::files::{self, FINGERPRINT_LENGTH, fingerprint};

#[derive(Debug)]
pub(super) struct Compiled {
    /// The fingerprint of the device, the source and the options.
    pub key: String,
    /// Locked from its first argument to its launch.
    pub function: Mutex<Function>,
}

/// Compiled programs of one device, in memory and on disk.
#[derive(Debug)]
pub(super) struct ProgramCache {
    device: String,
    folder: Option<PathBuf>,
    /// A cell each, so that threads compile different programs at once and the same one once.
    functions: Mutex<HashMap<String, Arc<OnceCell<Arc<Compiled>>>>>,
}

impl ProgramCache {
    pub fn new(device: String, cache_dir: Option<&Path>) -> Self {
        let folder = cache_dir.map(|cache| cache.join("programs"));
        Self { device, folder, functions: Mutex::default() }
    }

    pub fn get(
        &self,
        queue: &Queue,
        name: &str,
        source: &str,
        options: &str,
    ) -> Result<Arc<Compiled>> {
        let key = fingerprint([&self.device, name, source, options]);
        let cell = lock(&self.functions).entry(key.clone()).or_default().clone();
        let function = cell.get_or_try_init(|| -> Result<_> {
            let stored = self.load(&key);
            let stored = stored.and_then(|b| Function::from_binary(queue, name, &b, options).ok());
            let function = match stored {
                Some(function) => function,
                None => {
                    log::debug!("compiling {name}");
                    Function::from_source(queue, name, source, options)
                        .inspect(|function| self.save(&key, function))?
                }
            };
            Ok(Arc::new(Compiled { key, function: Mutex::new(function) }))
        });
        function.cloned()
    }

    /// A file is the fingerprint of its key and its binary, then the binary.
    fn load(&self, key: &str) -> Option<Vec<u8>> {
        let file = std::fs::read(self.folder.as_ref()?.join(key)).ok()?;
        let (seal, binary) = file.split_at_checked(FINGERPRINT_LENGTH)?;
        (seal == fingerprint([key.as_bytes(), binary]).as_bytes()).then(|| binary.to_vec())
    }

    fn save(&self, key: &str, function: &Function) {
        let Some(folder) = &self.folder else { return };
        let Some(binary) = function.binary() else { return };
        let seal = fingerprint([key.as_bytes(), &binary]);
        if let Err(error) = files::store(&folder.join(key), [seal.as_bytes(), &binary].concat()) {
            log::debug!("a compiled program was not kept: {error}");
        }
    }
}
