//! The TPC tracker and its simulator.

#[path = "../common/mod.rs"]
mod common;
mod data;
mod errors;
mod helices;
mod maps;
mod paths;
mod quality;

use hepcl::Context;
use hepcl::tracking::{Event, Geometry, Simulation, Tracker};

fn tracker(context: &Context) -> Tracker {
    Tracker::new(context, Geometry::alice_run3()).unwrap()
}

fn simulate(particles: usize, seed: u64, change: impl FnOnce(&mut Simulation)) -> Event {
    let mut simulation = Simulation::new(particles, seed);
    change(&mut simulation);
    simulation.run(&Geometry::alice_run3()).unwrap()
}

fn event(particles: usize, seed: u64) -> Event {
    simulate(particles, seed, |_| {})
}
