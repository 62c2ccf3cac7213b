use super::common::{GAUGE, TAGS, TWO_SUMS, class_of, defines};
use super::tiling::Tiling;
use crate::lattice::Real;
use crate::lattice::field::kernels::{COLUMNS, FIELD, SITES, SU3};
use crate::lattice::field::{Columns, Field};
use crate::registry::headers::{COMPLEX, PREFETCH, REDUCE, WIDE};
use crate::registry::{Grid, Kernel, Parameter, Target, embed};
use crate::runtime::{Arguments, Wide, reduce};
use crate::{Buffer, Result, arguments};

arguments! {
    struct Plaquette<'a> {
        links: &'a Field,
        columns: Columns,
        tiling: Tiling,
        partials: &'a mut Buffer<Wide>,
    }
}

/// Measures the plaquette.
pub static PLAQUETTE: Kernel = Kernel::new(
    "gauge_plaquette",
    &[
        COMPLEX,
        PREFETCH,
        WIDE,
        REDUCE,
        SITES,
        FIELD,
        SU3,
        GAUGE,
        Columns::TYPEDEF,
        COLUMNS,
        Tiling::TYPEDEF,
        embed!("lattice/gauge/plaquette.cl"),
    ],
)
.arguments(Plaquette::SIGNATURE)
.tags(TAGS)
.max_threads(Target::default_threads, &[64, 128, 192, 256, 384, 512])
.min_blocks(|_| 1, &[1, 2, 3, 4, 6])
.parameters(&[
    Parameter::integer(
        "tile_planes",
        "the z planes that a group's threads are spread over",
        [1, 64],
        |_| 2,
        &[1, 2, 3, 4, 6, 8],
    )
    .host_only(),
    Parameter::integer(
        "march",
        "the most time slices that a group goes through",
        [1, 1 << 16],
        |_| 8,
        &[2, 4, 8, 16, 32],
    )
    .host_only(),
    Parameter::integer(
        "column_percent",
        "the tiles that go through time together, as a percentage of the automatic grid",
        [1, 1 << 16],
        |_| 100,
        &[25, 50, 100, 200, 10_000],
    )
    .host_only(),
    Parameter::integer(
        "keep_links",
        "1 keeps a site's links in registers; 0 reads them again for each plane",
        [0, 1],
        |_| 1,
        &[0, 1],
    ),
    Parameter::integer(
        "early_time_link",
        "1 asks for a site's time link while its spatial planes are computed",
        [0, 1],
        |_| 0,
        &[0, 1],
    ),
])
.constraints(&[reduce::FITS]);

/// The sums of Re tr P over the spatial and over the temporal planes.
pub fn plaquette<T: Real>(links: &Field) -> Result<Vec<f64>> {
    let context = &links.context;
    let plan = context.cached((PLAQUETTE.name, links.layout), || {
        let variant =
            TWO_SUMS.define(defines::<T>(links)).with("WORD_NUMBERS", links.layout.word_numbers);
        let program = context.program(&PLAQUETTE, &class_of::<T>(links, ""), variant)?;
        Ok((Tiling::new(&program, links.layout.lattice.extents()), program))
    })?;
    let &((tiling, columns), ref program) = &*plan;
    // SAFETY: neighbours are taken within the extents, and each tile has its totals.
    TWO_SUMS.download(context, [1, columns.tiles()], |partials| unsafe {
        program.run(Grid::Groups(columns.tiles()), Plaquette { links, columns, tiling, partials })
    })
}
