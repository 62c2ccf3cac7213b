//! Means and variances against rational arithmetic.

use hepcl::Context;
use hepcl::histogram::{Axis, Contents, Filled, Hist, Mean, Sample, Samples, Storage};
use num_rational::BigRational;
use num_traits::ToPrimitive;
use rand::RngExt;

use crate::common::{contexts, random};
use crate::summing;

const BINS: usize = 4;

fn means(filled: &Filled) -> &[Mean] {
    let (Contents::Means(means) | Contents::WeightedMeans(means)) = filled.contents() else {
        panic!()
    };
    &means[1..=BINS]
}

fn fill<V: Sample, W: Sample>(
    context: &Context,
    bins: &[u8],
    values: &[V],
    weights: Option<&[W]>,
) -> Filled {
    let storage = if weights.is_some() { Storage::WeightedMeans } else { Storage::Means };
    let mut hist = Hist::new(context, [Axis::integers(0..BINS as i64).unwrap()], storage).unwrap();
    hist.fill(&weights.into_iter().fold(Samples::of(bins).values(values), Samples::weights))
        .unwrap();
    hist.result().unwrap()
}

/// Each bin has its own offset, up to `farthest` times the spread. Sums of plain squares would lose every digit.
fn check<V: Sample, W: Sample>(
    contexts: &[Context],
    farthest: f64,
    value: fn(f64) -> V,
    weight: Option<fn(f64) -> W>,
) {
    let mut random = random(1);
    let bins = Vec::from_iter((0..3000).map(|_| random.random_range(0..BINS as u8)));
    let offsets = [0.0, farthest, -farthest / 7.0, 1e3];
    let values =
        Vec::from_iter(bins.iter().map(|&bin| {
            value(30.0 * (offsets[usize::from(bin)] + random.random_range(-1.0..1.0)))
        }));
    let weights = weight
        .map(|weight| Vec::from_iter(bins.iter().map(|_| weight(random.random_range(-1.0..9.0)))));

    let exact = |value: f64| BigRational::from_float(value).unwrap();
    let expected = (0..BINS as u8).map(|bin| {
        let own = (0..bins.len()).filter(|&i| bins[i] == bin);
        let weight = |i: usize| exact(weights.as_ref().map_or(1.0, |weights| weights[i].widened()));
        let [w, wv, wvv] = [0, 1, 2].map(|power| {
            own.clone()
                .map(|i| weight(i) * exact(values[i].widened()).pow(power))
                .sum::<BigRational>()
        });
        let freedom = &w - own.map(|i| weight(i).pow(2)).sum::<BigRational>() / &w;
        [&wv / &w, (wvv - &wv * &wv / &w) / freedom].map(|number| number.to_f64().unwrap())
    });
    let expected = Vec::from_iter(expected);
    for context in contexts {
        let part = |range: std::ops::Range<usize>| {
            fill(
                context,
                &bins[range.clone()],
                &values[range.clone()],
                weights.as_ref().map(|all| &all[range]),
            )
        };
        let mut joined = part(0..1001);
        joined.add(&part(1001..bins.len())).unwrap();
        for filled in [part(0..bins.len()), joined] {
            for (found, [mean, variance]) in means(&filled).iter().zip(&expected) {
                let is_close = (found.mean() - mean).abs() <= 4e-16 * (mean.abs() + 30.0)
                    && (found.variance() / variance - 1.0).abs()
                        <= 1e-12 + 1e-29 * farthest * farthest;
                assert!(
                    is_close,
                    "{found:?} with {} should have {mean} and {variance} on {}",
                    found.variance(),
                    context.device()
                );
            }
        }
    }
}

#[test]
fn variances_keep_their_digits_far_from_zero() {
    check::<f64, f64>(contexts(), 1e10, |value| value, None);
    check::<f64, f64>(contexts(), 1e10, |value| value, Some(|weight| weight));
}

#[test]
#[ignore = "exhaustive; scripts/portability runs it"]
fn every_type_in_every_way_of_summing() {
    let contexts = &summing();
    check::<f64, f64>(
        contexts,
        1e10,
        |value| value,
        Some(|weight| weight * 1e-30f64.powf(weight.fract())),
    );
    check::<f32, f32>(contexts, 1e5, |value| value as f32, None);
    check::<f32, f32>(contexts, 1e5, |value| value as f32, Some(|weight| weight as f32));
    check::<i64, i8>(contexts, 1e10, |value| value as i64, Some(|weight| (weight * 3.0) as i8));
    check::<i32, half::f16>(contexts, 1e7, |value| value as i32, Some(half::f16::from_f64));
}

fn check_special_values(context: &Context) {
    let bins = [0, 0, 0, 1, 1, 2, 2, 3, 3];
    let values = [0.1, 0.1, 0.1, 0.0, 4.0, f64::NAN, 1.0, 1.0, 2.0];
    let filled =
        fill(context, &bins, &values, Some(&[0.3, 0.7, 1.9, 3.0, 1.0, 1.0, 1.0, 1.0, -1.0]));
    let [equal, with_zero, spoilt, cancelled] = means(&filled).try_into().unwrap();
    assert_eq!((equal.mean(), equal.variance()), (0.1, 0.0));
    assert_eq!((with_zero.mean(), with_zero.variance(), with_zero.sum().weights), (1.0, 8.0, 4.0));
    assert!(spoilt.mean().is_nan() && spoilt.sum().weights == 2.0 && cancelled.mean().is_nan());
    assert_eq!(filled.contents().value(0), 0.0);
}

#[test]
fn equal_values_zeros_and_nan() {
    contexts().iter().for_each(check_special_values);
}

#[test]
#[ignore = "exhaustive; scripts/portability runs it"]
fn special_values_in_every_way_of_summing() {
    summing().iter().for_each(check_special_values);
}

#[test]
fn a_projection_passes_over_weights_that_cancel_on_the_way() {
    let axes = [Axis::integers(0..3).unwrap(), Axis::boolean()];
    let mut hist = Hist::new(&contexts()[0], axes, Storage::WeightedMeans).unwrap();
    hist.fill(
        &Samples::of(&[0, 1, 2]).and(&[true; 3]).weights(&[0.1, -0.1, 0.1]).values(&[1, 2, 3]),
    )
    .unwrap();
    let filled = hist.result().unwrap();
    assert_eq!(filled.project(1).unwrap().values(), [0.0, 2.0]);
    // No bin has two samples.
    assert!(filled.variances().iter().all(|variance| variance.is_nan()));
}

/// In bin 0 the weights cancel; in bin 1 the mean is 0 too; in bin 2 the variance's divisor is 0.
#[test]
fn bins_whose_weights_cancel_keep_their_sums() {
    let bins = [0, 0, 1, 1, 1, 2, 2, 2, 0, 1, 2];
    let weights = [1, -1, 1, 1, -2, 2, 2, -1, 4, 4, 4];
    let values = [1, 3, 1, 3, 2, 1, 2, 5, 7, 7, 7];
    let part = |range: std::ops::Range<usize>| {
        fill(&contexts()[0], &bins[range.clone()], &values[range.clone()], Some(&weights[range]))
    };
    let (cancelled, whole) = (part(0..8), part(0..11));
    assert_eq!(whole.values(), [6.5, 7.0, 29.0 / 7.0, 0.0]);
    for mut sum in [Filled::from_uhi(&cancelled.to_uhi().unwrap()).unwrap(), cancelled] {
        sum.add(&part(8..11)).unwrap();
        assert_eq!(
            (sum.values(), &sum.variances()[..3]),
            (whole.values(), &whole.variances()[..3])
        );
    }
}
