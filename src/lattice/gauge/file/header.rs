//! What a file says about its links.

use std::str::FromStr;

use super::Format;
use super::checksum::{Scheme, Sums};
use super::encoding::Encoding;
use crate::error::ensure;
use crate::lattice::{Lattice, Metadata};
use crate::{Error, Result};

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
    pub metadata: Metadata,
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

impl Header {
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

/// The key and the value in a line of `KEY = value`.
pub fn parse_entry(line: &str) -> Option<(String, String)> {
    line.split_once('=').map(|(key, value)| (key.trim().to_uppercase(), value.trim().to_owned()))
}

pub fn print_entries(entries: impl IntoIterator<Item = (String, String)>) -> String {
    entries.into_iter().map(|(key, value)| format!("{key} = {value}\n")).collect()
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
