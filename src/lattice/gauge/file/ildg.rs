//! ILDG and SciDAC: what the records of a LIME file mean.

use std::ops::Range;

use super::Format;
use super::checksum::Scheme;
use super::encoding::Encoding;
use super::header::{Header, Stated, Summary, parse, parse_entry, parse_hex, print_entries};
use super::lime::{self, BEGINS_MESSAGE, ENDS_MESSAGE, Listed, record, record_header};
use super::source::Source;
use crate::error::ensure;
use crate::files::LONGEST_TEXT;
use crate::lattice::gauge::Record;
use crate::lattice::gauge::metadata::{DATE, ENSEMBLE_ID, LFN, SEQUENCE};
use crate::lattice::gauge::su3::{self, COLOURS, Link};
use crate::lattice::{Lattice, Metadata};
use crate::{Error, Result};

const ILDG_FORMAT: &str = "ildg-format";
const ILDG_LFN: &str = "ildg-data-lfn";
const ILDG_DATA: &str = "ildg-binary-data";
const SCIDAC_FILE: &str = "scidac-private-file-xml";
const SCIDAC_RECORD: &str = "scidac-private-record-xml";
const SCIDAC_SITES: &str = "scidac-sitelist";
const SCIDAC_DATA: &str = "scidac-binary-data";
const SCIDAC_CHECKSUM: &str = "scidac-checksum";
/// SciDAC's places for the user's own XML.
const USERS_XML: [&str; 2] = ["scidac-file-xml", "scidac-record-xml"];
/// tmLQCD's free text.
const XLF_INFO: &str = "xlf-info";
const GRID_FORMAT: &str = "grid-format";
/// Lines of `KEY = value`, as in a NERSC header, after this one.
const OWN_RECORD: &str = "hepcl-metadata";
const OWN_FIRST_LINE: &str = "FORMAT = 1\n";

const PROLOGUE: &str = r#"<?xml version="1.0" encoding="UTF-8"?>"#;
/// Fills the user's places where there is nothing to put there.
const CREATOR: &str = "<creator>hepcl</creator>";
const UNKNOWN_DATE: &str = "unknown";
/// Version 0.1 wrote this in every file.
const UNKNOWN_LFN: &str = "lfn://unknown";
/// The limit for all the records that are kept as metadata.
const MOST_RECORD_BYTES: u64 = 64 << 20;

/// An element's text. Real files hold XML that no parser would accept.
fn element<'a>(xml: &'a str, name: &str) -> Option<&'a str> {
    Some(xml.split_once(&format!("<{name}>"))?.1.split('<').next()?.trim())
}

fn required<'a>(xml: &'a str, name: &str) -> Result<&'a str> {
    element(xml, name)
        .ok_or_else(|| Error::Invalid(format!("the header is damaged: it has no <{name}>")))
}

