//! Queues a solver's kernels without waiting for them.

use std::mem::replace;
use std::ops::Range;

use super::kernels;
use crate::lattice::dirac::{Stencil, Terms};
use crate::lattice::field::{Field, FieldOutput};
use crate::lattice::spinor::statement::{Operands, ScalarNames, Statement};
use crate::lattice::{Partition, Real};
use crate::runtime::Scalars;
use crate::{Context, Result, team};

/// A scale of zero also clears what is not finite.
const SCALED_COPY: Statement = Statement::new(
    "out[0] = own.scale == 0 ? 0 : own.scale * in[0]; sums[0] += dot(out[0], out[0])",
)
.summing(1)
.reading(ScalarNames { real: &["scale"], ..ScalarNames::NONE });

/// It computes in `T`. An error is kept until the ranks next exchange numbers, so none is left
/// waiting.
pub struct Launcher<'a, T> {
    context: Context,
    stencil: Stencil<'a, T>,
    /// What statements read, and what the last one has measured.
    scalars: Scalars,
    sums: Scalars,
    so_far: Result<()>,
}

impl<'a, T: Real> Launcher<'a, T> {
    pub fn new(context: &Context, partition: Partition<'a>, batch: usize) -> Result<Self> {
        let mut stencil = Stencil::new(partition);
        stencil.reserve(context, batch)?;
        let [scalars, sums] = [(); 2].map(|()| Scalars::new(context));
        Ok(Self { context: context.clone(), stencil, scalars, sums, so_far: Ok(()) })
    }

    pub fn partition(&self) -> Partition<'a> {
        self.stencil.partition
    }

    /// Does `work`, unless there has been an error.
    pub fn then(&mut self, work: impl FnOnce() -> Result<()>) {
        self.even_after_error(|so_far| so_far.and_then(|()| work()));
    }

    /// Does `work` that other ranks wait for, and tells it of any error.
    pub fn even_after_error(&mut self, work: impl FnOnce(Result<()>) -> Result<()>) {
        self.so_far = work(replace(&mut self.so_far, Ok(())));
    }

    /// Hops `input` onto the other parity, and does `statement` there.
    pub fn hop<const OUTPUTS: usize>(
        &mut self,
        (terms, statement): (&Terms, Statement),
        input: &Field,
        outputs: [&mut Field; OUTPUTS],
        inputs: &[&Field],
    ) {
        let (outputs, so_far) = (outputs.map(FieldOutput), replace(&mut self.so_far, Ok(())));
        let operands = Operands { scalars: Some(&self.scalars), ..Operands::new(&outputs, inputs) };
        let hopping = (input, input.layout.parity.expect("one parity").opposite());
        self.so_far =
            self.stencil.hop((terms, statement), hopping, operands, Some(&mut self.sums), so_far);
    }

    pub fn update<const OUTPUTS: usize>(
        &mut self,
        statement: Statement,
        outputs: [&mut Field; OUTPUTS],
        inputs: &[&Field],
    ) {
        self.update_with(statement, Operands::new(&outputs.map(FieldOutput), inputs));
    }

    pub fn update_with(&mut self, statement: Statement, operands: Operands) {
        let operands = Operands { scalars: Some(&self.scalars), ..operands };
        self.so_far = replace(&mut self.so_far, Ok(()))
            .and_then(|()| statement.update::<T>(operands, Some(&mut self.sums)));
    }

    /// Copies between a batch and some `members` of a larger one, each times its scalar. It measures
    /// their squared norms.
    pub fn copy_members(&mut self, from: &Field, to: &mut Field, members: &Range<usize>) {
        let (outputs, inputs, members) = (&[FieldOutput(to)], &[from], Some(members.clone()));
        self.update_with(SCALED_COPY, Operands { members, ..Operands::new(outputs, inputs) });
    }

    /// Advances each member's recurrence by the last statement's sums.
    pub fn advance(&mut self, step: &'static str) -> Result<()> {
        self.advance_from((step, false))
    }

    /// As [`Self::advance`], where the flag has the recurrences start afresh first.
    pub fn advance_from(&mut self, step: (&'static str, bool)) -> Result<()> {
        if self.partition().team.ranks() > 1 {
            let sums = self.sums()?;
            self.so_far = self.sums.write(&sums);
        }
        self.so_far = replace(&mut self.so_far, Ok(()))
            .and_then(|()| kernels::advance(&self.context, step, &self.sums, &mut self.scalars));
        Ok(())
    }

    /// Waits for the last statement's sums, over all ranks.
    pub fn sums(&mut self) -> Result<Vec<f64>> {
        let own = replace(&mut self.so_far, Ok(())).and_then(|()| self.sums.to_vec());
        self.partition().sum(own)
    }

    /// Waits for the scalars, which all ranks have alike.
    pub fn scalars(&mut self) -> Result<Vec<f64>> {
        let own = replace(&mut self.so_far, Ok(())).and_then(|()| self.scalars.to_vec());
        // Devices of different kinds may round them differently, and the ranks must not part ways.
        Ok(team::collect(self.partition().team, own)?.swap_remove(0))
    }

    pub fn set_scalars(&mut self, values: &[f64]) {
        self.so_far = replace(&mut self.so_far, Ok(())).and_then(|()| self.scalars.write(values));
    }
}
