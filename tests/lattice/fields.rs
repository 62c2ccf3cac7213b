//! Observables, storage, orders and borders.

use hepcl::lattice::{Complex, GaugeField, Lattice, Order, Real, Side, SiteBox, Storage};
use hepcl::{Context, Error};
use proptest::prelude::*;

use crate::common::{all_contexts, assert_fails, contexts, devices, open, seeded};
use crate::links::{Links, assert_close, contexts_for, dagger, observables, times};

const STORAGES: [Storage; 2] = [Storage::Full, Storage::TwoRows];
const NO_BORDER: [usize; 4] = [0; 4];

fn tolerance<T>() -> f64 {
    if size_of::<T>() == 8 { 1e-14 } else { 2e-7 }
}

fn check_everywhere<T: Real>(links: &Links, border: [usize; 4], expected: [f64; 5]) {
    for (context, storage) in
        contexts_for::<T>().flat_map(|context| STORAGES.map(|storage| (context, storage)))
    {
        let field = links.field::<T>(context, storage, border).unwrap();
        assert_close(observables(&field), expected, tolerance::<T>());
        assert!(field.link_summary().unwrap().su3_deviation < 10.0 * tolerance::<T>());
    }
}

/// Each precision is a test of its own, as a GPU compiles programs for every lattice.
fn observables_follow_their_definitions<T: Real>() {
    let extents = [1..12usize, 1..7usize, 1..6usize, 1..12usize];
    let border = [0..3usize, 0..2usize, 0..2usize, 0..3usize];
    proptest!(seeded(25), |(extents in extents, border in border, seed in 0..u64::MAX)| {
        let (links, border) = (Links::random(extents, seed), std::array::from_fn(|mu| border[mu].min(extents[mu])));
        check_everywhere::<T>(&links, border, links.observables());
    });
}

#[test]
fn observables_in_f64() {
    observables_follow_their_definitions::<f64>();
}

#[test]
fn observables_in_f32() {
    observables_follow_their_definitions::<f32>();
}

#[test]
fn a_gauge_transformation_changes_only_the_link_trace() {
    let (links, gauge) = (Links::random([5, 4, 3, 6], 1), Links::random([5, 4, 3, 6], 2));
    let mut transformed = links.clone();
    for (x, mu) in (0..links.sites.len()).flat_map(|x| (0..4).map(move |mu| (x, mu))) {
        let end = dagger(gauge.sites[links.ahead(x, mu)][0]);
        transformed.sites[x][mu] = times(times(gauge.sites[x][0], links.sites[x][mu]), end);
    }
    let mut expected = links.observables();
    assert!((expected[2] - transformed.observables()[2]).abs() > 1e-4);
    expected[2] = transformed.observables()[2];
    check_everywhere::<f64>(&transformed, NO_BORDER, expected);
    check_everywhere::<f32>(&transformed, NO_BORDER, expected);
}

#[test]
fn unit_and_random_fields_are_the_same_everywhere_and_on_every_run() {
    let lattice = Lattice::new([10, 9, 8, 7]).unwrap();
    let random =
        |context, seed| GaugeField::<f32>::random(context, lattice, Storage::Full, seed).unwrap();
    let links = |field: &GaugeField<f32>| field.export(Order::Lexicographic).unwrap();
    for context in all_contexts() {
        for storage in STORAGES {
            let unit = GaugeField::<f32>::unit(context, lattice, storage).unwrap();
            assert_eq!(
                (observables(&unit), unit.link_summary().unwrap().su3_deviation),
                ([1.0, 1.0, 1.0, 1.0, 0.0], 0.0)
            );
        }
        let field = random(context, 1);
        assert!(
            links(&field) == links(&random(&contexts()[0], 1))
                && links(&field) != links(&random(context, 2))
        );
        assert!((0..20).all(|_| observables(&field) == observables(&random(context, 1))));
        // Uniform links average to nothing.
        assert_close(observables(&field), [0.0; 5], 0.04);
    }
}

