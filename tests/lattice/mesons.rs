//! Meson correlators against published ones, and the masses that they give.

use hepcl::lattice::{
    Boundary, Channel, Correlators, Dirac, GaugeField, Method, Propagator, Quark, Solver, Spectrum,
    SpinorField, Storage,
};
use rand::RngExt;
use rand_distr::StandardNormal;

use crate::common::{assert_fails, device_contexts, devices, open, python, random, reference};
use crate::files::stored;
use crate::hopping::upload;
use crate::links::Links;
use crate::quarks::{EXTENTS, MEMBER, quark, shape};
use crate::spinors::C;

#[track_caller]
fn assert_near(found: &[f64], expected: &[f64], tolerance: f64) {
    let is_near = found.iter().zip(expected).all(|(a, b)| (a - b).abs() <= tolerance * b.abs());
    assert!(is_near && found.len() == expected.len(), "{found:?} should be {expected:?}");
}

/// From milc_qcd's `clover_invert2/test/su3_clov.clov.2.corrfile.sample-out`, whose axial has the other sign.
#[test]
#[ignore = "needs HEPCL_REFERENCE_DATA"]
fn those_of_milc() {
    const COULOMB_GAUGE: &str = "import sys, numpy as np, dirac_reference as d
from pathlib import Path
np.moveaxis(d.fix_gauge(d.read(Path(sys.argv[1])).links, 3), 0, 4).tofile(sys.argv[2])";
    let (file, mut python) = (stored(&[]), python());
    python.env("PYTHONPATH", reference("tools")).args(["-c", COULOMB_GAUGE]);
    python.arg(reference("gauge/ildg_milc_4x4x4x4.lime")).arg(file.path());
    assert!(python.status().unwrap().success());
    let sites = bytemuck::pod_collect_to_vec(&std::fs::read(&file).unwrap());
    let links = Links { extents: EXTENTS, sites };
    let gaussian = |index: usize| {
        let [space @ .., t] = links.coordinates(index % MEMBER / 12);
        let squared: usize = space.iter().map(|&x| x.min(4 - x).pow(2)).sum();
        C::from(f64::from(t == 0 && index % 12 == index / MEMBER) * (squared as f64 / -2.25).exp())
    };
    for context in device_contexts() {
        let field = links.field::<f64>(context, Storage::Full, [0; 4]).unwrap();
        let dirac =
            Dirac::new(&field, Quark { time: Boundary::Periodic, ..quark(0.1, 1.2) }).unwrap();
        let sources = upload(context, shape(), &Vec::from_iter((0..12 * MEMBER).map(gaussian)));
        let mut solutions = SpinorField::<f64>::zeros(context, shape()).unwrap();
        Solver::new(&dirac, Method::Auto).unwrap().solve(&sources, &mut solutions, 1e-10).unwrap();
        let found = Propagator::new(solutions).unwrap().mesons().unwrap();
        assert_near(&found.pion, &[282.1280, 17.83301, 3.974405, 16.84038], 3e-5);
        assert_near(&found.rho, &[267.8359, 16.26791, 3.620223, 15.37598], 3e-5);
        assert_near(&found.scalar, &[257.9199, 2.702611, 2.826722, 2.770272], 3e-5);
        assert_near(&found.axial, &[260.0486, 2.745931, 2.831499, 2.773783], 3e-5);
    }
}

