//! Every kind of field, block and batch.

use hepcl::Context;
use hepcl::lattice::{Complex, Partition, Real, Shape, SiteOrder, SpinorField, Transfer};
use proptest::prelude::*;

use crate::common::{
    all_contexts, assert_fails, contexts, devices, open, restrict, seeded, threads,
};
use crate::oracle::*;

/// Random blocks that are at most half as wide as they are tall.
const WELL: f64 = 6.0;

fn zeros<T: Real>(context: &Context, shape: Shape, count: usize) -> Vec<SpinorField<T>> {
    (0..count).map(|_| SpinorField::zeros(context, shape).unwrap()).collect()
}

/// The QR; then R B by its definition, P R B = B, and R P = 1.
fn check<T: Real>(context: &Context, shape: Shape, block: [usize; 4], count: usize) -> Shape {
    let fields = random_matrix(shape.numbers(), count, 1);
    let (transfer, vectors) = checked::<T>(context, shape, block, &fields, WELL);
    let (coarse_shape, q) = (transfer.blocking().coarse(), basis(&transfer));
    let what = format!("{shape} on {}", context.device());

    let (mut coarse, mut fine) =
        (zeros(context, coarse_shape, count), zeros(context, shape, count));
    transfer.restrict_batch(&vectors, &mut coarse).unwrap();
    transfer.prolong_batch(&coarse, &mut fine).unwrap();
    let mut expected = vec![vec![]; count];
    for places in blocks(shape, block) {
        let q = rows(&q, &places);
        for (sums, field) in expected.iter_mut().zip(rows(&fields, &places)) {
            sums.extend(q.iter().map(|column| dot(column, &field)));
        }
    }
    let length = expected[0][0].norm();
    assert_close(&download(&coarse), &expected, 32.0 * length * epsilon::<T>(), &what);
    assert_close(&download(&fine), &fields, tolerance::<T>(), &what);

    let probe = random_matrix(coarse_shape.numbers(), 1, 2);
    let there = transfer.prolong(&upload(context, coarse_shape, &probe)[0]).unwrap();
    assert_close(&download(&[transfer.restrict(&there).unwrap()]), &probe, tolerance::<T>(), &what);
    coarse_shape
}

#[test]
fn small_blocks_of_every_kind() {
    for context in all_contexts() {
        check::<f32>(context, shape([4, 2, 6, 1], 4, 3), [2, 2, 3, 1], 7);
        // Boxes of an odd volume have chiralities of unequal sizes.
        check::<f32>(context, shape([6, 3, 9, 1], 1, 3), [3, 3, 3, 1], 17);
        if context.target().capabilities.doubles {
            check::<f64>(context, shape([2, 4, 3, 2], 2, 5), [2, 4, 3, 1], 1);
        }
    }
}

#[test]
#[ignore = "exhaustive; scripts/portability runs it"]
fn batches_in_stages_and_panels() {
    let overrides = "[kernels.transfer_restrict]
        bounds = [100]
        stage_rows = 24
        [kernels.transfer_prolong]
        bounds = [50]
        fields = 5
        own_rows = 4
        columns_ahead = 3";
    for context in &all_contexts()[1..] {
        let context = &context.fork();
        context.set_overrides(overrides.parse().unwrap()).unwrap();
        check::<f32>(context, shape([6, 3, 9, 1], 1, 3), [3, 3, 3, 1], 17);
        // Several runs of stages.
        check::<f32>(context, shape([8, 4, 4, 4], 4, 3), [4; 4], 11);
        if context.target().capabilities.doubles {
            check::<f64>(context, shape([2, 4, 3, 2], 2, 5), [2, 4, 3, 1], 35);
        }
        let programs = context.programs_in_use();
        assert!(programs.iter().any(|program| program.variant.to_string().contains("RUN_ROWS")));
    }
}

#[test]
#[ignore = "exhaustive; scripts/portability runs it"]
fn ninety_six_vectors_and_more() {
    for context in all_contexts() {
        match context.target().capabilities.doubles {
            true => check::<f64>(context, shape([4, 4, 4, 4], 1, 3), [4; 4], 120),
            false => check::<f32>(context, shape([4, 4, 4, 8], 1, 3), [4; 4], 97),
        };
    }
}

/// <https://github.com/lattice/quda/issues/1579>
#[test]
#[ignore = "exhaustive; scripts/portability runs it"]
fn long_blocks_also_in_small_groups() {
    for context in all_contexts() {
        check::<f32>(context, shape([16, 8, 8, 8], 4, 3), [8, 4, 4, 4], 24);
    }
}

