//! Simulated collisions, to try the tracker on and to measure it.

mod detector;
mod event;
mod score;
mod source;
mod transport;

pub use event::{Event, Particle, Simulation};
pub use score::Score;

type Random = rand_pcg::Pcg64Mcg;

fn normal(random: &mut Random) -> f64 {
    rand::RngExt::sample(random, rand_distr::StandardNormal)
}
