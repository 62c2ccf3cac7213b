//! Accumulation, views, regions, joint histograms and automatic ranges.

use hepcl::histogram::{
    Axis, Extent, Histogram, JointHistogram, MultiHistogram, Number, Region, Slot,
};
use hepcl::{Device, Input};
use proptest::prelude::*;
use rand::RngExt;

use crate::common::{all_contexts, contexts, devices, open, random, seeded};
use crate::oracle::{Oracle, count};

fn floats(len: usize, seed: u64) -> Vec<f32> {
    let mut random = random(seed);
    (0..len).map(|i| if i % 97 == 0 { f32::NAN } else { random.random_range(-0.2..1.2) }).collect()
}

#[test]
fn fills_of_any_type_accumulate_until_cleared() {
    for context in contexts() {
        let mut histogram = Histogram::new(context, Axis::even(2, 0..4).unwrap()).unwrap();
        histogram.fill(&[1u8, 3, 9]).unwrap();
        histogram.fill(&context.upload(&[1.5f32, -1.0]).unwrap()).unwrap();
        histogram.fill(&context.zeros::<i64>(0).unwrap()).unwrap();
        assert_eq!(histogram.slots().to_vec().unwrap(), [1, 2, 1, 1, 0]);
        for (clears, fills) in [(1, 1), (1, 2), (2, 0), (1, 1), (1, 0), (1, 3)] {
            (0..clears).for_each(|_| histogram.clear().unwrap());
            (0..fills).for_each(|_| histogram.fill(&[2u8]).unwrap());
            assert_eq!(histogram.slots().to_vec().unwrap(), [0, 0, fills, 0, 0]);
        }
    }
}

#[test]
fn host_slices_can_be_larger_than_the_device() {
    let (samples, oracle) = (floats(3_000_017, 1), Oracle::even(50, 0, 1));
    let region = Region { offset: 3, columns: 700_001, rows: 4, stride: 750_000 };
    let in_region =
        samples[3..].chunks(region.stride).take(4).flat_map(|row| &row[..region.columns]);
    let expected = oracle.counts(samples.iter().chain(in_region).copied());
    for device in devices() {
        let context = open(device, |options| options.limits.memory_bytes = 5 << 20);
        assert!(context.upload(&samples).is_err());
        let mut histogram = Histogram::new(&context, oracle.axis.clone()).unwrap();
        histogram.fill(&samples).unwrap();
        histogram.fill_region(&samples, region).unwrap();
        assert_eq!(histogram.counts().unwrap(), expected);
    }
}

proptest! {
    #![proptest_config(seeded(60))]

    #[test]
    fn regions_count_their_own_pixels_only(
        channels in prop::sample::select(vec![1usize, 3, 4]),
        (start, offset, padding) in (0..20usize, 0..40usize, 0..20usize),
        (rows, columns) in (0..12usize, 0..300usize),
    ) {
        let oracles = [Oracle::even(7, 0, 200), Oracle::range(&[3, 10, 250])];
        let oracles = &oracles[..channels.min(2)];
        let region = Region { offset, columns, rows, stride: columns * channels + padding };
        // The last row has no padding after it.
        let len = (offset + rows * region.stride).saturating_sub(padding);
        let samples: Vec<u8> = random(3).random_iter().take(start + len).collect();
        let channel = |(channel, oracle): (usize, &Oracle)| {
            let pixels = (0..rows * columns).map(|i| i / columns * region.stride + i % columns * channels);
            oracle.counts(pixels.map(|pixel| samples[start + offset + pixel + channel]))
        };
        let expected: Vec<_> = oracles.iter().enumerate().map(channel).collect();

        for context in all_contexts() {
            let buffer = context.upload(&samples).unwrap();
            for input in [Input::View(buffer.view(start..).unwrap()), Input::Slice(&samples[start..])] {
                let axes: Vec<_> = oracles.iter().map(|oracle| oracle.axis.clone()).collect();
                let mut histogram = MultiHistogram::new(context, channels, axes).unwrap();
                histogram.fill_region(input, region).unwrap();
                prop_assert_eq!(&histogram.counts().unwrap(), &expected);
            }
        }
    }
}

