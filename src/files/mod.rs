//! Writing files whole or not at all, and other helpers for files.

pub mod npy;

use std::fs::{self, File};
use std::path::Path;

use sha2::{Digest, Sha256};

use crate::{Error, Result};

/// Lets `write` fill a temporary file, then renames that to `path`.
///
/// If `write` fails or the process dies, whatever was at `path` stays as it was. A symbolic link is
/// followed, and a pipe or a device is written to as it is.
pub fn replace_with(path: &Path, write: impl FnOnce(&mut File) -> Result<()>) -> Result<()> {
    if path.metadata().is_ok_and(|existing| !existing.is_file()) {
        return write(&mut File::create(path).map_err(Error::io(path))?);
    }
    let target = path.canonicalize().unwrap_or_else(|_| path.to_owned());
    let folder = target.parent().unwrap_or(Path::new("."));
    // Created by hand, because a temporary file would be private to its owner.
    let mut file = tempfile::Builder::new()
        .make_in(folder, |name| File::create_new(name))
        .map_err(Error::io(path))?;
    write(file.as_file_mut())?;
    file.as_file().sync_all().map_err(Error::io(path))?;
    file.persist(&target).map_err(|failure| Error::io(path)(failure.error))?;
    Ok(())
}

/// [`replace_with`] for contents that are already in memory.
pub fn replace(path: &Path, contents: impl AsRef<[u8]>) -> Result<()> {
    use std::io::Write;
    replace_with(path, |file| file.write_all(contents.as_ref()).map_err(Error::io(path)))
}

/// [`replace`], creating the folder first.
pub(crate) fn store(path: &Path, contents: impl AsRef<[u8]>) -> Result<()> {
    if let Some(folder) = path.parent() {
        fs::create_dir_all(folder).map_err(Error::io(folder))?;
    }
    replace(path, contents)
}

/// The number of characters in a [`fingerprint`].
pub(crate) const FINGERPRINT_LENGTH: usize = 32;

/// A hash of `parts` that can serve as a file name.
pub(crate) fn fingerprint<P: AsRef<[u8]>>(parts: impl IntoIterator<Item = P>) -> String {
    let mut hash = Sha256::new();
    for part in parts {
        hash.update((part.as_ref().len() as u64).to_le_bytes());
        hash.update(part);
    }
    hex::encode(&hash.finalize()[..FINGERPRINT_LENGTH / 2])
}
