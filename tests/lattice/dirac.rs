//! The Wilson-clover operator.

use hepcl::Context;
use hepcl::lattice::gauge::file::Format;
use hepcl::lattice::{
    Boundary, Dirac, Fixed16, GaugeField, Parity, Precision, Quark, Real, SpinorField, Storage,
};

use crate::common::{assert_fails, contexts, device_contexts, python, reference};
use crate::files::{stored, written};
use crate::hopping::{dot, download, random_numbers, upload};
use crate::links::Links;
use crate::quarks::{EXTENTS, distance, quark, shape};
use crate::spinors::{C, wilson};

fn applied<P: Precision>(
    context: &Context,
    links: &GaugeField<impl Real>,
    quark: Quark,
    psi: &[C],
) -> Vec<C> {
    let mut output = SpinorField::<P>::zeros(context, shape()).unwrap();
    let mut dirac = Dirac::new(links, quark).unwrap();
    dirac.apply(&upload(context, shape(), psi), &mut output).unwrap();
    download(context, &output)
}

fn field(context: &Context, links: &Links) -> GaugeField<f64> {
    links.field(context, Storage::Full, [0; 4]).unwrap()
}

/// <https://github.com/JeffersonLab/qphix/issues/44>, <https://github.com/lattice/quda/issues/585>
#[test]
fn every_boundary_however_the_links_hold_it() {
    use Boundary::{Antiperiodic, Open, Periodic};
    let (links, psi) = (Links::random(EXTENTS, 1), random_numbers(shape(), 1));
    for context in device_contexts() {
        for (last_links, asked, time) in [
            (1.0, Periodic, Periodic),
            (1.0, Antiperiodic, Antiperiodic),
            (-1.0, Antiperiodic, Antiperiodic),
            (-1.0, Periodic, Periodic),
            (0.0, Antiperiodic, Open),
            (1.0, Open, Open),
        ] {
            let own = Quark { cf: if time == Open { 1.3 } else { 1.0 }, ..quark(0.13, 1.7) };
            let stored = field(context, &links.with_last_slice(last_links));
            let found = applied::<f64>(context, &stored, Quark { time: asked, ..own }, &psi);
            let error = distance(&found, &links.apply(Quark { time, ..own }, &psi));
            assert!(error < 1e-15, "{error:e} for {asked} quarks and a factor of {last_links}");
        }
    }
}

#[test]
fn links_from_a_32_bit_file_are_taken_as_they_are() {
    let (mut links, psi) = (Links::random(EXTENTS, 2), random_numbers(shape(), 2));
    let numbers = bytemuck::cast_slice_mut::<_, f64>(&mut links.sites);
    numbers.iter_mut().for_each(|number| *number = (*number as f32).into());
    for context in device_contexts() {
        let found = applied::<f64>(context, &field(context, &links), quark(0.13, 1.7), &psi);
        assert!(distance(&found, &links.apply(quark(0.13, 1.7), &psi)) < 1e-15);
    }
}

#[test]
fn the_adjoint_is_the_adjoint() {
    let [a, b] = [3, 4].map(|seed| random_numbers(shape(), seed));
    let links = Links::random(EXTENTS, 3);
    for context in device_contexts() {
        let mut output = SpinorField::<f64>::zeros(context, shape()).unwrap();
        let mut dirac = Dirac::new(&field(context, &links), quark(0.13, 1.7)).unwrap();
        dirac.apply_adjoint(&upload(context, shape(), &a), &mut output).unwrap();
        let expected = dot(&a, &links.apply(quark(0.13, 1.7), &b));
        assert!((dot(&download(context, &output), &b) - expected).norm() < 1e-12 * expected.norm());
    }
}

