//! `gauge generate`, and `gauge flow` on what it makes.

use std::fs;

use hepcl::Context;
use hepcl::lattice::gauge::file::Format;
use hepcl::lattice::{Complex, Estimate, GaugeField, Order};
use serde_json::{Value, json};

use crate::Shell;

pub const GENERATE: &str =
    "gauge generate --beta 5.4 --dims 4,4,4,8 --seed 7 --thermalise 6 --every 2";
/// In a shell's order.
pub const FILES: &str = "e/c.10 e/c.12 e/c.14 e/c.8";

fn lines(shell: &Shell, command: &str) -> Vec<Value> {
    let text = shell.run(&format!("{command} --json")).unwrap();
    text.lines().map(|line| serde_json::from_str(line).unwrap()).collect()
}

/// With [`FILES`].
pub fn shell() -> Shell {
    let shell = Shell::new();
    shell.run(&format!("{GENERATE} --count 4 --output e/c.{{}}")).unwrap();
    shell
}

fn number(value: &Value) -> f64 {
    value.as_f64().unwrap()
}

fn links(shell: &Shell, name: &str) -> GaugeField<f64> {
    GaugeField::read(&Context::open("host").unwrap(), shell.path(name)).unwrap()
}

/// Writes a copy of `from` whose last time links are multiplied by `factor`.
fn with_last_slice(shell: &Shell, from: &str, to: &str, factor: f64) {
    let mut field = links(shell, from);
    let mut numbers: Vec<Complex<f64>> = field.export(Order::Lexicographic).unwrap();
    let last = numbers.chunks_mut(36).skip(7 * 64);
    last.flat_map(|site| &mut site[27..]).for_each(|number| *number *= factor);
    field.import(&numbers, Order::Lexicographic).unwrap();
    field.write(shell.path(to), Format::Ildg).unwrap();
}

#[test]
fn files_say_how_they_were_made_and_the_chain_goes_on_from_them() {
    let shell = Shell::new();
    for (precision, ending) in [(64, "lime"), (32, "nersc")] {
        let made = lines(
            &shell,
            &format!("{GENERATE} --count 3 --precision {precision} --output a.{{}}.{ending}"),
        );
        assert_eq!(
            json!(Vec::from_iter(made.iter().map(|line| &line["update"]))),
            json!([8, 10, 12])
        );
        let said = shell.json(&format!("gauge check {}", made[2]["file"].as_str().unwrap()));
        let stated = ["beta", "seed", "sequence", "precision", "checksum"].map(|key| &said[key]);
        assert_eq!(json!(stated), json!([5.4, 7, 12, precision, "ok"]));
        assert!((number(&said["plaquette"]) - number(&made[2]["plaquette"])).abs() < 1e-6);

        shell
            .run(&format!("gauge generate --from a.8.{ending} --every 4 --output b.{{}}.{ending}"))
            .unwrap();
        let [whole, resumed] = ["a", "b"].map(|run| links(&shell, &format!("{run}.12.{ending}")));
        assert!(
            whole.export(Order::Lexicographic).unwrap()
                == resumed.export(Order::Lexicographic).unwrap()
        );
    }
    shell.run(&format!("{GENERATE} --output a.{{}}.lime")).unwrap();
    shell.fails(
        "gauge generate --beta 6 --dims 4,4,4,8 --thermalise 0 --every 8 --output a.{}.lime",
        "holds another field",
    );
    shell.fails(&format!("{GENERATE} --count 2 --output c"), "needs {}");
    shell.fails("gauge generate --beta 6 --dims 4,4,4,5 --output c", "even extents");
    shell.fails("gauge generate --beta 6 --output c", "give --dims");
    shell.fails("gauge generate --beta -1 --dims 4,4,4,4 --output c", "beta is -1");
}

/// Boyd et al. have 0.593678(24) on 16⁴. On 8⁴ it is higher by about 5e-4.
#[test]
fn the_plaquette_at_beta_6() {
    let command =
        "gauge generate --beta 6 --dims 8,8,8,8 --thermalise 30 --count 40 --every 2 --output c.{}";
    let plaquettes =
        Vec::from_iter(lines(&Shell::new(), command).iter().map(|line| number(&line["plaquette"])));
    let Estimate { value, error, .. } = Estimate::of_mean(&plaquettes);
    assert!((value - 0.593678).abs() < 5e-4 + 3.0 * error && error < 1e-3, "{value} +- {error}");
}

#[test]
fn the_scale_of_an_ensemble_is_that_of_its_mean_energy() {
    let shell = shell();
    let found = shell.json(&format!("gauge flow {FILES} --time 1.5 --step 0.05 --plot p.svg"));
    assert_eq!(found["files"][3], shell.json("gauge flow e/c.8 --time 1.5 --step 0.05"));
    assert_eq!(found["chain"], json!(["e/c.8", "e/c.10", "e/c.12", "e/c.14"]));
    assert_eq!(found["charges"][0], found["files"][3]["steps"][30]["charge"]);
    assert!(shell.read("p.svg").contains("<polygon"));

    let mean = |step: usize| {
        let energies = found["files"]
            .as_array()
            .unwrap()
            .iter()
            .map(|file| number(&file["steps"][step]["energy"]));
        (0.05 * step as f64).powi(2) * energies.sum::<f64>() / 4.0
    };
    let (t0, error) = (number(&found["t0"]), number(&found["t0_error"]));
    let (before, share) = ((t0 / 0.05) as usize, (t0 / 0.05).fract());
    assert!((mean(before) + share * (mean(before + 1) - mean(before)) - 0.3).abs() < 1e-3);
    assert!(error > 0.001 * t0 && error < 0.2 * t0 && number(&found["w0_error"]) > 0.0);

    let stopped = shell.json(&format!("gauge flow {FILES} --until t0 --step 0.05"));
    assert_eq!((&stopped["t0"], &stopped["t0_error"]), (&found["t0"], &found["t0_error"]));
    assert!(number(&stopped["charge_time"]) < 1.5 * t0);
}

