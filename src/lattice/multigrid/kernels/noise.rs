//! What the search for null vectors starts from.

use crate::lattice::field::Field;
use crate::lattice::field::kernels::{FIELD, SITES};
use crate::lattice::field::real::arithmetic;
use crate::lattice::{Parity, Partition};
use crate::registry::headers::{COMPLEX, RANDOM};
use crate::registry::{Class, Grid, Kernel, embed};
use crate::runtime::{Arguments, Uint4};
use crate::{Result, arguments};

arguments! {
    struct Noise<'a> {
        output: &'a mut Field,
        /// The whole lattice's extents, and this rank's first site there.
        whole: Uint4,
        origin: Uint4,
    }
}

/// Fills a field with random numbers that do not depend on the ranks.
pub static NOISE: Kernel = Kernel::new(
    "multigrid_noise",
    &[COMPLEX, RANDOM, SITES, FIELD, embed!("lattice/multigrid/noise.cl")],
)
.arguments(Noise::SIGNATURE)
.min_blocks(|_| 0, &[]);

/// `output` has the even sites, with a multiple of four numbers at each.
pub fn fill_with_noise(partition: &Partition, output: &mut Field) -> Result<()> {
    let (context, layout) = (output.context.clone(), output.layout);
    assert!(layout.parity == Some(Parity::Even) && layout.element.numbers.is_multiple_of(4));
    let program = context.cached((NOISE.name, layout), || {
        context.program(&NOISE, &Class::default(), output.define("output", arithmetic::<f32>()))
    })?;
    let [whole, origin] = [partition.whole().extents(), partition.sites().origin]
        .map(|four| Uint4(four.map(|n| n as u32)));
    let grid = Grid::Items(layout.batch * layout.lattice.volume() / 2);
    // SAFETY: threads keep to the field's sites and members.
    unsafe { program.run(grid, Noise { output, whole, origin }) }
}
