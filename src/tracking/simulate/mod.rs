//! Simulated collisions, to try the tracker on and to measure it.

mod decay;
mod detector;
mod event;
mod score;
mod source;
mod transport;

pub use event::{Event, Simulation};
pub use score::Score;
pub use source::Particle;

type Random = rand_pcg::Pcg64Mcg;

fn normal(random: &mut Random) -> f64 {
    rand::RngExt::sample(random, rand_distr::StandardNormal)
}
