use bytemuck::{Pod, Zeroable};

use crate::registry::Parameter;

crate::cl_struct! {
    /// The order in which a stencil's tiles are visited. Those of a column go through all of time
    /// before the next column starts, so that a slice is still in the cache when the next needs it.
    #[derive(Clone, Copy, Debug, Pod, Zeroable)]
    pub struct Columns {
        pub tiles_per_slice: u32,
        pub tiles_per_column: u32,
        /// The steps that a column takes through time.
        pub steps: u32,
    }
}

impl Columns {
    pub const SITES: Parameter = Parameter::integer(
        "column_sites",
        "the sites of a slice that go through time together",
        [1, 1 << 26],
        |_| 8192,
        &[2048, 4096, 8192, 16_384, 1 << 26],
    )
    .host_only();

    /// `count` columns, as equal as they can be.
    pub fn new(tiles_per_slice: usize, count: usize, steps: usize) -> Self {
        let [tiles_per_slice, tiles_per_column, steps] =
            [tiles_per_slice, tiles_per_slice.div_ceil(count), steps].map(|n| n as u32);
        Self { tiles_per_slice, tiles_per_column, steps }
    }

    /// Through all of time.
    pub fn tiles(self) -> usize {
        self.tiles_per_slice as usize * self.steps as usize
    }
}
