//! The commands under `mpirun`, against one process.

use hepcl::lattice::gauge::file::Format;
use serde_json::Value;

use crate::common::reference;
use crate::ensembles::{FILES, GENERATE};
use crate::{Shell, ensembles, flow, mesons};

fn lines(text: &str) -> Value {
    text.lines().map(|line| serde_json::from_str::<Value>(line).unwrap()).collect()
}

#[track_caller]
fn assert_alike(found: &Value, expected: &Value) {
    match (found, expected) {
        (Value::Array(a), Value::Array(b)) if a.len() == b.len() => {
            a.iter().zip(b).for_each(|(a, b)| assert_alike(a, b))
        }
        (Value::Object(a), Value::Object(b)) if a.len() == b.len() => {
            a.iter().for_each(|(key, a)| assert_alike(a, &b[key]))
        }
        (Value::Number(a), Value::Number(b)) if b.is_f64() => {
            let [a, b] = [a, b].map(|number| number.as_f64().unwrap());
            assert!((a - b).abs() <= 1e-12 * b.abs().max(1.0), "{a} should be {b}");
        }
        _ => assert_eq!(found, expected),
    }
}

fn compare(shell: &mut Shell, ranks: &[usize], command: &str) {
    let mut run = |ranks| lines(&shell.on_ranks(ranks).run(&format!("{command} --json")).unwrap());
    let expected = run(None);
    ranks.iter().for_each(|&ranks| assert_alike(&run(Some(ranks)), &expected));
}

#[test]
#[ignore = "needs HEPCL_REFERENCE_DATA"]
fn real_gauge_files() {
    let folder = reference("gauge");
    let table = std::fs::read_to_string(folder.join("expected.csv")).unwrap();
    let rows = table.lines().skip(1).map(|line| Vec::from_iter(line.split(',')));
    let paths = |divisor: usize| {
        let is_divided =
            |row: &Vec<&str>| row[2..6].iter().any(|n| n.parse::<usize>().unwrap() % divisor == 0);
        Vec::from_iter(
            rows.clone().filter(is_divided).map(|row| folder.join(row[0]).display().to_string()),
        )
        .join(" ")
    };
    let mut shell = Shell::new();
    for device in ["host", "0"] {
        compare(
            &mut shell,
            &[2, 4],
            &format!("gauge check {} --no-verify --device {device}", paths(4)),
        );
        compare(&mut shell, &[3], &format!("gauge check {} --device {device}", paths(3)));
    }
    let [openqcd, milc] =
        ["generated_openqcd_periodic_4x6x8x10", "milc_be_4x4x4x8"].map(|name| folder.join(name));
    compare(&mut shell, &[2, 3, 4], &format!("gauge flow {} --time 0.2", openqcd.display()));
    compare(
        &mut shell,
        &[2, 4],
        &format!("gauge flow {} --action symanzik --step 0.1 --time 1", milc.display()),
    );
}

#[test]
fn flow_on_any_grid_saves_the_same_field() {
    let (mut shell, _) = flow::shell();
    compare(&mut shell, &[2, 3, 4], "gauge flow hot --action symanzik --step 0.1 --time 1");
    shell.on_ranks(None).run("gauge flow hot --time 0.1 --save one").unwrap();
    for grid in ["2,2,1,1", "1,1,4,1"] {
        let table = shell
            .on_ranks(Some(4))
            .run(&format!("gauge flow hot --time 0.1 --save four --grid {grid}"));
        assert_eq!(table.unwrap().lines().count(), 8);
        assert!(
            std::fs::read(shell.path("one")).unwrap() == std::fs::read(shell.path("four")).unwrap()
        );
    }
}

#[test]
fn ranks_generate_one_chain_and_share_out_its_files() {
    let mut shell = ensembles::shell();
    shell.on_ranks(Some(4)).run(&format!("{GENERATE} --count 2 --output four.{{}}")).unwrap();
    compare(&mut shell, &[3], &format!("gauge flow {FILES} --until t0 --tolerance 1e-3"));
    let [one, four] = ["e/c.10", "four.10"].map(|name| {
        shell.on_ranks(None).run(&format!("gauge convert {name} links.npy --format npy")).unwrap();
        std::fs::read(shell.path("links.npy")).unwrap()
    });
    assert!(one == four);

    let flow = format!("gauge flow {FILES} --time 0.1");
    let expected = shell.on_ranks(None).json(&flow);
    for further in ["--grid 1,1,1,2", "--output kept", "--output kept"] {
        assert_alike(&shell.on_ranks(Some(2)).json(&format!("{flow} {further}")), &expected);
    }
    shell.fails(&format!("{flow} missing"), "1 of 5 files failed");
}

