use num_complex::Complex;
use rand::RngExt;
use rayon::prelude::*;

use super::{Shape, kernels};
use crate::error::ensure;
use crate::lattice::Real;
use crate::lattice::geometry::EvenOdd;
use crate::lattice::real::check_support;
use crate::runtime::host_zeros;
use crate::workload::input::generate;
use crate::{Buffer, Context, Result, threads};

/// The order of the sites in a host array. Within a site, colour runs faster than spin.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum SiteOrder {
    /// t, z, y, x, with x fastest.
    Lexicographic,
    /// All even sites, then all odd ones, each in lexicographic order, as QUDA has them. It needs
    /// even extents.
    EvenOdd,
}

/// A complex number for each site, spin and colour, in the memory of a context.
#[derive(Debug)]
pub struct SpinorField<T> {
    pub(in crate::lattice) context: Context,
    shape: Shape,
    /// Lexicographic on the host; on a device as `cl/lattice/spinor/layout.cl` has it.
    pub(in crate::lattice) numbers: Buffer<Complex<T>>,
}

impl<T: Real> SpinorField<T> {
    /// A field of zeros.
    ///
    /// # Errors
    /// If it does not fit one allocation, or `T` is `f64` and the device has no doubles.
    pub fn zeros(context: &Context, shape: Shape) -> Result<Self> {
        check_support::<T>(context)?;
        let numbers = context.zeros(2 * shape.chiral_numbers(shape.lattice().volume()))?;
        Ok(Self { context: context.clone(), shape, numbers })
    }

    /// Real and imaginary parts drawn uniformly from [-1, 1). A seed gives the same field on every
    /// device.
    pub fn random(context: &Context, shape: Shape, seed: u64) -> Result<Self> {
        let mut field = Self::zeros(context, shape)?;
        field.import(&Self::random_numbers(shape, seed)?, SiteOrder::Lexicographic).map(|()| field)
    }

    pub(in crate::lattice) fn random_numbers(shape: Shape, seed: u64) -> Result<Vec<Complex<T>>> {
        generate(shape.numbers(), seed, |random, _| {
            let mut part = || T::nearest(2.0 * random.random::<f64>() - 1.0);
            Complex::new(part(), part())
        })
    }

    /// A field with the values `numbers`.
    pub fn from_host(
        context: &Context,
        shape: Shape,
        numbers: &[Complex<T>],
        order: SiteOrder,
    ) -> Result<Self> {
        check_length(shape, numbers.len())?;
        let mut field = Self::zeros(context, shape)?;
        field.import(numbers, order).map(|()| field)
    }

    /// Its sites, spins and colours.
    pub fn shape(&self) -> Shape {
        self.shape
    }

    /// Replaces its values.
    ///
    /// # Errors
    /// If there are too few or too many, or `order` does not suit the lattice.
    pub fn import(&mut self, numbers: &[Complex<T>], order: SiteOrder) -> Result<()> {
        check_length(self.shape, numbers.len())?;
        let (shape, even_odd) = (self.shape, self.even_odd(order)?);
        if !self.context.is_host() {
            return kernels::import(self, numbers, order);
        }
        let own = &mut self.numbers.host_mut()[..numbers.len()];
        gather(shape, numbers, own, |site| even_odd.map_or(site, |order| order.number(site)));
        Ok(())
    }

    /// Downloads its values.
    pub fn export(&self, order: SiteOrder) -> Result<Vec<Complex<T>>> {
        let mut numbers = host_zeros(self.shape.numbers())?;
        self.export_into(&mut numbers, order).map(|()| numbers)
    }

    /// As [`Self::export`], into an array of the caller's.
    pub fn export_into(&self, numbers: &mut [Complex<T>], order: SiteOrder) -> Result<()> {
        check_length(self.shape, numbers.len())?;
        let even_odd = self.even_odd(order)?;
        if !self.context.is_host() {
            return kernels::export(self, numbers, order);
        }
        let origin = |site| even_odd.map_or(site, |order| order.lexicographic(site));
        gather(self.shape, self.numbers.host(), numbers, origin);
        Ok(())
    }

    fn even_odd(&self, order: SiteOrder) -> Result<Option<EvenOdd>> {
        (order == SiteOrder::EvenOdd).then(|| EvenOdd::new(self.shape.lattice())).transpose()
    }
}

fn check_length(shape: Shape, len: usize) -> Result<()> {
    ensure!(len == shape.numbers(), "{shape} needs {} complex numbers, not {len}", shape.numbers());
    Ok(())
}

fn gather<T: Copy + Send + Sync>(
    shape: Shape,
    from: &[T],
    to: &mut [T],
    origin: impl Fn(usize) -> usize + Sync,
) {
    threads::run(|| {
        to.par_chunks_mut(shape.site_numbers()).enumerate().for_each(|(site, numbers)| {
            numbers.copy_from_slice(&from[origin(site) * numbers.len()..][..numbers.len()]);
        })
    });
}
