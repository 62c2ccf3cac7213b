use serde_json::json;

use crate::Shell;

pub const HIST: &str = "hist data --bins 2 --range -2000 2000";

#[test]
fn output_follows_a_symbolic_link() {
    let shell = Shell::new();
    std::os::unix::fs::symlink("real.svg", shell.write("real.svg", "").path("link.svg")).unwrap();
    shell.write("data", "1").run(&format!("{HIST} --plot link.svg")).unwrap();
    assert!(shell.read("real.svg").starts_with("<svg"));
}

#[test]
fn every_sample_is_accounted_for_on_every_device() {
    let shell = Shell::new();
    shell.write("data", "x,y\n-inf,0\n0.3,0\n,0\nNaN,0\n1,0\n7,0\n");
    for device in ["auto", "host", "0"] {
        let result = shell
            .json(&format!("--device {device} hist data --column x --edges -1,0.3,1 --closed"));
        let expected = json!({
            "edges": [-1.0, 0.3, 1.0], "closed": true, "counts": [0, 2], "underflow": 1, "overflow": 1, "nan": 2
        });
        assert_eq!(result, expected);
    }
    assert_eq!(shell.json("hist data --column x --bins 1")["edges"], json!([0.3, 7.0]));
    assert_eq!(shell.write("data", "x\n").json("hist data --bins 1")["edges"], json!([0.0, 1.0]));
}

#[test]
fn whole_numbers_are_exact_to_64_bits() {
    let shell = Shell::new();
    shell.write(
        "data",
        "18446744073709551612\n18446744073709551613\n18446744073709551613\n-9223372036854775807\n",
    );
    let result = shell.json("hist data --bins 2 --range 18446744073709551612 18446744073709551614");
    assert_eq!((&result["counts"], &result["edges"][1]), (&json!([1, 2]), &json!(u64::MAX - 2)));
}

#[test]
fn a_small_file_starts_no_driver() {
    let shell = Shell::new().with("LD_DEBUG", "libs").with("LD_DEBUG_OUTPUT", "loaded");
    let loads_a_driver = |arguments| {
        shell.write("data", "1").run(arguments).unwrap();
        let logs = std::fs::read_dir(&shell.folder).unwrap().map(|entry| entry.unwrap().path());
        let log: String = logs.filter_map(|path| std::fs::read_to_string(path).ok()).collect();
        ["libpocl", "libnvidia-opencl", "libamdocl", "libigdrcl"]
            .iter()
            .any(|driver| log.contains(driver))
    };
    assert!(!loads_a_driver(HIST));
    assert!(loads_a_driver("devices"));
}

fn npy(
    description: &str,
    is_fortran: bool,
    shape: &str,
    data: impl IntoIterator<Item = u8>,
) -> Vec<u8> {
    let order = if is_fortran { "True" } else { "False" };
    let header =
        format!("{{'descr': {description}, 'fortran_order': {order}, 'shape': {shape}, }}\n");
    let start = [b"\x93NUMPY\x01\x00", &(header.len() as u16).to_le_bytes()[..], header.as_bytes()];
    start.concat().into_iter().chain(data).collect()
}

#[test]
fn arrays_are_read_in_either_byte_order_and_memory_order() {
    let shell = Shell::new();
    let record = |(x, w): (i16, f32)| [&x.to_be_bytes()[..], &w.to_le_bytes()].concat();
    let arrays = [
        npy(
            "'<f8'",
            false,
            "(3, 2)",
            [-1.0, 4.0, 2.0, 5.0, 3.0, 6.0].into_iter().flat_map(f64::to_le_bytes),
        ),
        npy("'>i4'", true, "(3, 2)", [-1, 2, 3, 4, 5, 6].into_iter().flat_map(i32::to_be_bytes)),
        npy(
            "[('x', '>i2'), ('w', '<f4')]",
            false,
            "(3,)",
            [(-1, 4.0), (2, 5.0), (3, 6.0)].into_iter().flat_map(record),
        ),
    ];
    for array in &arrays {
        let result = shell.write("data", array).json(&format!("{HIST} --column 0 --weights 1"));
        assert_eq!((&result["counts"], &result["sums"]), (&json!([1, 2]), &json!([4.0, 11.0])));
        shell.fails(&format!("{HIST} --column 2"), "no column `2`");
        shell.write("data", &array[..array.len() - 1]).fails(HIST, "truncated");
    }
    assert_eq!(shell.write("data", &arrays[1]).json(HIST)["counts"], json!([1, 5]));
    shell.write("data", npy("'<c8'", false, "(1,)", [0; 8])).fails(HIST, "<c8");
    shell.write("data", npy("'<f8'", false, "(4611686018427387904, 4)", [])).fails(HIST, "data: ");
}

#[test]
fn charts_show_the_counts_and_keep_names_as_text() {
    let shell = Shell::new();
    let chart =
        shell.write("data", "<b>&x\n-1\n2\n3\n").run(&format!("{HIST} --plot out.svg")).unwrap();
    let bars: Vec<_> = chart.lines().map(|line| line.matches('█').count()).collect();
    assert_eq!(bars, [24, 48, 0], "{chart}");
    assert!(shell.read("out.svg").contains("&lt;b&gt;&amp;x"));
    shell.fails(&format!("{HIST} --plot data"), "also the input");
}

