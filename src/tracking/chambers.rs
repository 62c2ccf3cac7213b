//! The chambers that are built in. Their errors and their gas are approximations.

use super::{Geometry, Region};

fn region((rows, x, pitch, pad_width, margin): (u16, f32, f32, f32, f32)) -> Region {
    Region { rows, x, pitch, pad_width, margin }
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
        Self {
            sectors: 18,
            arcs: false,
            drift_length: 249.725,
            field: 5.00668,
            radiation_length: 28_812.0,
            gas_density: 1.025e-3,
            base_error: 0.06,
            angular_error: 0.24,
            y_diffusion: 0.12,
            z_diffusion: 0.15,
            pad_lengths: vec![],
            regions: regions.map(region).into(),
        }
    }

    /// The STAR TPC at RHIC with 45 pad rows, before its inner sectors were renewed, in its full field.
    pub fn star() -> Self {
        let regions =
            [(8, 60.0, 4.8, 0.335, 1.3), (5, 98.8, 5.2, 0.335, 1.3), (32, 127.195, 2.0, 0.67, 1.3)];
        Self {
            sectors: 12,
            arcs: false,
            drift_length: 209.0,
            field: 4.98,
            radiation_length: 12_850.0,
            gas_density: 1.56e-3,
            base_error: 0.04,
            angular_error: 0.18,
            y_diffusion: 0.08,
            z_diffusion: 0.12,
            pad_lengths: vec![1.2, 1.2, 2.0],
            regions: regions.map(region).into(),
        }
    }

    /// The sPHENIX TPC at RHIC, whose pad rows are arcs, in its nominal field.
    pub fn sphenix() -> Self {
        let regions =
            [(16, 31.4, 0.57, 0.2, 0.6), (16, 41.7, 1.02, 0.2, 0.6), (16, 58.9, 1.1, 0.22, 0.6)];
        Self {
            sectors: 12,
            arcs: true,
            drift_length: 105.5,
            field: 14.0,
            radiation_length: 11_200.0,
            gas_density: 2.1e-3,
            base_error: 0.015,
            angular_error: 0.2,
            y_diffusion: 0.02,
            z_diffusion: 0.08,
            pad_lengths: vec![],
            regions: regions.map(region).into(),
        }
    }
}
