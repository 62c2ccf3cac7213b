//! NERSC: lines of `KEY = value`, then the links.

use super::Format;
use super::checksum::Scheme;
use super::encoding::Encoding;
use super::header::{Header, Source, Stated, Summary, malformed, parse, parse_hex};
use crate::files::LONGEST_TEXT;
use crate::lattice::Lattice;
use crate::{Error, Result};

pub const MAGIC: &[u8] = b"BEGIN_HEADER";

pub fn read(source: &Source) -> Result<Header> {
    let bytes = source.read_some(0, LONGEST_TEXT)?;
    let mut lines = bytes.split_inclusive(|&byte| byte == b'\n');
    let (mut start, mut entries) = (0, vec![]);
    loop {
        let line = lines.next().filter(|line| line.ends_with(b"\n"));
        let line = line.ok_or_else(|| {
            Error::Invalid("the file is truncated or damaged: its header has no END_HEADER".into())
        })?;
        start += line.len() as u64;
        match String::from_utf8_lossy(line).trim() {
            "END_HEADER" => break,
            line => entries.extend(
                line.split_once('=')
                    .map(|(key, value)| (key.trim().to_uppercase(), value.trim().to_owned())),
            ),
        }
    }
    let get = |key: &str| entries.iter().find(|entry| entry.0 == key).map(|entry| &*entry.1);
    let need =
        |key: &str| get(key).ok_or_else(|| Error::Invalid(format!("the header has no {key}")));

    let rows = match &*need("DATATYPE")?.to_uppercase() {
        "4D_SU3_GAUGE" => 2,
        "4D_SU3_GAUGE_3X3" => 3,
        other => {
            return Err(Error::Invalid(format!(
                "the DATATYPE is {other:?}; only SU(3) fields in four dimensions are read"
            )));
        }
    };
    // As MILC takes a missing key, and Grid a missing byte order.
    let (bits, is_big_endian) = match &*get("FLOATING_POINT").unwrap_or("IEEE32BIG").to_uppercase()
    {
        "IEEE32BIG" => (32, true),
        "IEEE64BIG" => (64, true),
        "IEEE32LITTLE" | "IEEE32" => (32, false),
        "IEEE64LITTLE" | "IEEE64" => (64, false),
        other => return Err(malformed("FLOATING_POINT", other)),
    };
    let [x, y, z, t] =
        [1, 2, 3, 4].map(|n| format!("DIMENSION_{n}")).map(|key| parse(&key, need(&key)?));
    let checksum = get("CHECKSUM").map(|text| parse_hex("CHECKSUM", text)).transpose()?;
    Ok(Header {
        format: Format::Nersc,
        lattice: Lattice::new([x?, y?, z?, t?])?,
        encoding: Encoding { bits, is_big_endian, rows },
        start,
        checksum: checksum.map(|sum| (Scheme::Nersc, Some([sum, 0]))),
        plaquette: get("PLAQUETTE").map(Stated::printed),
    })
}

/// Its length does not depend on `summary`.
pub fn header(lattice: Lattice, bits: u32, summary: &Summary) -> Vec<u8> {
    let Summary { checksum: [checksum, _], plaquette, link_trace } = summary;
    let extents =
        (1..).zip(lattice.extents()).map(|(n, extent)| format!("DIMENSION_{n} = {extent}\n"));
    let boundaries = (1..=4).map(|n| format!("BOUNDARY_{n} = PERIODIC\n"));
    let geometry: String = extents.chain(boundaries).collect();
    let header = format!(
        "BEGIN_HEADER\nHDR_VERSION = 1.0\nDATATYPE = 4D_SU3_GAUGE_3x3\nSTORAGE_FORMAT = 1.0\n{geometry}\
         LINK_TRACE = {link_trace:>24.15e}\nPLAQUETTE = {plaquette:>24.15e}\nCHECKSUM = {checksum:08x}\n\
         ENSEMBLE_ID = unknown\nSEQUENCE_NUMBER = 0\nCREATOR = hepcl\nFLOATING_POINT = IEEE{bits}BIG\nEND_HEADER\n"
    );
    header.into_bytes()
}
