//! MILC: a binary header in the writer's byte order, then single-precision links.

use super::Format;
use super::checksum::Scheme;
use super::encoding::Encoding;
use super::header::{Header, Summary, lattice_of};
use super::source::Source;
use crate::Result;
use crate::error::ensure;
use crate::lattice::gauge::metadata::DATE;
use crate::lattice::{Lattice, Metadata};

const MAGIC: u32 = 20103;
const OLD_MAGIC: u32 = 59354;
const EXTENTS_AT: u64 = 4;
const DATE_AT: u64 = 20;
/// The room for the date, with its final NUL.
const DATE_BYTES: usize = 64;
const SITE_ORDER_AT: u64 = 84;
const CHECKSUMS_AT: u64 = 88;
const HEADER_BYTES: u64 = 96;
const OLD_HEADER_BYTES: u64 = 28;

#[derive(Clone, Copy)]
pub struct Version {
    is_old: bool,
    is_big_endian: bool,
}

pub const MAGICS: [([u8; 4], Version); 4] = [
    (MAGIC.to_le_bytes(), Version { is_old: false, is_big_endian: false }),
    (MAGIC.to_be_bytes(), Version { is_old: false, is_big_endian: true }),
    (OLD_MAGIC.to_le_bytes(), Version { is_old: true, is_big_endian: false }),
    (OLD_MAGIC.to_be_bytes(), Version { is_old: true, is_big_endian: true }),
];

pub fn read(source: &Source, Version { is_old, is_big_endian }: Version) -> Result<Header> {
    let word = |at| {
        source.read(at).map(if is_big_endian { u32::from_be_bytes } else { u32::from_le_bytes })
    };
    let [x, y, z, t] = [0, 4, 8, 12].map(|offset| word(EXTENTS_AT + offset).map(u32::cast_signed));
    let mut header = Header {
        format: Format::Milc,
        lattice: lattice_of([x?, y?, z?, t?])?,
        encoding: Encoding::full(32, is_big_endian),
        start: OLD_HEADER_BYTES,
        checksum: None,
        plaquette: None,
        metadata: Metadata::default(),
    };
    if !is_old {
        ensure!(
            word(SITE_ORDER_AT)? == 0,
            "the file lists its sites in an order of its own; save it from MILC with save_serial"
        );
        header.checksum =
            Some((Scheme::Milc, Some([word(CHECKSUMS_AT)?, word(CHECKSUMS_AT + 4)?])));
        header.start = HEADER_BYTES;
        let date = source.read::<DATE_BYTES>(DATE_AT)?;
        let date =
            String::from_utf8_lossy(date.split(|&byte| byte == 0).next().unwrap_or_default());
        if !date.trim().is_empty() {
            header.metadata.entries.push((DATE.into(), date.trim().into()));
        }
    }
    Ok(header)
}

/// Little-endian.
pub fn header(lattice: Lattice, metadata: &Metadata, summary: &Summary) -> Vec<u8> {
    let words = [MAGIC].into_iter().chain(lattice.extents().map(|extent| extent as u32));
    let mut header = Vec::from_iter(words.flat_map(u32::to_le_bytes));
    header.extend(metadata.entry(DATE).unwrap_or_default().bytes().take(DATE_BYTES - 1));
    header.resize(CHECKSUMS_AT as usize, 0);
    header.extend(summary.checksum.into_iter().flat_map(u32::to_le_bytes));
    header
}