/// Computed with openQCD 2.0's operator, at kappa = 0.12 and csw = 1.5.
#[test]
#[ignore = "needs HEPCL_REFERENCE_DATA"]
fn those_of_openqcd() {
    #[rustfmt::skip]
    let cases = [
        ("open", 1.0, [0.0, 1.3506982280723e-01, 9.8440593597535e-01, 1.6654094592769e+01, 9.8574293489917e-01,
            1.2088376935119e-01, 1.7716129408647e-02, 3.3682790922510e-03, 6.6749025881001e-04, 0.0]),
        ("open", 1.1, [0.0, 1.2291991170562e-01, 9.8353483440003e-01, 1.6655117156839e+01, 9.8569443828745e-01,
            1.2086273301474e-01, 1.7707540313224e-02, 3.3576871502017e-03, 5.9601778466943e-04, 0.0]),
        ("periodic", 1.0, [1.6033202601553e-02, 1.1125213322081e-01, 9.3219771827623e-01, 1.6297112536857e+01,
            8.9032482978575e-01, 1.0653486908421e-01, 1.4783574786993e-02, 2.5565650637751e-03,
            1.0511755383437e-03, 3.0568500344739e-03]),
    ];
    for context in device_contexts() {
        for (name, cf, pion) in &cases {
            let path = reference(&format!("gauge/generated_openqcd_{name}_4x6x8x10"));
            let links = GaugeField::<f64>::read(context, path).unwrap();
            let dirac = Dirac::<f64>::new(&links, Quark { cf: *cf, ..quark(0.12, 1.5) }).unwrap();
            let mut solver = Solver::new(&dirac, Method::Auto).unwrap();
            let (propagator, _) = solver.propagator([0, 0, 0, 3], 1e-13).unwrap();
            assert_near(&propagator.mesons().unwrap().pion, pion, 3e-11);
        }
    }
}

#[test]
fn a_propagator_past_the_largest_allocation_is_kept_in_parts() {
    let (links, folder) = (Links::random(EXTENTS, 1), tempfile::tempdir().unwrap());
    for device in devices() {
        let [whole, parts] = [u64::MAX, 400 << 10].map(|bytes| {
            let context = open(device, |options| options.limits.allocation_bytes = bytes);
            let field = links.field::<f64>(&context, Storage::Full, [0; 4]).unwrap();
            let dirac = Dirac::<f64>::new(&field, quark(0.12, 1.5)).unwrap();
            let solved = Solver::new(&dirac, Method::Auto).unwrap().propagator([0; 4], 1e-12);
            let (propagator, path) = (solved.unwrap().0, folder.path().join("s.npy"));
            propagator.write(&path).unwrap();
            let bytes = std::fs::read(path).unwrap();
            let x: Vec<C> = bytemuck::pod_collect_to_vec(&bytes[bytes.len() - 16 * 12 * MEMBER..]);
            let residuals = links.residuals(quark(0.12, 1.5), &crate::solver::points(), &x);
            assert!(residuals.iter().all(|&residual| residual <= 1e-12));
            propagator.mesons().unwrap()
        });
        Channel::ALL.into_iter().for_each(|own| assert_near(&parts[own], &whole[own], 1e-8));
    }
}

/// The series 1 + (1 − M) + (1 − M)² + ... has the accuracy of each slice's own size.
#[test]
fn slices_far_below_the_tolerance_are_right_or_missing() {
    let (links, b) = (Links::random(EXTENTS, 2), crate::solver::points());
    for context in device_contexts() {
        let field = links.field::<f64>(context, Storage::Full, [0; 4]).unwrap();
        let pion = |kappa| {
            let dirac = Dirac::<f64>::new(&field, quark(kappa, 1.5)).unwrap();
            let solved = Solver::new(&dirac, Method::Auto).unwrap().propagator([0; 4], 1e-10);
            let (propagator, report) = solved.unwrap();
            assert!(report.residuals.iter().all(|&residual| residual <= 1e-10));
            let (file, pion) = (stored(&[]), propagator.mesons().unwrap().pion);
            propagator.write(file.path()).unwrap();
            let bytes = std::fs::read(file.path()).unwrap();
            let x: Vec<C> = bytemuck::pod_collect_to_vec(&bytes[bytes.len() - 16 * MEMBER..]);
            assert!(x.chunks(MEMBER / 4).zip(&pion).all(|(x, c)| x[0].is_nan() == c.is_nan()));
            pion
        };
        let series = (0..4).fold(b.clone(), |x, _| {
            let applied = links.apply(quark(1e-6, 1.5), &x);
            x.iter().zip(applied).zip(&b).map(|((x, applied), b)| x - applied + b).collect()
        });
        let mut expected = [0.0; 4];
        let slices = series.chunks(MEMBER / 4).enumerate();
        slices.for_each(|(t, x)| expected[t % 4] += x.iter().map(C::norm_sqr).sum::<f64>());
        assert!(expected[2] < 1e-21);
        assert_near(&pion(1e-6), &expected, 1e-5);

        let beyond = pion(1e-30);
        assert!(beyond[2].is_nan() && (beyond[0] - 12.0).abs() < 1e-9, "{beyond:?}");
    }
}

