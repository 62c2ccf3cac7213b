//! The parameter sets and shapes of rocPRIM 3.3.0's histogram tests.

use half::{bf16, f16};
use hepcl::histogram::{Histogram, MultiHistogram, Region, Sample};
use hepcl::registry::Profile;
use num_traits::AsPrimitive;
use rand::RngExt;

use crate::common::{contexts, random};
use crate::oracle::Oracle;

/// Rows, columns, and samples of padding after each row.
#[rustfmt::skip]
const SHAPES: [(usize, usize, usize); 17] = [
    (0, 0, 0), (1, 0, 0), (0, 1, 0), (1, 1, 0), (1, 53, 0), (1, 5096, 0), (1, 34567, 0),
    (1, 260924, 0), (2, 1, 0), (10, 10, 11), (111, 111, 111), (128, 1289, 0), (12, 1000, 24),
    (123, 3000, 121), (1024, 512, 0), (2345, 49, 2), (17867, 41, 13),
];
const SEEDS: [u64; 3] = [0, 1997132004, 0x5eed];

/// Block size and items per thread.
type Config = Option<(u32, u32)>;

fn check<T: Sample>(channels: usize, oracles: &[Oracle], config: Config)
where
    f64: AsPrimitive<T>,
{
    let contexts: Vec<_> = contexts().iter().map(hepcl::Context::fork).collect();
    if let Some((threads, items)) = config {
        let profile = Profile::new().with("histogram_fill", "max_threads", threads);
        let profile = profile.with("histogram_fill", "items_per_thread", items);
        contexts.iter().for_each(|context| context.set_overrides(profile.clone()).unwrap());
    }
    let axes: Vec<_> = oracles.iter().map(|oracle| oracle.axis.clone()).collect();
    let open = |context| {
        let multi = MultiHistogram::new(context, channels, axes.clone()).unwrap();
        (context, multi, Histogram::new(context, axes[0].clone()).unwrap())
    };
    let mut histograms: Vec<_> = contexts.iter().map(open).collect();
    let (low, high) = (oracles[0].edges().next().unwrap(), oracles[0].edges().last().unwrap());
    let margin = (high - low) / 10.0;

    for (seed, (rows, columns, padding)) in
        SEEDS.into_iter().flat_map(|s| SHAPES.map(|shape| (s, shape)))
    {
        let (mut random, stride) = (random(seed), columns * channels + padding);
        let sample = |_| random.random_range(low - margin..high + margin).as_();
        let samples: Vec<T> = (0..rows * stride).map(sample).collect();
        let channel = |(channel, oracle): (usize, &Oracle)| {
            let pixels =
                (0..rows).flat_map(|row| (0..columns).map(move |x| row * stride + x * channels));
            oracle.counts(pixels.map(|pixel| samples[pixel + channel]))
        };
        let expected: Vec<_> = oracles.iter().enumerate().map(channel).collect();

        let region = Region { offset: 0, columns, rows, stride };
        for (context, multi, single) in &mut histograms {
            let buffer = context.upload(&samples).unwrap();
            multi.clear().unwrap();
            if rows == 1 { multi.fill(&buffer) } else { multi.fill_region(&buffer, region) }
                .unwrap();
            assert!(multi.counts().unwrap() == expected, "{region:?} on {}", context.device());
            if channels == 1 {
                single.clear().unwrap();
                if rows == 1 { single.fill(&buffer) } else { single.fill_region(&buffer, region) }
                    .unwrap();
                assert!(
                    single.counts().unwrap() == expected[0],
                    "{region:?} on {}",
                    context.device()
                );
            }
        }
    }
}

/// Each further channel covers less of the range, in bins of the same width.
fn even<T: Sample>(
    (channels, active): (usize, i64),
    bins: i64,
    (low, high): (i64, i64),
    config: Config,
) where
    f64: AsPrimitive<T>,
{
    let (span, width) = (high - low, (high - low) / bins);
    let channel = |k: i64| {
        let start = low + k * span / 9;
        let trimmed = (high - k * span / 7 - start) / width;
        match k {
            0 => Oracle::even(bins as usize, low, high),
            _ => Oracle::even(trimmed as usize, start, start + trimmed * width),
        }
    };
    check::<T>(channels, &(0..active).map(channel).collect::<Vec<_>>(), config);
}

