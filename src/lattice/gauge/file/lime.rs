//! ILDG and SciDAC: records in a LIME container.

use std::collections::HashMap;

use super::Format;
use super::checksum::Scheme;
use super::encoding::Encoding;
use super::header::{Header, Source, Stated, Summary, parse, parse_hex};
use crate::error::ensure;
use crate::files::LONGEST_TEXT;
use crate::lattice::Lattice;
use crate::lattice::gauge::su3::{self, Link};
use crate::{Error, Result};

pub const MAGIC: [u8; 4] = [0x45, 0x67, 0x89, 0xab];
const RECORD_HEADER_BYTES: usize = 144;
const LENGTH_AT: usize = 8;
const TYPE_AT: usize = 16;
const ALIGNMENT: u64 = 8;
const BEGINS_MESSAGE: u16 = 0x8000;
const ENDS_MESSAGE: u16 = 0x4000;

const ILDG_FORMAT: &str = "ildg-format";
const ILDG_DATA: &str = "ildg-binary-data";
const SCIDAC_FILE: &str = "scidac-private-file-xml";
const SCIDAC_RECORD: &str = "scidac-private-record-xml";
const SCIDAC_DATA: &str = "scidac-binary-data";
const SCIDAC_CHECKSUM: &str = "scidac-checksum";
const XLF_INFO: &str = "xlf-info";

/// The start and the length of the first record of each type. Message flags are often wrong.
fn records(source: &Source) -> Result<HashMap<String, (u64, u64)>> {
    let (mut records, mut offset) = (HashMap::new(), 0);
    while offset < source.len {
        ensure!(
            MAGIC.starts_with(&source.read_some(offset, MAGIC.len() as u64)?),
            "the file is damaged: no LIME record begins at byte {offset}"
        );
        let header = source.read::<RECORD_HEADER_BYTES>(offset)?;
        let len =
            header[LENGTH_AT..TYPE_AT].iter().fold(0, |len, &byte| len << 8 | u64::from(byte));
        let kind = String::from_utf8_lossy(
            header[TYPE_AT..].split(|&byte| byte == 0).next().unwrap_or_default(),
        );
        let start = offset + RECORD_HEADER_BYTES as u64;
        let held = source.len - start;
        ensure!(
            len <= held,
            "the file is truncated: its record {kind:?} has {len} bytes, but {held} are left"
        );
        let is_second_field =
            [ILDG_DATA, SCIDAC_DATA].contains(&&*kind) && records.contains_key(&*kind);
        ensure!(
            !is_second_field,
            "the file holds more than one field, and only single ones are read"
        );
        records.entry(kind.into_owned()).or_insert((start, len));
        offset = start + len.next_multiple_of(ALIGNMENT);
    }
    Ok(records)
}

/// An element's text. Real files hold XML that no parser would accept.
fn element<'a>(xml: &'a str, name: &str) -> Option<&'a str> {
    Some(xml.split_once(&format!("<{name}>"))?.1.split('<').next()?.trim())
}

fn required<'a>(xml: &'a str, name: &str) -> Result<&'a str> {
    element(xml, name)
        .ok_or_else(|| Error::Invalid(format!("the header is damaged: it has no <{name}>")))
}

