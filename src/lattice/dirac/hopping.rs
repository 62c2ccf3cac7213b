use std::array::from_fn;
use std::marker::PhantomData;
use std::sync::Arc;

use super::kernels::{self, HALF_SPINOR_NUMBERS, Sites, Stencil};
use crate::error::ensure;
use crate::lattice::field::geometry::{DIRECTIONS, TIME};
use crate::lattice::field::{Field, Halo};
use crate::lattice::{
    Boundary, GaugeField, Lattice, Parity, Partition, Precision, Real, Shape, SpinorField,
};
use crate::{Result, team};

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
    partition: Partition<'a>,
    links: Field,
    /// On the hops backward and forward across the ends of this rank's time.
    time_signs: [i32; 2],
    /// The halo, with the size of the batch that it is for.
    halo: Option<(usize, Halo<P::Real>)>,
    precision: PhantomData<P>,
}

impl<'a> Partition<'a> {
    /// [`Hopping::new`] for the whole lattice.
    pub fn hopping<P: Precision>(
        &self,
        links: &GaugeField<impl Real>,
        in_time: Boundary,
    ) -> Result<Hopping<'a, P>> {
        let sites = self.sites();
        let checked = Lattice::new(sites.size).and_then(|lattice| {
            ensure!(
                lattice.is_even(),
                "the hopping term needs even extents on each rank, not {lattice}"
            );
            ensure!(in_time != Boundary::Open, "the hopping term has no open boundary");
            Ok(())
        });
        let boundary = self.time_of(links, checked)?.boundary;
        ensure!(
            boundary == Boundary::Periodic,
            "the hopping term needs periodic links, not {boundary} ones"
        );
        let sign = |is_end| if is_end && in_time == Boundary::Antiperiodic { -1 } else { 1 };
        Ok(Hopping {
            partition: *self,
            links: team::agree(self.team, kernels::copy_links(links, P::BITS))?,
            time_signs: [sites.origin[TIME] == 0, self.is_last(TIME)].map(sign),
            halo: None,
            precision: PhantomData,
        })
    }
}

impl<P: Precision> Hopping<'_, P> {
    /// For quarks that are periodic in space, and periodic or antiperiodic in time.
    ///
    /// # Errors
    /// If an extent is odd, a link is not in SU(3), or the context is the host.
    pub fn new(links: &GaugeField<impl Real>, in_time: Boundary) -> Result<Self> {
        let hopping = Partition::alone(links.lattice())?.hopping(links, in_time)?;
        ensure!(
            !links.has_given_border(),
            "the links' borders were given, but the quarks' would wrap round; use a Partition"
        );
        Ok(hopping)
    }

    /// Replaces `output` by H `input`, for each member of their batch. An output of one parity needs only
    /// the other parity of the input.
    pub fn apply(&mut self, input: &SpinorField<P>, output: &mut SpinorField<P>) -> Result<()> {
        let (team, shape) = (self.partition.team, output.shape());
        let stencil = self.prepare(input, output);
        let described =
            [shape.batch(), shape.parity().map_or(2, |own| own as usize), P::BITS as usize];
        let stencil = team::agree_on(
            team,
            stencil,
            &described,
            "their quarks' batches, parities or precisions",
        )?;
        let mut so_far = Ok(());
        for parity in Parity::BOTH.into_iter().filter(|&parity| shape.holds(parity)) {
            so_far = self.hop(&stencil, input, output, parity, so_far);
        }
        team::agree(team, so_far)
    }

    /// Checks, compiles and allocates.
    fn prepare(&mut self, input: &SpinorField<P>, output: &SpinorField<P>) -> Result<Arc<Stencil>> {
        let (from, to, lattice) = (input.shape(), output.shape(), self.links.layout.lattice);
        let wanted = Shape::wilson(lattice)?.with_batch(to.batch())?;
        for shape in [from, to] {
            ensure!(shape.whole() == wanted, "the hopping term takes {wanted}, not {shape}");
        }
        let is_fed = Parity::BOTH
            .into_iter()
            .all(|parity| !to.holds(parity) || from.holds(parity.opposite()));
        ensure!(is_fed, "the hopping term cannot make {to} from {from}");
        input.numbers.check_context(&self.links.context)?;
        output.numbers.check_context(&self.links.context)?;

        let cuts: [_; DIRECTIONS] = from_fn(|mu| self.partition.is_cut(mu));
        if self.halo.as_ref().is_none_or(|halo| halo.0 != to.batch()) {
            self.halo = None;
            let messages = (0..DIRECTIONS).filter(|&mu| cuts[mu]).flat_map(|mu| {
                let numbers = to.batch()
                    * HALF_SPINOR_NUMBERS
                    * (lattice.volume() / 2 / lattice.extents()[mu]);
                [-1, 1].map(|step| (from_fn(|nu| if nu == mu { step } else { 0 }), numbers))
            });
            self.halo = Some((to.batch(), Halo::new(&self.links.context, messages)?));
        }
        Stencil::of::<P>(&self.links, &input.numbers, &output.numbers, cuts)
    }

    /// After an error `so_far`, it only keeps the neighbours from waiting.
    fn hop(
        &mut self,
        stencil: &Stencil,
        input: &SpinorField<P>,
        output: &mut SpinorField<P>,
        parity: Parity,
        so_far: Result<()>,
    ) -> Result<()> {
        let Self { partition, links, time_signs, halo, .. } = self;
        let (_, halo) = halo.as_mut().expect("a prepared halo");
        // SAFETY: the stencil and the halo have just been prepared for these fields.
        let mut run = |halo: &Halo<P::Real>, sites| unsafe {
            stencil.hop(
                links,
                &input.numbers,
                &mut output.numbers,
                halo.incoming(),
                parity,
                *time_signs,
                sites,
            )
        };
        if partition.team.ranks() == 1 {
            return so_far.and_then(|()| run(halo, Sites::Inner));
        }
        let begun = so_far.and_then(|()| {
            // SAFETY: as above.
            unsafe { stencil.pack(&input.numbers, halo.outgoing(), parity.opposite()) }?;
            halo.begin().and_then(|()| run(halo, Sites::Inner))
        });
        begun.and(halo.finish(partition)).and_then(|()| run(halo, Sites::Outer))
    }
}
