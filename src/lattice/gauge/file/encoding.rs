use rayon::prelude::*;

use crate::lattice::Real;
use crate::lattice::field::geometry::DIRECTIONS;
use crate::lattice::gauge::su3::{self, COLOURS, Link, Row};
use crate::threads;

/// How links are spelled in a file.
#[derive(Clone, Copy, Debug)]
pub(super) struct Encoding {
    pub bits: u32,
    pub is_big_endian: bool,
    /// The stored rows of each link.
    pub rows: usize,
}

impl Encoding {
    pub fn full(bits: u32, is_big_endian: bool) -> Self {
        Self { bits, is_big_endian, rows: COLOURS }
    }

    fn link_bytes(self) -> usize {
        self.rows * COLOURS * 2 * self.bits as usize / 8
    }

    pub fn site_bytes(self) -> usize {
        DIRECTIONS * self.link_bytes()
    }

    /// Numbers are widened as they are; a missing row is rebuilt in double precision.
    pub fn decode<T: Real>(self, bytes: &[u8], links: &mut [Link<T>]) {
        if self.rows == COLOURS {
            return self.decode_numbers::<T>(bytes, bytemuck::cast_slice_mut(links));
        }
        for (link, bytes) in links.iter_mut().zip(bytes.chunks(self.link_bytes())) {
            let mut rows = [Row::<f64>::default(); 2];
            self.decode_numbers::<f64>(bytes, bytemuck::cast_slice_mut(&mut rows));
            *link = su3::rounded(su3::from_rows(&rows));
        }
    }

    #[inline]
    fn decode_numbers<T: Real>(self, bytes: &[u8], numbers: &mut [T]) {
        fn each<const N: usize, T: Real>(
            bytes: &[u8],
            numbers: &mut [T],
            read: impl Fn([u8; N]) -> f64,
        ) {
            numbers
                .iter_mut()
                .zip(bytes.as_chunks().0)
                .for_each(|(number, &bytes)| *number = T::nearest(read(bytes)));
        }
        match (self.bits, self.is_big_endian) {
            (32, true) => each(bytes, numbers, |bytes| f32::from_be_bytes(bytes).into()),
            (32, false) => each(bytes, numbers, |bytes| f32::from_le_bytes(bytes).into()),
            (_, true) => each(bytes, numbers, f64::from_be_bytes),
            (_, false) => each(bytes, numbers, f64::from_le_bytes),
        }
    }

    /// The bytes of `links` in a file, with all three rows.
    pub fn encode<T: Real>(self, links: &[Link<T>]) -> Vec<u8> {
        fn each<const N: usize, T: Real>(
            links: &[Link<T>],
            write: impl Fn(f64) -> [u8; N] + Sync,
        ) -> Vec<u8> {
            let numbers = bytemuck::cast_slice::<_, T>(links).par_iter();
            threads::run(|| numbers.map(|number| write(number.as_())).collect::<Vec<_>>())
                .into_flattened()
        }
        match (self.bits, self.is_big_endian) {
            (32, true) => each(links, |number| (number as f32).to_be_bytes()),
            (32, false) => each(links, |number| (number as f32).to_le_bytes()),
            (_, true) => each(links, f64::to_be_bytes),
            (_, false) => each(links, f64::to_le_bytes),
        }
    }
}
