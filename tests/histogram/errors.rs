//! Bad input is refused with its cause, and leaves a histogram as it was.

use hepcl::histogram::{
    Axis, Hist, Histogram, JointHistogram, MAX_BINS, MultiHistogram, Region, Samples, Storage,
};

use crate::common::{assert_fails, contexts};

#[test]
fn bad_axes() {
    assert_fails(Axis::even(0, 0..1), "not 0");
    assert_fails(Axis::even(MAX_BINS + 1, 0..1), "1 to 100000000");
    assert_fails(Axis::even(usize::MAX, 0..1), "1 to 100000000");
    assert_fails(Axis::even(3, 1.0..1.0), "must rise");
    assert_fails(Axis::even(3, 2.5..1.0), "from 2.5 to 1");
    assert_fails(Axis::even(3, 0.0..f64::INFINITY), "finite");
    assert_fails(Axis::even(3, f32::NAN..1.0), "finite");
    assert_fails(Axis::with_edges(&[1]), "two edges");
    assert_fails(Axis::with_edges(&[1, 1]), "must rise");
    assert_fails(Axis::with_edges(&[0, 5, 3]), "edge 2 (3) is below edge 1 (5)");
    assert_fails(Axis::with_edges(&[0.0, f64::NAN]), "NaN");
    assert_fails(Axis::with_edges(&[f64::INFINITY; 2]), "must rise");
    assert_fails(Axis::log(3, 0.0..1.0), "positive range");
    assert_fails(Axis::log(3, 2.0..1.0), "must rise");
    assert_fails(Axis::integers(4..4), "must rise");
    assert_fails(Axis::integers(i64::MIN..i64::MAX), "1 to 100000000");
    assert_fails(Axis::categories(&[11, 13, 11]), "`11` is given twice");
    assert_fails(Axis::labels([""; 0]), "not 0");
}

#[test]
fn bad_shapes() {
    let (context, axis) = (&contexts()[0], |bins| Axis::even(bins, 0..1).unwrap());
    assert_fails(MultiHistogram::new(context, 0, []), "1 to 8 channels");
    assert_fails(MultiHistogram::new(context, 2, []), "not 0");
    assert_fails(MultiHistogram::new(context, 1, [axis(1), axis(1)]), "not 2");
    assert_fails(JointHistogram::new(context, [axis(1)]), "2 or 3 axes");
    assert_fails(JointHistogram::new(context, [MAX_BINS; 3].map(axis)), "number of bins");
    assert_fails(Hist::new(context, [], Storage::Counts), "1 to 8 axes, not 0");
    assert_fails(Hist::new(context, [1; 9].map(axis), Storage::Counts), "not 9");
    assert_fails(
        Hist::new(context, [1, 1, 1, 1, 1, 1, 1, 1 << 20].map(axis), Storage::Counts),
        "flow bins",
    );
    assert_fails(
        Hist::with_variations(context, [axis(1)], Storage::Means, Axis::boolean()),
        "with weights",
    );
    assert_fails(Hist::with_variations(context, [axis(1)], Storage::Weights, axis(2)), "labels");
}

#[test]
fn bad_fills_add_nothing() {
    let axis = || Axis::even(4, 0..4).unwrap();
    let samples = [1u8; 20];
    for (context, other) in contexts().iter().zip(contexts().iter().cycle().skip(1)) {
        let mut histogram = Histogram::new(context, axis()).unwrap();
        histogram.fill(&samples).unwrap();
        let region = Region { offset: 0, columns: 5, rows: 4, stride: 5 };
        let bad = [
            (Region { stride: 4, ..region }, "shorter than a row"),
            (Region { offset: 1, ..region }, "ends at sample 21"),
            (Region { rows: usize::MAX, stride: usize::MAX, ..region }, "only 20"),
        ];
        for (region, cause) in bad {
            assert_fails(histogram.fill_region(&samples, region), cause);
        }
        assert_fails(histogram.fill(&other.upload(&samples).unwrap()), "another context");
        assert_eq!(histogram.counts().unwrap().bins, [0, 20, 0, 0]);

        assert_fails(
            MultiHistogram::new(context, 3, [axis()]).unwrap().fill(&samples),
            "whole pixels",
        );
        let mut joint = JointHistogram::weighted(context, [axis(), axis()]).unwrap();
        assert_fails(joint.fill_weighted([&samples[..2], &samples[..3]], &[1.0; 2]), "another 3");
        assert_fails(joint.fill_weighted([&samples; 2], &[1.0; 2]), "2 weights");

        let mut hist = Hist::new(context, [axis()], Storage::Means).unwrap();
        let (whole, foreign) =
            (|| Samples::of(&samples).values(&samples), other.upload(&samples).unwrap());
        for (bad, cause) in [
            (Samples::default(), "1 columns of samples, not 0"),
            (Samples::of(&samples), "1 columns of values, not 0"),
            (whole().weights(&samples), "0 columns of weights, not 1"),
            (whole().mask(&[true; 19]), "19 in the mask"),
            (whole().mask(&[1.0; 20]), "not floats"),
            (whole().mask(&foreign), "another context"),
        ] {
            assert_fails(hist.fill(&bad), cause);
        }
        assert_eq!(hist.counts().unwrap().values(), [0.0; 4]);
    }
}
