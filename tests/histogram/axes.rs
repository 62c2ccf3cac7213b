//! Every kind of axis, each with its own sample type.

use half::f16;
use hepcl::Context;
use hepcl::histogram::{Axis, Binned, Contents, Hist, Sample, Samples, Slot, Storage};
use num_rational::BigRational;
use proptest::prelude::*;
use rand::RngExt;

use crate::common::{all_contexts, contexts, random, seeded};
use crate::oracle::{count, rational};

fn binned<const N: usize>(bins: [u64; N], [underflow, overflow, nan]: [u64; 3]) -> Binned<u64> {
    Binned { bins: bins.into(), underflow, overflow, nan }
}

#[test]
fn logarithmic_edges_meet_at_powers_of_ten() {
    let edges = |axis: Axis| Vec::from_iter(axis.edges().map(|edge| edge.to_f64()));
    assert_eq!(edges(Axis::log(6, 1e-3..1e3).unwrap()), [1e-3, 0.01, 0.1, 1.0, 10.0, 100.0, 1e3]);
    assert_eq!(edges(Axis::log(3, 0.3..300.0).unwrap()), [0.3, 3.0, 30.0, 300.0]);
    assert_eq!(edges(Axis::log(2, 1e-300..1e300).unwrap())[1], 1.0);
    assert_eq!(Axis::log(30_000, 1..1000).unwrap().edge(20_000).to_f64(), 100.0);
}

proptest! {
    #![proptest_config(seeded(30))]

    /// An edge to the power of `bins` is rational.
    #[test]
    fn logarithmic_edges_are_the_nearest_doubles(bins in 1..12i32, low in 1e-9..1e3, ratio in 1.001..1e9) {
        let axis = Axis::log(bins as usize, low..low * ratio).unwrap();
        let [start, end] = [low, low * ratio].map(|bound: f64| rational(bound.into()));
        for (index, edge) in (0..).zip(axis.edges().map(|edge| edge.to_f64())) {
            let exact = |value| BigRational::from_float(value).unwrap();
            let [below, above] = [edge.next_down(), edge.next_up()].map(|next| ((exact(edge) + exact(next)) / exact(2.0)).pow(bins));
            prop_assert!((below..=above).contains(&(start.pow(bins - index) * end.pow(index))));
        }
    }

    #[test]
    fn categories_take_only_their_own_values(values in prop::collection::hash_set(prop_oneof![-9..9i64, any::<i64>()], 1..12)) {
        let mut values = Vec::from_iter(values);
        values.sort_by_key(|value| value.reverse_bits());
        check_categories(&contexts()[0], &values, |value| value as i8);
        check_categories(&contexts()[0], &values, |value| value as u32);
        check_categories(&contexts()[0], &values, |value| value as u64);
        check_categories(&contexts()[0], &values, |value| value);
        check_categories(&contexts()[0], &values, |value| f16::from_f32(value as f32));
        check_categories(&contexts()[0], &values, |value| value as f32);
        check_categories(&contexts()[0], &values, |value| value as f64 / 2.0);
    }
}

fn check_categories<T: Sample>(context: &Context, values: &[i64], convert: fn(i64) -> T) {
    let near = values.iter().flat_map(|value| [-1, 0, 0, 1].map(|step| value.wrapping_add(step)));
    let samples = Vec::from_iter(near.map(convert));
    let equals = |sample: T, value: i64| match sample.into() {
        hepcl::histogram::Number::Whole(whole) => whole == value.into(),
        _ => sample.widened().fract() == 0.0 && sample.widened() as i128 == value.into(),
    };
    let bins = Vec::from_iter(
        values
            .iter()
            .map(|&value| samples.iter().filter(|&&own| equals(own, value)).count() as u64),
    );
    let overflow = samples.len() as u64 - bins.iter().sum::<u64>();
    assert_eq!(
        count(context, &Axis::categories(values).unwrap(), &samples),
        Binned { bins, underflow: 0, overflow, nan: 0 }
    );
}

