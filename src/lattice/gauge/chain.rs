//! A Markov chain of quenched gauge fields.

use std::array::from_fn;

use super::kernels::{self, Heatbath};
use super::{Boundary, GaugeField, Generated, Metadata, Storage};
use crate::error::ensure;
use crate::lattice::field::geometry::DIRECTIONS;
use crate::lattice::field::{Arrangement, Field, Halo, Packing};
use crate::lattice::{Lattice, Parity, Partition, Real, SiteBox};
use crate::{Result, team};

/// The sweeps of overrelaxation that follow the heatbath in an update.
const OVERRELAXATIONS: usize = 4;
/// Far beyond any lattice spacing in use, and within single precision.
const LARGEST_BETA: f64 = 1e4;

/// A Markov chain for the Wilson action, S = β Σ (1 − Re tr P / 3), with periodic boundaries.
///
/// It keeps its own copy of the links. On one kind of device, each field follows bit for bit from the
/// one before, β, the seed and the update's number. On a [`Partition`] it is collective, and has those
/// same bits.
///
/// ```
/// use hepcl::lattice::{Chain, GaugeField, Lattice, Storage};
///
/// let (context, lattice) = (hepcl::Context::auto()?, Lattice::new([4; 4])?);
/// let mut chain = Chain::new(&GaugeField::<f32>::unit(&context, lattice, Storage::Full)?, 6.0, 1)?;
/// chain.update(20)?;
/// assert!((chain.links()?.plaquette()?.mean - 0.594).abs() < 0.03);
/// # Ok::<(), hepcl::Error>(())
/// ```
#[derive(Debug)]
pub struct Chain<'a, T> {
    partition: Partition<'a>,
    /// Two rows of each, with the parities apart.
    links: Field,
    /// For the links of one direction.
    halo: Halo<T>,
    generated: Generated,
    updates: u64,
    ensemble_id: Option<String>,
}

impl<'a> Partition<'a> {
    /// [`Chain::new`] for the whole lattice.
    pub fn chain<T: Real>(
        &self,
        start: &GaugeField<T>,
        beta: f64,
        seed: u64,
    ) -> Result<Chain<'a, T>> {
        let generated = Generated { beta, seed };
        let boundary = self.time_of(start, generated.check(self.whole()))?.boundary;
        ensure!(
            boundary == Boundary::Periodic,
            "the heatbath needs periodic links, not {boundary} ones"
        );
        let copy = || {
            let lattice =
                Lattice::extended(self.sites().size, from_fn(|mu| self.is_cut(mu).into()))?;
            let element = Storage::TwoRows.element::<T>(Arrangement::Bricks);
            let mut links = Field::allocate(&start.links.context, lattice, element, None, 1)?;
            links.copy_interior::<T>(&start.links, Packing::LinkRows(2))?;
            Ok((self.halo_for(&links, Packing::Link(0))?, links))
        };
        let (mut halo, mut links) = team::agree(self.team, copy())?;
        let mut so_far = Ok(());
        for packing in (0..DIRECTIONS).map(Packing::Link) {
            so_far = self.pass_borders(&mut links, &mut halo, packing, so_far, |_| Ok(()));
        }
        team::agree(self.team, so_far)?;
        let Metadata { sequence, ensemble_id, generated: earlier, .. } = start.metadata();
        let ensemble_id = ensemble_id.clone().filter(|_| *earlier == Some(generated));
        Ok(Chain {
            partition: *self,
            links,
            halo,
            generated,
            updates: sequence.unwrap_or(0),
            ensemble_id,
        })
    }
}

impl Generated {
    /// Refuses a chain that cannot be run on `lattice`.
    pub fn check(&self, lattice: Lattice) -> Result<()> {
        let beta = self.beta;
        ensure!(
            (0.0..=LARGEST_BETA).contains(&beta),
            "beta is {beta}, not from 0 to {LARGEST_BETA}"
        );
        ensure!(
            lattice.is_even(),
            "the heatbath takes even and odd sites in turn, so it needs even extents, not {lattice}"
        );
        Ok(())
    }
}

impl<T: Real> Chain<'_, T> {
    /// Starts from a copy of `start`, and numbers its updates on from that field's sequence number.
    ///
    /// # Errors
    /// If an extent is odd, the links are not periodic and in SU(3), or the context is the host.
    pub fn new(start: &GaugeField<T>, beta: f64, seed: u64) -> Result<Self> {
        ensure!(
            !start.has_given_border(),
            "the links' borders were given, but the chain's would wrap round; use a Partition"
        );
        Partition::alone(start.lattice())?.chain(start, beta, seed)
    }

    /// The number of the latest update.
    pub fn updates(&self) -> u64 {
        self.updates
    }

    /// Does `count` updates, each of one heatbath and four sweeps of overrelaxation.
    pub fn update(&mut self, count: u64) -> Result<()> {
        (0..count).try_for_each(|_| {
            self.heatbath()?;
            (0..OVERRELAXATIONS).try_for_each(|_| self.overrelax())
        })
    }

    /// Begins the next update: draws every link anew, in three SU(2) subgroups.
    pub fn heatbath(&mut self) -> Result<()> {
        ensure!(self.updates < u64::MAX, "the chain has no number left for another update");
        self.updates += 1;
        let Generated { beta, seed } = self.generated;
        self.sweep(Some(Heatbath { beta, seed, update: self.updates }))
    }

    /// Reflects every link in those subgroups, which keeps the action.
    pub fn overrelax(&mut self) -> Result<()> {
        self.sweep(None)
    }

    fn sweep(&mut self, heatbath: Option<Heatbath>) -> Result<()> {
        let Self { partition, links, halo, .. } = self;
        let place = SiteBox { origin: partition.sites().origin, size: partition.whole().extents() };
        let mut so_far = Ok(());
        for (mu, parity) in (0..DIRECTIONS).flat_map(|mu| Parity::BOTH.map(|parity| (mu, parity))) {
            let updated =
                so_far.and_then(|()| kernels::update::<T>(links, place, (mu, parity), heatbath));
            so_far = partition.pass_borders(links, halo, Packing::Link(mu), updated, |_| Ok(()));
        }
        team::agree(partition.team, so_far)
    }

    /// A copy of the latest field. Its metadata say how it was made.
    pub fn links(&self) -> Result<GaugeField<T>> {
        let copy = || {
            let mut field = GaugeField::allocate(
                &self.links.context,
                self.partition.lattice()?,
                Storage::Full,
            )?;
            field.links.copy_interior::<T>(&self.links, Packing::LinkRows(2)).map(|()| field)
        };
        let mut field = team::agree(self.partition.team, copy())?;
        self.partition.fill_borders(&mut field)?;
        let Generated { beta, seed } = self.generated;
        let name = || format!("quenched-{}-b{beta}-s{seed}", self.partition.whole());
        field.metadata = Metadata {
            ensemble_id: Some(self.ensemble_id.clone().unwrap_or_else(name)),
            sequence: Some(self.updates),
            generated: Some(self.generated),
            ..Default::default()
        };
        Ok(field)
    }
}
