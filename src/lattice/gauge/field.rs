use bytemuck::Pod;
use num_complex::Complex;
use once_cell::sync::OnceCell;
use rayon::prelude::*;

use super::boundary::Deviations;
use super::kernels::Smoother;
use super::su3::{self, COLOURS, Site};
use super::{Metadata, Storage};
use crate::error::ensure;
use crate::lattice::field::geometry::{DIRECTIONS, TIME};
use crate::lattice::field::real::arithmetic;
use crate::lattice::field::{Arrangement, Field, FieldOutput, Halo, Packing, field_argument};
use crate::lattice::{Lattice, Real, Side, SiteBox};
use crate::registry::Defines;
use crate::runtime::host_zeros;
use crate::workload::input::generate;
use crate::{Context, Result, threads};

const WHOLE_LINKS: Packing = Packing::LinkRows(COLOURS);

/// A link for each site and direction, in the memory of a context.
///
/// ```
/// use hepcl::lattice::{GaugeField, Lattice, Storage};
///
/// let lattice = Lattice::new([4, 4, 6, 5])?;
/// let links = GaugeField::<f32>::unit(&hepcl::Context::auto()?, lattice, Storage::Full)?;
/// assert_eq!(links.plaquette()?.mean, 1.0);
/// # Ok::<(), hepcl::Error>(())
/// ```
///
/// A border follows the opposite face of the interior, as on a periodic lattice, until
/// [`GaugeField::write_border`] has filled it.
#[derive(Debug)]
pub struct GaugeField<T> {
    pub(in crate::lattice) links: Field,
    storage: Storage,
    /// From the first flow or smearing on.
    pub(super) smoother: Option<Smoother>,
    /// For the links as they are stored and for two rows of each, with the grid that each is for.
    pub(super) halos: [Option<([usize; DIRECTIONS], Halo<T>)>; 2],
    /// For each direction and side, whether the border has its own links and does not wrap.
    pub(super) is_border_given: [[bool; 2]; DIRECTIONS],
    /// Whether a partition has filled the borders since the interior was last written.
    pub(super) is_exchanged: bool,
    /// Once they have been measured, and until the interior is written.
    pub(super) deviations: OnceCell<Deviations>,
    /// Empty from [`Self::write_border`] until those links have been found in SU(3).
    pub(super) checked_borders: OnceCell<()>,
    pub(super) metadata: Metadata,
    /// The precision of its links, which is less than its own if they came from such a file.
    pub(super) data_bits: u32,
}

impl<T: Real> GaugeField<T> {
    /// Its links are arbitrary until the interior has been written and the borders wrapped.
    pub(super) fn allocate(context: &Context, lattice: Lattice, storage: Storage) -> Result<Self> {
        let element = storage.element::<T>(Arrangement::Lexicographic);
        Ok(Self {
            links: Field::allocate(context, lattice, element, None, 1)?,
            storage,
            smoother: None,
            halos: Default::default(),
            is_border_given: Default::default(),
            is_exchanged: false,
            deviations: OnceCell::new(),
            checked_borders: ().into(),
            metadata: Metadata::default(),
            data_bits: T::BITS,
        })
    }

    /// A copy, with the borders and the metadata. The links do not leave the device.
    pub fn try_clone(&self) -> Result<Self> {
        Ok(Self {
            links: self.links.try_clone()?,
            smoother: None,
            halos: Default::default(),
            deviations: self.deviations.clone(),
            checked_borders: self.checked_borders.clone(),
            metadata: self.metadata.clone(),
            ..*self
        })
    }

    /// A field of unit matrices.
    ///
    /// # Errors
    /// If the device cannot hold it, or `T` is `f64` and the device has no doubles.
    pub fn unit(context: &Context, lattice: Lattice, storage: Storage) -> Result<Self> {
        let unit = [su3::rounded(su3::unit()); DIRECTIONS];
        Self::by_slice(context, lattice, storage, |_| {
            generate(lattice.interior().slice_volume(), 0, |_, _| unit)
        })
    }

    /// Links drawn uniformly from SU(3). A seed gives the same field on every device.
    pub fn random(
        context: &Context,
        lattice: Lattice,
        storage: Storage,
        seed: u64,
    ) -> Result<Self> {
        Self::by_slice(context, lattice, storage, |t| random_slice(&lattice, seed, t))
    }

    fn by_slice(
        context: &Context,
        lattice: Lattice,
        storage: Storage,
        slice: impl Fn(usize) -> Result<Vec<Site<T>>>,
    ) -> Result<Self> {
        let (mut field, interior) =
            (Self::allocate(context, lattice, storage)?, lattice.interior());
        for t in 0..interior.size[TIME] {
            field.write_sites(interior, t * interior.slice_volume(), &slice(t)?)?;
        }
        field.wrap_borders().map(|()| field)
    }

    /// Its sites.
    pub fn lattice(&self) -> Lattice {
        self.links.layout.lattice
    }

    /// How its links are stored.
    pub fn storage(&self) -> Storage {
        self.storage
    }

    /// What its file said about it, and a file that it is written to will say.
    pub fn metadata(&self) -> &Metadata {
        &self.metadata
    }

