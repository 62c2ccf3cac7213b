//! The gradient flow, smearing and the clover.

use std::array::from_fn;

use hepcl::Context;
use hepcl::lattice::{Action, Boundary, GaugeField, Order, Real, Scales, Side, Storage};
use hepcl::registry::Profile;

use crate::common::{assert_fails, contexts, device_contexts, devices, open, python, reference};
use crate::files::stored;
use crate::links::{Links, assert_close, contexts_for, dagger, times};

const ACTIONS: [Action; 2] = [Action::Wilson, Action::Symanzik];

fn field<T: Real>(links: &Links, context: &Context) -> GaugeField<T> {
    links.field(context, Storage::Full, [0; 4]).unwrap()
}

fn flowed(links: &Links, context: &Context, action: Action, step: f64, steps: usize) -> Links {
    let mut field = field(links, context);
    field.flow(action, step, steps).unwrap();
    Links::of(&field)
}

pub fn distance<T: Real>(field: &GaugeField<T>, expected: &Links) -> f64 {
    let pairs =
        field.export(Order::Lexicographic).unwrap().into_iter().zip(expected.numbers::<T>());
    pairs.map(|(a, b)| (a - b).norm().as_()).max_by(f64::total_cmp).unwrap()
}

/// The rows of that many numbers under `heading`.
fn published<const N: usize>(heading: &str) -> Vec<[f64; N]> {
    let text = std::fs::read_to_string(reference("gauge/further-answers.md")).unwrap();
    let section = text.split("\n## ").find(|section| section.starts_with(heading)).unwrap();
    let row =
        |line: &str| Vec::from_iter(line.split('|').filter_map(|cell| cell.trim().parse().ok()));
    section.lines().filter_map(|line| row(line).try_into().ok()).collect()
}

fn read(context: &Context, name: &str) -> GaugeField<f64> {
    GaugeField::read(context, reference(&format!("gauge/{name}"))).unwrap()
}

/// Its table of Symanzik flow has steps that are halved here, so that test is beside the integrator.
#[test]
#[ignore = "needs HEPCL_REFERENCE_DATA"]
fn milcs_stout_smearing() {
    for context in device_contexts() {
        let mut instanton = read(context, "milc_old_instanton_4x4x4x4");
        assert_close([instanton.clover().unwrap().charge], [0.458697], 1e-6);
        for plaquette in [2.973028, 2.975931, 2.977070] {
            assert_close([3.0 * instanton.plaquette().unwrap().mean], [plaquette], 1e-6);
            instanton.stout(0.15, 1).unwrap();
        }
    }
}

#[test]
#[ignore = "needs HEPCL_REFERENCE_DATA"]
fn openqcds_wilson_flow() {
    let table = published("generated_openqcd");
    assert_eq!(table.len(), 6);
    for context in device_contexts() {
        let mut links = read(context, "generated_openqcd_periodic_4x6x8x10");
        for &[_, action, energy, charge] in &table {
            let (clover, plaquette) = (links.clover().unwrap(), links.plaquette().unwrap().mean);
            let found = [36.0 * 1920.0 * (1.0 - plaquette), 1920.0 * clover.energy, -clover.charge];
            assert_close(
                [found[0] / action, found[1] / energy, found[2] / charge],
                [1.0; 3],
                1e-11,
            );
            links.flow(Action::Wilson, 0.02, 10).unwrap();
        }
    }
}

#[test]
#[ignore = "needs HEPCL_REFERENCE_DATA"]
fn openqcds_flow_with_open_boundaries() {
    const NAME: &str = "generated_openqcd_open_4x6x8x10";
    let (totals, slices) = (published::<4>(NAME), published::<5>(NAME));
    assert_eq!((totals.len(), slices.len()), (4, 16));
    for context in device_contexts() {
        let (mut links, mut now) = (read(context, NAME), 0.0);
        for (column, &[t, _, energy, charge]) in totals.iter().enumerate() {
            links.flow(Action::Wilson, 0.02, ((t - now) / 0.02).round() as usize).unwrap();
            now = t;
            let found = links.clover().unwrap();
            assert_close([1536.0 * found.energy / energy, -found.charge / charge], [1.0; 2], 1e-11);
            for (energies, charges) in slices[..8].iter().zip(&slices[8..]) {
                let slice = energies[0] as usize;
                let own = [
                    192.0 * found.slice_energies[slice] / energies[1 + column],
                    -found.slice_charges[slice],
                ];
                assert_close(own, [1.0, charges[1 + column]], 1e-11);
            }
            assert_eq!([0, 9].map(|slice| found.slice_energies[slice]), [0.0; 2]);
        }
        assert_eq!(links.boundaries().unwrap().along[3], Boundary::Open);
    }
}