pub fn read(source: &Source, extents: Option<Lattice>) -> Result<Header> {
    let records = records(source)?;
    let text = |kind| -> Result<_> {
        let Some(&(start, len)) = records.get(kind) else { return Ok(None) };
        Ok(Some(
            String::from_utf8_lossy(&source.read_some(start, len.min(LONGEST_TEXT))?).into_owned(),
        ))
    };
    let (format, (start, len)) = match (records.get(ILDG_DATA), records.get(SCIDAC_DATA)) {
        (Some(&data), _) => (Format::Ildg, data),
        (_, Some(&data)) => (Format::Scidac, data),
        _ => {
            return Err(Error::Invalid(
                "the file is truncated, or not a gauge field: it has no record of links".into(),
            ));
        }
    };

    let (ildg, scidac) = (text(ILDG_FORMAT)?, text(SCIDAC_RECORD)?);
    let is_bare = ildg.is_none() && !records.contains_key(SCIDAC_FILE);
    let lattice = match (&ildg, text(SCIDAC_FILE)?) {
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

    let sums = |xml: String| -> Result<_> {
        let [a, b] = ["suma", "sumb"].map(|name| parse_hex(name, required(&xml, name)?));
        Ok([a?, b?])
    };
    let sums = text(SCIDAC_CHECKSUM)?.map(sums).transpose()?;
    let header = Header {
        format,
        lattice,
        encoding: Encoding::full(if is_single { 32 } else { 64 }, true),
        start,
        // SciDAC's checksum comes after the links, so a file that lacks it may have been cut.
        checksum: (sums.is_some() || scidac.is_some()).then_some((Scheme::Scidac, sums)),
        plaquette: text(XLF_INFO)?.as_deref().and_then(plaquette_in).map(Stated::printed),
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

fn plaquette_in(info: &str) -> Option<&str> {
    let value =
        info.split("plaquette").skip(1).find_map(|after| after.trim_start().strip_prefix('='))?;
    value.trim_start().split(|c: char| c.is_whitespace() || ",;\0".contains(c)).next()
}

fn record_header(kind: &str, flags: u16, len: u64) -> Vec<u8> {
    const VERSION: u16 = 1;
    let mut header = [
        &MAGIC[..],
        &VERSION.to_be_bytes(),
        &flags.to_be_bytes(),
        &len.to_be_bytes(),
        kind.as_bytes(),
    ]
    .concat();
    header.resize(RECORD_HEADER_BYTES, 0);
    header
}

fn text_record(kind: &str, flags: u16, text: &str) -> Vec<u8> {
    // With the NUL that QIO's strings end in.
    let mut record =
        [&record_header(kind, flags, text.len() as u64 + 1), text.as_bytes(), &[0]].concat();
    record.resize(record.len().next_multiple_of(ALIGNMENT as usize), 0);
    record
}

fn xml_record(kind: &str, flags: u16, body: &str) -> Vec<u8> {
    text_record(kind, flags, &format!(r#"<?xml version="1.0" encoding="UTF-8"?>{body}"#))
}

/// The records that make a file both SciDAC and ILDG, as MILC's and Chroma's are.
pub fn header(lattice: Lattice, encoding: Encoding) -> Vec<u8> {
    let ([x, y, z, t], bits, site_bytes) =
        (lattice.extents(), encoding.bits, encoding.site_bytes());
    let (letter, link_bytes) = (if bits == 32 { 'F' } else { 'D' }, site_bytes / 4);
    let file = format!(
        "<scidacFile><version>1.1</version><spacetime>4</spacetime><dims>{x} {y} {z} {t} </dims>\
         <volfmt>0</volfmt></scidacFile>"
    );
    let record = format!(
        "<scidacRecord><version>1.1</version><date>unknown</date><recordtype>0</recordtype>\
         <datatype>QDP_{letter}3_ColorMatrix</datatype><precision>{letter}</precision><colors>3</colors>\
         <typesize>{link_bytes}</typesize><datacount>4</datacount></scidacRecord>"
    );
    let ildg = format!(
        "<ildgFormat xmlns=\"http://www.lqcd.org/ildg\"><version>1.0</version><field>su3gauge</field>\
         <precision>{bits}</precision><lx>{x}</lx><ly>{y}</ly><lz>{z}</lz><lt>{t}</lt></ildgFormat>"
    );
    let creator = "<creator>hepcl</creator>";
    [
        xml_record(SCIDAC_FILE, BEGINS_MESSAGE, &file),
        xml_record("scidac-file-xml", ENDS_MESSAGE, creator),
        xml_record(SCIDAC_RECORD, BEGINS_MESSAGE, &record),
        xml_record("scidac-record-xml", 0, creator),
        xml_record(ILDG_FORMAT, 0, &ildg),
        text_record("ildg-data-lfn", 0, "lfn://unknown"),
        record_header(ILDG_DATA, 0, (lattice.volume() * site_bytes) as u64),
    ]
    .concat()
}

pub fn trailer(summary: &Summary) -> Vec<u8> {
    let [a, b] = summary.checksum;
    let checksum = format!(
        "<scidacChecksum><version>1.0</version><suma>{a:x}</suma><sumb>{b:x}</sumb></scidacChecksum>"
    );
    let info = format!("plaquette = {:.15}\n", summary.plaquette);
    [
        xml_record(SCIDAC_CHECKSUM, ENDS_MESSAGE, &checksum),
        text_record(XLF_INFO, BEGINS_MESSAGE | ENDS_MESSAGE, &info),
    ]
    .concat()
}