/// <https://github.com/lattice/quda/issues/837>, <https://github.com/lattice/quda/issues/490>
#[test]
fn sixteen_bits_hold_clover_terms_of_any_size() {
    let (links, psi) = (Links::random(EXTENTS, 5), random_numbers(shape(), 5));
    for context in device_contexts() {
        for csw in [1e-6, 2.0, 1e7] {
            let own = Quark { time: Boundary::Open, ..quark(0.13, csw) };
            let [found, again] =
                [(); 2].map(|()| applied::<Fixed16>(context, &field(context, &links), own, &psi));
            let expected = links.apply(own, &psi);
            assert!(distance(&found, &expected) < 2e-4 && found == again, "at {csw}");
            assert!(found[..12 * 64].iter().all(|number| *number == C::ZERO));
            // Truncation would leave a mean error of half a step.
            let errors = found.iter().zip(&expected).map(|(a, b)| a - b);
            let (mean, size) = (errors.clone().sum::<C>().norm(), errors.map(C::norm).sum::<f64>());
            assert!(mean < 0.03 * size, "{mean} of {size}");
        }
    }
}

/// <https://github.com/CLQCD/PyQUDA/issues/7>
#[test]
#[ignore = "needs HEPCL_REFERENCE_DATA"]
fn it_agrees_with_numpy() {
    const SCRIPT: &str = "import sys, numpy as np, dirac_reference as d
from pathlib import Path
u = d.read(Path(sys.argv[1])).links
psi = np.moveaxis(np.fromfile(sys.argv[2], complex).reshape(-1, *u.shape[1:5], 4, 3), 0, -1)
np.array([np.moveaxis(d.Dirac(u, 0.13, csw).apply(psi), -1, 0) for csw in range(3)]).tofile(sys.argv[2])";
    let (links, psi) = (Links::random(EXTENTS, 6), random_numbers(shape(), 6));
    let files =
        [stored(&written::<f64>(&links, Format::Nersc)), stored(bytemuck::cast_slice(&psi))];
    let mut python = python();
    python.env("PYTHONPATH", reference("tools")).args(["-c", SCRIPT]);
    assert!(python.args(files.iter().map(|file| file.path())).status().unwrap().success());
    let all: Vec<C> = bytemuck::pod_collect_to_vec(&std::fs::read(&files[1]).unwrap());
    for context in device_contexts() {
        for (csw, expected) in [0.0, 1.0, 2.0].into_iter().zip(all.chunks(psi.len())) {
            let found = applied::<f64>(context, &field(context, &links), quark(0.13, csw), &psi);
            assert!(distance(&found, expected) < 1e-15, "at {csw}");
        }
    }
}

#[test]
fn what_it_cannot_take_is_named() {
    let (context, links) = (&device_contexts()[0], Links::random(EXTENTS, 7));
    let new = |quark| Dirac::<f64>::new(&field(context, &links), quark);
    assert_fails(new(quark(-0.25, 1.0)), "its kappa = 1 / (2 m + 8) is 0.133333333");
    for kappa in [0.0, 0.25, 7.5, f64::NAN, f64::INFINITY] {
        assert_fails(new(quark(kappa, 1.0)), "not between 0 and 0.25");
    }
    assert_fails(new(quark(0.1, f64::NAN)), "csw is NaN");
    assert_fails(new(Quark { cf: 1.1, ..quark(0.1, 1.0) }), "cf belongs to open boundaries");
    let cancelled = Quark { cf: -3.0, time: Boundary::Open, ..quark(0.125, 0.0) };
    assert_fails(new(cancelled), "singular at the site [0, 0, 0, 1]");
    assert_fails(Dirac::<f64>::new(&field(&contexts()[0], &links), quark(0.1, 1.0)), "OpenCL");

    let mut dirac = new(quark(0.1, 1.0)).unwrap();
    let zeros = |shape| SpinorField::zeros(context, shape).unwrap();
    let even = shape().with_parity(Parity::Even).unwrap();
    assert_fails(dirac.apply(&zeros(even), &mut zeros(shape())), "on all sites");
    assert_fails(dirac.apply_even_odd(&zeros(even), &mut zeros(shape())), "on the even sites");
    assert_fails(dirac.apply(&zeros(wilson(EXTENTS)), &mut zeros(shape())), "in a batch of 12");
}
