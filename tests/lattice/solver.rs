//! The Krylov solvers. Residuals are those of `quarks.rs`.

use std::cell::Cell;
use std::f64::consts::{PI, TAU};
use std::ops::ControlFlow;

use hepcl::lattice::SiteOrder::Lexicographic;
use hepcl::lattice::{
    Boundary, Chain, Dirac, GaugeField, Method, Partition, Quark, Real, Report, Solver,
    SpinorField, Storage,
};
use hepcl::{Context, Error, Result};

use crate::common::{assert_fails, device_contexts, devices, open, restrict, threads};
use crate::hopping::{download, random_numbers, upload};
use crate::links::Links;
use crate::partitions::own_field;
use crate::quarks::{EXTENTS, MEMBER, VOLUME, distance, gamma, quark, shape};
use crate::spinors::{C, wilson};

const QUARK: Quark = Quark { kappa: 0.12, csw: 1.5, cf: 1.0, time: Boundary::Antiperiodic };

pub fn solver<T: Real>(
    context: &Context,
    links: &Links,
    quark: Quark,
    method: Method,
) -> Solver<'static, T> {
    let field = links.field::<T>(context, Storage::Full, [0; 4]).unwrap();
    Solver::new(&Dirac::new(&field, quark).unwrap(), method).unwrap()
}

/// The solutions start as NaN, which must not matter.
pub fn solve(context: &Context, solver: &mut Solver<f64>, b: &[C]) -> (Result<Report>, Vec<C>) {
    let mut x = upload(context, shape(), &vec![f64::NAN.into(); b.len()]);
    let sources = upload(context, shape(), b);
    let report = solver.solve(&sources, &mut x, 1e-10);
    assert!(
        bytemuck::cast_slice::<_, u64>(&download(context, &sources))
            == bytemuck::cast_slice::<_, u64>(b)
    );
    (report, download(context, &x))
}

#[track_caller]
pub fn assert_true(report: &Report, residuals: &[f64], tolerance: f64, rounding: f64) {
    for (reported, residual) in report.residuals.iter().zip(residuals) {
        assert!(
            *residual <= tolerance && (reported - residual).abs() <= rounding,
            "{reported:e} is reported for {residual:e}"
        );
    }
}

pub fn points() -> Vec<C> {
    (0..12 * MEMBER).map(|index| f64::from(index % MEMBER == index / MEMBER).into()).collect()
}

/// Eight updates are few enough to give nearly the same links on every device.
pub fn smooth_links(context: &Context) -> Links {
    let cold = GaugeField::<f64>::unit(context, shape().lattice(), Storage::Full).unwrap();
    let mut chain = Chain::new(&cold, 6.0, 1).unwrap();
    chain.update(8).unwrap();
    Links::of(&chain.links().unwrap())
}

/// <https://github.com/lattice/quda/issues/64>, <https://github.com/lattice/quda/issues/583>
#[test]
#[ignore = "exhaustive; scripts/portability runs it"]
fn exhaustive_each_method_and_precision_reports_the_true_residual() {
    let (light, b) = (quark(0.132, 1.99), points());
    for context in device_contexts() {
        let links = smooth_links(context);
        for method in [Method::BiCgStab, Method::Cg] {
            let [half, double] = [16, 64].map(|bits| {
                let mut solver =
                    solver(context, &links, light, method).with_inner_bits(bits).unwrap();
                let (report, x) = solve(context, &mut solver, &b);
                let report = report.unwrap();
                assert_true(&report, &links.residuals(light, &b, &x), 1e-10, 1e-15);
                report.iterations.iter().sum::<usize>()
            });
            assert!(2 * half <= 3 * double, "{method:?} takes {half} iterations against {double}");
        }
    }
}

#[test]
fn without_doubles_it_reaches_what_f32_can_and_says_so() {
    // The same programs as the smallest limits take in `tests/portability.rs`.
    let (links, shape) = (Links::random([4, 2, 2, 2], 1), wilson([4, 2, 2, 2]));
    let b = points()[..shape.numbers()].to_vec();
    let narrow = Vec::from_iter(b.iter().map(|z| hepcl::lattice::Complex::from(z.re as f32)));
    for device in devices() {
        let context = open(device, |options| {
            restrict(options);
            options.imitates_gpu = true;
        });
        let mut solver = solver::<f32>(&context, &links, QUARK, Method::Auto);
        let sources = SpinorField::from_host(&context, shape, &narrow, Lexicographic).unwrap();
        let mut x = sources.try_clone().unwrap();
        let residuals = |x: &SpinorField<f32>| {
            let x = x.export(Lexicographic).unwrap().into_iter();
            links.residuals(QUARK, &b, &Vec::from_iter(x.map(|z| C::new(z.re.into(), z.im.into()))))
        };
        let report = solver.solve(&sources, &mut x, 1e-6).unwrap();
        assert_true(&report, &residuals(&x), 1e-6, 2.4e-7);

        let failure = solver.solve(&sources, &mut x, 1e-12).unwrap_err();
        assert!(failure.to_string().contains("what f32 can reach"), "{failure}");
        assert!(
            matches!(failure, Error::NotConverged { residual: ..5e-7, iterations: ..100, .. }),
            "{failure}"
        );
        assert!(residuals(&x).iter().all(|&residual| residual < 5e-7));
        assert_fails(solver.with_inner_bits(64), "at most 32");
    }
}

