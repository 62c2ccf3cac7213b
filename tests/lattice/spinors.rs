//! Colour-spinor fields: parities, batches, precisions and linear algebra.

use hepcl::lattice::SiteOrder::{EvenOdd, Lexicographic};
use hepcl::lattice::{Complex, Fixed16, Lattice, Parity, Precision, Shape, SpinorField};
use hepcl::runtime::Scalars;
use rand::RngExt;

use crate::common::{all_contexts, assert_fails, contexts, device_contexts, random};

pub type C = Complex<f64>;

pub fn wilson(extents: [usize; 4]) -> Shape {
    Shape::wilson(Lattice::new(extents).unwrap()).unwrap()
}

/// Small whole numbers, which every precision holds and sums exactly.
fn whole_numbers(shape: Shape, seed: u64) -> Vec<Complex<f32>> {
    let mut random = random(seed);
    let mut part = || random.random_range(-50..=50) as f32;
    (0..shape.numbers()).map(|_| Complex::new(part(), part())).collect()
}

fn algebra<P: Precision<Real = f32>>(context: &hepcl::Context, shape: Shape) {
    let [x, y] = [1, 2].map(|seed| whole_numbers(shape, seed));
    let [first, mut second] = [&x, &y].map(|numbers| {
        let mut field = SpinorField::<P>::zeros(context, shape).unwrap();
        field.import(numbers, Lexicographic).map(|()| field).unwrap()
    });
    let (len, wide) = (x.len() / shape.batch(), |z: Complex<f32>| C::new(z.re.into(), z.im.into()));
    let dot = |a: &[_], b: &[_]| -> Vec<C> {
        let terms = Vec::from_iter(a.iter().zip(b).map(|(&a, &b)| wide(a).conj() * wide(b)));
        terms.chunks(len).map(|terms| terms.iter().sum()).collect()
    };
    assert_eq!(first.dot(&second).unwrap(), dot(&x, &y), "{shape}");
    assert_eq!(first.norm().unwrap(), Vec::from_iter(dot(&x, &x).iter().map(|sum| sum.re.sqrt())));

    let before = second.try_clone().unwrap();
    second.axpy(C::new(2.0, -3.0), &first).unwrap();
    let expected = x.iter().zip(&y).map(|(x, y)| y + Complex::new(2.0, -3.0) * x);
    assert!(second.export(Lexicographic).unwrap().into_iter().eq(expected));
    assert!(before.export(Lexicographic).unwrap() == y);
}

#[test]
fn linear_algebra_is_exact_on_whole_numbers() {
    let half = wilson([4, 2, 6, 2]).with_parity(Parity::Odd).unwrap().with_batch(3).unwrap();
    let coarse = Shape::new(Lattice::new([2, 2, 2, 4]).unwrap(), 2, 10).unwrap();
    for context in &all_contexts()[1..] {
        algebra::<Fixed16>(context, half);
        algebra::<f32>(context, wilson([3, 1, 5, 7]));
        algebra::<f32>(context, coarse);
    }
}

#[test]
fn scalars_stay_on_the_device_between_kernels() {
    let shape = wilson([4, 2, 6, 2]).with_batch(2).unwrap();
    for context in device_contexts() {
        // Members of norm 1 and 2, so that their coefficients differ.
        let mut numbers = vec![C::ZERO; shape.numbers()];
        (numbers[17], numbers[shape.numbers() - 5]) = (C::I, C::from(2.0));
        let direction = SpinorField::from_host(context, shape, &numbers, Lexicographic).unwrap();
        let mut field = SpinorField::<f64>::random(context, shape, 1).unwrap();
        let (mut expected, mut overlaps) =
            (field.export(Lexicographic).unwrap(), Scalars::new(context));
        assert_fails(field.axpy_with(-1.0, &overlaps, &direction), "needs 4 real scalars, not 0");

        direction.dot_into(&field, &mut overlaps).unwrap();
        field.axpy_with(-0.25, &overlaps, &direction).unwrap();
        (expected[17], expected[shape.numbers() - 5]) = (0.75 * expected[17], C::ZERO);
        assert!(field.export(Lexicographic).unwrap() == expected);
    }
}

