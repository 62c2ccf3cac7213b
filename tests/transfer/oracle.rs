//! Null vectors as matrices, block by block, and their QR by Householder reflections.

use hepcl::Context;
use hepcl::lattice::SiteOrder::Lexicographic;
use hepcl::lattice::{Complex, Lattice, Real, Shape, SpinorField, Transfer};
use rand::RngExt;

pub type C = Complex<f64>;
/// Columns, or whole fields.
pub type Matrix = Vec<Vec<C>>;

pub fn shape(extents: [usize; 4], spins: usize, colours: usize) -> Shape {
    Shape::new(Lattice::new(extents).unwrap(), spins, colours).unwrap()
}

pub fn random_matrix(rows: usize, columns: usize, seed: u64) -> Matrix {
    let mut random = crate::common::random(seed);
    let mut entry = || C::new(random.random_range(-1.0..1.0), random.random_range(-1.0..1.0));
    (0..columns).map(|_| (0..rows).map(|_| entry()).collect()).collect()
}

pub fn dot(a: &[C], b: &[C]) -> C {
    let runs = a.chunks(64).zip(b.chunks(64));
    runs.map(|(a, b)| a.iter().zip(b).map(|(a, b)| a.conj() * b).sum::<C>()).sum()
}

/// The Q of a thin QR with positive diagonal.
pub fn householder(mut a: Matrix) -> Matrix {
    let reflect = |v: &[C], column: &mut [C]| {
        let factor = 2.0 * dot(v, column) / dot(v, v);
        column.iter_mut().zip(v).for_each(|(x, v)| *x -= factor * v);
    };
    let (count, mut mirrors) = (a.len(), Matrix::new());
    let column = |k: usize| {
        mirrors.iter().enumerate().for_each(|(j, v)| reflect(v, &mut a[k][j..]));
        let mut v = a[k][k..].to_vec();
        let (phase, norm) = (C::cis(v[0].arg()), dot(&v, &v).re.sqrt());
        v[0] += phase * norm;
        mirrors.push(v);
        let mut q = vec![C::ZERO; a[k].len()];
        q[k] = -phase;
        mirrors.iter().enumerate().rev().for_each(|(j, v)| reflect(v, &mut q[j..]));
        q
    };
    (0..count).map(column).collect()
}

/// The places of each block's rows, in the lexicographic order of the coarse field.
pub fn blocks(shape: Shape, block: [usize; 4]) -> Vec<Vec<usize>> {
    let (extents, spins, colours) = (shape.lattice().extents(), shape.spins(), shape.colours());
    let mut blocks = vec![vec![]; 2 * shape.lattice().volume() / block.iter().product::<usize>()];
    for place in 0..shape.numbers() {
        let (mut site, mut coarse, mut stride, mut parity) = (place / (spins * colours), 0, 1, 0);
        for mu in 0..4 {
            coarse += site % extents[mu] / block[mu] * stride;
            parity += site % extents[mu];
            (site, stride) = (site / extents[mu], stride * extents[mu] / block[mu]);
        }
        let chirality = if spins == 1 { parity % 2 } else { place / colours % spins / (spins / 2) };
        blocks[2 * coarse + chirality].push(place);
    }
    blocks
}

pub fn rows(fields: &Matrix, places: &[usize]) -> Matrix {
    fields.iter().map(|field| places.iter().map(|&place| field[place]).collect()).collect()
}

pub fn upload<T: Real>(context: &Context, shape: Shape, fields: &Matrix) -> Vec<SpinorField<T>> {
    let narrow = |z: &C| Complex::new(T::from(z.re).unwrap(), T::from(z.im).unwrap());
    let upload = |field: &Vec<C>| {
        let numbers: Vec<_> = field.iter().map(narrow).collect();
        SpinorField::from_host(context, shape, &numbers, Lexicographic).unwrap()
    };
    fields.iter().map(upload).collect()
}

pub fn download<T: Real>(fields: &[SpinorField<T>]) -> Matrix {
    let widen = |z: Complex<T>| C::new(z.re.as_(), z.im.as_());
    let download = |field: &SpinorField<T>| {
        field.export(Lexicographic).unwrap().into_iter().map(widen).collect()
    };
    fields.iter().map(download).collect()
}

pub fn basis<T: Real>(transfer: &Transfer<T>) -> Matrix {
    let vectors = (0..transfer.blocking().vectors()).map(|j| transfer.vector(j).unwrap());
    download(&vectors.collect::<Vec<_>>())
}

pub fn epsilon<T: Real>() -> f64 {
    T::epsilon().as_()
}

/// What the documentation promises.
pub fn tolerance<T: Real>() -> f64 {
    if size_of::<T>() == 4 { 1e-5 } else { 1e-13 }
}

#[track_caller]
pub fn assert_close(found: &Matrix, expected: &Matrix, tolerance: f64, what: &str) {
    assert_eq!(found.len(), expected.len());
    for (a, b) in found.iter().flatten().zip(expected.iter().flatten()) {
        assert!((a - b).norm() <= tolerance, "{what}: {a} is not within {tolerance:e} of {b}");
    }
}

/// `q` must be orthonormal, and Householder's for `b` within that condition number's rounding.
#[track_caller]
pub fn assert_qr<T: Real>(b: Matrix, q: &Matrix, condition: f64, what: &str) {
    let gram = q.iter().map(|a| q.iter().map(|b| dot(a, b)).collect()).collect();
    let unit = |i| (0..q.len()).map(|j| C::from(f64::from(u8::from(i == j)))).collect();
    assert_close(&gram, &(0..q.len()).map(unit).collect(), tolerance::<T>(), what);
    assert_close(q, &householder(b), (16.0 + 4.0 * condition) * epsilon::<T>(), what);
}

/// Checks every block of a transfer from `fields`, and returns it with its vectors.
pub fn checked<T: Real>(
    context: &Context,
    shape: Shape,
    block: [usize; 4],
    fields: &Matrix,
    condition: f64,
) -> (Transfer<T>, Vec<SpinorField<T>>) {
    let what = format!("{shape} in {block:?} at {condition:e} on {}", context.device());
    let vectors = upload::<T>(context, shape, fields);
    let before = download(&vectors);
    let transfer = Transfer::new(&vectors, block).unwrap();
    assert!(download(&vectors) == before, "{what}");
    assert_eq!(transfer.deficiencies(), [], "{what}");
    let q = basis(&transfer);
    for places in blocks(shape, block) {
        assert_qr::<T>(rows(&before, &places), &rows(&q, &places), condition, &what);
    }
    (transfer, vectors)
}