/// <https://github.com/lattice/quda/issues/74>, <https://github.com/lattice/quda/issues/116>
#[test]
fn a_solve_depends_on_its_sources_alone_and_scales_with_them() {
    let (links, b) = (Links::random(EXTENTS, 2), random_numbers(shape(), 2));
    let scaled = |numbers: &[C], factor: f64| Vec::from_iter(numbers.iter().map(|z| z * factor));
    for context in device_contexts() {
        for method in [Method::BiCgStab, Method::Cg] {
            let mut solver = solver(context, &links, QUARK, method);
            let (report, x) = solve(context, &mut solver, &b);
            solve(context, &mut solver, &points()).0.unwrap();
            for factor in [0, -100, 100, -700].map(|power| 2f64.powi(power)) {
                let (again, y) = solve(context, &mut solver, &scaled(&b, factor));
                assert!(&again.unwrap() == report.as_ref().unwrap() && y == scaled(&x, factor));
            }
        }
    }
}

/// <https://github.com/lattice/quda/issues/400>
#[test]
fn sources_may_be_zero_or_lie_on_one_parity() {
    let (links, mut b) = (Links::random(EXTENTS, 3), random_numbers(shape(), 3));
    for (index, number) in b.iter_mut().enumerate() {
        let parity = links.coordinates(index / 12 % VOLUME).iter().sum::<usize>() % 2;
        *number *= f64::from(![parity, 2].contains(&(index / MEMBER)));
    }
    for context in device_contexts() {
        let mut solver = solver(context, &links, QUARK, Method::Auto);
        let mut x = upload(context, shape(), &random_numbers(shape(), 4));
        let sources = upload(context, shape(), &b);
        let report = solver.improve(&sources, &mut x, 1e-10).unwrap();
        let found = download(context, &x);
        assert_true(&report, &links.residuals(QUARK, &b, &found), 1e-10, 1e-15);
        assert!(report.iterations[2] == 0 && found[2 * MEMBER..][..MEMBER] == [C::ZERO; MEMBER]);
        assert_eq!(solver.improve(&sources, &mut x, 1e-9).unwrap().iterations, [0; 12]);

        let (report, x) = solve(context, &mut solver, &vec![C::ZERO; b.len()]);
        assert_eq!(report.unwrap(), Report { iterations: vec![0; 12], residuals: vec![0.0; 12] });
        assert!(x.iter().all(|number| *number == C::ZERO));
    }
}

/// <https://github.com/lattice/quda/issues/72>, <https://github.com/etmc/tmLQCD/issues/441>
#[test]
fn unit_links_give_the_free_propagator() {
    for context in device_contexts() {
        let field = GaugeField::<f64>::unit(context, shape().lattice(), Storage::TwoRows).unwrap();
        let links = Links::of(&field);
        for (time, twist) in [(Boundary::Periodic, 0.0), (Boundary::Antiperiodic, PI)] {
            let dirac = Dirac::new(&field, Quark { time, ..QUARK }).unwrap();
            let mut solver = Solver::new(&dirac, Method::BiCgStab).unwrap();
            let (report, x) = solve(context, &mut solver, &points());
            assert!(report.unwrap().iterations.iter().all(|&iterations| iterations < 100));

            // M = a + i Σ γ s, for the first source.
            let mut expected = vec![C::ZERO; MEMBER];
            for n in (0..VOLUME).map(|number| links.coordinates(number)) {
                let p =
                    [0, 1, 2, 3].map(|mu| (TAU * n[mu] as f64 + f64::from(mu == 3) * twist) / 4.0);
                let a = 1.0 - 2.0 * QUARK.kappa * p.map(f64::cos).iter().sum::<f64>();
                let s = p.map(|p| 2.0 * QUARK.kappa * p.sin());
                let squared = a * a + s.iter().map(|s| s * s).sum::<f64>();
                for (index, sum) in expected.iter_mut().step_by(3).enumerate() {
                    let (at, spin) = (links.coordinates(index / 4), index % 4);
                    let turned: C = (0..4).map(|mu| gamma(mu)[spin][0] * s[mu]).sum();
                    let wave = C::cis((0..4).map(|mu| p[mu] * at[mu] as f64).sum());
                    *sum += wave * (a * f64::from(spin == 0) - C::I * turned)
                        / (squared * VOLUME as f64);
                }
            }
            assert!(distance(&x[..MEMBER], &expected) < 1e-8);
        }
        assert_eq!(field.polyakov_loop().unwrap(), C::ONE);
    }
}

