use std::time::{Duration, Instant};

use serde_json::json;

use crate::Shell;

#[test]
fn devices_are_listed_and_selected() {
    let shell = Shell::new();
    let first = &shell.json("devices")[0];
    for key in ["index", "name", "vendor", "kind", "architecture", "fp64", "profile"] {
        assert!(!first[key].is_null(), "{key}");
    }
    let name = first["name"].as_str().unwrap();
    assert!(shell.run("--device 0 kernels").unwrap().contains(name));
    shell.fails("--device abacus kernels", name);
    let shell = shell.with("HEPCL_DEVICE", "abacus");
    shell.fails("kernels", "`abacus` matches no device");
    assert!(shell.run("kernels --device host").unwrap().starts_with("host"));
}

#[test]
fn without_a_driver_the_host_serves_at_once() {
    let shell = Shell::new().with("OCL_ICD_VENDORS", ".").with("OCL_ICD_FILENAMES", "");
    let began = Instant::now();
    assert_eq!(shell.json("devices"), json!([]));
    assert!(shell.run("kernels").unwrap().starts_with("host"));
    shell.fails("--device gpu kernels", "no OpenCL driver");
    shell.fails("tune", "OpenCL device");
    assert!(began.elapsed() < Duration::from_secs(8));
}

#[test]
fn kernels_shows_values_origins_and_defines() {
    let shell = Shell::new().with("HEPCL_PROFILE", "own.toml");
    shell.write("own.toml", "kernels.transfer_prolong.f32.own_rows = 7");
    let listing =
        shell.run("kernels prolong --class f32 --set transfer_prolong.bounds=[64,3]").unwrap();
    let listing = listing.split_whitespace().collect::<Vec<_>>().join(" ");
    for part in ["own_rows 7 user's profile", "min_blocks 3 override", "#define OWN_ROWS 7"] {
        assert!(listing.contains(part), "{listing}");
    }
    shell.fails("kernels --class evn", "unknown tag `evn`");
    shell.fails("kernels nothing", "histogram_fill");
    shell.fails("kernels --set histogram_fill.colour=1", "unknown parameter `colour`");
    shell.write("own.toml", "kernels.mine.unroll = 2").write("data", "1");
    assert!(
        shell
            .remarks("hist data --bins 1")
            .contains("own.toml: ignoring the unknown kernel `mine`")
    );
}

#[test]
fn a_driver_that_miscompiles_is_named_and_passed_over() {
    let shell = Shell::new();
    let listed = shell.json("devices");
    let is_pocl = |device: &&serde_json::Value| device["driver"].as_str().unwrap().contains("PoCL");
    // Only PoCL takes a faulty definition from the environment.
    let Some(index) =
        listed.as_array().unwrap().iter().find(is_pocl).map(|device| &device["index"])
    else {
        return;
    };
    let (shell, _) = crate::flow::shell();
    let shell = shell
        .with("HEPCL_CACHE_DIR", "cache")
        .with("POCL_EXTRA_BUILD_FLAGS", "-Dget_group_id=get_local_id -Dget_global_id=get_local_id")
        .with("POCL_KERNEL_CACHE", "0");
    shell.write("data", "1\n2\n");
    for command in ["hist data --bins 2 --range 0 4", "gauge flow hot --time 0.1"] {
        let message = shell.run(&format!("--device {index} {command}")).unwrap_err();
        assert!(message.contains("PoCL") && message.contains("cannot be used"), "{message}");
    }
    if listed.as_array().unwrap().len() == 1 {
        assert!(shell.run("kernels").unwrap().starts_with("host"));
        assert!(shell.remarks("kernels").contains("known case wrong"));
    }
}