fn correlators(value: impl FnMut(usize) -> f64) -> Correlators {
    let pion = Vec::from_iter((0..24).map(value));
    let scalar = vec![1.0; pion.len()];
    Correlators { rho: pion.clone(), axial: pion.iter().map(|c| -c).collect(), scalar, pion }
}

#[test]
fn one_state_has_its_mass_at_every_distance() {
    let round = correlators(|t| (0.3 * ((t + 24 - 5) as f64 % 24.0 - 12.0)).cosh());
    let [forward, backward] =
        [23.0, 0.0].map(|end| correlators(|t| (0.3 * (t as f64 - end).abs()).sinh()));
    for (own, source, boundary, distances) in [
        (&round, 5, Boundary::Antiperiodic, 12),
        (&forward, 1, Boundary::Open, 21),
        (&backward, 20, Boundary::Open, 19),
    ] {
        let spectrum = Spectrum::new([own], source, boundary).unwrap();
        for channel in [Channel::Pion, Channel::Axial] {
            let masses =
                spectrum.effective_masses(channel).into_iter().map(|mass| mass.unwrap().value);
            assert_near(&Vec::from_iter(masses), &vec![0.3; distances], 1e-12);
        }
        assert_near(&[spectrum.plateau(Channel::Pion).unwrap().value], &[0.3], 1e-12);
        assert_eq!(spectrum.mass(Channel::Scalar, spectrum.window()), None);
        assert_eq!(spectrum.mass(Channel::Pion, 0..distances + 1), None);
    }
    let cut = correlators(|t| if (10..=14).contains(&t) { f64::NAN } else { 1.0 });
    assert_eq!(Spectrum::new([&cut], 0, Boundary::Periodic).unwrap().window(), 6..9);
    assert_fails(Spectrum::new([&round], 24, Boundary::Open), "no time slice 24");
}

#[test]
fn an_excited_state_that_raises_the_mass_leaves_no_plateau() {
    for (share, is_raised) in [(0.1, true), (0.01, true), (1e-4, false)] {
        let state = |mass: f64, t: usize| (mass * (t as f64 - 12.0)).cosh();
        let own = correlators(|t| state(0.3, t) + share * state(0.8, t));
        let spectrum = Spectrum::new([&own], 0, Boundary::Periodic).unwrap();
        let mass = spectrum.mass(Channel::Pion, spectrum.window()).unwrap().value;
        assert_eq!([mass > 0.303, spectrum.plateau(Channel::Pion).is_none()], [is_raised; 2]);
    }
}

#[test]
fn the_error_of_a_mass_is_its_scatter_between_ensembles() {
    let mut random = random(1);
    let pulls = (0..200).map(|_| {
        let chain = Vec::from_iter((0..50).map(|_| {
            let size = 1.0 + 0.2 * random.sample::<f64, _>(StandardNormal);
            let noise =
                |random: &mut _| 1.0 + 0.05 * RngExt::sample::<f64, _>(random, StandardNormal);
            correlators(|t| size * noise(&mut random) * (0.4 * (t as f64 - 12.0)).cosh())
        }));
        let spectrum = Spectrum::new(&chain, 0, Boundary::Periodic).unwrap();
        let mass = spectrum.mass(Channel::Pion, spectrum.window()).unwrap();
        ((mass.value - 0.4) / mass.error).powi(2)
    });
    assert_near(&[(pulls.sum::<f64>() / 200.0).sqrt()], &[1.0], 0.15);
}
