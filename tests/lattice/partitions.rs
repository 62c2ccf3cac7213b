//! Lattices that are cut among ranks, here threads. `tests/cli/mpi.rs` has real ones.

use std::ops::ControlFlow;

use hepcl::Error;
use hepcl::lattice::gauge::file::{Format, GaugeFile, ReadOptions};
use hepcl::lattice::{Action, FlowPlan, GaugeField, Lattice, Order, Partition, Storage};
use hepcl::team::{Team, agree};

use crate::common::{assert_fails, contexts, device_contexts, threads};
use crate::files::{ddalphaamg, stored, writable, written};
use crate::flow::distance;
use crate::links::{Links, assert_close};

pub const EXTENTS: [usize; 4] = [4, 6, 4, 8];
pub const GRIDS: [[usize; 4]; 4] = [[1, 1, 1, 4], [2, 3, 1, 1], [1, 1, 2, 1], [2, 2, 2, 2]];

pub fn partition(team: &dyn Team, grid: [usize; 4]) -> Partition<'_> {
    Partition::new(team, Lattice::new(EXTENTS).unwrap(), Some(grid)).unwrap()
}

pub fn part(links: &Links, partition: &Partition) -> Links {
    Links { extents: partition.sites().size, sites: partition.cut(&links.sites).unwrap() }
}

pub fn own_field(
    links: &Links,
    partition: &Partition,
    context: &hepcl::Context,
) -> GaugeField<f64> {
    let border = partition.lattice().unwrap().interior().origin;
    part(links, partition).field(context, Storage::Full, border).unwrap()
}

#[test]
fn borders_with_their_corners_and_the_observables() {
    let links = Links::random(EXTENTS, 1);
    for (context, grid) in contexts().iter().flat_map(|context| GRIDS.map(|grid| (context, grid))) {
        threads::run(grid.iter().product(), |team| {
            let partition = partition(team, grid).with_border(1);
            let mut field = own_field(&links, &partition, context);
            assert_fails(partition.plaquette(&field), "call fill_borders");
            partition.fill_borders(&mut field).unwrap();

            let border = field.lattice().interior().origin;
            let wrapped = links.field::<f64>(&contexts()[0], Storage::Full, border).unwrap();
            let mut sites = field.lattice().whole();
            sites.origin = partition.sites().origin;
            assert!(
                field.read_box(field.lattice().whole()).unwrap()
                    == wrapped.read_box(sites).unwrap()
            );

            let (plaquette, line) =
                (partition.plaquette(&field).unwrap(), partition.polyakov_loop(&field).unwrap());
            let trace = partition.link_summary(&field).unwrap().trace;
            assert_close(
                [plaquette.spatial, plaquette.temporal, trace, line.re, line.im],
                links.observables(),
                1e-15,
            );
        });
    }
}

#[test]
fn flow_smearing_and_the_clover() {
    let links = Links::random(EXTENTS, 2);
    for context in device_contexts() {
        let mut whole = links.field::<f64>(context, Storage::Full, [0; 4]).unwrap();
        whole.flow(Action::Symanzik, 0.1, 2).and_then(|()| whole.stout(0.1, 1)).unwrap();
        let (expected, clover) = (Links::of(&whole), whole.clover().unwrap());
        for grid in GRIDS.into_iter().chain([[1; 4]]) {
            threads::run(grid.iter().product(), |team| {
                let partition = partition(team, grid);
                let mut field = own_field(&links, &partition, context);
                partition.fill_borders(&mut field).unwrap();
                partition.flow(&mut field, Action::Symanzik, 0.1, 2).unwrap();
                partition.stout(&mut field, 0.1, 1).unwrap();
                assert_eq!(distance(&field, &part(&expected, &partition)), 0.0);
                // Two rows travel, and the third is rebuilt to the same bits.
                let (all, mut exchanged) = (field.lattice().whole(), field.try_clone().unwrap());
                partition.fill_borders(&mut exchanged).unwrap();
                assert!(field.read_box(all).unwrap() == exchanged.read_box(all).unwrap());
                let found = partition.clover(&field).unwrap();
                assert_close(
                    [found.energy, found.slice_charges[5]],
                    [clover.energy, clover.slice_charges[5]],
                    1e-14,
                );
            });
        }
    }
}

