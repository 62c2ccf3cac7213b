//! The maps of the distortions and of the field, against exact paths.

use std::f32::consts::TAU;

use hepcl::tracking::{Cluster, DistortionMap, FieldMap, Geometry, Tracker};
use rand::seq::SliceRandom;

use crate::common::{assert_fails, device_contexts, random};
use crate::paths::{Helix, STEP, clusters_along, vacuum};

/// Up to 5 cm, like those of space charge.
fn shifts([r, phi, z]: [f32; 3]) -> [f32; 3] {
    let size = (1.0 - z.abs() / 250.0) * (1.0 + 0.2 * phi.sin()) * ((80.0 - r) / 50.0).exp();
    [4.0 * size, -1.5 * size / r, 1e-3 * z * size]
}

fn nodes(first: f32, step: f32, count: u8) -> impl Iterator<Item = f32> + Clone {
    (0..count).map(move |index| first + step * f32::from(index))
}

fn plane() -> impl Iterator<Item = [f32; 2]> {
    nodes(78.0, 3.0, 61).flat_map(|r| nodes(-250.0, 10.0, 51).map(move |z| [r, z]))
}

fn distortions(first_phi: f32, count: u8) -> Vec<[f32; 6]> {
    let point = |[r, z]: [f32; 2], phi| {
        let [dr, dphi, dz] = shifts([r, phi, z]);
        [r, phi, z, dr, dphi, dz]
    };
    plane()
        .flat_map(|place| nodes(first_phi, TAU / 36.0, count).map(move |phi| point(place, phi)))
        .collect()
}

fn distorted(helix: &Helix, offset: f64) -> Vec<Cluster> {
    let measured = |[x, y, z]: [f64; 3]| {
        let (r, phi) = (x.hypot(y), y.atan2(x));
        let [dr, dphi, dz] = shifts([r.max(70.0), phi, z].map(|own| own as f32)).map(f64::from);
        [(r + dr) * (phi + dphi).cos(), (r + dr) * (phi + dphi).sin(), z + dz]
    };
    clusters_along(helix.path().map(measured), offset)
}

#[test]
fn distortions_are_undone_for_each_track_at_its_own_time() {
    let mut points = distortions(0.0, 36);
    points.shuffle(&mut random(1));
    // The same with φ from -π to π, both included.
    let maps =
        [points, distortions(-TAU / 2.0, 37)].map(|points| DistortionMap::new(&points).unwrap());
    let helices = [
        Helix { start: [0.0; 3], phi: 0.1, slope: 0.6, q_over_pt: 1.0 },
        Helix { start: [0.0; 3], phi: 3.3, slope: -0.2, q_over_pt: -2.0 },
        // This one crosses the electrode.
        Helix { start: [0.0, 0.0, -50.0], phi: 2.0, slope: 0.35, q_over_pt: 0.8 },
    ];
    for (context, map) in device_contexts().iter().flat_map(|c| maps.each_ref().map(|map| (c, map)))
    {
        let mut tracker = Tracker::new(context, vacuum()).unwrap().with_distortions(map).unwrap();
        for offsets in [[0.0; 3], [700.0, 130.0, -300.0]] {
            let clusters = Vec::from_iter(
                helices.iter().zip(offsets).flat_map(|(own, at)| distorted(own, at)),
            );
            let tracks = tracker.find(&clusters).unwrap();
            assert_eq!(tracks.len(), 3);
            for (helix, offset) in helices.iter().zip(offsets) {
                let is_own = |track: &&hepcl::tracking::Track| {
                    (f64::from(track.parameters[3]) - helix.slope).abs() < 1e-3
                };
                let track = tracks.iter().find(is_own).unwrap();
                assert!(
                    (f64::from(track.parameters[4]) / helix.q_over_pt - 1.0).abs() < 2e-3,
                    "{track:?}"
                );
                assert!((f64::from(track.z_offset) - offset).abs() < 0.2, "{track:?}");
                assert!(track.closest_approach[0].abs() < 0.05 && track.chi2 < 1.0, "{track:?}");
            }
        }
        let plain =
            Tracker::new(context, vacuum()).unwrap().find(&distorted(&helices[0], 0.0)).unwrap();
        assert!((plain[0].pt() - 1.0).abs() > 0.03);
    }
}

/// A solenoid's, without divergence, which falls by 10% towards the ends.
fn field([r, z]: [f32; 2]) -> [f32; 2] {
    [5.0 * 0.1 * r * z / 62_500.0, 5.0 * (1.0 - 0.1 * (z * z - r * r / 2.0) / 62_500.0)]
}

