//! Links that are not in SU(3): the boundary conditions that explain some, and the refusal of all.

use std::array::from_fn;
use std::fmt;

use rayon::prelude::*;

use super::su3::{self, Link, Site};
use super::{GaugeField, Storage};
use crate::lattice::field::geometry::{DIRECTION_NAMES, DIRECTIONS, TIME};
use crate::lattice::{Partition, Real, Side, SiteBox};
use crate::{Error, Result, threads};

/// Far beyond the rounding of single precision, and far below any other cause.
pub const SU3_TOLERANCE: f64 = 1e-4;

/// How far from SU(3) a link may be and still be stored as two rows, by the precision of its data.
const SINGLE_TOLERANCE: f64 = 5e-6;
const DOUBLE_TOLERANCE: f64 = 1e-12;

/// What the last layer of links along a direction says about the boundary there.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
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
    const ALL: [Self; 3] = [Self::Periodic, Self::Antiperiodic, Self::Open];

    /// How far `link` is from one that crosses such a boundary.
    fn deviation(self, link: &Link) -> f64 {
        match self {
            Self::Periodic => su3::squared_deviation(link).sqrt(),
            Self::Antiperiodic => {
                Self::Periodic.deviation(&link.map(|row| row.map(|entry| -entry)))
            }
            Self::Open if *link == Link::default() => 0.0,
            Self::Open => f64::INFINITY,
        }
    }
}

/// Its name in lower case.
impl fmt::Display for Boundary {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&format!("{self:?}").to_lowercase())
    }
}

impl<T: Real> GaugeField<T> {
    /// The boundaries, as the links show them.
    pub fn boundaries(&self) -> Result<Boundaries> {
        Partition::alone(self.lattice())?.boundaries(self)
    }

    /// Shows `visit` each link of a box, with its site and its direction. The last slice comes first,
    /// as boundary conditions are kept there.
    fn visit_links(
        &self,
        sites: SiteBox,
        mut visit: impl FnMut([usize; DIRECTIONS], usize, Link) -> Result<()>,
    ) -> Result<()> {
        for slice in (0..sites.size[TIME]).rev().map(|t| sites.slice(t)) {
            for (index, link) in self.sites(slice)?.as_flattened().iter().enumerate() {
                visit(slice.site(index / DIRECTIONS), index % DIRECTIONS, su3::from_rows(link))?;
            }
        }
        Ok(())
    }

    fn su3_deviation(&self) -> Result<f64> {
        self.deviation.get_or_try_init(|| Ok(self.link_summary()?.su3_deviation)).copied()
    }

    /// `origin` is that of its sites in the whole lattice.
    pub(in crate::lattice) fn check_su3(&self, origin: [usize; DIRECTIONS]) -> Result<()> {
        if self.links.context.is_host() {
            return Err(Error::Unsupported(
                "flow, charge, smearing and quarks need an OpenCL device; on a CPU, install PoCL"
                    .into(),
            ));
        }
        let (lattice, interior) = (self.lattice(), self.lattice().interior());
        if self.su3_deviation()? > SU3_TOLERANCE {
            self.visit_links(interior, |at, mu, link| {
                let at: [_; DIRECTIONS] = from_fn(|nu| at[nu] - interior.origin[nu] + origin[nu]);
                check_link(&link, mu, format_args!("at {at:?}"))
            })?;
        }
        self.checked_borders.get_or_try_init(|| {
            for (nu, name) in DIRECTION_NAMES.into_iter().enumerate() {
                for side in [Side::Backward, Side::Forward] {
                    if self.is_border_given[nu][side as usize] {
                        self.visit_links(lattice.border(nu, side)?, |_, mu, link| {
                            check_link(&link, mu, format_args!("in the border along {name}"))
                        })?;
                    }
                }
            }
            Ok(())
        })?;
        Ok(())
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
        Err(Error::Invalid(format!(
            "the {} link at {:?} is {deviation:.1e} from SU(3), and two rows allow {tolerance:.0e}; \
             open boundaries, an antiperiodic sign, anisotropy, phases, and single-precision values \
             in a double-precision field need full storage",
            DIRECTION_NAMES[index % DIRECTIONS],
            sites.site(first + index / DIRECTIONS),
        )))
    }
}

fn check_link(link: &Link, mu: usize, place: fmt::Arguments) -> Result<()> {
    let cause = match Boundary::ALL.into_iter().find(|kind| kind.deviation(link) <= SU3_TOLERANCE) {
        Some(Boundary::Periodic) => return Ok(()),
        Some(Boundary::Open) => "is zero, as at an open boundary".into(),
        Some(_) if mu == TIME => "has an antiperiodic sign folded into it".into(),
        Some(_) => "has a staggered phase or an antiperiodic sign folded into it".into(),
        None => format!("is {:.1e} from SU(3)", Boundary::Periodic.deviation(link)),
    };
    Err(Error::Invalid(format!(
        "the {} link {place} {cause}; flow, charge, smearing and quarks need periodic SU(3) links",
        DIRECTION_NAMES[mu]
    )))
}

impl Partition<'_> {
    /// As [`GaugeField::boundaries`].
    pub fn boundaries<T: Real>(&self, field: &GaugeField<T>) -> Result<Boundaries> {
        /// A link with the wrong sign is 2 from SU(3).
        const RECOGNISABLE: f64 = 0.5;
        self.check_part(field, Ok(()))?;
        let su3_deviation = self.su3_deviation(field)?;
        if su3_deviation <= SU3_TOLERANCE {
            return Ok(Boundaries { along: [Boundary::Periodic; DIRECTIONS], su3_deviation });
        }

        // The last layer of each direction for each kind of boundary, and the links within.
        let (mut layers, mut within) = ([[0f64; Boundary::ALL.len()]; DIRECTIONS], 0f64);
        let (interior, origin) = (field.lattice().interior(), self.sites().origin);
        let visited = field.visit_links(interior, |at, mu, link| {
            if at[mu] - interior.origin[mu] + origin[mu] + 1 < self.whole().extents()[mu] {
                within = within.max(Boundary::Periodic.deviation(&link));
            } else {
                layers[mu] =
                    from_fn(|kind| layers[mu][kind].max(Boundary::ALL[kind].deviation(&link)));
            }
            Ok(())
        });
        let all = self.maxima(visited.map(|()| [layers.as_flattened(), &[within]].concat()))?;
        let (layers, within) = all.as_chunks::<{ Boundary::ALL.len() }>();
        let along = from_fn(|mu| {
            let fits = |&kind: &Boundary| layers[mu][kind as usize] < RECOGNISABLE;
            Boundary::ALL.into_iter().find(fits).unwrap_or(Boundary::Periodic)
        });
        let left = layers.iter().zip(along).map(|(layer, kind)| layer[kind as usize]);
        Ok(Boundaries { along, su3_deviation: left.fold(within[0], f64::max) })
    }

    /// The whole lattice's distance from SU(3). Each rank measures its own only once.
    pub(super) fn su3_deviation<T: Real>(&self, field: &GaugeField<T>) -> Result<f64> {
        Ok(self.maxima(field.su3_deviation().map(|own| vec![own]))?[0])
    }

    fn maxima(&self, own: Result<Vec<f64>>) -> Result<Vec<f64>> {
        self.merge(own, |_, a, b| a.max(b))
    }
}
