//! Writing files whole or not at all, and other helpers for files.

mod destination;
pub mod npy;

use std::fs::{self, File};
use std::io::{self, Seek, Write};
use std::path::{Path, PathBuf};
use std::sync::{Mutex, PoisonError};

use sha2::{Digest, Sha256};
use tempfile::NamedTempFile;

use crate::{Error, Result};

pub use destination::Destination;

/// No header or text record is read beyond this length.
pub(crate) const LONGEST_TEXT: u64 = 1 << 20;

/// The temporary files that may still exist.
static UNFINISHED: Mutex<Vec<PathBuf>> = Mutex::new(Vec::new());

/// Lets `write` fill a temporary file, then renames that to `path`.
///
/// If `write` fails or the process dies, whatever was at `path` stays as it was. A file keeps its
/// permissions, a read-only one is refused, and a symbolic link is followed. A pipe or a device is written to as it is, and
/// `/dev/stdout` or another open descriptor from where it stands.
pub fn replace_with(path: &Path, write: impl FnOnce(&mut File) -> Result<()>) -> Result<()> {
    let failed = &Error::io(path);
    match Destination::of(path).map_err(failed)? {
        Destination::File(target) => {
            let mut file = temporary_for(&target).map_err(failed)?;
            write(file.as_file_mut())?;
            file.as_file().sync_all().map_err(failed)?;
            file.persist(&target).map(drop).map_err(|failure| failed(failure.error))
        }
        Destination::Descriptor(mut open) => {
            // `write` may seek, and must not reach what the file holds already.
            let mut file = tempfile::tempfile().map_err(failed)?;
            write(&mut file)?;
            file.rewind().and_then(|()| io::copy(&mut file, &mut open)).map(drop).map_err(failed)
        }
        Destination::Special => write(&mut File::create(path).map_err(failed)?),
    }
}

/// Fails if [`replace_with`] would, before it has anything to write.
pub fn check_replaceable(path: &Path) -> Result<()> {
    match Destination::of(path).map_err(Error::io(path))? {
        Destination::File(target) => temporary_for(&target).map(drop).map_err(Error::io(path)),
        _ => Ok(()),
    }
}

/// Removes the temporary files of [`replace_with`], and calls `exit` before any more are made. It is
/// for a process that ends on a signal.
pub fn abandon_all(exit: impl FnOnce()) {
    let unfinished = UNFINISHED.lock().unwrap_or_else(PoisonError::into_inner);
    unfinished.iter().for_each(|path| drop(fs::remove_file(path)));
    exit();
}

/// Beside `target`, with its permissions or else those of any new file.
fn temporary_for(target: &Path) -> io::Result<NamedTempFile> {
    // Renaming would not mind.
    if target.metadata().is_ok_and(|existing| existing.permissions().readonly()) {
        return Err(io::Error::new(io::ErrorKind::PermissionDenied, "the file is read-only"));
    }
    let folder = target.parent().unwrap_or(target);
    let mut unfinished = UNFINISHED.lock().unwrap_or_else(PoisonError::into_inner);
    // Created by hand, because a temporary file would be private to its owner.
    let file = tempfile::Builder::new().make_in(folder, |name| File::create_new(name))?;
    unfinished.retain(|path| path.exists());
    unfinished.push(file.path().into());
    if let Ok(existing) = target.metadata() {
        file.as_file().set_permissions(existing.permissions())?;
    }
    Ok(file)
}

/// [`replace_with`] for contents that are already in memory.
pub fn replace(path: &Path, contents: impl AsRef<[u8]>) -> Result<()> {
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
pub fn fingerprint<P: AsRef<[u8]>>(parts: impl IntoIterator<Item = P>) -> String {
    let mut hash = Sha256::new();
    for part in parts {
        hash.update((part.as_ref().len() as u64).to_le_bytes());
        hash.update(part);
    }
    hex::encode(&hash.finalize()[..FINGERPRINT_LENGTH / 2])
}
