use rand::SeedableRng;
use rayon::prelude::*;

use super::transport::{Chamber, Flight};
use super::{Particle, Random, decay, source};
use crate::error::ensure;
use crate::tracking::geometry::check_not_negative;
use crate::tracking::{Cluster, Geometry};
use crate::{Result, threads};

const MOST_PARTICLES: usize = 5_000_000;

/// Simulated clusters with their truth.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Event {
    /// Collision by collision, then by sector, row and about by z.
    pub clusters: Vec<Cluster>,
    /// For each cluster, the particle that gave it most charge; none for noise.
    pub truth: Vec<Option<u32>>,
    /// A cluster, and a further particle that gave it charge; in the order of the clusters.
    pub shared: Vec<(u32, u32)>,
    /// The particles.
    pub particles: Vec<Particle>,
    /// If they were asked for, the [`parameters`](crate::tracking::Track::parameters) of each cluster's
    /// particle at its pad row, with the z of a triggered event.
    pub true_parameters: Vec<[f32; 5]>,
}

impl Event {
    /// Adds the clusters and the particles of `other` after its own.
    pub fn append(&mut self, other: Self) {
        let (clusters, particles) = (self.clusters.len() as u32, self.particles.len() as u32);
        self.truth.extend(other.truth.iter().map(|id| id.map(|id| id + particles)));
        self.shared
            .extend(other.shared.iter().map(|&(cluster, id)| (cluster + clusters, id + particles)));
        self.clusters.extend(other.clusters);
        self.particles.extend(other.particles);
        self.true_parameters.extend(other.true_parameters);
    }
}

/// What to simulate. A seed gives the same event with any number of cores.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Simulation {
    /// The charged particles of a collision, of which a tenth are secondaries.
    pub particles: usize,
    /// The seed of the first collision. The others have the seeds after it.
    pub seed: u64,
    /// More than one make a time frame. Their clusters do not merge with each other's.
    pub collisions: usize,
    /// The time from one collision to the next, in drift times.
    pub spacing: f32,
    /// A further Gaussian error on y and z.
    pub smearing: f32,
    /// The amplitude of smooth shifts of y and z.
    pub distortion: f32,
    /// Follows the charged daughters of pions and kaons that decay. They come after the other particles
    /// of their collision, as secondaries.
    pub has_daughters: bool,
    /// Fills [`Event::true_parameters`].
    pub keeps_true_parameters: bool,
}

impl Simulation {
    /// One triggered collision in an ideal chamber.
    pub fn new(particles: usize, seed: u64) -> Self {
        Self {
            particles,
            seed,
            collisions: 1,
            spacing: 1.0,
            smearing: 0.0,
            distortion: 0.0,
            has_daughters: false,
            keeps_true_parameters: false,
        }
    }

    /// Simulates it.
    ///
    /// # Errors
    /// If a number makes no sense, or there are over five million particles in all.
    pub fn run(&self, geometry: &Geometry) -> Result<Event> {
        geometry.check()?;
        let Self { particles, collisions, spacing, smearing, distortion, .. } = *self;
        ensure!(particles > 0 && collisions > 0, "there must be a particle and a collision");
        let total = particles.saturating_mul(collisions);
        ensure!(
            total <= MOST_PARTICLES,
            "{total} particles are past the limit of {MOST_PARTICLES}"
        );
        check_not_negative([
            ("spacing", spacing),
            ("smearing", smearing),
            ("distortion", distortion),
        ])?;
        let (length, farthest) =
            (((collisions - 1) as f32 * spacing + 1.0) * geometry.drift_length, Cluster::FARTHEST);
        ensure!(length <= farthest, "a frame of {length} cm is past the limit of {farthest}");

        let chamber = Chamber { geometry, pad_rows: geometry.pad_rows() };
        let events: Vec<_> = threads::run(|| {
            (0..collisions).into_par_iter().map(|index| self.collide(&chamber, index)).collect()
        });
        let mut frame = Event::default();
        events.into_iter().for_each(|event| frame.append(event));
        Ok(frame)
    }

    fn collide(&self, chamber: &Chamber, index: usize) -> Event {
        let mut random = Random::seed_from_u64(self.seed.wrapping_add(index as u64));
        let vertex_z = source::vertex_z(&mut random);
        let streams: Vec<_> = (0..self.particles).map(|_| Random::from_rng(&mut random)).collect();
        let fly = |id: usize, flight: Flight, random: &mut Random| {
            let mut signals = vec![];
            let decayed = chamber.transport(flight, random, |crossing, random| {
                signals.extend(chamber.detect(crossing, id as u32, self, random));
            });
            (signals, decayed.filter(|_| self.has_daughters))
        };
        let emit = |(id, mut random): (usize, Random)| {
            let (particle, flight) = source::emit(vertex_z, &mut random);
            (particle, fly(id, flight, &mut random))
        };
        let (mut particles, (signals, decayed)): (Vec<_>, (Vec<_>, Vec<_>)) =
            threads::run(|| streams.into_par_iter().enumerate().map(emit).unzip());
        let mut signals = Vec::from_iter(signals.into_iter().flatten());
        for mother in decayed.iter().flatten() {
            let flight = decay::daughter(mother, &mut random);
            signals.extend(fly(particles.len(), flight, &mut random).0);
            particles.push(Particle::born_as(&flight));
        }
        chamber.add_noise(&mut signals, &mut random);

        let mut event = Event { particles, ..chamber.merge(signals, self.keeps_true_parameters) };
        let offset = index as f32 * self.spacing * chamber.geometry.drift_length;
        for cluster in &mut event.clusters {
            cluster.z += if cluster.sector < chamber.geometry.sectors { offset } else { -offset };
        }
        event
    }
}
