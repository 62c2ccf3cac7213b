//! What a file says about its links.

use std::fs::File;
use std::path::{Path, PathBuf};
use std::str::FromStr;

use positioned_io::ReadAt;

use super::checksum::{Scheme, Sums};
use super::encoding::Encoding;
use super::{Format, lime, milc, nersc, npy, openqcd};
use crate::error::ensure;
use crate::lattice::Lattice;
use crate::{Error, Result};

/// Fewer bytes do not tell the formats apart.
const SHORTEST_MAGIC: usize = 4;
/// A stated plaquette may be off by this, beside the rounding of its last digit.
const PLAQUETTE_TOLERANCE: f64 = 1e-6;

#[derive(Clone, Debug)]
pub struct Header {
    pub format: Format,
    pub lattice: Lattice,
    pub encoding: Encoding,
    /// Where the links begin.
    pub start: u64,
    /// Without sums if the file should state them, but does not.
    pub checksum: Option<(Scheme, Option<Sums>)>,
    pub plaquette: Option<Stated>,
}

/// A plaquette in a header, normalised to 1.
#[derive(Clone, Copy, Debug)]
pub struct Stated {
    pub value: f64,
    pub tolerance: f64,
}

/// What the writer of a format learns from the links, for its header and trailer.
#[derive(Clone, Copy, Default)]
pub struct Summary {
    pub checksum: Sums,
    pub plaquette: f64,
    pub link_trace: f64,
}

/// An open file. It stays the same file even if another takes its name.
#[derive(Debug)]
pub struct Source {
    pub path: PathBuf,
    file: File,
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

    /// Up to `len` bytes.
    pub fn read_some(&self, offset: u64, len: u64) -> Result<Vec<u8>> {
        let mut bytes = vec![0; len.min(self.len.saturating_sub(offset)) as usize];
        self.read_into(offset, &mut bytes).map(|()| bytes)
    }
}

impl Header {
    /// `extents` are for a file that does not state its own.
    pub fn read(source: &Source, extents: Option<Lattice>) -> Result<Self> {
        let start = source.read_some(0, 16)?;
        ensure!(
            start.len() >= SHORTEST_MAGIC,
            "this is not a gauge file, or a truncated one: it has only {} bytes",
            start.len()
        );
        // Also true of a file that ends within its magic number.
        let begins = |magic: &[u8]| start.iter().zip(magic).all(|(a, b)| a == b);
        if begins(&lime::MAGIC) {
            return lime::read(source, extents);
        }
        let header = if begins(nersc::MAGIC) {
            nersc::read(source)?
        } else if begins(crate::files::npy::MAGIC) {
            npy::read(source)?
        } else if let Some(&(_, version)) = milc::MAGICS.iter().find(|magic| begins(&magic.0)) {
            milc::read(source, version)?
        } else {
            openqcd::read(source)?
        };
        let (needed, held) = (header.field_bytes(), source.len.saturating_sub(header.start));
        let problem = if held < needed { "is truncated" } else { "has the wrong size" };
        ensure!(
            held == needed,
            "the file {problem}: {}, but it holds {held}",
            header.describe_size()
        );
        Ok(header)
    }

    pub fn field_bytes(&self) -> u64 {
        self.lattice.volume() as u64 * self.encoding.site_bytes() as u64
    }

    pub fn describe_size(&self) -> String {
        let (lattice, bits, bytes) = (self.lattice, self.encoding.bits, self.field_bytes());
        format!("the size of {bits}-bit SU(3) links on {lattice} sites is {bytes} bytes")
    }
}

impl Stated {
    pub fn exact(value: f64) -> Self {
        Self { value, tolerance: PLAQUETTE_TOLERANCE }
    }

    /// Text that is no number fits no links, but does not keep them from being read.
    pub fn printed(text: &str) -> Self {
        let number = |text: &str| text.parse().unwrap_or(f64::NAN);
        let (digits, exponent) = text.split_once(['e', 'E']).unwrap_or((text, "0"));
        let decimals = digits.split_once('.').map_or(0, |(_, decimals)| decimals.len());
        let last_digit = 10f64.powf(number(exponent) - decimals as f64);
        Self { value: number(text), tolerance: PLAQUETTE_TOLERANCE + last_digit / 2.0 }
    }
}

pub fn parse<T: FromStr>(what: &str, text: &str) -> Result<T> {
    text.trim().parse().map_err(|_| malformed(what, text))
}

pub fn parse_hex(what: &str, text: &str) -> Result<u32> {
    let digits = text.trim().trim_start_matches("0x").trim_start_matches("0X");
    u32::from_str_radix(digits, 16).map_err(|_| malformed(what, text))
}

pub fn malformed(what: &str, text: &str) -> Error {
    let shown: String = text.chars().take(60).collect();
    Error::Invalid(format!("the header is damaged: {what} is {shown:?}"))
}

/// From a binary header's extents along x, y, z and t.
pub fn lattice_of(extents: [i32; 4]) -> Result<Lattice> {
    ensure!(
        extents.iter().all(|&extent| extent > 0),
        "the header is damaged: the extents are {extents:?}"
    );
    Lattice::new(extents.map(|extent| extent as usize))
}
