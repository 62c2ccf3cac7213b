use hepcl::Context;
use hepcl::lattice::gauge::file::Format;
use hepcl::lattice::{GaugeField, Lattice, Order, Storage};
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

#[test]
fn conversion_keeps_or_notes_what_a_file_says() {
    let (shell, _) = shell();
    shell.run("gauge convert good a --format nersc --lfn lfn://x/<1>& --ensemble-id b6.0 --sequence 70").unwrap();
    shell.run("gauge convert a b --format ildg --precision 64").unwrap();
    shell.run("gauge convert b c --format nersc --precision 32").unwrap();
    for (file, precision) in [("a", 32), ("b", 64), ("c", 32)] {
        let found = shell.json(&format!("gauge check {file}"));
        let said = ["lfn", "ensemble_id", "sequence", "precision"].map(|key| found[key].clone());
        assert_eq!(said, [json!("lfn://x/<1>&"), json!("b6.0"), json!(70), json!(precision)]);
    }
    assert!(shell.remarks("gauge convert c d --format milc").contains("SEQUENCE_NUMBER = 70"));
    shell.fails("gauge convert c e --format milc --lfn x", "no place");
    shell.fails("gauge convert c e --format milc --precision 64", "32 bits");
    shell.fails("gauge convert c e.npy --format milc", "would be written as MILC");
}

#[test]
fn links_outside_su3_are_a_boundary_or_a_warning() {
    let (shell, host, lattice) =
        (Shell::new(), Context::open("host").unwrap(), Lattice::new([2, 2, 2, 4]).unwrap());
    let mut field = GaugeField::<f64>::random(&host, lattice, Storage::Full, 1).unwrap();
    let links = field.export(Order::Lexicographic).unwrap();
    for (factor, boundary) in
        [(1.0, "periodic"), (-1.0, "antiperiodic"), (0.0, "open"), (1.08, "periodic")]
    {
        let mut changed = links.clone();
        changed
            .chunks_mut(36)
            .skip(24)
            .flat_map(|site| &mut site[27..])
            .for_each(|entry| *entry *= factor);
        field.import(&changed, Order::Lexicographic).unwrap();
        field.write(shell.path("links"), Format::Nersc).unwrap();
        assert_eq!(shell.json("gauge check links")["boundary"], boundary);
        assert_eq!(shell.remarks("gauge check links").contains("not in SU(3)"), factor > 1.0);
        let header =
            String::from_utf8_lossy(&std::fs::read(shell.path("links")).unwrap()).into_owned();
        assert!(header.contains(&format!("BOUNDARY_4 = {}", boundary.to_uppercase())));
    }
}
