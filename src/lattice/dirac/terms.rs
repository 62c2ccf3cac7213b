//! What the operator's kernel multiplies by: the links, and a matrix at each site.

use std::sync::Arc;

use num_traits::{AsPrimitive, Float};

use super::Quark;
use super::kernels::{self, QuarkTime};
use crate::error::ensure;
use crate::lattice::field::geometry::TIME;
use crate::lattice::field::{Element, Field};
use crate::lattice::gauge::su3::COLOURS;
use crate::lattice::{Boundary, GaugeField, Lattice, Partition, Precision, Real, Storage, spinor};
use crate::{Result, team};

/// Two rows stand for a link that is within this many roundings of SU(3).
const TWO_ROW_ROUNDINGS: f64 = 16.0;

/// The fields never change, and clones share them.
#[derive(Clone, Debug)]
pub struct Terms {
    pub pairs: Arc<Field>,
    pub(super) time: QuarkTime,
    /// The quarks' boundary in time.
    pub boundary: Boundary,
    /// The matrices that a statement calls `term`, unless they are 1.
    pub site_term: Option<Arc<Field>>,
    pub kappa: f64,
    /// Whether the γ matrices of the hops have the other sign.
    pub(super) is_adjoint: bool,
}

impl Partition<'_> {
    /// The terms of the hopping term alone.
    pub(super) fn hopping_terms<P: Precision>(
        &self,
        links: &GaugeField<impl Real>,
        quark: Quark,
    ) -> Result<Terms> {
        let sites = self.sites();
        let checked = Lattice::new(sites.size).and_then(|lattice| {
            ensure!(lattice.is_even(), "quarks need even extents on each rank, not {lattice}");
            Ok(())
        });
        let found = self.time_of(links, checked)?;
        let boundary = quark.boundary_on(found.boundary)?;
        let is_open = boundary == Boundary::Open;
        ensure!(!is_open || found.slices > 2, "open boundaries need a time slice between them");
        let time = QuarkTime {
            first_slice: sites.origin[TIME] as u32,
            slices: found.slices as u32,
            is_open: is_open.into(),
            is_folded: (found.boundary == Boundary::Antiperiodic).into(),
        };
        let has_two_rows = self.boundaries(links)?.su3_deviation
            <= TWO_ROW_ROUNDINGS * P::Real::epsilon().as_()
            || P::BITS == 16
            || links.storage() == Storage::TwoRows;
        let rows = if has_two_rows { 2 } else { COLOURS };
        let pairs = kernels::copy_links::<P::Real>(&links.links, time, rows, P::BITS);
        Ok(Terms {
            pairs: team::agree(self.team, pairs)?.into(),
            time,
            boundary,
            site_term: None,
            kappa: quark.kappa,
            is_adjoint: false,
        })
    }
}

impl Terms {
    pub fn context(&self) -> &crate::Context {
        &self.pairs.context
    }

    /// This rank's sites.
    pub fn lattice(&self) -> Lattice {
        self.pairs.layout.lattice
    }

    /// Whether this rank has the whole lattice's first slice, and its last.
    pub fn has_ends(&self) -> [bool; 2] {
        let QuarkTime { first_slice, slices, .. } = self.time;
        [first_slice == 0, first_slice + self.lattice().extents()[TIME] as u32 == slices]
    }

    /// The signs of the hops backward and forward across the ends of this rank's time.
    pub fn time_signs(&self) -> [i32; 2] {
        self.has_ends()
            .map(|is_end| if is_end && self.boundary == Boundary::Antiperiodic { -1 } else { 1 })
    }

    /// With numbers of that many bits, from those of `T`.
    pub fn rounded<T: Real>(&self, bits: u32) -> Result<Self> {
        if bits == T::BITS {
            return Ok(self.clone());
        }
        let pairs = kernels::copy_pairs::<T>(&self.pairs, bits)?.into();
        Self { pairs, ..self.clone() }.with_term_of::<T>(self, bits)
    }

    /// With the site term of `other`, rounded to that many bits from those of `T`.
    pub fn with_term_of<T: Real>(&self, other: &Self, bits: u32) -> Result<Self> {
        let site_term = other.site_term.as_ref().map(|term| match bits == T::BITS {
            true => Ok(term.clone()),
            false => rounded_term::<T>(term, bits).map(Arc::new),
        });
        Ok(Self { site_term: site_term.transpose()?, ..self.clone() })
    }

    /// With κ times `factor`.
    pub fn scaled(&self, factor: f64) -> Self {
        Self { kappa: factor * self.kappa, ..self.clone() }
    }
}

pub(super) fn rounded_term<T: Real>(term: &Field, bits: u32) -> Result<Field> {
    let (lattice, element) = (term.layout.lattice, term.layout.element);
    let element = Element { bits, granule: element.numbers, ..element };
    let mut rounded = Field::allocate(&term.context, lattice, element, None, 1)?;
    spinor::kernels::copy::<T>(term, &mut rounded).map(|()| rounded)
}
