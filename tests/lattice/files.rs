//! Writing and reading every format, and the quirks of real files.

use std::fs;

use hepcl::lattice::gauge::file::{Checksum, Format, GaugeFile, Loaded, ReadOptions};
use hepcl::lattice::{GaugeField, Lattice, Order, Real, Storage};
use tempfile::NamedTempFile;

use crate::common::{assert_fails, contexts, devices, open};
use crate::links::{Links, assert_close, contexts_for, observables};

pub const EXTENTS: [usize; 4] = [2, 4, 6, 4];

pub fn writable() -> impl Iterator<Item = Format> {
    Format::ALL.into_iter().filter(|format| format.is_writable())
}

pub fn written<T: Real>(links: &Links, format: Format) -> Vec<u8> {
    let file = NamedTempFile::new().unwrap();
    links.field::<T>(&contexts()[0], Storage::Full, [0; 4]).unwrap().write(&file, format).unwrap();
    fs::read(file.path()).unwrap()
}

pub fn stored(bytes: &[u8]) -> NamedTempFile {
    let file = NamedTempFile::new().unwrap();
    fs::write(&file, bytes).unwrap();
    file
}

pub fn load_with(bytes: &[u8], options: ReadOptions) -> hepcl::Result<Loaded<f64>> {
    let file = stored(bytes);
    GaugeFile::open(&file, None)?.load(&contexts()[0], &options)
}

pub fn load(bytes: &[u8]) -> hepcl::Result<Loaded<f64>> {
    load_with(bytes, ReadOptions::default())
}

/// The links in the order t, z, y, x, then `directions`.
pub fn payload<const N: usize>(
    links: &Links,
    directions: [usize; 4],
    rows: usize,
    spell: fn(f64) -> [u8; N],
) -> Vec<u8> {
    let rows = links
        .sites
        .iter()
        .flat_map(|site| directions.iter().flat_map(move |&mu| &site[mu][..rows]));
    rows.flatten().flat_map(|z| [z.re, z.im]).flat_map(spell).collect()
}

pub fn ddalphaamg(links: &Links) -> Vec<u8> {
    let [spatial, temporal, ..] = links.observables();
    let extents = links.extents.iter().rev().flat_map(|&extent| (extent as i32).to_le_bytes());
    let header = extents.chain((1.5 * (spatial + temporal)).to_le_bytes());
    header.chain(payload(links, [3, 2, 1, 0], 3, f64::to_le_bytes)).collect()
}

pub fn nersc(lines: &str, payload: &[u8]) -> Vec<u8> {
    let extents =
        "DIMENSION_1 = 2\nDIMENSION_2  = 4\r\nDIMENSION_4=4\nDIMENSION_3 = 6\nLABEL = b=6.0";
    [format!("BEGIN_HEADER\n{extents}\n{lines}\nEND_HEADER\n").as_bytes(), payload].concat()
}

pub fn lime(records: &[(&str, &[u8])]) -> Vec<u8> {
    let record = |&(kind, contents): &(&str, &[u8])| {
        let mut bytes = [
            &[0x45, 0x67, 0x89, 0xab, 0, 1, 0x80, 0],
            &(contents.len() as u64).to_be_bytes(),
            kind.as_bytes(),
        ]
        .concat();
        bytes.resize(144, 0);
        bytes.extend(contents);
        bytes.resize(bytes.len().next_multiple_of(8), 0);
        bytes
    };
    records.iter().flat_map(record).collect()
}

fn round_trips<T: Real>() {
    // More sites than one batch of the reader, and a last task that is not full.
    for links in [Links::random(EXTENTS, 1), Links::random([6, 10, 14, 12], 2)] {
        for (context, format) in
            contexts_for::<T>().flat_map(|context| writable().map(move |f| (context, f)))
        {
            let file = NamedTempFile::new().unwrap();
            links
                .field::<T>(context, Storage::Full, [0, 1, 0, 1])
                .unwrap()
                .write(&file, format)
                .unwrap();
            let options = ReadOptions { border: [1, 0, 0, 2], ..Default::default() };
            let loaded =
                GaugeFile::open(&file, None).unwrap().load::<T>(context, &options).unwrap();
            let has_checksum = matches!(format, Format::Nersc | Format::Ildg | Format::Milc);
            assert_eq!((loaded.format, loaded.checksum == Checksum::Ok), (format, has_checksum));
            assert_close(observables(&loaded.field), links.observables(), 2e-7);
            let is_rounded = format == Format::Milc && size_of::<T>() == 8;
            assert_eq!(
                loaded.field.export(Order::Lexicographic).unwrap() != links.numbers(),
                is_rounded,
                "{format}"
            );
        }
    }
}