#[test]
fn sums_are_wider_than_the_links() {
    let lattice = Lattice::new([16, 16, 16, 32]).unwrap();
    let unit = GaugeField::<f64>::unit(&contexts()[0], lattice, Storage::Full).unwrap();
    // Each site's sums are exact in single precision, but no long run of them is.
    let scale = 1.0 + 2f64.powi(-18);
    let links = Links::of(&unit).scaled(|_, _| scale);
    for context in all_contexts() {
        let field = links.field::<f32>(context, Storage::Full, NO_BORDER).unwrap();
        assert_close([field.link_summary().unwrap().trace], [scale], 1e-12);
    }
}

#[test]
fn host_orders_put_each_link_in_its_place() {
    let links = Links::random([2, 4, 6, 2], 1);
    let is_odd = |&site: &usize| links.coordinates(site).iter().sum::<usize>() % 2;
    let mut even_odd = Vec::from_iter(0..links.sites.len());
    even_odd.sort_by_key(is_odd);
    let flat = |matrices: Vec<_>| -> Vec<Complex<f64>> {
        bytemuck::cast_vec::<crate::links::Matrix, _>(matrices)
    };
    let milc = flat(even_odd.iter().flat_map(|&site| links.sites[site]).collect());
    let qdp =
        [0, 1, 2, 3].map(|mu| flat(even_odd.iter().map(|&site| links.sites[site][mu]).collect()));

    for context in contexts_for::<f64>() {
        let lattice = Lattice::extended(links.extents, [1, 0, 0, 2]).unwrap();
        let arrays = [
            (Order::Lexicographic, links.numbers()),
            (Order::Milc, milc.clone()),
            (Order::Qdp, qdp.concat()),
        ];
        for (order, array) in &arrays {
            let field =
                GaugeField::from_host(context, lattice, Storage::Full, array, *order).unwrap();
            assert!(arrays.iter().all(|(order, array)| &field.export(*order).unwrap() == array));
        }
        let mut field = GaugeField::unit(context, lattice, Storage::Full).unwrap();
        field.import_qdp(qdp.each_ref().map(Vec::as_slice)).unwrap();
        assert!(field.export(Order::Milc).unwrap() == milc);
        assert_fails(field.import(&milc[1..], Order::Milc), "need 3456 complex numbers");
        let odd =
            GaugeField::<f64>::unit(context, Lattice::new([2, 3, 2, 2]).unwrap(), Storage::Full);
        assert_fails(odd.unwrap().export(Order::Qdp), "even extents");
    }
}

/// Cuts `links` in two along z, with borders of 2, and returns the mean of the halves' plaquettes.
/// It also checks that the borders follow a change to a link on the cut.
pub fn halves_plaquette(context: &Context, links: &Links) -> f64 {
    let mut whole = links.field::<f64>(context, Storage::Full, NO_BORDER).unwrap();
    let [x, y, z, t] = links.extents;
    let lattice = Lattice::extended([x, y, z / 2, t], [1, 0, 2, 0]).unwrap();
    let mut halves = [0, z / 2].map(|start| {
        let half =
            whole.read_box(SiteBox { origin: [0, 0, start, 0], size: lattice.extents() }).unwrap();
        GaugeField::from_host(context, lattice, Storage::Full, &half, Order::Lexicographic).unwrap()
    });
    let exchange_and_measure = |halves: &mut [GaugeField<f64>; 2]| {
        for (half, side) in
            [0, 1].into_iter().flat_map(|half| [(half, Side::Backward), (half, Side::Forward)])
        {
            let face =
                halves[1 - half].read_box(lattice.face(2, side.opposite()).unwrap()).unwrap();
            halves[half].write_border(2, side, &face).unwrap();
            assert!(halves[half].read_box(lattice.border(2, side).unwrap()).unwrap() == face);
        }
        halves.iter().map(|half| half.plaquette().unwrap().mean).sum::<f64>() / 2.0
    };
    let before = exchange_and_measure(&mut halves);

    // On the cut along z, and on the periodic border along x.
    let site = Links::random([1; 4], 9).numbers();
    whole.write_box(SiteBox { origin: [0, 1, z / 2, 0], size: [1; 4] }, &site).unwrap();
    halves[1].write_box(SiteBox { origin: [1, 1, 2, 0], size: [1; 4] }, &site).unwrap();
    let after = exchange_and_measure(&mut halves);
    assert_close([after], [whole.plaquette().unwrap().mean], 1e-14);
    assert!((after - before).abs() > 1e-6);
    before
}

