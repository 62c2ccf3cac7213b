//! Exact paths through ALICE's chamber and their clusters, made without the simulator.

use std::f64::consts::PI;

use hepcl::tracking::{Cluster, Geometry};

/// Between a path's points, in the transverse plane.
pub const STEP: f64 = 0.01;

pub struct Helix {
    pub start: [f64; 3],
    pub phi: f64,
    pub slope: f64,
    pub q_over_pt: f64,
}

pub fn vacuum() -> Geometry {
    Geometry { gas_density: 0.0, field: 5.0, ..Geometry::alice_run3() }
}

impl Helix {
    pub fn path(&self) -> impl Iterator<Item = [f64; 3]> {
        let curvature = -0.001_498_962_29 * self.q_over_pt;
        (0..150_000).map(move |step| {
            let (path, [x, y, z]) = (f64::from(step) * STEP, self.start);
            let phi = self.phi + curvature * path;
            let (dx, dy) = (phi.sin() - self.phi.sin(), self.phi.cos() - phi.cos());
            [x + dx / curvature, y + dy / curvature, z + self.slope * path]
        })
    }

    pub fn clusters(&self, offset: f64) -> Vec<Cluster> {
        clusters_along(self.path(), offset)
    }
}

/// `offset` is the collision's time in a frame.
pub fn clusters_along(path: impl IntoIterator<Item = [f64; 3]>, offset: f64) -> Vec<Cluster> {
    let rows = vacuum().pad_rows();
    let is_inside = |&[x, y, z]: &[f64; 3]| x.hypot(y) < 255.0 && z.abs() < 249.0;
    let points = Vec::from_iter(path.into_iter().take_while(is_inside));
    let crossing = |&[from @ [x, y, z], to]: &[[f64; 3]; 2]| {
        let wedge = (y.atan2(x).rem_euclid(2.0 * PI) / (PI / 9.0)).floor();
        let (sin, cos) = ((wedge + 0.5) * PI / 9.0).sin_cos();
        let [a, b] = [from, to].map(|[x, y, z]| [x * cos + y * sin, y * cos - x * sin, z]);
        let row = rows.iter().position(|row| {
            (a[0] < row.x.into()) != (b[0] < row.x.into()) && a[1].abs() < row.half_width.into()
        })?;
        let at = |axis: usize| {
            a[axis] + (b[axis] - a[axis]) * (f64::from(rows[row].x) - a[0]) / (b[0] - a[0])
        };
        let sector = wedge as u16 + 18 * u16::from(z < 0.0);
        Some(Cluster {
            sector,
            row: row as u16,
            y: at(1) as f32,
            z: (at(2) + z.signum() * offset) as f32,
        })
    };
    points.array_windows().filter_map(crossing).collect()
}