#[test]
fn what_is_written_reads_back_bit_for_bit() {
    round_trips::<f64>();
    round_trips::<f32>();
}

#[test]
fn nersc_in_each_precision_byte_order_and_number_of_rows() {
    let links = Links::random(EXTENTS, 1);
    let all = [0, 1, 2, 3];
    for (datatype, rows) in [("4D_SU3_GAUGE", 2), ("4D_SU3_GAUGE_3X3", 3)] {
        let spellings = [
            ("", true, payload(&links, all, rows, |x| (x as f32).to_be_bytes())),
            (
                "FLOATING_POINT = IEEE32",
                false,
                payload(&links, all, rows, |x| (x as f32).to_le_bytes()),
            ),
            ("FLOATING_POINT = IEEE64BIG", true, payload(&links, all, rows, f64::to_be_bytes)),
            ("FLOATING_POINT = IEEE64LITTLE", false, payload(&links, all, rows, f64::to_le_bytes)),
        ];
        for (line, is_big, payload) in spellings {
            let words = payload.as_chunks().0.iter().copied().map(if is_big {
                u32::from_be_bytes
            } else {
                u32::from_le_bytes
            });
            let lines = format!(
                "DATATYPE = {datatype}\n{line}\nCHECKSUM = {:x}",
                words.fold(0, u32::wrapping_add)
            );
            for storage in [Storage::Full, Storage::TwoRows] {
                let mut loaded = load_with(
                    &nersc(&lines, &payload),
                    ReadOptions { storage, ..Default::default() },
                )
                .unwrap();
                assert_eq!(loaded.checksum, Checksum::Ok);
                // A field takes back what it gives.
                loaded
                    .field
                    .import(&loaded.field.export(Order::Milc).unwrap(), Order::Milc)
                    .unwrap();
                assert_close(
                    observables(&loaded.field),
                    links.observables(),
                    if line.contains("64") { 1e-14 } else { 1e-7 },
                );
            }
        }
    }
}

#[test]
fn a_stated_plaquette_is_held_to_its_printed_digits() {
    let unit = Links::of(
        &GaugeField::unit(&contexts()[0], Lattice::new(EXTENTS).unwrap(), Storage::Full).unwrap(),
    );
    // Its plaquette is 0.9^4 = 0.6561.
    let payload = payload(&unit.scaled(|_, _| 0.9), [0, 1, 2, 3], 3, f64::to_be_bytes);
    let file = |stated| {
        nersc(
            &format!(
                "DATATYPE = 4D_SU3_GAUGE_3x3\nFLOATING_POINT = IEEE64BIG\nPLAQUETTE = {stated}"
            ),
            &payload,
        )
    };
    for stated in ["0.66", "6.56e-1", "0.6561009"] {
        load(&file(stated)).unwrap();
    }
    for stated in ["0.660", "6.5600E-01", "0.6561012", "-1.58", "nan", "n/a"] {
        assert_fails(load(&file(stated)), "plaquette mismatch");
        let loaded =
            load_with(&file(stated), ReadOptions { skip_verification: true, ..Default::default() });
        assert_fails(loaded.unwrap().verify(), "links give 0.656");
    }
}

