use std::fmt;

use crate::Result;
use crate::error::ensure;
use crate::lattice::Lattice;

/// Keeps a place within a field, and the largest `u32` for none, within 32 bits.
const MOST_NUMBERS: usize = 4_000_000_000;

/// The sites, spins and colours of a [`SpinorField`](super::SpinorField).
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Shape {
    lattice: Lattice,
    spins: usize,
    colours: usize,
}

impl Shape {
    /// Any spins and colours on the interior of `lattice`.
    ///
    /// # Errors
    /// If that is no number at all, or over four billion.
    pub fn new(lattice: Lattice, spins: usize, colours: usize) -> Result<Self> {
        let shape = Self { lattice: Lattice::new(lattice.extents())?, spins, colours };
        let numbers = (lattice.volume() + spins % 2).saturating_mul(spins).saturating_mul(colours);
        ensure!(numbers > 0, "a field needs a spin and a colour, unlike {shape}");
        ensure!(numbers <= MOST_NUMBERS, "{shape} is past the limit of {MOST_NUMBERS} numbers");
        Ok(shape)
    }

    /// 4 spins in a chiral basis, and 3 colours.
    pub fn wilson(lattice: Lattice) -> Result<Self> {
        Self::new(lattice, 4, 3)
    }

    /// 1 spin and 3 colours.
    pub fn staggered(lattice: Lattice) -> Result<Self> {
        Self::new(lattice, 1, 3)
    }

    /// The sites.
    pub fn lattice(&self) -> Lattice {
        self.lattice
    }

    /// The spins at a site.
    pub fn spins(&self) -> usize {
        self.spins
    }

    /// The colours of a spin.
    pub fn colours(&self) -> usize {
        self.colours
    }

    /// The complex numbers in a field.
    pub fn numbers(&self) -> usize {
        self.lattice.volume() * self.site_numbers()
    }

    pub(in crate::lattice) fn site_numbers(&self) -> usize {
        self.spins * self.colours
    }

    /// Whether a site's parity is its chirality.
    pub(in crate::lattice) fn is_staggered(&self) -> bool {
        self.spins % 2 == 1
    }

    /// The most numbers of one chirality in a box of `sites` sites.
    pub(in crate::lattice) fn chiral_numbers(&self, sites: usize) -> usize {
        match self.is_staggered() {
            true => sites.div_ceil(2) * self.site_numbers(),
            false => sites * self.site_numbers() / 2,
        }
    }
}

impl fmt::Display for Shape {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} with {} spins and {} colours", self.lattice, self.spins, self.colours)
    }
}
