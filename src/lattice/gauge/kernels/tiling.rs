//! Cuts a lattice into the plaquette's tiles, and chooses how far each marches through time.

use bytemuck::{Pod, Zeroable};

use crate::lattice::field::Columns;
use crate::lattice::field::geometry::DIRECTIONS;
use crate::registry::Grid;
use crate::runtime::Program;

/// The links that a thread reads from memory to start a march, and for each step.
const START_LINKS: usize = 3;
const STEP_LINKS: usize = 4;

crate::cl_struct! {
    #[derive(Clone, Copy, Debug, Pod, Zeroable)]
    pub struct Tiling {
        /// The time slices that a group goes through.
        march: u32,
        /// A tile has this many sites of the xy plane in each of `planes` along z.
        plane_sites: u32,
        planes: u32,
        tiles_per_plane: u32,
    }
}

impl Tiling {
    /// The tiling of a lattice with those extents, and the order of its tiles.
    pub fn new(program: &Program, [x, y, z, t]: [usize; DIRECTIONS]) -> (Self, Columns) {
        let value = |name| program.values().integer(name) as usize;
        let (threads, resident) =
            (program.values().threads() as usize, program.groups(Grid::Automatic));
        let plane_sites = (threads / value("tile_planes").min(z)).clamp(1, x * y);
        let planes = threads / plane_sites;
        let tiles_per_plane = (x * y).div_ceil(plane_sites);
        let tiles_per_slice = tiles_per_plane * z.div_ceil(planes);

        let marches = 1..=value("march").min(t);
        let march =
            marches.min_by_key(|&march| duration(tiles_per_slice, t, march, resident)).unwrap_or(1);
        let columns = (100 * tiles_per_slice).div_ceil(resident * value("column_percent"));
        let columns = Columns::new(tiles_per_slice, columns, t.div_ceil(march));
        let [march, plane_sites, planes, tiles_per_plane] =
            [march, plane_sites, planes, tiles_per_plane].map(|n| n as u32);
        (Self { march, plane_sites, planes, tiles_per_plane }, columns)
    }
}

/// When the last tile ends, counted in links read, if `resident` tiles run at a time.
///
/// A last wave that is nearly empty takes a full one's time, unless the shorter marches through the
/// remaining slices can fill it.
fn duration(tiles_per_slice: usize, slices: usize, march: usize, resident: usize) -> usize {
    let links = |steps| START_LINKS + steps * STEP_LINKS;
    let full_tiles = tiles_per_slice * (slices / march);
    let (waves, late) = (full_tiles / resident, full_tiles % resident);
    let (early_end, full_end) =
        (waves * links(march), full_tiles.div_ceil(resident) * links(march));
    if slices.is_multiple_of(march) {
        return full_end;
    }
    let short = links(slices % march);
    let done_by = |end: usize| {
        (resident - late) * ((end - early_end) / short) + late * ((end - full_end) / short)
    };
    let earliest = full_end.max(early_end + tiles_per_slice / resident * short);
    (earliest..).find(|&end| done_by(end) >= tiles_per_slice).unwrap_or(earliest)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_duration_is_that_of_a_queue_of_tiles() {
        for (tiles, slices, resident) in [(54, 48, 132), (16, 16, 132), (432, 96, 132), (7, 9, 2)] {
            for march in 1..=slices {
                let mut ends = vec![0; resident];
                for start in (0..slices).step_by(march).flat_map(|start| vec![start; tiles]) {
                    *ends.iter_mut().min().unwrap() +=
                        START_LINKS + march.min(slices - start) * STEP_LINKS;
                }
                assert_eq!(Some(duration(tiles, slices, march, resident)), ends.into_iter().max());
            }
        }
    }
}