#[test]
fn an_antiperiodic_sign_is_kept_and_changes_nothing_else() {
    let links = Links::random([3, 2, 2, 5], 9);
    for (context, action) in device_contexts().iter().flat_map(|c| ACTIONS.map(|a| (c, a))) {
        let [mut plain, mut signed] =
            [&links, &links.with_last_slice(-1.0)].map(|own| field::<f64>(own, context));
        for own in [&mut plain, &mut signed] {
            own.flow(action, 0.09, 2).and_then(|()| own.stout(0.1, 1)).unwrap();
        }
        assert!(distance(&signed, &Links::of(&plain).with_last_slice(-1.0)) < 1e-14);
        let [a, b] = [plain, signed].map(|own| own.clover().unwrap());
        assert_close([a.energy, a.charge], [b.energy, b.charge], 1e-14);
    }
}

/// Prints the energy and the charge; then overwrites the file with three smoothed fields.
const SMOOTHER: &str = "
import sys, numpy as np, gauge_reference as g
u = np.moveaxis(np.load(sys.argv[1]), 4, 0)
c = g.clover_observables(u)
print(c['e_spatial'] + c['e_temporal'], c['charge'])
fields = [g.flow_step(u, 0.1), g.flow_step(u, 0.09, -1 / 12), g.stout_step(u, 0.9)]
np.array([np.moveaxis(field, 0, 4) for field in fields]).tofile(sys.argv[1])
";

#[test]
#[ignore = "needs HEPCL_REFERENCE_DATA"]
fn every_link_agrees_with_an_independent_program() {
    let tools = reference("tools");
    for extents in [[3, 5, 4, 6], [2, 1, 3, 1]] {
        let (links, file) = (Links::random(extents, 2), stored(&[]));
        field::<f64>(&links, &contexts()[0])
            .write(&file, hepcl::lattice::gauge::file::Format::Npy)
            .unwrap();
        let output = python()
            .args(["-c", SMOOTHER])
            .arg(file.path())
            .env("PYTHONPATH", &tools)
            .output()
            .unwrap();
        let text = String::from_utf8(output.stdout).unwrap();
        let clover = from_fn(|index| text.split_whitespace().nth(index).unwrap().parse().unwrap());
        let sites = bytemuck::pod_collect_to_vec(&std::fs::read(file.path()).unwrap());
        let expected: Vec<_> = sites
            .chunks(links.sites.len())
            .map(|sites| Links { extents, sites: sites.into() })
            .collect();
        agree::<f32>(&links, clover, &expected, 1e-5);
        agree::<f64>(&links, clover, &expected, 2e-14);
    }
}

fn agree<T: Real>(links: &Links, clover: [f64; 2], expected: &[Links], tolerance: f64) {
    for context in contexts_for::<T>().filter(|context| !context.is_host()) {
        let mut fields = [(); 3].map(|()| field::<T>(links, context));
        let found = fields[0].clover().unwrap();
        assert_close([found.energy, found.charge], clover, tolerance);
        fields[0].flow(Action::Wilson, 0.1, 1).unwrap();
        fields[1].flow(Action::Symanzik, 0.09, 1).unwrap();
        fields[2].stout(0.9, 1).unwrap();
        fields
            .iter()
            .zip(expected)
            .for_each(|(field, links)| assert_close([distance(field, links)], [0.0], tolerance));
    }
}

#[test]
fn gauge_covariance() {
    let (links, rotations) = (Links::random([4, 3, 2, 5], 1), Links::random([4, 3, 2, 5], 2));
    let rotated = |links: &Links| {
        let (at, u) = (|site: usize| rotations.sites[site][0], &links.sites);
        let site =
            |x: usize| from_fn(|mu| times(times(at(x), u[x][mu]), dagger(at(links.ahead(x, mu)))));
        Links { sites: (0..u.len()).map(site).collect(), ..*links }
    };
    for (context, action) in device_contexts().iter().flat_map(|c| ACTIONS.map(|a| (c, a))) {
        let (plain, mut other) =
            (flowed(&links, context, action, 0.05, 4), field::<f64>(&rotated(&links), context));
        other.flow(action, 0.05, 4).unwrap();
        assert!(
            distance(&other, &rotated(&plain)) < 1e-14 && distance(&other, &rotated(&links)) > 0.3
        );
        let [a, b] = [field::<f64>(&plain, context).clover().unwrap(), other.clover().unwrap()];
        assert_close([a.energy, a.charge], [b.energy, b.charge], 1e-14);
    }
}

