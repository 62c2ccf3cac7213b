//! The heatbath and overrelaxation.

use hepcl::Context;
use hepcl::lattice::gauge::file::{Format, GaugeFile, ReadOptions};
use hepcl::lattice::{
    Chain, Estimate, GaugeField, Generated, Lattice, Order, Partition, Real, Storage,
};
use hepcl::registry::{Class, Defines, Grid, Kernel, Profile, Source};
use hepcl::runtime::Arguments;

use crate::common::{assert_fails, contexts, device_contexts, threads};
use crate::files::stored;
use crate::flow::distance;
use crate::links::{Links, assert_close};
use crate::partitions::{EXTENTS, own_field, part, partition};

pub fn cold<T: Real>(
    context: &Context,
    extents: [usize; 4],
    beta: f64,
    seed: u64,
) -> Chain<'static, T> {
    let unit = GaugeField::unit(context, Lattice::new(extents).unwrap(), Storage::Full).unwrap();
    Chain::new(&unit, beta, seed).unwrap()
}

fn mean_plaquette<T: Real>(mut chain: Chain<T>, [left_out, count]: [u64; 2]) -> Estimate {
    chain.update(left_out).unwrap();
    let mut next = || chain.update(1).and_then(|()| chain.links()?.plaquette()).unwrap().mean;
    Estimate::of_mean(&Vec::from_iter((0..count).map(|_| next())))
}

#[test]
fn the_plaquette_follows_the_strong_coupling_series_and_perturbation_theory() {
    let strong = |beta: f64| beta / 18.0 + beta.powi(2) / 216.0 - 5.0 * beta.powi(4) / 93_312.0;
    let weak = |beta: f64| 1.0 - 2.0 / beta - 1.221 / beta.powi(2);
    for context in device_contexts() {
        for (beta, expected, further) in
            [(0.0, 0.0, 0.0), (1.0, strong(1.0), 1e-5), (100.0, weak(100.0), 2e-5)]
        {
            let found = mean_plaquette(cold::<f32>(context, EXTENTS, beta, 1), [30, 250]);
            assert_close([found.value], [expected], 3.0 * found.error + further);
            assert!(found.error < 5e-4, "{found:?}");
        }
    }
}

#[test]
fn overrelaxation_keeps_the_action_and_ignores_the_seed() {
    let links = Links::random(EXTENTS, 1);
    for context in device_contexts() {
        let start = links.field::<f64>(context, Storage::Full, [0; 4]).unwrap();
        let [one, other] = [1, 2].map(|seed| {
            let mut chain = Chain::new(&start, 6.0, seed).unwrap();
            chain.overrelax().and_then(|()| chain.links()).unwrap()
        });
        assert_close([one.plaquette().unwrap().mean], [start.plaquette().unwrap().mean], 1e-15);
        assert!(distance(&one, &links) > 1.0 && distance(&one, &Links::of(&other)) == 0.0);
    }
}

#[test]
fn seeds_share_no_numbers_and_links_stay_in_su3() {
    let context = &device_contexts()[0];
    // At β = 0 the first updates depend on little but the random numbers.
    let fields = [0, 1, 1 << 32, u64::MAX].map(|seed| {
        let mut chain = cold::<f64>(context, EXTENTS, 0.0, seed);
        Links::of(&chain.heatbath().and_then(|()| chain.links()).unwrap())
    });
    let entries = Vec::from_iter(
        fields.iter().flat_map(|links| links.numbers::<f64>()).map(|own| own.re.to_bits()),
    );
    assert_eq!(std::collections::HashSet::<&u64>::from_iter(&entries).len(), entries.len());

    let mut chain = cold::<f32>(context, EXTENTS, 6.0, 1);
    let links = chain.update(100).and_then(|()| chain.links()).unwrap();
    assert!(links.link_summary().unwrap().su3_deviation < 1e-6);
}

