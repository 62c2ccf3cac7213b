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
/// The lengths of pads, in their widths.
const LONGEST_PAD_WIDTHS: f32 = 8.0;
const USUAL_PAD_WIDTHS: f32 = 3.5;

/// A chamber: two halves on either side of a central electrode at z = 0, each a ring of sectors with
/// pad rows, in a field along z.
///
/// Sectors from 0 are at positive z, and as many more at negative z. Sector s is centred on the angle
/// (s + ½) 2π / `sectors`. In its frame x points outwards along that line, and y anticlockwise.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default = "Geometry::alice_run3", deny_unknown_fields)]
pub struct Geometry {
    /// On each side, from 6 to 360.
    pub sectors: u16,
    /// Whether the pad rows are arcs about the beam line, and not straight. A row's x is then its radius.
    /// A cluster's y is still Cartesian.
    pub arcs: bool,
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
    /// Along x, for each region, which dE/dx needs. If it is empty, pads are as long as their pitch;
    /// but where that is over 8 widths, the rows are taken to stand apart, with pads of 3.5 widths.
    pub pad_lengths: Vec<f32>,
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
        /// Its place, or as an arc its radius.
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
    /// The pad rows, from the inside out.
    pub fn pad_rows(&self) -> Vec<PadRow> {
        let row = |Region { x, pitch, pad_width, margin, .. }: Region, index: u16| {
            let x = x + f32::from(index) * pitch;
            let edge = x * if self.arcs { self.sector_angle() / 2.0 } else { self.edge_slope() };
            let last_pad = (((edge - margin) / pad_width).floor() - 0.5) * pad_width;
            let half_width = if self.arcs { x * (last_pad / x).sin() } else { last_pad };
            PadRow { x, pitch, half_width, pad_width }
        };
        self.regions
            .iter()
            .flat_map(|&region| (0..region.rows).map(move |i| row(region, i)))
            .collect()
    }

    /// The length of the pads in each pad row.
    pub(super) fn row_pad_lengths(&self) -> Vec<f32> {
        let lengths = |(index, &Region { rows, pitch, pad_width, .. }): (usize, &Region)| {
            let is_sparse = pitch > LONGEST_PAD_WIDTHS * pad_width;
            let usual = if is_sparse { USUAL_PAD_WIDTHS * pad_width } else { pitch };
            vec![self.pad_lengths.get(index).copied().unwrap_or(usual); rows.into()]
        };
        self.regions.iter().enumerate().flat_map(lengths).collect()
    }

    /// The x of the first pad row and of the last.
    pub(super) fn radii(&self) -> [f32; 2] {
        let rows = self.pad_rows();
        [rows.first(), rows.last()].map(|row| row.map_or(0.0, |row| row.x))
    }

    /// The x of a cluster at `y` in a pad row.
    pub fn x_in(&self, row: &PadRow, y: f32) -> f32 {
        if self.arcs { (row.x * row.x - y * y).max(0.0).sqrt() } else { row.x }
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
        let (lengths, regions) = (self.pad_lengths.len(), self.regions.len());
        ensure!(
            [0, regions].contains(&lengths),
            "there are {lengths} `pad_lengths` for {regions} regions"
        );
        self.pad_lengths
            .iter()
            .try_for_each(|&length| check_positive([("pad_lengths", length)]))?;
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
