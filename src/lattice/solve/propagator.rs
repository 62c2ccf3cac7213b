//! The quark propagator from a point, and its meson correlators.

use std::array::from_fn;
use std::fmt;
use std::ops::Index;
use std::path::Path;

use num_complex::Complex;
use serde::Serialize;

use super::kernels::{self, CHANNELS};
use super::{Report, Solver};
use crate::error::ensure;
use crate::lattice::dirac::kernels::{SPINS, Spinor};
use crate::lattice::field::geometry::{DIRECTIONS, TIME};
use crate::lattice::field::{Packing, Selection};
use crate::lattice::gauge::su3::COLOURS;
use crate::lattice::spinor::write_vectors;
use crate::lattice::{Partition, Real, Shape, SiteBox, SpinorField};
use crate::{Result, team};

const SOURCES: usize = SPINS * COLOURS;

/// A kind of meson, by the matrix Γ between its quarks.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Channel {
    /// γ₅.
    Pion,
    /// The mean over the three γᵢ.
    Rho,
    /// 1.
    Scalar,
    /// The mean over the three γᵢ γ₅.
    Axial,
}

impl Channel {
    /// In the order of [`Correlators`].
    pub const ALL: [Self; CHANNELS] = [Self::Pion, Self::Rho, Self::Scalar, Self::Axial];
}

/// Its name in lower case.
impl fmt::Display for Channel {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&format!("{self:?}").to_lowercase())
    }
}

/// For each time slice, the sum over its sites of Re tr [Γ S Γ† γ₅ S† γ₅]. A [`Channel`] indexes it.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[expect(missing_docs, reason = "they are the channels")]
pub struct Correlators {
    pub pion: Vec<f64>,
    pub rho: Vec<f64>,
    pub scalar: Vec<f64>,
    pub axial: Vec<f64>,
}

impl Index<Channel> for Correlators {
    type Output = [f64];

    fn index(&self, channel: Channel) -> &[f64] {
        [&self.pion, &self.rho, &self.scalar, &self.axial][channel as usize]
    }
}

/// The solutions S for twelve sources, one of each spin and colour. On a [`Partition`] it is collective.
#[derive(Debug)]
pub struct Propagator<'a, T> {
    partition: Partition<'a>,
    /// One field or, where that would not fit, one for each colour of the source.
    parts: Vec<SpinorField<T>>,
}

impl<'a, T: Real> Solver<'a, T> {
    /// Solves for the twelve unit sources at a site of the whole lattice. The report has the source's colour
    /// faster than its spin.
    ///
    /// # Errors
    /// As [`Self::solve`], or if the site is outside the lattice or on an open boundary.
    pub fn propagator(
        &mut self,
        site: [usize; DIRECTIONS],
        tolerance: f64,
    ) -> Result<(Propagator<'a, T>, Report)> {
        let (partition, terms) = (self.partition, &self.terms[0]);
        let (team, whole, context) = (partition.team, partition.whole(), terms.context().clone());
        team::check_same(team, Ok(site.into()), "their sources' sites")?;
        ensure!(whole.interior().index(site).is_some(), "the source {site:?} is outside {whole}");
        let slices = terms.boundary.inner_slices(whole.extents()[TIME]);
        ensure!(
            slices.contains(&site[TIME]),
            "the source {site:?} is on an open boundary; its time must be from 1 to {}",
            slices.end - 1
        );

        let shape = Shape::wilson(terms.lattice())?;
        let fields = |parts: usize| {
            let zeros = || SpinorField::zeros(&context, shape.with_batch(SOURCES / parts)?);
            Ok((zeros()?, (0..parts).map(|_| zeros()).collect::<Result<Vec<_>>>()?))
        };
        // Sources and solutions for all twelve should leave the solver a third of the memory.
        let bytes = (SOURCES * shape.numbers() * size_of::<Complex<T>>()) as u64;
        let is_tight =
            bytes > context.target().limits.allocation_bytes.min(context.free_bytes() / 3);
        let made = fields(if team::any(team, is_tight) { COLOURS } else { 1 });
        let (mut sources, mut parts) = team::agree(team, made)?;

        let mut report = Report { iterations: vec![0; SOURCES], residuals: vec![0.0; SOURCES] };
        let count = parts.len();
        for (part, solutions) in parts.iter_mut().enumerate() {
            let numbers = Vec::from_iter((part..SOURCES).step_by(count));
            team::agree(team, partition.write_points(&mut sources, site, &numbers))?;
            let own = self.solve(&sources, solutions, tolerance)?;
            for (member, number) in numbers.into_iter().enumerate() {
                report.iterations[number] = own.iterations[member];
                report.residuals[number] = own.residuals[member];
            }
        }
        Ok((Propagator { partition, parts }, report))
    }
}

