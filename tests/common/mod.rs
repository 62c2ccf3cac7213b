//! The contexts that tests run on.

// Each test program uses its own part of this.
#![allow(dead_code)]

pub mod threads;

use std::fmt::Debug;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::LazyLock;

use hepcl::registry::{Capabilities, Limits};
use hepcl::{Context, Device, Options, catalog};
use proptest::test_runner::{Config, RngSeed};
use rand::SeedableRng;
use rand_pcg::Pcg64Mcg;

/// Every OpenCL device. Having none is a failure.
pub fn devices() -> &'static [Device] {
    assert!(!Device::all().is_empty(), "no OpenCL device; scripts/test installs PoCL");
    Device::all()
}

/// Options that the user's profile and tuned results have no say in.
pub fn options() -> Options {
    let mut options = Options::default();
    options.profile = None;
    options.cache_dir = Some(Path::new(env!("CARGO_TARGET_TMPDIR")).join("cache"));
    options
}

pub fn open(device: &Device, change: impl FnOnce(&mut Options)) -> Context {
    let mut options = options();
    change(&mut options);
    Context::with_options(device, &options).unwrap()
}

/// Stands in for the least capable GPU.
pub fn restrict(options: &mut Options) {
    options.limits = Limits::PORTABLE;
    options.capabilities = Capabilities::NONE;
    options.shipped = Some(vec!["amd-cdna".into()]);
}

/// The host, then every device as it is.
pub fn contexts() -> &'static [Context] {
    &all_contexts()[..=devices().len()]
}

/// Every device as it is.
pub fn device_contexts() -> &'static [Context] {
    &contexts()[1..]
}

/// [`contexts`], then every device restricted.
pub fn all_contexts() -> &'static [Context] {
    static CONTEXTS: LazyLock<Vec<Context>> = LazyLock::new(|| {
        let host = Device::host();
        let whole = [&host].into_iter().chain(devices()).map(|device| open(device, |_| {}));
        whole.chain(devices().iter().map(|device| open(device, restrict))).collect()
    });
    &CONTEXTS
}

pub fn random(seed: u64) -> Pcg64Mcg {
    Pcg64Mcg::seed_from_u64(seed)
}

/// The same `cases` cases on every run.
pub fn seeded(cases: u32) -> Config {
    let (rng_seed, failure_persistence) = (RngSeed::Fixed(1), None);
    Config { cases, rng_seed, failure_persistence, max_shrink_iters: 100, ..Config::default() }
}

#[track_caller]
pub fn assert_fails<T: Debug>(result: hepcl::Result<T>, cause: &str) {
    let message = result.expect_err(cause).to_string();
    assert!(message.contains(cause), "`{message}` does not mention `{cause}`");
}

/// A file under `HEPCL_REFERENCE_DATA`. Tests that need one are ignored unless `scripts/test` finds it.
pub fn reference(path: &str) -> PathBuf {
    Path::new(&std::env::var_os("HEPCL_REFERENCE_DATA").expect("HEPCL_REFERENCE_DATA")).join(path)
}

/// With NumPy.
pub fn python() -> Command {
    let own = concat!(env!("CARGO_MANIFEST_DIR"), "/scripts/python");
    let mut command = Command::new(std::env::var_os("HEPCL_PYTHON").unwrap_or(own.into()));
    command.arg("-B");
    command
}

/// Checks the paths that the defaults leave out, on a fork of `context`, which it returns.
pub fn check_optional_paths(context: &Context) -> Context {
    let overrides = "[kernels.histogram_fill]
        bounds = [64]
        max_slices = 1
        queue_bytes = 100_000
        shared_bytes = 32768
        [kernels.histogram_scatter]
        bounds = [64]
        shared_bytes = 32768
        [kernels.histogram_dequeue]
        bounds = [64]
        shared_bytes = 32768
        [kernels.gauge_plaquette]
        keep_links = 0
        [kernels.hopping]
        bounds = [64, 1]
        thread_members = 2
        site_threads = 3
        tile_t = 1
        [kernels.transfer_restrict]
        bounds = [64]
        stage_rows = 16
        [kernels.transfer_prolong]
        fields = 2
        own_rows = 2
        columns_ahead = 2";
    let fork = context.fork();
    fork.set_overrides(overrides.parse().unwrap()).unwrap();
    for name in [
        "hist/even/f32/70001/normal/99KiB",
        "hist/weighted/f32/5003/sorted/99KiB",
        "hist/weighted/f32/5/sorted/9KiB",
        "plaquette/f32/r18/3x4x5x3",
        "hop/f16/4x2x2x2/6",
        "restrict3/wilson/f32/4x2x1x2/2x2x1x2/5",
    ]
    .into_iter()
    .filter(|name| is_wanted(name))
    {
        let checked = catalog::workload(name).unwrap().prepare(&fork).and_then(|mut t| t.check());
        checked.unwrap_or_else(|e| panic!("{name} on {}: {e}", context.device()));
    }
    fork
}

/// Keeps the workloads whose names start with one of the words in `HEPCL_TEST_ONLY`, if that is set.
pub fn is_wanted(name: &str) -> bool {
    let only = std::env::var("HEPCL_TEST_ONLY");
    only.map_or(true, |only| only.split(' ').any(|start| name.starts_with(start)))
}

pub fn tiny_workloads() -> impl Iterator<Item = Box<dyn hepcl::workload::Workload>> {
    let all = hepcl::catalog::workloads(hepcl::workload::Set::Tiny);
    all.into_iter().filter(|workload| is_wanted(workload.name()))
}

/// All but those that only some parameters bring in, which [`check_optional_paths`] runs.
pub fn assert_every_kernel_was_used(context: &Context) {
    const OPTIONAL: [&str; 2] = ["histogram_scatter", "histogram_dequeue"];
    let used = context.values_in_use();
    let kernels = catalog::KERNELS.iter().filter(|kernel| !OPTIONAL.contains(&kernel.name));
    for kernel in kernels.filter(|_| is_wanted("")) {
        let is_used = used.iter().any(|(_, values)| values.kernel().name == kernel.name);
        assert!(is_used, "no workload uses {}", kernel.name);
    }
}