/// <https://github.com/lattice/quda/pull/398>
#[test]
fn halves_with_exchanged_borders_measure_the_whole() {
    let links = Links::random([3, 4, 6, 5], 1);
    let [spatial, temporal, ..] = links.observables();
    for context in contexts_for::<f64>() {
        assert_close([halves_plaquette(context, &links)], [(spatial + temporal) / 2.0], 1e-14);
    }
}

/// <https://github.com/lattice/quda/issues/934> and <https://github.com/lattice/quda/issues/835>
#[test]
fn two_rows_refuse_what_they_cannot_hold() {
    let links = Links::random([4, 2, 2, 4], 1);
    let on_last_slice =
        |value| links.scaled(move |at, mu| if mu == 3 && at[3] == 3 { value } else { 1.0 });
    let staggered = links.scaled(|at, mu| (-1f64).powi(at[..mu].iter().sum::<usize>() as i32));
    let anisotropic = links.scaled(|_, mu| if mu < 3 { 0.5 } else { 1.0 });
    let cases = [
        (on_last_slice(0.0), 1.0),
        (on_last_slice(-1.0), 2.0),
        (staggered, 2.0),
        (anisotropic, 0.875),
    ];
    for context in all_contexts() {
        let mut compressed = links.field::<f32>(context, Storage::TwoRows, NO_BORDER).unwrap();
        for (other, deviation) in &cases {
            let full = other.field::<f32>(context, Storage::Full, NO_BORDER).unwrap();
            assert_close(observables(&full), other.observables(), 2e-7);
            assert_close([full.link_summary().unwrap().su3_deviation], [*deviation], 1e-6);
            assert_fails(
                compressed.import(&other.numbers(), Order::Lexicographic),
                "need full storage",
            );
        }
        assert_close(observables(&compressed), links.observables(), 2e-7);
        let broken = on_last_slice(f64::NAN);
        assert_fails(
            broken.field::<f32>(context, Storage::TwoRows, NO_BORDER),
            "t link at [0, 0, 0, 3]",
        );
        assert_eq!(
            broken
                .field::<f32>(context, Storage::Full, NO_BORDER)
                .unwrap()
                .link_summary()
                .unwrap()
                .su3_deviation,
            f64::INFINITY
        );
    }

    // The one matrix on which 8 reals fail.
    let cycle =
        [[0, 0, 1], [1, 0, 0], [0, 1, 0]].map(|row| row.map(|entry| f64::from(entry).into()));
    let mut singular = links.clone();
    singular.sites[5][1] = cycle;
    check_everywhere::<f64>(&singular, NO_BORDER, singular.observables());
}

#[test]
fn a_field_can_be_larger_than_one_allocation() {
    let links = Links::random([4, 4, 4, 11], 1);
    for (device, border) in
        devices().iter().flat_map(|device| [NO_BORDER, [0, 1, 0, 3]].map(|b| (device, b)))
    {
        for slices in [1, 3] {
            let context =
                open(device, |options| options.limits.allocation_bytes = slices * 96 * 288);
            // The grid of a large GPU, whose partial sums must fit too.
            context
                .set_overrides("kernels.gauge_links.bounds = [64, 0, 1000]".parse().unwrap())
                .unwrap();
            let field = links.field::<f32>(&context, Storage::Full, border).unwrap();
            assert_close(observables(&field), links.observables(), 2e-7);
            assert!(field.export(Order::Lexicographic).unwrap() == links.numbers());
        }
    }
}

/// Offsets pass 32 bits within one allocation on a large GPU, and across several on the others.
#[test]
#[ignore = "exhaustive; scripts/portability runs it"]
fn exhaustive_a_field_can_be_larger_than_four_gibibytes() {
    let lattice = Lattice::new([32, 32, 32, 480]).unwrap();
    let corner = SiteBox { origin: [31, 31, 31, 479], size: [1; 4] };
    for device in devices().iter().filter(|device| device.target.limits.memory_bytes > 12 << 30) {
        let mut field =
            GaugeField::<f32>::unit(&open(device, |_| {}), lattice, Storage::Full).unwrap();
        field.write_box(corner, &[Complex::ZERO; 36]).unwrap();
        // Its four links are in 24 plaquettes, of which 6 have two of them.
        let volume = lattice.volume() as f64;
        let [plane, line] = [1.0 - 3.0 / volume, 1.0 - 480.0 / volume];
        assert_close(observables(&field), [plane, plane, 1.0 - 1.0 / volume, line, 0.0], 1e-13);
    }
}

