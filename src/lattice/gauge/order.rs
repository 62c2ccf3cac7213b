use num_complex::Complex;
use rayon::prelude::*;

use super::field::as_array;
use super::su3::{Link, Site};
use super::{GaugeField, Storage};
use crate::lattice::field::geometry::{DIRECTIONS, EvenOdd};
use crate::lattice::{Lattice, Real};
use crate::runtime::host_zeros;
use crate::{Context, Result, threads};

/// The order of the numbers in a host array of a field's interior, slowest index first.
///
/// Even-odd orders have all even sites first, each parity in lexicographic order. They need even
/// extents.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Order {
    /// t, z, y, x, direction, row, column: that of ILDG and NERSC files.
    Lexicographic,
    /// Even-odd site, direction, row, column.
    Milc,
    /// Direction, even-odd site, row, column: QDP's four arrays, one after another.
    Qdp,
}

impl<T: Real> GaugeField<T> {
    /// A field with the interior `links`; see [`GaugeField::import`].
    pub fn from_host(
        context: &Context,
        lattice: Lattice,
        storage: Storage,
        links: &[Complex<T>],
        order: Order,
    ) -> Result<Self> {
        as_array::<T, Site<T>>(links, lattice.volume())?;
        let mut field = Self::allocate(context, lattice, storage)?;
        field.import(links, order).map(|()| field)
    }

    /// Replaces the interior with `links`.
    ///
    /// # Errors
    /// If there are too few or too many, or the field stores two rows and one is not in SU(3).
    /// The field then stays as it was.
    pub fn import(&mut self, links: &[Complex<T>], order: Order) -> Result<()> {
        let lattice = self.lattice();
        let sites: &[Site<T>] = as_array(links, lattice.volume())?;
        let links = sites.as_flattened();
        match order {
            Order::Lexicographic => self.replace(lattice.interior(), sites),
            Order::Milc => self.import_even_odd(|site, mu| sites[site][mu]),
            Order::Qdp => self.import_even_odd(|site, mu| links[mu * sites.len() + site]),
        }
    }

    /// As [`GaugeField::import`] in QDP's order, from a separate array for each direction.
    pub fn import_qdp(&mut self, directions: [&[Complex<T>]; DIRECTIONS]) -> Result<()> {
        let arrays = directions.map(|links| as_array::<T, Link<T>>(links, self.lattice().volume()));
        let arrays = arrays.into_iter().collect::<Result<Vec<_>>>()?;
        self.import_even_odd(|site, mu| arrays[mu][site])
    }

    fn import_even_odd(&mut self, link: impl Fn(usize, usize) -> Link<T> + Sync) -> Result<()> {
        let lattice = self.lattice();
        let even_odd = EvenOdd::new(lattice)?;
        let mut sites: Vec<Site<T>> = host_zeros(lattice.volume())?;
        threads::run(|| {
            sites.par_iter_mut().enumerate().for_each(|(index, links)| {
                let site = even_odd.number(index);
                *links = std::array::from_fn(|mu| link(site, mu));
            })
        });
        self.replace(lattice.interior(), &sites)
    }

    /// Downloads the interior.
    pub fn export(&self, order: Order) -> Result<Vec<Complex<T>>> {
        let lattice = self.lattice();
        if order == Order::Lexicographic {
            return self.read_box(lattice.interior());
        }
        let (even_odd, volume) = (EvenOdd::new(lattice)?, lattice.volume());
        let sites = self.sites(lattice.interior())?;
        let mut links: Vec<Link<T>> = host_zeros(volume * DIRECTIONS)?;
        threads::run(|| {
            links.par_iter_mut().enumerate().for_each(|(index, link)| {
                *link = match order {
                    Order::Qdp => sites[even_odd.lexicographic(index % volume)][index / volume],
                    _ => sites[even_odd.lexicographic(index / DIRECTIONS)][index % DIRECTIONS],
                };
            })
        });
        Ok(bytemuck::cast_vec(links))
    }
}
