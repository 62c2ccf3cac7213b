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
    shell.write("own.toml", "[kernels.mine]").fails("kernels", "own.toml: unknown kernel `mine`");
}