#[test]
fn the_integrator_is_of_third_order() {
    let links = Links::random([3, 3, 3, 3], 3);
    for (context, action) in device_contexts().iter().flat_map(|c| ACTIONS.map(|a| (c, a))) {
        let exact = field::<f64>(&flowed(&links, context, action, 0.001, 200), context);
        let [coarse, fine] = [10, 20].map(|steps| {
            distance(&exact, &flowed(&links, context, action, 0.2 / steps as f64, steps))
        });
        assert_close([(coarse / fine).log2()], [3.0], 0.15);
    }
}

#[test]
fn links_stay_in_su3_and_the_action_falls() {
    let links = Links::random([4, 4, 3, 4], 4);
    for context in device_contexts() {
        let (mut single, mut double) =
            (field::<f32>(&links, context), field::<f64>(&links, context));
        let mut plaquette = 0.0;
        for _ in 0..10 {
            single.flow(Action::Wilson, 0.01, 100).unwrap();
            double.flow(Action::Wilson, 0.01, 100).unwrap();
            assert!(
                std::mem::replace(&mut plaquette, double.plaquette().unwrap().mean) < plaquette
            );
        }
        assert!(single.link_summary().unwrap().su3_deviation < 1e-6);
        assert!(double.link_summary().unwrap().su3_deviation < 2e-15);
        assert_close([single.plaquette().unwrap().mean], [plaquette], 1e-5);
    }
}

#[test]
#[ignore = "exhaustive; scripts/portability runs it"]
fn exhaustive_storage_borders_and_slabs_change_nothing() {
    let links = Links::random([3, 4, 2, 7], 5);
    for (device, action) in devices().iter().flat_map(|device| ACTIONS.map(|a| (device, a))) {
        let whole = open(device, |_| {});
        let expected = flowed(&links, &whole, action, 0.1, 2);
        let clover = field::<f64>(&expected, &whole).clover().unwrap();
        // A slice, or three of them, in each allocation.
        let [thin, thick] = [20_000, 60_000]
            .map(|bytes| open(device, |options| options.limits.allocation_bytes = bytes));
        for (context, storage, border) in [
            (&thin, Storage::Full, [0; 4]),
            (&thick, Storage::Full, [0, 0, 0, 2]),
            (&whole, Storage::TwoRows, [2, 0, 2, 3]),
        ] {
            let mut field = links.field::<f64>(context, storage, border).unwrap();
            field.flow(action, 0.1, 2).unwrap();
            assert!(distance(&field, &expected) < 1e-14);
            let found = field.clover().unwrap();
            let slices = |values: &[f64]| <[f64; 7]>::try_from(values).unwrap();
            assert_close(slices(&found.slice_energies), slices(&clover.slice_energies), 1e-14);
            assert_close(slices(&found.slice_charges), slices(&clover.slice_charges), 1e-14);
        }
    }
}