#[test]
fn a_bad_axis_is_named() {
    let shell = Shell::new();
    shell.fails("hist missing --bins 1", "missing");
    shell.write("data", "1").fails("hist data --bins 0", "not 0");
    shell.fails("hist data --bins 2 --range 3 1", "must rise");
    shell.fails("hist data --bins 2 --range -inf 1", "finite");
    shell.fails("hist data --edges 1,3,2", "sorted");
}

#[test]
fn decimal_samples_on_decimal_edges() {
    let shell = Shell::new();
    shell.write("data", String::from_iter((-24..24).map(|tenths| format!("{tenths}e-1\n"))));
    for device in ["host", "0"] {
        let found = shell.json(&format!("hist data --bins 48 --range -2.4 2.4 --device {device}"));
        assert_eq!((&found["counts"], &found["edges"][3]), (&json!(vec![1; 48]), &json!(-2.1)));
    }
}

#[test]
fn weights_outside_the_range_are_reported() {
    let shell = Shell::new();
    shell.write("data", "x,w\n-5,2\n-6,3\n1,0.5\n9,4\n,7\n");
    let found = shell.json("hist data --bins 1 --range 0 2 --column x --weights w");
    let pair =
        |name| ["sum", "squares"].map(|part| found[format!("{name}_{part}")].as_f64().unwrap());
    assert_eq!(["underflow", "overflow", "nan"].map(pair), [[5.0, 13.0], [4.0, 16.0], [7.0, 49.0]]);
}

#[test]
fn a_plot_of_many_bins_has_their_heights() {
    let shell = Shell::new();
    shell.write("data", String::from_iter((0..40_010).map(|n| format!("{}\n", n / 10))));
    shell.run("hist data --bins 4001 --range 0 4001 --plot p.svg").unwrap();
    let svg = shell.read("p.svg");
    let ticks =
        svg.lines().filter_map(|line| line.parse::<f64>().ok()).filter(|&tick| tick < 100.0);
    assert_eq!(ticks.fold(0.0, f64::max), 10.0);
    shell.fails("hist data --bins 2 --plot p.png", "would be written as SVG");
    assert!(!shell.path("p.png").exists());
}

#[test]
fn neighbouring_doubles_get_bins_with_a_width() {
    let found = Shell::new().write("data", "1.0\n1.0000000000000002\n").json("hist data --bins 4");
    let edges: Vec<f64> = serde_json::from_value(found["edges"].clone()).unwrap();
    assert!(edges.is_sorted_by(|a, b| a < b) && found["underflow"] == 0 && found["overflow"] == 0);
}

#[test]
fn many_bins_take_the_memory_of_their_counts() {
    let shell = Shell::new();
    let limited = format!(
        "ulimit -d 2000000; exec {} hist data --bins 100000000",
        env!("CARGO_BIN_EXE_hepcl")
    );
    shell.write("data", "0.1\n0.7\n2.3\n9.9\n");
    let mut command = std::process::Command::new("sh");
    let output = command
        .args(["-c", &limited])
        .env("HEPCL_DEVICE", "host")
        .current_dir(&shell.folder)
        .output()
        .unwrap();
    assert!(String::from_utf8_lossy(&output.stdout).contains("4 in range"), "{output:?}");
}

#[test]
fn a_name_cannot_reach_the_terminal_or_break_a_plot() {
    let (shell, name) = (Shell::new(), "a\x1b[2J\u{9b}\u{202e}\u{fffe}b");
    shell
        .write("data", format!("{name},y\n1,2\n"))
        .run(&format!("{HIST} --column 0 --plot p.svg"))
        .unwrap();
    for text in [shell.run(HIST).unwrap_err(), shell.read("p.svg")] {
        assert!(
            text.contains(r"a\u001b[2J\u009b\u202e\ufffeb") && !text.contains('\x1b'),
            "{text}"
        );
    }
}

#[test]
fn files_are_counted_together() {
    let shell = Shell::new();
    shell.write("a.csv", "m,w\n1,2\n3,2\n").write("b.csv", "w;M\n0,5;9\n");
    let record = [5f64, 4.0].into_iter().flat_map(f64::to_le_bytes);
    shell.write("c.npy", npy("[('m', '<f8'), ('w', '<f8')]", false, "(1,)", record));
    let found =
        shell.piped("hist a.csv b.csv - c.npy --column m --weights w --bins 2", b"m,w\n2,1\n");
    let expected = [json!([1.0, 5.0, 9.0]), json!([3, 2]), json!([5.0, 4.5])];
    assert_eq!([&found["edges"], &found["counts"], &found["sums"]], expected.each_ref());

    assert!(
        shell.remarks("hist a.csv b.csv --column 0 --bins 1").contains("b.csv: its column `w`")
    );
    shell.fails("hist a.csv missing.csv --column m --bins 1", "missing.csv");
    shell.fails("hist - - --bins 1", "only once");
    shell.fails("hist a.csv b.csv --column m --bins 1 --output b.csv", "also the input");
    shell.write("d.csv", "x\n1\n").fails(
        "hist a.csv d.csv --column m --bins 1 --output h.json",
        "d.csv: there is no column `m`",
    );
    assert!(!shell.path("h.json").exists());
}

