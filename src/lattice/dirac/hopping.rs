use super::{Quark, Stencil, Terms};
use crate::error::ensure;
use crate::lattice::spinor::statement::Statement;
use crate::lattice::{Boundary, GaugeField, Parity, Partition, Precision, Real, SpinorField};
use crate::{Error, Result};

const HOP: Statement = Statement::new("out[0] = hop");

/// The Wilson hopping term, in the DeGrand-Rossi basis:
///
/// (H ψ)(x) = Σ_μ (1 − γ_μ) U_μ(x) ψ(x + μ) + (1 + γ_μ) U_μ(x − μ)† ψ(x − μ).
///
/// It keeps its own copy of the links, in the precision `P`. On a [`Partition`] it is collective.
///
/// ```
/// use hepcl::lattice::{Boundary, GaugeField, Hopping, Lattice, Parity, Shape, SpinorField, Storage};
///
/// let (context, lattice) = (hepcl::Context::auto()?, Lattice::new([4; 4])?);
/// let links = GaugeField::<f32>::random(&context, lattice, Storage::Full, 1)?;
/// let mut hopping = Hopping::<f32>::new(&links, Boundary::Antiperiodic)?;
///
/// let shape = Shape::wilson(lattice)?.with_batch(2)?;
/// let odd = SpinorField::random(&context, shape.with_parity(Parity::Odd)?, 2)?;
/// let mut even = SpinorField::zeros(&context, shape.with_parity(Parity::Even)?)?;
/// hopping.apply(&odd, &mut even)?;
/// # Ok::<(), hepcl::Error>(())
/// ```
#[derive(Debug)]
pub struct Hopping<'a, P: Precision> {
    stencil: Stencil<'a, P::Real>,
    terms: Terms,
}

impl<'a> Partition<'a> {
    /// [`Hopping::new`] for the whole lattice.
    pub fn hopping<P: Precision>(
        &self,
        links: &GaugeField<impl Real>,
        in_time: Boundary,
    ) -> Result<Hopping<'a, P>> {
        let terms =
            self.hopping_terms::<P>(links, Quark { time: in_time, ..Default::default() })?;
        Ok(Hopping { stencil: Stencil::new(*self), terms })
    }

    /// The partition of links that no other rank shares.
    pub(super) fn alone_with(links: &GaugeField<impl Real>) -> Result<Self> {
        ensure!(
            !links.has_given_border(),
            "the links' borders were given, but the quarks' would wrap round; use a Partition"
        );
        Self::alone(links.lattice())
    }
}

impl<P: Precision> Hopping<'_, P> {
    /// For quarks that are periodic in space. `in_time` is as [`Quark::time`].
    ///
    /// # Errors
    /// If an extent is odd, a link is not in SU(3), or the context is the host.
    pub fn new(links: &GaugeField<impl Real>, in_time: Boundary) -> Result<Self> {
        Partition::alone_with(links)?.hopping(links, in_time)
    }

    /// Replaces `output` by H `input`, for each member of their batch. An output of one parity
    /// needs only the other parity of the input.
    pub fn apply(&mut self, input: &SpinorField<P>, output: &mut SpinorField<P>) -> Result<()> {
        let (from, to) = (input.shape(), output.shape());
        let is_fed =
            Parity::BOTH.into_iter().all(|own| !to.holds(own) || from.holds(own.opposite()));
        let fed = is_fed.then_some(()).ok_or_else(|| {
            Error::Invalid(format!("the hopping term cannot make {to} from {from}"))
        });
        self.stencil.apply((&self.terms, HOP), input, output, &[], fed)
    }
}
