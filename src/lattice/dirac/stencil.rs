//! Runs the hopping term across the ranks, with its halo.

use super::Terms;
use super::kernels::{HALF_SPINOR_NUMBERS, HopArguments, Programs};
use crate::error::ensure;
use crate::lattice::field::real::Sealed;
use crate::lattice::field::{AsReal, Faces, Field, FieldOutput, Halo};
use crate::lattice::spinor::statement::{Operands, Statement};
use crate::lattice::{Parity, Partition, Precision, Real, Shape, SpinorField};
use crate::runtime::{Scalars, Uint4};
use crate::{Context, Result, team};

/// It computes in `T`.
#[derive(Debug)]
pub struct Stencil<'a, T> {
    pub partition: Partition<'a>,
    /// The halo, with the size of the batch that it is for.
    halo: Option<(usize, Halo<T>)>,
}

impl<'a, T: Real> Stencil<'a, T> {
    pub fn new(partition: Partition<'a>) -> Self {
        Self { partition, halo: None }
    }

    fn faces(&self) -> Faces {
        Faces::of_one_parity(&self.partition)
    }

    /// Makes the halo for a batch, unless it has that.
    pub fn reserve(&mut self, context: &Context, batch: usize) -> Result<()> {
        if self.halo.as_ref().is_none_or(|halo| halo.0 != batch) {
            self.halo = None;
            self.halo = Some((batch, self.faces().halo(context, batch * HALF_SPINOR_NUMBERS)?));
        }
        Ok(())
    }

    /// Agrees that a caller's fields suit `terms`, and that `ready` is fine; and makes their halo.
    pub(super) fn prepare<P: Precision<Real = T>>(
        &mut self,
        terms: &Terms,
        [input, output]: [&SpinorField<P>; 2],
        ready: Result<()>,
    ) -> Result<()> {
        let shape = output.shape();
        let own = terms.check_quarks([input, output]).and(ready);
        let own = own.and_then(|()| self.reserve(terms.context(), shape.batch()));
        let described =
            [shape.batch(), shape.parity().map_or(2, |own| own as usize), P::BITS as usize];
        let what = "their quarks' batches, parities or precisions";
        team::agree_on(self.partition.team, own, &described, what)
    }

    /// [`Self::prepare`]s, and does `statement` on all sites of `output`.
    pub(super) fn apply<P: Precision<Real = T>>(
        &mut self,
        step @ (terms, _): (&Terms, Statement),
        input: &SpinorField<P>,
        output: &mut SpinorField<P>,
        inputs: &[&Field],
        ready: Result<()>,
    ) -> Result<()> {
        self.prepare(terms, [input, output], ready)?;
        let shape = output.shape();
        let (outputs, mut so_far) = (&[FieldOutput(&mut output.numbers)], Ok(()));
        for parity in Parity::BOTH.into_iter().filter(|&parity| shape.holds(parity)) {
            let operands = Operands::new(outputs, inputs);
            so_far = self.hop(step, (&input.numbers, parity), operands, None, so_far);
        }
        team::agree(self.partition.team, so_far)
    }

    /// Hops `input` onto the sites of `parity`, and does `statement` there. All fields must have the
    /// reserved batch. `results` gets this rank's sums.
    ///
    /// After an error `so_far`, it only keeps the neighbours from waiting.
    pub fn hop(
        &mut self,
        (terms, statement): (&Terms, Statement),
        (input, parity): (&Field, Parity),
        operands: Operands,
        results: Option<&mut Scalars>,
        so_far: Result<()>,
    ) -> Result<()> {
        let (faces, partition) = (self.faces(), &self.partition);
        let (batch, halo) = self.halo.as_mut().expect("a reserved halo");
        let holds = |field: &Field, parity| {
            field.layout.batch == *batch && field.layout.parity.is_none_or(|own| own == parity)
        };
        assert!(holds(input, parity.opposite()) && operands.fields().all(|own| holds(own, parity)));

        let (context, site_term) = (terms.context(), terms.site_term.as_deref());
        let (pairs, no_scalars) = (&*terms.pairs, Scalars::new(context));
        let [backward_sign, forward_sign] = terms.time_signs();
        let is_shared = partition.team.ranks() > 1;
        let mut owes_halo = is_shared;
        let done = so_far.and_then(|()| {
            let programs = Programs::of::<T>(
                pairs,
                site_term.as_slice(),
                terms.is_adjoint,
                input,
                statement,
                &operands,
                faces,
            )?;
            let groups = programs.tiles * (1 + usize::from(is_shared));
            statement.sum(context, [*batch, groups], results, |partials| {
                let mut launch = |halo: &Halo<T>, is_outer: bool| {
                    let arguments = HopArguments {
                        pairs,
                        terms: site_term.as_slice(),
                        input,
                        halo: halo.incoming(),
                        outputs: operands.outputs,
                        inputs: operands.inputs,
                        scalars: operands.scalars.unwrap_or(&no_scalars),
                        partials,
                        kappa: AsReal(<T as Sealed>::nearest(terms.kappa)),
                        origin: Uint4(partition.sites().origin.map(|n| n as u32)),
                        parity: parity as u32,
                        backward_sign,
                        forward_sign,
                        is_outer: is_outer.into(),
                    };
                    // SAFETY: the fields have those parities and the halo's batch.
                    unsafe { programs.hop(arguments) }
                };
                if !is_shared {
                    return launch(halo, false);
                }
                // SAFETY: as above.
                unsafe { programs.pack(input, halo.outgoing(), parity.opposite()) }?;
                halo.begin().and_then(|()| launch(halo, false))?;
                owes_halo = false;
                halo.finish(partition).and_then(|()| launch(halo, true))
            })
        });
        if owes_halo { done.and(halo.finish(partition)) } else { done }
    }
}

impl Terms {
    /// Refuses fields that are not Wilson spinors on these sites, in one batch and this context.
    pub fn check_quarks<P: Precision>(&self, fields: [&SpinorField<P>; 2]) -> Result<()> {
        let wanted = Shape::wilson(self.lattice())?.with_batch(fields[1].shape().batch())?;
        fields.into_iter().try_for_each(|field| {
            let shape = field.shape();
            ensure!(shape.whole() == wanted, "the operator takes {wanted}, not {shape}");
            field.numbers.check_context(self.context())
        })
    }
}
