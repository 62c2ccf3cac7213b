//! What files say about themselves, and the forms in which other programs write them.

use hepcl::lattice::gauge::Record;
use hepcl::lattice::gauge::file::{Checksum, Format, GaugeFile};
use hepcl::lattice::{GaugeField, Lattice, Order, Storage};

use crate::common::{assert_fails, contexts, reference};
use crate::files::{EXTENTS, ddalphaamg, lime, load, nersc, payload, stored, written};
use crate::links::{Links, assert_close, observables};

const ILDG_FORMAT: &str = "<precision>64</precision><lx>2</lx><ly>4</ly><lz>6</lz><lt>4</lt>";

fn rewritten(field: &GaugeField<f64>, format: Format) -> Vec<u8> {
    let file = stored(&[]);
    field.write(&file, format).unwrap();
    std::fs::read(file.path()).unwrap()
}

fn position(bytes: &[u8], text: &str) -> Option<usize> {
    bytes.windows(text.len()).position(|window| window == text.as_bytes())
}

#[test]
fn the_lfn_and_the_users_records_last_until_the_links_change() {
    let data = payload(&Links::random(EXTENTS, 1), [0, 1, 2, 3], 3, f64::to_be_bytes);
    let records = [("scidac-file-xml", &b"<beta>6</beta>\0"[..]), ("own-record", b"\x01\xff")];
    let rest = [
        ("ildg-format", ILDG_FORMAT.as_bytes()),
        ("ildg-binary-data", &data),
        ("ildg-data-lfn", b"lfn://a/b\0"),
    ];
    let first = load(&lime(&[&records[..], &rest].concat())).unwrap().field;
    let mut second = load(&rewritten(&first, Format::Ildg)).unwrap().field;
    assert_eq!(second.metadata().lfn.as_deref(), Some("lfn://a/b"));
    assert_eq!(
        second.metadata().records,
        records.map(|(kind, bytes)| Record { kind: kind.into(), bytes: bytes.into() })
    );
    second.import(&Links::random(EXTENTS, 2).numbers(), Order::Lexicographic).unwrap();
    assert_eq!(*second.metadata(), Default::default());
}

#[test]
fn a_nersc_header_keeps_its_entries_but_not_a_false_boundary() {
    let data = payload(&Links::random(EXTENTS, 1), [0, 1, 2, 3], 3, f64::to_be_bytes);
    let kept = ["ENSEMBLE_ID = b6.0", "SEQUENCE_NUMBER = 120", "LABEL = b=6.0"];
    let lines = format!(
        "DATATYPE = 4D_SU3_GAUGE_3x3\nFLOATING_POINT = IEEE64BIG\nBOUNDARY_4 = OPEN\n{}\n{}",
        kept[0], kept[1]
    );
    let bytes = rewritten(&load(&nersc(&lines, &data)).unwrap().field, Format::Nersc);
    for line in kept.into_iter().chain(["BOUNDARY_4 = PERIODIC"]) {
        assert!(position(&bytes, line).is_some(), "{line}");
    }
}

#[test]
fn the_checksum_settles_the_byte_order_of_ieee32() {
    let links = Links::random(EXTENTS, 1);
    let data = payload(&links, [0, 1, 2, 3], 3, |x| (x as f32).to_be_bytes());
    let sum = data.as_chunks().0.iter().copied().map(u32::from_be_bytes).fold(0, u32::wrapping_add);
    let lines = format!("DATATYPE = 4D_SU3_GAUGE_3x3\nFLOATING_POINT = IEEE32\nCHECKSUM = {sum:x}");
    let loaded = load(&nersc(&lines, &data)).unwrap();
    assert_eq!(loaded.checksum, Checksum::Ok);
    assert_close(observables(&loaded.field), links.observables(), 1e-7);
}

#[test]
fn lime_files_with_two_rows_a_last_newline_or_one_part() {
    let (links, format) = (Links::random(EXTENTS, 1), format!("{ILDG_FORMAT}<rows>2</rows>"));
    let data = payload(&links, [0, 1, 2, 3], 2, f64::to_be_bytes);
    let records = [("ildg-format", format.as_bytes()), ("ildg-binary-data", &data)];
    for bytes in [lime(&records), [written::<f64>(&links, Format::Ildg), b"\n".into()].concat()] {
        assert_close(observables(&load(&bytes).unwrap().field), links.observables(), 1e-14);
    }
    assert_fails(
        load(&lime(&[("scidac-sitelist", b"\0\0\0\0"), records[0], records[1]])),
        "one part of several",
    );
}

/// lyncs_io parses the XML as it is, and QIO expects the end of the file after the checksum.
#[test]
fn our_ildg_files_have_the_form_that_other_readers_need() {
    let bytes = written::<f64>(&Links::random(EXTENTS, 1), Format::Ildg);
    let at = |text| position(&bytes, text).unwrap();
    let len = u64::from_be_bytes(*bytes[at("ildg-format") - 8..].first_chunk().unwrap()) as usize;
    assert!(bytes[at("ildg-format") + 128..][..len].ends_with(b"</ildgFormat>"));
    assert!(at("xlf-info") < at("ildg-binary-data") && bytes.len() - at("</scidacChecksum>") < 32);
}

#[test]
fn a_plaquette_that_fits_both_orders_settles_nothing() {
    let lattice = Lattice::new([6, 4, 2, 8]).unwrap();
    let file = stored(&ddalphaamg(&Links::of(
        &GaugeField::unit(&contexts()[0], lattice, Storage::Full).unwrap(),
    )));
    let load_with =
        |extents| GaugeFile::open(&file, extents)?.load::<f64>(&contexts()[0], &Default::default());
    assert_fails(load_with(None), "say which it is");
    let loaded = load_with(Some(lattice)).unwrap();
    assert_eq!((loaded.format, loaded.field.lattice()), (Format::DdAlphaAmg, lattice));
}

#[test]
#[ignore = "needs HEPCL_REFERENCE_DATA"]
fn files_that_others_wrote() {
    let read = |name: &str| GaugeField::<f64>::read(&contexts()[0], reference(name));
    for name in ["ieee32_big_endian.nersc", "trailing_newline.lime", "ildg_two_rows.lime"] {
        assert_close(
            [read(&format!("cases/{name}")).unwrap().plaquette().unwrap().mean],
            [0.7236086],
            1e-7,
        );
    }
    assert_fails(read("cases/partfile.vol0000"), "one part of several");
    assert_fails(read("cases/unit_ddalphaamg_6x4x2x8"), "say which it is");
    let milcs = read("gauge/ildg_milc_4x4x4x4.lime").unwrap();
    assert!(milcs.metadata().lfn.is_some() && !milcs.metadata().records.is_empty());
    assert_eq!(load(&rewritten(&milcs, Format::Ildg)).unwrap().field.metadata(), milcs.metadata());
}
