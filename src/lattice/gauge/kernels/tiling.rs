//! Cuts a slab into the tiles of `cl/lattice/plaquette.cl`.

use bytemuck::{Pod, Zeroable};

use crate::registry::Grid;
use crate::runtime::Program;

/// The links that a thread reads from memory to start a march, and for each step.
const START_LINKS: usize = 3;
const STEP_LINKS: usize = 4;

/// The kernel's `Tiling`.
#[repr(C)]
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
pub struct Tiling {
    plane_sites: u32,
    planes: u32,
    march: u32,
    tiles_per_plane: u32,
    tiles_per_slice: u32,
    tiles_per_column: u32,
}

impl Tiling {
    /// The tiling of a box of that size, and its number of tiles.
    pub fn new(program: &Program, [x, y, z, t]: [usize; 4]) -> (Self, usize) {
        let value = |name| program.values().integer(name) as usize;
        let (threads, resident) =
            (program.values().threads() as usize, program.groups(Grid::Automatic));
        let plane_sites = (threads / value("tile_planes").min(z)).clamp(1, x * y);
        let planes = threads / plane_sites;
        let tiles_per_plane = (x * y).div_ceil(plane_sites);
        let tiles_per_slice = tiles_per_plane * z.div_ceil(planes);

        // The device runs tiles in waves, and a last wave that is nearly empty takes a full one's time.
        let tiles = |march: usize| tiles_per_slice * t.div_ceil(march);
        let cost =
            |&march: &usize| tiles(march).div_ceil(resident) * (START_LINKS + march * STEP_LINKS);
        let march = (1..=value("march").min(t)).min_by_key(cost).unwrap_or(1);

        let columns = (100 * tiles_per_slice).div_ceil(resident * value("column_percent"));
        let tiling = Self {
            plane_sites: plane_sites as u32,
            planes: planes as u32,
            march: march as u32,
            tiles_per_plane: tiles_per_plane as u32,
            tiles_per_slice: tiles_per_slice as u32,
            tiles_per_column: tiles_per_slice.div_ceil(columns) as u32,
        };
        (tiling, tiles(march))
    }
}
