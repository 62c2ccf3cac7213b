//! Samples that are sorted by slice on their way to their bins.

use hepcl::Context;
use hepcl::histogram::kernels::DEQUEUE;
use hepcl::histogram::{
    Axis, Hist, Histogram, JointHistogram, MultiHistogram, Region, Samples, Storage, Sum,
};
use rand::RngExt;

use crate::common::{devices, open, random, restrict};
use crate::overridden;

const BINS: u32 = 90_001;
const LEN: usize = 300_007;

/// Every device, as it is and restricted: with room for one round and for many, and with stages
/// that hold several tiles and less than one.
fn queueing() -> Vec<Context> {
    let settings = [
        "bounds = [64, 1]\nqueue_bytes = 100_000_000",
        "bounds = [100, 1]\nqueue_bytes = 200_000\nitems_per_thread = 16",
    ];
    let pair = |device| {
        let contexts =
            [open(device, |options| options.limits.local_bytes = 48 << 10), open(device, restrict)];
        [0, 1].map(|i| {
            overridden(
                &contexts[i],
                &format!("max_slices = 1\nshared_bytes = 32768\n{}", settings[i]),
            )
        })
    };
    devices().iter().flat_map(pair).collect()
}

/// Even, sorted, half in one hot slot, and so few slots that their queues overflow.
fn spreads() -> [Vec<u32>; 4] {
    let mut random = random(1);
    let spreads: [fn(usize, u32) -> u32; 4] = [
        |_, any| any,
        |index, _| (index * BINS as usize / LEN) as u32,
        |index, any| if index % 2 == 0 { 77 } else { any },
        |_, any| any % 8 + any / 8 % 300 * 256,
    ];
    spreads.map(|spread| (0..LEN).map(|i| spread(i, random.random_range(0..BINS))).collect())
}

fn counted(bins: u32, samples: impl IntoIterator<Item = u32>) -> Vec<u64> {
    let mut counts = vec![0; bins as usize];
    samples.into_iter().for_each(|bin| counts[bin as usize] += 1);
    counts
}

fn axis(bins: u32) -> Axis {
    Axis::even(bins as usize, 0..bins).unwrap()
}

#[track_caller]
fn assert_queued(context: &Context) {
    let programs = context.programs_in_use();
    assert!(programs.iter().any(|program| program.values.kernel().name == DEQUEUE.name));
}

#[test]
#[ignore = "exhaustive; scripts/portability runs it"]
fn every_spread_is_counted_and_summed() {
    // Eighths, whose sums are exact in any order.
    let weights: Vec<_> = (0..LEN).map(|index| (index % 23) as f32 / 8.0 - 1.0).collect();
    let doubles: Vec<_> = weights.iter().map(|&weight| f64::from(weight)).collect();
    for (context, samples) in queueing().iter().flat_map(|c| spreads().map(|samples| (c, samples)))
    {
        let buffer = context.upload(&samples).unwrap();
        let mut plain = Histogram::new(context, axis(BINS)).unwrap();
        plain.fill(buffer.view(1..).unwrap()).unwrap();
        plain.fill(&samples[..1]).unwrap();
        assert!(plain.counts().unwrap().bins == counted(BINS, samples.iter().copied()));
        assert_queued(context);

        // Long integers fill local memory with far fewer bins.
        let bins = if context.target().capabilities.doubles { BINS } else { 5003 };
        let samples: Vec<_> = samples.iter().map(|sample| sample % bins).collect();
        let mut expected = vec![Sum::default(); bins as usize];
        for (&bin, weight) in samples.iter().zip(&doubles) {
            expected[bin as usize].weights += weight;
            expected[bin as usize].squares += weight * weight;
        }
        let context = &context.fork();
        let mut narrow = Histogram::weighted(context, axis(bins)).unwrap();
        narrow.fill_weighted(&samples, &weights).unwrap();
        assert!(narrow.sums().unwrap().bins == expected);
        assert!(narrow.counts().unwrap().bins == counted(bins, samples.iter().copied()));
        assert_queued(context);
        let mut wide = Histogram::weighted(context, axis(bins)).unwrap();
        wide.fill_weighted(&samples, &doubles).unwrap();
        assert!(wide.sums().unwrap().bins == expected);
    }
}

#[test]
#[ignore = "exhaustive; scripts/portability runs it"]
fn joint_histograms_and_regions_of_channels() {
    let [even, sorted, ..] = spreads();
    let [x, y] = [&even, &sorted].map(|all| Vec::from_iter(all.iter().map(|sample| sample % 301)));
    let region = Region { offset: 5, columns: 1001, rows: 97, stride: 3 * 1001 + 2 };
    let channel = |channel| {
        let rows = even[region.offset + channel..].chunks(region.stride).take(region.rows);
        counted(BINS, rows.flat_map(|row| row.iter().step_by(3).take(region.columns)).copied())
    };
    for context in &queueing() {
        let mut joint = JointHistogram::new(context, [axis(301), axis(301)]).unwrap();
        joint.fill([&x, &y]).unwrap();
        let expected = counted(301 * 301, x.iter().zip(&y).map(|(x, y)| 301 * x + y));
        assert!(joint.counts().unwrap().bins() == expected);
        assert_queued(context);

        let mut multi = MultiHistogram::new(context, 3, vec![axis(BINS); 2]).unwrap();
        multi.fill_region(&context.upload(&even).unwrap(), region).unwrap();
        let counts = multi.counts().unwrap();
        assert!(counts[0].bins == channel(0) && counts[1].bins == channel(1));
    }
}

#[test]
#[ignore = "exhaustive; scripts/portability runs it"]
fn means_with_a_mask() {
    let samples = Vec::from_iter(spreads()[2].iter().map(|sample| sample % 9001));
    let values = Vec::from_iter(samples.iter().map(|&bin| -(bin as i16)));
    let mask = Vec::from_iter(samples.iter().map(|bin| bin % 3 > 0));
    let expected =
        Vec::from_iter((0..9001).map(|bin| if bin % 3 > 0 { -f64::from(bin) } else { 0.0 }));
    for context in &queueing() {
        let mut hist = Hist::new(context, [axis(9001)], Storage::Means).unwrap();
        hist.fill(&Samples::of(&samples).values(&values).mask(&mask)).unwrap();
        assert!(hist.result().unwrap().values() == expected);
        assert_queued(context);
    }
}

/// The queues are the context's.
#[test]
fn threads_share_a_context() {
    let context = &queueing()[0];
    std::thread::scope(|scope| {
        for samples in spreads() {
            scope.spawn(move || {
                let mut histogram = Histogram::new(context, axis(BINS)).unwrap();
                (0..5).for_each(|_| histogram.fill(&samples).unwrap());
                assert!(histogram.counts().unwrap().bins == counted(BINS, samples.repeat(5)));
            });
        }
    });
}

#[test]
fn queues_keep_to_the_memory_that_is_free() {
    let [samples, ..] = spreads();
    let settings = "bounds = [64]
        force_blocks = 64
        max_slices = 1
        queue_bytes = 1_000_000_000
        shared_bytes = 32768";
    for device in devices() {
        let context = open(device, |options| {
            (options.limits.local_bytes, options.limits.memory_bytes) = (48 << 10, 5 << 19)
        });
        let context = &overridden(&context, settings);
        let mut histogram = Histogram::new(context, axis(BINS)).unwrap();
        histogram.fill(&context.upload(&samples).unwrap()).unwrap();
        assert!(histogram.counts().unwrap().bins == counted(BINS, samples.iter().copied()));
        assert_queued(context);
    }
}