#[test]
fn histograms_of_csv_and_npy_files() {
    let mut shell = Shell::new();
    let values = Vec::from_iter((0..1001).map(|n| f64::from(n * 37 % 1001) / 8.0));
    let rows: String = values.iter().map(|x| format!("{x},{}\n", x.sin())).collect();
    let bytes = values.iter().flat_map(|x| x.to_le_bytes());
    shell
        .write("a.csv", format!("x,w\n{rows}nan,1\n"))
        .write("a.npy", crate::ortho::npy("<f8", "False", "(1001,)", bytes));
    compare(&mut shell, &[2, 3, 4], "hist a.csv --column x --weights w --bins 17");
    compare(&mut shell, &[3], "hist a.csv a.csv --column x --bins 3 --column w --bins 2 --log");
    compare(&mut shell, &[3], "hist a.npy --bins 5 --device 0");
    compare(&mut shell, &[4], "hist a.npy --bins 5 --range 10 90");
    shell.write("few.csv", "7\n");
    compare(&mut shell, &[3], "hist few.csv --bins 2");
}

#[test]
fn ranks_share_out_events() {
    let mut shell = Shell::new();
    for seed in 1..=5 {
        shell.run(&format!("simulate --particles 40 --seed {seed} --output e{seed}")).unwrap();
    }
    let files = Vec::from_iter((1..=5).map(|seed| format!("e{seed}.clusters.csv"))).join(" ");
    shell.run(&format!("track {files} --output {{}}.one")).unwrap();
    compare(&mut shell, &[2, 3, 4], &format!("track {files} --output {{}}.many"));
    (1..=5).for_each(|n| {
        assert!(
            shell.read(&format!("e{n}.clusters.one")) == shell.read(&format!("e{n}.clusters.many"))
        )
    });
    shell.fails(&format!("track {files} --output same"), "put `{}` in their names");
}

#[test]
fn an_error_on_one_rank_ends_all_with_its_message() {
    let (mut shell, _) = flow::shell();
    let weights = [1.0, 1.0, 1.0, 1.0, 1.0, f64::NAN].into_iter().flat_map(f64::to_le_bytes);
    shell.write("w.npy", crate::ortho::npy("<f8", "False", "(3, 2)", weights));
    shell.write("good.csv", "sector,row,y,z\n").write("bad.csv", "sector,row,y,z\n99,0,0,0\n");
    for (ranks, command, cause) in [
        (
            3,
            "hist w.npy --column 0 --weights 1 --bins 2 --range 0 2",
            "the weight in row 2 is not finite",
        ),
        (3, "track good.csv bad.csv good.csv", "rank 1: bad.csv: line 2: cluster 0: sector 99"),
        (5, "gauge flow hot --time 1", "no grid of 5 ranks divides 6x4x4x8; use 4 ranks"),
        (4, "gauge check hot --grid 4,1,1,1", "along x; use 4 ranks with the grid"),
        (2, "gauge flow missing --time 1", "missing: "),
        (2, "gauge flow hot --time 1 --step 9", "stable only"),
        (4, "gauge flow hot --time 1 --action symanzik --grid 1,4,1,1", "use fewer along y"),
        (
            1,
            &format!("gauge check hot : -n 1 {} gauge check cold", env!("CARGO_BIN_EXE_hepcl")),
            "different commands",
        ),
    ] {
        let message = shell.on_ranks(Some(ranks)).run(command).unwrap_err();
        assert_eq!(message.matches(cause).count(), 1, "{message}");
    }
}

#[test]
fn ranks_that_see_different_files_are_refused() {
    let (mut shell, mut field) = flow::shell();
    std::fs::create_dir(shell.path("other")).unwrap();
    shell.write("a.csv", "1\n2\n").write("other/a.csv", "1\n3\n");
    field.stout(0.1, 1).unwrap();
    for format in [Format::Nersc, Format::Ildg] {
        field.write(shell.path("other/hot"), format).unwrap();
        for command in ["gauge check hot", "gauge flow hot --time 0.1", "hist a.csv --bins 2"] {
            let second = format!(
                "-n 1 -wdir {} {} {command}",
                shell.path("other").display(),
                env!("CARGO_BIN_EXE_hepcl")
            );
            shell.on_ranks(Some(1)).fails(&format!("{command} : {second}"), "differ in the file");
        }
    }
}

#[test]
fn meson_correlators() {
    let mut shell = mesons::shell();
    let command = format!("gauge mesons c.2 c.4 {} --tolerance 1e-14 --grid", mesons::QUARK);
    let [found, expected] = [(Some(4), "2,1,1,2"), (None, "1,1,1,1")].map(|(ranks, grid)| {
        let mut all =
            lines(&shell.on_ranks(ranks).run(&format!("{command} {grid} --json")).unwrap());
        all.as_array_mut().unwrap().iter_mut().for_each(|line| line["iterations"] = 0.into());
        all
    });
    assert_alike(&found, &expected);
}