/// <https://github.com/lattice/quda/issues/657>
#[test]
#[ignore = "exhaustive; scripts/portability runs it"]
fn levels_chain_from_odd_blocks() {
    for context in contexts() {
        let coarse = check::<f32>(context, shape([12, 12, 12, 8], 4, 3), [3, 3, 3, 2], 24);
        assert_eq!(check::<f32>(context, coarse, [2; 4], 32), shape([2; 4], 2, 32));
        let mut parallel = random_matrix(coarse.numbers(), 32, 3);
        for j in 1..32 {
            parallel[j] = parallel[0].iter().zip(&parallel[j]).map(|(a, b)| a + 1e-3 * b).collect();
        }
        checked::<f32>(context, coarse, [2; 4], &parallel, 4e4);
    }
}

#[test]
fn a_basis_larger_than_one_allocation() {
    let shape = shape([4, 2, 6, 1], 4, 3);
    for device in devices().iter().chain([&hepcl::Device::host()]) {
        let context = open(device, |options| {
            restrict(options);
            options.limits.allocation_bytes = 8 * shape.numbers() as u64 * 3;
        });
        check::<f32>(&context, shape, [2, 2, 3, 1], 7);
    }
}

#[test]
fn even_odd_arrays() {
    for (context, spins) in contexts().iter().flat_map(|context| [(context, 1), (context, 4)]) {
        let shape = shape([2, 4, 6, 2], spins, 3);
        let numbers: Vec<_> = (0..shape.numbers()).map(|n| Complex::new(n as f32, 1.0)).collect();
        let mut sites: Vec<_> = numbers.chunks(3 * spins).enumerate().collect();
        sites.sort_by_key(|(n, _)| (n + n / 2 + n / 8 + n / 48) % 2);
        let even_odd: Vec<_> = sites.into_iter().flat_map(|site| site.1.to_vec()).collect();

        let field = SpinorField::from_host(context, shape, &even_odd, SiteOrder::EvenOdd).unwrap();
        assert_eq!(field.export(SiteOrder::Lexicographic).unwrap(), numbers);
        assert_eq!(field.export(SiteOrder::EvenOdd).unwrap(), even_odd);
    }
}

#[test]
fn a_rebuild_forgets_the_old_vectors() {
    for context in contexts() {
        let (shape, block) = (shape([4, 2, 6, 1], 4, 3), [2, 2, 3, 1]);
        let mut transfer = Transfer::new(&zeros(context, shape, 7), block).unwrap();
        assert_eq!(transfer.deficiencies().len(), 7 * 8);
        let vectors = upload::<f32>(context, shape, &random_matrix(shape.numbers(), 7, 1));
        transfer.rebuild(&vectors).unwrap();
        assert!(transfer.deficiencies().is_empty());
        assert_eq!(basis(&transfer), basis(&Transfer::new(&vectors, block).unwrap()));
    }
}

proptest! {
    #![proptest_config(seeded(4))]

    #[test]
    #[ignore = "exhaustive; scripts/portability runs it"]
    fn any_block_that_divides_the_lattice(
        block in [2..6usize, 1..5, 2..4, 1..3],
        boxes in [1..3usize, 1..4, 1..3, 1..2],
        spins in prop::sample::select(vec![1, 2, 4, 6]),
        colours in 2..6usize,
        share in 0.0..0.4,
    ) {
        let shape = shape(std::array::from_fn(|mu| block[mu] * boxes[mu]), spins, colours);
        let rows = block.iter().product::<usize>() * spins * colours / 2;
        for context in contexts() {
            check::<f32>(context, shape, block, ((share * rows as f64) as usize).clamp(1, 40));
        }
    }
}

#[test]
#[ignore = "exhaustive; scripts/portability runs it"]
fn each_rank_has_its_part_of_the_whole_transfer() {
    for (context, spins) in contexts().iter().flat_map(|context| [(context, 1), (context, 4)]) {
        let (whole, block) = (shape([4, 4, 6, 4], spins, 3), [2, 2, 3, 1]);
        let fields = random_matrix(whole.numbers(), 7, 1);
        let expected =
            basis(&Transfer::new(&upload::<f32>(context, whole, &fields), block).unwrap());
        threads::run(4, |team| {
            let partition = |grid| Partition::new(team, whole.lattice(), Some(grid)).unwrap();
            assert_fails(partition([1, 1, 2, 2]).shape(1, 3), "not 3 along z");
            let partition = partition([2, 1, 1, 2]);
            let cut =
                |all: &Matrix| Vec::from_iter(all.iter().map(|one| partition.cut(one).unwrap()));
            let vectors = upload::<f32>(context, partition.shape(spins, 3).unwrap(), &cut(&fields));
            assert_close(
                &basis(&Transfer::new(&vectors, block).unwrap()),
                &cut(&expected),
                1e-6,
                "a part",
            );
        });
    }
}
