//! Exact helices, made here without the simulator.

use hepcl::tracking::{Cluster, Clusters, Geometry, Readout, Settings, Stage, Tracker, Tracks};

use crate::common::device_contexts;
use crate::paths::{Helix, clusters_along, vacuum};

#[test]
fn across_sectors_and_the_electrode_from_no_vertex() {
    let helix = Helix { start: [20.0, -30.0, -60.0], phi: 0.9, slope: 0.4, q_over_pt: -3.0 };
    for (context, offset) in
        device_contexts().iter().flat_map(|c| [(c, 0.0), (c, 4.0), (c, 900.0), (c, -400.0)])
    {
        let clusters = helix.clusters(offset);
        let mut sectors: Vec<_> = clusters.iter().map(|cluster| cluster.sector).collect();
        sectors.dedup();
        assert!(sectors.len() >= 3 && sectors[0] >= 18 && sectors[sectors.len() - 1] < 18);

        // So small an offset leaves every cluster in the chamber.
        let mut settings = Settings::from(vacuum());
        settings.readout = if offset == 4.0 { Readout::Continuous } else { Readout::Auto };
        let mut tracker = Tracker::new(context, settings).unwrap();
        let tracks = tracker.find(&clusters).unwrap();
        let [track] = tracks[..] else { panic!("{tracks:?}") };
        assert_eq!(tracks.clusters(&track), Vec::from_iter(0..clusters.len() as u32));
        assert_eq!((track.sector, track.charge()), (sectors[0].into(), -1));
        assert!(
            (track.pt() - 1.0 / 3.0).abs() < 2e-4 && (track.eta() - 0.4f32.asinh()).abs() < 5e-4
        );
        assert!((track.parameters[0] - clusters[0].y).abs() < 0.02 && track.chi2 < 1.0);
        assert!((f64::from(track.z_offset) - offset).abs() < 0.01, "{track:?}");
        let path = (f64::from(clusters[0].z) + offset + 60.0) / 0.4;
        assert!((f64::from(track.phi()) - 0.9 - path * 3.0 * 0.001_498_962).abs() < 1e-3);

        // Without the join, each side has its own track.
        tracker.load(&clusters).unwrap();
        let stages = tracker.stages().into_iter().filter(|&stage| stage != Stage::Join);
        stages.for_each(|stage| tracker.run(stage).unwrap());
        let mut pieces = Tracks::default();
        tracker.report(&mut pieces).unwrap();
        assert_eq!(pieces.len(), 2);
    }
}

#[test]
fn a_joined_piece_is_no_track_whatever_the_cuts() {
    let helix = Helix { start: [20.0, -30.0, -60.0], phi: 0.9, slope: 0.4, q_over_pt: -1.0 };
    let (clusters, mut settings) = (helix.clusters(0.0), Settings::from(vacuum()));
    settings.cuts.least_stiff_hits = 0;
    for context in device_contexts() {
        let tracks = Tracker::new(context, settings.clone()).unwrap().find(&clusters).unwrap();
        let lengths: Vec<_> = tracks.iter().map(|track| tracks.clusters(track).len()).collect();
        assert_eq!(lengths, [clusters.len()]);
    }
}

#[test]
fn further_turns_are_flagged_and_left_out() {
    let helix = Helix { start: [0.0, 0.0, 2.0], phi: 2.0, slope: 0.2, q_over_pt: 7.0 };
    for context in device_contexts() {
        let (clusters, mut settings) = (helix.clusters(0.0), Settings::from(vacuum()));
        let first = Tracker::new(context, settings.clone()).unwrap().find(&clusters).unwrap();
        assert_eq!((first.len(), first.clusters(&first[0])[0], first[0].charge()), (1, 0, 1));

        settings.keep_further_turns = true;
        let all = Tracker::new(context, settings).unwrap().find(&clusters).unwrap();
        assert_eq!((all.len(), all.iter().filter(|track| track.is_further_turn()).count()), (4, 3));
        assert!(all.iter().all(|track| track.charge() == 1));
        assert_eq!(all.iter().filter(|track| track.flies_inwards()).count(), 2);
    }
}

#[test]
fn the_pads_of_the_preset() {
    let rows = Geometry::alice_run3().pad_rows();
    let pads: f32 =
        rows.iter().map(|row| (2.0 * row.half_width / row.pad_width + 1.0).round()).sum();
    assert_eq!((rows.len(), pads), (152, 14_560.0));
}

#[test]
fn a_first_leg_that_flies_inwards_has_its_true_charge() {
    let helix = Helix { start: [230.0, 20.0, 10.0], phi: 2.4, slope: 0.3, q_over_pt: -9.0 };
    for context in device_contexts() {
        let tracks = Tracker::new(context, vacuum()).unwrap().find(&helix.clusters(0.0)).unwrap();
        let [track] = tracks[..] else { panic!("{tracks:?}") };
        assert!(track.flies_inwards() && track.charge() == -1 && track.parameters[4] > 0.0);
        assert!(track.outer().parameters[1] < 15.0);
    }
}

