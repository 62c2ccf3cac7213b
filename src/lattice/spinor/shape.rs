use std::fmt;

use crate::error::ensure;
use crate::lattice::field::geometry::DIRECTION_NAMES;
use crate::lattice::field::{Arrangement, Element, Field};
use crate::lattice::{Lattice, Parity, Partition};
use crate::{Context, Result};

/// Keeps a place within a field, and the largest `u32` for none, within 32 bits.
const MOST_NUMBERS: usize = 4_000_000_000;
const LARGEST_BATCH: usize = 1 << 12;

/// The sites, spins and colours of a [`SpinorField`](super::SpinorField), and the size of its batch.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Shape {
    lattice: Lattice,
    spins: usize,
    colours: usize,
    parity: Option<Parity>,
    batch: usize,
}

impl Shape {
    /// Any spins and colours on the interior of `lattice`.
    ///
    /// # Errors
    /// If that is no number at all, or over four billion.
    pub fn new(lattice: Lattice, spins: usize, colours: usize) -> Result<Self> {
        let shape = Self {
            lattice: Lattice::new(lattice.extents())?,
            spins,
            colours,
            parity: None,
            batch: 1,
        };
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

    /// Only the sites of one parity.
    ///
    /// # Errors
    /// If an extent is odd.
    pub fn with_parity(self, parity: Parity) -> Result<Self> {
        ensure!(
            self.lattice.is_even(),
            "a field of one parity needs even extents, not {}",
            self.lattice
        );
        Ok(Self { parity: Some(parity), ..self })
    }

    /// `batch` fields in one, such as the right-hand sides of a solver.
    ///
    /// # Errors
    /// If that is none, or over 4096.
    pub fn with_batch(self, batch: usize) -> Result<Self> {
        ensure!(
            (1..=LARGEST_BATCH).contains(&batch),
            "a batch has 1 to {LARGEST_BATCH} fields, not {batch}"
        );
        Ok(Self { batch, ..self })
    }

    /// The parity of its sites, unless it has both.
    pub fn parity(&self) -> Option<Parity> {
        self.parity
    }

    /// The number of fields in its batch.
    pub fn batch(&self) -> usize {
        self.batch
    }

    /// Whether it has the sites of that parity.
    pub(in crate::lattice) fn holds(&self, parity: Parity) -> bool {
        self.parity.is_none_or(|own| own == parity)
    }

    /// The same shape with both parities.
    pub(in crate::lattice) fn whole(self) -> Self {
        Self { parity: None, ..self }
    }

    /// A field of one parity, whose numbers are arbitrary and have that many bits.
    pub(in crate::lattice) fn allocate(
        &self,
        context: &Context,
        parity: Parity,
        bits: u32,
    ) -> Result<Field> {
        Field::allocate(context, self.lattice(), self.element(bits), Some(parity), self.batch())
    }

    /// For real numbers of that many bits.
    pub(in crate::lattice) fn element(&self, bits: u32) -> Element {
        let numbers = self.site_numbers();
        Element {
            numbers,
            // Multigrid takes each chirality apart.
            granule: if bits == 16 || self.is_staggered() { numbers } else { numbers / 2 },
            bits,
            arrangement: if self.spins == 2 {
                Arrangement::WholeSites
            } else {
                Arrangement::Bricks
            },
        }
    }

    /// The lattice that its sites are on.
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

    /// The complex numbers in a field, through its whole batch.
    pub fn numbers(&self) -> usize {
        self.batch
            * (self.lattice.volume() >> usize::from(self.parity.is_some()))
            * self.site_numbers()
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
        write!(f, "{} with {} spins and {} colours", self.lattice, self.spins, self.colours)?;
        self.parity.iter().try_for_each(|parity| {
            write!(f, ", on its {} sites", format!("{parity:?}").to_lowercase())
        })?;
        if self.batch > 1 { write!(f, ", in a batch of {}", self.batch) } else { Ok(()) }
    }
}

impl Partition<'_> {
    /// The shape of this rank's colour-spinor fields. A [`Transfer`](crate::lattice::Transfer) of those is this
    /// rank's part of the whole one, and exchanges nothing.
    ///
    /// # Errors
    /// If the boxes of a staggered field start on sites of different parity.
    pub fn shape(&self, spins: usize, colours: usize) -> Result<Shape> {
        let (size, shape) = (self.sites().size, Shape::new(self.lattice()?, spins, colours)?);
        for (mu, name) in DIRECTION_NAMES.into_iter().enumerate().filter(|&(mu, _)| self.is_cut(mu))
        {
            let keeps_parity = !shape.is_staggered() || size[mu].is_multiple_of(2);
            ensure!(
                keeps_parity,
                "a staggered field needs even boxes, not {} along {name}",
                size[mu]
            );
        }
        Ok(shape)
    }
}
