//! Tracking workloads, named `track/OP/INPUT`; `docs/performance.md` lists the parts.

use std::f32::consts::TAU;

use rand::{RngExt, SeedableRng};
use rand_distr::Exp1;
use rand_pcg::Pcg64Mcg;

use super::kernels::TALLY;
use super::{
    Cluster, Clusters, DistortionMap, Event, FieldMap, Geometry, Simulation, Stage, Tracker, Tracks,
};
use crate::workload::{Domain, Set, Trial, Workload};
use crate::{Buffer, Context, Error, Result};

pub const DOMAIN: Domain = Domain {
    names,
    parse,
    known_case: |program| (program.values.kernel().name == TALLY.name).then(|| TINY.into()),
};

const TINY: &str = "track/full/6";

const SEED: u64 = 1;
/// The collisions and the particles of each in `frame`.
const FRAME: [usize; 2] = [29, 20_000];
/// On average.
const CLUSTERS_PER_PARTICLE: usize = 100;

fn names(set: Set) -> Vec<String> {
    let inputs: &[&str] = match set {
        Set::Tiny => return vec![TINY.into(), "track/maps/6".into(), "track/dedx/6".into()],
        Set::Default => &["100", "2000"],
        Set::Large => &["20000", "frame"],
    };
    inputs
        .iter()
        .flat_map(|input| ["find", "full"].map(|op| format!("track/{op}/{input}")))
        .collect()
}

#[derive(Clone, Copy, PartialEq)]
enum Operation {
    /// As far as the selected candidates.
    Find,
    Full,
    /// With a map of the distortions and one of the field.
    Maps,
    /// With charges.
    Dedx,
}

impl Operation {
    /// The maps have a real one's size, and say that the chamber is ideal, as the simulated one is.
    fn tracker(self, context: &Context) -> Result<Tracker> {
        let geometry = Geometry::alice_run3();
        let (field, tracker) = (geometry.field, Tracker::new(context, geometry)?);
        if self != Self::Maps {
            return Ok(tracker);
        }
        let nodes =
            |count: u8, first: f32, step: f32| (0..count).map(move |i| first + step * f32::from(i));
        let plane = nodes(61, 78.0, 3.0).flat_map(|r| nodes(21, -250.0, 25.0).map(move |z| [r, z]));
        let ring = |[r, z]: [f32; 2]| {
            nodes(18, 0.0, TAU / 18.0).map(move |phi| [r, phi, z, 0.0, 0.0, 0.0])
        };
        let shifts = DistortionMap::new(&Vec::from_iter(plane.clone().flat_map(ring)))?;
        let field = FieldMap::new(&Vec::from_iter(plane.map(|[r, z]| [r, z, 0.0, field])))?;
        tracker.with_distortions(&shifts)?.with_field_map(&field)
    }
}

#[derive(Clone)]
struct Case {
    name: String,
    operation: Operation,
    is_frame: bool,
    collisions: usize,
    particles: usize,
}

fn parse(name: &str) -> Option<Box<dyn Workload>> {
    let (operation, input) = name.strip_prefix("track/")?.split_once('/')?;
    let operation = match operation {
        "find" => Operation::Find,
        "full" => Operation::Full,
        "maps" => Operation::Maps,
        "dedx" => Operation::Dedx,
        _ => return None,
    };
    let [collisions, particles] = match input.split_once('x') {
        _ if input == "frame" => FRAME,
        Some((events, particles)) => {
            [events.parse::<u16>().ok()?.into(), particles.parse::<u32>().ok()? as usize]
        }
        None => [1, input.parse::<u32>().ok()? as usize],
    };
    Some(Box::new(Case {
        name: name.into(),
        operation,
        is_frame: input == "frame",
        collisions,
        particles,
    }))
}

impl Workload for Case {
    fn name(&self) -> &str {
        &self.name
    }

    /// All inputs share their parameters.
    fn family(&self) -> String {
        "track".into()
    }

    fn bytes(&self) -> u64 {
        (self.collisions * self.particles * CLUSTERS_PER_PARTICLE * size_of::<Cluster>()) as u64
    }

    fn prepare(&self, context: &Context) -> Result<Box<dyn Trial>> {
        let (geometry, mut event, mut sizes) = (Geometry::alice_run3(), Event::default(), vec![]);
        let tracker = self.operation.tracker(context)?;
        let [events, collisions] =
            if self.is_frame { [1, self.collisions] } else { [self.collisions, 1] };
        for seed in SEED..SEED + events as u64 {
            let next = Simulation { collisions, ..Simulation::new(self.particles, seed) }
                .run(&geometry)?;
            sizes.push(next.clusters.len());
            event.append(next);
        }
        let (clusters, tracks) = (context.upload(&event.clusters)?, Tracks::default());
        let count = if self.operation == Operation::Dedx { clusters.len() } else { 0 };
        let charges = Pcg64Mcg::seed_from_u64(SEED).sample_iter(Exp1).take(count);
        let charges = context.upload(&Vec::from_iter(charges))?;
        Ok(Box::new(Tracking {
            case: self.clone(),
            tracker,
            clusters,
            charges,
            sizes,
            event,
            tracks,
        }))
    }
}

struct Tracking {
    case: Case,
    tracker: Tracker,
    clusters: Buffer<Cluster>,
    charges: Buffer<f32>,
    sizes: Vec<usize>,
    event: Event,
    tracks: Tracks,
}

impl Trial for Tracking {
    fn run(&mut self) -> Result<()> {
        let clusters = Clusters::from(&self.clusters).in_events(&self.sizes);
        let clusters =
            if self.charges.is_empty() { clusters } else { clusters.with_charges(&self.charges) };
        if self.case.operation != Operation::Find {
            return self.tracker.find_into(clusters, &mut self.tracks);
        }
        self.tracker.load(clusters)?;
        let mut stages = self.tracker.stages().into_iter().take_while(|&stage| stage != Stage::Fit);
        stages.try_for_each(|stage| self.tracker.run(stage))
    }

    fn check(&mut self) -> Result<()> {
        let context = self.tracker.data().context.clone();
        self.tracker = self.case.operation.tracker(&context)?;
        self.tracks = Tracks::default();
        self.run()?;
        if self.case.operation == Operation::Find {
            [Stage::Fit, Stage::Join].into_iter().try_for_each(|stage| self.tracker.run(stage))?;
            self.tracker.report(&mut self.tracks)?;
        }
        let score = self.event.score(&self.tracks);
        // A little below what is usual, since a small event varies; a dense one loses more.
        let slack = 0.02 + 1e-6 * self.case.particles as f64;
        let is_good = score.efficiency() >= 1.0 - slack
            && score.fake_rate() <= slack
            && score.clone_rate() <= 0.15;
        match is_good && (score.found == 0 || score.coverage() >= 0.88 - 2.0 * slack) {
            true => Ok(()),
            false => Err(Error::WrongResult(format!("the tracks score {score:?}"))),
        }
    }
}
