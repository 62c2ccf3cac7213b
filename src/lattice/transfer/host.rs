//! Block orthogonalisation, restriction and prolongation as they are defined, in double precision.
//!
//! Fields are lexicographic, and a block holds column after column.

use num_complex::{Complex, Complex64};
use rayon::prelude::*;

use super::Blocking;
use super::basis::{Basis, DROPPED, LEAST_REMAINDER, NOISE, UNUSABLE};
use super::blocking::CHIRALITIES;
use crate::lattice::field::real::convert;
use crate::lattice::{Real, SpinorField};
use crate::threads;

/// The places in a fine field of a block's rows.
fn places(blocking: &Blocking, block: usize) -> Vec<usize> {
    let (fine, chirality) = (blocking.fine(), block % CHIRALITIES);
    let sites = blocking.sites(blocking.coarse().lattice().interior().site(block / CHIRALITIES));
    let (lattice, numbers) = (fine.lattice().interior(), fine.site_numbers());
    let own = |index| {
        let site = sites.site(index);
        let first = lattice.index(site).unwrap_or_default() * numbers;
        match fine.is_staggered() {
            true if site.iter().sum::<usize>() % 2 != chirality => first..first,
            true => first..first + numbers,
            false => first + chirality * numbers / 2..first + (chirality + 1) * numbers / 2,
        }
    };
    (0..sites.volume()).flat_map(own).collect()
}

fn gather<T: Real>(field: &SpinorField<T>, places: &[usize]) -> Vec<Complex64> {
    let numbers = field.numbers.host::<T>(0);
    places.iter().map(|&place| convert(numbers[place])).collect()
}

/// Summed in halves, so that the error hardly grows with the length.
fn dot<A: Real>(a: &[Complex<A>], b: &[Complex64]) -> Complex64 {
    const LONGEST_RUN: usize = 32;
    match b.len() / 2 {
        half if b.len() > LONGEST_RUN => dot(&a[..half], &b[..half]) + dot(&a[half..], &b[half..]),
        _ => a.iter().zip(b).map(|(&a, b)| convert::<A, f64>(a).conj() * b).sum(),
    }
}

fn add_multiple<A: Real>(sum: &mut [Complex64], factor: Complex64, column: &[Complex<A>]) {
    sum.iter_mut().zip(column).for_each(|(sum, &entry)| *sum += factor * convert::<A, f64>(entry));
}

/// A column of Q, and the multiples of the normalised vectors that it is made of.
struct Column {
    entries: Vec<Complex64>,
    recipe: Vec<Complex64>,
}

/// Turns `own` into its normalised remainder, or into zero, and returns its flaw.
fn gram_schmidt(own: &mut Column, earlier: &[Column], epsilon: f64) -> u8 {
    let Column { entries: column, recipe } = own;
    if !column.iter().all(|entry| entry.is_finite()) {
        column.fill(Complex64::ZERO);
        return UNUSABLE;
    }
    // Squares must neither overflow nor vanish.
    let parts: &mut [f64] = bytemuck::cast_slice_mut(column);
    let largest = parts.iter().fold(f64::MIN_POSITIVE, |largest, part| largest.max(part.abs()));
    parts.iter_mut().for_each(|part| *part /= largest);

    let length = |column: &[Complex64]| dot(column, column).re.sqrt();
    let norm = length(column);
    let (least, mut before, mut remainder) =
        (f64::from(LEAST_REMAINDER) * epsilon * norm, f64::INFINITY, norm);
    recipe.resize(earlier.len(), Complex64::ZERO);
    recipe.push(norm.into());
    // A sweep that cancels much leaves its rounding errors for the next.
    while remainder < before / 2.0 && remainder > least {
        for other in earlier {
            let factor = -dot(&other.entries, column);
            add_multiple(column, factor, &other.entries);
            add_multiple(recipe, factor, &other.recipe);
        }
        (before, remainder) = (remainder, length(column));
    }
    let is_kept = remainder > least.max(f64::from(NOISE) * epsilon * length(recipe));
    let scale = if is_kept { remainder.recip() } else { 0.0 };
    column.iter_mut().chain(recipe).for_each(|entry| *entry *= scale);
    if is_kept { 0 } else { DROPPED }
}

/// Returns each column's flaw.
pub fn orthogonalise<T: Real>(basis: &mut Basis<T>, vectors: &[SpinorField<T>]) -> Vec<u8> {
    let blocking = basis.blocking;
    let mut flaws = vec![0; blocking.coarse().numbers()];
    for slab in &mut basis.slabs {
        let blocks = slab.numbers.host_mut().par_chunks_mut(blocking.block_numbers());
        let flaws = flaws[slab.blocks.start * vectors.len()..].par_chunks_mut(vectors.len());
        let blocks = (slab.blocks.clone(), blocks, flaws).into_par_iter();
        threads::run(|| {
            blocks.for_each(|(block, numbers, flaws)| {
                let (places, mut columns) = (places(&blocking, block), vec![]);
                for (index, stored) in numbers.chunks_mut(blocking.rows()).enumerate() {
                    let mut column =
                        Column { entries: gather(&vectors[index], &places), recipe: vec![] };
                    flaws[index] = gram_schmidt(&mut column, &columns, T::epsilon().as_());
                    stored
                        .iter_mut()
                        .zip(&column.entries)
                        .for_each(|(to, &from)| *to = convert(from));
                    columns.push(column);
                }
            })
        });
    }
    flaws
}

fn columns<T: Real>(basis: &Basis<T>, block: usize) -> impl Iterator<Item = &[Complex<T>]> {
    let (slab, len) =
        (&basis.slabs[block / basis.slabs[0].blocks.len()], basis.blocking.block_numbers());
    slab.numbers.host()[(block - slab.blocks.start) * len..][..len].chunks(basis.blocking.rows())
}

pub fn restrict<T: Real>(basis: &Basis<T>, fine: &SpinorField<T>, coarse: &mut SpinorField<T>) {
    let blocks = coarse.numbers.host_mut::<T>(0).par_chunks_mut(basis.blocking.vectors());
    threads::run(|| {
        blocks.enumerate().for_each(|(block, results)| {
            let values = gather(fine, &places(&basis.blocking, block));
            for (result, column) in results.iter_mut().zip(columns(basis, block)) {
                *result = convert(dot(column, &values));
            }
        })
    });
}

pub fn prolong<T: Real>(basis: &Basis<T>, coarse: &SpinorField<T>, fine: &mut SpinorField<T>) {
    let (blocking, coarse) = (basis.blocking, coarse.numbers.host::<T>(0));
    // The blocks of a coarse time slice fill a stretch of the fine field.
    let slices = blocking.coarse().lattice().extents()[3];
    let (blocks, numbers) = (blocking.blocks() / slices, blocking.fine().numbers() / slices);
    let stretches = fine.numbers.host_mut::<T>(0)[..slices * numbers].par_chunks_mut(numbers);
    threads::run(|| {
        stretches.enumerate().for_each(|(t, stretch)| {
            for block in t * blocks..(t + 1) * blocks {
                let places = places(&blocking, block);
                let mut sums = vec![Complex64::ZERO; places.len()];
                let coefficients = &coarse[block * blocking.vectors()..];
                for (column, &coefficient) in columns(basis, block).zip(coefficients) {
                    add_multiple(&mut sums, convert(coefficient), column);
                }
                for (place, sum) in places.into_iter().zip(sums) {
                    stretch[place - t * numbers] = convert(sum);
                }
            }
        })
    });
}
