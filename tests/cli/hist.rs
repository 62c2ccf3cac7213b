use serde_json::json;

use crate::Shell;

const HIST: &str = "hist data --bins 2 --range -2000 2000";

/// Each holds -1.5, 0.25 and 1234.5 in its `energy` column.
const TABLES: [&str; 16] = [
    "# energy scan\n# run energy\n1 -1.5\n2 0.25\n3 1234.5\n",
    "Energy\nrun,energy\n1,-1.5\n2,0.25\n3,1234.5\n",
    "2024 run summary\nenergy\n-1.5\n0.25\n1234.5\n",
    "#,energy\n#1,-1.5\n#2,0.25\n#3,1234.5\n",
    "id,energy\n1,-1.5\n2,0.25\n3,1234.5\n",
    "\u{feff}energy,id\r\n-1.5,1\r\n0.25,2\r\n1234.5,3",
    "id;Energy\r1;-1,5\r2;0,25\r3;1234,5\r",
    "id\t ENERGY \n1\t-1.5\n\n2\t 2.5e-1\n\t\n3\t1234.5\n\n",
    "Run 17, 2024\n\nid,energy\n1,-1.5\n2,0.25\n3,1234.5\n",
    "sep=;\nCalorimeter;;\nid;energy;\n1;\u{2212}1,5;\n2;0,25;\n3;1.234,5;\n",
    "\"id\",\"energy\"\n\"a, b\",\"-1,5\"\n\"c\nd\",\"0,25\"\n\"e\",\"1234,5\"\n",
    "id,energy\n1,-1.5\n2,+.25\n3,\"1,234.5\"\n",
    "energy\n-1,5\n0,25\n1234,5\n",
    "# energy id\n  -1.5   1\n  0.25   2\n# a remark\n1234.5   3\n",
    "Measured values\nenergy\n-1.5\n0.25\n1234.5\n",
    "energy|id\n-1.5|1\n0.25|2\n1234.5|3\n",
];

#[test]
fn tables_are_read_however_they_were_saved() {
    let shell = Shell::new();
    let utf16: Vec<_> =
        format!("\u{feff}{}", TABLES[0]).encode_utf16().flat_map(u16::to_le_bytes).collect();
    let latin1 = b"\xb5,energy\n1,-1.5\n2,0.25\n3,1234.5\n";
    for table in TABLES.map(str::as_bytes).into_iter().chain([&utf16[..], latin1]) {
        let result =
            shell.write("data", table).json(&format!("{HIST} --column energy --weights energy"));
        let found = [&result["counts"], &result["sums"], &result["squares"]];
        let expected = [&json!([1, 2]), &json!([-1.5, 1234.75]), &json!([2.25, 1523990.3125])];
        assert_eq!(found, expected, "{}", String::from_utf8_lossy(table));
    }
}

#[test]
fn the_only_numeric_column_needs_no_name() {
    let shell = Shell::new();
    for table in [
        "-1\n2\n3",
        "x\n-1\n2\n3",
        "My data\n\nx\n-1\n2\n3",
        "who,x\na,-1\nb,2\nc,3",
        "-1,5\n2\n3,5",
    ] {
        assert_eq!(shell.write("data", table).json(HIST)["counts"], json!([1, 2]), "{table}");
    }
    assert_eq!(
        shell.write("data", "1,-1\n2,2").json(&format!("{HIST} --column 1"))["counts"],
        json!([1, 1])
    );
}

#[test]
fn a_header_may_be_numbers() {
    let shell = Shell::new();
    shell.write("data", ",2023,2024\n0,1.5,-7\n1,2.5,8\n");
    for options in ["--column 2024", "--column 2 --header 1"] {
        assert_eq!(shell.json(&format!("{HIST} {options}"))["counts"], json!([1, 1]));
    }
}

#[test]
fn output_follows_a_symbolic_link() {
    let shell = Shell::new();
    std::os::unix::fs::symlink("real.svg", shell.write("real.svg", "").path("link.svg")).unwrap();
    shell.write("data", "1").run(&format!("{HIST} --plot link.svg")).unwrap();
    assert!(shell.read("real.svg").starts_with("<svg"));
}

#[test]
fn what_is_wrong_or_ambiguous_is_named() {
    let shell = Shell::new();
    let cases = [
        ("x\r\n1\r\n\r\n2\r\noops\r\n", "", "line 5: `oops` is not a number"),
        ("x\noops\n1\n2\n", "", "line 2: `oops`"),
        ("1.2.3\n1\n2\n", "", "line 1: `1.2.3`"),
        ("x,y\n1,2\n3,#N/A\n4,5\n", "--column y", "line 3: `#N/A`"),
        ("x,y\n1,2\n3,4,5\n4,5\n", "--column x", "line 3: there are 3 cells"),
        ("x,y\n1,2\n3\n4,5\n", "--column y", "line 3: there are 1 cells"),
        ("x,y\n1,2\n3,\n", "--column x --weights y", "line 3: the weight"),
        ("x,y\n1,2\n", "", "choose with --column from `x`, `y`"),
        ("x,y\n1,2\n", "--column z", "no column `z`"),
        ("x,X \n1,2\n", "--column #x", "give an index"),
        ("1,5\n2,25\n", "", "line 1 is ambiguous"),
        ("x;y\n1,234;1\n", "--column x", "may be 1234 or 1.234"),
        ("x;y\n1.5;1\n2,5;1\n", "--column x", "line 3: `2,5` has another decimal mark"),
        ("time [s] energy charge\n1 20 500\n3 40 700\n", "--column energy", "3 without names"),
        (
            "id,e,note\n1,5,a\n2,6,\"12 inch\n3,7,ok\n",
            "--column e",
            "line 3: a quote is never closed",
        ),
        ("1,2\n3,4\nx,y\n5,6\n7,8\n", "--column y", "no column `y`"),
        ("x,ids\n1.234,\"2,5\"\n3.500,\"4,5\"\n", "--column x", "may be 1.234 or 1234"),
        ("a b c\n1 2 3\n4   6\n7 8 9\n", "--column b", "line 3: there are 2 cells"),
        (",0,1\n0,1.5,7\n1,2.5,8\n", "--column 2", "give --header 1"),
        ("Muon data\n1,20\n3,40\n", "", "line 2 is ambiguous"),
        ("\n", "", "the file is empty"),
        ("\0\0\0", "", "neither a text file"),
    ];
    for (table, options, cause) in cases {
        shell.write("data", table).fails(&format!("{HIST} {options} --plot out.svg"), cause);
        assert!(!shell.path("out.svg").exists());
    }
    shell.fails("hist missing --bins 1", "missing");
    shell.write("data", "1").fails("hist data --bins 0", "not 0");
    shell.fails("hist data --bins 2 --range 3 1", "must rise");
    shell.fails("hist data --bins 2 --range -inf 1", "finite");
    shell.fails("hist data --edges 1,3,2", "sorted");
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
fn a_row_that_does_not_end_is_refused() {
    let (shell, start) = (Shell::new(), format!("e,note\n{}", "1,a\n".repeat(20_000)));
    let open_quote = format!("2,\"12 inch\n{}", "3,b\n".repeat(17 << 20));
    let blank_lines = "\n".repeat(65 << 20) + "3,b\n";
    for (rest, cause) in [(open_quote, "line 20002: no row ends"), (blank_lines, "limit of 64 MiB")]
    {
        shell
            .write("a.csv", start.clone() + &rest)
            .fails("hist a.csv --column e --bins 2 --range 0 4", cause);
    }
}