#[test]
fn every_update_has_the_same_bits_on_any_grid_and_in_any_launch() {
    let links = Links::random(EXTENTS, 2);
    for context in device_contexts() {
        let follow = |mut chain: Chain<f64>| {
            Vec::from_iter(
                (0..4).map(|_| Links::of(&chain.update(1).and_then(|()| chain.links()).unwrap())),
            )
        };
        let whole = |context| {
            Chain::new(&links.field(context, Storage::Full, [0; 4]).unwrap(), 5.7, 3).unwrap()
        };
        let (expected, fork) = (follow(whole(context)), context.fork());
        fork.set_overrides(Profile::new().with("gauge_update", "max_threads", 24).with(
            "gauge_update",
            "tile_t",
            2,
        ))
        .unwrap();
        assert!(follow(whole(&fork))[3].sites == expected[3].sites);
        // The second has boxes of three sites along y.
        for grid in [[1, 1, 1, 2], [2, 2, 1, 1]] {
            threads::run(grid.iter().product(), |team| {
                let partition = partition(team, grid);
                let mut start = own_field(&links, &partition, context);
                partition.fill_borders(&mut start).unwrap();
                for (found, expected) in
                    follow(partition.chain(&start, 5.7, 3).unwrap()).iter().zip(&expected)
                {
                    assert!(found.sites == part(expected, &partition).sites, "{grid:?}");
                }
            });
        }
    }
}

fn going_on_from_a_file<T: Real>(format: Format) {
    let (context, file) = (&device_contexts()[0], stored(&[]));
    let mut chain = cold::<T>(context, EXTENTS, 6.0, u64::MAX);
    chain.update(5).and_then(|()| chain.links()?.write(&file, format)).unwrap();
    let expected =
        chain.update(5).and_then(|()| chain.links()?.export(Order::Lexicographic)).unwrap();
    threads::run(2, |team| {
        let cut = |whole| Partition::new(team, whole, None);
        let file = GaugeFile::open(&file, None).unwrap();
        let (loaded, partition) =
            file.load_part::<T>(context, &ReadOptions::default(), cut).unwrap();
        let Generated { beta, seed } = file.metadata().generated.unwrap();
        let mut chain = partition.chain(&loaded.field, beta, seed).unwrap();
        let found = chain.update(5).and_then(|()| chain.links()).unwrap();
        assert!(found.export(Order::Lexicographic).unwrap() == partition.cut(&expected).unwrap());
        assert_eq!(found.metadata().sequence, Some(10));
    });
}

#[test]
fn a_chain_goes_on_from_a_file_on_another_grid() {
    going_on_from_a_file::<f32>(Format::Nersc);
    going_on_from_a_file::<f64>(Format::Ildg);
}

/// The answers that Random123 publishes for counters and keys of all zeros and all ones.
#[test]
fn the_random_numbers_are_philox() {
    hepcl::arguments! {
        struct Draw<'a> {
            words: &'a mut hepcl::Buffer<u32>,
        }
    }
    const CALLER: &str = "KERNEL void draw(ARGUMENTS) {
        const uint i = get_global_id(0);
        if (i < 2) vstore4(random_bits((uint4)(-i), (uint2)(-i)), i, words);
    }";
    static DRAW: Kernel = Kernel::new(
        "draw",
        &[
            Source { name: "random.cl", text: include_str!("../../cl/common/random.cl") },
            Source { name: "draw.cl", text: CALLER },
        ],
    )
    .arguments(Draw::SIGNATURE);
    for context in device_contexts() {
        let (program, mut words) = (
            context.program(&DRAW, &Class::default(), Defines::new()).unwrap(),
            context.zeros(8).unwrap(),
        );
        // SAFETY: two threads write four words each.
        unsafe { program.run(Grid::Items(2), Draw { words: &mut words }) }.unwrap();
        let expected = [
            [0x6627e8d5, 0xe169c58d, 0xbc57ac4c, 0x9b00dbd8],
            [0x408f276d, 0x41c83b0e, 0xa20bc7c6, 0x6d5451fd],
        ];
        assert_eq!(words.to_vec().unwrap(), expected.as_flattened());
    }
}

#[test]
fn what_has_no_chain_is_refused() {
    let (links, context) = (Links::random([2, 2, 2, 4], 1), &device_contexts()[0]);
    let chain = |links: &Links, context, beta| {
        Chain::new(&links.field::<f64>(context, Storage::Full, [0; 4])?, beta, 1)
    };
    assert_fails(chain(&Links::random([2, 3, 2, 2], 1), context, 6.0), "even extents");
    assert_fails(chain(&links.with_last_slice(0.0), context, 6.0), "not open ones");
    assert_fails(chain(&links, &contexts()[0], 6.0), "PoCL");
    [-1.0, f64::NAN, f64::INFINITY]
        .into_iter()
        .for_each(|beta| assert_fails(chain(&links, context, beta), "beta is"));
}