/// <https://github.com/etmc/tmLQCD/issues/356>
#[test]
fn later_changes_to_the_links_do_not_reach_a_solver() {
    let (links, b) = (Links::random(EXTENTS, 5), points());
    for context in device_contexts() {
        let mut field = links.field::<f64>(context, Storage::Full, [0; 4]).unwrap();
        let mut old = Solver::new(&Dirac::new(&field, QUARK).unwrap(), Method::Auto).unwrap();
        field
            .write_box(shape().lattice().interior(), &Links::random(EXTENTS, 6).numbers())
            .unwrap();
        let mut fresh = solver(context, &links, QUARK, Method::Auto);
        assert!(solve(context, &mut old, &b).1 == solve(context, &mut fresh, &b).1);
    }
}

#[test]
fn failure_is_an_error_with_the_residual_and_keeps_what_was_reached() {
    let (links, b) = (Links::random(EXTENTS, 7), points());
    for context in device_contexts() {
        let mut limited = solver(context, &links, QUARK, Method::Auto).with_most_iterations(3);
        let (report, x) = solve(context, &mut limited, &b);
        let worst = links.residuals(QUARK, &b, &x).into_iter().fold(0.0, f64::max);
        let Err(Error::NotConverged { residual, iterations: 3, .. }) = report else {
            panic!("{report:?}")
        };
        assert!((residual - worst).abs() < 1e-15 && worst < 0.1);

        let mut seen = vec![];
        let mut watched = solver(context, &links, QUARK, Method::Auto).with_watch(|progress| {
            seen.push(progress.share);
            if progress.residual < 1e-5 {
                ControlFlow::Break(())
            } else {
                ControlFlow::Continue(())
            }
        });
        let (report, x) = solve(context, &mut watched, &b);
        drop(watched);
        assert!(matches!(report, Err(Error::Cancelled)) && seen.len() > 1 && seen.is_sorted());
        assert!(links.residuals(QUARK, &b, &x).iter().all(|own| (1e-10..2e-5).contains(own)));
    }
}

/// Free quarks without mass have zero modes.
#[test]
#[ignore = "exhaustive; scripts/portability runs it"]
fn exhaustive_a_singular_operator_ends_in_an_error() {
    let b = points();
    for context in device_contexts() {
        let unit = GaugeField::<f64>::unit(context, shape().lattice(), Storage::Full).unwrap();
        let massless = Quark { kappa: 0.125, time: Boundary::Periodic, ..QUARK };
        let mut singular = solver(context, &Links::of(&unit), massless, Method::BiCgStab);
        let (report, x) = solve(context, &mut singular, &b);
        assert!(
            matches!(report, Err(Error::NotConverged { residual: 1e-3..=1.0, .. })),
            "{report:?}"
        );
        assert!(x.iter().all(|number| number.is_finite()));
    }
}

#[test]
fn what_it_cannot_take_is_named() {
    let (context, links) = (&device_contexts()[0], Links::random(EXTENTS, 8));
    let open = Quark { time: Boundary::Open, ..QUARK };
    let mut solver = solver(context, &links, open, Method::Auto);
    assert_fails(
        solve(context, &mut solver, &points()).0,
        "source 0 is not zero on an open boundary",
    );
    assert_fails(solver.propagator([0, 0, 0, 3], 1e-10), "its time must be from 1 to 2");
    assert_fails(solver.propagator([4, 0, 0, 1], 1e-10), "outside 4x4x4x4");
    assert_fails(solver.propagator([0, 0, 0, 1], 0.0), "the tolerance is 0");
    let mut b = vec![C::ZERO; 12 * MEMBER];
    b[5 * MEMBER + MEMBER / 2].im = f64::NAN;
    assert_fails(solve(context, &mut solver, &b).0, "source 5 has numbers that are not finite");
}

