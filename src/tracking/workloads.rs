//! Tracking workloads, named `track/OP/INPUT`; `docs/performance.md` lists the parts.

use super::kernels::TALLY;
use super::{Cluster, Clusters, Event, Geometry, Simulation, Stage, Tracker, Tracks};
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
        Set::Tiny => return vec![TINY.into()],
        Set::Default => &["100", "2000"],
        Set::Large => &["20000", "frame"],
    };
    inputs
        .iter()
        .flat_map(|input| ["find", "full"].map(|op| format!("track/{op}/{input}")))
        .collect()
}

#[derive(Clone)]
struct Case {
    name: String,
    is_full: bool,
    is_frame: bool,
    collisions: usize,
    particles: usize,
}

fn parse(name: &str) -> Option<Box<dyn Workload>> {
    let (operation, input) = name.strip_prefix("track/")?.split_once('/')?;
    let is_full = ["find", "full"].iter().position(|&known| known == operation)? == 1;
    let [collisions, particles] = match input.split_once('x') {
        _ if input == "frame" => FRAME,
        Some((events, particles)) => {
            [events.parse::<u16>().ok()?.into(), particles.parse::<u32>().ok()? as usize]
        }
        None => [1, input.parse::<u32>().ok()? as usize],
    };
    Some(Box::new(Case {
        name: name.into(),
        is_full,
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
        let tracker = Tracker::new(context, geometry.clone())?;
        let [events, collisions] =
            if self.is_frame { [1, self.collisions] } else { [self.collisions, 1] };
        for seed in SEED..SEED + events as u64 {
            let next = Simulation { collisions, ..Simulation::new(self.particles, seed) }
                .run(&geometry)?;
            sizes.push(next.clusters.len());
            event.append(next);
        }
        let (clusters, tracks) = (context.upload(&event.clusters)?, Tracks::default());
        Ok(Box::new(Tracking { case: self.clone(), tracker, clusters, sizes, event, tracks }))
    }
}

struct Tracking {
    case: Case,
    tracker: Tracker,
    clusters: Buffer<Cluster>,
    sizes: Vec<usize>,
    event: Event,
    tracks: Tracks,
}

impl Trial for Tracking {
    fn run(&mut self) -> Result<()> {
        let clusters = Clusters::from(&self.clusters).in_events(&self.sizes);
        if self.case.is_full {
            return self.tracker.find_into(clusters, &mut self.tracks);
        }
        self.tracker.load(clusters)?;
        let mut stages = self.tracker.stages().into_iter().take_while(|&stage| stage != Stage::Fit);
        stages.try_for_each(|stage| self.tracker.run(stage))
    }

    fn check(&mut self) -> Result<()> {
        let context = self.tracker.data().context.clone();
        self.tracker = Tracker::new(&context, Geometry::alice_run3())?;
        self.tracks = Tracks::default();
        self.run()?;
        if !self.case.is_full {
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
