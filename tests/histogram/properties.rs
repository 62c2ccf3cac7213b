//! Random axes of every scale, with samples on and beside their edges.

use half::{bf16, f16};
use hepcl::histogram::{Axis, Extent, Number, Sample};
use num_traits::AsPrimitive;
use proptest::prelude::*;
use rand::RngExt;

use crate::common::{all_contexts, random, seeded};
use crate::oracle::{Oracle, count, rational};
use crate::with_the_other;

fn number(integer_bits: u32) -> impl Strategy<Value = Number> + Clone {
    let scaled = |(mantissa, power): (f64, i32)| Number::Real(mantissa * 2f64.powi(power));
    prop_oneof![
        4 => (-300..300).prop_map(Number::from),
        4 => (-3000..3000).prop_map(|tenths| Number::Real(f64::from(tenths) / 10.0)),
        4 => (-1i128 << (integer_bits - 1)..=1 << integer_bits).prop_map(Number::from),
        2 => (-1.0..1.0, -160..140).prop_map(scaled),
        1 => (0..1u64 << 60).prop_map(|bits| Number::Real(f64::from_bits(bits >> (bits % 60)))),
        1 => (-1.0..1.0, 1000..1024).prop_map(scaled),
    ]
}

#[derive(Debug)]
enum Edges {
    Even(usize, Number, Number),
    Given(Vec<Number>),
}

fn axes(bits: u32) -> impl Strategy<Value = (Edges, bool)> {
    let sorted = move |len| {
        prop::collection::vec(number(bits), len).prop_filter_map("all equal", |mut edges| {
            edges.sort_by_key(|&edge| rational(edge));
            (rational(edges[0]) < rational(edges[edges.len() - 1])).then_some(edges)
        })
    };
    let narrow = (1..40usize, number(bits), 1..2000u64).prop_map(|(bins, low, steps)| match low {
        Number::Whole(whole) => Edges::Even(bins, low, Number::Whole(whole + i128::from(steps))),
        Number::Real(real) => Edges::Even(
            bins,
            real.abs().into(),
            f64::from_bits(real.abs().to_bits() + steps.pow(3)).into(),
        ),
    });
    let even =
        (1..300usize, sorted(2..3)).prop_map(|(bins, ends)| Edges::Even(bins, ends[0], ends[1]));
    (prop_oneof![3 => even, 1 => narrow, 2 => sorted(2..40).prop_map(Edges::Given)], any::<bool>())
}

/// Every edge, its neighbours in the type, the type's extremes, and random bits.
fn samples<T: Sample>(oracle: &Oracle, from_whole: fn(i128) -> T) -> Vec<T>
where
    f64: AsPrimitive<T>,
{
    let special = [0.0, -0.0, f64::NAN, -f64::NAN, f64::INFINITY, f64::NEG_INFINITY];
    let centres = oracle
        .edges()
        .chain(special)
        .map(|edge| edge.as_())
        .chain(oracle.whole_edges().map(from_whole));
    let from_bits = |bits: u64| bytemuck::pod_read_unaligned(&bits.to_le_bytes()[..size_of::<T>()]);
    let neighbours = centres.flat_map(|centre: T| {
        let mut bytes = [0; 8];
        bytes[..size_of::<T>()].copy_from_slice(bytemuck::bytes_of(&centre));
        (-2..=2).map(move |step| from_bits(u64::from_le_bytes(bytes).wrapping_add_signed(step)))
    });
    neighbours.chain(random(1).random_iter().take(300).map(from_bits)).collect()
}

