//! Writing files whole or not at all, and other helpers for files.

use std::fs::{self, File};
use std::path::Path;

use sha2::{Digest, Sha256};

use crate::error::ensure;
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

/// The length of the header of the `.npy` file that begins with `start`.
///
/// # Errors
/// If the header is longer than `start`, or nested more deeply than arrays of numbers are. Either
/// would stall its parser, or exhaust the memory.
pub fn npy_header_len(start: &[u8]) -> Result<usize> {
    const VERSION_AT: usize = 6;
    const DEEPEST: i32 = 6;
    let (text_at, len) = match *start.get(VERSION_AT..).unwrap_or_default() {
        [1, _, a, b, ..] => (VERSION_AT + 4, u32::from_le_bytes([a, b, 0, 0])),
        [_, _, a, b, c, d, ..] => (VERSION_AT + 6, u32::from_le_bytes([a, b, c, d])),
        _ => (usize::MAX, 0),
    };
    let text = start.get(text_at..text_at.saturating_add(len as usize));
    let text =
        text.ok_or_else(|| Error::Invalid("the .npy header is truncated or damaged".into()))?;
    let mut depths = text.iter().scan(0, |depth, byte| {
        *depth += i32::from(b"([{".contains(byte)) - i32::from(b")]}".contains(byte));
        Some(*depth)
    });
    ensure!(depths.all(|depth| (0..=DEEPEST).contains(&depth)), "the .npy header is damaged");
    Ok(text_at + text.len())
}
