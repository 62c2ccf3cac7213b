use hepcl::Context;
use hepcl::lattice::gauge::file::Format;
use hepcl::lattice::{GaugeField, Lattice, Storage};
use serde_json::{Value, json};

use crate::Shell;

/// With a single-precision NERSC file called `good`, and the same with one bit changed, `bad`.
fn shell() -> (Shell, f64) {
    let (shell, lattice) = (Shell::new(), Lattice::new([2, 4, 6, 2]).unwrap());
    let field =
        GaugeField::<f32>::random(&Context::open("host").unwrap(), lattice, Storage::Full, 1)
            .unwrap();
    field.write(shell.path("good"), Format::Nersc).unwrap();
    let mut bytes = std::fs::read(shell.path("good")).unwrap();
    *bytes.last_mut().unwrap() ^= 1;
    shell.write("bad", &bytes).write("cut", &bytes[..bytes.len() / 2]);
    (shell, field.plaquette().unwrap().mean)
}

#[test]
fn check_goes_on_past_a_bad_file() {
    let (shell, _) = shell();
    let output = shell.output("gauge check cut bad missing good --json");
    let [lines, errors] =
        [output.stdout, output.stderr].map(|bytes| String::from_utf8(bytes).unwrap());
    let states: Vec<_> = lines
        .lines()
        .map(|line| serde_json::from_str::<Value>(line).unwrap()["checksum"].take())
        .collect();
    assert!(!output.status.success() && states == [json!("mismatch"), json!("ok")]);
    for cause in ["cut: the file is truncated", "bad: checksum mismatch", "missing: ", "3 of 4"] {
        assert!(errors.contains(cause), "{errors}");
    }
    assert!(shell.run("gauge check bad --no-verify").unwrap().contains("checksum mismatch"));
}

#[test]
fn convert_keeps_the_links_and_their_precision() {
    let (shell, plaquette) = shell();
    for (format, precision) in
        [("nersc", 32), ("ildg", 32), ("milc", 32), ("npy", 32), ("openqcd", 64)]
    {
        shell.run(&format!("gauge convert good out --format {format}")).unwrap();
        for device in ["host", "0"] {
            let found = shell.json(&format!("gauge check out --device {device}"));
            let described = [&found["format"], &found["precision"], &found["dims"]];
            assert_eq!(described, [&json!(format), &json!(precision), &json!([2, 4, 6, 2])]);
            assert!((found["plaquette"].as_f64().unwrap() - plaquette).abs() < 1e-14);
        }
    }
    shell.fails("gauge check good --dims 4,2,6,2", "states 2x4x6x2, not the 4x2x6x2");
    shell.fails("gauge convert bad none --format ildg", "--no-verify");
    shell.fails("gauge convert good none --format scidac", "choose from nersc, ildg");
    shell.fails("gauge convert good good --format milc", "also the input");
    assert!(!shell.path("none").exists());
}