#[test]
fn boundaries_and_adaptive_steps_on_any_grid() {
    let plan =
        FlowPlan { time: Some(0.15), step: 0.15, tolerance: Some(1e-3), ..Default::default() };
    let go_on = |_: &_| ControlFlow::Continue(());
    for (factor, action) in [(0.0, Action::Wilson), (-1.0, Action::Symanzik)] {
        let (links, context) =
            (Links::random(EXTENTS, 5).with_last_slice(factor), &device_contexts()[0]);
        let plan = FlowPlan { action: Some(action), ..plan };
        let mut whole = links.field::<f64>(context, Storage::Full, [0; 4]).unwrap();
        let (history, expected) = (whole.measure_flow(&plan, go_on).unwrap(), Links::of(&whole));
        assert!(history.steps.len() > 2);
        for grid in [[1, 1, 1, 4], [2, 1, 1, 2]] {
            threads::run(grid.iter().product(), |team| {
                let partition = partition(team, grid);
                let mut field = own_field(&links, &partition, context);
                partition.fill_borders(&mut field).unwrap();
                let found = partition.measure_flow(&mut field, &plan, go_on).unwrap();
                assert_eq!(distance(&field, &part(&expected, &partition)), 0.0);
                for (a, b) in found.steps.iter().zip(&history.steps) {
                    let [a, b] =
                        [a, b].map(|step| [step.t, step.plaquette, step.energy, step.charge]);
                    assert_close(a, b, 1e-13);
                }
            });
        }
    }
}

#[test]
fn each_rank_reads_its_part_and_rank_0_writes_all() {
    let links = Links::random(EXTENTS, 3);
    let files = writable().map(|format| (format, written::<f64>(&links, format)));
    for (format, bytes) in files.chain([(Format::DdAlphaAmg, ddalphaamg(&links))]) {
        let (file, copy) = (stored(&bytes), stored(&[]));
        let whole = Links::of(&GaugeField::read(&contexts()[0], &file).unwrap());
        for grid in GRIDS {
            threads::run(grid.iter().product(), |team| {
                let cut = |lattice| Partition::new(team, lattice, Some(grid));
                let (loaded, partition) = GaugeFile::open(&file, None)
                    .unwrap()
                    .load_part::<f64>(&contexts()[0], &ReadOptions::default(), cut)
                    .unwrap();
                assert_eq!(
                    (loaded.format, distance(&loaded.field, &part(&whole, &partition))),
                    (format, 0.0)
                );
                partition.write(&loaded.field, &copy, Format::OpenQcd).unwrap();
            });
            assert_eq!(
                distance(&GaugeField::<f64>::read(&contexts()[0], &copy).unwrap(), &whole),
                0.0
            );
        }
    }
}

#[test]
fn a_driver_that_fails_on_one_rank_is_unusable_on_all() {
    threads::run(3, |team| {
        let failure = Error::Unusable { device: "GPU".into(), cause: "it is wrong".into() };
        let error = agree(team, if team.own_rank() == 1 { Err(failure) } else { Ok(()) });
        assert!(matches!(error, Err(Error::Unusable { .. })));
        assert_fails(error, "rank 1: GPU cannot be used: it is wrong");
    });
}

#[test]
fn an_error_on_one_rank_reaches_all() {
    let (links, grid) = (Links::random(EXTENTS, 4), [1, 1, 1, 4]);
    let open = links.scaled(|at, mu| f64::from(mu < 3 || at[3] != 5));
    let mut bytes = written::<f64>(&links, Format::Nersc);
    *bytes.last_mut().unwrap() ^= 1;
    let damaged = stored(&bytes);
    threads::run(4, |team| {
        let (context, partition) = (&device_contexts()[0], partition(team, grid));
        let mut field = own_field(&open, &partition, context);
        partition.fill_borders(&mut field).unwrap();
        assert_fails(
            partition.flow(&mut field, Action::Wilson, 0.1, 1),
            "rank 2: the t link at [0, 0, 0, 5] is zero",
        );
        assert_fails(partition.write(&field, "/no/such/folder", Format::Nersc), "rank 0: /no/such");
        if team.own_rank() == 2 {
            field.import(&part(&links, &partition).numbers(), Order::Lexicographic).unwrap();
        }
        assert_fails(partition.plaquette(&field), "rank 2: the links have changed");
        let whole = links.field::<f64>(context, Storage::Full, [0; 4]).unwrap();
        assert_fails(partition.link_summary(&whole), "not a part");

        let file = GaugeFile::open(&damaged, None).unwrap();
        assert_fails(
            file.load_part::<f64>(context, &ReadOptions::default(), |_| Ok(partition)),
            "checksum mismatch",
        );
        let own = Lattice::new([4, 4, 4, 4 + 4 * team.own_rank()]).unwrap();
        assert_fails(Partition::new(team, own, None), "ranks 0 and 1 differ");
    });
}
