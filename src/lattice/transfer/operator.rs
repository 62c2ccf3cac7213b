use std::path::Path;
use std::slice::{from_mut, from_ref};

use num_complex::Complex;

use super::basis::{Basis, DROPPED, UNUSABLE};
use super::blocking::CHIRALITIES;
use super::kernels::{self, Orthogonaliser};
use super::{Blocking, host};
use crate::error::ensure;
use crate::lattice::spinor::write_vectors;
use crate::lattice::{Parity, Real, Shape, SiteOrder, SpinorField};
use crate::runtime::host_zeros;
use crate::{Context, Error, Result};

/// A vector that, within one block, is a combination of those before it. Its column is zero.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Deficiency {
    /// The block's site on the coarse lattice.
    pub site: [usize; 4],
    /// The block's chirality, 0 or 1.
    pub chirality: usize,
    /// The vector's index.
    pub vector: usize,
}

/// Null vectors, orthonormalised block by block, and the maps that they define between a fine and a
/// coarse field.
///
/// ```
/// use hepcl::lattice::{Lattice, Shape, SpinorField, Transfer};
///
/// let (context, shape) = (hepcl::Context::auto()?, Shape::wilson(Lattice::new([4; 4])?)?);
/// let random = |seed| SpinorField::<f32>::random(&context, shape, seed);
/// let transfer = Transfer::new(&[random(1)?, random(2)?, random(3)?], [2; 4])?;
/// let coarse = transfer.restrict(&random(4)?)?;
/// assert_eq!(coarse.shape(), Shape::new(Lattice::new([2; 4])?, 2, 3)?);
/// # Ok::<(), hepcl::Error>(())
/// ```
#[derive(Debug)]
pub struct Transfer<T> {
    pub(super) basis: Basis<T>,
    is_built: bool,
    deficiencies: Vec<Deficiency>,
    orthogonaliser: Orthogonaliser<T>,
}

impl<T: Real> Transfer<T> {
    /// Orthonormalises `vectors` in boxes of `block` sites, and leaves them unchanged. Each block
    /// gets what Gram-Schmidt would give it.
    ///
    /// # Errors
    /// As [`Blocking::new`]; or if the vectors differ in shape or context, or one is not finite.
    pub fn new(vectors: &[SpinorField<T>], block: [usize; 4]) -> Result<Self> {
        ensure!(!vectors.is_empty(), "there are no vectors");
        let blocking = Blocking::new(vectors[0].shape(), block, vectors.len())?;
        let mut transfer = Self::allocate(&vectors[0].numbers.context, blocking)?;
        transfer.rebuild(vectors).map(|()| transfer)
    }

    /// It has no basis yet.
    pub(in crate::lattice) fn allocate(context: &Context, blocking: Blocking) -> Result<Self> {
        let (basis, orthogonaliser) = (Basis::allocate(context, blocking)?, Orthogonaliser::new());
        Ok(Self { basis, is_built: false, deficiencies: vec![], orthogonaliser })
    }

    /// Starts again from as many vectors of the same shape, in the same memory.
    ///
    /// # Errors
    /// As [`Self::new`]. If a vector is not finite, the transfer has no basis until it is rebuilt.
    pub fn rebuild(&mut self, vectors: &[SpinorField<T>]) -> Result<()> {
        let wanted = self.blocking().vectors();
        ensure!(
            vectors.len() == wanted,
            "the transfer has {wanted} vectors, not {}",
            vectors.len()
        );
        self.check_fields(vectors, self.blocking().fine())?;
        self.orthogonalise(vectors)
    }

    /// The vectors are single fields, or the members of one.
    fn orthogonalise(&mut self, vectors: &[SpinorField<T>]) -> Result<()> {
        self.is_built = false;
        self.basis.rounded.clear();
        self.deficiencies.clear();
        let flaws = match self.basis.context.is_host() {
            true => host::orthogonalise(&mut self.basis, vectors),
            false => self.orthogonaliser.run(&mut self.basis, vectors)?,
        };
        self.deficiencies = self.interpret(&flaws)?;
        self.is_built = true;
        Ok(())
    }