#[test]
fn parities_are_the_halves_of_the_even_odd_order() {
    let shape = wilson([4, 2, 6, 2]).with_batch(2).unwrap();
    for context in device_contexts() {
        let whole = SpinorField::<f64>::random(context, shape, 2).unwrap();
        let (numbers, mut joined) =
            (whole.export(EvenOdd).unwrap(), SpinorField::<f64>::zeros(context, shape).unwrap());
        for parity in Parity::BOTH {
            let mut half =
                SpinorField::<f64>::zeros(context, shape.with_parity(parity).unwrap()).unwrap();
            half.copy_from(&whole).and_then(|()| joined.copy_from(&half)).unwrap();
            let expected =
                numbers.chunks(numbers.len() / 4).skip(parity as usize).step_by(2).flatten();
            assert!(half.export(Lexicographic).unwrap().iter().eq(expected));
        }
        assert!(joined.export(Lexicographic).unwrap() == whole.export(Lexicographic).unwrap());
    }
}

#[test]
fn sixteen_bits_follow_the_scale_of_each_site() {
    let (shape, mut random) = (wilson([4, 2, 6, 2]), random(3));
    let mut numbers = Vec::from_iter((0..shape.numbers()).map(|index| {
        C::new(random.random_range(-1.0..1.0), random.random_range(-1.0..1.0))
            * 10f64.powi(index as i32 / 12 % 60 - 30)
    }));
    numbers[..12].fill(C::ZERO);
    (numbers[12], numbers[24]) = (f64::NAN.into(), 1e38.into());
    for context in device_contexts() {
        let mut narrow = SpinorField::<Fixed16>::zeros(context, shape).unwrap();
        assert!(narrow.export(Lexicographic).unwrap().iter().all(|z| z.l1_norm() == 0.0));
        narrow
            .copy_from(&SpinorField::from_host(context, shape, &numbers, Lexicographic).unwrap())
            .unwrap();
        for (site, (found, right)) in
            narrow.export(Lexicographic).unwrap().chunks(12).zip(numbers.chunks(12)).enumerate()
        {
            let [found, right] = [
                &Vec::from_iter(found.iter().flat_map(|z| [z.re, z.im].map(f64::from))),
                bytemuck::cast_slice(right),
            ];
            let largest = right.iter().fold(0.0, |largest, part: &f64| part.abs().max(largest));
            // What it cannot hold spoils its site, and no other.
            let is_right = |(a, b): (&f64, &f64)| {
                if matches!(site, 1 | 2) { a.is_nan() } else { (a - b).abs() <= largest / 16_384.0 }
            };
            assert!(found.iter().zip(right).all(is_right), "{found:?} for {right:?}");
        }
    }
}

#[test]
fn fields_that_cannot_be_or_do_not_match() {
    let (shape, host, context) = (wilson([2; 4]), &contexts()[0], &device_contexts()[0]);
    assert_fails(wilson([2, 2, 3, 2]).with_parity(Parity::Even), "needs even extents");
    assert_fails(shape.with_batch(0), "1 to 4096");
    assert_fails(SpinorField::<Fixed16>::zeros(host, shape), "no 16-bit fields");
    assert_fails(
        SpinorField::<f32>::zeros(host, shape.with_batch(2).unwrap()),
        "needs an OpenCL device",
    );
    assert_fails(SpinorField::<f32>::zeros(host, shape).unwrap().norm(), "needs an OpenCL device");
    assert_fails(
        SpinorField::<Fixed16>::zeros(context, Shape::staggered(shape.lattice()).unwrap()),
        "multiple of 4",
    );
    let [mut even, odd] = Parity::BOTH.map(|parity| {
        SpinorField::<f32>::zeros(context, shape.with_parity(parity).unwrap()).unwrap()
    });
    assert_fails(even.axpy(1.0, &odd), "on its odd sites");
    assert_fails(even.copy_from(&odd), "shares no site");
}
