//! Compiles every kernel with AMD's and Intel's compilers, which need no GPU, and reports the
//! resources that it takes. `scripts/portability` installs them and runs this.

mod common;

use std::path::Path;
use std::process::Command;

use hepcl::registry::{Capabilities, Kind, Limits, Specialisation, Target, Vendor, shipped};
use hepcl::{Context, Error, catalog};
use rayon::prelude::*;

const AMD_LIBRARIES: &str = "--rocm-device-lib-path=/usr/lib/x86_64-linux-gnu/amdgcn/bitcode";
/// For the chips that Debian's ROCm libraries do not know.
const LIBCLC: &str = "-nogpulib -Xclang -mlink-builtin-bitcode -Xclang /usr/lib/clc/amdgcn--amdhsa.bc -Wno-linker-warnings";

#[derive(Debug)]
struct Resources {
    registers: u32,
    spilled_bytes: u32,
    local_bytes: u32,
}

fn run(command: &str, folder: &Path) -> String {
    let output = Command::new("sh").args(["-c", command]).current_dir(folder).output().unwrap();
    let log = String::from_utf8_lossy(&[output.stdout, output.stderr].concat()).into_owned();
    // Spills are counted apart, so that all of them are reported.
    let has_warning =
        log.lines().any(|line| line.contains("warning: ") && !line.contains("spilled"));
    assert!(output.status.success() && !has_warning, "{command}\n{log}");
    log
}

/// The number after the first `label` in `report`.
fn figure(report: &str, label: &str) -> Option<u32> {
    let after = report.split_once(label)?.1;
    after.split(|c: char| !c.is_ascii_digit()).find(|word| !word.is_empty())?.parse().ok()
}

fn clang(chip: &str, folder: &Path, options: &str) -> Resources {
    let libraries = if chip == "gfx90a" { AMD_LIBRARIES } else { LIBCLC };
    // Local memory may hold fewer groups than the register hint allows for, which is no fault.
    let flags = "-x cl -target amdgcn-amd-amdhsa -O3 -Wno-pass-failed -Rpass-analysis=kernel-resource-usage -S";
    let report = run(&format!("clang-19 {flags} {options} -mcpu={chip} {libraries} k.cl"), folder);
    assert!(!report.contains("Dynamic Stack: True"), "built-ins were left as calls:\n{report}");
    let [registers, spilled_bytes, local_bytes] =
        [" VGPRs:", "ScratchSize [bytes/lane]:", "LDS Size [bytes/block]:"]
            .map(|label| figure(&report, label).unwrap());
    Resources { registers, spilled_bytes, local_bytes }
}

fn ocloc(chip: &str, folder: &Path, options: &str) -> Resources {
    let flags = "--format zebin -out_dir . -output k -output_no_suffix";
    run(&format!("ocloc compile -file k.cl -device {chip} -options '{options}' {flags}"), folder);
    let report = String::from_utf8_lossy(&std::fs::read(folder.join("k")).unwrap()).into_owned();
    let scratch =
        report.split_once("per_thread_memory_buffers").and_then(|(_, rest)| figure(rest, "size:"));
    Resources {
        registers: figure(&report, "grf_count:").unwrap(),
        spilled_bytes: scratch.unwrap_or(0),
        local_bytes: figure(&report, "slm_size:").unwrap_or(0),
    }
}

/// The benchmark's vectors, blocks and bins, which decide what is compiled, with little data.
const REAL_SHAPES: [&str; 28] = [
    "ortho/wilson/f32/4x4x4x8/4x4x4x4/24",
    "ortho/wilson/f32/4x4x4x8/4x4x4x4/32",
    "ortho/wilson/f32/4x4x4x4/2x2x2x2/24",
    "ortho/wilson/f64/4x4x4x8/4x4x4x4/24",
    "ortho/coarse24/f32/2x2x2x4/2x2x2x2/32",
    "restrict/wilson/f32/4x4x4x8/4x4x4x4/24",
    "prolong/wilson/f32/4x4x4x8/4x4x4x4/24",
    "flow/symanzik/f64/4x4x4x4",
    "flow/wilson/f32/4x4x4x4",
    "hop/f64/4x4x4x4/12",
    "hop/f32/4x4x4x4/12",
    "hop/f16/4x4x4x4/12",
    "dirac/f64/4x4x4x4/12",
    "solve/bicgstab/4x4x4x4/0.1/12/1",
    "solve/cg/4x4x4x4/0.1/12/1",
    "solve/multigrid/4x4x4x4/0.1/12/1",
    "coarse/4x4x4x4/2x2x2x2/24/1",
    "mesons/f64/4x4x4x4",
    "hist/even/f32/10000/uniform/9MiB",
    "hist/even/f32/65536/uniform/9MiB",
    "hist/weighted/f32/1200/uniform/9MiB",
    "hist/weighted/f32/5000/uniform/9MiB",
    "hist/weighted/f32/100003/sorted/9MiB",
    "hist/wide/f32/100/falling/9MiB",
    "hist/mean/f32/100/falling/9MiB",
    "hist/weighted-mean/f32/100/falling/9MiB",
    "hist/vary10/f32/100/falling/9MiB",
    "hist/mixed/f32/50/falling/9MiB",
];

