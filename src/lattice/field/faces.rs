//! The faces that a stencil of nearest neighbours exchanges. `cl/lattice/field/faces.cl` is the
//! kernels' side.

use std::array::from_fn;

use super::geometry::{DIRECTIONS, uint4};
use super::{Halo, Partition, Real};
use crate::registry::Defines;
use crate::{Context, Result};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Faces {
    /// The sites of one face along each direction, or none where the lattice is not cut.
    sites: [usize; DIRECTIONS],
    parities: usize,
}

impl Faces {
    pub fn of_one_parity(partition: &Partition) -> Self {
        Self::new(partition, 1)
    }

    pub fn of_all_sites(partition: &Partition) -> Self {
        Self::new(partition, 2)
    }

    fn new(partition: &Partition, parities: usize) -> Self {
        let own = partition.sites();
        let face = |mu: usize| own.volume() / own.size[mu] * parities / 2;
        Self { sites: from_fn(|mu| if partition.is_cut(mu) { face(mu) } else { 0 }), parities }
    }

    /// The sites of the largest, unless there are none.
    pub fn largest(&self) -> Option<usize> {
        self.sites.into_iter().max().filter(|&sites| sites > 0)
    }

    pub fn defines(&self) -> Defines {
        let cuts = uint4(self.sites.map(|sites| (sites > 0).into()));
        Defines::new().with("CUTS", cuts).with("FACE_PARITIES", self.parities)
    }

    /// For that many numbers at each site.
    pub fn halo<T: Real>(&self, context: &Context, numbers: usize) -> Result<Halo<T>> {
        let messages = (0..DIRECTIONS).flat_map(|mu| {
            let way = |step| from_fn(|nu| if nu == mu { step } else { 0 });
            [-1, 1].map(|step| (way(step), numbers * self.sites[mu]))
        });
        Halo::new(context, messages)
    }
}
