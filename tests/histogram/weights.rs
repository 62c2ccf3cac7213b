//! Sums of weights against exact sums.

use hepcl::histogram::{
    Axis, Contents, Hist, Histogram, JointHistogram, Samples, Slot, Storage, Sum, Weight,
};
use num_rational::BigRational;
use num_traits::{Signed, ToPrimitive};
use rand::RngExt;

use crate::common::{devices, open, random};
use crate::{overridden, summing};

#[track_caller]
fn assert_close(sum: f64, terms: impl Iterator<Item = BigRational> + Clone) {
    let exact = terms.clone().sum::<BigRational>().to_f64().unwrap();
    let magnitude = terms.map(|term| term.abs()).sum::<BigRational>().to_f64().unwrap();
    assert!((sum - exact).abs() <= 1e-12 * magnitude, "{sum:e} should be {exact:e}");
}

/// Each bin's weights have their own scale, so that no bin can hide behind another.
fn check_scales<W: Weight>(largest_power: i32, narrow: fn(f64) -> W) {
    const USED: usize = 12;
    let mut random = random(1);
    let bins: Vec<u32> = (0..1203).map(|_| random.random_range(0..USED as u32)).collect();
    let mut weight = |&bin: &u32| {
        let power = largest_power - (2 * largest_power + 20) * bin as i32 / (USED as i32 - 1);
        narrow(random.random_range(-1.0..1.0) * 2f64.powi(power - random.random_range(0..9)))
    };
    let weights: Vec<W> = bins.iter().map(&mut weight).collect();

    // Few bins fit local memory, more take slices of it, and very many are counted outside it.
    for (context, total) in
        summing().iter().flat_map(|c| [USED, 700, 120_000].map(|total| (c, total)))
    {
        let mut histogram =
            Histogram::weighted(context, Axis::even(total, 0..total).unwrap()).unwrap();
        histogram.fill_weighted(&bins[..500], &weights[..500]).unwrap();
        let rest = context.upload(&weights).unwrap();
        histogram.fill_weighted(&bins[500..], rest.view(500..).unwrap()).unwrap();

        let (counts, sums) = (histogram.counts().unwrap().bins, histogram.sums().unwrap().bins);
        for bin in 0..USED {
            let own = bins.iter().zip(&weights).filter(|pair| *pair.0 as usize == bin);
            let own =
                own.map(|(_, &weight)| BigRational::from_float::<f64>(weight.into()).unwrap());
            assert_eq!(counts[bin], own.clone().count() as u64);
            assert_close(sums[bin].weights, own.clone());
            assert_close(sums[bin].squares, own.map(|weight| &weight * &weight));
        }
        assert!(sums[USED..].iter().all(|&sum| sum == Sum::default()));
    }
}

#[test]
fn single_precision_weights_of_every_scale() {
    check_scales(120, |weight| weight as f32);
}

#[test]
#[ignore = "exhaustive; scripts/portability runs it"]
fn double_precision_weights_of_every_scale() {
    check_scales(470, |weight| weight);
}

/// The least weights fall outside a cell's window, and the greatest carry most.
#[test]
#[ignore = "exhaustive; scripts/portability runs it"]
fn equal_weights_below_the_greatest_keep_their_digits() {
    const EACH: usize = 9000;
    let exact = |value: f64| BigRational::from_float(value).unwrap();
    let tops = [1.99999, -3e-110, 7e150]
        .map(|top| (top, false))
        .into_iter()
        .chain([(2f64.next_down(), true), (-3e-110, true)]);
    for (context, (top, is_sorted)) in
        summing().iter().flat_map(|c| tops.clone().map(move |top| (c, top)))
    {
        let each: Vec<f64> = (0..24).map(|bin| top * (-0.05f64).powi(bin)).chain([0.0]).collect();
        let bin = |i| if is_sorted { (i + 1) / EACH } else { i } % each.len();
        let bins: Vec<u8> = (0..EACH * each.len()).map(|i| bin(i) as u8).collect();
        let weights: Vec<_> = bins.iter().map(|&bin| each[usize::from(bin)]).collect();
        let axis = Axis::even(each.len(), 0..each.len()).unwrap();
        let mut histogram = Histogram::weighted(context, axis).unwrap();
        histogram.fill_weighted(&bins, &weights).unwrap();
        for (sum, &weight) in histogram.sums().unwrap().bins.iter().zip(&each) {
            let total = exact(weight) * exact(EACH as f64);
            assert_close(sum.squares, [&total * exact(weight)].into_iter());
            assert_close(sum.weights, [total].into_iter());
        }
    }
}

#[test]
fn the_error_does_not_grow_with_the_number_of_samples() {
    let (len, fills) = (1 << 20, 8);
    for context in &summing() {
        let samples = context.upload(&vec![0.5f32; len]).unwrap();
        let weights = context.upload(&vec![0.1f64; len]).unwrap();
        let mut histogram = Histogram::weighted(context, Axis::even(1, 0..1).unwrap()).unwrap();
        (0..fills).for_each(|_| histogram.fill_weighted(&samples, &weights).unwrap());
        // Multiplying by a power of two is exact. A plain sum would be off by 1e-10.
        let (sum, count) = (histogram.sums().unwrap().bins[0], (len * fills) as f64);
        assert!((sum.weights / (0.1 * count) - 1.0).abs() < 1e-12, "{sum:?}");
        assert!((sum.squares / (0.1 * 0.1 * count) - 1.0).abs() < 1e-12, "{sum:?}");
    }
}

