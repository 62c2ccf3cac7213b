//! What the coarse operator's kernels share.

use crate::lattice::Shape;
use crate::lattice::field::geometry::DIRECTIONS;
use crate::lattice::field::real::arithmetic;
use crate::lattice::field::{Arrangement, Element, Faces, Field};
use crate::registry::{Defines, Source, embed};
use crate::{Context, Result};

/// It follows the headers of the field and of its faces.
pub const NEIGHBOURS: Source = embed!("lattice/multigrid/neighbours.cl");
/// It follows [`NEIGHBOURS`].
pub const MATRICES: Source = embed!("lattice/multigrid/matrices.cl");

/// The hops from the sites ahead, and the site term.
pub const COUPLINGS: usize = DIRECTIONS + 1;
pub const HOPS: usize = 2 * DIRECTIONS;

/// For a coarse level with that many vectors.
pub fn defines(vectors: usize, faces: Faces) -> Defines {
    arithmetic::<f32>().with("VECTORS", vectors).and(faces.defines())
}

/// That many matrices at each site, for fields of the shape `coarse`.
pub fn allocate(context: &Context, coarse: Shape, count: usize, bits: u32) -> Result<Field> {
    let numbers = count * coarse.site_numbers().pow(2);
    let element = Element { numbers, granule: numbers, bits, arrangement: Arrangement::WholeSites };
    Field::allocate(context, coarse.lattice(), element, None, 1)
}
