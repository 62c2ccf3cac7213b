//! The multigrid solver. Residuals are those of `quarks.rs`.

use std::cell::Cell;
use std::ops::ControlFlow;

use hepcl::lattice::SiteOrder::Lexicographic;
use hepcl::lattice::{
    Boundary, Chain, Coarsening, Complex, Dirac, GaugeField, Lattice, Method, Partition, Quark,
    Solver, SpinorField, Storage,
};
use hepcl::{Context, Error};

use crate::common::{assert_fails, device_contexts, devices, open, restrict, threads};
use crate::hopping::{download, random_numbers, upload};
use crate::links::Links;
use crate::partitions::own_field;
use crate::quarks::{EXTENTS, MEMBER, quark};
use crate::solver::{assert_true, points, smooth_links, solve, solver};
use crate::spinors::{C, wilson};

fn thermalised(context: &Context, extents: [usize; 4], beta: f64) -> Links {
    let lattice = Lattice::new(extents).unwrap();
    let cold = GaugeField::<f64>::unit(context, lattice, Storage::Full).unwrap();
    let mut chain = Chain::new(&cold, beta, 1).unwrap();
    chain.update(60).unwrap();
    Links::of(&chain.links().unwrap())
}

/// The most iterations among twelve random sources, whose residuals are checked.
fn iterations(context: &Context, links: &Links, quark: Quark, solver: &mut Solver<f64>) -> usize {
    let shape = wilson(links.extents).with_batch(12).unwrap();
    let b = random_numbers(shape, 1);
    let (sources, mut x) = (upload(context, shape, &b), upload(context, shape, &b));
    let report = solver.solve(&sources, &mut x, 1e-10).unwrap();
    assert_true(&report, &links.residuals(quark, &b, &download(context, &x)), 1e-10, 1e-14);
    report.iterations.into_iter().max().unwrap()
}

