//! Many threads on one context, many calls, and memory that runs out.

mod common;

use std::sync::Mutex;

use common::{assert_fails, contexts, devices, open};
use hepcl::Context;
use hepcl::histogram::{Axis, Histogram};
use hepcl::lattice::{Action, GaugeField, Lattice, Shape, SpinorField, Storage, Transfer};
use hepcl::tracking::{Geometry, Simulation, Tracker, Tracks};

/// The process's memory is only telling while one test runs.
static ALONE: Mutex<()> = Mutex::new(());

type Job = Box<dyn FnMut() -> String>;

/// For each domain, how many calls a job makes, and the job, which always gives the same answer.
fn jobs(context: &Context) -> Vec<(usize, Job)> {
    let samples = context.upload(&Vec::from_iter((0..999).map(|n| n as f32))).unwrap();
    let mut histogram = Histogram::new(context, Axis::even(7, 0..1000).unwrap()).unwrap();
    let fill = move || {
        histogram.clear().and_then(|()| histogram.fill(&samples)).unwrap();
        histogram.fill(&[1.0, 2.0]).unwrap();
        format!("{:?}", histogram.counts().unwrap())
    };

    let lattice = Lattice::new([2; 4]).unwrap();
    let links = GaugeField::<f32>::random(context, lattice, Storage::Full, 1).unwrap();
    let measure = move || format!("{:?}", (links.plaquette(), links.polyakov_loop()));

    let field =
        |seed| SpinorField::<f32>::random(context, Shape::wilson(lattice).unwrap(), seed).unwrap();
    let (vectors, mut fine) = ([field(1), field(2)], field(3));
    let mut transfer = Transfer::new(&vectors, [2; 4]).unwrap();
    let round_trip = move || {
        let coarse =
            transfer.rebuild(&vectors).and_then(|()| transfer.restrict(&vectors[1])).unwrap();
        transfer.prolong_into(&coarse, &mut fine).unwrap();
        format!("{:?}", fine.export(hepcl::lattice::SiteOrder::EvenOdd).unwrap()[9])
    };
    let mut jobs: Vec<(usize, Job)> =
        vec![(4, Box::new(fill)), (2, Box::new(measure)), (4, Box::new(round_trip))];
    if context.is_host() {
        return jobs;
    }

    let mut unit = GaugeField::<f32>::unit(context, lattice, Storage::Full).unwrap();
    let flow = move || {
        format!("{:?}", unit.flow(Action::Wilson, 0.1, 1).and_then(|()| unit.clover()).unwrap())
    };
    let clusters = Simulation::new(2, 1).run(&Geometry::alice_run3()).unwrap().clusters;
    let (mut tracker, mut tracks) =
        (Tracker::new(context, Geometry::alice_run3()).unwrap(), Tracks::default());
    let track = move || {
        format!("{:?}", tracker.find_into(&clusters, &mut tracks).map(|()| &tracks[..]).unwrap())
    };
    jobs.extend([(2, Box::new(flow) as Job), (1, Box::new(track))]);
    jobs
}

fn resident_kib() -> usize {
    let status = std::fs::read_to_string("/proc/self/status").unwrap();
    status.split_once("VmRSS:").unwrap().1.split_whitespace().next().unwrap().parse().unwrap()
}

#[test]
fn eight_threads_on_one_context() {
    let _alone = ALONE.lock();
    for context in contexts() {
        let answers =
            |jobs: &mut [(usize, Job)]| Vec::from_iter(jobs.iter_mut().map(|job| job.1()));
        let expected = answers(&mut jobs(context));
        std::thread::scope(|scope| {
            for _ in 0..8 {
                scope.spawn(|| {
                    let mut jobs = jobs(context);
                    (0..50).for_each(|_| assert_eq!(answers(&mut jobs), expected));
                });
            }
        });
    }
}

/// The context's limit would turn any growth of device memory into an error.
#[test]
#[ignore = "exhaustive; scripts/portability runs it"]
fn a_hundred_thousand_calls_take_no_more_memory() {
    let _alone = ALONE.lock();
    for device in devices() {
        let mut jobs = jobs(&open(device, |options| options.limits.memory_bytes = 2 << 20));
        let calls: usize = jobs.iter().map(|job| job.0).sum();
        let mut run = |count: usize| {
            (0..count / calls + 1).for_each(|_| jobs.iter_mut().for_each(|job| drop(job.1())));
            resident_kib()
        };
        let (warm, later) = (run(10_000), run(100_000));
        assert!(later < warm + 2048, "{warm} KiB have become {later} on {device}");
    }
}

#[test]
fn a_context_outlasts_running_out_of_memory() {
    let _alone = ALONE.lock();
    for device in devices() {
        let context = open(device, |options| options.limits.memory_bytes = 2 << 20);
        let mut jobs = jobs(&context);
        let expected = Vec::from_iter(jobs.iter_mut().map(|job| job.1()));
        let lattice = Lattice::new([12; 4]).unwrap();
        assert_fails(Histogram::new(&context, Axis::even(1 << 20, 0..1).unwrap()), "out of memory");
        assert_fails(GaugeField::<f32>::unit(&context, lattice, Storage::Full), "out of memory");
        let vector =
            SpinorField::<f32>::zeros(&context, Shape::new(lattice, 2, 3).unwrap()).unwrap();
        assert_fails(Transfer::new(&[vector], [2; 4]), "out of memory");
        assert_eq!(Vec::from_iter(jobs.iter_mut().map(|job| job.1())), expected);
    }
}
