use std::fs::File;
use std::path::{Path, PathBuf};

use positioned_io::ReadAt;

use crate::error::ensure;
use crate::{Error, Result};

/// Editors and transfers add a line's end or two to a file.
const MOST_TRAILING_BLANKS: u64 = 8;

/// An open file. It stays the same file even if another takes its name.
#[derive(Debug)]
pub struct Source {
    pub path: PathBuf,
    pub file: File,
    pub len: u64,
}

impl Source {
    pub fn open(path: &Path) -> Result<Self> {
        ensure!(path.metadata().map_err(Error::io(path))?.is_file(), "this is not a regular file");
        let file = File::open(path).map_err(Error::io(path))?;
        Ok(Self {
            path: path.to_owned(),
            len: file.metadata().map_err(Error::io(path))?.len(),
            file,
        })
    }

    pub fn read_into(&self, offset: u64, bytes: &mut [u8]) -> Result<()> {
        let end = offset.saturating_add(bytes.len() as u64);
        ensure!(
            end <= self.len,
            "the file is truncated: it has {} bytes, and needs {end}",
            self.len
        );
        self.file.read_exact_at(offset, bytes).map_err(Error::io(&self.path))
    }

    pub fn read<const N: usize>(&self, offset: u64) -> Result<[u8; N]> {
        let mut bytes = [0; N];
        self.read_into(offset, &mut bytes).map(|()| bytes)
    }

    /// Whether there is nothing from `offset` on but a few blanks.
    pub fn ends_at(&self, offset: u64) -> Result<bool> {
        let Some(rest @ ..=MOST_TRAILING_BLANKS) = self.len.checked_sub(offset) else {
            return Ok(false);
        };
        Ok(self.read_some(offset, rest)?.trim_ascii().is_empty())
    }

    /// Up to `len` bytes.
    pub fn read_some(&self, offset: u64, len: u64) -> Result<Vec<u8>> {
        let mut bytes = vec![0; len.min(self.len.saturating_sub(offset)) as usize];
        self.read_into(offset, &mut bytes).map(|()| bytes)
    }
}
