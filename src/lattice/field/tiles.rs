//! The order in which a stencil visits the sites of one parity, in a field of bricks.

use std::array::from_fn;

use super::geometry::{DIRECTIONS, TIME, uint4};
use super::{Columns, Layout};
use crate::parts::divisor;
use crate::registry::{Defines, Parameter, Source, Target, Values, embed};

/// `tiles_site`. It follows the headers of the field and of [`Columns`].
pub const SOURCE: Source = embed!("lattice/field/tiles.cl");

const fn side(name: &'static str, default: fn(&Target) -> u32) -> Parameter {
    Parameter::integer(
        name,
        "the most sites along that direction of a tile, which neighbouring threads share",
        [1, 64],
        default,
        &[1, 2, 4, 8, 16],
    )
    .host_only()
}

pub const SIDES: [Parameter; DIRECTIONS] =
    [side("tile_x", |_| 8), side("tile_y", |_| 4), side("tile_z", |_| 4), side("tile_t", |_| 1)];

/// The visits that cover one parity of a field, with its borders.
pub fn visits(layout: &Layout) -> usize {
    layout.lattice.whole().volume() / layout.brick[0].min(2)
}

/// For a kernel with the parameters [`SIDES`] and [`Columns::SITES`].
pub fn define(
    values: &Values,
    &Layout { lattice, brick, .. }: &Layout,
    variant: Defines,
) -> Defines {
    let (whole, value) = (lattice.whole(), |name| values.integer(name) as usize);
    let tile: [_; DIRECTIONS] = from_fn(|mu| {
        brick[mu] * divisor(whole.size[mu] / brick[mu], value(SIDES[mu].name) / brick[mu])
    });
    let Columns { tiles_per_slice, tiles_per_column, steps } = Columns::new(
        (0..TIME).map(|mu| whole.size[mu] / tile[mu]).product(),
        whole.slice_volume().div_ceil(value(Columns::SITES.name)),
        whole.size[TIME] / tile[TIME],
    );
    let columns = format!(
        "((Columns){{.tiles_per_slice = {tiles_per_slice}, .tiles_per_column = {tiles_per_column}, \
         .steps = {steps}}})"
    );
    variant.with("TILE", uint4(tile)).with("COLUMNS", columns)
}
