use super::su3;
use crate::lattice::Real;
use crate::lattice::field::geometry::DIRECTIONS;
use crate::lattice::field::{Arrangement, Element};

/// How much of each link is stored.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Storage {
    /// 18 reals: any complex matrix.
    #[default]
    Full,
    /// 12 reals, with the third row rebuilt on reading, which is faster. Links that are not in SU(3)
    /// are refused.
    TwoRows,
}

impl Storage {
    pub(super) fn rows(self) -> usize {
        if self == Self::Full { 3 } else { 2 }
    }

    /// The complex numbers that are stored of a link.
    pub(super) fn link_numbers(self) -> usize {
        self.rows() * su3::COLOURS
    }

    /// What a field of such links holds at each site.
    pub(super) fn element<T: Real>(self, arrangement: Arrangement) -> Element {
        let granule = self.link_numbers();
        Element { numbers: DIRECTIONS * granule, granule, bits: T::BITS, arrangement }
    }

    /// The bytes of the links of `sites` sites.
    pub fn bytes<T: Real>(self, sites: usize) -> u64 {
        (sites as u64).saturating_mul((DIRECTIONS * self.rows() * size_of::<su3::Row<T>>()) as u64)
    }
}
