//! Linear algebra on colour-spinor fields.

use num_complex::Complex64;

use super::statement::{Operands, ScalarNames, Statement};
use super::{Shape, SpinorField, kernels};
use crate::Result;
use crate::error::ensure;
use crate::lattice::field::FieldOutput;
use crate::lattice::{Partition, Precision};
use crate::runtime::Scalars;

const AXPY: Statement = Statement::new("out[0] = add_product(out[0], factor, in[0])");
const AXPY_WITH_SCALARS: Statement =
    Statement::new("out[0] = add_product(out[0], times(factor, own.scalar), in[0])")
        .reading(ScalarNames { complex: &["scalar"], ..ScalarNames::NONE });
const DOT: Statement =
    Statement::new("sums[0] += dot(in[0], in[1]), sums[1] += dot(times_i(in[0]), in[1])")
        .summing(2);
const NORM: Statement = Statement::new("sums[0] += dot(in[0], in[0])").summing(1);

/// These run on OpenCL devices. Each member of a batch has its own result, and sums have the accuracy
/// of a [`Reduction`](crate::runtime::Reduction) over the sites.
impl<P: Precision> SpinorField<P> {
    /// Takes the numbers of `from`, in any precision, on the sites that both have.
    ///
    /// # Errors
    /// If the shapes differ in more than their parity, or have no site in common.
    pub fn copy_from<Q: Precision>(&mut self, from: &SpinorField<Q>) -> Result<()> {
        let (own, other) = (self.shape(), from.shape());
        check_alike(own.whole(), other.whole())?;
        ensure!(
            own.parity().is_none_or(|parity| other.holds(parity)),
            "{own} shares no site with {other}"
        );
        kernels::copy::<Q::Real>(&from.numbers, &mut self.numbers)
    }

    /// Adds `a` times `x`.
    pub fn axpy(&mut self, a: impl Into<Complex64>, x: &Self) -> Result<()> {
        self.add_multiple(a.into(), None, x)
    }

    /// Adds `a` times `x`, and for each member times its own complex number in `scalars`, such as those
    /// of [`Self::dot_into`].
    pub fn axpy_with(
        &mut self,
        a: impl Into<Complex64>,
        scalars: &Scalars,
        x: &Self,
    ) -> Result<()> {
        let (needed, given) = (2 * self.shape().batch(), scalars.len());
        ensure!(given == needed, "{} needs {needed} real scalars, not {given}", self.shape());
        self.add_multiple(a.into(), Some(scalars), x)
    }

    fn add_multiple(&mut self, a: Complex64, scalars: Option<&Scalars>, x: &Self) -> Result<()> {
        check_alike(self.shape(), x.shape())?;
        let (outputs, inputs) = (&[FieldOutput(&mut self.numbers)], &[&x.numbers]);
        let operands = Operands { factor: a, scalars, ..Operands::new(outputs, inputs) };
        if scalars.is_some() { AXPY_WITH_SCALARS } else { AXPY }.update::<P::Real>(operands, None)
    }

    /// The sum of the conjugates of its numbers times those of `other`.
    pub fn dot(&self, other: &Self) -> Result<Vec<Complex64>> {
        Partition::alone(self.shape().lattice())?.dot(self, other)
    }

    /// As [`Self::dot`], but the real and imaginary parts stay on the device, and it does not wait.
    pub fn dot_into(&self, other: &Self, results: &mut Scalars) -> Result<()> {
        check_alike(self.shape(), other.shape())?;
        let inputs = &[&self.numbers, &other.numbers];
        DOT.update::<P::Real>(Operands::new(&[], inputs), Some(results))
    }

    /// The root of the sum of the squared magnitudes.
    pub fn norm(&self) -> Result<Vec<f64>> {
        Partition::alone(self.shape().lattice())?.norm(self)
    }
}

impl Partition<'_> {
    /// [`SpinorField::dot`] over the whole lattice.
    pub fn dot<P: Precision>(
        &self,
        a: &SpinorField<P>,
        b: &SpinorField<P>,
    ) -> Result<Vec<Complex64>> {
        let sums = self.sum(self.check_shape(a.shape()).and_then(|()| {
            Scalars::measure(&a.numbers.context, |results| a.dot_into(b, results))
        }))?;
        Ok(bytemuck::pod_collect_to_vec(&sums))
    }

    /// [`SpinorField::norm`] over the whole lattice.
    pub fn norm<P: Precision>(&self, field: &SpinorField<P>) -> Result<Vec<f64>> {
        let own = self.check_shape(field.shape()).and_then(|()| {
            Scalars::measure(&field.numbers.context, |results| {
                NORM.update::<P::Real>(Operands::new(&[], &[&field.numbers]), Some(results))
            })
        });
        Ok(self.sum(own)?.into_iter().map(f64::sqrt).collect())
    }

    pub(in crate::lattice) fn check_shape(&self, shape: Shape) -> Result<()> {
        ensure!(
            shape.lattice().extents() == self.sites().size,
            "{shape} is not a part of {self:?}"
        );
        Ok(())
    }
}

fn check_alike(own: Shape, other: Shape) -> Result<()> {
    ensure!(own == other, "the fields differ: one is {own}, and the other {other}");
    Ok(())
}
