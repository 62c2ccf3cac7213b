//! The charged particles of a collision.

use std::f64::consts::TAU;

use rand::RngExt;
use rand_distr::Exp1;

use super::transport::Flight;
use super::{Random, normal};

const SECONDARY_SHARE: f64 = 0.1;
const WIDEST_ETA: f64 = 1.4;
const PT_RANGE: [f64; 2] = [0.02, 19.9];

/// A charged particle, as it was born.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Particle {
    /// Its transverse momentum.
    pub pt: f32,
    /// Its pseudorapidity.
    pub eta: f32,
    /// Its direction in the transverse plane, from 0 to 2π.
    pub phi: f32,
    /// 1 or -1.
    pub charge: i8,
    /// Whether it comes from the collision's vertex.
    pub is_primary: bool,
}

impl Particle {
    /// A secondary at the start of its flight.
    pub(super) fn born_as(flight: &Flight) -> Self {
        Self {
            pt: (flight.momentum / flight.stretch()) as f32,
            eta: flight.slope.asinh() as f32,
            phi: flight.phi.rem_euclid(TAU) as f32,
            charge: flight.charge as i8,
            is_primary: false,
        }
    }
}

pub struct Species {
    pub mass: f64,
    /// cτ.
    pub lifetime: f64,
    /// Among the primaries and among the secondaries.
    pub shares: [f64; 2],
}

impl Species {
    /// The transverse path until it decays.
    pub fn range(&self, pt: f64, random: &mut Random) -> f64 {
        exponential(random) * self.lifetime * pt / self.mass
    }
}

pub const PION: Species = Species { mass: 0.139_57, lifetime: 780.0, shares: [0.82, 0.5] };
pub const KAON: Species = Species { mass: 0.493_68, lifetime: 371.0, shares: [0.12, 0.0] };
const PROTON: Species = Species { mass: 0.938_27, lifetime: f64::INFINITY, shares: [0.06, 0.2] };
const ELECTRON: Species = Species { mass: 0.000_511, lifetime: f64::INFINITY, shares: [0.0, 0.3] };
const SPECIES: [Species; 4] = [PION, KAON, PROTON, ELECTRON];

pub fn vertex_z(random: &mut Random) -> f64 {
    (6.0 * normal(random)).clamp(-15.0, 15.0)
}

fn exponential(random: &mut Random) -> f64 {
    random.sample(Exp1)
}

/// From dN/dpT ∝ pT (1 + pT / 7T)⁻⁷: 7T times the ratio of two gamma variates.
fn transverse_momentum(temperature: f64, random: &mut Random) -> f64 {
    let mut gamma = |shape| (0..shape).map(|_| exponential(random)).sum::<f64>();
    (7.0 * temperature * gamma(2) / gamma(5)).clamp(PT_RANGE[0], PT_RANGE[1])
}

/// A secondary starts on a line from the vertex, and flies roughly along it.
pub fn emit(vertex_z: f64, random: &mut Random) -> (Particle, Flight) {
    let is_primary = !random.random_bool(SECONDARY_SHARE);
    let mut choice: f64 = random.random();
    let species = SPECIES.iter().find(|species| {
        choice -= species.shares[usize::from(!is_primary)];
        choice < 0.0
    });
    let species = species.unwrap_or(&PION);
    let pt = transverse_momentum(if is_primary { 0.17 } else { 0.08 }, random);
    let (mut eta, mut phi) =
        (random.random_range(-WIDEST_ETA..WIDEST_ETA), random.random_range(0.0..TAU));
    let radius = if is_primary { 0.0 } else { (2.0 + 50.0 * exponential(random)).min(200.0) };
    let position = [radius * phi.cos(), radius * phi.sin(), vertex_z + radius * eta.sinh()];
    if !is_primary {
        phi = (phi + 0.4 * normal(random)).rem_euclid(TAU);
        eta += 0.3 * normal(random);
    }
    let charge = if random.random() { 1 } else { -1 };
    let (mass, range) = (species.mass, species.range(pt, random));
    let (slope, momentum) = (eta.sinh(), pt * eta.cosh());
    let flight = Flight { position, phi, slope, momentum, charge: charge.into(), mass, range };
    (Particle { pt: pt as f32, eta: eta as f32, phi: phi as f32, charge, is_primary }, flight)
}
