//! The Wilson hopping term.

use std::f64::consts::{PI, TAU};

use hepcl::Context;
use hepcl::lattice::SiteOrder::Lexicographic;
use hepcl::lattice::gauge::file::Format;
use hepcl::lattice::{
    Boundary, Fixed16, GaugeField, Hopping, Parity, Precision, Shape, SpinorField, Storage,
};

use crate::common::{assert_fails, contexts, device_contexts, python, reference, threads};
use crate::files::{stored, written};
use crate::links::Links;
use crate::partitions::{EXTENTS, own_field, partition};
use crate::spinors::{C, wilson};

pub fn upload<P: Precision>(context: &Context, shape: Shape, numbers: &[C]) -> SpinorField<P> {
    let mut field = SpinorField::zeros(context, shape).unwrap();
    field
        .copy_from(&SpinorField::from_host(context, shape, numbers, Lexicographic).unwrap())
        .unwrap();
    field
}

pub fn download<P: Precision>(context: &Context, field: &SpinorField<P>) -> Vec<C> {
    let mut wide = SpinorField::<f64>::zeros(context, field.shape()).unwrap();
    wide.copy_from(field).and_then(|()| wide.export(Lexicographic)).unwrap()
}

fn hopped<P: Precision>(
    context: &Context,
    mut hopping: Hopping<P>,
    shape: Shape,
    numbers: &[C],
) -> Vec<C> {
    let mut output = SpinorField::zeros(context, shape).unwrap();
    hopping.apply(&upload(context, shape, numbers), &mut output).unwrap();
    download(context, &output)
}

pub fn random_numbers(shape: Shape, seed: u64) -> Vec<C> {
    SpinorField::<f64>::random(&device_contexts()[0], shape, seed)
        .unwrap()
        .export(Lexicographic)
        .unwrap()
}

pub fn dot(a: &[C], b: &[C]) -> C {
    a.iter().zip(b).map(|(a, b)| a.conj() * b).sum()
}

fn shape() -> Shape {
    wilson(EXTENTS).with_batch(2).unwrap()
}

/// H = Σ 2 cos p - 2i γ sin p, in any basis.
#[test]
fn plane_waves_on_unit_links() {
    let (sites, colours) = (Links::random(EXTENTS, 1), random_numbers(shape(), 1));
    for context in device_contexts() {
        let links = GaugeField::<f64>::unit(context, shape().lattice(), Storage::Full).unwrap();
        for (in_time, twist) in [(Boundary::Periodic, 0.0), (Boundary::Antiperiodic, PI)] {
            let momentum = [TAU / 4.0, TAU / 6.0, 0.0, (TAU + twist) / 8.0];
            let phase = |site| {
                sites.coordinates(site).iter().zip(momentum).map(|(&x, p)| x as f64 * p).sum()
            };
            let wave = Vec::from_iter(
                (0..shape().numbers()).map(|index| colours[index % 12] * C::cis(phase(index / 12))),
            );
            let found =
                hopped(context, Hopping::<f64>::new(&links, in_time).unwrap(), shape(), &wave);
            let cosines: f64 = momentum.iter().map(|p| 2.0 * p.cos()).sum();
            let squared_sines: f64 = momentum.iter().map(|p| 4.0 * p.sin().powi(2)).sum();
            let [mean, squared] =
                [&wave, &found].map(|left| dot(left, &found).re / dot(&wave, &wave).re);
            assert!(
                (mean - cosines).abs() < 1e-12
                    && (squared - cosines * cosines - squared_sines).abs() < 1e-11
            );
        }
    }
}

#[test]
fn gamma5_makes_it_hermitian() {
    let gamma5 = |numbers: Vec<C>| {
        Vec::from_iter(
            numbers.into_iter().enumerate().map(|(index, z)| if index % 12 < 6 { z } else { -z }),
        )
    };
    let [a, b] = [1, 2].map(|seed| random_numbers(shape(), seed));
    for context in device_contexts() {
        let links = Links::random(EXTENTS, 2).field::<f64>(context, Storage::Full, [0; 4]).unwrap();
        let apply = |numbers| {
            gamma5(hopped(
                context,
                Hopping::<f64>::new(&links, Boundary::Antiperiodic).unwrap(),
                shape(),
                numbers,
            ))
        };
        assert!(
            (dot(&a, &apply(&b)) - dot(&apply(&a), &b)).norm() < 1e-10
                && dot(&a, &apply(&b)).norm() > 10.0
        );
    }
}

