//! The tracking data, and what must not change the tracks.

use hepcl::registry::{Class, Defines, Grid, Kernel, Profile, Source, Value};
use hepcl::runtime::Arg;
use hepcl::tracking::{Cluster, Clusters, NO_HIT, Snapshot, Stage, Track, Tracks, kernels};
use proptest::prelude::*;
use rand::seq::SliceRandom;

use crate::common::{all_contexts, device_contexts, open, random, seeded};
use crate::{event, simulate, tracker};

fn assert_sorted_into_grids(data: &Snapshot, clusters: &[Cluster], offset: u32) {
    let mut ids = data.ids.clone();
    ids.sort_unstable();
    assert_eq!(ids, Vec::from_iter(offset..offset + clusters.len() as u32));
    for (index, row) in data.rows.iter().enumerate() {
        let starts = &data.cells[row.first_cell as usize..][..=(row.columns * row.lines) as usize];
        assert_eq!(
            [starts[0], starts[starts.len() - 1]],
            [row.first_hit, row.first_hit + row.hits]
        );
        for (cell, hits) in starts.windows(2).enumerate() {
            for hit in hits[0] as usize..hits[1] as usize {
                let Cluster { sector, row: pad_row, y, z } =
                    clusters[(data.ids[hit] - offset) as usize];
                assert_eq!(
                    (usize::from(sector * 152 + pad_row), [y, z]),
                    (index, data.positions[hit])
                );
                let column = (y * row.columns_per_cm + row.columns as f32 / 2.0)
                    .clamp(0.0, row.columns as f32);
                let line = (z - row.least_z) * row.lines_per_cm;
                assert!((column - (cell as u32 % row.columns) as f32 - 0.5).abs() < 0.51);
                assert!((line - (cell as u32 / row.columns) as f32 - 0.5).abs() < 0.51);
            }
        }
    }
}

proptest! {
    #![proptest_config(seeded(12))]

    #[test]
    fn every_cluster_is_in_its_cell(
        points in prop::collection::vec((17..19u16, 149..152u16, prop_oneof![30 => -43.0..43f32, 1 => -60.0..60f32], -1.0..1f32), 0..3000),
        length in prop::sample::select(vec![0.0, 3.0, 250.0, 60_000.0]),
        offset in 0..1u32 << 31,
    ) {
        let clusters: Vec<_> = points.iter().map(|&(sector, row, y, z)| Cluster { sector, row, y, z: z * length }).collect();
        for context in all_contexts().iter().filter(|context| !context.is_host()) {
            let mut tracker = tracker(context);
            tracker.load(Clusters::from(&clusters).with_id_offset(offset)).unwrap();
            assert_sorted_into_grids(&tracker.data().snapshot().unwrap(), &clusters, offset);
        }
    }
}

#[test]
fn each_stage_can_be_read_back() {
    let event = event(1000, 1);
    for context in device_contexts() {
        let mut tracker = tracker(context);
        tracker.load(&event.clusters).unwrap();
        let mut run = |stage| tracker.run(stage).and_then(|()| tracker.data().snapshot()).unwrap();
        let stages = crate::tracker(context).stages();
        let [linked, cleaned, _, followed] = [0, 1, 2, 3].map(|index| run(stages[index]));
        assert_eq!(stages[3], Stage::Follow);

        let links = |data: &Snapshot| {
            Vec::from_iter((0..).zip(data.up_links.clone()).filter(|link| link.1 != NO_HIT))
        };
        let mut returned = links(&linked);
        returned.retain(|&(hit, up)| linked.down_links[up as usize] == hit);
        assert!(returned.len() < links(&linked).len() && returned == links(&cleaned));
        assert_eq!(
            returned.len(),
            cleaned.down_links.iter().filter(|&&link| link != NO_HIT).count()
        );
        let truth = |hit: u32| event.truth[cleaned.ids[hit as usize] as usize];
        assert!(
            returned.iter().filter(|link| truth(link.0) == truth(link.1)).count() * 100
                > returned.len() * 97
        );

        assert!(cleaned.weights.iter().all(|&weight| weight == 0));
        assert!(
            followed.weights.iter().filter(|&&weight| weight > 0).count() * 10
                > event.clusters.len() * 8
        );
    }
}

/// All that is known of the tracks of one event, with their clusters by value.
fn described(tracks: &Tracks, event: u32, clusters: &[Cluster]) -> Vec<String> {
    let describe = |track: &Track| {
        let own: Vec<_> = tracks.clusters(track).iter().map(|&id| clusters[id as usize]).collect();
        format!("{:?}", (track.sector, track.parameters, track.covariance, track.chi2, own))
    };
    tracks.iter().filter(|track| track.event == event).map(describe).collect()
}