#[test]
fn short_flows_are_repeated_until_they_reach_the_ensembles_scale() {
    let shell = shell();
    // Random links have a far smaller t0.
    let hot = GaugeField::<f64>::random(
        &Context::open("host").unwrap(),
        "4,4,4,8".parse().unwrap(),
        Default::default(),
        1,
    );
    hot.unwrap().write(shell.path("hot"), Format::Nersc).unwrap();
    let [stopped, whole] = ["--until t0", "--time 1.5"]
        .map(|end| shell.json(&format!("gauge flow {FILES} hot {end}")));
    assert!(1.1 * number(&whole["files"][4]["t0"]) < number(&whole["t0"]));
    assert!((number(&stopped["t0"]) - number(&whole["t0"])).abs() < 1e-6);
}

#[test]
fn a_bad_file_is_named_and_unlike_ones_are_refused() {
    let shell = shell();
    let mut bytes = fs::read(shell.path("e/c.10")).unwrap();
    bytes[100_000] ^= 1;
    shell.write("damaged", &bytes).write("short", &bytes[..100_000]);
    let output = shell.output("gauge flow e/c.8 damaged short missing e/c.12 --time 0.1 --json");
    let (found, remarks): (Value, _) = (
        serde_json::from_slice(&output.stdout).unwrap(),
        String::from_utf8(output.stderr).unwrap(),
    );
    assert_eq!(found, shell.json("gauge flow e/c.8 e/c.12 --time 0.1"));
    assert!(!output.status.success() && remarks.contains("3 of 5 files failed"));
    assert!(
        ["damaged: checksum", "short: ", "missing: "].iter().all(|cause| remarks.contains(cause)),
        "{remarks}"
    );

    shell
        .run("gauge generate --beta 5.4 --dims 4,4,4,4 --thermalise 0 --every 1 --output small")
        .unwrap();
    shell.run("gauge generate --beta 6 --from e/c.8 --every 1 --output finer").unwrap();
    with_last_slice(&shell, "e/c.8", "open", 0.0);
    shell.fails("gauge flow e/c.8 small --time 1", "small has the lattice 4x4x4x4");
    shell.fails("gauge flow e/c.8 finer --time 1", "finer has beta = 6");
    shell.fails("gauge flow e/c.8 open --time 0", "with open time");
    assert!(shell.remarks("gauge flow e/c.8 e/c.8 --time 0").contains("the same field"));
}

#[test]
fn kept_results_are_used_until_the_file_or_the_settings_change() {
    let shell = shell();
    let flow =
        |files: &str, time| shell.json(&format!("gauge flow {files} --time {time} --output kept"));
    let kept = || {
        Vec::from_iter(fs::read_dir(shell.path("kept")).unwrap().map(|entry| entry.unwrap().path()))
    };
    let (first, path) = (flow("e/c.8", 0.1), kept().remove(0));
    assert_eq!(flow(FILES, 0.1), shell.json(&format!("gauge flow {FILES} --time 0.1")));

    let mut marked: Value = serde_json::from_slice(&fs::read(&path).unwrap()).unwrap();
    marked["steps"][0]["plaquette"] = 2.into();
    fs::write(&path, marked.to_string()).unwrap();
    let plaquette = |time| number(&flow("e/c.8", time)["files"][0]["steps"][0]["plaquette"]);
    assert!(
        marked["format"] == 1 && plaquette(0.1) == 2.0 && plaquette(0.2) < 1.0 && kept().len() == 5
    );
    fs::write(&path, &marked.to_string()[..100]).unwrap();
    assert_eq!(flow("e/c.8", 0.1), first);
    fs::copy(shell.path("e/c.10"), shell.path("e/c.8")).unwrap();
    assert_ne!(flow("e/c.8", 0.1), first);
}

#[test]
fn open_boundaries_take_the_scale_from_central_slices() {
    let shell = shell();
    with_last_slice(&shell, "e/c.8", "open", 0.0);
    with_last_slice(&shell, "e/c.8", "signed", -1.0);
    let [plain, signed, open, central] = ["e/c.8", "signed", "open", "open --slices 2,5"]
        .map(|file| shell.json(&format!("gauge flow {file} --until t0 --step 0.05")));
    assert!(
        signed["boundary"] == "antiperiodic"
            && (number(&signed["t0"]) - number(&plain["t0"])).abs() < 1e-12
    );
    assert!(
        open["boundary"] == "open"
            && open["window"] == json!([2, 5])
            && open["t0"] == central["t0"]
    );
    let slices =
        Vec::from_iter(open["steps"][3]["slice_energies"].as_array().unwrap().iter().map(number));
    for (flow, slices) in [(&open, &slices[1..7]), (&central, &slices[2..6])] {
        assert!(
            (number(&flow["steps"][3]["energy"])
                - slices.iter().sum::<f64>() / slices.len() as f64)
                .abs()
                < 1e-14
        );
    }
    assert!(shell.run("gauge flow open --time 0").unwrap().contains("slices 2 to 5 of 8"));
    shell.fails("gauge flow open --time 1 --slices 0,5", "not within 1 to 6");
    shell.fails("gauge flow open --time 1 --action symanzik", "not defined with open");
    shell.fails("gauge flow open --time 1 --tolerance 0", "tolerance is 0");
}
