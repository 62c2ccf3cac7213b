use std::array::from_fn;
use std::sync::Arc;

use super::terms::rounded_term;
use super::{Quark, Stencil, Terms, kernels};
use crate::error::ensure;
use crate::lattice::field::real::Stored;
use crate::lattice::field::{Field, FieldOutput};
use crate::lattice::spinor::statement::{Operands, Statement};
use crate::lattice::{Boundary, GaugeField, Parity, Partition, Precision, Real, SpinorField};
use crate::{Error, Result, team};

const APPLY: Statement = Statement::new("out[0] = plus(term(in[0]), -kappa, hop)");
/// The two steps of the even-odd form, whose `term` is the inverse: onto the odd sites, and back.
pub const EVEN_ODD_FIRST: Statement = Statement::new("out[0] = term(hop)");
pub const EVEN_ODD_SECOND: &str = "out[0] = plus(in[0], -kappa * kappa, term(hop))";

/// The Wilson-clover operator M = A − κ H, with the [`Hopping`](super::Hopping) term H and the site
/// term
///
/// A = 1 − κ c_sw Σ γ_μ γ_ν F_μν, over μ < ν.
///
/// It keeps its own copy of the links, in the precision `P`. On a [`Partition`] it is collective.
///
/// ```
/// use hepcl::lattice::{Dirac, GaugeField, Lattice, Quark, Shape, SpinorField, Storage};
///
/// let (context, lattice) = (hepcl::Context::auto()?, Lattice::new([4; 4])?);
/// let links = GaugeField::<f32>::random(&context, lattice, Storage::Full, 1)?;
/// let mut dirac = Dirac::<f32>::new(&links, Quark { kappa: 0.12, csw: 1.5, ..Default::default() })?;
///
/// let psi = SpinorField::random(&context, Shape::wilson(lattice)?, 2)?;
/// let mut result = SpinorField::zeros(&context, psi.shape())?;
/// dirac.apply(&psi, &mut result)?;
/// # Ok::<(), hepcl::Error>(())
/// ```
#[derive(Debug)]
pub struct Dirac<'a, P: Precision> {
    pub(in crate::lattice) stencil: Stencil<'a, P::Real>,
    /// The links with A, and with its inverse.
    pub(in crate::lattice) direct: Terms,
    pub(in crate::lattice) inverse: Terms,
    /// The even-odd form's quarks between its two steps.
    odd: Option<Field>,
}

impl<'a> Partition<'a> {
    /// [`Dirac::new`] for the whole lattice.
    pub fn dirac<P: Precision>(
        &self,
        links: &GaugeField<impl Real>,
        quark: Quark,
    ) -> Result<Dirac<'a, P>> {
        let Quark { kappa, csw, cf, time } = quark;
        let described = quark.check().map(|()| vec![kappa, csw, cf, f64::from(time as u8)]);
        team::check_same(self.team, described, "their quarks' parameters")?;
        let hopping = self.hopping_terms::<P>(links, quark)?;
        let is_open = hopping.boundary == Boundary::Open;
        let [direct, inverse] = match is_open || csw != 0.0 {
            true => team::agree(self.team, self.site_terms::<P>(links, &hopping, quark))?.map(Some),
            false => [None, None],
        }
        .map(|site_term| Terms { site_term: site_term.map(Arc::new), ..hopping.clone() });
        Ok(Dirac { stencil: Stencil::new(*self), direct, inverse, odd: None })
    }

    /// A and its inverse.
    fn site_terms<P: Precision>(
        &self,
        links: &GaugeField<impl Real>,
        hopping: &Terms,
        Quark { kappa, csw, cf, .. }: Quark,
    ) -> Result<[Field; 2]> {
        let boundary_term = 2.0 * kappa * (cf - 1.0);
        let ([term, inverse], singular) =
            kernels::site_terms::<P::Real>(&links.links, hopping.time, kappa * csw, boundary_term)?;
        if let Some(own) = singular.map(|index| hopping.lattice().interior().site(index)) {
            let site: [_; 4] = from_fn(|mu| self.sites().origin[mu] + own[mu]);
            return Err(Error::Invalid(format!(
                "the clover term is singular at the site {site:?}, with kappa = {kappa}, csw = {csw} \
                 and cf = {cf}"
            )));
        }
        if P::BITS == P::Real::BITS {
            return Ok([term, inverse]);
        }
        Ok([rounded_term::<P::Real>(&term, P::BITS)?, rounded_term::<P::Real>(&inverse, P::BITS)?])
    }
}

