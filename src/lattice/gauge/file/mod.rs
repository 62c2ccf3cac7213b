//! Gauge files. Their format is recognised by content.
//!
//! [`GaugeField::read`](super::GaugeField::read) and [`GaugeField::write`](super::GaugeField::write)
//! cover the usual cases; [`GaugeFile`] gives the choices and the details.

mod checksum;
mod encoding;
mod header;
mod ildg;
mod lime;
mod milc;
mod nersc;
mod npy;
mod openqcd;
mod read;
mod recognise;
mod source;
mod stream;
mod write;

use std::fmt;

use crate::Result;
use crate::error::ensure;
use crate::lattice::Lattice;

pub use checksum::Checksum;
pub use read::{GaugeFile, Loaded, ReadOptions};

/// A format of gauge files.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Format {
    /// NERSC. Written with three rows, big-endian, in the field's precision.
    Nersc,
    /// ILDG. Written with the SciDAC records too, in the field's precision.
    Ildg,
    /// SciDAC, as QIO writes it. Only read.
    Scidac,
    /// MILC, old and new. Written as the new one, which has single precision.
    Milc,
    /// openQCD's exported form. It has double precision and even extents.
    OpenQcd,
    /// DDalphaAMG. Only read.
    DdAlphaAmg,
    /// A NumPy array of shape (t, z, y, x, 4, 3, 3), in the field's precision.
    Npy,
}

impl Format {
    /// Every format.
    pub const ALL: [Self; 7] = [
        Self::Nersc,
        Self::Ildg,
        Self::Scidac,
        Self::Milc,
        Self::OpenQcd,
        Self::DdAlphaAmg,
        Self::Npy,
    ];

    /// Whether fields can be written in it.
    pub fn is_writable(self) -> bool {
        !matches!(self, Self::Scidac | Self::DdAlphaAmg)
    }

    /// The precision that it is written in, if it has only one.
    pub fn fixed_bits(self) -> Option<u32> {
        match self {
            Self::Milc => Some(32),
            Self::OpenQcd | Self::DdAlphaAmg => Some(64),
            _ => None,
        }
    }

    /// Whether it has a place for the LFN, the ensemble, the sequence number and the flow time.
    pub fn holds_metadata(self) -> bool {
        matches!(self, Self::Nersc | Self::Ildg)
    }

    /// Says why it cannot be written with numbers of `bits` bits.
    pub fn check_bits(self, bits: u32) -> Result<()> {
        ensure!([32, 64].contains(&bits), "the precision is {bits} bits, not 32 or 64");
        let own = self.fixed_bits().unwrap_or(bits);
        ensure!(own == bits, "{self} files have a precision of {own} bits, not {bits}");
        Ok(())
    }

    /// Says why a field on `lattice` cannot be written in it.
    pub fn check_writable(self, lattice: Lattice) -> Result<()> {
        ensure!(self.is_writable(), "{self} files can be read, but not written");
        if self == Self::OpenQcd { openqcd::check_extents(lattice) } else { Ok(()) }
    }
}

/// Its name in lower case.
impl fmt::Display for Format {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&format!("{self:?}").to_lowercase())
    }
}
