//! A particle's way through the field, the inner wall and the gas.

use std::f64::consts::TAU;

use super::{Random, normal};
use crate::tracking::{Geometry, PadRow};

/// How far a particle is followed in the transverse plane, in which the step is measured too.
const LONGEST_PATH: f64 = 1500.0;
const LONGEST_STEP: f64 = 0.5;
/// All that lies within the chamber is one shell of this many radiation lengths and g/cm².
const WALL_RADIATION_LENGTHS: f64 = 0.04;
const WALL_MASS: f64 = 1.0;
/// From the wall to the first pad row, and from the last to the chamber's end.
const INNER_GAP: f64 = 7.225;
const OUTER_GAP: f64 = 9.35;

#[derive(Clone, Copy)]
pub struct Flight {
    pub position: [f64; 3],
    pub phi: f64,
    /// dz/ds.
    pub slope: f64,
    pub momentum: f64,
    pub charge: f64,
    pub mass: f64,
    /// The transverse path that is left before it decays.
    pub range: f64,
}

/// Where a particle has passed a pad row.
pub struct Crossing {
    pub sector: u16,
    pub row: u16,
    pub position: [f64; 2],
    /// Along the row and along z, for each cm across the row.
    pub slopes: [f64; 2],
    /// The share of a shift along the row that is along y.
    pub y_share: f64,
    /// sin φ, dz/ds and q/pT, as a track that points outwards would have them.
    pub direction: [f64; 3],
}

impl Flight {
    pub fn stretch(&self) -> f64 {
        (1.0 + self.slope * self.slope).sqrt()
    }

    fn advance(&mut self, bending: f64, step: f64) {
        let turn = bending * self.charge * self.stretch() / self.momentum * step;
        let (chord, (sin, cos)) =
            (step * (1.0 - turn * turn / 24.0), (self.phi + turn / 2.0).sin_cos());
        let [x, y, z] = self.position;
        self.position = [x + chord * cos, y + chord * sin, z + step * self.slope];
        (self.phi, self.range) = (self.phi + turn, self.range - step);
    }

    /// Through a layer that is that thick across the beam.
    fn cross_matter(&mut self, radiation_lengths: f64, mass_per_area: f64, random: &mut Random) {
        let Self { momentum, mass, .. } = *self;
        let (stretch, energy) = (self.stretch(), (momentum * momentum + mass * mass).sqrt());
        let beta = momentum / energy;
        let angle = 0.0136 / (beta * momentum) * (stretch * radiation_lengths).sqrt();
        self.phi += angle * stretch * normal(random);
        self.slope += angle * stretch * stretch * normal(random);
        // The Bethe formula for Z/A = 0.5 and I = 135 eV, without its rise beyond βγ = 100.
        let logarithm = (7570.0 * (momentum / mass).min(100.0).powi(2)).ln();
        let loss = 1.535e-4 * (logarithm / (beta * beta) - 1.0) * stretch * mass_per_area;
        self.momentum = ((energy - loss).max(mass).powi(2) - mass * mass).sqrt();
    }

    fn radius(&self) -> f64 {
        (self.position[0].powi(2) + self.position[1].powi(2)).sqrt()
    }
}

pub struct Chamber<'a> {
    pub geometry: &'a Geometry,
    pub pad_rows: Vec<PadRow>,
}

impl Chamber<'_> {
    /// Hands `visit` each crossing in turn. Returns the particle as it decays, if it does so on its way.
    pub fn transport(
        &self,
        mut flight: Flight,
        random: &mut Random,
        mut visit: impl FnMut(Crossing, &mut Random),
    ) -> Option<Flight> {
        let Self { geometry, pad_rows } = self;
        let wall = f64::from(pad_rows[0].x) - INNER_GAP;
        let end = f64::from(pad_rows[pad_rows.len() - 1].x) + OUTER_GAP;
        for _ in 0..(LONGEST_PATH / LONGEST_STEP) as usize {
            let before = flight;
            flight.advance(geometry.bending().into(), LONGEST_STEP);
            let gas = if flight.radius() > wall { LONGEST_STEP } else { 0.0 };
            let walls = f64::from((before.radius() > wall) != (gas > 0.0));
            if gas + walls > 0.0 {
                self.crossings(&before, &flight).for_each(|crossing| visit(crossing, random));
                flight.cross_matter(
                    gas / f64::from(geometry.radiation_length) + walls * WALL_RADIATION_LENGTHS,
                    gas * f64::from(geometry.gas_density) + walls * WALL_MASS,
                    random,
                );
            }
            let is_inside =
                flight.radius() < end && flight.position[2].abs() < geometry.drift_length.into();
            let is_moving = flight.momentum > (0.05 * flight.mass).max(0.005);
            if !(is_inside && is_moving && flight.range > 0.0) {
                return (is_inside && is_moving).then_some(flight);
            }
        }
        None
    }

    fn crossings(&self, from: &Flight, to: &Flight) -> impl Iterator<Item = Crossing> {
        let sectors = self.geometry.sectors;
        let turns = to.position[1].atan2(to.position[0]) / TAU + 1.0;
        let wedge = (turns * f64::from(sectors)) as u16 % sectors;
        let angle = f64::from(self.geometry.angle(wedge));
        let (sin, cos) = angle.sin_cos();
        let [start, end] = [from, to]
            .map(|&Flight { position: [x, y, z], .. }| [x * cos + y * sin, y * cos - x * sin, z]);
        let arcs = self.geometry.arcs;
        let [first, last] = [start, end].map(|[x, y, _]| if arcs { x.hypot(y) } else { x });
        let [a, b] =
            [first, last].map(|x| self.pad_rows.partition_point(|row| f64::from(row.x) < x));
        let (from, turn) = (*from, to.phi - from.phi);
        (a.min(b)..a.max(b)).map(move |row| {
            let (place, run) = (f64::from(self.pad_rows[row].x), last - first);
            let [dx, dy, dz] = [0, 1, 2].map(|axis| (end[axis] - start[axis]) / run);
            let position = [start[1] + dy * (place - first), start[2] + dz * (place - first)];
            let tilt = if arcs { position[0] / place } else { 0.0 };
            let y_share = (1.0 - tilt * tilt).sqrt();
            let sin = (from.phi + turn * (place - first) / run - angle).sin();
            let direction = [sin, from.slope, from.charge * from.stretch() / from.momentum]
                .map(|value| value * run.signum());
            let sector = wedge + sectors * u16::from(position[1] < 0.0);
            let slopes = [dy * y_share - dx * tilt, dz];
            Crossing { sector, row: row as u16, position, slopes, y_share, direction }
        })
    }
}
