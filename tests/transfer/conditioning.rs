//! Blocks that are nearly or wholly rank-deficient, or oddly scaled.

use hepcl::Context;
use hepcl::lattice::{Deficiency, Real, Shape, Transfer};

use crate::common::{all_contexts, contexts, devices, open};
use crate::oracle::*;

const BLOCK: [usize; 4] = [2; 4];
const ROWS: usize = 96;
const VECTORS: usize = 24;

fn wilson() -> Shape {
    shape([4, 2, 2, 4], 4, 3)
}

/// Fields whose blocks are `make(block)`.
fn fields(make: impl Fn(u64) -> Matrix) -> Matrix {
    let mut fields = vec![vec![C::ZERO; wilson().numbers()]; VECTORS];
    for (block, places) in blocks(wilson(), BLOCK).into_iter().enumerate() {
        for (field, column) in fields.iter_mut().zip(make(block as u64)) {
            places.iter().zip(column).for_each(|(&place, value)| field[place] = value);
        }
    }
    fields
}

/// Random orthonormal columns times the matrix with entries `factor(row, column)`.
fn mixed(seed: u64, factor: impl Fn(usize, usize) -> C) -> Matrix {
    let u = householder(random_matrix(ROWS, VECTORS, seed));
    let entry = |row: usize, j| (0..VECTORS).map(|k| u[k][row] * factor(k, j)).sum();
    (0..VECTORS).map(|j| (0..ROWS).map(|row| entry(row, j)).collect()).collect()
}

/// Each block has its own kind of spectrum, and some are harmless.
fn conditioned(block: u64, condition: f64) -> Matrix {
    let v = householder(random_matrix(VECTORS, VECTORS, 100 + block));
    let (small, last) = (condition.recip(), VECTORS - 1);
    mixed(block, |k, j| match block % 6 {
        0 => v[k][j] * small.powf(k as f64 / last as f64),
        1 => v[k][j] * if k == 0 { 1.0 } else { small },
        2 => v[k][j] * if k == last { small } else { 1.0 },
        // Nearly parallel in pairs.
        3 if j % 2 == 1 => C::from(f64::from(k + 1 == j) + 2.0 * small * f64::from(k == j)),
        // No pivot is small, but the inverse grows with every column.
        4 if k < j => C::from(1.0 - (condition / 8.0).max(1.0).powf(1.0 / last as f64)),
        _ => C::from(f64::from(k == j)),
    })
}

fn sweep<T: Real>(context: &Context, decades: i32) {
    for condition in (0..=2 * decades).map(|half| 10f64.sqrt().powi(half)) {
        let fields = fields(|block| conditioned(block, condition));
        let (transfer, vectors) = checked::<T>(context, wilson(), BLOCK, &fields, condition);
        assert!(transfer.orthonormality_error().unwrap() < tolerance::<T>());
        let again = transfer.prolong(&transfer.restrict(&vectors[VECTORS - 1]).unwrap()).unwrap();
        assert_close(&download(&[again]), &fields[VECTORS - 1..].into(), tolerance::<T>(), "P R B");
    }
}

#[test]
fn a_sweep_of_condition_numbers() {
    for context in all_contexts() {
        sweep::<f32>(context, 5);
        if context.target().capabilities.doubles {
            sweep::<f64>(context, 12);
        }
    }
}

fn scaled<T: Real>(context: &Context, largest_exponent: i32) {
    let plain = fields(|block| conditioned(block, 1e3));
    let expected = basis(&checked::<T>(context, wilson(), BLOCK, &plain, 1e3).0);
    for step in -4..=4 {
        let scaled = fields(|block| {
            let mut columns = conditioned(block, 1e3);
            for (j, column) in columns.iter_mut().enumerate() {
                let sign = if block > 3 && j % 3 == 1 { -1 } else { 1 };
                column.iter_mut().for_each(|z| *z *= 2f64.powi(sign * step * largest_exponent / 4));
            }
            columns
        });
        let transfer = Transfer::new(&upload::<T>(context, wilson(), &scaled), BLOCK).unwrap();
        assert_close(&basis(&transfer), &expected, 4e3 * epsilon::<T>(), &format!("step {step}"));
        assert!(transfer.orthonormality_error().unwrap() < tolerance::<T>());
    }
}

#[test]
fn any_scale_of_vector_and_block() {
    for context in all_contexts() {
        scaled::<f32>(context, 108);
        if context.target().capabilities.doubles {
            scaled::<f64>(context, 1000);
        }
    }
}

/// The rounding errors of equal terms do not cancel.
#[test]
fn constant_vectors_in_one_long_block() {
    for context in all_contexts() {
        let shape = shape([12; 4], 4, 3);
        let pattern = random_matrix(12, 2, 5);
        let fields = pattern.iter().map(|site| site.repeat(shape.lattice().volume())).collect();
        let (transfer, _) = checked::<f32>(context, shape, [12; 4], &fields, 4.0);
        assert!(transfer.orthonormality_error().unwrap() < 1e-5);
    }
}

fn threshold<T: Real>(context: &Context) {
    // Column 9 is a combination of earlier ones but for a remainder along what column 11 is.
    let remainder = |block| [0.0, 2.0, 12.0, 20.0, 100.0][block as usize % 5] * epsilon::<T>();
    let block = |block| {
        mixed(block, |k, j| match (k, j) {
            (2 | 5, 9) => C::from(0.5f64.sqrt()),
            (9, 9) => C::from(remainder(block)),
            (9, 11) => C::ONE,
            _ => C::from(f64::from(k == j)),
        })
    };
    let vectors = upload::<T>(context, wilson(), &fields(block));
    let transfer = Transfer::new(&vectors, BLOCK).unwrap();
    let dropped = [0, 1, 2, 5, 6, 7].map(|block| Deficiency {
        site: [block / 2 % 2, 0, 0, block / 4],
        chirality: block % 2,
        vector: 9,
    });
    assert_eq!(transfer.deficiencies(), dropped, "{}", context.device());
    assert!(transfer.orthonormality_error().unwrap() < tolerance::<T>());

    // The later columns know nothing of a dropped one.
    let places = &blocks(wilson(), BLOCK)[2];
    let [mut b, mut q] = [download(&vectors), basis(&transfer)].map(|all| rows(&all, places));
    b.remove(9);
    assert_eq!(q.remove(9), [C::ZERO; ROWS]);
    assert_qr::<T>(b, &q, 2.0, "without column 9");
}

