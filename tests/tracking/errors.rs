//! Input that is wrong, empty or absurd.

use std::time::{Duration, Instant};

use hepcl::tracking::{
    Cluster, Clusters, Geometry, Readout, Settings, Simulation, Stage, Tracker, Tracks,
};
use rand::RngExt;

use crate::common::{assert_fails, contexts, device_contexts, random};
use crate::{event, tracker};

#[test]
fn the_first_bad_cluster_is_named() {
    let good = event(20, 1).clusters;
    for context in device_contexts() {
        let mut tracker = tracker(context);
        let expected = tracker.find(&good).unwrap();
        for (bad, cause) in [
            (Cluster { sector: 36, ..good[0] }, "sector 36 is not below 36"),
            (Cluster { row: 152, ..good[0] }, "row 152 is not below 152"),
            (Cluster { y: f32::NAN, ..good[0] }, "the position (NaN"),
            (
                Cluster { y: 0.0, z: f32::INFINITY, ..good[0] },
                "the position (0, inf) is not finite",
            ),
            (
                Cluster { y: 0.0, z: -1e6, ..good[0] },
                "the position (0, -1000000) is past the limit",
            ),
        ] {
            let mut clusters = good.clone();
            (clusters[700], clusters[1200]) = (bad, bad);
            assert_fails(tracker.find(&clusters), &format!("cluster 700: {cause}"));
            assert_fails(tracker.run(Stage::CleanLinks), "after loading");
        }
        assert_fails(tracker.find(Clusters::from(&good).in_events(&[1, 2])), "the events have 3");
        assert_fails(tracker.find(Clusters::from(&good).with_id_offset(u32::MAX)), "32 bits");
        assert_fails(tracker.find(&contexts()[0].upload(&good).unwrap()), "another context");
        assert_eq!(tracker.find(&good).unwrap(), expected);
    }
}

#[test]
fn stages_out_of_order() {
    for context in device_contexts() {
        let mut tracker = tracker(context);
        tracker.load(&event(20, 1).clusters).unwrap();
        assert_fails(tracker.run(tracker.stages()[2]), "after CleanLinks");
        assert_fails(tracker.run(Stage::Fit), "after Select");
        assert_fails(tracker.run(Stage::Join), "after Fit");
        assert_fails(tracker.report(&mut Tracks::default()), "after Fit");
    }
    assert_fails(Tracker::new(&contexts()[0], Geometry::alice_run3()), "PoCL");
}

#[test]
fn nothing_gives_no_tracks() {
    let one = [Cluster { sector: 35, row: 151, y: 0.0, z: 0.0 }];
    for context in device_contexts() {
        let (mut tracker, mut tracks) = (tracker(context), Tracks::default());
        for clusters in
            [(&one[..0]).into(), (&one).into(), Clusters::from(&one[..0]).in_events(&[])]
        {
            tracker.find_into(clusters, &mut tracks).unwrap();
            assert!(tracks.is_empty());
            tracker.find_into(&event(20, 1).clusters, &mut tracks).unwrap();
        }
    }
}

#[test]
fn clumps_take_bounded_time_and_spare_the_other_tracks() {
    let (event, mut random) = (event(300, 1), random(1));
    for context in device_contexts() {
        let mut tracker = tracker(context);
        let found = event.score(&tracker.find(&event.clusters).unwrap()).found;
        for (count, width, crowded) in [
            (20_000, 0.0, 240_000..240_020),
            (1000, 0.0, 12_000..12_020),
            (100, 0.0, 0..1),
            (3000, 4.0, 30_000..36_020),
            (3000, 16.0, 0..1),
        ] {
            let mut near = |centre: f32| centre + width * (random.random::<f32>() - 0.5);
            let rows = (60..72).flat_map(|row| vec![row; count]);
            let clump = rows.map(|row| Cluster { sector: 4, row, y: near(1.3), z: near(30.2) });
            let (clusters, start) =
                ([event.clusters.clone(), clump.collect()].concat(), Instant::now());
            let tracks = tracker.find(&clusters).unwrap();
            assert!(start.elapsed() < Duration::from_secs(60));
            assert!(
                crowded.contains(&tracks.crowded_clusters())
                    && event.score(&tracks).found + 3 > found,
                "{count} to a row: {} are crowded",
                tracks.crowded_clusters()
            );
        }
    }
}

#[test]
fn strays_far_away_hide_no_track() {
    let event = event(5000, 1);
    let strays = (0..36 * 152).map(|n| Cluster { sector: n / 152, row: n % 152, y: 5e4, z: 6e4 });
    let clusters = [event.clusters.clone(), strays.collect()].concat();
    for context in device_contexts() {
        let score = event.score(&tracker(context).find(&clusters).unwrap());
        assert!(score.efficiency() > 0.99 && score.fake_rate() < 0.005, "{score:?}");
    }
}

