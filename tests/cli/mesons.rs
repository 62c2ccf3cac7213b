//! `gauge mesons`.

use serde_json::{Value, json};

use crate::Shell;
use crate::common::{python, reference};

pub const QUARK: &str = "--kappa 0.12 --csw 1.5";

/// With the files `c.2`, `c.4` and `c.6`.
pub fn shell() -> Shell {
    let shell = Shell::new();
    let chain = "--beta 5.7 --dims 4,4,4,4 --thermalise 0 --every 2 --count 3";
    shell.run(&format!("gauge generate {chain} --output c.{{}}")).unwrap();
    shell
}

fn numbers(value: &Value) -> Vec<f64> {
    serde_json::from_value(value.clone()).unwrap()
}

#[test]
fn files_give_their_lines_and_the_means_and_a_bad_one_is_named() {
    let shell = shell();
    shell.write("bad", "no links");
    let options = "--source 1,0,0,2 --json --means m.json --plot m.svg";
    let output = shell.output(&format!("gauge mesons c.2 bad c.4 c.6 {QUARK} {options}"));
    let [text, remarks] = [output.stdout, output.stderr].map(|own| String::from_utf8(own).unwrap());
    assert!(!output.status.success() && remarks.contains("bad: ") && remarks.contains("1 of 4"));
    let lines =
        Vec::from_iter(text.lines().map(|line| serde_json::from_str::<Value>(line).unwrap()));
    assert_eq!(Vec::from_iter(lines.iter().map(|line| &line["file"])), ["c.2", "c.4", "c.6"]);
    for line in &lines {
        let pion = numbers(&line["pion"]);
        assert!(
            pion[2] > 10.0 * pion[1] && pion[3] > pion[0] && line["iterations"].as_u64() > Some(5)
        );
        assert!((1e-13..1e-10).contains(&line["residual"].as_f64().unwrap()));
    }

    let means: Value = serde_json::from_str(&shell.read("m.json")).unwrap();
    let (mean, rho) =
        (&means["rho"]["means"][1], lines.iter().map(|line| numbers(&line["rho"])[1]));
    assert!((mean["value"].as_f64().unwrap() - rho.sum::<f64>() / 3.0).abs() < 1e-14);
    assert!(mean["error"].as_f64() > Some(0.0) && means["window"] == json!([1, 2]));
    assert!(shell.read("m.svg").contains("effective mass"));
    assert!(means["pion"]["mass"].is_null());
    let table = shell.run(&format!("gauge mesons c.2 c.4 {QUARK}")).unwrap();
    assert!(table.contains("the pion shows no plateau"), "{table}");
    let table = shell.run(&format!("gauge mesons c.2 c.4 {QUARK} --window 1,2")).unwrap();
    assert!(
        table.contains("antiperiodic") && table.contains("pion mass = ") && table.contains(" +- ")
    );
}

#[test]
fn what_it_cannot_take_is_named() {
    let shell = shell();
    for (options, cause) in [
        ("--kappa -0.25 --csw 1", "its kappa = 1 / (2 m + 8) is 0.133333333"),
        ("--kappa 0.5 --csw 1", "not between 0 and 0.25"),
        ("--kappa 0.1", "--csw"),
        ("--mass -0.25 --csw 1", "for that bare mass is 0.133333333"),
        ("--kappa 0.1 --csw 1 --window 1,3", "up to 2"),
        ("--kappa 0.1 --csw 1 --cf 1.1", "cf belongs to open boundaries"),
        ("--kappa 0.1 --csw 1 --source 0,0,4", "give 4 whole numbers"),
        ("--kappa 0.1 --csw 1 --source 0,0,0,4", "outside 4x4x4x4"),
        ("--kappa 0.1 --csw 1 --solver gcr", "choose from auto"),
        ("--kappa 0.1 --csw 1 --coarsen 2,2,2,2", "give 5 whole numbers"),
        ("--kappa 0.1 --csw 1 --coarsen 2,2,2,4,8", "4 sites along t make 1 of 4"),
        ("--kappa 0.1 --csw 1 --coarsen 2,2,2,2,8 --solver cg", "belongs to multigrid"),
        ("--kappa 0.1 --csw 1 --tolerance 2", "not between 0 and 1"),
        ("--kappa 0.1 --csw 1 --tolerance 1e-18", "what f64 can reach"),
        ("--kappa 0.1 --csw 1 --propagator c.2", "also the input"),
        ("c.4 --kappa 0.1 --csw 1 --propagator s.npy", "takes one file"),
        ("--kappa 0.1 --csw 1 --device host", "needs an OpenCL device"),
    ] {
        shell.fails(&format!("gauge mesons c.2 {options}"), cause);
    }
    let remarks = shell.remarks("gauge mesons c.2 c.2 --kappa 0.01 --csw 1");
    assert!(remarks.contains("the same field"), "{remarks}");
    assert!(remarks.contains("if 0.01 is a bare mass, give --kappa 0.124688279"), "{remarks}");
}

#[test]
#[ignore = "needs HEPCL_REFERENCE_DATA"]
fn numpy_finds_the_same_propagator_on_a_32_bit_file() {
    const SCRIPT: &str = "import sys, json, numpy as np, dirac_reference as d
from pathlib import Path
u, s = d.read(Path(sys.argv[1])).links.astype(complex), np.moveaxis(np.load(sys.argv[2]), 0, -1)
assert np.linalg.norm(d.Dirac(u, 0.12, 1.5, time_sign=1).apply(s) - d.point_source(u, 1)) < 12**0.5 * 1e-10
print(json.dumps(d.mesons(s)))";
    let (shell, file) = (Shell::new(), reference("gauge/ildg_milc_4x4x4x4.lime"));
    let options = "--periodic --source 0,0,0,1 --propagator s.npy";
    let found = shell.json(&format!("gauge mesons {} {QUARK} {options}", file.display()));
    let mut python = python();
    python
        .env("PYTHONPATH", reference("tools"))
        .args(["-c", SCRIPT])
        .arg(file)
        .arg(shell.path("s.npy"));
    let output = python.output().unwrap();
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    let expected: Value = serde_json::from_slice(&output.stdout).unwrap();
    for channel in ["pion", "rho", "scalar", "axial"] {
        let pairs = numbers(&found[channel]).into_iter().zip(numbers(&expected[channel]));
        assert_eq!(pairs.filter(|(a, b)| (a - b).abs() < 1e-13).count(), 4, "{channel}");
    }
}