#[test]
fn a_remainder_under_sixteen_epsilons_is_dropped() {
    for context in all_contexts() {
        threshold::<f32>(context);
        if context.target().capabilities.doubles {
            threshold::<f64>(context);
        }
    }
}

/// <https://github.com/lattice/quda/issues/1340>
#[test]
fn zero_and_repeated_staggered_vectors() {
    let shape = shape([8; 4], 1, 3);
    for context in contexts() {
        let mut fields = random_matrix(shape.numbers(), 64, 4);
        let (mut transfer, _) = checked::<f32>(context, shape, [4; 4], &fields, 3.0);
        fields[0].fill(C::ZERO);
        fields[40] = fields[7].clone();
        transfer.rebuild(&upload(context, shape, &fields)).unwrap();
        let dropped: Vec<_> = transfer.deficiencies().iter().map(|zero| zero.vector).collect();
        assert_eq!(dropped, [0, 40].repeat(32));
        assert!(transfer.orthonormality_error().unwrap() < 1e-5);
    }
}

#[test]
fn copies_of_one_vector() {
    for context in all_contexts() {
        let fields = vec![random_matrix(wilson().numbers(), 1, 6).remove(0); VECTORS];
        let transfer = Transfer::new(&upload::<f32>(context, wilson(), &fields), BLOCK).unwrap();
        assert_eq!(transfer.deficiencies().len(), 8 * (VECTORS - 1));
        assert!(basis(&transfer)[1..].iter().flatten().all(|&entry| entry == C::ZERO));
    }
}

/// Small terms after a large one are lost in a long sum, and all to the same side.
#[test]
#[ignore = "exhaustive; scripts/portability runs it"]
fn spikes_on_a_flat_background() {
    let shape = shape([4, 4, 4, 32], 4, 3);
    let mut fields = vec![vec![C::ZERO; shape.numbers()]; VECTORS];
    for (block, places) in blocks(shape, [4; 4]).into_iter().enumerate() {
        for (j, field) in fields.iter_mut().enumerate() {
            places.iter().for_each(|&place| field[place].re = 1.6e-4 + 1e-5 * block as f64);
            field[places[j]].re += 1.0;
        }
        fields[1][places[0]].re += 0.97;
    }
    let gpu_shaped = open(&devices()[0], |options| options.shipped = Some(vec!["nvidia".into()]));
    for context in all_contexts().iter().chain([&gpu_shaped]) {
        checked::<f32>(context, shape, [4; 4], &fields, 3.0);
    }
}

fn difference<T: Real>(context: &Context) {
    let whole = |z: C, size: f64| C::new((size * z.re).round(), (size * z.im).round());
    let fields = fields(|block| {
        let mut columns = random_matrix(ROWS, VECTORS, block);
        columns[3] = columns[3].iter().map(|&z| whole(z, 9000.0)).collect();
        columns[12] = columns[12].iter().map(|&z| whole(z, 3f64.powi(block as i32))).collect();
        columns[7] = columns[3].iter().zip(&columns[12]).map(|(a, b)| a + b).collect();
        columns
    });
    let transfer = Transfer::new(&upload::<T>(context, wilson(), &fields), BLOCK).unwrap();
    let dropped: Vec<_> = transfer.deficiencies().iter().map(|zero| zero.vector).collect();
    assert_eq!(dropped, [12; 8], "{}", context.device());
    assert!(transfer.orthonormality_error().unwrap() < tolerance::<T>());
}

#[test]
fn the_exact_difference_of_nearly_parallel_vectors_is_dropped() {
    for context in all_contexts() {
        difference::<f32>(context);
        if context.target().capabilities.doubles {
            difference::<f64>(context);
        }
    }
}

#[test]
fn devices_lose_the_rank_that_the_host_loses() {
    for (near, seed) in [1e-2, 1e-3, 1e-4].into_iter().zip(0..) {
        let fields = fields(|block| {
            let mut v = random_matrix(ROWS, VECTORS, 50 * seed + block);
            let combined = |a: &[C], factor: f64, b: &[C]| {
                let single = |z: C| C::new((z.re as f32).into(), (z.im as f32).into());
                Vec::from_iter(
                    a.iter().zip(b).map(|(&a, &b)| single(single(a) + factor * single(b))),
                )
            };
            (v[1], v[3]) = (combined(&v[0], near, &v[1]), combined(&v[2], near, &v[3]));
            v[4] = combined(&v[1], -1.0, &v[0]);
            v
        });
        let build =
            |context| Transfer::new(&upload::<f32>(context, wilson(), &fields), BLOCK).unwrap();
        let on_host = build(&contexts()[0]);
        assert_eq!(Vec::from_iter(on_host.deficiencies().iter().map(|zero| zero.vector)), [4; 8]);
        for transfer in all_contexts().iter().map(build) {
            assert_eq!(transfer.deficiencies(), on_host.deficiencies(), "{near}");
            assert_close(
                &basis(&transfer),
                &basis(&on_host),
                8.0 * epsilon::<f32>() / near,
                "the columns",
            );
        }
    }
}
