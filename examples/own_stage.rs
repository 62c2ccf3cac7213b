//! Runs the tracker stage by stage, with a kernel of its own in place of the neighbour finder.

use hepcl::registry::{Class, Defines, Grid, Kernel, Source};
use hepcl::runtime::Arguments;
use hepcl::tracking::{
    Geometry, NO_HIT, Simulation, Stage, Tracker, TrackingDataMut, Tracks, kernels,
};
use hepcl::{Context, Result};

/// Unlike the built-in finder, this one assumes that tracks come from the chamber's centre.
const SOURCE: &str = "
    INLINE uint nearest_free_hit(const Data *data, uint from_row, uint to_row, float2 position) {
        const float2 expected = position * pad_row_of(data, to_row).x / pad_row_of(data, from_row).x;
        const Row row = data->rows[to_row];
        float least = 2.5f;
        uint nearest = NO_HIT;
        Search search = search_box(&row, expected, least);
        FOR_HITS(hit, data, search) {
            const float miss = distance(hit_position(data, hit), expected);
            if (miss < least && hit_weight(data, hit) == 0) {
                least = miss, nearest = hit;
            }
        }
        return nearest;
    }

    KERNEL void radial_neighbours(ARGUMENTS) {
        OPEN_DATA(data);
        const uint hit = get_global_id(0);
        if (hit >= data->counts.hits) {
            return;
        }
        const uint row = row_of(data, hit), pad_row = row % data->chamber.pad_rows;
        const bool takes_part = pad_row % step == first_row && pad_row >= step &&
                                pad_row + step < data->chamber.pad_rows;
        const float2 position = hit_position(data, hit);
        set_up_link(data, hit, takes_part ? nearest_free_hit(data, row, row + step, position) : NO_HIT);
        set_down_link(data, hit, takes_part ? nearest_free_hit(data, row, row - step, position) : NO_HIT);
    }";

hepcl::arguments! {
    struct Radial<'a> {
        data: TrackingDataMut<'a>,
        step: u32,
        first_row: u32,
    }
}

static RADIAL: Kernel =
    Kernel::new("radial_neighbours", &[kernels::DATA, Source { name: "radial.cl", text: SOURCE }])
        .arguments(Radial::SIGNATURE);

fn main() -> Result<()> {
    let (context, geometry) = (Context::auto()?, Geometry::alice_run3());
    let event = Simulation::new(500, 1).run(&geometry)?;
    let program = context.program(&RADIAL, &Class::default(), Defines::new())?;

    let mut tracker = Tracker::new(&context, geometry)?;
    tracker.load(&event.clusters)?;
    for stage in tracker.stages() {
        let Stage::Neighbours(round) = stage else {
            tracker.run(stage)?;
            continue;
        };
        let hits = tracker.data().hits();
        let arguments =
            Radial { data: tracker.data_mut(), step: round.row_step, first_row: round.first_row };
        // SAFETY: the kernel keeps to the data through its header.
        unsafe { program.run(Grid::Items(hits), arguments) }?;

        let links = tracker.data().snapshot()?.up_links;
        println!(
            "{} of {hits} hits have an up link",
            links.iter().filter(|&&link| link != NO_HIT).count()
        );
    }
    let mut tracks = Tracks::default();
    tracker.report(&mut tracks)?;
    let efficiency = event.score(&tracks).efficiency();
    println!("{} tracks, with an efficiency of {:.1}%", tracks.len(), 100.0 * efficiency);
    assert!(efficiency > 0.9);
    Ok(())
}
