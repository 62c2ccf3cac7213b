//! Seeded inputs, and the sizes in their names.

use bytemuck::Pod;
use rand::SeedableRng;
use rand_pcg::Pcg64Mcg;
use rayon::prelude::*;

use crate::runtime::host_zeros;
use crate::{Result, threads};

/// Each run of this many values has its own generator, so the number of cores changes nothing.
const RUN: usize = 1 << 14;

/// `len` values, each made from a random generator and its index.
pub fn generate<T: Pod + Send>(
    len: usize,
    seed: u64,
    make: impl Fn(&mut Pcg64Mcg, usize) -> T + Sync,
) -> Result<Vec<T>> {
    let mut values = host_zeros(len)?;
    threads::run(|| {
        values.par_chunks_mut(RUN).enumerate().for_each(|(run, values)| {
            let mut random = Pcg64Mcg::seed_from_u64(seed.rotate_left(32) ^ run as u64);
            for (index, value) in values.iter_mut().enumerate() {
                *value = make(&mut random, run * RUN + index);
            }
        })
    });
    Ok(values)
}

/// The bytes in a size such as `256KiB`.
pub fn parse_size(size: &str) -> Option<usize> {
    let units = [("GiB", 30), ("MiB", 20), ("KiB", 10), ("B", 0)];
    let (number, shift) =
        units.iter().find_map(|(unit, shift)| Some((size.strip_suffix(unit)?, shift)))?;
    number.parse::<usize>().ok()?.checked_mul(1 << shift)
}