/// A context that has run the tiny workloads and those called `further`, with the profile and the limits
/// of `target`.
fn used_like(target: &Target, further: &[&str]) -> Context {
    let context = common::open(&common::devices()[0], |options| {
        options.shipped =
            Some(shipped::names_for(target).iter().map(|&name| name.into()).collect());
        (options.limits, options.capabilities) = (target.limits, target.capabilities);
        options.imitates_gpu = true;
    });
    let further = further
        .iter()
        .filter(|name| common::is_wanted(name))
        .map(|name| catalog::workload(name).unwrap());
    for workload in common::tiny_workloads().chain(further) {
        match workload.prepare(&context).and_then(|mut trial| trial.check()) {
            Ok(()) | Err(Error::Unsupported(_)) => {}
            Err(error) => panic!("{}: {error}", workload.name()),
        }
    }
    common::assert_every_kernel_was_used(&context);
    context
}

fn target(architecture: &str, threads: u32, local_kib: u32, doubles: bool) -> Target {
    let is_amd = architecture.starts_with("gfx");
    Target {
        vendor: if is_amd { Vendor::Amd } else { Vendor::Intel },
        kind: Kind::Gpu,
        architecture: architecture.into(),
        compute_units: 100,
        limits: Limits { threads, local_bytes: local_kib << 10, ..Limits::NONE },
        capabilities: Capabilities {
            doubles,
            sub_groups: !is_amd,
            ptx: false,
            ..Capabilities::ALL
        },
    }
}

fn check(chip: &str, architecture: &str, threads: u32, local_kib: u32, doubles: bool) {
    let target = target(architecture, threads, local_kib, doubles);
    let context = used_like(&target, &REAL_SHAPES);
    let programs =
        [context.programs_in_use(), common::check_optional_paths(&context).programs_in_use()];
    check_programs(chip, &target, &programs.concat());
}

/// It is quick after `scripts/test`, which has run the same programs.
#[test]
#[ignore = "needs clang-19 and rocm-device-libs"]
fn smallest_limits_on_amd() {
    let target = Target {
        limits: Limits::PORTABLE,
        capabilities: Capabilities::NONE,
        ..target("gfx90a", 0, 0, false)
    };
    check_programs("gfx90a", &target, &used_like(&target, &[]).programs_in_use());
}

fn check_programs(chip: &str, target: &Target, programs: &[Specialisation]) {
    let compile = |program: &Specialisation| {
        let folder = tempfile::tempdir().unwrap();
        std::fs::write(folder.path().join("k.cl"), program.source(target)).unwrap();
        let compiler = if target.vendor == Vendor::Amd { clang } else { ocloc };
        compiler(chip, folder.path(), &program.options(target))
    };
    let used: Vec<_> = programs.par_iter().map(compile).collect();

    let mut faults = vec![];
    for (program, used) in programs.iter().zip(used) {
        let kernel = program.values.kernel().name;
        let Resources { registers, spilled_bytes, local_bytes } = used;
        println!(
            "{chip:<8} {kernel:<20} {registers:>3} registers, {spilled_bytes} B spilled, {local_bytes} B local"
        );
        // Those have 128 words for each work-item, which is too few for SU(3) in doubles.
        let may_spill = target.is_intel_before_arc();
        if spilled_bytes > 0 && !may_spill || local_bytes > target.limits.local_bytes {
            faults.push(format!("{kernel} takes {used:?} with\n{}", program.variant));
        }
    }
    assert!(faults.is_empty(), "on {chip}:\n{}", faults.join("\n"));
}

macro_rules! chips {
    ($($name:ident: $arguments:tt,)+) => {$(
        #[test]
        #[ignore = "needs the compilers that scripts/portability installs"]
        fn $name() {
            check $arguments;
        }
    )+};
}
chips! {
    amd_mi200: ("gfx90a", "gfx90a", 1024, 64, true),
    amd_mi300: ("gfx942", "gfx942", 1024, 64, true),
    amd_rdna3: ("gfx1100", "gfx1100", 1024, 64, true),
    intel_arc: ("acm-g10", "xe-12.55", 1024, 64, false),
    intel_max: ("pvc", "xe-12.60", 1024, 128, true),
    intel_gen9: ("skl", "xe-9.0", 256, 64, true),
    intel_iris_xe: ("tgllp", "xe-12.0", 512, 64, false),
}