#[test]
fn weights_that_are_not_finite_stay_in_their_bins() {
    let weights = [2.0, f32::INFINITY, 1.0, f32::INFINITY, f32::NEG_INFINITY, f32::NAN, -3.0];
    for context in &summing() {
        let mut histogram = Histogram::weighted(context, Axis::even(4, 0..4).unwrap()).unwrap();
        histogram.fill_weighted(&[0u32, 1, 1, 2, 2, 3, 9], &weights).unwrap();
        let sums = histogram.sums().unwrap();
        let pairs: Vec<_> = sums.bins.iter().map(|sum| (sum.weights, sum.squares)).collect();
        assert_eq!(format!("{pairs:?}"), "[(2.0, 4.0), (inf, inf), (NaN, inf), (NaN, NaN)]");
        assert_eq!(sums.overflow, Sum { weights: -3.0, squares: 9.0 });
        histogram.clear().unwrap();
        assert_eq!(histogram.sums().unwrap().bins, [Sum::default(); 4]);
    }
}

#[test]
#[ignore = "exhaustive; scripts/portability runs it"]
fn joint_histograms_take_weights() {
    let (x, y): (Vec<u8>, Vec<u8>) = (0..1000).map(|i| ((i % 2) as u8, (i % 5 / 4) as u8)).unzip();
    for context in &summing() {
        let axes = [0, 1].map(|_| Axis::even(2, 0..2).unwrap());
        let mut histogram = JointHistogram::weighted(context, axes).unwrap();
        histogram.fill_weighted([&x, &y], &[0.5f32; 1000]).unwrap();
        let expected =
            [400.0, 100.0, 400.0, 100.0].map(|n| Sum { weights: n / 2.0, squares: n / 4.0 });
        assert_eq!(histogram.sums().unwrap().bins(), expected);
    }
}

/// At this size the hot slots alone could take every word.
#[test]
#[ignore = "exhaustive; scripts/portability runs it"]
fn hot_slots_leave_room_in_a_small_local_memory() {
    let samples: Vec<u16> = (0..9000).collect();
    for device in devices() {
        let context = open(device, |options| options.limits.local_bytes = 16 << 10);
        let context = overridden(&context, "bounds = [64]\nshared_bytes = 16384");
        let mut histogram =
            Histogram::weighted(&context, Axis::even(9000, 0..9000).unwrap()).unwrap();
        histogram.fill_weighted(&samples, &[3f32; 9000]).unwrap();
        assert!(histogram.sums().unwrap().bins == [Sum { weights: 3.0, squares: 9.0 }; 9000]);
    }
}

/// Whole numbers whose sum goes back and forth across the ends of a window's words.
#[test]
fn carries_and_borrows_reach_the_top() {
    let mut random = random(2);
    let mut weight = |_| {
        random.random_range(-0xff_ffff..=0xff_ffff) as f32
            * (1 << random.random_range(0..20)) as f32
    };
    let weights = Vec::from_iter((0..100_000).map(&mut weight));
    let bins = Vec::from_iter((0..weights.len() as u32).map(|index| index % 3));
    let exact = |bin, power| {
        weights.iter().skip(bin).step_by(3).map(|&weight| (weight as i128).pow(power)).sum::<i128>()
            as f64
    };
    for context in &summing() {
        let mut histogram = Histogram::weighted(context, Axis::even(3, 0..3).unwrap()).unwrap();
        histogram.fill_weighted(&bins, &weights).unwrap();
        for (bin, sum) in histogram.sums().unwrap().bins.into_iter().enumerate() {
            assert_eq!(sum.weights, exact(bin, 1));
            assert!((sum.squares / exact(bin, 2) - 1.0).abs() < 1e-12);
        }
    }
}

fn check_variations(context: &hepcl::Context, bins: u32) {
    let x = Vec::from_iter((0..3001).map(|index| index * 7 % bins.min(13)));
    let nominal = Vec::from_iter((0..x.len()).map(|index| (index % 9) as f32 - 2.0));
    let varied =
        Vec::from_iter((0..6).map(|k| Vec::from_iter(nominal.iter().map(|w| w * k as f32 / 4.0))));
    let (doubles, mask) = (
        Vec::from_iter(nominal.iter().map(|&w| -f64::from(w))),
        Vec::from_iter(x.iter().map(|x| x % 5 > 0)),
    );
    let (axis, variations) =
        (Axis::integers(0..bins.into()).unwrap(), Axis::labels("abcdefg".chars()).unwrap());
    let mut hist = Hist::with_variations(context, [axis], Storage::Weights, variations).unwrap();
    hist.fill(&varied.iter().fold(Samples::of(&x).mask(&mask), Samples::weights).weights(&doubles))
        .unwrap();

    let (filled, counts) = (hist.result().unwrap(), hist.counts().unwrap().values());
    let Contents::Sums(sums) = filled.contents() else { panic!() };
    for bin in 0..13.min(bins) {
        let own = (0..x.len()).filter(|&i| x[i] == bin && mask[i]).map(|i| f64::from(nominal[i]));
        assert_eq!(counts[bin as usize], own.clone().count() as f64);
        for (k, factor) in [0.0, 0.25, 0.5, 0.75, 1.0, 1.25, -1.0].into_iter().enumerate() {
            let [weights, squares] =
                [1, 2].map(|power| own.clone().map(|w| (factor * w).powi(power)).sum());
            let index = filled.index(&[Slot::Bin(bin as usize), Slot::Bin(k)]).unwrap();
            assert_eq!(sums[index], Sum { weights, squares });
        }
    }
}

#[test]
fn several_weights_fill_at_once() {
    crate::common::contexts().iter().for_each(|context| check_variations(context, 10));
}

#[test]
#[ignore = "exhaustive; scripts/portability runs it"]
fn several_weights_in_every_way_of_summing() {
    summing().iter().for_each(|context| {
        [10, 500, 30_000].into_iter().for_each(|bins| check_variations(context, bins))
    });
}