pub fn read(source: &Source, extents: Option<Lattice>) -> Result<Header> {
    let records = lime::list(source)?;
    let find = |kind| records.iter().find(|record| record.kind == kind);
    let text = |kind| -> Result<_> {
        let Some(&Listed { start, len, .. }) = find(kind) else { return Ok(None) };
        Ok(Some(
            String::from_utf8_lossy(&source.read_some(start, len.min(LONGEST_TEXT))?).into_owned(),
        ))
    };
    let (ildg, file, scidac) = (text(ILDG_FORMAT)?, text(SCIDAC_FILE)?, text(SCIDAC_RECORD)?);
    let volumes = file.as_deref().and_then(|xml| element(xml, "volfmt"));
    ensure!(
        find(SCIDAC_SITES).is_none() && volumes.is_none_or(|format| format == "0"),
        "this is one part of several, in QIO's partfile or multifile form; join them into a single file"
    );
    let mut fields =
        records.iter().filter(|record| [ILDG_DATA, SCIDAC_DATA].contains(&&*record.kind));
    let Some(&Listed { ref kind, start, len }) = fields.next() else {
        return Err(Error::Invalid(
            "the file is truncated, or not a gauge field: it has no record of links".into(),
        ));
    };
    ensure!(
        fields.next().is_none(),
        "the file holds more than one field, and only single ones are read"
    );
    let format = if kind == ILDG_DATA { Format::Ildg } else { Format::Scidac };

    let is_bare = ildg.is_none() && file.is_none();
    let lattice = match (&ildg, file) {
        (Some(xml), _) => {
            let [x, y, z, t] =
                ["lx", "ly", "lz", "lt"].map(|name| parse(name, required(xml, name)?));
            Lattice::new([x?, y?, z?, t?])?
        }
        (_, Some(xml)) => {
            required(&xml, "dims")?.split_whitespace().collect::<Vec<_>>().join("x").parse()?
        }
        _ => extents.ok_or_else(|| {
            Error::Invalid(
                "the file does not state its extents, so they must be given (--dims)".into(),
            )
        })?,
    };
    let stated = |xml: &Option<String>, name| {
        xml.as_deref().and_then(|xml| element(xml, name)).map(str::to_lowercase)
    };
    for (xml, name, wanted) in
        [(&ildg, "field", "su3gauge"), (&scidac, "colors", "3"), (&scidac, "datacount", "4")]
    {
        let found = stated(xml, name).unwrap_or(wanted.into());
        ensure!(
            found == wanted,
            "this is not an SU(3) gauge field: its <{name}> is {found:?}, not {wanted:?}"
        );
    }
    let is_single = match (stated(&ildg, "precision"), stated(&scidac, "typesize")) {
        (Some(bits), _) => bits == "32",
        (_, Some(link_bytes)) => link_bytes == "72",
        _ => len == (lattice.volume() * Encoding::full(32, true).site_bytes()) as u64,
    };
    let rows = stated(&ildg, "rows").map_or(Ok(COLOURS), |rows| parse("rows", &rows))?;
    ensure!((2..=COLOURS).contains(&rows), "the header is damaged: links have {rows} rows");

    let sums = |xml: String| -> Result<_> {
        let [a, b] = ["suma", "sumb"].map(|name| parse_hex(name, required(&xml, name)?));
        Ok([a?, b?])
    };
    let sums = text(SCIDAC_CHECKSUM)?.map(sums).transpose()?;
    let header = Header {
        format,
        lattice,
        encoding: Encoding { bits: if is_single { 32 } else { 64 }, is_big_endian: true, rows },
        start,
        // SciDAC's checksum comes after the links, so a file that lacks it may have been cut.
        checksum: (sums.is_some() || scidac.is_some()).then_some((Scheme::Scidac, sums)),
        plaquette: text(XLF_INFO)?
            .and_then(|info| Some(Stated::printed(setting(&info, "plaquette")?.1))),
        metadata: metadata(source, &records)?,
    };
    ensure!(
        len == header.field_bytes(),
        "the links have the wrong size: {}, but their record holds {len}",
        header.describe_size()
    );
    if is_bare {
        // Half the sites at twice the precision would have the same size.
        let mut first = [Link::<f64>::default()];
        header.encoding.decode(&source.read_some(start, size_of_val(&first) as u64)?, &mut first);
        let (bits, is_su3) = (header.encoding.bits, su3::squared_deviation(&first[0]) < 1e-6);
        ensure!(
            is_su3,
            "read as {bits}-bit links on {lattice} sites, the first is not in SU(3); check the extents"
        );
    }
    Ok(header)
}

fn metadata(source: &Source, records: &[Listed]) -> Result<Metadata> {
    const DERIVED: [&str; 5] = [ILDG_FORMAT, ILDG_DATA, SCIDAC_FILE, SCIDAC_DATA, SCIDAC_CHECKSUM];
    let (mut entries, mut kept, mut unread, mut room) = (vec![], vec![], vec![], MOST_RECORD_BYTES);
    let mut state = |key: &str, value: Option<&str>| {
        let value = value.filter(|value| !["", UNKNOWN_DATE, UNKNOWN_LFN].contains(value));
        entries.extend(value.map(|value| (key.to_owned(), value.to_owned())));
    };
    let mut own = vec![];
    for Listed { kind, start, len } in records.iter().filter(|own| !DERIVED.contains(&&*own.kind)) {
        let Some(rest) = room.checked_sub(*len) else {
            unread.push(kind.clone());
            continue;
        };
        room = rest;
        let bytes = source.read_some(*start, *len)?;
        let text = String::from_utf8_lossy(&bytes);
        let text = text.trim_end_matches('\0');
        let mut keep = |bytes: &[u8]| kept.push(Record { kind: kind.clone(), bytes: bytes.into() });
        match &**kind {
            OWN_RECORD if text.starts_with(OWN_FIRST_LINE) => {
                own.extend(text.lines().skip(1).filter_map(parse_entry));
            }
            ILDG_LFN => state(LFN, Some(text.trim())),
            SCIDAC_RECORD => state(DATE, element(text, "date")),
            XLF_INFO => {
                state(SEQUENCE, setting(text, "trajectory nr").map(|(_, value)| value));
                // The plaquette is measured anew.
                let stated = setting(text, "plaquette").map_or(0..0, |(whole, _)| whole);
                let rest = [&text[..stated.start], &text[stated.end..]].concat();
                if !rest.trim().is_empty() {
                    keep(rest.trim_start_matches('\n').as_bytes());
                }
            }
            GRID_FORMAT => {
                state(ENSEMBLE_ID, element(text, "ensemble_id"));
                state(SEQUENCE, element(text, "sequence_number"));
                keep(&bytes);
            }
            _ if text.strip_prefix(PROLOGUE) == Some(CREATOR) => {}
            _ => keep(&bytes),
        }
    }
    entries.retain(|entry| own.iter().all(|own| own.0 != entry.0));
    Ok(Metadata { records: kept, unread, ..Metadata::from_entries([own, entries].concat()) })
}

