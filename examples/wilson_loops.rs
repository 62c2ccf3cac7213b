//! Measures Wilson loops with a kernel of its own, straight from a gauge field's memory.

use hepcl::lattice::field::kernels::{FIELD, SITES, SU3};
use hepcl::lattice::gauge::kernels::GAUGE;
use hepcl::lattice::{Action, GaugeField, Lattice, Storage};
use hepcl::registry::headers::{COMPLEX, REDUCE, WIDE};
use hepcl::registry::{Class, Grid, Kernel, Source};
use hepcl::runtime::{Arguments, Reduction, Wide};
use hepcl::{Buffer, Context, Result};

const SOURCE: &str = "
    // Extends `path` by that many links along mu, and moves `site` to its end.
    INLINE void walk(const Field *field, Link *path, uint4 *site, uint mu, uint steps) {
        for (uint step = 0; step < steps; step++) {
            const Link u = gauge_load(field, field_index(field, *site), mu);
            *path = su3_product(path, &u);
            *site = field_neighbour(field, *site, mu, true);
        }
    }

    INLINE Link corner(const Field *field, uint4 site, uint mu, uint along, uint nu, uint across) {
        Link path = gauge_load(field, field_index(field, site), mu);
        site = field_neighbour(field, site, mu, true);
        walk(field, &path, &site, mu, along - 1);
        walk(field, &path, &site, nu, across);
        return path;
    }

    KERNEL void wilson_loops(ARGUMENTS) {
        local ReduceScratch scratch;
        const Field field = FIELD(links);
        Totals totals = reduce_start();
        for (uint mu = 0; mu < TIME && get_global_id(0) < box_volume(field.extents); mu++) {
            const uint4 site = field_site(&field, get_global_id(0));
            const Link one_way = corner(&field, site, mu, width, TIME, duration),
                       other_way = corner(&field, site, TIME, duration, mu, width);
            reduce_add(&totals, 0, widen(su3_overlap(&one_way, &other_way)));
        }
        reduce_group(totals, &scratch, partials, get_group_id(0));
    }";

hepcl::arguments! {
    struct Loops<'a> {
        links: &'a GaugeField<f32>,
        width: u32,
        duration: u32,
        partials: &'a mut Buffer<Wide>,
    }
}

static WILSON_LOOPS: Kernel = Kernel::new(
    "wilson_loops",
    &[COMPLEX, WIDE, REDUCE, SITES, FIELD, SU3, GAUGE, Source { name: "loops.cl", text: SOURCE }],
)
.arguments(Loops::SIGNATURE);

fn main() -> Result<()> {
    let (context, lattice) = (Context::auto()?, Lattice::new([6, 6, 6, 8])?);
    let mut links = GaugeField::random(&context, lattice, Storage::Full, 1)?;
    links.flow(Action::Wilson, 0.05, 20)?;

    let (reduction, grid) = (Reduction::of_sums(1), Grid::Items(lattice.volume()));
    let variant = reduction.define(links.defines("links"));
    let program = context.program(&WILSON_LOOPS, &Class::default(), variant)?;
    for (width, duration) in [(1, 1), (1, 2), (2, 2), (2, 3), (3, 3)] {
        // SAFETY: the kernel keeps to the field through its accessors, and each group has its sum.
        let sums = reduction.download(&context, [1, program.groups(grid)], |partials| unsafe {
            program.run(grid, Loops { links: &links, width, duration, partials })
        })?;
        // Three directions of space, and three colours.
        let mean = sums[0] / (9 * lattice.volume()) as f64;
        println!("W({width}, {duration}) = {mean:.6}");
        assert!(duration > 1 || (mean - links.plaquette()?.temporal).abs() < 1e-6);
    }
    Ok(())
}
