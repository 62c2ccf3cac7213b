use rayon::prelude::*;

use super::GaugeField;
use super::su3::{self, Site};
use crate::lattice::geometry::{DIRECTION_NAMES, DIRECTIONS};
use crate::lattice::{Real, SiteBox};
use crate::{Result, threads};

/// How far from SU(3) a link may be and still be stored as two rows, by the precision of its data.
const SINGLE_TOLERANCE: f64 = 5e-6;
const DOUBLE_TOLERANCE: f64 = 1e-12;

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

    /// The bytes of the links of `sites` sites.
    pub fn bytes<T: Real>(self, sites: usize) -> u64 {
        (sites as u64).saturating_mul((DIRECTIONS * self.rows() * size_of::<su3::Row<T>>()) as u64)
    }
}

impl<T: Real> GaugeField<T> {
    /// Refuses links that two rows would not give back.
    pub(super) fn check_storable(
        &self,
        sites: SiteBox,
        first: usize,
        links: &[Site<T>],
    ) -> Result<()> {
        if self.storage() == Storage::Full {
            return Ok(());
        }
        let tolerance = if self.data_bits == 64 { DOUBLE_TOLERANCE } else { SINGLE_TOLERANCE };
        let deviations = links
            .as_flattened()
            .par_iter()
            .map(|link| su3::squared_deviation(&su3::from_rows(link)).sqrt());
        let first_beyond =
            threads::run(|| deviations.enumerate().find_first(|link| link.1 > tolerance));
        let Some((index, deviation)) = first_beyond else {
            return Ok(());
        };
        Err(crate::Error::Invalid(format!(
            "the {} link at {:?} is {deviation:.1e} from SU(3), and two rows allow {tolerance:.0e}; \
             open boundaries, an antiperiodic sign, anisotropy, phases, and single-precision values \
             in a double-precision field need full storage",
            DIRECTION_NAMES[index % DIRECTIONS],
            sites.site(first + index / DIRECTIONS),
        )))
    }
}
