//! Where values come from, profiles, and defines.

mod common;

use common::{assert_fails, devices, open, options};
use hepcl::histogram::kernels::FILL;
use hepcl::registry::{
    Capabilities, Class, Defines, Grid, Kernel, Kind, Limits, Origin, Parameter, Profile, Source,
    Specialisation, Target, Value, Vendor, shipped,
};
use hepcl::{Context, Device};

fn with_profile(text: &str) -> hepcl::Result<Context> {
    let file = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&file, text).unwrap();
    let mut options = options();
    (options.profile, options.limits) = (Some(file.path().into()), Limits::PORTABLE);
    options.shipped = Some(vec!["nvidia".into()]);
    Context::with_options(&devices()[0], &options)
}

fn lookup(context: &Context, class: &str, name: &str) -> (Value, Origin) {
    let values = context.values(&FILL, &Class::new(class)).unwrap();
    values
        .iter()
        .find(|entry| entry.0 == name)
        .map(|(_, value, origin)| (value.clone(), origin))
        .unwrap()
}

#[test]
fn each_value_comes_from_the_first_source_that_has_one() {
    let context = with_profile(
        r#"[kernels.histogram_fill]
           walk = "contiguous"
           max_slices = 3
           [kernels.histogram_fill."u8 large"]
           max_slices = 5
           [kernels.histogram_fill."u8 range"]
           max_slices = 7"#,
    )
    .unwrap();
    context.set_overrides(Profile::new().with("histogram_fill", "walk", "interleaved")).unwrap();
    assert_eq!(lookup(&context, "", "walk"), ("interleaved".into(), Origin::Override));
    assert_eq!(lookup(&context, "u8 small", "max_slices"), (3.into(), Origin::UserProfile));
    assert_eq!(lookup(&context, "large even u8", "max_slices"), (5.into(), Origin::UserProfile));
    assert_eq!(lookup(&context, "range u8 large", "max_slices").0, 5.into());
    assert_eq!(lookup(&context, "", "spare_cell"), (1.into(), Origin::Shipped("nvidia")));
    assert_eq!(lookup(&context, "", "max_grid_size"), (2048.into(), Origin::Default));
}

#[test]
fn a_shipped_value_gives_way_where_a_users_is_an_error() {
    let context = with_profile("").unwrap();
    assert_eq!(lookup(&context, "bins-128k", "max_threads").1, Origin::Default);
    assert_eq!(lookup(&context, "", "shared_bytes").1, Origin::Default);

    let context = with_profile("kernels.histogram_fill.max_threads = 512").unwrap();
    assert_fails(context.values(&FILL, &Class::default()), "max_threads = 512 (user's profile)");
    context
        .set_overrides(Profile::new().with("histogram_fill", "max_threads", 64).with(
            "histogram_fill",
            "shared_bytes",
            40_000,
        ))
        .unwrap();
    assert_fails(context.values(&FILL, &Class::default()), "32768 bytes of local memory");
}

#[test]
fn a_bad_profile_is_an_error_that_names_the_cause() {
    let cases = [
        ("[histogram_fill]", "unknown field `histogram_fill`"),
        ("kernels.histogram_fill.f32.blocks = 1", "unknown parameter `blocks`"),
        ("kernels.histogram_fill.walk = '-DX'", "one of interleaved, contiguous"),
        ("kernels.histogram_fill.items_per_thread = 0", "1..=16"),
        ("kernels.histogram_fill.items_per_thread = -1", "unsigned integer"),
        ("kernels.histogram_fill.bounds = [1, 2, 3, 4]", "one to three numbers"),
        ("kernels.histogram_fill.bounds = ['a']", "one to three numbers"),
        ("kernels.histogram_fill.lage.walk = 'contiguous'", "unknown tag `lage`"),
        (
            "[kernels.track_follow.typo]",
            "unknown tag `typo` of kernel `track_follow`; there are none",
        ),
        ("format = 2", "format 2"),
        ("\n\nkernels = ", "line 3"),
    ];
    for (text, cause) in cases {
        assert_fails(with_profile(text), cause);
    }
    // A profile may serve other programs too, but an override is meant for this one.
    let (text, cause) = ("[kernels.histogram_fil]", "unknown kernel `histogram_fil`");
    assert_fails(with_profile(text).unwrap().set_overrides(text.parse().unwrap()), cause);
}

