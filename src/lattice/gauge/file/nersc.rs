//! NERSC: lines of `KEY = value`, then the links.

use super::Format;
use super::checksum::Scheme;
use super::encoding::Encoding;
use super::header::{
    Header, Stated, Summary, malformed, parse, parse_entry, parse_hex, print_entries,
};
use super::source::Source;
use crate::files::LONGEST_TEXT;
use crate::lattice::field::geometry::DIRECTIONS;
use crate::lattice::gauge::metadata::{ENSEMBLE_ID, SEQUENCE};
use crate::lattice::gauge::su3::{self, Link};
use crate::lattice::{Boundary, Lattice, Metadata};
use crate::{Error, Result};

pub const MAGIC: &[u8] = b"BEGIN_HEADER";
/// How the keys begin whose values follow from the links and from how they are written.
const DERIVED: [&str; 9] = [
    "HDR_VERSION",
    "DATATYPE",
    "STORAGE_FORMAT",
    "DIMENSION_",
    "BOUNDARY_",
    "LINK_TRACE",
    "PLAQUETTE",
    "CHECKSUM",
    "FLOATING_POINT",
];
/// Other programs expect these keys, so they get these values where nothing is known.
const PLACEHOLDERS: [(&str, &str); 3] =
    [(ENSEMBLE_ID, "unknown"), (SEQUENCE, "0"), ("CREATOR", "hepcl")];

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
            line => entries.extend(parse_entry(line)),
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
    let (bits, is_big_endian) = match &*get("FLOATING_POINT").unwrap_or("IEEE32").to_uppercase() {
        "IEEE32BIG" => (32, Some(true)),
        "IEEE64BIG" => (64, Some(true)),
        "IEEE32LITTLE" => (32, Some(false)),
        "IEEE64LITTLE" => (64, Some(false)),
        "IEEE32" => (32, None),
        "IEEE64" => (64, None),
        other => return Err(malformed("FLOATING_POINT", other)),
    };
    let encoding = match is_big_endian {
        Some(is_big_endian) => Encoding { bits, is_big_endian, rows },
        None => likelier_order(source, start, bits, rows)?,
    };
    let [x, y, z, t] =
        [1, 2, 3, 4].map(|n| format!("DIMENSION_{n}")).map(|key| parse(&key, need(&key)?));
    let checksum = get("CHECKSUM").map(|text| parse_hex("CHECKSUM", text)).transpose()?;
    Ok(Header {
        format: Format::Nersc,
        lattice: Lattice::new([x?, y?, z?, t?])?,
        encoding,
        start,
        checksum: checksum.map(|sum| (Scheme::Nersc, Some([sum, 0]))),
        plaquette: get("PLAQUETTE").map(Stated::printed),
        metadata: metadata(&entries),
    })
}

/// Programs differ on the byte order of a file that states none. In the wrong one its first links are
/// nowhere near SU(3), and the checksum confirms the choice.
fn likelier_order(source: &Source, start: u64, bits: u32, rows: usize) -> Result<Encoding> {
    const SITES: usize = 16;
    let [big, little] = [true, false].map(|is_big_endian| Encoding { bits, is_big_endian, rows });
    let bytes = source.read_some(start, (SITES * big.site_bytes()) as u64)?;
    let deviation = |encoding: Encoding| {
        let mut links = [Link::<f64>::default(); SITES * DIRECTIONS];
        encoding.decode(&bytes, &mut links);
        links.iter().map(su3::squared_deviation).sum::<f64>()
    };
    Ok(if deviation(little) < deviation(big) { little } else { big })
}

fn is_derived(key: &str) -> bool {
    let is_numbered =
        |start: &str| key.strip_prefix(start).is_some_and(|rest| rest.parse::<u8>().is_ok());
    DERIVED.iter().any(|&own| key == own || own.ends_with('_') && is_numbered(own))
}

fn metadata(entries: &[(String, String)]) -> Metadata {
    let is_placeholder = |(key, value): &(String, String)| PLACEHOLDERS.contains(&(key, value));
    // 0 is a number like any other in an ensemble that has a name.
    let is_named = entries.iter().any(|entry| entry.0 == ENSEMBLE_ID && !is_placeholder(entry));
    let is_stated = |entry: &&(String, String)| match &*entry.0 {
        key if key.starts_with("BOUNDARY_") => !entry.1.eq_ignore_ascii_case("PERIODIC"),
        SEQUENCE if is_named => true,
        key => !is_derived(key) && !is_placeholder(entry),
    };
    Metadata::from_entries(entries.iter().filter(is_stated).cloned().collect())
}

/// Its length does not depend on `summary`.
pub fn header(
    lattice: Lattice,
    bits: u32,
    metadata: &Metadata,
    boundaries: [Boundary; DIRECTIONS],
    summary: &Summary,
) -> Vec<u8> {
    let Summary { checksum: [checksum, _], plaquette, link_trace } = summary;
    let extents =
        (1..).zip(lattice.extents()).map(|(n, extent)| format!("DIMENSION_{n} = {extent}\n"));
    let geometry = extents.collect::<String>() + &print_entries(boundary_entries(boundaries));
    let mut entries = metadata.all_entries();
    entries.retain(|entry| !is_derived(&entry.0));
    for (key, value) in PLACEHOLDERS {
        if entries.iter().all(|entry| entry.0 != key) {
            entries.push((key.into(), value.into()));
        }
    }
    let header = format!(
        "BEGIN_HEADER\nHDR_VERSION = 1.0\nDATATYPE = 4D_SU3_GAUGE_3x3\nSTORAGE_FORMAT = 1.0\n{geometry}\
         LINK_TRACE = {link_trace:>24.15e}\nPLAQUETTE = {plaquette:>24.15e}\nCHECKSUM = {checksum:08x}\n\
         {}FLOATING_POINT = IEEE{bits}BIG\nEND_HEADER\n",
        print_entries(entries)
    );
    header.into_bytes()
}

pub fn boundary_entries(
    boundaries: [Boundary; DIRECTIONS],
) -> impl Iterator<Item = (String, String)> {
    (1..)
        .zip(boundaries)
        .map(|(n, kind)| (format!("BOUNDARY_{n}"), kind.to_string().to_uppercase()))
}