/// <https://github.com/LatticeQCD/SIMULATeQCD/issues/121>
#[test]
fn lime_files_with_their_quirks() {
    let links = Links::random(EXTENTS, 1);
    let data = ("ildg-binary-data", &payload(&links, [0, 1, 2, 3], 3, f64::to_be_bytes)[..]);
    let format = ("ildg-format", &b"\n<?xml?><ildgFormat a=\"><precision>64</precision><lx> 2 </lx><ly>4</ly><lz>6</lz><lt>4</lt>\0"[..]);
    let loaded =
        load(&lime(&[("unknown", b"abc"), format, data, ("ildg-data-lfn", b"name")])).unwrap();
    assert_eq!(loaded.checksum, Checksum::Absent);
    assert_close(observables(&loaded.field), links.observables(), 1e-14);

    assert_fails(
        load(&lime(&[("xlf-info", b" plaquette = 0.500000\n"), format, data])),
        "plaquette mismatch",
    );
    let wrong = ("scidac-checksum", &b"<suma>0x1f</suma><sumb>2</sumb>"[..]);
    assert_fails(load(&lime(&[format, data, wrong])), "states 0000001f 00000002");

    let bare = stored(&lime(&[data]));
    assert_fails(GaugeFile::open(&bare, None), "extents");
    assert_fails(GaugeFile::open(&bare, Lattice::new([4, 4, 6, 4]).ok()), "check the extents");
    assert_fails(load(&lime(&[format, data, data])), "more than one field");
    let loaded = GaugeFile::open(&bare, Lattice::new(EXTENTS).ok())
        .unwrap()
        .load::<f64>(&contexts()[0], &Default::default());
    assert_close(observables(&loaded.unwrap().field), links.observables(), 1e-14);
}

#[test]
fn a_lime_file_cut_before_its_checksum_fails_verification() {
    let links = Links::random(EXTENTS, 1);
    let bytes = written::<f64>(&links, Format::Ildg);
    let kind_at = bytes.windows(15).position(|kind| kind == b"scidac-checksum").unwrap();
    let cut = &bytes[..kind_at - 16];
    assert_fails(load(cut), "not their checksum");
    let loaded =
        load_with(cut, ReadOptions { skip_verification: true, ..Default::default() }).unwrap();
    assert!(loaded.checksum == Checksum::Missing && Links::of(&loaded.field).sites == links.sites);
}

#[test]
fn damage_is_called_what_it_is() {
    assert_fails(load(b"hi\n"), "not a gauge file");
    let lime = written::<f64>(&Links::random(EXTENTS, 1), Format::Ildg);
    let cause = format!("no LIME record begins at byte {}", lime.len());
    assert_fails(load(&[lime, vec![0; 8]].concat()), &cause);
    let lines = "DATATYPE = 4D_SU3_GAUGE_3x3\nPLAQUETTE =";
    assert_fails(load(&nersc(lines, &[0; 192 * 4 * 72])), "states no number");
}

#[test]
fn given_extents_must_be_those_of_the_order_that_a_file_is_in() {
    let links = Links::random(EXTENTS, 1);
    for bytes in [written::<f64>(&links, Format::OpenQcd), ddalphaamg(&links)] {
        let file = stored(&bytes);
        let load_as = |extents| {
            GaugeFile::open(&file, Lattice::new(extents).ok())?
                .load::<f64>(&contexts()[0], &Default::default())
        };
        assert!(Links::of(&load_as(EXTENTS).unwrap().field).sites == links.sites);
        assert_fails(load_as([6, 4, 2, 4]), "states 2x4x6x4, not the 6x4x2x4");
    }
}

#[test]
fn the_plaquette_tells_ddalphaamg_from_openqcd() {
    for extents in [EXTENTS, [4, 4, 4, 2], [3, 2, 5, 2]] {
        let links = Links::random(extents, 1);
        let mut bytes = ddalphaamg(&links);
        let loaded = load(&bytes).unwrap();
        assert!(
            loaded.format == Format::DdAlphaAmg && Links::of(&loaded.field).sites == links.sites
        );

        bytes[16..24].copy_from_slice(&2f64.to_le_bytes());
        assert_fails(load(&bytes), "plaquette");
        let options = ReadOptions {
            skip_verification: true,
            format: Some(Format::DdAlphaAmg),
            ..Default::default()
        };
        assert!(Links::of(&load_with(&bytes, options).unwrap().field).sites == links.sites);
    }
}

