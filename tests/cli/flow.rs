use hepcl::Context;
use hepcl::lattice::gauge::file::Format;
use hepcl::lattice::{Action, GaugeField, Lattice, Storage};

use crate::Shell;

/// With a file called `hot`, whose field it also returns on a device.
pub fn shell() -> (Shell, GaugeField<f64>) {
    let (shell, lattice) = (Shell::new(), Lattice::new([6, 4, 4, 8]).unwrap());
    let context: &Context = &crate::common::device_contexts()[0];
    let field = GaugeField::random(context, lattice, Storage::Full, 1).unwrap();
    field.write(shell.path("hot"), Format::Nersc).unwrap();
    (shell, field)
}

#[test]
fn the_table_the_scales_the_plot_and_the_saved_field() {
    let (shell, mut field) = shell();
    let found = shell
        .json("gauge flow hot --action symanzik --step 0.1 --time 1.25 --plot p.svg --save cold");
    field
        .flow(Action::Symanzik, 0.1, 12)
        .and_then(|()| field.flow(Action::Symanzik, 0.05, 1))
        .unwrap();
    let (steps, clover) = (found["steps"].as_array().unwrap(), field.clover().unwrap());
    let value = |step: usize, key: &str| steps[step][key].as_f64().unwrap();
    assert_eq!((steps.len(), [0, 3, 13].map(|step| value(step, "t"))), (14, [0.0, 0.3, 1.25]));
    assert!(
        (value(13, "energy") - clover.energy).abs() + (value(13, "charge") - clover.charge).abs()
            < 1e-12
    );

    let t0 = found["t0"].as_f64().unwrap();
    let around = [0, 1].map(|next| (t0 * 10.0) as usize + next);
    assert_eq!(
        around.map(|step| value(step, "t").powi(2) * value(step, "energy") > 0.3),
        [false, true]
    );
    let saved = shell.json("gauge check cold");
    assert!(saved["format"] == "nersc" && saved["checksum"] == "ok");
    assert!((saved["plaquette"].as_f64().unwrap() - value(13, "plaquette")).abs() < 1e-13);
    assert!(shell.read("p.svg").contains("t² E"));

    let table = shell.run("gauge flow hot --time 0.04").unwrap();
    assert!(
        table.lines().count() == 5 && table.ends_with("t0 not reached, w0 not reached\n"),
        "{table}"
    );
    assert!(shell.json("gauge flow hot --time 0 --plot p.svg")["w0"].is_null());
}

#[test]
fn what_cannot_be_done_is_refused_at_once() {
    let (shell, _) = shell();
    shell.fails("gauge flow hot --time 1 --step 0.2", "stable only");
    shell.fails("gauge flow hot --time -1", "0 or more");
    shell.fails("gauge flow hot --time inf", "past the limit");
    shell.fails("gauge flow hot --time 1 --save hot", "also the input");
    shell.fails("gauge flow hot --time 1 --save .", "is a folder");
    shell.fails("gauge flow hot --time 1 --plot new/", "is a folder");
    shell.fails("gauge flow hot --time 1 --device host", "OpenCL device");
    shell.fails("gauge flow hot --time 1 --grid 1,1,1,2", "does not have 1 ranks");
}

#[test]
fn a_saved_flow_goes_on_from_its_time() {
    let (shell, _) = shell();
    let whole = shell.json("gauge flow hot --action symanzik --step 0.05 --time 2");
    let t0 = whole["t0"].as_f64().unwrap();
    for (format, stop) in [("nersc", 0.25), ("ildg", 1.5)] {
        shell.run(&format!("gauge flow hot --action symanzik --step 0.05 --time {stop} --save half --format {format}")).unwrap();
        let rest = shell.json("gauge flow half --step 0.05 --time 2");
        let [last, expected] = [&rest, &whole].map(|flow| {
            flow["steps"].as_array().unwrap().last().unwrap()["energy"].as_f64().unwrap()
        });
        assert!(rest["steps"][0]["t"] == stop && (last - expected).abs() < 1e-12);
        assert!((0.25..1.5).contains(&t0) && (rest["t0"].as_f64().unwrap() - t0).abs() < 1e-9);
    }
    shell.fails("gauge flow half --time 1", "t = 1.5 already");
    shell.fails("gauge flow half --time 2 --action wilson", "--action symanzik");
    let remarks = shell.remarks("gauge flow hot --time 0.1 --save cold --format npy");
    assert!(remarks.contains("cannot carry") && remarks.contains("FLOW_TIME = 0.1"), "{remarks}");
}

#[test]
#[ignore = "needs HEPCL_REFERENCE_DATA"]
fn a_long_symanzik_flow_in_steps_of_a_tenth() {
    let file = crate::common::reference("gauge/milc_le_8x8x8x8");
    let found = Shell::new()
        .json(&format!("gauge flow {} --action symanzik --time 6 --step 0.1", file.display()));
    assert!(
        (found["steps"][60]["plaquette"].as_f64().unwrap() - 0.999915).abs() < 1e-6
            && found["w0"].is_null()
    );
}
