//! Efficiency, clones, fakes, coverage and pulls on simulated events.

use std::ops::Add;

use hepcl::tracking::{Event, Geometry, Region, Score, Settings, Simulation, Tracker};

use crate::common::device_contexts;
use crate::{event, simulate, tracker};

fn pooled(tracker: &mut Tracker, events: &[Event]) -> Score {
    let scores = events.iter().map(|event| event.score(&tracker.find(&event.clusters).unwrap()));
    scores.reduce(Add::add).unwrap()
}

fn percentages(score: Score) -> [f64; 4] {
    [score.efficiency(), score.clone_rate(), score.fake_rate(), score.coverage()].map(|x| 100.0 * x)
}

/// The least efficiency, the most clones and fakes, and the least coverage.
#[track_caller]
fn assert_reaches(settings: impl Into<Settings> + Clone, events: &[Event], goal: [f64; 4]) {
    for context in device_contexts() {
        let score = pooled(&mut Tracker::new(context, settings.clone()).unwrap(), events);
        let found @ [efficiency, clones, fakes, coverage] = percentages(score);
        assert!(score.findable > 500);
        assert!(
            efficiency >= goal[0] && clones <= goal[1] && fakes <= goal[2] && coverage >= goal[3],
            "{found:?} misses {goal:?}"
        );
    }
}

#[test]
fn two_thousand_particles() {
    let events = [1, 2, 3].map(|seed| event(2000, seed));
    assert_reaches(Settings::default(), &events, [99.8, 5.0, 0.3, 92.0]);
}

#[test]
fn twenty_thousand_particles() {
    assert_reaches(Settings::default(), &[event(20_000, 1)], [98.5, 6.0, 2.0, 85.0]);
}

#[test]
fn a_rough_chamber() {
    let rough = |seed| simulate(6000, seed, |s| (s.smearing, s.distortion) = (0.12, 0.3));
    assert_reaches(Settings::default(), &[1, 2, 3].map(rough), [99.7, 13.2, 1.15, 84.4]);
}

#[test]
fn other_fields() {
    for field in [-5.0, 2.0, 0.0] {
        let geometry = Geometry { field, ..Geometry::alice_run3() };
        let event = Simulation::new(2000, 1).run(&geometry).unwrap();
        assert_reaches(geometry, &[event], [99.0, 5.0, 0.5, 92.0]);
    }
}

#[test]
fn another_chamber() {
    let inner = Region { rows: 40, x: 60.0, pitch: 1.6, pad_width: 0.5, margin: 1.5 };
    let outer = Region { rows: 45, x: 126.0, pitch: 1.5, pad_width: 0.67, margin: 1.5 };
    let (regions, alice) = (vec![inner, outer], Geometry::alice_run3());
    let geometry = Geometry { sectors: 12, drift_length: 210.0, field: -4.0, regions, ..alice };
    let event = Simulation::new(2000, 1).run(&geometry).unwrap();
    assert_reaches(geometry, &[event], [99.0, 5.0, 0.5, 92.0]);
}

#[test]
fn the_built_in_chambers_need_only_their_geometry() {
    for geometry in
        [Geometry::star(), Geometry::sphenix(), Geometry { arcs: false, ..Geometry::sphenix() }]
    {
        let event = Simulation::new(2000, 1).run(&geometry).unwrap();
        assert_reaches(geometry, &[event], [98.5, 3.0, 0.5, 85.0]);
    }
}

#[test]
fn decays_are_split_at_their_kinks() {
    let event = simulate(6000, 1, |s| s.has_daughters = true);
    assert_reaches(Settings::default(), std::slice::from_ref(&event), [98.0, 2.0, 1.0, 90.0]);
    let mut unsplit = Settings::default();
    unsplit.cuts.kink_chi2 = 1e9;
    let score = pooled(&mut Tracker::new(&device_contexts()[0], unsplit).unwrap(), &[event]);
    assert!(score.fake_rate() > 0.015, "{score:?}");
}