#[test]
fn a_batch_that_does_not_fit_is_split() {
    let (links, seven) = (Links::random(EXTENTS, 9), shape().with_batch(7).unwrap());
    let b = random_numbers(seven, 9);
    for device in devices() {
        // It holds the caller's fields, the operator, and five members of the batch, which
        // therefore goes as four and three.
        let context = open(device, |options| options.limits.memory_bytes = 2200 << 10);
        let (is_cancelled, mut seen) = (Cell::new(true), vec![]);
        let mut solver = solver(&context, &links, QUARK, Method::Auto).with_watch(|progress| {
            seen.push((progress.iterations, progress.share));
            if is_cancelled.get() { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
        });
        let sources = SpinorField::from_host(&context, seven, &b, Lexicographic).unwrap();
        let mut x = sources.try_clone().unwrap();
        assert_fails(solver.solve(&sources, &mut x, 1e-10), "cancelled");
        assert!(x.export(Lexicographic).unwrap()[4 * MEMBER..].iter().all(|z| *z == C::ZERO));

        is_cancelled.set(false);
        let report = solver.improve(&sources, &mut x, 1e-10).unwrap();
        drop(solver);
        let residuals = links.residuals(QUARK, &b, &x.export(Lexicographic).unwrap());
        assert_true(&report, &residuals, 1e-10, 1e-15);
        assert!(seen.windows(2).any(|pair| pair[1].0 < pair[0].0 && pair[1].1 > pair[0].1));
    }
}

/// Far past the critical kappa, the spectrum surrounds zero.
#[test]
#[ignore = "exhaustive; scripts/portability runs it"]
fn exhaustive_where_bicgstab_fails_the_default_goes_on_with_cg() {
    let (beyond, mut b) = (quark(0.24, 1.5), points());
    b[MEMBER..].fill(C::ZERO);
    for context in device_contexts() {
        let links = smooth_links(context);
        let (report, x) = solve(context, &mut solver(context, &links, beyond, Method::Auto), &b);
        assert_true(&report.unwrap(), &links.residuals(beyond, &b, &x), 1e-10, 1e-13);
        let mut alone =
            solver(context, &links, beyond, Method::BiCgStab).with_inner_bits(16).unwrap();
        assert_fails(solve(context, &mut alone, &b).0, "it has stopped falling");
    }
}

#[test]
fn ranks_get_the_answers_of_one() {
    let links = Links::random(EXTENTS, 10);
    let (site, folder) = ([3, 0, 1, 2], tempfile::tempdir().unwrap());
    for context in device_contexts() {
        for stored in [links.with_last_slice(-1.0), links.with_last_slice(0.0)] {
            let (whole, report) = solver::<f64>(context, &stored, QUARK, Method::Auto)
                .propagator(site, 1e-12)
                .unwrap();
            whole.write(folder.path().join("whole.npy")).unwrap();
            let expected = whole.mesons().unwrap();
            threads::run(4, |team| {
                let partition = Partition::new(team, shape().lattice(), Some([2, 1, 1, 2]))
                    .unwrap()
                    .with_border(1);
                let mut own = own_field(&stored, &partition, context);
                partition.fill_borders(&mut own).unwrap();
                let dirac = partition.dirac::<f64>(&own, QUARK).unwrap();
                let (part, own) =
                    Solver::new(&dirac, Method::Auto).unwrap().propagator(site, 1e-12).unwrap();
                assert!(
                    own.iterations.iter().zip(&report.iterations).all(|(a, b)| a.abs_diff(*b) <= 2)
                );
                let found = part.mesons().unwrap();
                assert!(found.rho.iter().zip(&expected.rho).all(|(a, b)| (a - b).abs() < 1e-10));
                part.write(folder.path().join("parts.npy")).unwrap();

                let is_cancelled = hepcl::team::Team::own_rank(team) == 2;
                let mut solver = Solver::new(&dirac, Method::Auto).unwrap().with_watch(|_| {
                    if is_cancelled { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
                });
                assert!(matches!(solver.propagator(site, 1e-12), Err(Error::Cancelled)));
            });
            let [whole, parts] = ["whole.npy", "parts.npy"].map(|name| {
                let file = hepcl::lattice::VectorFile::open(folder.path().join(name)).unwrap();
                let vectors = file.load::<f64>(&crate::common::contexts()[0]).unwrap();
                Vec::from_iter(
                    vectors.iter().flat_map(|vector| vector.export(Lexicographic).unwrap()),
                )
            });
            assert!(whole.len() == 12 * MEMBER && distance(&parts, &whole) < 1e-11);
        }
    }
}
