use bytemuck::{Pod, Zeroable};
use serde::{Deserialize, Serialize};

use super::geometry::{Geometry, check_not_negative, check_positive};
use crate::Result;
use crate::error::ensure;

crate::cl_struct! {
    /// One search for seeds among the hits that no track has claimed yet.
    #[derive(Clone, Copy, Debug, PartialEq, Pod, Zeroable, Serialize, Deserialize)]
    #[serde(deny_unknown_fields)]
    pub struct Round {
        /// Hits are linked to those this many pad rows away.
        pub row_step: u32,
        /// Only this pad row, which is below `row_step`, and every `row_step`th after it take part. So a
        /// track has one line of links, not several side by side.
        pub first_row: u32,
        /// The shortest chain of links that gives a seed; at least 3.
        pub seed_hits: u32,
        /// The steepest dy/dx of a link.
        pub y_slope: f32,
        /// The steepest dz/dx of a link.
        pub z_slope: f32,
    }
}

crate::cl_struct! {
    /// What the tracker accepts.
    #[derive(Clone, Copy, Debug, PartialEq, Pod, Zeroable, Serialize, Deserialize)]
    #[serde(default, deny_unknown_fields)]
    pub struct Cuts {
        /// How far from the line through two hits a third can be for them to be linked.
        pub link_residual: f32,
        /// The largest χ² of a seed per degree of freedom.
        pub seed_chi2: f32,
        /// While finding, an error that is added to every cluster's, for overlaps and distortions.
        pub tolerance: f32,
        /// While finding, a factor on the scattering angle, for slow particles and distortions.
        pub scattering: f32,
        /// The largest χ² of a hit that is taken.
        pub hit_chi2: f32,
        /// What a pad row without a hit costs a track's score, to which a hit adds up to 4.
        pub miss_penalty: f32,
        /// Following ends when the score has fallen this far below its best.
        pub give_up: f32,
        /// In the selection, what a hit that a better track has claimed takes from the count of hits.
        pub foreign_penalty: f32,
        /// The fewest hits of a piece, and of a track that curls up in the chamber; at least 4.
        pub least_hits: u32,
        /// The fewest hits of any other track, if that is more.
        pub least_stiff_hits: u32,
        /// The largest mean χ² of the first hits of a piece that is joined to another.
        pub join_chi2: f32,
        /// Above this χ², a hit hardly counts in the final fit.
        pub outlier_chi2: f32,
        /// A track is split where two tracks have a χ² that is smaller by this much, in units of their
        /// own χ² for each hit.
        pub kink_chi2: f32,
        /// How far apart the centres of two turns of one particle can be.
        pub loop_distance: f32,
        /// The mass that scattering and energy loss are computed for, in GeV/c².
        pub mass: f32,
    }
}

/// The softest tracks that seeds are sought for, in GeV/c.
const SOFT_PT: f32 = 0.1;
const LINK_RESIDUAL: f32 = 1.5;

/// Those for ALICE's Run 3.
impl Default for Cuts {
    fn default() -> Self {
        Self::suiting(&Geometry::alice_run3())
    }
}

impl Round {
    /// First the tracks that run across the pad rows, then whatever those have left.
    pub(super) fn suiting(geometry: &Geometry) -> Vec<Self> {
        let (rows, [inner, outer]) = (geometry.pad_row_count() as f32, geometry.radii());
        // Over a longer link, a soft track bends too far from a straight line.
        let longest_link = (LINK_RESIDUAL / 2.0 * SOFT_PT / geometry.bending().abs()).sqrt();
        let wanted = (rows / 15.0).sqrt().round().min(longest_link * rows / (outer - inner));
        let row_step = (wanted as u32).clamp(1, 16);
        // A chain leaves out the first and the last rows.
        let seed_hits = (rows as u32 / (10 * row_step)).clamp(4, 5).min(rows as u32 / 4).max(3);
        let fine = (row_step * 2 / 3).max(1);
        let first = Self { row_step, first_row: 0, seed_hits, y_slope: 1.0, z_slope: 2.2 };
        let steep = Self {
            row_step: fine,
            first_row: fine - 1,
            seed_hits: seed_hits.min(4),
            y_slope: 2.5,
            z_slope: 4.0,
        };
        // With few rows a track has few chains, and the hits of tracks still to be found break many.
        if fine == 1 { vec![first, steep, steep] } else { vec![first, steep] }
    }

    pub(super) fn check(&self) -> Result<()> {
        let Self { row_step, first_row, seed_hits, y_slope, z_slope } = *self;
        ensure!((1..=16).contains(&row_step), "`row_step` is {row_step}, not 1 to 16");
        ensure!(first_row < row_step, "`first_row` is {first_row}, not below `row_step`");
        ensure!((3..=64).contains(&seed_hits), "`seed_hits` is {seed_hits}, not 3 to 64");
        check_positive([("y_slope", y_slope), ("z_slope", z_slope)])
    }
}

impl Cuts {
    pub(super) fn suiting(geometry: &Geometry) -> Self {
        let (rows, [_, outer]) = (geometry.pad_row_count() as u32, geometry.radii());
        Self {
            link_residual: LINK_RESIDUAL,
            seed_chi2: 2.0,
            tolerance: (2.0 * geometry.base_error).max(0.05),
            scattering: 2.5,
            hit_chi2: 14.0,
            miss_penalty: 2.5,
            give_up: 12.0,
            foreign_penalty: 0.5,
            least_hits: (rows / 4).clamp(4, 12),
            least_stiff_hits: (rows * 3 / 10).min(20),
            join_chi2: 4.0,
            outlier_chi2: 12.0,
            kink_chi2: (5.0 * (rows as f32).sqrt()).round(),
            loop_distance: (0.09 * outer).ceil(),
            mass: 0.139_57,
        }
    }

    pub(super) fn check(&self) -> Result<()> {
        ensure!(self.least_hits >= 4, "`least_hits` is {}, not 4 or more", self.least_hits);
        check_positive([
            ("link_residual", self.link_residual),
            ("seed_chi2", self.seed_chi2),
            ("hit_chi2", self.hit_chi2),
            ("give_up", self.give_up),
            ("outlier_chi2", self.outlier_chi2),
            ("kink_chi2", self.kink_chi2),
            ("loop_distance", self.loop_distance),
            ("mass", self.mass),
        ])?;
        check_not_negative([
            ("tolerance", self.tolerance),
            ("scattering", self.scattering),
            ("miss_penalty", self.miss_penalty),
            ("foreign_penalty", self.foreign_penalty),
            ("join_chi2", self.join_chi2),
        ])
    }
}
