//! Links that are not in SU(3): the boundaries that explain some, and the refusal of the others.

use std::array::from_fn;
use std::fmt;

use rayon::prelude::*;

use super::boundary::Deviations;
use super::kernels::Time;
use super::su3::{self, Link, Site};
use super::{Boundaries, Boundary, GaugeField, SU3_TOLERANCE, Storage};
use crate::error::ensure;
use crate::lattice::field::geometry::{DIRECTION_NAMES, DIRECTIONS, TIME};
use crate::lattice::{Partition, Real, Side, SiteBox};
use crate::{Error, Result, team, threads};

/// How far from SU(3) a link may be and still be stored as two rows, by the precision of its data.
const SINGLE_TOLERANCE: f64 = 5e-6;
const DOUBLE_TOLERANCE: f64 = 1e-12;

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

    fn measure_deviations(&self) -> Result<Deviations> {
        let su3_deviation = self.link_sums(false)?[1].sqrt();
        if su3_deviation <= SU3_TOLERANCE {
            let along = [Boundary::Periodic; DIRECTIONS];
            return Ok(Deviations::of(Boundaries { along, su3_deviation }));
        }
        let mut found =
            Deviations { within: self.link_sums(true)?[1].max(0.0).sqrt(), ..Default::default() };
        for (mu, worst) in found.leaving.iter_mut().enumerate() {
            let mut layer = self.lattice().interior();
            (layer.origin[mu], layer.size[mu]) = (layer.origin[mu] + layer.size[mu] - 1, 1);
            let sites = self.sites(layer)?;
            *worst = Boundary::ALL.map(|kind| {
                let deviations =
                    sites.par_iter().map(|site| kind.deviation(&su3::from_rows(&site[mu])));
                threads::run(|| deviations.reduce(|| 0.0, f64::max))
            });
        }
        Ok(found)
    }

    /// Refuses links in given borders that are not in SU(3).
    fn check_borders(&self) -> Result<()> {
        for (nu, name) in DIRECTION_NAMES.into_iter().enumerate() {
            for side in [Side::Backward, Side::Forward] {
                if self.is_border_given[nu][side as usize] {
                    self.visit_links(self.lattice().border(nu, side)?, |_, mu, link| {
                        check_link(
                            &link,
                            mu,
                            Boundary::Periodic,
                            format_args!("in the border along {name}"),
                        )
                    })?;
                }
            }
        }
        Ok(())
    }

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

/// Refuses a link that does not cross the `expected` kind of boundary.
fn check_link(link: &Link, mu: usize, expected: Boundary, place: fmt::Arguments) -> Result<()> {
    let cause = match Boundary::ALL.into_iter().find(|kind| kind.deviation(link) <= SU3_TOLERANCE) {
        Some(kind) if kind == expected => return Ok(()),
        Some(Boundary::Open) => "is zero, as at an open boundary".into(),
        Some(_) if mu == TIME => "has an antiperiodic sign folded into it".into(),
        Some(_) => "has a staggered phase or an antiperiodic sign folded into it".into(),
        None => format!("is {:.1e} from SU(3)", expected.deviation(link)),
    };
    Err(Error::Invalid(format!(
        "the {} link {place} {cause}; links must be in SU(3), apart from an open or antiperiodic \
         boundary after the last time slice",
        DIRECTION_NAMES[mu]
    )))
}

impl Partition<'_> {
    /// As [`GaugeField::boundaries`].
    pub fn boundaries<T: Real>(&self, field: &GaugeField<T>) -> Result<Boundaries> {
        self.check_part(field, Ok(()))?;
        self.merge_deviations(field)
    }

    /// Each rank measures its own only once.
    pub(super) fn merge_deviations<T: Real>(&self, field: &GaugeField<T>) -> Result<Boundaries> {
        let own = field.deviations.get_or_try_init(|| field.measure_deviations()).map(|&own| {
            let Deviations { mut within, mut leaving } = own;
            for mu in (0..DIRECTIONS).filter(|&mu| !self.is_last(mu)) {
                within = within.max(std::mem::take(&mut leaving[mu])[Boundary::Periodic as usize]);
            }
            [leaving.as_flattened(), &[within]].concat()
        });
        let all = self.merge(own, |_, a, b| a.max(b))?;
        let (leaving, within) = all.as_chunks();
        Ok(Deviations { within: within[0], leaving: from_fn(|mu| leaving[mu]) }.boundaries())
    }

    /// What kernels must know of time to follow paths of links. It agrees that `ready` is fine, that the
    /// borders are filled, and that the links are in SU(3) but for their boundary in time.
    pub(in crate::lattice) fn time_of<T: Real>(
        &self,
        field: &GaugeField<T>,
        ready: Result<()>,
    ) -> Result<Time> {
        let ready = ready.and_then(|()| match field.links.context.is_host() {
            true => Err(Error::Unsupported(
                "flow, charge, smearing, updates and quarks need an OpenCL device; on a CPU, install PoCL".into(),
            )),
            false => field.checked_borders.get_or_try_init(|| field.check_borders()).copied(),
        });
        self.check_exchanged(field, ready)?;
        let Boundaries { along: found, su3_deviation } = self.merge_deviations(field)?;
        // Beyond a border that was given by hand, the last slice is not known.
        let is_whole = self.is_cut(TIME) || field.is_border_given[TIME] == [false; 2];
        let along =
            from_fn(|mu| if mu == TIME && is_whole { found[mu] } else { Boundary::Periodic });
        if su3_deviation > SU3_TOLERANCE || found != along {
            team::agree(self.team, self.check_links(field, along))?;
        }
        let (boundary, slices) = (along[TIME], self.whole().extents()[TIME]);
        ensure!(
            boundary != Boundary::Open || slices > 2,
            "open boundaries need a time slice between them, but there are {slices} in all"
        );
        let border = field.lattice().interior().origin[TIME];
        Ok(Time {
            boundary,
            first_slice: (self.sites().origin[TIME] + slices - border) % slices,
            slices,
        })
    }

    /// Names a link of this rank that those boundaries do not explain.
    fn check_links<T: Real>(
        &self,
        field: &GaugeField<T>,
        along: [Boundary; DIRECTIONS],
    ) -> Result<()> {
        let (interior, origin) = (field.lattice().interior(), self.sites().origin);
        field.visit_links(interior, |at, mu, link| {
            let at: [_; DIRECTIONS] = from_fn(|nu| at[nu] - interior.origin[nu] + origin[nu]);
            let is_last = at[mu] + 1 == self.whole().extents()[mu];
            let expected = if is_last { along[mu] } else { Boundary::Periodic };
            check_link(&link, mu, expected, format_args!("at {at:?}"))
        })
    }
}
