use std::array::from_fn;

use crate::Result;
use crate::error::ensure;
use crate::lattice::field::geometry::{DIRECTION_NAMES, DIRECTIONS};
use crate::lattice::{Lattice, Shape, SiteBox};

pub(super) const CHIRALITIES: usize = 2;
/// Each is an argument of a kernel, of which every device allows 128.
const MOST_VECTORS: usize = 120;

/// How null vectors are cut into blocks: boxes of sites, each with its two chiralities apart.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Blocking {
    fine: Shape,
    coarse: Shape,
    extents: [usize; DIRECTIONS],
}

impl Blocking {
    /// Cuts `vectors` fields of shape `fine` into boxes of those `extents`.
    ///
    /// # Errors
    /// If the box does not divide the lattice, the spins have no chirality, or there are no vectors,
    /// over 120, or more than a block has rows.
    pub fn new(fine: Shape, extents: [usize; DIRECTIONS], vectors: usize) -> Result<Self> {
        ensure!(
            fine.parity().is_none() && fine.batch() == 1,
            "a transfer takes single fields on all sites, not {fine}"
        );
        let lattice = fine.lattice().extents();
        for (mu, name) in DIRECTION_NAMES.into_iter().enumerate() {
            ensure!(
                lattice[mu].is_multiple_of(extents[mu]),
                "a block of {} sites does not divide the {} along {name}",
                extents[mu],
                lattice[mu]
            );
        }
        let spins = fine.spins();
        ensure!(spins == 1 || spins.is_multiple_of(2), "{spins} spins do not form two chiralities");
        ensure!(vectors > 0, "there are no vectors");
        ensure!(vectors <= MOST_VECTORS, "{vectors} vectors are past the limit of {MOST_VECTORS}");
        let sites: usize = extents.iter().product();
        let rows = sites * fine.site_numbers() - fine.chiral_numbers(sites);
        ensure!(
            vectors <= rows,
            "{vectors} vectors cannot be orthonormal in a block of {rows} rows; use a larger block"
        );
        let coarse = Lattice::new(from_fn(|mu| lattice[mu] / extents[mu]))?;
        Ok(Self { fine, coarse: Shape::new(coarse, CHIRALITIES, vectors)?, extents })
    }

    /// The shape of the null vectors.
    pub fn fine(&self) -> Shape {
        self.fine
    }

    /// A site for each box, a spin for each chirality, and a colour for each vector.
    pub fn coarse(&self) -> Shape {
        self.coarse
    }

    /// The extents of a box.
    pub fn extents(&self) -> [usize; DIRECTIONS] {
        self.extents
    }

    /// The number of null vectors.
    pub fn vectors(&self) -> usize {
        self.coarse.colours()
    }

    /// The number of blocks: two for each box.
    pub fn blocks(&self) -> usize {
        CHIRALITIES * self.coarse.lattice().volume()
    }

    /// The rows of a block; of the larger one, if a staggered box has an odd volume.
    pub(super) fn rows(&self) -> usize {
        self.fine.chiral_numbers(self.extents.iter().product())
    }

    pub(super) fn block_numbers(&self) -> usize {
        self.rows() * self.vectors()
    }

    /// The fine sites of a coarse one.
    pub(super) fn sites(&self, coarse: [usize; DIRECTIONS]) -> SiteBox {
        SiteBox { origin: from_fn(|mu| coarse[mu] * self.extents[mu]), size: self.extents }
    }
}
