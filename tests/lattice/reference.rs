//! Real files with published answers, and an independent reader, from `HEPCL_REFERENCE_DATA`.

use std::path::Path;

use hepcl::lattice::gauge::file::{GaugeFile, ReadOptions};
use hepcl::lattice::{GaugeField, Real, Storage};

use crate::common::{assert_fails, contexts, python, reference as data};
use crate::fields::halves_plaquette;
use crate::files::{EXTENTS, ddalphaamg, stored, writable, written};
use crate::links::{Links, assert_close, contexts_for, observables};

fn links(name: &str) -> Links {
    Links::of(&GaugeField::read(&contexts()[0], data(&format!("gauge/{name}"))).unwrap())
}

fn check_row<T: Real>(path: &Path, row: &[&str], tolerance: f64) {
    let expected = [8, 9, 10, 11, 12].map(|column| row[column].parse().unwrap());
    let (file, checksum) =
        (GaugeFile::open(path, None).unwrap(), row[row.len() - 2].to_lowercase());
    for context in contexts_for::<T>() {
        let options =
            ReadOptions { skip_verification: checksum == "mismatch", ..Default::default() };
        let loaded = file.load::<T>(context, &options).unwrap();
        assert!(row[1].starts_with(&loaded.format.to_string()));
        assert_eq!(
            (loaded.field.lattice().to_string(), loaded.checksum.to_string()),
            (row[2..6].join("x"), checksum.clone())
        );
        assert_close(observables(&loaded.field), expected, tolerance);

        let is_su3 = loaded.field.link_summary().unwrap().su3_deviation < 1e-3;
        match file.load::<T>(context, &ReadOptions { storage: Storage::TwoRows, ..options }) {
            Ok(compressed) => assert_close(
                observables(&compressed.field),
                expected,
                if file.bits() == 64 { tolerance } else { 2e-7 },
            ),
            Err(error) => {
                assert!(!is_su3 && error.to_string().contains("need full storage"), "{error}")
            }
        }
    }
}

#[test]
#[ignore = "needs HEPCL_REFERENCE_DATA"]
fn every_file_gives_its_answers() {
    let table = data("gauge/expected.csv");
    let text = std::fs::read_to_string(&table).unwrap();
    assert!(text.lines().count() > 14);
    // The columns used are before and after the quoted ones.
    for row in text.lines().skip(1).map(|line| line.split(',').collect::<Vec<_>>()) {
        check_row::<f64>(&table.with_file_name(row[0]), &row, 1e-13);
        check_row::<f32>(&table.with_file_name(row[0]), &row, 2e-7);
    }
}

/// <https://github.com/LatticeQCD/SIMULATeQCD/issues/138>
#[test]
#[ignore = "needs HEPCL_REFERENCE_DATA"]
fn a_wrong_milc_checksum_is_refused_by_default() {
    let path = data("gauge/milc_badsum_4x4x4x8");
    assert_fails(GaugeField::<f32>::read(&contexts()[0], path), "links give 72d77a0a 19447b24");
}

#[test]
#[ignore = "needs HEPCL_REFERENCE_DATA"]
fn halves_of_a_real_field_measure_the_whole() {
    let links = links("generated_openqcd_periodic_4x6x8x10");
    for context in contexts_for::<f64>() {
        assert_close([halves_plaquette(context, &links)], [0.577250027304465], 1e-13);
    }
}

#[test]
#[ignore = "needs HEPCL_REFERENCE_DATA"]
fn staggered_phases_negate_the_plaquette_or_are_refused() {
    let links = links("milc_be_4x4x4x8");
    let staggered = links.scaled(|at, mu| (-1f64).powi(at[..mu].iter().sum::<usize>() as i32));
    for context in contexts_for::<f64>() {
        let field = staggered.field::<f64>(context, Storage::Full, [0; 4]).unwrap();
        assert_close([field.plaquette().unwrap().mean], [-0.569055724369011], 1e-13);
        assert_fails(
            staggered.field::<f32>(context, Storage::TwoRows, [0; 4]),
            "need full storage",
        );
    }
}

/// Prints the checksum's state, the header's plaquette less the measured one, and the observables.
const READER: &str = "
import sys, pathlib, numpy as np, gauge_reference as g
for path in map(pathlib.Path, sys.argv[1:]):
    is_array = path.read_bytes()[1:6] == b'NUMPY'
    file = g.Config('npy', 0, np.moveaxis(np.load(path), 4, 0).astype(complex)) if is_array else g.read(path)
    found = g.observables(file.links)
    miss = max((abs(value - found[name]) for name, value in file.stored.items()), default=0)
    print(g.checksum_status(file), miss, *list(found.values())[1:])
";

#[test]
#[ignore = "needs HEPCL_REFERENCE_DATA"]
fn an_independent_reader_agrees_with_what_is_written() {
    let tools = data("tools");
    let links = Links::random(EXTENTS, 1);
    let files = writable()
        .flat_map(|format| [written::<f64>(&links, format), written::<f32>(&links, format)]);
    let files: Vec<_> = files.chain([ddalphaamg(&links)]).map(|bytes| stored(&bytes)).collect();
    let mut reader = python();
    reader.args(["-c", READER]).args(files.iter().map(|file| file.path())).env("PYTHONPATH", tools);
    let output = reader.output().unwrap();
    let text = String::from_utf8(output.stdout).unwrap();
    assert_eq!(text.lines().count(), files.len(), "{}", String::from_utf8_lossy(&output.stderr));

    for (line, file) in text.lines().zip(&files) {
        let loaded = GaugeFile::open(file, None)
            .unwrap()
            .load::<f64>(&contexts()[0], &Default::default())
            .unwrap();
        let words: Vec<_> = line.split(' ').collect();
        let [miss, found @ ..] =
            [1, 2, 3, 4, 5, 6].map(|index| words[index].parse::<f64>().unwrap());
        assert!(words[0] == loaded.checksum.to_string() && miss < 1e-14, "{line}");
        assert_close(found, observables(&loaded.field), 1e-14);
        assert_close(found, links.observables(), 1e-7);
    }
}