#[test]
fn joint_histograms_count_each_combination_of_slots() {
    let len = 70_001;
    let variables = [1, 2, 3].map(|seed| floats(len + 3, seed));
    for (bins, starts) in [(5, [0, 0, 0]), (300, [0, 1, 3])] {
        let oracles =
            [Oracle::even(bins, 0, 1), Oracle::range(&[0.0, 0.1, 0.9]), Oracle::even(bins, 0, 2)];
        let mut expected = vec![0; (bins + 3) * 5 * (bins + 3)];
        for i in 0..len {
            let [x, y, z] = [0, 1, 2].map(|v| oracles[v].slot(variables[v][starts[v] + i]));
            expected[(x * 5 + y) * (bins + 3) + z] += 1;
        }
        for context in all_contexts() {
            let buffers = variables.each_ref().map(|values| context.upload(values).unwrap());
            let axes = oracles.each_ref().map(|oracle| oracle.axis.clone());
            let mut histogram = JointHistogram::new(context, axes).unwrap();
            histogram
                .fill([0, 1, 2].map(|v| buffers[v].view(starts[v]..starts[v] + len).unwrap()))
                .unwrap();

            let counts = histogram.counts().unwrap();
            assert!(counts.slots() == expected);
            let entry = counts.get([Slot::Bin(4), Slot::Bin(1), Slot::Bin(2)]);
            assert_eq!(entry, Some(expected[(5 * 5 + 2) * (bins + 3) + 3]));
            assert_eq!(entry, Some(counts.bins()[(4 * 2 + 1) * bins + 2]));
            assert_eq!(counts.get([Slot::Nan, Slot::Bin(2), Slot::Underflow]), None);
        }
    }
}

#[test]
fn automatic_ranges_span_the_finite_samples() {
    let host = open(&Device::host(), |_| {});
    let cases: [(&[f64], _, _); 3] = [
        (&[2.0, f64::NAN, -4.0, f64::INFINITY], [-4.0, -1.0, 2.0], [1, 1]),
        (&[3.0, 3.0], [2.5, 3.0, 3.5], [0, 2]),
        (&[f64::NAN], [0.0, 0.5, 1.0], [0, 0]),
    ];
    for (samples, edges, bins) in cases {
        let axis = Axis::spanning(2, &Extent::of(&host, samples).unwrap()).unwrap();
        assert_eq!(axis.edges().collect::<Vec<_>>(), edges.map(Number::Real));
        assert_eq!(count(&host, &axis, samples).bins, bins);
    }
    let mut extent = Extent::of(&host, &[u64::MAX]).unwrap();
    assert_eq!(count(&host, &Axis::spanning(3, &extent).unwrap(), &[u64::MAX]).bins, [0, 1, 0]);
    extent.include(&host, &[0.5f32]).unwrap();
    assert_eq!(extent.bounds(), Some((0.5.into(), u64::MAX.into())));
}

/// The host shares these among its threads by rows or by columns, and gathers short rows.
#[test]
fn large_regions_of_any_shape() {
    const CHANNELS: usize = 2;
    let samples: Vec<u8> = random(7).random_iter().take(1 << 20).collect();
    let oracle = Oracle::even(7, 10, 250);
    for (columns, rows) in [(1, 150_001), (43, 5003), (129, 2003), (100_003, 3), (400_009, 1)] {
        let region = Region { offset: 5, columns, rows, stride: CHANNELS * columns + 3 };
        let firsts = (0..rows * columns).map(|pixel| {
            region.offset + pixel / columns * region.stride + pixel % columns * CHANNELS
        });
        let expected =
            [0, 1].map(|channel| oracle.counts(firsts.clone().map(|at| samples[at + channel])));
        for context in all_contexts() {
            let axes = vec![oracle.axis.clone(); CHANNELS];
            let mut histogram = MultiHistogram::new(context, CHANNELS, axes).unwrap();
            histogram.fill_region(&samples, region).unwrap();
            assert_eq!(histogram.counts().unwrap(), expected, "{region:?}");
        }
    }
}