#[test]
#[ignore = "needs HEPCL_REFERENCE_DATA"]
fn every_precision_agrees_with_numpy() {
    const SCRIPT: &str = "import sys, numpy as np, dirac_reference as d
from pathlib import Path
u = d.read(Path(sys.argv[1])).links
psi = np.moveaxis(np.fromfile(sys.argv[2], complex).reshape(-1, *u.shape[1:5], 4, 3), 0, -1)
np.moveaxis(d.Dirac(u, 0.1).hop(psi), -1, 0).tofile(sys.argv[2])";
    let (links, numbers) = (Links::random(EXTENTS, 3), random_numbers(shape(), 3));
    let files =
        [stored(&written::<f64>(&links, Format::Nersc)), stored(bytemuck::cast_slice(&numbers))];
    let mut python = python();
    python
        .env("PYTHONPATH", reference("tools"))
        .args(["-c", SCRIPT])
        .args(files.iter().map(AsRef::<std::path::Path>::as_ref));
    assert!(python.status().unwrap().success());
    let expected: Vec<C> = bytemuck::pod_collect_to_vec(&std::fs::read(&files[1]).unwrap());

    fn error<P: Precision>(
        context: &Context,
        links: &GaugeField<f64>,
        numbers: &[C],
        expected: &[C],
    ) -> f64 {
        let found = hopped(
            context,
            Hopping::<P>::new(links, Boundary::Antiperiodic).unwrap(),
            shape(),
            numbers,
        );
        let differences = Vec::from_iter(found.iter().zip(expected).map(|(a, b)| a - b));
        (dot(&differences, &differences).re / dot(expected, expected).re).sqrt()
    }
    for context in device_contexts() {
        let links = links.field(context, Storage::Full, [0; 4]).unwrap();
        let errors = [error::<f64>, error::<f32>, error::<Fixed16>]
            .map(|error| error(context, &links, &numbers, &expected));
        println!("{errors:?}");
        assert!(errors[0] < 1e-15 && errors[1] < 3e-7 && errors[2] < 1e-4);
    }
}

#[test]
fn ranks_get_their_part_of_the_whole() {
    let (links, numbers) = (Links::random(EXTENTS, 4), random_numbers(shape(), 4));
    for context in device_contexts() {
        let whole = links.field::<f64>(context, Storage::Full, [0; 4]).unwrap();
        let expected = hopped(
            context,
            Hopping::<f64>::new(&whole, Boundary::Antiperiodic).unwrap(),
            shape(),
            &numbers,
        );
        for grid in [[2, 3, 1, 1], [1, 1, 2, 4]] {
            threads::run(grid.iter().product(), |team| {
                let partition = partition(team, grid).with_border(1);
                let cut = |all: &[C]| {
                    Vec::from_iter(
                        all.chunks(all.len() / 2).flat_map(|member| partition.cut(member).unwrap()),
                    )
                };
                let (mut own, shape) = (
                    own_field(&links, &partition, context),
                    partition.shape(4, 3).unwrap().with_batch(2).unwrap(),
                );
                partition.fill_borders(&mut own).unwrap();
                let found = hopped(
                    context,
                    partition.hopping::<f64>(&own, Boundary::Antiperiodic).unwrap(),
                    shape,
                    &cut(&numbers),
                );
                assert!(found.iter().zip(cut(&expected)).all(|(a, b)| (a - b).norm() < 1e-14));
                let (norms, first) = (
                    partition.norm(&upload::<f64>(context, shape, &found)).unwrap(),
                    &expected[..expected.len() / 2],
                );
                assert!((norms[0] / dot(first, first).re.sqrt() - 1.0).abs() < 1e-13);

                // One rank's mistake leaves none waiting.
                let mut hopping = partition.hopping::<f64>(&own, Boundary::Periodic).unwrap();
                let input = upload(context, shape, &found);
                let shape = shape
                    .with_batch(if hepcl::team::Team::own_rank(team) == 1 { 1 } else { 2 })
                    .unwrap();
                assert_fails(
                    hopping.apply(&input, &mut SpinorField::zeros(context, shape).unwrap()),
                    "rank 1: ",
                );
            });
        }
    }
}

#[test]
fn what_it_cannot_take_is_named() {
    let (context, links) = (&device_contexts()[0], Links::random(EXTENTS, 5));
    let new = |context, links: &Links, in_time| {
        Hopping::<f64>::new(&links.field::<f64>(context, Storage::Full, [0; 4]).unwrap(), in_time)
    };
    assert_fails(new(context, &Links::random([4, 3, 2, 2], 1), Boundary::Periodic), "even extents");
    assert_fails(
        new(context, &links.with_last_slice(0.0), Boundary::Periodic),
        "cannot be periodic",
    );
    assert_fails(new(context, &links.scaled(|_, _| 1.1), Boundary::Periodic), "from SU(3)");
    assert_fails(new(&contexts()[0], &links, Boundary::Periodic), "need an OpenCL device");

    let mut hopping = new(context, &links, Boundary::Periodic).unwrap();
    let field = |shape| SpinorField::zeros(context, shape).unwrap();
    let even = shape().with_parity(Parity::Even).unwrap();
    assert_fails(hopping.apply(&field(even), &mut field(even)), "cannot make");
    assert_fails(hopping.apply(&field(wilson([2; 4])), &mut field(even)), "not 2x2x2x2");
}