#[test]
fn profiles_survive_their_text_form() {
    let mut own = Profile::new().with("a \"b\"", "c", "d\ne");
    own.set("a", &Class::new("x y"), "z", 7.into());
    for profile in shipped::all().map(|(_, profile)| profile).chain([&own]) {
        assert_eq!(&profile.to_string().parse::<Profile>().unwrap(), profile);
    }
    assert_eq!("\u{feff}format = 1\r\n".parse::<Profile>().unwrap(), Profile::new());
}

#[test]
fn a_profile_that_was_not_tuned_on_hardware_says_so() {
    for (name, profile) in shipped::all().filter(|(_, profile)| profile.tuned_on.is_none()) {
        assert!(profile.description.as_ref().unwrap().contains("Not tuned"), "{name}");
    }
}

fn gpu(vendor: Vendor, architecture: &str) -> Target {
    let capabilities = Capabilities { ptx: vendor == Vendor::Nvidia, ..Capabilities::ALL };
    Target {
        vendor,
        kind: Kind::Gpu,
        architecture: architecture.into(),
        compute_units: 10,
        limits: Limits::NONE,
        capabilities,
    }
}

#[test]
fn launch_bounds_set_the_grid_and_the_register_hint() {
    let context = open(&Device::host(), |_| {});
    let bounded = |bounds| {
        context
            .set_overrides(format!("kernels.histogram_fill.bounds = {bounds}").parse().unwrap())
            .unwrap();
        Specialisation {
            values: context.values(&FILL, &Class::default()).unwrap(),
            variant: Defines::new(),
        }
    };
    let (nvidia, amd) = (gpu(Vendor::Nvidia, "sm_90"), gpu(Vendor::Amd, "gfx90a"));
    let groups = |bounds| bounded(bounds).values.groups(Grid::Automatic, &amd);
    assert_eq!(["256", "[256, 3]", "[256, 3, 200]"].map(groups), [10, 30, 200]);

    assert!(bounded("[256, 3]").options(&nvidia).ends_with("-cl-nv-maxrregcount=80"));
    assert!(bounded("[256, 3]").source(&amd).contains("#define AMD_WAVES_PER_SIMD 3\n"));
    assert!(
        bounded("[256, 3]")
            .source(&gpu(Vendor::Amd, "gfx1100"))
            .contains("#define AMD_WAVES_PER_SIMD 6\n")
    );
    assert_eq!(bounded("256").options(&nvidia), "-cl-std=CL1.2");
    assert!(!bounded("256").source(&amd).contains("#define AMD_WAVES"));
}

#[test]
fn each_architecture_finds_its_profile() {
    let cases = [
        (Vendor::Nvidia, "sm_90", "nvidia-hopper"),
        (Vendor::Nvidia, "sm_86", "nvidia"),
        (Vendor::Amd, "gfx942", "amd-cdna"),
        (Vendor::Amd, "gfx1100", "amd-rdna"),
        (Vendor::Intel, "xe-12.55", "intel-arc"),
        (Vendor::Intel, "xe-12.60", "intel-max"),
    ];
    for (vendor, architecture, name) in cases {
        assert_eq!(shipped::names_for(&gpu(vendor, architecture))[0], name);
    }
}

#[test]
fn an_undeclared_tag_is_refused() {
    assert_fails(with_profile("").unwrap().values(&FILL, &Class::new("u8 lrge")), "`lrge`");
}

#[test]
fn a_parameter_cannot_take_a_name_that_the_headers_use() {
    static OWN: Kernel =
        Kernel::new("own", &[Source { name: "own.cl", text: "KERNEL void own(void) {}" }])
            .parameters(&[Parameter::integer("unroll", "", [1, 8], |_| 2, &[])]);
    assert_fails(
        open(&devices()[0], |_| {}).program(&OWN, &Class::default(), Defines::new()),
        "`unroll`",
    );
}

#[test]
fn a_profile_with_retired_kernels_and_parameters_still_loads() {
    let text = "format = 1\n[kernels.gauge_copy.f32]\nbounds = [64]\n[kernels.spinor_copy]\nbounds = [64]\n[kernels.histogram_fill.weighted]\nfixed_point = 1\nlocal_checks = 0\nguide_density = 4\n[kernels.scan]\nbounds = [128]";
    let context = with_profile(text).unwrap();
    assert_eq!(
        context.values(&hepcl::runtime::scan::SCAN, &Class::default()).unwrap().threads(),
        128
    );
    context.set_overrides(text.parse().unwrap()).unwrap();
}