impl<'a> Partition<'a> {
    /// [`Propagator::new`] for the whole lattice.
    pub fn propagator<T: Real>(&self, solutions: SpinorField<T>) -> Result<Propagator<'a, T>> {
        let shape = solutions.shape();
        let checked = self.check_shape(shape).and_then(|()| {
            let wanted = Shape::wilson(shape.lattice())?.with_batch(SOURCES)?;
            ensure!(shape == wanted, "a propagator is {wanted}, not {shape}");
            ensure!(shape.lattice().is_even(), "a propagator needs even extents, unlike {shape}");
            Ok(())
        });
        team::agree(self.team, checked)?;
        Ok(Propagator { partition: *self, parts: vec![solutions] })
    }

    /// Gives each member a 1 for that spin and colour at a site of the whole lattice, and zeros for the rest.
    pub(super) fn write_points<T: Real>(
        &self,
        sources: &mut SpinorField<T>,
        site: [usize; DIRECTIONS],
        numbers: &[usize],
    ) -> Result<()> {
        let Some(index) = self.sites().index(site) else { return Ok(()) };
        let origin = sources.shape().lattice().interior().site(index);
        numbers.iter().enumerate().try_for_each(|(member, &number)| {
            let sites = SiteBox { origin, size: [1; DIRECTIONS] };
            let unit: [_; SOURCES] = from_fn(|own| T::nearest((own == number).into()).into());
            let selection = Selection { sites, parity: None, member };
            sources.numbers.write::<T>(selection, 0, &unit, Packing::AsStored)
        })
    }
}

impl<T: Real> Propagator<'_, T> {
    /// From the solutions for sources of your own: a batch of twelve, with the source's colour faster than its
    /// spin.
    pub fn new(solutions: SpinorField<T>) -> Result<Self> {
        Partition::alone(solutions.shape().lattice())?.propagator(solutions)
    }

    /// Contracts it on the device.
    pub fn mesons(&self) -> Result<Correlators> {
        let (first, slices) =
            (self.partition.sites().origin[TIME], self.partition.whole().extents()[TIME]);
        let own = self.parts.iter().try_fold(vec![0.0; slices * CHANNELS], |mut sums, part| {
            let terms = kernels::contract::<T>(&part.numbers)?;
            sums[first * CHANNELS..].iter_mut().zip(terms).for_each(|(sum, term)| *sum += term);
            Ok(sums)
        });
        let sums = self.partition.sum(own)?;
        let [pion, rho, scalar, axial] =
            from_fn(|channel| sums[channel..].iter().step_by(CHANNELS).copied().collect());
        Ok(Correlators { pion, rho, scalar, axial })
    }

    /// Writes a [`VectorFile`](crate::lattice::VectorFile) of twelve, with the source's colour faster than its
    /// spin. The host holds one time slice at a time.
    pub fn write(&self, path: impl AsRef<Path>) -> Result<()> {
        let (whole, count) = (self.partition.whole(), self.parts.len());
        let own = |number: usize, t| {
            let numbers = self.parts[number % count].export_slice(number / count, t)?;
            Ok(bytemuck::cast_vec::<_, Spinor<T>>(numbers))
        };
        self.partition.gather_slices(own, |slice| {
            let pieces = [SOURCES, SOURCES * whole.extents()[TIME]];
            let piece = |number| slice(number).map(bytemuck::cast_vec);
            write_vectors::<T>(path.as_ref(), Shape::wilson(whole)?, pieces, piece)
        })
    }
}
