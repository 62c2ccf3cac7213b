//! The algebra of links on the host, always in double precision.

use std::array::from_fn;

use num_complex::{Complex, Complex64};
use rand::RngExt;
use rand_distr::StandardNormal;

use crate::lattice::Real;
use crate::lattice::field::geometry::DIRECTIONS;
use crate::lattice::field::real::convert;

pub const COLOURS: usize = 3;

pub type Row<T = f64> = [Complex<T>; COLOURS];
pub type Link<T = f64> = [Row<T>; COLOURS];
/// The links that leave a site.
pub type Site<T> = [Link<T>; DIRECTIONS];

pub fn unit() -> Link {
    from_fn(|row| from_fn(|column| f64::from(row == column).into()))
}

/// Uniform over the group.
pub fn random(random: &mut impl RngExt) -> Link {
    let mut gaussian =
        || from_fn(|_| Complex::new(random.sample(StandardNormal), random.sample(StandardNormal)));
    let normalised = |row: Row| {
        let scale = dot(&row, &row).re.sqrt().recip();
        row.map(|element| element * scale)
    };
    let first = normalised(gaussian());
    let across = |row: Row| {
        let along = dot(&row, &first);
        normalised(from_fn(|i| row[i] - along * first[i]))
    };
    // Twice, in case the two rows began nearly parallel.
    let second = across(across(gaussian()));
    [first, second, last_row(&first, &second)]
}

/// The link whose first two or all three rows are `rows`.
#[inline(always)]
pub fn from_rows<T: Real>(rows: &[Row<T>]) -> Link {
    let wide = |[a, b, c]: Row<T>| [convert(a), convert(b), convert(c)];
    let (first, second) = (wide(rows[0]), wide(rows[1]));
    match rows.get(2) {
        Some(&third) => [first, second, wide(third)],
        None => [first, second, last_row(&first, &second)],
    }
}

#[inline]
pub fn rounded<T: Real>(link: Link) -> Link<T> {
    link.map(|row| row.map(convert))
}

#[inline]
fn last_row(a: &Row, b: &Row) -> Row {
    [(1, 2), (2, 0), (0, 1)].map(|(j, k)| (a[j] * b[k] - a[k] * b[j]).conj())
}

#[inline]
fn dot(a: &Row, b: &Row) -> Complex64 {
    a[0] * b[0].conj() + a[1] * b[1].conj() + a[2] * b[2].conj()
}

/// Written with real factors, which compilers turn into vector instructions.
#[inline(always)]
pub fn product(a: &Link, b: &Link) -> Link {
    let mut c = Link::default();
    for (k, row) in b.iter().enumerate() {
        for (j, &element) in row.iter().enumerate() {
            let turned = Complex::new(-element.im, element.re);
            for (c, a) in c.iter_mut().zip(a) {
                let term = element * a[k].re + turned * a[k].im;
                c[j] = if k == 0 { term } else { c[j] + term };
            }
        }
    }
    c
}

#[inline]
pub fn adjoint(u: &Link) -> Link {
    from_fn(|row| from_fn(|column| u[column][row].conj()))
}

#[inline]
pub fn trace(u: &Link) -> Complex64 {
    u[0][0] + u[1][1] + u[2][2]
}

/// Re tr(a b†).
#[inline]
pub fn overlap(a: &Link, b: &Link) -> f64 {
    let pairs = a.as_flattened().iter().zip(b.as_flattened());
    let parts: Complex64 = pairs.map(|(a, b)| Complex::new(a.re * b.re, a.im * b.im)).sum();
    parts.re + parts.im
}

/// The square of the largest of |(u u† - 1)ᵢⱼ| and |det u - 1|; infinite if any is NaN.
#[inline]
pub fn squared_deviation(u: &Link) -> f64 {
    let determinant = (dot(&u[2], &last_row(&u[0], &u[1])) - 1.0).norm_sqr();
    let entries = [(0, 0), (1, 0), (1, 1), (2, 0), (2, 1), (2, 2)];
    let entries = entries.map(|(i, j)| (dot(&u[i], &u[j]) - f64::from(i == j)).norm_sqr());
    if determinant.is_nan() {
        f64::INFINITY
    } else {
        entries.into_iter().fold(determinant, f64::max)
    }
}
