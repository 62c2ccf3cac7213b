//! CSV files, however they were saved.

use serde_json::json;

use crate::hist::HIST;
use crate::{Shell, gzipped};

/// Each holds -1.5, 0.25 and 1234.5 in its `energy` column.
const TABLES: [&str; 16] = [
    "# energy scan\n# run energy\n1 -1.5\n2 0.25\n3 1234.5\n",
    "Energy\nrun,energy\n1,-1.5\n2,0.25\n3,1234.5\n",
    "2024 run summary\nenergy\n-1.5\n0.25\n1234.5\n",
    "#,energy\n1,-1.5\n2,0.25\n3,1234.5\n",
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
fn what_is_wrong_or_ambiguous_is_named() {
    let shell = Shell::new();
    let cases = [
        ("x\r\n1\r\n\r\n2\r\noops\r\n", "", "line 5: `oops` is not a number"),
        ("x\n1\n#DIV/0!\n2\n", "", "line 3: `#DIV/0!` is not a number"),
        ("x\noops\n1\n2\n", "", "line 2: `oops`"),
        ("# x,y\noops,1.5\n2.5,3\n4.5,5\n", "--column 0", "line 2: `oops`"),
        ("2024 run summary\n# energy\noops\n15\n", "", "give --header LINE"),
        ("2024 run summary\n# energy\noops\n15\n", "--column energy", "line 3: `oops`"),
        ("My data\nx\n1\n2\n", "", "line 2: `x` is not a number; if the data start further down"),
        ("oops,1.5\n2.5,3\n4.5,5\n", "--column 0", "line 1: `oops`"),
        ("x,2023\n1,2\n3,4\n", "--column 1", "give --header 1"),
        ("NA\n1\n2\n", "", "give --header 1"),
        ("x y\n1 2\n3 4\n\ntotal\n10\n", "--column 0", "line 5: `total`"),
        ("Results, final\n\n1,5\n2,25\n", "--column 0", "line 3 is ambiguous"),
        ("# Source: a, b\n1,5\n2,25\n", "--column 0", "line 2 is ambiguous"),
        ("Run 17, 2024\nGain, 3\n\nenergy,pt\n14.978,9\n", "--column 0", "give --header LINE"),
        ("x,y\n1,\n\nx,y\n3,4\n", "--column x", "line 4 has no numbers"),
        ("x,y\n1,2\n\nx,y,z\n3,4,5\n", "--column x", "if a second table starts there"),
        ("id,e\n1,2\n2,3\nTotal,5\n", "--column e", "line 4 seems to sum up"),
        ("who;e\na;2\nb;3\n\nSUM:;5\nMean;2,5\n", "", "line 5 seems to sum up"),
        ("who,e\na,1\nb,2\nSubtotal,3\n", "", "line 4 seems to sum up"),
        ("who,e\na,1\nb,2\nTotal,3\nc,4\nTotal,4\n", "", "line 4 seems to sum up"),
        ("e,run\n1,a\n3,a\n2,Run a mean\n4,b\n4,Run b mean\n", "", "line 4 seems to sum up"),
        ("who,e\nGrand total,3\na,1\nb,2\n", "", "line 2 seems to sum up"),
        ("who,n,share\na,1,0.5\nb,3,0.1\nTotal,4,0.2\n", "--column share", "give --all-rows"),
        ("who;e\na;2,5\nb;3\nc;2\nd;3,001\nGesamt;10,5\n", "", "line 6 seems to sum up"),
        ("e\n4\n5\n3\n4\n16\n", "", "line 6 seems to sum up"),
        ("who,e\nSubtotal,3\na,1\nb,2\nSubtotal,4\nc,4\n", "", "line 2 seems to sum up"),
        ("k,e\ntotal,7\nel,2\ntotal,6\nel,1\nGrand Total,16\n", "", "line 6 seems to sum up"),
        ("x\n1\n", "--header 9", "--header is too far down"),
        ("1.2.3\n1\n2\n", "", "line 1: `1.2.3`"),
        ("x,y\n1,2\n3,#N/A\n4,5\n", "--column y", "line 3: `#N/A`"),
        ("x,y\n1,2\n3,4,5\n4,5\n", "--column x", "line 3: there are 3 cells"),
        ("x,y\n1,2\n3\n4,5\n", "--column y", "line 3: there are 1 cells"),
        ("x,y\n1,2\n3,\n", "--column x --weights y", "line 3: the weight"),
        ("x,y\n1,2\n", "", "choose with --column from `x`, `y`"),
        ("x,y\n1,2\n", "--column z", "no column `z`"),
        ("x,X \n1,2\n", "--column #x", "give an index"),
        ("1,5\n2,25\n", "", "line 1 is ambiguous"),
        ("x;y\n1,234;1\n", "--column x", "may be 1234, with --decimal point, or 1.234"),
        ("x;y\n1.5;1\n2,5;1\n", "--column x", "line 3: `2,5` has another decimal mark"),
        ("time [s] energy charge\n1 20 500\n3 40 700\n", "--column energy", "3 without names"),
        (
            "id,e,note\n1,5,a\n2,6,\"12 inch\n3,7,ok\n",
            "--column e",
            "line 3: a quote is never closed",
        ),
        ("1,2\n3,4\nx,y\n5,6\n7,8\n", "--column y", "no column `y`"),
        (
            "x,ids\n1.234,\"2,5\"\n3.500,\"4,5\"\n",
            "--column x",
            "may be 1.234, with --decimal point, or 1234",
        ),
        ("a b c\n1 2 3\n4   6\n7 8 9\n", "--column b", "line 3: there are 2 cells"),
        (",0,1\n0,1.5,7\n1,2.5,8\n", "--column 2", "give --header 1"),
        ("Muon data\n1,20\n3,40\n", "", "line 2 is ambiguous"),
        ("run17\n1,17\n2,25\n3,31\n", "--column 0", "may be 1, with --delimiter comma, or 1.17"),
        ("energy\nGeV\n13,2\n1,32\n", "--column 0", "may be 13, with --delimiter comma, or 13.2"),
        ("1,17\n2,25\n3,31\n4\n", "--column 0", "line 1 is ambiguous"),
        ("1,7,3\n2,8,4\n3,9,5\n", "--column 3", "no column `3`"),
        ("0,1\n5.5,10.5\n6.5,11.5\n", "--column 1", "give --header 1"),
        ("0\n5.5\n6.5\n", "", "give --header 1"),
        (",2023,2024\n0,1.5,7\n", "--column 2", "give --header 1"),
        (",energy\n0,0.5\n1,1.5\n", "", "`energy`"),
        (
            &SPECTRUM.repeat(2),
            "--column N",
            "line 9 has no numbers; if a second table starts there",
        ),
        ("\n", "", "the file is empty"),
        ("\0\0\0", "", "neither a text file"),
    ];
    for (table, options, cause) in cases {
        shell.write("data", table).fails(&format!("{HIST} {options} --plot out.svg"), cause);
        assert!(!shell.path("out.svg").exists());
    }
}

#[test]
fn a_row_that_does_not_end_is_refused() {
    let (shell, start) = (Shell::new(), format!("e,note\n{}", "1,a\n".repeat(20_000)));
    let open_quote = format!("2,\"12 inch\n{}", "3,b\n".repeat(17 << 20));
    let one_line = "x".repeat(65 << 20);
    for (rest, cause) in [(open_quote, "line 20002: no row ends"), (one_line, "limit of 64 MiB")] {
        shell
            .write("a.csv", start.clone() + &rest)
            .fails("hist a.csv --column e --bins 2 --range 0 4", cause);
    }
}

const SPECTRUM: &str = "#: name: Spectrum\n#: SQRT(S) [GEV],,13000\nPT [GEV],PT [GEV] LOW,N\n0.5,0.25,10\n1.5,1.25,20\n\n";

#[test]
fn the_header_and_the_comments_are_told_from_the_data() {
    let shell = Shell::new();
    let late_comma = format!("x\ty\n{}2,5\t1\n", "0\t1\n".repeat(20_000));
    for (table, options, sum, nan) in [
        ("particle,e\ne,1.5\nmu,2.5\ne,3.5\n", "--column e", 7.5, 0),
        ("kind,e\ntotal,1\nelastic,2\ntotal,4\n", "", 7.0, 0),
        ("who,e\na,1\nb,2\nc,3\n", "", 6.0, 0),
        ("e\n1\n1\n2\n4\n8\n16\n", "", 32.0, 0),
        ("how,e\ntruncated mean,1\ntruncated mean,2\n", "", 3.0, 0),
        ("who,e\nsummer,1\nmean_pt,1\n", "", 2.0, 0),
        ("who,e\na,1\nb,2\nTotal,3\n", "--all-rows", 6.0, 0),
        ("particle,e\ne,\nmu,2.5\n", "--column e", 2.5, 1),
        ("x,y\n1,5.5\n#2,900.5\n3,6.5\n", "--column y", 12.0, 0),
        ("x,y\n1,5.5\n# see,\"a\n3,6.5\n", "--column y", 12.0, 0),
        ("#1,5.5\n2,6.5\n", "--column 1", 6.5, 0),
        ("x\n1\n\"\"\n3\n", "", 4.0, 1),
        ("x\n\"\"\n3\n", "", 3.0, 1),
        ("x,y\n1,\n2,3\n", "--column 0", 3.0, 0),
        ("# id,adc\n1,17\n2,25\n", "--column adc", 42.0, 0),
        ("id,adc\n1,17\n2,25\n", "--column 0", 3.0, 0),
        ("1,17\n2,25\n", "--column 0 --delimiter comma", 3.0, 0),
        ("1,5\n2,25\n", "--delimiter none", 3.75, 0),
        ("# energy pt\n0.5 10\n1.5 200\n# end of run\n", "--column energy", 2.0, 0),
        ("0,1\n5.5,10.5\n6.5,11.5\n", "--column 1 --header 1", 22.0, 0),
        ("0\n1\n2\n", "", 3.0, 0),
        ("My data\n5,14.36\n1.5,2.5\n26.250,10\n", "--column 0", 32.75, 0),
        ("Run 17, 2024\n\nenergy,pt\n14.250,9\n", "--column 0", 14.25, 0),
        ("Run 17, 2024\nGain, 3\n\nenergy,pt\n14.250,9\n", "--column 0 --header 4", 14.25, 0),
        ("Results,,\nx,y,z\n1,2,3\n", "--column 0", 1.0, 0),
        ("My data\nx\n1\n2\n", "--header 2", 3.0, 0),
        ("1,,3\n4,5,6\n", "--column 1", 5.0, 1),
        ("x\n1\n2,5\n3,5\n", "", 7.0, 0),
        ("e\n1.5D+00\nNA\n", "", 1.5, 1),
        ("ok\nTrue\nFalse\nTrue\n", "", 2.0, 0),
        ("x,ok\n1.5,True\n", "", 1.5, 0),
        ("x;y\n1,250;2,5\n", "--column x", 1.25, 0),
        (SPECTRUM, "--column 0", 2.0, 0),
        (&late_comma, "--column x", 2.5, 0),
    ] {
        // In bins this narrow, the counts give the values.
        let found = shell
            .write("data", table)
            .json(&format!("hist data --bins 4000 --range 0 1000 {options}"));
        let counts =
            found["counts"].as_array().unwrap().iter().map(|count| count.as_f64().unwrap());
        let total: f64 = counts.enumerate().map(|(bin, count)| count * bin as f64 / 4.0).sum();
        assert_eq!(
            (total, &found["nan"], &found["overflow"]),
            (sum, &json!(nan), &json!(0)),
            "{table}"
        );
    }
    let remarks = shell.write("data", "x\n1\n#2\n3\n").remarks(HIST);
    assert!(remarks.contains("1 skipped, from line 3"), "{remarks}");
    let remarks = shell.write("data", "# energy\noops\n15\n").remarks(HIST);
    assert!(remarks.contains("start below line 2"), "{remarks}");
}

#[test]
fn gzipped_files_and_pipes() {
    let (shell, table) = (Shell::new(), "x\n1\n2\n4\n");
    let expected = shell.write("data", table).json("hist data --bins 3");
    let in_two_parts = [gzipped(&table[..4]), gzipped(&table[4..])].concat();
    assert_eq!(shell.write("data", &in_two_parts).json("hist data --bins 3"), expected);
    for input in [table.as_bytes(), &in_two_parts] {
        assert_eq!(shell.piped("hist - --bins 3", input), expected);
        assert_eq!(shell.piped("hist - --bins 3 --range 1 4 --closed", input), expected);
    }
    shell.write("data", &in_two_parts[..in_two_parts.len() - 9]).fails(HIST, "data: ");
}

#[test]
fn other_formats_are_named() {
    let shell = Shell::new();
    for (start, name) in [
        (&b"PK\x03\x04"[..], ".npz"),
        (b"root\0\0", "ROOT"),
        (b"PAR1\x15\x04", "Parquet"),
        (b"\x89HDF\r\n\x1a\n\0", "HDF5"),
    ] {
        shell.write("data", start).fails(HIST, name);
    }
    shell.write("data", gzipped(b"\x93NUMPY\x01\0")).fails("track data", ".npy array");
    assert_eq!(shell.write("data", "root\n1\n").json(HIST)["counts"], json!([0, 1]));
}
