//! Results add, scale, and go to and from UHI's JSON.

use hepcl::histogram::{Axis, Contents, Filled, Hist, Samples, Slot, Storage, Sum};

use crate::common::{assert_fails, contexts};

fn filled(storage: Storage, axis: Axis, x: &[f64]) -> Filled {
    let mut hist = Hist::new(&contexts()[0], [axis], storage).unwrap();
    let samples = match storage {
        Storage::Counts => Samples::of(x),
        Storage::Weights => Samples::of(x).weights(x),
        Storage::Means => Samples::of(x).values(x),
        Storage::WeightedMeans => Samples::of(x).weights(x).values(x),
    };
    hist.fill(&samples).unwrap();
    hist.result().unwrap()
}

fn axis() -> Axis {
    Axis::even(2, 0..8).unwrap()
}

#[test]
fn scaled_counts_keep_their_variances() {
    let counts = filled(Storage::Counts, axis(), &[1.0, 2.0, 5.0, 9.0]);
    let mut scaled = counts.clone();
    scaled.scale(3.0);
    assert_eq!([scaled.values(), scaled.variances()], [[6.0, 3.0], [18.0, 9.0]]);
    let mut sum = counts.clone();
    sum.add(&scaled).unwrap();
    scaled.add(&counts).unwrap();
    let Contents::Sums(sums) = sum.contents() else { panic!() };
    assert_eq!(sums[sum.index(&[Slot::Overflow]).unwrap()], Sum { weights: 4.0, squares: 10.0 });
    assert_eq!(sum, scaled);

    let mut means = filled(Storage::Means, Axis::even(1, 0..8).unwrap(), &[1.0, 2.0, 6.0]);
    means.scale(3.0);
    assert_eq!([means.values(), means.variances()], [[9.0], [21.0]]);
}

#[test]
fn only_the_same_bins_add() {
    let with = |axis| filled(Storage::Counts, axis, &[1.0]);
    let mut sum = with(axis().with_name("pt"));
    sum.add(&with(Axis::with_edges(&[0.0, 4.0, 8.0]).unwrap())).unwrap();
    assert_fails(sum.add(&with(Axis::even(2, 0..9).unwrap())), "different bins on axis 0");
    assert_fails(sum.add(&with(Axis::boolean())), "different bins");
    assert_fails(sum.add(&with(axis().closed())), "closed in only one");
    assert_fails(sum.add(&with(axis().with_name("eta"))), "`pt` in one histogram, and `eta`");
    assert_fails(sum.add(&filled(Storage::Means, axis(), &[1.0])), "`mean` to `int`");
    assert_eq!(sum.values(), [2.0, 0.0]);
}

#[test]
fn uhi_keeps_every_axis_and_storage() {
    let axes = [
        Axis::even(2, u64::MAX - 99_999..u64::MAX),
        Ok(axis().closed().with_name("x").with_label("\"p\" [GeV]")),
        Axis::log(3, 0.3..300.0),
        Axis::with_edges(&[f64::NEG_INFINITY, 0.1, 4.0, f64::INFINITY]),
        Axis::categories(&[5, -1, i64::MIN]),
        Axis::labels(["ee", "µµ"]),
        Ok(Axis::boolean()),
    ];
    for axis in axes.map(Result::unwrap) {
        for storage in [Storage::Counts, Storage::Weights, Storage::Means, Storage::WeightedMeans] {
            let own = filled(storage, axis.clone(), &[-1.0, 0.5, 1.0, 1.0, 5.0, 6.0, 512.0]);
            let back = Filled::from_uhi(&own.to_uhi().unwrap()).unwrap();
            let numbers = |filled: &Filled| {
                [filled.values(), filled.variances()].map(|all| format!("{all:.12?}"))
            };
            assert_eq!(numbers(&back), numbers(&own), "{axis:?} {storage:?}");
            assert!(
                back.axes()[0].edges().eq(axis.edges()) && back.axes()[0].label() == axis.label()
            );
            assert_eq!(back.axes()[0].is_logarithmic(), axis.is_logarithmic());
            back.clone().add(&own).unwrap();
        }
    }
}

#[test]
fn nan_counts_as_overflow_in_uhi() {
    let json = filled(Storage::Counts, axis(), &[9.0, f64::NAN, f64::NAN]).to_uhi().unwrap();
    assert!(json.contains(r#""values":[0,0,0,3]"#) && json.contains(r#""nan":2.0"#), "{json}");
    let json = filled(Storage::Weights, axis(), &[f64::NEG_INFINITY, f64::NAN]).to_uhi().unwrap();
    assert!(json.contains("[-1e999,0.0,0.0,NaN]"), "{json}");
    assert_eq!(Filled::from_uhi(&json).unwrap().contents().value(0), f64::NEG_INFINITY);
}

#[test]
fn other_writers_files() {
    let axis = r#"{"type": "regular", "lower": 0, "upper": 2.0, "bins": 2, "underflow": false, "overflow": true, "circular": false}"#;
    let document = |axis: &str, storage: &str| {
        format!(
            r#"{{"uhi_schema": 1, "axes": [{axis}, {{"type": "boolean"}}], "storage": {{{storage}}}}}"#
        )
    };
    let read = |storage| Filled::from_uhi(&document(axis, storage));
    let dense = read(r#""type": "double", "values": [[0, 1.5], [0, 0], [4, 0]]"#).unwrap();
    assert_eq!(
        *dense.contents(),
        Contents::Reals(vec![0.0, 0.0, 0.0, 1.5, 0.0, 0.0, 4.0, 0.0, 0.0, 0.0])
    );
    assert_eq!(
        read(r#""type": "double", "index": [[0, 2], [1, 0]], "values": [1.5, 4]"#).unwrap(),
        dense
    );
    assert_eq!(read(r#""type": "mean""#).unwrap().values(), [0.0; 4]);
    let named = format!("\u{feff}{{\"a\": {}}}\r\n", document(axis, r#""type": "int""#));
    assert!(Filled::all_from_uhi(&named).unwrap().contains_key("a"));

    assert_fails(Filled::from_uhi(&named), "uhi_schema");
    assert_fails(read(r#""type": "int", "values": [[0, 1], [0, 0]]"#), "`values` of shape [3, 2]");
    assert_fails(
        read(r#""type": "int", "values": [[0, -1], [0, 0], [0, 0]]"#),
        "-1, which is no count",
    );
    assert_fails(read(r#""type": "weighted", "values": [[0, 1], [0, 0], [0, 0]]"#), "`variances`");
    assert_fails(read(r#""type": "int", "index": [[3], [0]], "values": [1]"#), "`index`");
    assert_fails(read(r#""type": "atomic""#), "no storage `atomic`");
    for (old, new, cause) in [
        (r#""circular": false"#, r#""circular": true"#, "circular"),
        (": 2,", ": 99999999,", "number of bins"),
    ] {
        assert_fails(
            Filled::from_uhi(&document(&axis.replace(old, new), r#""type": "int""#)),
            cause,
        );
    }
}