/// <https://github.com/etmc/tmLQCD/pull/538>
#[test]
fn sizes_are_exact_or_refused() {
    let lattice = Lattice::new([112, 112, 112, 224]).unwrap();
    assert_eq!(
        (lattice.volume(), Storage::Full.bytes::<f64>(lattice.volume())),
        (314_703_872, 181_269_430_272)
    );
    for device in devices() {
        let context = open(device, |options| options.limits.memory_bytes = 1 << 30);
        assert!(matches!(
            GaugeField::<f32>::unit(&context, lattice, Storage::Full),
            Err(Error::OutOfMemory(_))
        ));
        let context = open(device, |options| options.capabilities.doubles = false);
        assert_fails(GaugeField::<f64>::unit(&context, lattice, Storage::Full), "no doubles");
    }
    assert_fails(Lattice::new([4, 0, 4, 4]), "along y");
    assert_fails(Lattice::new([usize::MAX; 4]), "past the limit");
    assert_fails(Lattice::extended([4; 4], [0, 0, 5, 0]), "along z");
    assert_fails(lattice.face(4, Side::Forward), "0 to 3");
    let field =
        GaugeField::<f32>::unit(&contexts()[0], Lattice::new([2; 4]).unwrap(), Storage::Full)
            .unwrap();
    assert_fails(
        field.read_box(SiteBox { origin: [0, 0, 0, usize::MAX], size: [2; 4] }),
        "along t",
    );
}

hepcl::arguments! {
    struct Conjugate<'a> {
        links: &'a GaugeField<f32>,
        result: hepcl::lattice::field::FieldOutput<'a>,
    }
}

#[test]
fn a_users_kernel_reads_and_writes_links() {
    use hepcl::lattice::field::kernels::{FIELD, SITES, SU3};
    use hepcl::registry::{Class, Grid, Kernel, Source, headers::COMPLEX};
    use hepcl::runtime::Arguments;
    const TEXT: &str = "KERNEL void adjoints(ARGUMENTS) {
        const Field from = FIELD(links), to = FIELD(result);
        const uint index = get_global_id(0) / DIRECTIONS, mu = get_global_id(0) % DIRECTIONS;
        if (index < box_volume(from.extents)) {
            const Link u = gauge_load(&from, index, mu), v = su3_adjoint(&u);
            gauge_store(&to, field_index(&to, to.border + field_site(&from, index)), mu, &v);
        }
    }";
    static ADJOINTS: Kernel = Kernel::new(
        "adjoints",
        &[
            COMPLEX,
            SITES,
            FIELD,
            SU3,
            hepcl::lattice::gauge::kernels::GAUGE,
            Source { name: "adjoints.cl", text: TEXT },
        ],
    )
    .arguments(Conjugate::SIGNATURE);

    let (context, links) = (&crate::common::device_contexts()[0], Links::random([3, 2, 4, 2], 1));
    let field =
        |links: &Links, storage, border| links.field::<f32>(context, storage, border).unwrap();
    let (from, mut to) =
        (field(&links, Storage::Full, [0; 4]), field(&links, Storage::Full, [1; 4]));
    let program = context
        .program(&ADJOINTS, &Class::default(), from.defines("links").and(to.defines("result")))
        .unwrap();
    // SAFETY: the fields have the same interior.
    let mut run = |links| {
        to.modify(|result| unsafe { program.run(Grid::Items(4 * 48), Conjugate { links, result }) })
    };
    let other = field(&links, Storage::TwoRows, [0; 4]);
    assert_fails(run(&other), "another kind of field as `links`");
    run(&from).unwrap();

    let sites = links.sites.iter().map(|site| site.map(crate::links::dagger)).collect();
    let (expected, all) =
        (field(&Links { sites, ..links }, Storage::Full, [1; 4]), to.lattice().whole());
    assert!(to.read_box(all).unwrap() == expected.read_box(all).unwrap());
}