#[test]
#[ignore = "exhaustive; scripts/portability runs it"]
fn categories_on_every_device() {
    for context in all_contexts() {
        for values in
            [&[3, 1, 2, 0][..], &[2212, -11, 0, 13, 1_000_020_040, 16_777_217, i64::MAX, -128]]
        {
            check_categories(context, values, |value| value as i8);
            check_categories(context, values, |value| value);
            check_categories(context, values, |value| value as f32);
            check_categories(context, values, |value| value as f64);
        }
    }
}

#[test]
fn infinite_edges_take_every_number() {
    let axis = Axis::with_edges(&[f64::NEG_INFINITY, 0.0, 1e300, f64::INFINITY]).unwrap();
    let samples = [f32::NEG_INFINITY, f32::MIN, -0.0, f32::MAX, f32::INFINITY, f32::NAN];
    for context in contexts() {
        assert_eq!(count(context, &axis, &samples), binned([2, 2, 0], [0, 1, 1]));
        assert_eq!(count(context, &axis.clone().closed(), &samples), binned([2, 2, 1], [0, 0, 1]));
    }
    let host = &contexts()[0];
    assert_eq!(count(host, &axis, &samples.map(f64::from)), binned([2, 2, 0], [0, 1, 1]));
    assert_eq!(count(host, &axis, &[i64::MIN, 0, i64::MAX]), binned([1, 2, 0], [0; 3]));
    let whole = Axis::with_edges(&[f64::NEG_INFINITY, f64::INFINITY]).unwrap();
    assert_eq!(count(host, &whole, &samples), binned([4], [0, 1, 1]));
}

#[test]
fn every_sample_but_zero_is_true() {
    let samples = [0.0, -0.0, 5e-324, -3.0, f64::NAN];
    assert_eq!(count(&contexts()[0], &Axis::boolean(), &samples), binned([2, 3], [0; 3]));
}

#[test]
fn five_axes_of_five_types_with_a_mask() {
    const LEN: usize = 20_011;
    let mut random = random(1);
    let pt = Vec::from_iter((0..LEN).map(|_| random.random_range(0.5..2000.0f32)));
    let eta = Vec::from_iter((0..LEN).map(|_| random.random_range(-3.0..3.0f64)));
    let jets = Vec::from_iter((0..LEN).map(|_| random.random_range(0..5u16)));
    let id = Vec::from_iter((0..LEN).map(|_| random.random_range(10..14i32)));
    let [tag, mask] = [(); 2].map(|()| Vec::from_iter((0..LEN).map(|_| random.random::<bool>())));
    let axes = [
        Axis::log(3, 1..1000),
        Axis::even(4, -2..2),
        Axis::integers(1..4),
        Axis::categories(&[13, 11]),
        Ok(Axis::boolean()),
    ]
    .map(Result::unwrap);
    let slot = |bin: f64, bins: f64| match bin {
        ..0.0 => Slot::Underflow,
        _ if bin >= bins => Slot::Overflow,
        _ => Slot::Bin(bin as usize),
    };
    for context in all_contexts() {
        let mut hist = Hist::new(context, axes.clone(), Storage::Counts).unwrap();
        // Some columns are on the device, where only one start suits vectors.
        let (on_device, half) = (context.upload(&eta).unwrap(), LEN / 8 * 4 + 1);
        for part in [0..half, half..LEN] {
            let samples = Samples::of(&pt[part.clone()]).and(on_device.view(part.clone()).unwrap());
            let samples =
                samples.and(&jets[part.clone()]).and(&id[part.clone()]).and(&tag[part.clone()]);
            hist.fill(&samples.mask(&mask[part])).unwrap();
        }
        let filled = hist.result().unwrap();
        let mut expected = vec![0; 6 * 7 * 6 * 3 * 2];
        for i in (0..LEN).filter(|&i| mask[i]) {
            let category =
                [13, 11].iter().position(|&own| own == id[i]).map_or(Slot::Overflow, Slot::Bin);
            let slots = [
                slot(f64::from(pt[i]).log10(), 3.0),
                slot(eta[i] + 2.0, 4.0),
                slot(f64::from(jets[i]) - 1.0, 3.0),
                category,
                Slot::Bin(tag[i].into()),
            ];
            expected[filled.index(&slots).unwrap()] += 1;
        }
        assert!(*filled.contents() == Contents::Counts(expected), "{}", context.device());
    }
}