#[test]
fn it_keeps_the_promises_of_the_other_solvers() {
    let (light, lighter, mut b) = (quark(0.132, 1.769), quark(0.134, 1.769), points());
    b[MEMBER..2 * MEMBER].fill(C::ZERO);
    for context in device_contexts() {
        let (links, is_cancelled) = (smooth_links(context), Cell::new(true));
        let mut first = solver(context, &links, light, Method::Multigrid).with_watch(|_| {
            if is_cancelled.get() { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
        });
        let (report, x) = solve(context, &mut first, &b);
        assert!(matches!(report, Err(Error::Cancelled)) && x.iter().all(|z| *z == C::ZERO));

        is_cancelled.set(false);
        let (report, x) = solve(context, &mut first, &b);
        let report = report.unwrap();
        assert_true(&report, &links.residuals(light, &b, &x), 1e-10, 1e-15);
        assert!(
            report.iterations[1] == 0 && report.iterations.iter().all(|&own| own <= 15),
            "{report:?}"
        );
        let scaled = |numbers: &[C]| Vec::from_iter(numbers.iter().map(|z| z * 2f64.powi(-100)));
        let (again, y) = solve(context, &mut first, &scaled(&b));
        assert!(again.unwrap() == report && y == scaled(&x));

        let second = solver::<f64>(context, &links, lighter, Method::Multigrid);
        let (report, x) = solve(context, &mut second.with_null_vectors_of(&first).unwrap(), &b);
        let report = report.unwrap();
        assert_true(&report, &links.residuals(lighter, &b, &x), 1e-10, 1e-15);
        assert!(report.iterations.iter().all(|&own| own <= 16), "{report:?}");
    }
}

#[test]
fn what_it_cannot_take_is_named_before_any_work() {
    let (links, heavy) = (Links::random(EXTENTS, 1), quark(0.12, 1.5));
    for device in devices() {
        let context = open(device, |options| options.limits.memory_bytes = 2000 << 10);
        let new = || solver::<f64>(&context, &links, heavy, Method::Multigrid);
        for (block, vectors, message) in [
            ([4, 2, 2, 2], 8, "4 sites along x make 1 of 4"),
            ([2, 2, 3, 2], 8, "does not divide the 4 along z"),
            ([2, 0, 2, 2], 8, "does not divide the 4 along y"),
            ([2; 4], 7, "an even number of vectors up to 32, not 7"),
            ([1; 4], 8, "in a block of 6 rows"),
        ] {
            assert_fails(new().with_levels(&[Coarsening { block, vectors }]), message);
        }
        assert_fails(new().with_levels(&[]), "needs a coarse level");
        assert_fails(new().set_up(), "out of memory: multigrid needs 2 MiB");
        assert_fails(Solver::with_null_vectors_of(new(), &new()), "call `set_up`");
    }
}

/// <https://github.com/lattice/quda/issues/450>, <https://github.com/etmc/tmLQCD/issues/362>
#[test]
#[ignore = "exhaustive; scripts/portability runs it"]
fn exhaustive_iterations_hardly_grow_as_the_mass_falls_with_odd_blocks() {
    for context in device_contexts() {
        let links = thermalised(context, [6, 6, 6, 12], 6.0);
        let two = [Coarsening { block: [3; 4], vectors: 24 }];
        let three = [two[0], Coarsening { block: [1, 1, 1, 2], vectors: 12 }];
        for levels in [&two[..], &three] {
            let [heavy, light] = [0.132, 0.1345].map(|kappa| {
                let quark = quark(kappa, 1.769);
                let solver = solver(context, &links, quark, Method::Multigrid);
                iterations(context, &links, quark, &mut solver.with_levels(levels).unwrap())
            });
            assert!(light <= 24 && 2 * light <= 3 * heavy, "{heavy} and {light} with {levels:?}");
        }
    }
}

#[test]
#[ignore = "exhaustive; scripts/portability runs it"]
fn exhaustive_ranks_get_the_answers_of_one_on_three_levels_with_each_boundary() {
    let levels = [([2, 2, 2, 1], 8), ([1, 1, 1, 2], 4)];
    let levels = levels.map(|(block, vectors)| Coarsening { block, vectors });
    let (light, site) = (quark(0.13, 1.769), [3, 0, 1, 2]);
    for context in device_contexts() {
        let links = thermalised(context, [8, 4, 4, 8], 6.0);
        let propagator = |dirac: &Dirac<f64>| {
            let solver = Solver::new(dirac, Method::Multigrid).unwrap().with_levels(&levels);
            let (own, report) = solver.unwrap().propagator(site, 1e-12).unwrap();
            (own.mesons().unwrap().rho, report.iterations.into_iter().max().unwrap())
        };
        for stored in [links.with_last_slice(-1.0), links.with_last_slice(0.0)] {
            let field = stored.field::<f64>(context, Storage::Full, [0; 4]).unwrap();
            let (expected, most) = propagator(&Dirac::new(&field, light).unwrap());
            assert!(most <= 36, "{most} iterations");
            threads::run(4, |team| {
                let partition = Partition::new(team, field.lattice(), Some([2, 1, 1, 2]));
                let partition = partition.unwrap().with_border(1);
                let mut own = own_field(&stored, &partition, context);
                partition.fill_borders(&mut own).unwrap();
                let (found, iterations) = propagator(&partition.dirac(&own, light).unwrap());
                assert!(iterations.abs_diff(most) <= 1, "{iterations} against {most}");
                assert!(found.iter().zip(&expected).all(|(a, b)| (a - b).abs() < 1e-10));
            });
        }
    }
}

#[test]
#[ignore = "exhaustive; scripts/portability runs it"]
fn exhaustive_without_doubles_it_reaches_what_f32_can() {
    let light = Quark { time: Boundary::Periodic, ..quark(0.125, 1.769) };
    let (links, shape) = (smooth_links(&device_contexts()[0]), wilson(EXTENTS));
    let b = &points()[..MEMBER];
    let narrow = Vec::from_iter(b.iter().map(|z| Complex::from(z.re as f32)));
    for device in devices() {
        let context = open(device, restrict);
        let sources = SpinorField::from_host(&context, shape, &narrow, Lexicographic).unwrap();
        let mut x = sources.try_clone().unwrap();
        let mut solver = solver::<f32>(&context, &links, light, Method::Multigrid);
        let report = solver.solve(&sources, &mut x, 1e-6).unwrap();
        let x = x.export(Lexicographic).unwrap().into_iter();
        let x = Vec::from_iter(x.map(|z| C::new(z.re.into(), z.im.into())));
        assert_true(&report, &links.residuals(light, b, &x), 1e-6, 2.4e-7);
        assert!(report.iterations[0] <= 10, "{report:?}");
    }
}

#[test]
#[ignore = "exhaustive; scripts/portability runs it"]
fn exhaustive_the_default_takes_multigrid_for_light_quarks_alone() {
    for context in device_contexts() {
        let links = thermalised(context, [8; 4], 5.7);
        let count = |kappa, method| {
            let quark = quark(kappa, 1.769);
            iterations(context, &links, quark, &mut solver(context, &links, quark, method))
        };
        assert_eq!(count(0.135, Method::Auto), count(0.135, Method::BiCgStab));
        assert!(3 * count(0.141, Method::Auto) < count(0.141, Method::BiCgStab));
        // The null vectors of so heavy a quark vanish.
        assert!(count(1e-3, Method::Multigrid) <= 3);
    }
}
