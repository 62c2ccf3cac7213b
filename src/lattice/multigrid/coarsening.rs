//! The blocks and the null vectors of each level.

use std::array::from_fn;
use std::ops::RangeInclusive;

use crate::Result;
use crate::error::ensure;
use crate::lattice::field::geometry::{DIRECTION_NAMES, DIRECTIONS};
use crate::lattice::transfer::kernels::LARGEST_BATCH;
use crate::lattice::{Blocking, Lattice, Shape};

/// The sides that blocks should have, on the finest level and on the others.
const FIRST_SIDE: f64 = 4.0;
const LATER_SIDE: f64 = 2.0;
/// A further level is of no use with other blocks, or below a lattice of up to that many sites.
const LATER_BLOCK_SITES: RangeInclusive<usize> = 8..=100;
const MOST_COARSEST_SITES: usize = 1024;
/// A block should have this many rows for each vector, or it would hardly be coarser.
const ROWS_PER_VECTOR: usize = 3;

/// How a level of multigrid is made from the one above it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Coarsening {
    /// The sites that become one. They must leave each rank an even number along each direction.
    pub block: [usize; DIRECTIONS],
    /// The null vectors: an even number, up to 32.
    pub vectors: usize,
}

impl Coarsening {
    /// The levels that a solver takes by default, on a rank's even `lattice`.
    pub(in crate::lattice) fn usual(lattice: Lattice, most_vectors: usize) -> Result<Vec<Self>> {
        let (mut fine, mut levels) = (Shape::wilson(lattice)?, vec![]);
        while levels.is_empty() || fine.lattice().volume() > MOST_COARSEST_SITES {
            let side = if levels.is_empty() { FIRST_SIDE } else { LATER_SIDE };
            let block = usual_block(fine.lattice(), side);
            let sites = block.iter().product();
            if !levels.is_empty() && !LATER_BLOCK_SITES.contains(&sites) {
                break;
            }
            let vectors = (fine.chiral_numbers(sites) / ROWS_PER_VECTOR / 2 * 2).min(most_vectors);
            levels.push(Self { block, vectors });
            fine = Blocking::new(fine, block, vectors)?.coarse();
        }
        Ok(levels)
    }

    /// The blocking of each level in turn, on a rank's `lattice`.
    ///
    /// # Errors
    /// If there is no level, or one does not suit the level above it.
    pub fn blockings(levels: &[Self], lattice: Lattice) -> Result<Vec<Blocking>> {
        ensure!(!levels.is_empty(), "multigrid needs a coarse level");
        let mut fine = Shape::wilson(lattice)?;
        let blocking = |&Self { block, vectors }: &Self| {
            ensure!(
                vectors.is_multiple_of(2) && vectors <= LARGEST_BATCH,
                "multigrid takes an even number of vectors up to {LARGEST_BATCH}, not {vectors}"
            );
            let blocking = Blocking::new(fine, block, vectors)?;
            fine = blocking.coarse();
            for (mu, name) in DIRECTION_NAMES.into_iter().enumerate() {
                let (side, count) = (block[mu], fine.lattice().extents()[mu]);
                ensure!(
                    count.is_multiple_of(2),
                    "multigrid needs an even number of blocks, but {} sites along {name} make \
                     {count} of {side}",
                    count * side
                );
            }
            Ok(blocking)
        };
        levels.iter().map(blocking).collect()
    }
}

/// The block whose sides and whose volume are nearest to the usual ones, by their ratios.
fn usual_block(lattice: Lattice, usual_side: f64) -> [usize; DIRECTIONS] {
    let sides: [Vec<usize>; DIRECTIONS] = lattice
        .extents()
        .map(|extent| (1..=extent / 2).filter(|side| extent.is_multiple_of(2 * side)).collect());
    let choices = Lattice::new(sides.each_ref().map(Vec::len)).map(|own| own.interior());
    let choices = choices.expect("even extents");
    let blocks = (0..choices.volume()).map(|k| from_fn(|mu| sides[mu][choices.site(k)[mu]]));
    let distance = |block: &[usize; DIRECTIONS]| {
        let ratios = block.map(|side| (side as f64 / usual_side).ln());
        ratios.iter().map(|ratio| ratio.powi(2)).sum::<f64>() + ratios.iter().sum::<f64>().powi(2)
    };
    blocks.min_by(|a, b| distance(a).total_cmp(&distance(b))).unwrap_or([1; DIRECTIONS])
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn any_even_lattice_has_a_coarsening() {
        let usual = |extents| Coarsening::usual(Lattice::new(extents).unwrap(), 24).unwrap();
        assert_eq!(usual([32; 4]), [4, 2].map(|side| Coarsening { block: [side; 4], vectors: 24 }));
        assert_eq!(usual([20, 20, 28, 56])[0].block, [5, 5, 2, 4]);
        assert_eq!(usual([2; 4]), [Coarsening { block: [1; 4], vectors: 2 }]);
        for n in (2..100).step_by(2) {
            for extents in [[n; 4], [2, 6, n, 34]] {
                Coarsening::blockings(&usual(extents), Lattice::new(extents).unwrap()).unwrap();
            }
        }
    }
}
