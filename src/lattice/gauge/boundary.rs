use std::fmt;
use std::ops::Range;

use serde::{Deserialize, Serialize};

use super::su3::{self, Link};
use crate::lattice::field::geometry::DIRECTIONS;

/// Far beyond the rounding of single precision, and far below any other cause.
pub const SU3_TOLERANCE: f64 = 1e-4;

/// What the last layer of links along a direction says about the boundary there.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Boundary {
    /// They are like the others.
    Periodic,
    /// The quarks' minus sign is folded into them.
    Antiperiodic,
    /// They are zero.
    Open,
}

/// The boundaries that a field's links have.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Boundaries {
    /// Along x, y, z and t.
    pub along: [Boundary; DIRECTIONS],
    /// As [`LinkSummary`](super::LinkSummary)'s, apart from what those explain.
    pub su3_deviation: f64,
}

impl Boundary {
    pub(super) const ALL: [Self; 3] = [Self::Periodic, Self::Antiperiodic, Self::Open];

    /// How far `link` is from one that crosses such a boundary.
    pub(super) fn deviation(self, link: &Link) -> f64 {
        match self {
            Self::Periodic => su3::squared_deviation(link).sqrt(),
            Self::Antiperiodic => {
                Self::Periodic.deviation(&link.map(|row| row.map(|entry| -entry)))
            }
            Self::Open if *link == Link::default() => 0.0,
            Self::Open => f64::INFINITY,
        }
    }

    /// Of that many time slices, those that do not lie on an open boundary.
    pub(in crate::lattice) fn inner_slices(self, slices: usize) -> Range<usize> {
        let outer = usize::from(self == Self::Open);
        outer..slices - outer
    }
}

/// Its name in lower case.
impl fmt::Display for Boundary {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&format!("{self:?}").to_lowercase())
    }
}

/// How far the links of a box are from SU(3), and from each kind of boundary.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Deviations {
    /// For the links that stay within the box.
    pub within: f64,
    /// For those that leave it along each direction, by kind of boundary.
    pub leaving: [[f64; Boundary::ALL.len()]; DIRECTIONS],
}

impl Deviations {
    /// For links that have those boundaries, to that deviation.
    pub fn of(Boundaries { along, su3_deviation }: Boundaries) -> Self {
        let kinds =
            |own| Boundary::ALL.map(|kind| if kind == own { su3_deviation } else { f64::INFINITY });
        Self { within: su3_deviation, leaving: along.map(kinds) }
    }

    /// The boundaries that explain the links of a whole lattice.
    pub fn boundaries(&self) -> Boundaries {
        /// A link with the wrong sign is 2 from SU(3).
        const RECOGNISABLE: f64 = 0.5;
        let along = self.leaving.map(|layer| {
            let fits = |&kind: &Boundary| layer[kind as usize] < RECOGNISABLE;
            Boundary::ALL.into_iter().find(fits).unwrap_or(Boundary::Periodic)
        });
        let left = self.leaving.iter().zip(along).map(|(layer, kind)| layer[kind as usize]);
        Boundaries { along, su3_deviation: left.fold(self.within, f64::max) }
    }
}
