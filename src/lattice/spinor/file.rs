use std::fs::File;
use std::io::Write;
use std::path::{Path, PathBuf};

use num_complex::Complex;
use positioned_io::ReadAt;
use rayon::prelude::*;

use super::{Shape, SiteOrder, SpinorField};
use crate::error::ensure;
use crate::files::{self, npy};
use crate::lattice::{Lattice, Real};
use crate::runtime::host_zeros;
use crate::{Context, Error, Result, threads};

/// What one core reads at a time.
const PIECE_BYTES: usize = 1 << 20;

/// Fields of one shape in a `.npy` file: a complex array of shape (vector, t, z, y, x, spin, colour),
/// in either byte order and memory order.
#[derive(Debug)]
pub struct VectorFile {
    path: PathBuf,
    file: File,
    start: u64,
    vectors: usize,
    shape: Shape,
    bits: u32,
    is_big_endian: bool,
    is_fortran: bool,
}

impl VectorFile {
    /// Reads the header.
    pub fn open(path: impl AsRef<Path>) -> Result<Self> {
        Self::describe(path.as_ref()).map_err(Error::in_file(path.as_ref()))
    }

    fn describe(path: &Path) -> Result<Self> {
        let (array, file) = npy::Array::open(path)?;
        let extents: Vec<_> = array.header.shape().iter().map(|&extent| extent as usize).collect();
        let [vectors, t, z, y, x, spins, colours] = extents[..] else {
            return Err(Error::Invalid(format!(
                "the array has shape {extents:?}, not (vector, t, z, y, x, spin, colour)"
            )));
        };
        let (bits, is_big_endian) = array.complex_encoding()?;
        let shape = Shape::new(Lattice::new([x, y, z, t])?, spins, colours)?;
        let (start, is_fortran) = (array.start, array.header.order() == npyz::Order::Fortran);
        Ok(Self { path: path.into(), file, start, vectors, shape, bits, is_big_endian, is_fortran })
    }

    /// The number of fields.
    pub fn vectors(&self) -> usize {
        self.vectors
    }

    /// The shape of each.
    pub fn shape(&self) -> Shape {
        self.shape
    }

    /// The bits of each real number: 32 or 64.
    pub fn bits(&self) -> u32 {
        self.bits
    }

    /// Reads the fields. The host holds one at a time, or all if they are in Fortran order.
    ///
    /// # Errors
    /// If `T` is not the file's precision.
    pub fn load<T: Real>(&self, context: &Context) -> Result<Vec<SpinorField<T>>> {
        ensure!(T::BITS == self.bits, "the file holds f{}, not {}", self.bits, T::NAME);
        let mut numbers = host_zeros(self.shape.numbers())?;
        let mut whole = host_zeros(usize::from(self.is_fortran) * self.vectors * numbers.len())?;
        self.read(0, &mut whole)?;
        let load = |vector: usize| {
            match self.is_fortran {
                true => threads::run(|| {
                    numbers.par_iter_mut().enumerate().for_each(|(index, number)| {
                        *number = whole[vector + self.vectors * self.transposed(index)];
                    })
                }),
                false => self.read(vector * numbers.len(), &mut numbers)?,
            }
            SpinorField::from_host(context, self.shape, &numbers, SiteOrder::Lexicographic)
        };
        (0..self.vectors).map(load).collect()
    }

    fn read<T: Real>(&self, first: usize, numbers: &mut [Complex<T>]) -> Result<()> {
        let start = self.start + (first * size_of::<Complex<T>>()) as u64;
        let pieces = bytemuck::cast_slice_mut(numbers).par_chunks_mut(PIECE_BYTES);
        threads::run(|| {
            pieces.enumerate().try_for_each(|(index, bytes)| {
                let offset = start + (index * PIECE_BYTES) as u64;
                self.file.read_exact_at(offset, bytes).map_err(Error::io(&self.path))?;
                if self.is_big_endian {
                    bytes.chunks_exact_mut(size_of::<T>()).for_each(<[u8]>::reverse);
                }
                Ok(())
            })
        })
    }

    /// Reverses the order of a field's six indices.
    fn transposed(&self, mut index: usize) -> usize {
        let [x, y, z, t] = self.shape.lattice().extents();
        [self.shape.colours(), self.shape.spins(), x, y, z, t].into_iter().fold(0, |sum, extent| {
            let digit = index % extent;
            index /= extent;
            sum * extent + digit
        })
    }
}

/// Writes what [`VectorFile`] reads, whole or not at all. `piece` gives each of that many parts of the
/// array in turn.
pub(in crate::lattice) fn write_vectors<T: Real>(
    path: &Path,
    shape: Shape,
    [vectors, pieces]: [usize; 2],
    mut piece: impl FnMut(usize) -> Result<Vec<Complex<T>>>,
) -> Result<()> {
    let [x, y, z, t] = shape.lattice().extents();
    let extents = [vectors, t, z, y, x, shape.spins(), shape.colours()];
    files::replace_with(path, |file| {
        file.write_all(&npy::complex_header(extents, T::BITS)).map_err(Error::io(path))?;
        for number in 0..pieces {
            file.write_all(bytemuck::cast_slice(&piece(number)?)).map_err(Error::io(path))?;
        }
        Ok(())
    })
}