#[test]
fn any_order_and_any_run_give_the_same_tracks() {
    let mut clusters = event(5000, 2).clusters;
    // Equal clusters must not let the order in either.
    clusters.extend_from_within(..20_000);
    for context in device_contexts() {
        let mut tracker = tracker(context);
        let first = tracker.find(&clusters).unwrap();
        let expected = described(&first, 0, &clusters);
        assert!(first.len() > 4000 && first == tracker.find(&clusters).unwrap());
        clusters.shuffle(&mut random(1));
        assert!(described(&tracker.find(&clusters).unwrap(), 0, &clusters) == expected);
    }
}

#[test]
fn parameters_change_no_track() {
    let clusters = event(1000, 3).clusters;
    for context in device_contexts() {
        let (context, mut overrides) = (context.fork(), Profile::new());
        let mut tracker = tracker(&context);
        let expected = tracker.find(&clusters).unwrap();
        for kernel in ["seed", "probe", "follow", "select", "fit", "join", "loops", "report"] {
            overrides =
                overrides.with(&format!("track_{kernel}"), "spread_threads", Value::Integer(3000));
        }
        context.set_overrides(overrides).unwrap();
        assert!(tracker.find(&clusters).unwrap() == expected);
    }
}

#[test]
fn a_kernel_of_ones_own_gets_every_item_after_a_spread_launch() {
    const TEXT: &str = "
        KERNEL void list_ids(DATA_ARGUMENTS, global uint *ids) {
            OPEN_DATA(data);
            if (own_item(data) < data->counts.hits) {
                ids[own_item(data)] = hit_id(data, own_item(data));
            }
        }";
    static LIST_IDS: Kernel =
        Kernel::new("list_ids", &[kernels::DATA, Source { name: "list_ids.cl", text: TEXT }]);
    let clusters = event(20, 1).clusters;
    for context in device_contexts() {
        let context = context.fork();
        context.set_overrides(Profile::new().with("track_report", "spread_threads", 3000)).unwrap();
        let mut tracker = tracker(&context);
        tracker.find(Clusters::from(&clusters).with_id_offset(7)).unwrap();

        let program = context.program(&LIST_IDS, &Class::default(), Defines::new()).unwrap();
        let mut ids = context.zeros::<u32>(clusters.len()).unwrap();
        let args = [&tracker.data_mut().arguments()[..], &[Arg::output(&mut ids)]].concat();
        // SAFETY: there is an id for each hit.
        unsafe { program.launch(Grid::Items(clusters.len()), &args) }.unwrap();
        assert_eq!(ids.to_vec().unwrap(), tracker.data().snapshot().unwrap().ids);
    }
}

#[test]
fn a_batch_gives_each_event_its_own_tracks() {
    let frame = simulate(80, 4, |s| s.collisions = 3).clusters;
    let events = [vec![], event(300, 1).clusters, vec![], frame, event(3, 2).clusters, vec![]];
    let (all, sizes) = (events.concat(), events.each_ref().map(Vec::len));
    for context in device_contexts() {
        let mut tracker = tracker(context);
        let buffer = context.upload(&[&all[..5], &all].concat()).unwrap();
        let batch =
            tracker.find(Clusters::from(buffer.view(5..).unwrap()).in_events(&sizes)).unwrap();
        assert!(batch.len() > 400);
        for (index, clusters) in (0..).zip(&events) {
            let alone = tracker.find(clusters).unwrap();
            assert!(
                described(&batch, index, &all) == described(&alone, 0, clusters),
                "event {index}"
            );
        }
        let shifted =
            tracker.find(Clusters::from(&all).in_events(&sizes).with_id_offset(7)).unwrap();
        assert_eq!(shifted.clusters(&shifted[9])[0], batch.clusters(&batch[9])[0] + 7);
    }
}

#[test]
fn a_frame_takes_under_100_bytes_a_cluster() {
    let clusters = simulate(3000, 1, |s| s.collisions = 4).clusters;
    for device in crate::common::devices() {
        let context =
            open(device, |options| options.limits.memory_bytes = 70 * clusters.len() as u64);
        let mut tracker = tracker(&context);
        assert!(tracker.find(&clusters).unwrap().len() > 9000);
        crate::common::assert_fails(tracker.find(&clusters.repeat(3)), "out of memory");
        drop(tracker);
        assert!(crate::tracker(&context).find(&clusters[..300_000]).unwrap().len() > 2000);
    }
}