/// Each further channel has one more bin.
fn range<T: Sample>(
    (channels, active): (usize, usize),
    bins: usize,
    first: i64,
    widths: [i64; 2],
    config: Config,
) where
    f64: AsPrimitive<T>,
{
    let mut random = random(bins as u64);
    let mut channel = |k| {
        let next = |edge: &i64| Some(edge + random.random_range(widths[0]..=widths[1]));
        Oracle::range(
            &std::iter::successors(Some(first), next).take(bins + k + 1).collect::<Vec<_>>(),
        )
    };
    check::<T>(channels, &(0..active).map(&mut channel).collect::<Vec<_>>(), config);
}

#[test]
#[ignore = "exhaustive; scripts/portability runs it"]
fn even_bins() {
    even::<i32>((1, 1), 10, (0, 10), None);
    even::<i32>((1, 1), 128, (0, 256), Some((128, 5)));
    even::<i32>((1, 1), 123, (100, 5635), None);
    even::<f32>((1, 1), 10, (0, 10), None);
    even::<f16>((1, 1), 10, (0, 10), None);
    even::<bf16>((1, 1), 10, (0, 10), None);
    even::<i8>((1, 1), 10, (0, 10), None);
    even::<u32>((1, 1), 12345, (10, 12355), None);
    even::<u16>((1, 1), 65536, (0, 65536), None);
    even::<u8>((1, 1), 10, (20, 240), None);
    even::<u8>((1, 1), 256, (0, 256), None);
    even::<f64>((1, 1), 10, (0, 1000), None);
    even::<f64>((1, 1), 55, (-123, 123), Some((128, 5)));
}

#[test]
#[ignore = "exhaustive; scripts/portability runs it"]
fn even_bins_of_several_channels() {
    even::<i32>((4, 3), 2000, (0, 2000), None);
    even::<i32>((2, 1), 10, (0, 10), Some((192, 1)));
    even::<i32>((3, 3), 128, (0, 256), None);
    even::<i32>((3, 2), 123, (100, 5635), None);
    even::<u16>((4, 4), 65536, (0, 65536), None);
    even::<u8>((3, 1), 10, (20, 240), None);
    even::<u8>((2, 2), 256, (0, 256), None);
    even::<f64>((4, 2), 10, (0, 1000), None);
    even::<f64>((4, 3), 55, (-123, 123), Some((192, 1)));
}

#[test]
#[ignore = "exhaustive; scripts/portability runs it"]
fn given_edges() {
    range::<i32>((1, 1), 10, 0, [1, 10], None);
    range::<u8>((1, 1), 5, 10, [10, 20], None);
    range::<u8>((1, 1), 256, 0, [1, 1], Some((256, 2)));
    range::<u32>((1, 1), 10000, 0, [1, 100], Some((256, 2)));
    range::<u16>((1, 1), 65536, 0, [1, 1], None);
    range::<f32>((1, 1), 456, -100, [1, 123], None);
    range::<f64>((1, 1), 3, 10000, [1000, 1000], None);
}

#[test]
#[ignore = "exhaustive; scripts/portability runs it"]
fn given_edges_of_several_channels() {
    range::<i32>((4, 3), 10, 0, [1, 10], None);
    range::<i32>((3, 2), 10, 0, [1, 10], None);
    range::<u8>((2, 2), 5, 10, [10, 20], None);
    range::<u8>((3, 2), 256, 0, [1, 1], Some((256, 7)));
    range::<u16>((4, 4), 65536, 0, [1, 1], None);
    range::<f32>((4, 2), 456, -100, [1, 123], Some((256, 7)));
    range::<f64>((3, 1), 3, 10000, [1000, 1000], None);
}