    /// As [`Self::metadata`].
    pub fn metadata_mut(&mut self) -> &mut Metadata {
        &mut self.metadata
    }

    /// Downloads a box, such as a [`Lattice::face`] or a [`Lattice::border`], in lexicographic order.
    pub fn read_box(&self, sites: SiteBox) -> Result<Vec<Complex<T>>> {
        sites.check_within(&self.lattice().whole())?;
        self.sites(sites).map(bytemuck::cast_vec)
    }

    /// Replaces a box of the interior with `links`, in lexicographic order.
    pub fn write_box(&mut self, sites: SiteBox, links: &[Complex<T>]) -> Result<()> {
        sites.check_within(&self.lattice().interior())?;
        self.replace(sites, as_array(links, sites.volume())?)
    }

    /// Fills a border with `links`: the opposite face of the neighbouring part of a larger lattice.
    /// From then on, it no longer follows the interior.
    pub fn write_border(
        &mut self,
        direction: usize,
        side: Side,
        links: &[Complex<T>],
    ) -> Result<()> {
        let border = self.lattice().border(direction, side)?;
        let links = as_array(links, border.volume())?;
        self.check_storable(border, 0, links)?;
        self.is_border_given[direction][side as usize] = true;
        self.checked_borders.take();
        self.links.write::<T>(border.into(), 0, bytemuck::cast_slice(links), WHOLE_LINKS)?;
        self.wrap_borders()
    }

    pub(super) fn replace(&mut self, sites: SiteBox, links: &[Site<T>]) -> Result<()> {
        self.check_storable(sites, 0, links)?;
        self.write_sites(sites, 0, links)?;
        self.wrap_borders()
    }

    /// Writes to a box, from its site number `first` on, and leaves the borders alone.
    pub(super) fn write_sites(
        &mut self,
        sites: SiteBox,
        first: usize,
        links: &[Site<T>],
    ) -> Result<()> {
        self.note_change();
        self.links.write::<T>(sites.into(), first, bytemuck::cast_slice(links), WHOLE_LINKS)
    }

    fn note_change(&mut self) {
        (self.is_exchanged, self.deviations, self.metadata) = Default::default();
    }

    pub(super) fn sites(&self, sites: SiteBox) -> Result<Vec<Site<T>>> {
        let mut links = host_zeros::<Site<T>>(sites.volume())?;
        self.links.read::<T>(sites.into(), bytemuck::cast_slice_mut(&mut links), WHOLE_LINKS)?;
        if self.links.context.is_host() && self.storage() == Storage::TwoRows {
            let links = links.as_flattened_mut().par_iter_mut();
            threads::run(|| {
                links.for_each(|link| *link = su3::rounded(su3::from_rows(&link[..2])))
            });
        }
        Ok(links)
    }

    /// One direction after another, which also fills the corners.
    pub(super) fn wrap_borders(&mut self) -> Result<()> {
        let lattice = self.lattice();
        for mu in 0..DIRECTIONS {
            for side in [Side::Backward, Side::Forward] {
                let (face, border) =
                    (lattice.face(mu, side.opposite())?, lattice.border(mu, side)?);
                if !self.is_border_given[mu][side as usize] && border.volume() > 0 {
                    self.links.duplicate::<T>(face, border)?;
                }
            }
        }
        Ok(())
    }

    pub(in crate::lattice) fn has_given_border(&self) -> bool {
        let border = self.lattice().interior().origin;
        (0..DIRECTIONS).any(|mu| border[mu] > 0 && self.is_border_given[mu] != [false; 2])
    }

    /// The definitions of a program that computes in `T`, and takes fields like this one as its
    /// argument `name`. `examples/wilson_loops.rs` has one.
    pub fn defines(&self, name: &str) -> Defines {
        self.links.define(name, arithmetic::<T>())
    }

    /// Has `launch` queue a kernel that writes links of the interior. The borders then follow.
    pub fn modify(&mut self, launch: impl FnOnce(FieldOutput) -> Result<()>) -> Result<()> {
        self.note_change();
        launch(FieldOutput(&mut self.links)).and_then(|()| self.wrap_borders())
    }
}

field_argument!(<T: Real> input &GaugeField<T>, |own| &[&own.links]);

pub(super) fn random_slice<T: Real>(
    lattice: &Lattice,
    seed: u64,
    t: usize,
) -> Result<Vec<Site<T>>> {
    // Odd, so that no two seeds give the same slice.
    const SEED_STRIDE: u64 = 0x9e37_79b9_7f4a_7c15;
    let seed = seed.wrapping_mul(SEED_STRIDE).wrapping_add(t as u64);
    generate(lattice.interior().slice_volume(), seed, |random, _| {
        [(); DIRECTIONS].map(|()| su3::rounded(su3::random(random)))
    })
}

/// `numbers` as `count` links or sites.
pub(super) fn as_array<T: Real, Item: Pod>(
    numbers: &[Complex<T>],
    count: usize,
) -> Result<&[Item]> {
    let needed = count * (size_of::<Item>() / size_of::<Complex<T>>());
    ensure!(
        numbers.len() == needed,
        "{count} sites need {needed} complex numbers, not {}",
        numbers.len()
    );
    Ok(bytemuck::cast_slice(numbers))
}
