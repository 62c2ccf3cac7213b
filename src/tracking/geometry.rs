use std::f32::consts::PI;

use bytemuck::{Pod, Zeroable};
use serde::{Deserialize, Serialize};

use super::Cluster;
use crate::Result;
use crate::error::ensure;

/// Curvature in 1/cm, for 1 kG and 1 GeV/c.
const BENDING: f32 = 0.000_299_792_46;
const SECTORS: std::ops::RangeInclusive<u16> = 6..=360;
const MOST_PAD_ROWS: usize = 1024;

/// A chamber: two halves on either side of a central electrode at z = 0, each a ring of sectors with
/// straight pad rows, in a uniform field along z.
///
/// Sectors from 0 are at positive z, and as many more at negative z. Sector s is centred on the angle
/// (s + ½) 2π / `sectors`. In its frame x points outwards along that line, and y anticlockwise.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default = "Geometry::alice_run3", deny_unknown_fields)]
pub struct Geometry {
    /// On each side, from 6 to 360.
    pub sectors: u16,
    /// From the central electrode to the pads.
    pub drift_length: f32,
    /// Along z. It may be negative or zero.
    pub field: f32,
    /// The gas's radiation length.
    pub radiation_length: f32,
    /// The gas's density in g/cm³.
    pub gas_density: f32,
    /// A cluster's variance along y or z is `base_error`² + `angular_error`² h t² + diffusion² D / h,
    /// for a pitch h, the track's slope t against x, and the share D of the drift length.
    pub base_error: f32,
    /// See `base_error`.
    pub angular_error: f32,
    /// See `base_error`.
    pub y_diffusion: f32,
    /// See `base_error`.
    pub z_diffusion: f32,
    /// From the inside out.
    pub regions: Vec<Region>,
}

/// Evenly spaced pad rows.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Region {
    /// Their number.
    pub rows: u16,
    /// The x of the first.
    pub x: f32,
    /// From one to the next.
    pub pitch: f32,
    /// Along y. A row has an even number of pads.
    pub pad_width: f32,
    /// The least distance from the pads to the sector's edge.
    pub margin: f32,
}

crate::cl_struct! {
    /// One pad row of a sector.
    #[derive(Clone, Copy, Debug, PartialEq, Pod, Zeroable)]
    pub struct PadRow {
        /// Its place.
        pub x: f32,
        /// Its region's pitch.
        pub pitch: f32,
        /// The y of the centre of its outermost pad.
        pub half_width: f32,
        /// Its region's pad width.
        pub pad_width: f32,
    }
}

impl Geometry {
    /// The ALICE TPC of the LHC's Run 3, in its nominal field.
    pub fn alice_run3() -> Self {
        let regions = [
            (17, 85.225, 0.75, 0.416, 1.210),
            (15, 97.975, 0.75, 0.420, 1.190),
            (16, 109.225, 0.75, 0.420, 1.140),
            (15, 121.225, 0.75, 0.436, 1.155),
            (18, 135.2, 1.0, 0.600, 1.038),
            (16, 153.2, 1.0, 0.600, 1.040),
            (16, 171.4, 1.2, 0.608, 1.105),
            (14, 190.6, 1.2, 0.588, 1.090),
            (13, 209.65, 1.5, 0.604, 1.070),
            (12, 229.15, 1.5, 0.607, 1.100),
        ];
        let region =
            |(rows, x, pitch, pad_width, margin)| Region { rows, x, pitch, pad_width, margin };
        Self {
            sectors: 18,
            drift_length: 249.725,
            field: 5.00668,
            radiation_length: 28_812.0,
            gas_density: 1.025e-3,
            base_error: 0.06,
            angular_error: 0.24,
            y_diffusion: 0.12,
            z_diffusion: 0.15,
            regions: regions.map(region).into(),
        }
    }