#[test]
fn each_axis_takes_its_own_options() {
    let shell = Shell::new();
    shell.write("data", "x,y\n0.5,2\n1.5,20\n1.5,100\n9007199254740993,\n");
    for options in [
        "--column x --bins 2 --range 0 2 --column y --bins 2 --range 1 100 --log --closed",
        "--column x --column y --edges 0,1,2 --bins 2 --log --range 1 100 --closed",
        "--bins 2 --range 0 2 --column x --column y --closed --edges 1,10,100",
    ] {
        let found = shell.json(&format!("hist data {options}"));
        assert_eq!(found["counts"], json!([[1, 0], [0, 2]]), "{options}");
        let y = json!({"name": "y", "edges": [1.0, 10.0, 100.0], "closed": true, "underflow": 0, "overflow": 0, "nan": 1});
        assert_eq!((&found["axes"][0]["overflow"], &found["axes"][1]), (&json!(1), &y));
    }
    let chart = shell.run("hist data --column x --edges 0,2 --column y --edges 0,200").unwrap();
    assert!(
        chart.contains("y, summed over the other axes")
            && chart.contains("3 in range, 0 below, 0 above, 1 NaN")
    );
    for (options, cause) in [
        ("--column x --bins 2 --bins 3", "each axis needs one --column"),
        ("--column x --bins 2 --range 0 1 --range 0 2", "--range is given twice"),
        ("--column x --edges 0,1 --range 0 1", "--range cannot be used with --edges"),
        ("--column x --bins 2 --range 0 1 --log", "positive range"),
        ("--column x --edges 0,1,1,2 --output h.json", "1 is repeated"),
        ("--column x --bins 1 --column y --bins 1 --column x --bins 1 --plot p.svg", "not 3"),
    ] {
        shell.fails(&format!("hist data {options}"), cause);
    }
}

#[test]
fn the_output_has_names_and_flow_bins() {
    let shell = Shell::new();
    shell.write("data", "m,w\n-3,1\n0.01,2\n0.1,3\n10,4\nnan,5\n");
    shell.run("hist data --column m --weights w --bins 3 --log --output h.json").unwrap();
    let found: serde_json::Value = serde_json::from_str(&shell.read("h.json")).unwrap();
    assert_eq!(found["axes"][0]["edges"], json!([0.01, 0.1, 1.0, 10.0]));
    assert_eq!(found["axes"][0]["metadata"]["name"], "m");
    let storage = json!({"type": "weighted", "values": [1.0, 2.0, 3.0, 4.0, 5.0], "variances": [1.0, 4.0, 9.0, 16.0, 25.0]});
    assert_eq!(found["storage"], storage);
    assert!(
        shell
            .run("hist data --column m --edges -inf,0,inf --json")
            .unwrap()
            .contains("[-1e999,0.0,1e999]")
    );
}

#[test]
fn plots_have_round_ticks_and_labels() {
    let shell = Shell::new();
    shell.write(
        "data",
        String::from_iter(
            ["mass,eta\n".into()]
                .into_iter()
                .chain((1..900).map(|n| format!("{},{}\n", 0.3 + f64::from(n * n) / 3e3, n % 5))),
        ),
    );
    let texts = |options: &str| {
        shell.run(&format!("hist data {options} --plot p.svg")).unwrap();
        shell
            .read("p.svg")
            .lines()
            .filter(|line| !line.starts_with('<'))
            .collect::<Vec<_>>()
            .join("|")
    };
    let steps = texts("--column mass --bins 30 --range 0.3 300 --log");
    assert!(
        ["1|10|100", "mass", "Entries per bin"].iter().all(|part| steps.contains(part)),
        "{steps}"
    );
    assert_eq!(
        shell
            .read("p.svg")
            .matches(r##"<polyline fill="none" opacity="1" stroke="#000000" stroke-width="1""##)
            .count()
            .min(30),
        30
    );
    let map = texts(
        "--column mass --bins 6 --range 0 3e6 --column eta --edges -inf,0,1,2,inf --weights eta",
    );
    assert!(
        ["2×10⁶", "eta", "Sum of weights per bin"].iter().all(|part| map.contains(part)),
        "{map}"
    );
    assert!(texts("--column mass --edges -inf,-inf,10,20,30,inf,inf").contains("10|15|20|25|30"));
    assert!(texts("--column mass --edges -inf,20,inf").contains("0|10|20|30|40"));
    for empty in [
        "--column eta --bins 2 --range 7 8 --log",
        "--column eta --edges -inf,inf --column mass --edges -2,-1 --scale log",
    ] {
        assert!(texts(empty).contains("eta"));
    }
}