#[test]
fn settings_as_toml() {
    let mut settings = Settings::default();
    assert_eq!(settings.to_string().parse::<Settings>().unwrap(), settings);
    (settings.geometry.field, settings.cuts.least_hits) = (-2.0, 30);
    assert_eq!(
        "geometry.field = -2\n[cuts]\nleast_hits = 30".parse::<Settings>().unwrap(),
        settings
    );

    // Cuts and rounds follow from the geometry, but for those that are given.
    let star = Settings::from(Geometry::star());
    let text = star.to_string();
    let parsed: Settings =
        (text[..text.find("[cuts]").unwrap()].to_owned() + "[cuts]\nmass = 0.5").parse().unwrap();
    assert!(parsed.rounds == star.rounds && parsed.rounds != settings.rounds);
    assert_eq!(parsed.cuts, hepcl::tracking::Cuts { mass: 0.5, ..star.cuts });

    let region =
        |x| format!("[[geometry.regions]]\nrows=5\nx={x}\npitch=1\npad_width=1\nmargin=1\n");
    for (text, cause) in [
        ("format = 2\nnew = 1", "format 2"),
        ("cuts.least_hit = 3", "least_hit"),
        ("cuts.least_hits = 1", "least_hits"),
        ("cuts.hit_chi2 = nan", "hit_chi2"),
        ("geometry.sectors = 0", "sectors"),
        ("geometry.regions = []", "0 pad rows"),
        ("geometry.pad_lengths = [1.0]", "1 `pad_lengths` for 10 regions"),
        ("rounds = []", "rounds"),
        (&region(90), "few tracks reach in 5 pad rows"),
        (&(region(90) + &region(92)), "pad row 5"),
        (&region(3), "no room for pads"),
    ] {
        assert_fails(text.parse::<Settings>(), cause);
    }
    assert_fails(Simulation::new(0, 1).run(&settings.geometry), "a particle");
    assert_fails(Simulation::new(usize::MAX, 1).run(&settings.geometry), "limit");
}

#[test]
fn one_stray_cluster_does_not_make_a_time_frame() {
    let (event, frame) =
        (event(300, 2).clusters, crate::simulate(100, 2, |frame| frame.collisions = 3).clusters);
    let with_stray = [&event[..], &[Cluster { sector: 0, row: 0, y: 0.0, z: -11.0 }]].concat();
    for context in device_contexts() {
        let [plain, found, frame] =
            [&event, &with_stray, &frame].map(|clusters| tracker(context).find(clusters).unwrap());
        assert!(plain == found && found.readouts() == [Readout::Triggered]);
        assert_eq!(frame.readouts(), [Readout::Continuous]);
    }
}

#[test]
fn clusters_that_do_not_fit_the_chamber_are_refused() {
    let (geometry, good) = (Geometry::alice_run3(), event(300, 3).clusters);
    let global_y = |cluster: &Cluster| {
        let (sin, cos) = geometry.angle(cluster.sector).sin_cos();
        Cluster {
            y: geometry.pad_rows()[usize::from(cluster.row)].x * sin + cluster.y * cos,
            ..*cluster
        }
    };
    let millimetres =
        |cluster: &Cluster| Cluster { y: 10.0 * cluster.y, z: 10.0 * cluster.z, ..*cluster };
    let twelve_sectors = "[geometry]\nsectors = 12\nregions = [{ rows = 45, x = 60.0, pitch = 2.9, pad_width = 0.6, margin = 1.5 }]";
    let other = twelve_sectors.parse::<Settings>().unwrap().geometry;
    let others = Simulation::new(300, 3).run(&other).unwrap().clusters;
    for context in device_contexts() {
        for clusters in [
            good.iter().map(global_y).collect(),
            good.iter().map(millimetres).collect(),
            others.clone(),
        ] {
            assert_fails(tracker(context).find(&clusters), "do not fit the chamber");
        }
        assert!(Tracker::new(context, other.clone()).unwrap().find(&others).unwrap().len() > 150);
    }
}

#[test]
fn an_event_that_is_too_dense_says_so() {
    // A chamber of few and short rows is quickly too full.
    let text = "[geometry]\nsectors = 6\ndrift_length = 40\nregions = [{ rows = 24, x = 20.0, pitch = 1.0, pad_width = 0.4, margin = 1.0 }]";
    let settings: Settings = text.parse().unwrap();
    for (particles, dense) in [(1000, 0), (30_000, 1)] {
        let event = Simulation::new(particles, 1).run(&settings.geometry).unwrap();
        let tracks = Tracker::new(&device_contexts()[0], settings.clone())
            .unwrap()
            .find(&event.clusters)
            .unwrap();
        assert_eq!(
            (tracks.dense_events(), event.score(&tracks).efficiency() < 0.5),
            (dense, dense > 0)
        );
    }
}

#[test]
fn settings_of_the_first_release_keep_their_cuts() {
    let settings: Settings = include_str!("format_1.toml").parse().unwrap();
    assert_eq!((settings.geometry, settings.rounds.len()), (Geometry::alice_run3(), 2));
    assert_eq!((settings.cuts.least_hits, settings.cuts.loop_distance), (10, 6.0));
}
