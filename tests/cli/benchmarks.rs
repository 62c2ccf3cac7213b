use serde_json::{Value, json};

use crate::Shell;

const CASE: &str = "hist/even/f32/256/uniform/256KiB";

#[test]
fn a_run_is_recorded_and_reported() {
    let shell = Shell::new();
    let lines = shell.run(&format!("bench {CASE} bandwidth/32GiB --all-devices --json")).unwrap();
    assert_eq!(lines.lines().count(), shell.json("devices").as_array().unwrap().len());
    let mut run: Value = serde_json::from_str(lines.lines().next().unwrap()).unwrap();
    let case = &run["cases"][0];
    assert_eq!((&case["name"], &case["verified"]), (&json!(CASE), &json!(true)));
    let number = |value: &Value| value.as_f64().unwrap();
    let rate = 262.144 / number(&case["median_us"]);
    let share = rate / number(&run["device"]["bandwidth_gb_per_s"]);
    assert!((number(&case["gb_per_s"]) / rate - 1.0).abs() < 1e-9);
    assert!((number(&case["bandwidth_share"]) / share - 1.0).abs() < 1e-9);
    assert!(case["parameters"]["histogram_fill"]["max_threads"].is_u64());
    assert!(run["device"]["driver"].is_string() && run["version"].is_string());
    assert!(run["skipped"][0]["reason"].as_str().unwrap().contains("out of memory"));

    let hostile = "</td><script>alert(1)</script>";
    (run["device"]["name"], run["cases"][0]["name"]) = (json!(hostile), json!(hostile));
    shell.write("a.json", &lines).write("b.json", format!("\u{feff}{run:#}"));
    shell.run("report a.json b.json --output page.html").unwrap();
    let page = shell.read("page.html");
    assert!(page.contains(CASE) && page.contains("&lt;script&gt;") && !page.contains("<script"));

    shell.fails("report a.json --output a.json", "also the input");
    shell
        .write("cut.json", &lines[..50])
        .fails("report cut.json --output none.html", "cut.json: not a benchmark run");
    shell
        .write("new.json", r#"{"format": 2}"#)
        .fails("report new.json --output none.html", "format 2");
    assert!(!shell.path("none.html").exists());
}

#[test]
fn only_the_timed_kernels_are_recorded() {
    let run = Shell::new().json("bench restrict/wilson/f32/4x2x1x2/2x2x1x2/5");
    let kernels = run["cases"][0]["parameters"].as_object().unwrap().keys();
    assert_eq!(Vec::from_iter(kernels), ["transfer_restrict"]);
}

#[test]
fn an_unknown_case_is_an_error() {
    Shell::new().fails("bench nothing", "no case matches `nothing`");
}

#[test]
fn tuning_exports_a_profile_that_can_be_used() {
    let shell = Shell::new().with("HEPCL_CACHE_DIR", "cache");
    let report = shell.run(&format!("tune {CASE} --budget 4 --export own.toml")).unwrap();
    assert!(report.contains(" us, "), "{report}");
    assert!(shell.read("own.toml").contains("tuned_on"));
    assert_eq!(
        shell.json(&format!("bench {CASE} --profile own.toml"))["cases"][0]["verified"],
        true
    );
}

#[test]
fn an_export_is_checked_before_any_tuning() {
    let (shell, mine) = (Shell::new(), "kernels.scan.max_threads = 64");
    shell.write("mine.toml", mine);
    shell.fails("--profile mine.toml tune --budget 0 --export mine.toml", "also the input");
    let shell = shell.with("HEPCL_PROFILE", "mine.toml").with("HEPCL_CACHE_DIR", "cache");
    shell.fails("tune --budget 0 --export mine.toml", "also the input");
    shell.fails(&format!("tune {CASE} --budget 1 --export none/new.toml"), "none/new.toml");
    assert!(shell.read("mine.toml") == mine && !shell.path("cache").exists());

    shell
        .write("earlier.toml", mine)
        .fails("tune --budget 0 --export earlier.toml", "nothing is tuned");
    shell.write("data", "1").fails("hist data --bins 1 --plot mine.toml", "also the input");
    assert!(shell.read("mine.toml") == mine && shell.read("earlier.toml") == mine);
}