#[test]
fn what_cannot_be_flowed_is_named_and_left_alone() {
    let links = Links::random([2, 3, 2, 4], 6);
    let with_layer = |nu: usize, at_nu, factor| {
        links.scaled(|at, mu| if mu == nu && at[nu] == at_nu { factor } else { 1.0 })
    };
    for context in device_contexts() {
        let mut own = field::<f64>(&links, context);
        own.clover().unwrap();
        for (wrong, cause) in [
            (with_layer(3, 2, 0.0), "the t link at [0, 0, 0, 2] is zero"),
            (with_layer(3, 0, -1.0), "the t link at [0, 0, 0, 0] has an antiperiodic sign"),
            (with_layer(1, 2, 0.0), "the y link at [0, 2, 0, 3] is zero"),
            (with_layer(0, 1, -1.0), "the x link at [1, 0, 0, 3] has a staggered phase"),
            (with_layer(3, 3, 1.1), "the t link at [0, 0, 0, 3] is 3.3e-1 from SU(3)"),
            (with_layer(3, 3, f64::NAN), "inf from"),
        ] {
            own.import(&wrong.numbers(), Order::Lexicographic).unwrap();
            assert_fails(own.clover(), cause);
            assert_fails(own.flow(Action::Wilson, 0.1, 1), cause);
        }
        own.import(&links.with_last_slice(0.0).numbers(), Order::Lexicographic).unwrap();
        assert_fails(own.flow(Action::Symanzik, 0.01, 1), "Symanzik flow is not defined with open");
        assert_fails(own.stout(0.1, 1), "smearing is not defined with open");
        let thin = Links::random([2; 4], 1).with_last_slice(0.0);
        assert_fails(field::<f64>(&thin, context).clover(), "a time slice between them");
        let mut own = links.field::<f64>(context, Storage::Full, [1, 0, 0, 0]).unwrap();
        [0.0, -0.01, 0.2, f64::NAN]
            .into_iter()
            .for_each(|step| assert_fails(own.flow(Action::Wilson, step, 1), "stable only"));
        assert_fails(own.stout(f64::NAN, 1), "rho");
        assert_fails(own.flow(Action::Symanzik, 0.1, 1), "border along x");
        let face = own.read_box(own.lattice().face(0, Side::Backward).unwrap()).unwrap();
        own.write_border(0, Side::Forward, &face).unwrap();
        assert_fails(own.stout(0.1, 1), "was given");
        assert_eq!(distance(&own, &links), 0.0);
    }
    // Room for the links and their way in, but not for the flow's second field and its forces too.
    let room = 2 * Storage::Full.bytes::<f64>(links.sites.len());
    let tight = open(&devices()[0], |options| options.limits.memory_bytes = room);
    let mut own = field::<f64>(&links, &tight);
    assert_fails(own.flow(Action::Wilson, 0.1, 1), "out of memory");
    assert_eq!(distance(&own, &links), 0.0);
    assert_fails(field::<f64>(&links, &contexts()[0]).clover(), "PoCL");
}

#[test]
fn scales_of_a_known_curve() {
    // t² E = 0.2 ln(1 + t²), so t d(t² E)/dt = 0.4 t² / (1 + t²).
    let point = |step: u8| (f64::from(step) / 20.0, f64::from(step.max(1)) / 20.0);
    let curve =
        Vec::from_iter((0..60).map(point).map(|(t, s)| (t, 0.2 * (s * s).ln_1p() / (s * s))));
    let Scales { t0: Some(t0), w0: Some(w0) } = Scales::of(&curve) else { panic!() };
    assert_close([t0], [1.5f64.exp_m1().sqrt()], 1e-7);
    assert_close([w0], [3f64.powf(0.25)], 2e-5);
    assert_eq!((Scales::of(&curve[..37]).t0, Scales::of(&curve[..37]).w0.is_some()), (None, true));
    for few in [&curve[..0], &curve[..1], &curve[..3], &curve[50..]] {
        assert_eq!(Scales::of(few), Scales { t0: None, w0: None });
    }
}

#[test]
fn the_clover_needs_three_threads() {
    let links = Links::random([2, 3, 2, 2], 1);
    for context in device_contexts().iter().map(Context::fork) {
        let clover = |threads| {
            context.set_overrides(Profile::new().with("gauge_clover", "max_threads", threads))?;
            field::<f32>(&links, &context).clover()
        };
        assert_close([clover(3).unwrap().energy], [clover(96).unwrap().energy], 1e-5);
        assert_fails(clover(2), "a site takes 3 threads");
    }
}

#[test]
fn no_step_is_beyond_the_integrators_stability() {
    let links = Links::random([4; 4], 7);
    for context in device_contexts() {
        for (action, step) in
            [(Action::Symanzik, 0.1), (Action::Symanzik, 0.157), (Action::Wilson, 0.157)]
        {
            let halved = field::<f64>(&flowed(&links, context, action, step / 2.0, 200), context);
            assert_eq!(distance(&halved, &flowed(&links, context, action, step, 100)), 0.0);
            assert!(halved.plaquette().unwrap().mean > 0.99, "{action} with {step}");
        }
    }
}

#[test]
fn an_antiperiodic_border_is_refused() {
    let links = Links::random([2, 3, 2, 4], 8);
    let signed = links.with_last_slice(-1.0);
    for context in device_contexts() {
        let [mut own, other] = [&links, &signed]
            .map(|links| links.field::<f64>(context, Storage::Full, [0, 0, 0, 1]).unwrap());
        let (energy, last) =
            (own.clover().unwrap().energy, own.lattice().face(3, Side::Forward).unwrap());
        own.write_border(3, Side::Backward, &own.read_box(last).unwrap()).unwrap();
        assert_eq!(own.clover().unwrap().energy, energy);
        own.write_border(3, Side::Backward, &other.read_box(last).unwrap()).unwrap();
        assert_fails(own.clover(), "in the border along t has an antiperiodic sign");
    }
}