    /// `flaws` has the lexicographic order of a coarse field, or is empty.
    fn interpret(&self, flaws: &[u8]) -> Result<Vec<Deficiency>> {
        let (sites, vectors) = (self.blocking().coarse().lattice().interior(), self.vector_count());
        let interpret = |(index, &flaw): (usize, &u8)| {
            let (block, vector) = (index / vectors, index % vectors);
            let (site, chirality) = (sites.site(block / CHIRALITIES), block % CHIRALITIES);
            let place = || format!("in the block at {:?}", self.blocking().sites(site).origin);
            match flaw {
                DROPPED => Ok(Deficiency { site, chirality, vector }),
                UNUSABLE => {
                    Err(Error::Invalid(format!("vector {vector} has NaN or infinity {}", place())))
                }
                _ => {
                    Err(Error::WrongResult(format!("vector {vector} did not converge {}", place())))
                }
            }
        };
        flaws.iter().enumerate().filter(|flaw| *flaw.1 != 0).map(interpret).collect()
    }

    /// Its blocks, and the shapes of its fields.
    pub fn blocking(&self) -> Blocking {
        self.basis.blocking
    }

    fn vector_count(&self) -> usize {
        self.blocking().vectors()
    }

    /// Block by block, the vectors whose remainder was under 16 machine epsilons of their norm, or
    /// under 4 of the terms that cancelled to give it.
    pub fn deficiencies(&self) -> &[Deficiency] {
        &self.deficiencies
    }

    /// The products of `fine` with the columns of each block.
    pub fn restrict(&self, fine: &SpinorField<T>) -> Result<SpinorField<T>> {
        let mut coarse = SpinorField::zeros(&self.basis.context, self.blocking().coarse())?;
        self.restrict_into(fine, &mut coarse).map(|()| coarse)
    }

    /// The combination of each block's columns that `coarse` gives.
    pub fn prolong(&self, coarse: &SpinorField<T>) -> Result<SpinorField<T>> {
        let mut fine = SpinorField::zeros(&self.basis.context, self.blocking().fine())?;
        self.prolong_into(coarse, &mut fine).map(|()| fine)
    }

    /// As [`Self::restrict`], into an existing field.
    pub fn restrict_into(&self, fine: &SpinorField<T>, coarse: &mut SpinorField<T>) -> Result<()> {
        self.restrict_batch(from_ref(fine), from_mut(coarse))
    }

    /// As [`Self::prolong`], into an existing field.
    pub fn prolong_into(&self, coarse: &SpinorField<T>, fine: &mut SpinorField<T>) -> Result<()> {
        self.prolong_batch(from_ref(coarse), from_mut(fine))
    }

    /// Restricts many fields. A device reads the basis once for every 32.
    pub fn restrict_batch(
        &self,
        fine: &[SpinorField<T>],
        coarse: &mut [SpinorField<T>],
    ) -> Result<()> {
        self.check_batch(fine, coarse)?;
        if !self.basis.context.is_host() {
            return kernels::restrict(&self.basis, fine, coarse);
        }
        fine.iter().zip(coarse).for_each(|(from, to)| host::restrict(&self.basis, from, to));
        Ok(())
    }

    /// Prolongs many fields. A device reads the basis once for every 32.
    pub fn prolong_batch(
        &self,
        coarse: &[SpinorField<T>],
        fine: &mut [SpinorField<T>],
    ) -> Result<()> {
        self.check_batch(fine, coarse)?;
        if !self.basis.context.is_host() {
            return kernels::prolong(&self.basis, coarse, fine);
        }
        coarse.iter().zip(fine).for_each(|(from, to)| host::prolong(&self.basis, from, to));
        Ok(())
    }

    /// The orthonormalised vector of that index.
    pub fn vector(&self, index: usize) -> Result<SpinorField<T>> {
        let (count, shape) = (self.vector_count(), self.blocking().coarse());
        ensure!(index < count, "there is no vector {index} among {count}");
        let mut unit = host_zeros(shape.numbers())?;
        unit[index..].iter_mut().step_by(count).for_each(|one| *one = Complex::from(T::one()));
        let order = SiteOrder::Lexicographic;
        self.prolong(&SpinorField::from_host(&self.basis.context, shape, &unit, order)?)
    }