macro_rules! for_types {
    ($($(#[$attribute:meta])* $name:ident: $type:ty),+) => {$(
        mod $name {
            use super::*;

            proptest! {
                #![proptest_config(seeded(100))]

                #[test]
                $(#[$attribute])*
                fn counts_match_exact_arithmetic((edges, is_closed) in axes(8 * size_of::<$type>() as u32)) {
                    let oracle = match &edges {
                        &Edges::Even(bins, low, high) => Oracle::even(bins, low, high),
                        Edges::Given(edges) => Oracle::range(edges),
                    };
                    let oracle = oracle.closed(is_closed);
                    let samples = samples::<$type>(&oracle, |whole| match size_of::<$type>() {
                        8 if Number::from(<$type>::default()) == Number::Whole(0) => {
                            bytemuck::pod_read_unaligned(&whole.to_le_bytes()[..8])
                        }
                        _ => (whole as f64).as_(),
                    });
                    let expected = oracle.counts(samples.iter().copied());
                    for context in all_contexts() {
                        let counts = count(context, &oracle.axis, &samples);
                        prop_assert_eq!(&counts, &expected, "{:?}", context.target());
                    }
                }
            }

            #[test]
            $(#[$attribute])*
            fn the_extent_is_that_of_the_finite_samples() {
                let bytes: Vec<u8> = random(2).random_iter().take(80_008).collect();
                let samples: Vec<$type> = bytemuck::pod_collect_to_vec(&bytes);
                for range in [0..samples.len(), 3..40, 5..5] {
                    let numbers = samples[range.clone()].iter().map(|&sample| Number::from(sample));
                    let finite = numbers.filter(|number| number.to_f64().is_finite());
                    let least = finite.clone().min_by_key(|&number| rational(number));
                    let expected = least.zip(finite.max_by_key(|&number| rational(number)));
                    for context in crate::common::contexts() {
                        let buffer = context.upload(&samples).unwrap();
                        let extent = Extent::of(context, buffer.view(range.clone()).unwrap());
                        assert_eq!(extent.unwrap().bounds(), expected);
                    }
                }
            }
        }
    )+};
}
for_types!(of_u8: u8, of_i64: i64, of_f16: f16, of_f32: f32, of_f64: f64);
for_types!(
    #[ignore = "exhaustive; scripts/portability runs it"] of_i8: i8,
    #[ignore = "exhaustive; scripts/portability runs it"] of_u16: u16,
    #[ignore = "exhaustive; scripts/portability runs it"] of_i16: i16,
    #[ignore = "exhaustive; scripts/portability runs it"] of_u32: u32,
    #[ignore = "exhaustive; scripts/portability runs it"] of_i32: i32,
    #[ignore = "exhaustive; scripts/portability runs it"] of_u64: u64,
    #[ignore = "exhaustive; scripts/portability runs it"] of_bf16: bf16
);

proptest! {
    #![proptest_config(seeded(300))]

    #[test]
    fn listed_edges_are_the_nearest_doubles(bins in 1..50usize, a in number(64), b in number(64)) {
        prop_assume!(rational(a) < rational(b));
        let listed: Vec<_> = Axis::even(bins, a..b).unwrap().edges().map(Number::to_f64).collect();
        prop_assert_eq!(listed, Oracle::even(bins, a, b).edges().collect::<Vec<_>>());
    }
}

#[test]
#[ignore = "exhaustive; scripts/portability runs it"]
fn many_bins_are_exact_at_every_edge() {
    let axes = [
        (10_000, 0.0, 1.0, false),
        (65_536, -0.3, 7.1, false),
        (150_001, 60.0, 120.0, true),
        (100_000, -5.0, 5.0, false),
        (70_001, -3e30, 0.0, true),
        (50_003, -1e-37, 2e-37, false),
    ];
    // These are located in double precision where that is allowed, and else checked in a table.
    let other_ways = with_the_other("wide_positions");
    for (bins, low, high, is_closed) in axes {
        let oracle = Oracle::even(bins, low, high).closed(is_closed);
        let samples = samples::<f32>(&oracle, |whole| whole as f32);
        let expected = oracle.counts(samples.iter().copied());
        for context in all_contexts().iter().chain(&other_ways) {
            assert!(count(context, &oracle.axis, &samples) == expected, "{bins} bins");
        }
    }
}

#[test]
#[ignore = "exhaustive; scripts/portability runs it"]
fn every_sixteen_bit_float_finds_its_bin() {
    fn check<T: Sample>(from_bits: fn(u16) -> T) {
        let samples: Vec<_> = (0..=u16::MAX).map(from_bits).collect();
        for (bins, low, high) in
            [(101, 0.0, 1.0), (1000, -5.0, 5.0), (3, 0.1, 0.2), (5003, 60.0, 7e4)]
        {
            let oracle = Oracle::even(bins, low, high).closed(bins == 3);
            let expected = oracle.counts(samples.iter().copied());
            for context in all_contexts() {
                assert!(count(context, &oracle.axis, &samples) == expected, "{bins} bins");
            }
        }
    }
    check(f16::from_bits);
    check(bf16::from_bits);
}
