use std::array::from_fn;
use std::f64::consts::{PI, TAU};

use num_complex::Complex64;

use crate::lattice::Lattice;
use crate::lattice::field::geometry::DIRECTIONS;
use crate::lattice::gauge::host;
use crate::lattice::gauge::su3::Link;

/// The charges of the colours under the U(1) that the input's field is in.
const CHARGES: [f64; 3] = [1.0, 0.5, -1.5];

/// A field that stays diagonal, and so can be followed with numbers: the x links' angles depend on y
/// alone, and the z links' on t. A random gauge rotation hides that from the kernels.
#[derive(Clone)]
pub struct Wave {
    lattice: Lattice,
    /// By pair of directions, colour and coordinate.
    angles: [[Vec<f64>; 3]; 2],
}

impl Wave {
    pub fn new(lattice: Lattice) -> Self {
        let profile = |extent: usize, charge: f64| {
            let angle = |at| {
                0.4 * charge
                    * (TAU * ((at * (extent / 3).max(1)) % extent) as f64 / extent as f64 + 0.3)
                        .sin()
            };
            (0..extent).map(angle).collect()
        };
        Self {
            lattice,
            angles: [1, 3].map(|nu| CHARGES.map(|charge| profile(lattice.extents()[nu], charge))),
        }
    }

    pub fn link(&self, site: [usize; DIRECTIONS], mu: usize) -> Link {
        let angle = |colour: usize| {
            if mu.is_multiple_of(2) { self.angles[mu / 2][colour][site[mu + 1]] } else { 0.0 }
        };
        from_fn(|row| from_fn(|column| Complex64::cis(angle(row)) * f64::from(row == column)))
    }

    /// For each colour, the sum of `terms(angle of the link that many sites on, less this one's)`, made
    /// traceless.
    fn traceless(
        &self,
        pair: usize,
        at: usize,
        terms: impl Fn(&dyn Fn(isize) -> f64) -> f64,
    ) -> [f64; 3] {
        let values = self.angles[pair].each_ref().map(|angles| {
            terms(&|steps| {
                angles[(at as isize + steps).rem_euclid(angles.len() as isize) as usize]
                    - angles[at]
            })
        });
        values.map(|value| value - values.iter().sum::<f64>() / 3.0)
    }

    /// Moves the angles by the sum of `weights` times the forces of those waves.
    pub fn moved(&self, c1: f64, weighted: &[(f64, &Self)]) -> Self {
        let force = |change: &dyn Fn(isize) -> f64| {
            let side = |s| {
                (1.0 - 8.0 * c1) * change(s).sin()
                    + c1 * (change(2 * s).sin() + 2.0 * (2.0 * change(s)).sin())
            };
            side(1) + side(-1)
        };
        let mut next = self.clone();
        for (pair, colours) in next.angles.iter_mut().enumerate() {
            for (colour, angles) in colours.iter_mut().enumerate() {
                for (at, angle) in angles.iter_mut().enumerate() {
                    *angle += weighted
                        .iter()
                        .map(|(weight, wave)| weight * wave.traceless(pair, at, force)[colour])
                        .sum::<f64>();
                }
            }
        }
        next
    }

    /// Lüscher's step, as he states it.
    pub fn flowed(&self, step: f64, c1: f64) -> Self {
        let first = self.moved(c1, &[(step / 4.0, self)]);
        let second = first.moved(c1, &[(step * 8.0 / 9.0, &first), (step * -17.0 / 36.0, self)]);
        second.moved(
            c1,
            &[(step * 0.75, &second), (step * -8.0 / 9.0, &first), (step * 17.0 / 36.0, self)],
        )
    }

    /// The root mean square over the links of how far a step of Wilson flow ends from one of second
    /// order.
    pub fn step_error(&self, step: f64) -> f64 {
        let first = self.moved(0.0, &[(step / 4.0, self)]);
        let ends =
            [self.flowed(step, 0.0), self.moved(0.0, &[(2.0 * step, &first), (-step, self)])];
        let [third_order, second_order] = ends.each_ref().map(|wave| wave.angles.as_flattened());
        let mean_square = |(a, b): (&Vec<f64>, &Vec<f64>)| {
            a.iter().zip(b).map(|(a, b)| (a - b).powi(2)).sum::<f64>() / a.len() as f64
        };
        (third_order.iter().zip(second_order).map(mean_square).sum::<f64>() / DIRECTIONS as f64)
            .sqrt()
    }

    /// As the mean over the planes, of which only xy and zt have any.
    pub fn action(&self, c1: f64) -> f64 {
        const PLANES: f64 = 6.0;
        let mean = |angles: &Vec<f64>| {
            let site = |at: usize| {
                let change = |steps: usize| angles[(at + steps) % angles.len()] - angles[at];
                let rectangles = 2.0 - change(2).cos() - (2.0 * change(1)).cos();
                (1.0 - 8.0 * c1) * (1.0 - change(1).cos()) + c1 * rectangles
            };
            (0..angles.len()).map(site).sum::<f64>() / angles.len() as f64
        };
        self.angles.as_flattened().iter().map(mean).sum::<f64>() / (PLANES * CHARGES.len() as f64)
    }

    /// The energy density and the charge density in each time slice.
    pub fn clover(&self) -> Vec<[f64; 2]> {
        let strength = |pair, at| {
            self.traceless(pair, at, |change| (change(-1).sin() - change(1).sin()) / 2.0)
        };
        let dot =
            |a: [f64; 3], b: [f64; 3]| (0..3).map(|colour| a[colour] * b[colour]).sum::<f64>();
        let [_, height, _, slices] = self.lattice.extents();
        let slice = |t| {
            let sites = (0..height).map(|y| [strength(0, y), strength(1, t)]);
            let densities =
                sites.map(|[xy, zt]| [dot(xy, xy) + dot(zt, zt), dot(xy, zt) / (4.0 * PI * PI)]);
            densities.fold([0.0; 2], host::add).map(|sum| sum / height as f64)
        };
        (0..slices).map(slice).collect()
    }
}
