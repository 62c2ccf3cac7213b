//! The quark propagator from a point, and its meson correlators.

use std::array::from_fn;
use std::fmt;
use std::ops::Index;
use std::path::Path;

use num_complex::Complex;
use serde::Serialize;

use super::kernels::{self, CHANNELS};
use crate::error::ensure;
use crate::lattice::dirac::kernels::{SPINS, Spinor};
use crate::lattice::field::geometry::TIME;
use crate::lattice::gauge::su3::COLOURS;
use crate::lattice::spinor::write_vectors;
use crate::lattice::{Partition, Real, Shape, SpinorField};
use crate::{Result, team};

pub(super) const SOURCES: usize = SPINS * COLOURS;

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

/// The solutions S for twelve sources, one of each spin and colour. On a [`Partition`] it is
/// collective.
#[derive(Debug)]
pub struct Propagator<'a, T> {
    pub(super) partition: Partition<'a>,
    /// One field or, where that would not fit, one for each colour of the source.
    pub(super) parts: Vec<SpinorField<T>>,
    /// The time slices where it is too small to be told from the solver's error.
    pub(super) unresolved: Vec<usize>,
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
        Ok(Propagator { partition: *self, parts: vec![solutions], unresolved: vec![] })
    }

    /// The sums over the parts of a propagator.
    pub(super) fn contract<T: Real>(&self, parts: &[SpinorField<T>]) -> Result<Correlators> {
        let (first, slices) = (self.sites().origin[TIME], self.whole().extents()[TIME]);
        let own = parts.iter().try_fold(vec![0.0; slices * CHANNELS], |mut sums, part| {
            let terms = kernels::contract::<T>(&part.numbers)?;
            sums[first * CHANNELS..].iter_mut().zip(terms).for_each(|(sum, term)| *sum += term);
            Ok(sums)
        });
        let sums = self.sum(own)?;
        let [pion, rho, scalar, axial] =
            from_fn(|channel| sums[channel..].iter().step_by(CHANNELS).copied().collect());
        Ok(Correlators { pion, rho, scalar, axial })
    }
}

impl<T: Real> Propagator<'_, T> {
    /// From the solutions for sources of your own: a batch of twelve, with the source's colour
    /// faster than its spin.
    pub fn new(solutions: SpinorField<T>) -> Result<Self> {
        Partition::alone(solutions.shape().lattice())?.propagator(solutions)
    }

    /// Contracts it on the device.
    pub fn mesons(&self) -> Result<Correlators> {
        let mut all = self.partition.contract(&self.parts)?;
        for channel in [&mut all.pion, &mut all.rho, &mut all.scalar, &mut all.axial] {
            self.unresolved.iter().for_each(|&t| channel[t] = f64::NAN);
        }
        Ok(all)
    }

    /// Writes a [`VectorFile`](crate::lattice::VectorFile) of twelve, with the source's colour
    /// faster than its spin. Slices without correlators are NaN. The host holds one slice at a time.
    pub fn write(&self, path: impl AsRef<Path>) -> Result<()> {
        let (whole, count) = (self.partition.whole(), self.parts.len());
        let slices = whole.extents()[TIME];
        let own = |number: usize, t| {
            let numbers = self.parts[number % count].export_slice(number / count, t)?;
            Ok(bytemuck::cast_vec::<_, Spinor<T>>(numbers))
        };
        self.partition.gather_slices(own, |slice| {
            let pieces = [SOURCES, SOURCES * slices];
            let piece = |number| {
                let mut numbers = bytemuck::cast_vec(slice(number)?);
                if self.unresolved.contains(&(number % slices)) {
                    numbers.fill(Complex::new(T::nan(), T::nan()));
                }
                Ok(numbers)
            };
            write_vectors::<T>(path.as_ref(), Shape::wilson(whole)?, pieces, piece)
        })
    }
}