    /// Writes every [`Self::vector`] as a [`VectorFile`](crate::lattice::VectorFile).
    pub fn write(&self, path: impl AsRef<Path>) -> Result<()> {
        let vector = |index| self.vector(index)?.export(SiteOrder::Lexicographic);
        write_vectors(path.as_ref(), self.blocking().fine(), [self.vector_count(); 2], vector)
    }

    /// The largest entry of V†V - 1 in any block, apart from the zero columns. It is measured by
    /// restricting each vector, so its own error is a few machine epsilons.
    pub fn orthonormality_error(&self) -> Result<f64> {
        let (count, sites) = (self.vector_count(), self.blocking().coarse().lattice().interior());
        (0..count).try_fold(0.0, |worst, vector| {
            let mut errors =
                self.restrict(&self.vector(vector)?)?.export(SiteOrder::Lexicographic)?;
            errors[vector..].iter_mut().step_by(count).for_each(|one| one.re = one.re - T::one());
            for zero in self.deficiencies.iter().filter(|zero| zero.vector == vector) {
                let block =
                    sites.index(zero.site).unwrap_or_default() * CHIRALITIES + zero.chirality;
                errors[block * count + vector] = Complex::from(T::zero());
            }
            Ok(errors.iter().map(|error| error.norm().as_()).fold(worst, f64::max))
        })
    }

    fn check_batch(&self, fine: &[SpinorField<T>], coarse: &[SpinorField<T>]) -> Result<()> {
        ensure!(self.is_built, "the last rebuild failed; rebuild the transfer from finite vectors");
        let [a, b] = [fine.len(), coarse.len()];
        ensure!(a == b, "the batch has {a} fine fields, but {b} coarse ones");
        self.check_fields(fine, self.blocking().fine())?;
        self.check_fields(coarse, self.blocking().coarse())
    }

    fn check_fields(&self, fields: &[SpinorField<T>], shape: Shape) -> Result<()> {
        fields.iter().enumerate().try_for_each(|(index, field)| {
            ensure!(field.shape() == shape, "field {index} is {}, not {shape}", field.shape());
            field.numbers.check_context(&self.basis.context)
        })
    }
}

/// What a multigrid solver needs, on a device. Each field is a batch.
impl Transfer<f32> {
    /// As [`Self::rebuild`], from a member for each vector.
    pub(in crate::lattice) fn rebuild_from(&mut self, vectors: &SpinorField<f32>) -> Result<()> {
        assert_eq!(vectors.shape(), self.blocking().fine().with_batch(self.vector_count())?);
        self.orthogonalise(from_ref(vectors))
    }

    /// Gives each member a [`Self::vector`].
    pub(in crate::lattice) fn copy_vectors(&self, vectors: &mut SpinorField<f32>) -> Result<()> {
        kernels::copy_columns(&self.basis, vectors)
    }

    /// Keeps a copy of the basis with 16 bits, which single fields on the even sites then take.
    pub(in crate::lattice) fn round(&mut self) -> Result<()> {
        let shape = self.blocking().fine().with_parity(Parity::Even)?;
        let even = SpinorField::allocate(&self.basis.context, shape)?;
        self.basis.rounded = kernels::round(&self.basis, &even)?;
        Ok(())
    }

    /// Restricts fields that are zero on the odd sites.
    pub(in crate::lattice) fn restrict_even(
        &self,
        even: &SpinorField<f32>,
        coarse: &mut SpinorField<f32>,
    ) -> Result<()> {
        self.check_even(even, coarse)?;
        kernels::restrict(&self.basis, from_ref(even), from_mut(coarse))
    }

    /// Prolongs onto the even sites alone.
    pub(in crate::lattice) fn prolong_even(
        &self,
        coarse: &SpinorField<f32>,
        even: &mut SpinorField<f32>,
    ) -> Result<()> {
        self.check_even(even, coarse)?;
        kernels::prolong(&self.basis, from_ref(coarse), from_mut(even))
    }

    fn check_even(&self, even: &SpinorField<f32>, coarse: &SpinorField<f32>) -> Result<()> {
        let (blocking, batch) = (self.blocking(), even.shape().batch());
        assert_eq!(even.shape(), blocking.fine().with_parity(Parity::Even)?.with_batch(batch)?);
        assert_eq!(coarse.shape(), blocking.coarse().with_batch(batch)?);
        Ok(())
    }
}