#[test]
fn a_time_frame_scores_as_its_events_do() {
    let singles: Vec<_> = (1..=8).map(|seed| event(1500, seed)).collect();
    for (context, spacing) in device_contexts().iter().flat_map(|c| [(c, 1.0), (c, 0.2)]) {
        let frame = simulate(1500, 1, |s| (s.collisions, s.spacing) = (8, spacing));
        let mut tracker = tracker(context);
        let [apart, together] = [&singles[..], std::slice::from_ref(&frame)]
            .map(|all| percentages(pooled(&mut tracker, all)));
        assert!(
            apart.iter().zip(together).all(|(a, b)| (a - b).abs() < 1.0),
            "{apart:?} {together:?}"
        );

        // The offset is the collision's time, as far as its vertex was at the electrode.
        let tracks = tracker.find(&frame.clusters).unwrap();
        let is_timed = |track: &&hepcl::tracking::Track| {
            let collision = frame.owner(tracks.clusters(track)).unwrap().0 / 1500;
            (track.z_offset - collision as f32 * spacing * 249.725).abs() < 20.0
        };
        assert!(tracks.iter().filter(is_timed).count() * 10 > tracks.len() * 9);
    }
}

#[test]
fn the_fit_has_the_errors_that_it_states() {
    let mut simulation = Simulation::new(4000, 5);
    simulation.keeps_true_parameters = true;
    assert_pulls(simulation, Geometry::alice_run3(), 0.015);
    // As dense as ALICE's is.
    simulation.particles = 500;
    (simulation.collisions, simulation.spacing) = (8, 1.0);
    assert_pulls(simulation, Geometry::sphenix(), 0.025);
}

fn assert_pulls(simulation: Simulation, geometry: Geometry, worst_resolution: f32) {
    let (event, rows) = (simulation.run(&geometry).unwrap(), geometry.pad_rows().len());
    for context in device_contexts() {
        let tracks =
            Tracker::new(context, geometry.clone()).unwrap().find(&event.clusters).unwrap();
        let (mut pulls, mut relative, mut chi2) = (vec![], vec![], vec![]);
        for track in tracks.iter().filter(|track| tracks.clusters(track).len() > rows * 120 / 152) {
            let first = tracks.clusters(track)[0] as usize;
            let id = event.owner(tracks.clusters(track)).unwrap().0;
            let (particle, mut truth) =
                (event.particles[id as usize], event.true_parameters[first]);
            let cluster = event.clusters[first];
            // To the clusters' scale, and from the row to the track's x.
            truth[1] +=
                ((cluster.z - truth[1]) / geometry.drift_length).round() * geometry.drift_length;
            let x = geometry.x_in(&geometry.pad_rows()[usize::from(cluster.row)], truth[0]);
            truth[0] += (track.x - x) * truth[2].asin().tan();
            if particle.is_primary
                && (0.5..2.0).contains(&particle.pt)
                && event.truth[first] == Some(id)
            {
                pulls.push(
                    [0, 1, 2, 3, 4].map(|i| (track.parameters[i] - truth[i]) / track.errors()[i]),
                );
                relative.push(track.parameters[4] / truth[4] - 1.0);
                chi2.push(track.chi2 / track.degrees_of_freedom as f32);
                assert!(
                    track.charge() == particle.charge && (track.eta() - particle.eta).abs() < 0.06
                );
            }
        }
        let mean = |values: Vec<f32>| values.iter().sum::<f32>() / values.len() as f32;
        let widths = [0, 1, 2, 3, 4]
            .map(|i| mean(pulls.iter().map(|pull| pull[i].powi(2)).collect()).sqrt());
        let (resolution, chi2) =
            (mean(relative.iter().map(|x| x * x).collect()).sqrt(), mean(chi2));
        println!(
            "{} tracks: pulls {widths:.2?}, q/pT to {resolution:.4}, chi2 {chi2:.2}",
            pulls.len()
        );
        assert!(pulls.len() > 500 && widths.iter().all(|width| (0.8..1.3).contains(width)));
        assert!(resolution < worst_resolution && (0.9..1.15).contains(&chi2));
    }
}