fn field_points() -> Vec<[f32; 4]> {
    plane().map(|place @ [r, z]| [r, z, field(place)[0], field(place)[1]]).collect()
}

#[test]
fn the_fit_follows_the_field() {
    // The Lorentz force on a unit charge, in small steps. Each state is a place and a momentum.
    let next = |&([x, y, z], [px, py, pz]): &([f64; 3], [f64; 3])| {
        let (r, time) = (x.hypot(y), STEP / px.hypot(py));
        let [br, bz] =
            field([r as f32, z as f32]).map(|own| 2.997_924_58e-4 * f64::from(own) * time);
        let [bx, by] = [br * x / r, br * y / r];
        let momentum = [px + py * bz - pz * by, py + pz * bx - px * bz, pz + px * by - py * bx];
        Some(([x + px * time, y + py * time, z + pz * time], momentum))
    };
    let states = Vec::from_iter(
        std::iter::successors(Some(([1.0, 0.0, 0.0], [0.3, 0.1, 0.27])), next).take(30_000),
    );
    let map = FieldMap::new(&field_points()).unwrap();
    for (context, offset) in device_contexts().iter().flat_map(|c| [(c, 0.0), (c, 500.0)]) {
        let clusters = clusters_along(states.iter().map(|state| state.0), offset);
        let mut plain = Tracker::new(context, vacuum()).unwrap();
        assert!((plain.find(&clusters).unwrap()[0].pt() / 0.1f32.sqrt() - 1.0).abs() > 0.005);
        let track = plain.with_field_map(&map).unwrap().find(&clusters).unwrap()[0];
        for [_, z, _, slope, q_over_pt] in
            [track.parameters, track.outer().parameters].map(|own| own.map(f64::from))
        {
            let (_, [px, py, pz]) = states[states.partition_point(|state| state.0[2] < z - offset)];
            let pt = px.hypot(py);
            // A frame's offset comes from a helix in the nominal field, and is 2 cm off.
            let tolerance = if offset == 0.0 { 1e-3 } else { 2e-3 };
            assert!(
                (q_over_pt * pt - 1.0).abs() < tolerance && (slope - pz / pt).abs() < 3e-4,
                "{track:?}"
            );
        }
    }
}

#[test]
fn bad_maps_are_refused() {
    let changed = |change: fn(&mut Vec<[f32; 6]>)| {
        let mut points = distortions(0.0, 36);
        change(&mut points);
        DistortionMap::new(&points)
    };
    assert_fails(changed(|points| points.clear()), "not a grid");
    assert_fails(changed(|points| _ = points.pop()), "not a grid: it has 111995 points");
    assert_fails(changed(|points| points[1] = points[0]), "twice");
    assert_fails(changed(|points| points[7][3] = f32::NAN), "point 7");
    assert_fails(changed(|points| points.retain(|point| point[0] != 90.0)), "not evenly spaced");
    assert_fails(changed(|points| points.retain(|point| point[1] < 3.0)), "not one turn");
    assert_fails(
        changed(|points| points.iter_mut().for_each(|own| own[1] = own[1].to_degrees())),
        "radians",
    );
    assert_fails(changed(|points| points.iter_mut().for_each(|own| own[3] *= 30.0)), "too fast");

    assert_fails(
        changed(|points| points.iter_mut().for_each(|own| own[4] *= own[0])),
        "dphi reaches",
    );

    let tracker = |geometry| Tracker::new(&device_contexts()[0], geometry).unwrap();
    let half = changed(|points| points.retain(|point| point[2] >= 0.0)).unwrap();
    assert_fails(tracker(vacuum()).with_distortions(&half), "does not cover the chamber: its z");
    let field = FieldMap::new(&field_points()).unwrap();
    assert_fails(
        tracker(Geometry::star()).with_field_map(&field),
        "does not cover the chamber: its r",
    );
    let in_mm = field_points().into_iter().map(|[r, z, br, bz]| [10.0 * r, 10.0 * z, br, bz]);
    assert_fails(
        tracker(vacuum()).with_field_map(&FieldMap::new(&Vec::from_iter(in_mm)).unwrap()),
        "in cm",
    );
    let mirrored =
        field_points().into_iter().map(|[r, z, br, bz]| [r, z, br, bz.copysign(z + 1.0)]);
    assert_fails(
        tracker(vacuum()).with_field_map(&FieldMap::new(&Vec::from_iter(mirrored)).unwrap()),
        "bz is -",
    );
    for strength in [-5.0, 0.5, 0.0] {
        assert_fails(
            tracker(Geometry { field: strength, ..vacuum() }).with_field_map(&field),
            "the map's bz",
        );
    }
}