/// <https://github.com/paboyle/Grid/issues/376>
#[test]
fn links_of_another_group_are_a_size_error() {
    let su2 = vec![0; 192 * 4 * 4 * 16];
    assert_fails(
        load(&nersc("DATATYPE = 4D_SU3_GAUGE_3x3\nFLOATING_POINT = IEEE64BIG", &su2)),
        "size of 64-bit SU(3)",
    );
    assert_fails(load(&nersc("DATATYPE = 4D_SU2_GAUGE_2x2", &su2)), "only SU(3)");
    let format =
        b"<field>su3gauge</field><precision>64</precision><lx>2</lx><ly>4</ly><lz>6</lz><lt>4</lt>";
    assert_fails(load(&lime(&[("ildg-format", format), ("ildg-binary-data", &su2)])), "wrong size");
}

/// <https://github.com/LatticeQCD/SIMULATeQCD/issues/119>
#[test]
fn a_lack_of_memory_is_called_that() {
    let file = stored(&written::<f32>(&Links::random(EXTENTS, 1), Format::Ildg));
    for device in devices() {
        let context = open(device, |options| options.limits.memory_bytes = 10_000);
        assert_fails(GaugeField::<f32>::read(&context, &file), "out of memory");
    }
    let claims_terabytes =
        [20103, 256, 256, 256, 4096].into_iter().chain([0; 30]).flat_map(i32::to_le_bytes);
    assert_fails(GaugeFile::open(stored(&claims_terabytes.collect::<Vec<_>>()), None), "truncated");
}

/// <https://github.com/etmc/tmLQCD/pull/469>
#[test]
fn a_header_describes_the_links_beside_it() {
    let (links, changed) = (Links::random(EXTENTS, 1), Links::random(EXTENTS, 2));
    for format in [Format::Nersc, Format::Ildg, Format::OpenQcd] {
        let file = stored(&written::<f64>(&links, format));
        let mut field = GaugeField::<f64>::read(&contexts()[0], &file).unwrap();
        field.import(&changed.numbers(), Order::Lexicographic).unwrap();
        field.write(&file, format).unwrap();
        assert!(
            Links::of(&GaugeField::read(&contexts()[0], &file).unwrap()).sites == changed.sites
        );
    }
}

#[test]
fn an_open_file_stays_the_same_when_another_takes_its_name() {
    let (links, other) = (Links::random(EXTENTS, 1), Links::random(EXTENTS, 2));
    let path = stored(&written::<f64>(&links, Format::Npy));
    let file = GaugeFile::open(&path, None).unwrap();
    other
        .field::<f64>(&contexts()[0], Storage::Full, [0; 4])
        .unwrap()
        .write(&path, Format::Npy)
        .unwrap();
    assert!(
        Links::of(&file.load(&contexts()[0], &Default::default()).unwrap().field).sites
            == links.sites
    );
}

#[test]
fn a_npy_header_cannot_stall_its_parser() {
    assert_fails(load(b"\x93NUMPY\x02\0\xff\xff\xff\xff{'descr'"), "truncated");
    assert_fails(load(&[&b"\x93NUMPY\x01\0\x30\0"[..], &[b'['; 48]].concat()), "damaged");
}

#[test]
fn a_write_that_fails_leaves_the_old_file() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("links");
    fs::write(&path, "old").unwrap();
    let field = |links: Links| links.field::<f64>(&contexts()[0], Storage::Full, [0; 4]).unwrap();
    assert_fails(
        field(Links::random([3, 2, 2, 2], 1)).write(&path, Format::OpenQcd),
        "even extents",
    );
    assert_fails(field(Links::random(EXTENTS, 1)).write(&path, Format::Scidac), "not written");
    assert_fails(
        field(Links::random(EXTENTS, 1).scaled(|_, _| f64::NAN)).write(&path, Format::Nersc),
        "not finite",
    );
    assert_eq!(
        (fs::read_to_string(&path).unwrap(), fs::read_dir(&folder).unwrap().count()),
        ("old".into(), 1)
    );
}
