//! The structures of the tracking data, and the OpenCL C that reaches them.

use bytemuck::{Pod, Zeroable};
use const_format::concatcp;

use super::{Geometry, PadRow};
use crate::registry::{Source, embed};

pub(super) const CELLS_PER_HIT: usize = 2;

const ACCESSORS: Source = embed!("tracking/data.cl");

/// The getters and setters of the [`TrackingData`](super::TrackingData). List it before your own
/// source; `examples/own_stage.rs` does.
pub const DATA: Source = Source {
    text: concatcp!(
        PadRow::TYPEDEF.text,
        Row::TYPEDEF.text,
        Chamber::TYPEDEF.text,
        Counts::TYPEDEF.text,
        ACCESSORS.text
    ),
    ..ACCESSORS
};

crate::cl_struct! {
    /// The hits and the grid of one pad row of one sector of one event.
    #[derive(Clone, Copy, Debug, PartialEq, Pod, Zeroable)]
    #[repr(align(16))]
    pub struct Row {
        /// The index of its first hit.
        pub first_hit: u32,
        /// The number of its hits.
        pub hits: u32,
        /// The index of its first cell. Cells run along y first.
        pub first_cell: u32,
        /// The cells along y, centred on y = 0. The outermost also take what lies beyond.
        pub columns: u32,
        /// The cells along z.
        pub lines: u32,
        /// The inverse width of a cell.
        pub columns_per_cm: f32,
        /// The inverse height of a cell.
        pub lines_per_cm: f32,
        /// Where the first line of cells begins.
        pub least_z: f32,
    }
}

crate::cl_struct! {
    /// The geometry, as the kernels need it.
    #[derive(Clone, Copy, Debug, Pod, Zeroable)]
    pub(super) struct Chamber {
        /// On each side of the central electrode.
        sectors: u32,
        pad_rows: u32,
        /// Whether a pad row's x is its radius.
        has_arcs: u32,
        sector_sin: f32,
        sector_cos: f32,
        /// A sector ends where |y| / x reaches this.
        edge_slope: f32,
        drift_length: f32,
        /// Curvature over q/pT.
        bending: f32,
        radiation_length: f32,
        gas_density: f32,
        /// This and the rest are the terms of a cluster's variance.
        base_variance: f32,
        angular_variance: f32,
        y_diffusion: f32,
        z_diffusion: f32,
    }
}

crate::cl_struct! {
    /// The sizes of the data.
    #[derive(Clone, Copy, Debug, Default, Pod, Zeroable)]
    pub(super) struct Counts {
        pub events: u32,
        pub rows: u32,
        pub hits: u32,
        pub id_offset: u32,
        /// Only every 2^spread-th thread of a built-in kernel has an item.
        pub spread: u32,
    }
}

impl Counts {
    pub fn cell_entries(self) -> usize {
        if self.rows == 0 { 0 } else { CELLS_PER_HIT * self.hits as usize + self.rows as usize + 1 }
    }
}

impl Chamber {
    pub fn new(geometry: &Geometry) -> Self {
        Self {
            sectors: geometry.sectors.into(),
            pad_rows: geometry.pad_row_count() as u32,
            has_arcs: geometry.arcs.into(),
            sector_sin: geometry.sector_angle().sin(),
            sector_cos: geometry.sector_angle().cos(),
            edge_slope: geometry.edge_slope(),
            drift_length: geometry.drift_length,
            bending: geometry.bending(),
            radiation_length: geometry.radiation_length,
            gas_density: geometry.gas_density,
            base_variance: geometry.base_error.powi(2),
            angular_variance: geometry.angular_error.powi(2),
            y_diffusion: geometry.y_diffusion.powi(2),
            z_diffusion: geometry.z_diffusion.powi(2),
        }
    }
}
