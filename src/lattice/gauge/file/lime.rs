//! LIME, the container of ILDG and SciDAC files: a run of records, each with a type.

use super::source::Source;
use crate::Result;
use crate::error::ensure;

pub const MAGIC: [u8; 4] = [0x45, 0x67, 0x89, 0xab];
pub const BEGINS_MESSAGE: u16 = 0x8000;
pub const ENDS_MESSAGE: u16 = 0x4000;
const HEADER_BYTES: usize = 144;
const LENGTH_AT: usize = 8;
const TYPE_AT: usize = 16;
const ALIGNMENT: u64 = 8;

/// Where a record's contents are.
pub struct Listed {
    pub kind: String,
    pub start: u64,
    pub len: u64,
}

/// Message flags are often wrong, so they are ignored.
pub fn list(source: &Source) -> Result<Vec<Listed>> {
    let (mut records, mut offset) = (vec![], 0);
    while offset < source.len && !source.ends_at(offset)? {
        ensure!(
            MAGIC.starts_with(&source.read_some(offset, MAGIC.len() as u64)?),
            "the file is damaged: no LIME record begins at byte {offset}"
        );
        let header = source.read::<HEADER_BYTES>(offset)?;
        let len =
            header[LENGTH_AT..TYPE_AT].iter().fold(0, |len, &byte| len << 8 | u64::from(byte));
        let kind = String::from_utf8_lossy(
            header[TYPE_AT..].split(|&byte| byte == 0).next().unwrap_or_default(),
        );
        let start = offset + HEADER_BYTES as u64;
        let held = source.len - start;
        ensure!(
            len <= held,
            "the file is truncated: its record {kind:?} has {len} bytes, but {held} are left"
        );
        records.push(Listed { kind: kind.into_owned(), start, len });
        offset = start + len.next_multiple_of(ALIGNMENT);
    }
    Ok(records)
}

pub fn record_header(kind: &str, flags: u16, len: u64) -> Vec<u8> {
    const VERSION: u16 = 1;
    let fields = [&MAGIC[..], &VERSION.to_be_bytes(), &flags.to_be_bytes(), &len.to_be_bytes()];
    let mut header = [&fields.concat(), kind.as_bytes()].concat();
    header.resize(HEADER_BYTES, 0);
    header
}

pub fn record(kind: &str, flags: u16, contents: impl AsRef<[u8]>) -> Vec<u8> {
    let contents = contents.as_ref();
    let mut record = [&record_header(kind, flags, contents.len() as u64), contents].concat();
    record.resize(record.len().next_multiple_of(ALIGNMENT as usize), 0);
    record
}
