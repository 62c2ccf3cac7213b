use std::marker::PhantomData;

use num_complex::Complex;
use rand::RngExt;

use super::Shape;
use crate::error::ensure;
use crate::lattice::field::geometry::EvenOdd;
use crate::lattice::field::real::{Sealed, arithmetic};
use crate::lattice::field::{Field, HasField, Packing, Selection, field_argument};
use crate::lattice::{Parity, Precision, Real};
use crate::registry::Defines;
use crate::runtime::host_zeros;
use crate::workload::input::generate;
use crate::{Context, Error, Result};

/// The order of the sites in a host array. Within a site, colour runs faster than spin. The members of
/// a batch follow each other, and a field of one parity has its sites in lexicographic order.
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
pub struct SpinorField<P> {
    pub(in crate::lattice) numbers: Field,
    shape: Shape,
    precision: PhantomData<P>,
}

impl<P: Precision> SpinorField<P> {
    /// A field of zeros.
    ///
    /// # Errors
    /// If it does not fit one allocation, or the context lacks `P`. The host has no parities and no
    /// batches, and 16 bits need a multiple of four numbers at a site, up to 256.
    pub fn zeros(context: &Context, shape: Shape) -> Result<Self> {
        let mut field = Self::allocate(context, shape)?;
        field.numbers.clear().map(|()| field)
    }

    /// Its numbers are arbitrary until they are written.
    pub(in crate::lattice) fn allocate(context: &Context, shape: Shape) -> Result<Self> {
        const FIXED_WORD_NUMBERS: usize = 4;
        /// A thread holds all the numbers that share a scale.
        const MOST_FIXED_NUMBERS: usize = 256;
        if context.is_host() && (shape.parity().is_some() || shape.batch() > 1) {
            return Err(Error::Unsupported(format!(
                "{shape} needs an OpenCL device; on a CPU, install PoCL"
            )));
        }
        let numbers = shape.site_numbers();
        ensure!(
            P::BITS > 16
                || numbers.is_multiple_of(FIXED_WORD_NUMBERS) && numbers <= MOST_FIXED_NUMBERS,
            "16 bits need a multiple of {FIXED_WORD_NUMBERS} numbers at a site, up to {MOST_FIXED_NUMBERS}, unlike {shape}"
        );
        let numbers = Field::allocate(
            context,
            shape.lattice(),
            shape.element(P::BITS),
            shape.parity(),
            shape.batch(),
        )?;
        Ok(Self { numbers, shape, precision: PhantomData })
    }

    /// Real and imaginary parts drawn uniformly from [-1, 1). A seed gives the same field on every
    /// device.
    pub fn random(context: &Context, shape: Shape, seed: u64) -> Result<Self> {
        let mut field = Self::zeros(context, shape)?;
        field.import(&Self::random_numbers(shape, seed)?, SiteOrder::Lexicographic).map(|()| field)
    }

    pub(in crate::lattice) fn random_numbers(
        shape: Shape,
        seed: u64,
    ) -> Result<Vec<Complex<P::Real>>> {
        generate(shape.numbers(), seed, |random, _| {
            let mut part = || P::Real::nearest(2.0 * random.random::<f64>() - 1.0);
            Complex::new(part(), part())
        })
    }

    /// A copy. The numbers do not leave the device.
    pub fn try_clone(&self) -> Result<Self> {
        Ok(Self { numbers: self.numbers.try_clone()?, ..*self })
    }

    /// Its sites, spins, colours and batch.
    pub fn shape(&self) -> Shape {
        self.shape
    }

    /// Replaces its values.
    ///
    /// # Errors
    /// If there are too few or too many, or `order` does not suit the lattice.
    pub fn import(&mut self, numbers: &[Complex<P::Real>], order: SiteOrder) -> Result<()> {
        check_length(self.shape, numbers.len())?;
        let selections = selections(self.shape, order)?;
        let mut parts = numbers.chunks(numbers.len() / selections.len()).zip(selections);
        parts.try_for_each(|(numbers, sites)| {
            self.numbers.write(sites, 0, numbers, Packing::AsStored)
        })
    }

    /// Downloads its values.
    pub fn export(&self, order: SiteOrder) -> Result<Vec<Complex<P::Real>>> {
        let mut numbers = host_zeros(self.shape.numbers())?;
        self.export_into(&mut numbers, order).map(|()| numbers)
    }

    /// As [`Self::export`], into an array of the caller's.
    pub fn export_into(&self, numbers: &mut [Complex<P::Real>], order: SiteOrder) -> Result<()> {
        check_length(self.shape, numbers.len())?;
        let selections = selections(self.shape, order)?;
        let mut parts = numbers.chunks_mut(self.shape.numbers() / selections.len()).zip(selections);
        parts.try_for_each(|(numbers, sites)| self.numbers.read(sites, numbers, Packing::AsStored))
    }

    /// Downloads one time slice of a member of a field on all sites.
    pub(in crate::lattice) fn export_slice(
        &self,
        member: usize,
        t: usize,
    ) -> Result<Vec<Complex<P::Real>>> {
        let sites = self.shape.lattice().interior().slice(t);
        let mut numbers = host_zeros(sites.volume() * self.shape.site_numbers())?;
        let selection = Selection { sites, parity: None, member };
        self.numbers.read(selection, &mut numbers, Packing::AsStored).map(|()| numbers)
    }

    /// As [`GaugeField::defines`](crate::lattice::GaugeField::defines).
    pub fn defines(&self, name: &str) -> Defines {
        self.numbers.define(name, arithmetic::<P::Real>())
    }
}

impl<T: Real> SpinorField<T> {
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
}

impl<P> HasField for SpinorField<P> {
    fn field(&self) -> &Field {
        &self.numbers
    }
}

field_argument!(<P: Precision> input &SpinorField<P>, |own| &[&own.numbers]);
field_argument!(<P: Precision> output &mut SpinorField<P>, |own| &[&own.numbers]);
field_argument!(<P: Precision> input &[SpinorField<P>], |own| own);
field_argument!(<P: Precision> output &mut [SpinorField<P>], |own| own);

/// The equal parts of a host array, in their order.
fn selections(shape: Shape, order: SiteOrder) -> Result<impl ExactSizeIterator<Item = Selection>> {
    let parities = match (shape.parity(), order) {
        (None, SiteOrder::EvenOdd) => {
            EvenOdd::new(shape.lattice()).map(|_| Parity::BOTH.map(Some).to_vec())?
        }
        (own, _) => vec![own],
    };
    Ok((0..shape.batch() * parities.len()).map(move |part| Selection {
        sites: shape.lattice().interior(),
        parity: parities[part % parities.len()],
        member: part / parities.len(),
    }))
}

fn check_length(shape: Shape, len: usize) -> Result<()> {
    ensure!(len == shape.numbers(), "{shape} needs {} complex numbers, not {len}", shape.numbers());
    Ok(())
}
