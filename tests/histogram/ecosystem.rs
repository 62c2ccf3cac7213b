//! Every axis and storage against boost-histogram, through files that `hist` opens.

use hepcl::histogram::{Axis, Filled, Hist, Samples, Storage};
use rand::RngExt;
use serde_json::json;

use crate::common::{contexts, python, random};

const STORAGES: [Storage; 4] =
    [Storage::Counts, Storage::Weights, Storage::Means, Storage::WeightedMeans];

/// `ecosystem.py` states the same axes.
#[test]
fn boost_histogram_agrees_and_hist_opens_our_files() {
    let (folder, mut random) = (tempfile::tempdir().unwrap(), random(1));
    let mut column =
        |low: f64, high| Vec::from_iter((0..5000).map(|_| random.random_range(low..high)));
    let (x, weights, values) = (column(-1.0, 12.0), column(-0.2, 2.0), column(80.0, 100.0));
    let n = Vec::from_iter(column(-2.0, 7.0).into_iter().map(|n| n.floor() as i32));
    let [flag, mask] =
        [(); 2].map(|()| Vec::from_iter(column(0.0, 1.0).into_iter().map(|u| u < 0.7)));
    let columns =
        json!({"x": x, "n": n, "flag": flag, "mask": mask, "weights": weights, "values": values});
    std::fs::write(folder.path().join("columns"), columns.to_string()).unwrap();

    let axes = [
        ("even", Axis::even(7, 0..10), "x"),
        ("log", Axis::log(6, 0.1..10.0), "x"),
        ("edges", Axis::with_edges(&[f64::NEG_INFINITY, 0.5, 3.0, f64::INFINITY]), "x"),
        ("integers", Axis::integers(-1..5), "n"),
        ("categories", Axis::categories(&[4, -1, 2]), "n"),
        ("labels", Axis::labels(["ee", "emu", "mumu"]), "n"),
        ("boolean", Ok(Axis::boolean()), "flag"),
    ]
    .map(|(name, axis, column)| (axis.unwrap().with_name(name), column));
    let mut all = vec![];
    for chosen in [&[0][..], &[1], &[2], &[3], &[4], &[5], &[6], &[0, 4, 6]] {
        for storage in STORAGES {
            let mut samples =
                chosen.iter().fold(Samples::default().mask(&mask), |samples, &axis| {
                    match axes[axis].1 {
                        "x" => samples.and(&x),
                        "n" => samples.and(&n),
                        _ => samples.and(&flag),
                    }
                });
            if matches!(storage, Storage::Weights | Storage::WeightedMeans) {
                samples = samples.weights(&weights);
            }
            if matches!(storage, Storage::Means | Storage::WeightedMeans) {
                samples = samples.values(&values);
            }
            // Devices take the joint case, as each case is a program to compile.
            for context in &contexts()[..if chosen.len() > 1 { contexts().len() } else { 1 }] {
                let mut hist = Hist::new(
                    context,
                    Vec::from_iter(chosen.iter().map(|&axis| axes[axis].0.clone())),
                    storage,
                )
                .unwrap();
                hist.fill(&samples).unwrap();
                let path = folder.path().join(format!("{}.json", all.len()));
                all.push_mut((hist.result().unwrap(), path.clone())).0.write(&path).unwrap();
            }
        }
    }

    let script = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/histogram/ecosystem.py");
    let output = python().arg(script).arg(folder.path()).output().unwrap();
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    for (own, path) in all {
        let other = Filled::read(path.with_extension("boost")).unwrap();
        let numbers = |filled: &Filled| [filled.values(), filled.variances()].concat();
        let is_close =
            |(a, b): (f64, f64)| (a - b).abs() <= 1e-10 * a.abs() || a.is_nan() && b.is_nan();
        assert!(numbers(&own).into_iter().zip(numbers(&other)).all(is_close), "{own:?} {other:?}");
        assert_eq!(own.values().len(), other.values().len());
    }
}