/// Where `name = value` stands in free text, and the value.
fn setting<'a>(text: &'a str, name: &str) -> Option<(Range<usize>, &'a str)> {
    text.match_indices(name).find_map(|(start, _)| {
        let rest = text[start + name.len()..].trim_start().strip_prefix('=')?.trim_start();
        let value = rest.split(|c: char| c.is_whitespace() || ",;\0".contains(c)).next()?;
        Some((start..text.len() - rest.len() + value.len(), value))
    })
}

/// Whether `record` is true of links with `bits` bits. Grid reads them by its own record.
pub fn can_keep(record: &Record, bits: u32) -> bool {
    record.kind != GRID_FORMAT
        || String::from_utf8_lossy(&record.bytes).contains(&format!("IEEE{bits}"))
}

/// An XML record, with the NUL that QIO's strings end in.
fn scidac_xml(body: &str) -> Vec<u8> {
    format!("{PROLOGUE}{body}\0").into()
}

/// The records that make a file both SciDAC and ILDG, as MILC's and Chroma's are. QIO skips further
/// records only just before the links. The length does not depend on `summary`.
pub fn header(
    lattice: Lattice,
    encoding: Encoding,
    metadata: &Metadata,
    summary: &Summary,
) -> Vec<u8> {
    let ([x, y, z, t], bits, site_bytes) =
        (lattice.extents(), encoding.bits, encoding.site_bytes());
    let (letter, link_bytes) = (if bits == 32 { 'F' } else { 'D' }, site_bytes / 4);
    let file = format!(
        "<scidacFile><version>1.1</version><spacetime>4</spacetime><dims>{x} {y} {z} {t} </dims>\
         <volfmt>0</volfmt></scidacFile>"
    );
    let date =
        metadata.entry(DATE).filter(|date| !date.contains(['<', '&'])).unwrap_or(UNKNOWN_DATE);
    let field = format!(
        "<scidacRecord><version>1.1</version><date>{date}</date><recordtype>0</recordtype>\
         <datatype>QDP_{letter}3_ColorMatrix</datatype><precision>{letter}</precision><colors>3</colors>\
         <typesize>{link_bytes}</typesize><datacount>4</datacount></scidacRecord>"
    );
    let ildg = format!(
        "{PROLOGUE}<ildgFormat xmlns=\"http://www.lqcd.org/ildg\"><version>1.0</version>\
         <field>su3gauge</field><precision>{bits}</precision><lx>{x}</lx><ly>{y}</ly><lz>{z}</lz>\
         <lt>{t}</lt></ildgFormat>"
    );

    let mut further = Vec::from_iter(metadata.records.iter().filter(|own| can_keep(own, bits)));
    let mut take = |kind: &str| {
        further
            .iter()
            .position(|own| own.kind == kind)
            .map(|index| further.remove(index).bytes.clone())
    };
    let [file_xml, field_xml] = USERS_XML.map(|kind| take(kind).unwrap_or(scidac_xml(CREATOR)));
    let plaquette = format!("plaquette = {:>24.15e}\n", summary.plaquette);
    let info = [plaquette.into_bytes(), take(XLF_INFO).unwrap_or_default()].concat();
    let mut entries = metadata.all_entries();
    entries.retain(|entry| entry.0 != LFN && !entry.0.starts_with("BOUNDARY_"));

    let mut records = vec![
        record(SCIDAC_FILE, BEGINS_MESSAGE, scidac_xml(&file)),
        record(USERS_XML[0], ENDS_MESSAGE, file_xml),
        record(SCIDAC_RECORD, BEGINS_MESSAGE, scidac_xml(&field)),
        record(USERS_XML[1], 0, field_xml),
        record(ILDG_FORMAT, 0, ildg),
    ];
    records.extend(metadata.lfn.iter().map(|lfn| record(ILDG_LFN, 0, lfn)));
    records.push(record(XLF_INFO, 0, info));
    if !entries.is_empty() {
        records.push(record(OWN_RECORD, 0, OWN_FIRST_LINE.to_owned() + &print_entries(entries)));
    }
    records.extend(further.iter().map(|own| record(&own.kind, 0, &own.bytes)));
    records.push(record_header(ILDG_DATA, 0, (lattice.volume() * site_bytes) as u64));
    records.concat()
}

pub fn trailer(summary: &Summary) -> Vec<u8> {
    let [a, b] = summary.checksum;
    let checksum = format!(
        "<scidacChecksum><version>1.0</version><suma>{a:x}</suma><sumb>{b:x}</sumb></scidacChecksum>"
    );
    record(SCIDAC_CHECKSUM, ENDS_MESSAGE, scidac_xml(&checksum))
}
