//! Faults that users of other histogram libraries have reported.

use half::{bf16, f16};
use hepcl::histogram::{Axis, Histogram, JointHistogram, Region, Sample, Slot};

use crate::common::{all_contexts, assert_fails, contexts};
use crate::oracle::count;

#[track_caller]
fn assert_bins<T: Sample>(
    samples: &[T],
    axis: hepcl::Result<Axis>,
    expected: impl Fn(usize) -> u64,
) {
    let axis = axis.unwrap();
    for context in contexts() {
        let bins = count(context, &axis, samples).bins;
        let wrong = bins.iter().enumerate().find(|&(bin, &count)| count != expected(bin));
        assert_eq!((bins.len(), wrong), (axis.bins(), None), "on {}", context.device());
    }
}

fn once_in(bins: &[usize]) -> impl Fn(usize) -> u64 {
    |bin| bins.contains(&bin).into()
}

/// <https://github.com/NVIDIA/cub/issues/489>
#[test]
fn integer_bin_widths_are_not_truncated() {
    let samples = [2, 6, 7, 2, 3, 0, 2, 2, 6, 999];
    assert_bins(&samples, Axis::even(7, 0..12), |bin| [1, 5, 0, 2, 1, 0, 0][bin]);
}

/// <https://github.com/NVIDIA/cccl/issues/10977>
#[test]
fn negative_bytes_are_counted() {
    assert_bins(&[-60i8, -1, 10, 63], Axis::even(4, -60..64), |_| 1);
    assert_bins(&[-60i8, -1, 10, 63], Axis::with_edges(&[-60, -29, 2, 33, 64]), |_| 1);
}

/// <https://github.com/NVIDIA/cccl/issues/10976>
#[test]
fn there_can_be_more_bins_than_the_sample_type_can_count() {
    assert_bins(
        &[-32768i16, 0, 32767],
        Axis::even(65536, -32768..32768),
        once_in(&[0, 32768, 65535]),
    );
    assert_bins(&[0.25, 0.875].map(bf16::from_f32), Axis::even(1000, 0..1), once_in(&[250, 875]));
    assert_bins(&[0.25, 0.875].map(f16::from_f32), Axis::even(5000, 0..1), once_in(&[1250, 4375]));
}

/// <https://github.com/cupy/cupy/issues/7698>
#[test]
fn sample_times_bins_can_pass_31_bits() {
    assert_bins(&Vec::from_iter(0..65536), Axis::even(65536, 0..65536), |_| 1);
}

/// <https://github.com/NVIDIA/cccl/issues/9559>
#[test]
fn groups_times_bins_can_pass_32_bits() {
    let axis = Axis::even(14_234_160, 0..14_234_160);
    assert_bins(&Vec::from_iter(0..822_702), axis, |bin| (bin < 822_702).into());
}

/// <https://github.com/NVIDIA/cccl/issues/912>
#[test]
fn tens_of_millions_of_bins_need_no_copy_per_group() {
    let bins = 28_854_312;
    let samples = Vec::from_iter(0..bins as i32);
    for device in crate::common::devices() {
        // Room for the counts and the samples, and little else.
        let context =
            crate::common::open(device, |options| options.limits.memory_bytes = 480 << 20);
        let counts = count(&context, &Axis::even(bins, 0..bins).unwrap(), &samples);
        assert!(counts.bins.iter().all(|&count| count == 1));
    }
}

/// <https://github.com/cupy/cupy/pull/10262>
#[test]
#[ignore = "exhaustive; scripts/portability runs it"]
fn a_count_can_pass_32_bits() {
    let samples = vec![7u8; (1 << 32) + 5];
    for context in all_contexts() {
        let mut histogram = Histogram::new(context, Axis::even(256, 0..256).unwrap()).unwrap();
        match context.target().limits.allocation_bytes > samples.len() as u64 && !context.is_host()
        {
            true => histogram.fill(&context.upload(&samples).unwrap()).unwrap(),
            false => histogram.fill(&samples).unwrap(),
        }
        assert_eq!(histogram.counts().unwrap().bins[7], 4_294_967_301);
    }
}

/// <https://github.com/pytorch/pytorch/issues/96613>
#[test]
fn a_count_can_pass_24_bits() {
    assert_bins(&vec![0.5f32; (1 << 24) + 3], Axis::even(2, 0..2), |bin| [16_777_219, 0][bin]);
}

/// <https://github.com/scikit-hep/boost-histogram/issues/752>
#[test]
fn whole_numbers_on_an_edge_fall_above_it() {
    assert_bins(&[56.0f64, 58.0, 60.0], Axis::even(100, 0..200), once_in(&[28, 29, 30]));
    assert_bins(&[56.0f32, 58.0, 60.0], Axis::even(100, 0..200), once_in(&[28, 29, 30]));
    assert_bins(&[56, 58, 60], Axis::even(100, 0..200), once_in(&[28, 29, 30]));
    assert_bins(&[41.0f32], Axis::even(2, 0..82), once_in(&[1]));
}

/// <https://github.com/opencv/opencv_contrib/issues/3473>
#[test]
fn a_region_can_start_at_any_byte() {
    for (left, stride) in [(1, 128), (5, 128), (1, 129), (5, 129)] {
        let image: Vec<_> = (0..128 * stride).map(|index| (index % stride) as u8).collect();
        for context in contexts() {
            let mut histogram = Histogram::new(context, Axis::even(256, 0..256).unwrap()).unwrap();
            let region = Region { offset: left, columns: 10, rows: 10, stride };
            histogram.fill_region(&context.upload(&image).unwrap(), region).unwrap();
            let expected = (0..256).map(|bin| 10 * u64::from((left..left + 10).contains(&bin)));
            assert_eq!(histogram.counts().unwrap().bins, Vec::from_iter(expected));
        }
    }
}

/// <https://github.com/pytorch/pytorch/pull/196280>; the `constant` benchmark cases time it.
#[test]
fn one_bin_can_take_every_sample() {
    assert_bins(&vec![3; 1 << 20], Axis::even(256, 0..256), |bin| u64::from(bin == 3) << 20);
}

/// <https://github.com/astrofrog/fast-histogram/issues/63>
#[test]
fn edges_are_rounded_to_the_samples_precision() {
    assert_bins(&[1.0], Axis::even(10, 0.9..1.1), once_in(&[5]));
    assert_bins(&[0.3f64, 0.7], Axis::even(10, 0..1), once_in(&[3, 7]));
    assert_bins(&[0.3f32, 0.7], Axis::even(10, 0..1), once_in(&[3, 7]));
    assert_bins(&[7f32.next_down()], Axis::even(10, 0..7), once_in(&[9]));
}

/// <https://github.com/astrofrog/fast-histogram/pull/55>
#[test]
fn a_sample_on_every_top_edge_overflows() {
    for context in contexts() {
        let axes = [2, 3, 4].map(|bins| Axis::even(bins, 0..1).unwrap());
        let mut histogram = JointHistogram::new(context, axes).unwrap();
        histogram.fill([&[1.0f32]; 3]).unwrap();
        let counts = histogram.counts().unwrap();
        assert_eq!((counts.get([Slot::Overflow; 3]), counts.bins()), (Some(1), vec![0; 24]));
    }
}

/// <https://github.com/pytorch/pytorch/issues/139360>
#[test]
fn bounds_are_not_narrowed_to_the_sample_type() {
    let (low, high) = (176, 8);
    assert_fails(Axis::even(4, low..high), "from 176 to 8");
}
