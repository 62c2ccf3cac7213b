//! Decays in flight to a charged daughter and a neutral one.

use std::f64::consts::TAU;

use rand::RngExt;

use super::Random;
use super::source::{KAON, PION, Species};
use super::transport::Flight;

/// It hardly ever decays within a chamber.
const MUON: Species = Species { mass: 0.105_66, lifetime: f64::INFINITY, shares: [0.0; 2] };
const NEUTRAL_PION_MASS: f64 = 0.134_98;
/// Of a kaon's decays to two bodies, those to pions.
const PIONIC_SHARE: f64 = 0.25;

/// The charged daughter of a pion or a kaon that decays where it is.
pub fn daughter(mother: &Flight, random: &mut Random) -> Flight {
    let is_pionic = mother.mass == KAON.mass && random.random_bool(PIONIC_SHARE);
    let (species, other_mass): (Species, f64) =
        if is_pionic { (PION, NEUTRAL_PION_MASS) } else { (MUON, 0.0) };

    // In the mother's rest frame, along its flight and across it.
    let energy =
        (mother.mass.powi(2) + species.mass.powi(2) - other_mass.powi(2)) / (2.0 * mother.mass);
    let momentum = (energy.powi(2) - species.mass.powi(2)).sqrt();
    let cos: f64 = random.random_range(-1.0..1.0);
    let across = momentum * (1.0 - cos * cos).sqrt();
    let (left, up) = random.random_range(0.0..TAU).sin_cos();

    let boost = mother.momentum / mother.mass;
    let along = boost.hypot(1.0) * momentum * cos + boost * energy;
    let (dip_sin, dip_cos) = mother.slope.atan().sin_cos();
    let forward = along * dip_cos - across * up * dip_sin;
    let pz = along * dip_sin + across * up * dip_cos;
    let pt = forward.hypot(across * left);
    Flight {
        phi: mother.phi + (across * left).atan2(forward),
        slope: pz / pt,
        momentum: pt.hypot(pz),
        mass: species.mass,
        // Its own daughters are not followed.
        range: species.range(pt, random),
        ..*mother
    }
}