impl<P: Precision> Dirac<'_, P> {
    /// Later changes to `links` do not reach it.
    ///
    /// # Errors
    /// If [`Quark::check`] fails, an extent is odd, a link is not in SU(3), A is singular at some
    /// site, or the context is the host.
    pub fn new(links: &GaugeField<impl Real>, quark: Quark) -> Result<Self> {
        Partition::alone_with(links)?.dirac(links, quark)
    }

    /// The same operator, with the same links and its own scratch memory.
    pub(in crate::lattice) fn share(&self) -> Self {
        let (direct, inverse) = (self.direct.clone(), self.inverse.clone());
        Self { stencil: Stencil::new(self.stencil.partition), direct, inverse, odd: None }
    }

    /// The quarks' boundary in time.
    pub fn boundary(&self) -> Boundary {
        self.direct.boundary
    }

    /// Replaces `output` by M `input`, for each member of their batch. Both have all sites.
    pub fn apply(&mut self, input: &SpinorField<P>, output: &mut SpinorField<P>) -> Result<()> {
        self.apply_terms(&self.direct.clone(), input, output)
    }

    /// As [`Self::apply`], for M† = γ₅ M γ₅.
    pub fn apply_adjoint(
        &mut self,
        input: &SpinorField<P>,
        output: &mut SpinorField<P>,
    ) -> Result<()> {
        self.apply_terms(&Terms { is_adjoint: true, ..self.direct.clone() }, input, output)
    }

    fn apply_terms(
        &mut self,
        terms: &Terms,
        input: &SpinorField<P>,
        output: &mut SpinorField<P>,
    ) -> Result<()> {
        let ready = check_parity([input, output], None);
        self.stencil.apply((terms, APPLY), input, output, &[&input.numbers], ready)
    }

    /// As [`Self::apply`], for the even-odd form 1 − κ² A⁻¹ H A⁻¹ H. Both fields have the even sites.
    pub fn apply_even_odd(
        &mut self,
        input: &SpinorField<P>,
        output: &mut SpinorField<P>,
    ) -> Result<()> {
        let Self { stencil, inverse, odd, .. } = self;
        let ready = check_parity([input, output], Some(Parity::Even)).and_then(|()| {
            if odd.as_ref().is_none_or(|odd| odd.layout.batch != input.shape().batch()) {
                inverse.check_quarks([input, output])?;
                *odd = None;
                *odd = Some(input.shape().allocate(inverse.context(), Parity::Odd, P::BITS)?);
            }
            Ok(())
        });
        stencil.prepare(inverse, [input, output], ready)?;
        let (even, odd) = (&input.numbers, odd.as_mut().expect("a field for the odd sites"));
        let (first, outputs) = ((&*inverse, EVEN_ODD_FIRST), &[FieldOutput(odd)]);
        let so_far =
            stencil.hop(first, (even, Parity::Odd), Operands::new(outputs, &[]), None, Ok(()));
        let (outputs, inputs) = (&[FieldOutput(&mut output.numbers)], &[even]);
        let second = (&*inverse, Statement::new(EVEN_ODD_SECOND));
        let so_far =
            stencil.hop(second, (odd, Parity::Even), Operands::new(outputs, inputs), None, so_far);
        team::agree(stencil.partition.team, so_far)
    }
}

/// Refuses fields that have other sites than the `wanted` ones, which are all or the even.
pub fn check_parity<P: Precision>(
    fields: [&SpinorField<P>; 2],
    wanted: Option<Parity>,
) -> Result<()> {
    let sites = if wanted.is_some() { "the even sites" } else { "all sites" };
    fields.into_iter().map(SpinorField::shape).try_for_each(|shape| {
        ensure!(shape.parity() == wanted, "the operator takes fields on {sites}, not {shape}");
        Ok(())
    })
}
