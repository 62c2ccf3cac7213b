//! A file or standard input, which may be gzipped.

use std::fs::File;
use std::io::{self, Cursor, Read, Seek};
use std::path::Path;

use anyhow::{Result, bail};
use encoding_rs_io::DecodeReaderBytes;
use flate2::read::MultiGzDecoder;
use hepcl::files::npy::MAGIC as NPY_MAGIC;

use crate::output;

const GZIP_MAGIC: &[u8] = b"\x1f\x8b";
/// Enough to tell a binary file from a text that starts with the same letters.
const START_BYTES: u64 = 256;
/// How other files start, what they are, and what to do about them.
const OTHER_FORMATS: [(&[u8], &str, &str); 9] = [
    (NPY_MAGIC, "a .npy array", "it can be read only from a plain file, neither gzipped nor piped"),
    (b"PK", "a zip archive, such as .npz or .xlsx", "unzip its .npy arrays, or export it as CSV"),
    (b"root", "a ROOT file", "export its branches as CSV, for example with uproot"),
    (b"PAR1", "a Parquet file", "export it as CSV, for example with pandas"),
    (b"ARROW1", "an Arrow file", "export it as CSV, for example with pandas"),
    (b"\x89HDF", "an HDF5 file", "export its datasets as CSV, for example with h5py"),
    (b"\xfd7zXZ", "compressed with xz", "pipe it through xzcat, and give `-` as the file"),
    (b"BZh", "compressed with bzip2", "pipe it through bzcat, and give `-` as the file"),
    (
        b"\x28\xb5\x2f\xfd",
        "compressed with zstd",
        "pipe it through zstdcat, and give `-` as the file",
    ),
];

pub enum Input {
    File(File),
    /// What can be read only once.
    Pipe(Box<dyn Read>),
}

impl Input {
    /// `-` is standard input.
    pub fn open(path: &Path) -> io::Result<Self> {
        let input = match (path != Path::new("-")).then(|| File::open(path)).transpose()? {
            Some(file) if file.metadata()?.is_file() => return Ok(Self::File(file)),
            Some(file) => Self::Pipe(Box::new(file)),
            None => Self::Pipe(Box::new(io::stdin())),
        };
        output::forbid_restart();
        Ok(input)
    }

    /// Copies a pipe to a temporary file, so that it can be read twice.
    pub fn spool(&mut self) -> io::Result<()> {
        if let Self::Pipe(pipe) = self {
            let mut file = tempfile::tempfile()?;
            io::copy(pipe, &mut file)?;
            *self = Self::File(file);
        }
        Ok(())
    }

    /// The file, at its start, if it holds a `.npy` array.
    pub fn npy(&mut self) -> io::Result<Option<&mut File>> {
        let Self::File(file) = self else { return Ok(None) };
        file.rewind()?;
        let is_npy = peek(Box::new(&mut *file))?.0.starts_with(NPY_MAGIC);
        file.rewind().map(|()| is_npy.then_some(file))
    }

    /// From its start, as UTF-8 without a byte-order mark.
    pub fn text(&mut self) -> Result<impl Read> {
        let (mut start, mut bytes) = peek(match self {
            Self::File(file) => file.rewind().map(|()| Box::new(file))?,
            Self::Pipe(pipe) => Box::new(pipe),
        })?;
        if start.starts_with(GZIP_MAGIC) {
            (start, bytes) = peek(Box::new(MultiGzDecoder::new(bytes)))?;
        }
        let is_binary = start.iter().any(|&byte| byte < b'\t');
        if let Some((_, format, remedy)) =
            OTHER_FORMATS.iter().find(|other| is_binary && start.starts_with(other.0))
        {
            bail!("this is {format}; {remedy}");
        }
        Ok(DecodeReaderBytes::new(bytes))
    }
}

/// The first bytes, and all of them.
fn peek<'a>(mut bytes: Box<dyn Read + 'a>) -> io::Result<(Vec<u8>, Box<dyn Read + 'a>)> {
    let mut start = vec![];
    bytes.by_ref().take(START_BYTES).read_to_end(&mut start)?;
    Ok((start.clone(), Box::new(Cursor::new(start).chain(bytes))))
}
