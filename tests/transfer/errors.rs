use hepcl::lattice::{Blocking, Shape, SiteOrder, SpinorField, Transfer};

use crate::common::{all_contexts, assert_fails, contexts};
use crate::oracle::*;

#[test]
fn blocks_that_cannot_be() {
    let wilson = shape([4, 6, 8, 10], 4, 3);
    // <https://github.com/lattice/quda/issues/726>
    assert_fails(Blocking::new(wilson, [4; 4], 24), "does not divide the 6 along y");
    assert_fails(Blocking::new(wilson, [2, 2, 2, 0], 24), "along t");
    assert_fails(Blocking::new(wilson, [2, 1, 1, 1], 13), "13 vectors cannot be orthonormal");
    assert_fails(Blocking::new(shape([3; 4], 1, 3), [3, 1, 1, 1], 4), "a block of 3 rows");
    assert_fails(Blocking::new(wilson, [4, 6, 8, 10], 121), "limit of 120");
    assert_fails(Blocking::new(shape([2; 4], 3, 3), [2; 4], 1), "two chiralities");
    assert_fails(Transfer::<f32>::new(&[], [2; 4]), "no vectors");
    assert_fails(Shape::new(wilson.lattice(), 0, 3), "needs a spin");
    assert_fails(Shape::new(wilson.lattice(), usize::MAX, usize::MAX), "past the limit");
}

#[test]
fn numbers_that_are_not_finite() {
    let (shape, block) = (shape([4, 2, 6, 1], 4, 3), [2, 2, 3, 1]);
    for context in all_contexts() {
        let good = random_matrix(shape.numbers(), 7, 1);
        let (mut transfer, vectors) = checked::<f32>(context, shape, block, &good, 6.0);
        for bad in [C::new(f64::NAN, 1.0), C::new(1.0, f64::NAN), C::new(0.0, -f64::INFINITY)] {
            let mut fields = good.clone();
            *fields[3].last_mut().unwrap() = bad;
            let cause = "vector 3 has NaN or infinity in the block at [2, 0, 3, 0]";
            assert_fails(transfer.rebuild(&upload(context, shape, &fields)), cause);
            assert_fails(transfer.restrict(&vectors[0]), "rebuild");
        }
        transfer.rebuild(&vectors).unwrap();
        assert!(transfer.orthonormality_error().unwrap() < 1e-5);
    }
}

#[test]
fn fields_that_do_not_fit() {
    let (fine, block) = (shape([4, 2, 6, 1], 4, 3), [2, 2, 3, 1]);
    let fields = random_matrix(fine.numbers(), 7, 1);
    for (index, context) in contexts().iter().enumerate() {
        let (mut transfer, mut vectors) = checked::<f32>(context, fine, block, &fields, 6.0);
        let foreign = upload::<f32>(&contexts()[usize::from(index == 0)], fine, &fields);
        assert_fails(transfer.rebuild(&foreign), "another context");
        assert_fails(transfer.restrict(&foreign[0]), "another context");
        assert_fails(transfer.rebuild(&vectors[1..]), "7 vectors, not 6");
        assert_fails(transfer.prolong(&vectors[0]), "not 2x1x2x1 with 2 spins and 7 colours");
        assert_fails(transfer.restrict_batch(&vectors, &mut []), "7 fine fields, but 0");
        assert_fails(transfer.vector(7), "no vector 7");
        assert!(transfer.orthonormality_error().unwrap() < 1e-5);

        let numbers = vectors[0].export(SiteOrder::Lexicographic).unwrap();
        assert_fails(vectors[0].import(&numbers[1..], SiteOrder::Lexicographic), "not 575");
        assert_fails(vectors[0].import(&numbers, SiteOrder::EvenOdd), "even extents");
    }
    assert_fails(SpinorField::<f64>::zeros(all_contexts().last().unwrap(), fine), "no doubles");
}

#[test]
fn more_sums_than_a_group_can_keep() {
    for (kernel, other) in [("transfer_restrict", "columns"), ("transfer_prolong", "own_rows")] {
        let context = contexts()[1].fork();
        let settings = format!("[kernels.{kernel}]\nbounds = [256]\nfields = 32\n{other} = 5");
        context.set_overrides(settings.parse().unwrap()).unwrap();
        let kernel = context.kernels().into_iter().find(|known| known.name == kernel).unwrap();
        assert_fails(context.values(kernel, &Default::default()), "sums, not 40960");
    }
}
