//! Exact helices, made here without the simulator.

use std::f64::consts::PI;

use hepcl::tracking::{Cluster, Geometry, Readout, Settings, Stage, Tracker, Tracks};

use crate::common::device_contexts;

struct Helix {
    start: [f64; 3],
    phi: f64,
    slope: f64,
    q_over_pt: f64,
}

fn vacuum() -> Geometry {
    Geometry { gas_density: 0.0, field: 5.0, ..Geometry::alice_run3() }
}

impl Helix {
    /// `offset` is the collision's time in a frame.
    fn clusters(&self, offset: f64) -> Vec<Cluster> {
        let (curvature, rows) = (-0.001_498_962_29 * self.q_over_pt, vacuum().pad_rows());
        let point = |step: i32| {
            let (path, [x, y, z]) = (f64::from(step) * 0.01, self.start);
            let phi = self.phi + curvature * path;
            let (dx, dy) = (phi.sin() - self.phi.sin(), self.phi.cos() - phi.cos());
            [x + dx / curvature, y + dy / curvature, z + self.slope * path]
        };
        let mut clusters = vec![];
        let is_inside = |&step: &i32| {
            point(step)[0].hypot(point(step)[1]) < 255.0 && point(step)[2].abs() < 249.0
        };
        for step in (0..150_000).take_while(is_inside) {
            let [x, y, z] = point(step);
            let wedge = (y.atan2(x).rem_euclid(2.0 * PI) / (PI / 9.0)).floor();
            let (sin, cos) = ((wedge + 0.5) * PI / 9.0).sin_cos();
            let [a, b] =
                [step, step + 1].map(|step| (point(step)[0] * cos + point(step)[1] * sin) as f32);
            let (y, sector) = ((y * cos - x * sin) as f32, wedge as u16 + 18 * u16::from(z < 0.0));
            let row =
                rows.iter().position(|row| (a < row.x) != (b < row.x) && y.abs() < row.half_width);
            let z = (z + z.signum() * offset) as f32;
            clusters.extend(row.map(|row| Cluster { sector, row: row as u16, y, z }));
        }
        clusters
    }
}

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
    }
}

#[test]
fn the_pads_of_the_preset() {
    let rows = Geometry::alice_run3().pad_rows();
    let pads: f32 =
        rows.iter().map(|row| (2.0 * row.half_width / row.pad_width + 1.0).round()).sum();
    assert_eq!((rows.len(), pads), (152, 14_560.0));
}