    /// The pad rows, from the inside out.
    pub fn pad_rows(&self) -> Vec<PadRow> {
        let row = |Region { x, pitch, pad_width, margin, .. }: Region, index: u16| {
            let x = x + f32::from(index) * pitch;
            let pads = ((x * self.edge_slope() - margin) / pad_width).floor();
            PadRow { x, pitch, half_width: (pads - 0.5) * pad_width, pad_width }
        };
        self.regions
            .iter()
            .flat_map(|&region| (0..region.rows).map(move |i| row(region, i)))
            .collect()
    }

    /// The angle of a sector's centre line.
    pub fn angle(&self, sector: u16) -> f32 {
        (f32::from(sector % self.sectors.max(1)) + 0.5) * self.sector_angle()
    }

    pub(super) fn sector_angle(&self) -> f32 {
        2.0 * PI / f32::from(self.sectors)
    }

    pub(super) fn edge_slope(&self) -> f32 {
        (self.sector_angle() / 2.0).tan()
    }

    /// A track's curvature, anticlockwise, over its q/pT.
    pub(super) fn bending(&self) -> f32 {
        -BENDING * self.field
    }

    pub(super) fn pad_row_count(&self) -> usize {
        self.regions.iter().map(|region| usize::from(region.rows)).sum()
    }

    /// Says why `cluster` cannot be in this chamber.
    pub fn check_cluster(&self, cluster: &Cluster) -> Result<()> {
        let (Cluster { sector, row, y, z }, rows) = (*cluster, self.pad_row_count());
        let sectors = 2 * u32::from(self.sectors);
        ensure!(u32::from(sector) < sectors, "sector {sector} is not below {sectors}");
        ensure!(usize::from(row) < rows, "row {row} is not below {rows}");
        ensure!(y.is_finite() && z.is_finite(), "the position ({y}, {z}) is not finite");
        let farthest = Cluster::FARTHEST;
        ensure!(
            y.abs().max(z.abs()) <= farthest,
            "the position ({y}, {z}) is past the limit of {farthest} cm"
        );
        Ok(())
    }

    pub(super) fn check(&self) -> Result<()> {
        ensure!(
            SECTORS.contains(&self.sectors),
            "`sectors` is {}, not in {SECTORS:?}",
            self.sectors
        );
        ensure!(self.field.is_finite(), "`field` is not finite");
        check_positive([
            ("drift_length", self.drift_length),
            ("radiation_length", self.radiation_length),
            ("base_error", self.base_error),
        ])?;
        check_not_negative([
            ("gas_density", self.gas_density),
            ("angular_error", self.angular_error),
            ("y_diffusion", self.y_diffusion),
            ("z_diffusion", self.z_diffusion),
        ])?;
        for &Region { x, pitch, pad_width, margin, .. } in &self.regions {
            check_positive([("x", x), ("pitch", pitch), ("pad_width", pad_width)])?;
            check_not_negative([("margin", margin)])?;
        }
        let count = self.pad_row_count();
        ensure!(
            (3..=MOST_PAD_ROWS).contains(&count),
            "{count} pad rows are not 3 to {MOST_PAD_ROWS}"
        );
        self.pad_rows().iter().enumerate().try_fold(0.0, |before, (index, row)| {
            ensure!(
                before < row.x,
                "pad row {index} at x = {} is not beyond the one before",
                row.x
            );
            ensure!(row.half_width > 0.0, "pad row {index} at x = {} has no room for pads", row.x);
            Ok(row.x)
        })?;
        Ok(())
    }
}

pub(super) fn check_positive<const N: usize>(values: [(&str, f32); N]) -> Result<()> {
    values.into_iter().try_for_each(|(name, value)| {
        ensure!(value.is_finite() && value > 0.0, "`{name}` is {value}, but must be positive");
        Ok(())
    })
}

pub(super) fn check_not_negative<const N: usize>(values: [(&str, f32); N]) -> Result<()> {
    values.into_iter().try_for_each(|(name, value)| {
        ensure!(value.is_finite() && value >= 0.0, "`{name}` is {value}, but must be 0 or more");
        Ok(())
    })
}
