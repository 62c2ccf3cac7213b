//! Every kernel, on tiny inputs, with the profiles and limits of hardware that is not at hand.
//!
//! `scripts/portability` runs these again under Oclgrind and on Intel's CPU runtime.

mod common;

use std::process::Command;
use std::time::Instant;

use common::{check_optional_paths, devices, open, random, restrict};
use hepcl::registry::{Capabilities, Class, Limits, Profile, shipped};
use hepcl::{Context, Error, catalog};
use rand::seq::IndexedRandom;

/// Checks every tiny workload that the context can run, and that they use every kernel.
fn check_all(context: &Context, what: &str) {
    for workload in common::tiny_workloads() {
        let start = Instant::now();
        match workload.prepare(context).and_then(|mut trial| trial.check()) {
            Err(Error::Unsupported(_))
                if workload.name().contains("/f64/") && !context.target().capabilities.doubles => {}
            result => result.unwrap_or_else(|e| {
                panic!("{} with {what} on {}: {e}", workload.name(), context.device())
            }),
        }
        println!("{:6.1} s for {}", start.elapsed().as_secs_f64(), workload.name());
    }
    common::assert_every_kernel_was_used(context);
}

#[test]
fn shipped_profiles_name_only_what_exists() {
    for (name, profile) in shipped::all() {
        profile.check(catalog::KERNELS).unwrap_or_else(|error| panic!("{name}: {error}"));
    }
}

#[test]
#[ignore = "exhaustive; scripts/portability runs it"]
fn every_shipped_profile() {
    for device in devices() {
        for (name, _) in shipped::all() {
            let context = open(device, |options| {
                options.shipped = Some(vec![name.into()]);
                options.capabilities.doubles = name != "intel-arc";
                options.imitates_gpu = name != "cpu";
            });
            check_all(&context, name);
        }
    }
}

#[test]
fn the_smallest_limits_and_no_capabilities() {
    for device in devices() {
        let context = open(device, |options| {
            restrict(options);
            options.imitates_gpu = true;
        });
        check_all(&context, "no capabilities");
    }
}

#[test]
#[ignore = "exhaustive; scripts/portability runs it"]
fn doubles_without_wide_atomics() {
    for device in devices() {
        let context = open(device, |options| {
            restrict(options);
            options.capabilities =
                Capabilities { doubles: true, denormals: true, ..Capabilities::NONE };
        });
        check_all(&context, "doubles alone");
    }
}

#[test]
fn paths_that_the_defaults_leave_out() {
    for device in devices() {
        check_optional_paths(&open(device, |options| options.limits = Limits::PORTABLE));
    }
}

#[test]
#[ignore = "exhaustive; scripts/portability runs it"]
fn random_valid_parameters() {
    for (device, seed) in devices().iter().flat_map(|device| (0..3).map(move |seed| (device, seed)))
    {
        let (context, mut random) = (open(device, |_| {}), random(seed));
        let mut overrides = Profile::new();
        for kernel in catalog::KERNELS {
            for parameter in kernel.all_parameters() {
                let mut candidates = parameter.candidates();
                // Sizes that no vendor would choose find what depends on a power of two.
                match parameter.name {
                    "max_threads" => candidates.extend([1.into(), 24.into(), 100.into()]),
                    "force_blocks" => candidates.extend([0.into(), 1.into(), 7.into()]),
                    _ => {}
                }
                let Some(value) = candidates.choose(&mut random) else { continue };
                let next = overrides.clone().with(kernel.name, parameter.name, value.clone());
                let is_valid = context.set_overrides(next.clone()).is_ok()
                    && context.values(kernel, &Class::default()).is_ok();
                overrides = if is_valid { next } else { overrides };
            }
        }
        context.set_overrides(overrides.clone()).unwrap();
        check_all(&context, &overrides.to_string());
    }
}

/// A driver that has got one case wrong gets no further ones, so each has a process and a cache of its own.
#[test]
#[ignore = "for a driver that miscompiles, which scripts/rusticl installs"]
fn each_result_is_right_or_refused() {
    let Ok(name) = std::env::var("HEPCL_TEST_WORKLOAD") else {
        for workload in common::tiny_workloads() {
            let mut test = Command::new(concat!(env!("CARGO_MANIFEST_DIR"), "/scripts/rusticl"));
            test.arg(std::env::current_exe().unwrap()).env("HEPCL_TEST_WORKLOAD", workload.name());
            let status = test.args(["--ignored", "--nocapture", "-q", "right_or_refused"]).status();
            assert!(status.unwrap().success(), "{}", workload.name());
        }
        return;
    };
    let context = open(&devices()[0], |options| options.cache_dir = None);
    let run = || catalog::workload(&name).unwrap().prepare(&context)?.check();
    match run() {
        Ok(()) => println!("{name} is right"),
        Err(error @ (Error::Unusable { .. } | Error::Unsupported(_))) => {
            println!("{name} is refused: {error}");
            // Nor may the next attempt give a result or crash.
            assert!(run().is_err());
        }
        Err(error) => panic!("{name} on {}: {error}", context.device()),
    }
}