#[test]
fn the_outer_state_and_the_closest_approach() {
    // It starts at its closest approach, with the beam line 3 cm to its right.
    let helix = Helix { start: [0.0, 3.0, 7.0], phi: 0.0, slope: 0.5, q_over_pt: 1.25 };
    let clusters = helix.clusters(0.0);
    for context in device_contexts() {
        let track = Tracker::new(context, vacuum()).unwrap().find(&clusters).unwrap()[0];
        let ([across, z], outer, last) =
            (track.closest_approach, track.outer(), clusters[clusters.len() - 1]);
        assert!((across - 3.0).abs() < 0.01 && (z - 7.0).abs() < 0.01, "{track:?}");
        assert_eq!((outer.sector, outer.x), (last.sector.into(), vacuum().pad_rows()[151].x));
        let phi = -0.001_498_962 * 1.25 * (last.z - 7.0) / 0.5 - vacuum().angle(last.sector);
        for (found, right) in outer.parameters.iter().zip([last.y, last.z, phi.sin(), 0.5, 1.25]) {
            assert!((found - right).abs() < 2e-3, "{outer:?}");
        }
    }
}

#[test]
fn dedx_is_the_truncated_mean_of_the_charge_for_each_cm() {
    let helix = Helix { start: [0.0, 0.0, 1.0], phi: 0.175, slope: 0.75, q_over_pt: 1e-3 };
    let (clusters, rows) = (helix.clusters(0.0), vacuum().pad_rows());
    // For each cm of path, 1 to 152 in a shuffled order.
    let charge =
        |own: &Cluster| f32::from(own.row * 37 % 152 + 1) * 1.25 * rows[usize::from(own.row)].pitch;
    let mut charges = Vec::from_iter(clusters.iter().map(charge));
    for context in device_contexts() {
        let mut tracker = Tracker::new(context, vacuum()).unwrap();
        let mut dedx = |input: Clusters| tracker.find(input).unwrap()[0].dedx();
        let input = Clusters::from(&clusters);
        let on_device = context.upload(&[&[0.0], &charges[..]].concat()).unwrap();
        assert!(
            (dedx(input.with_charges(on_device.view(1..).unwrap())).unwrap() - 53.5).abs() < 0.01
        );
        assert_eq!([dedx(input), dedx(input.with_charges(&[f32::NAN; 152]))], [None, None]);
    }
    // Without the charge 1, the lowest 106 are 2 to 107.
    charges[0] = 0.0;
    let mut tracker = Tracker::new(&device_contexts()[0], vacuum()).unwrap();
    let tracks = tracker.find(Clusters::from(&clusters).with_charges(&charges)).unwrap();
    assert!((tracks[0].dedx().unwrap() - 54.5).abs() < 0.01);
    crate::common::assert_fails(
        tracker.find(Clusters::from(&clusters).with_charges(&[1.0])),
        "1 charges",
    );
}

#[test]
fn a_kink_gives_the_mother_and_the_daughter() {
    let mother = Helix { start: [0.0, 0.0, 3.0], phi: 0.25, slope: 0.3, q_over_pt: 1.0 };
    // From too slight to stop the following, to too sharp to be followed.
    for (context, turn) in device_contexts().iter().flat_map(|c| [(c, 0.02), (c, 0.08), (c, 0.5)]) {
        let path = Vec::from_iter(mother.path().take(15_000));
        let phi = mother.phi - 0.001_498_962 * 150.0 + turn;
        let daughter =
            Helix { start: path[path.len() - 1], phi, slope: 0.3 + turn, q_over_pt: 1.3 };
        let mothers = clusters_along(path, 0.0).len();
        let clusters = clusters_along(mother.path().take(15_000).chain(daughter.path()), 0.0);
        let tracks = Tracker::new(context, vacuum()).unwrap().find(&clusters).unwrap();
        let mut found = tracks.to_vec();
        found.sort_by_key(|track| tracks.clusters(track)[0]);
        assert_eq!(found.len(), 2, "{turn}");
        let expected = [(mothers, 1.0), (clusters.len() - mothers, 1.3)];
        for (track, (len, q_over_pt)) in found.iter().zip(expected) {
            assert!(tracks.clusters(track).len().abs_diff(len) < 8, "{turn}: {track:?}");
            assert!(
                (track.parameters[4] - q_over_pt).abs() < 2.0 * track.errors()[4],
                "{turn}: {track:?}"
            );
        }
    }
}

#[test]
fn dead_rows_are_bridged() {
    let helix = Helix { start: [0.0, 0.0, 1.0], phi: 0.3, slope: 0.4, q_over_pt: 1.0 };
    let patterns: [fn(u16) -> bool; 2] = [|row| (63..97).contains(&row), |row| row % 12 < 2];
    for (context, is_dead) in device_contexts().iter().flat_map(|c| patterns.map(|own| (c, own))) {
        let mut clusters = helix.clusters(0.0);
        clusters.retain(|cluster| !is_dead(cluster.row));
        let tracks = Tracker::new(context, vacuum()).unwrap().find(&clusters).unwrap();
        assert_eq!(
            Vec::from_iter(tracks.iter().map(|track| tracks.clusters(track).len())),
            [clusters.len()]
        );
    }
}
