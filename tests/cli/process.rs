//! Signals, closed streams and launchers.

use std::fs::{self, File};
use std::io::{BufRead, BufReader};
use std::os::unix::process::ExitStatusExt;
use std::process::{Child, Command, Stdio};
use std::time::Duration;

use hepcl::Context;
use hepcl::lattice::gauge::file::Format;
use hepcl::lattice::{GaugeField, Lattice, Storage};

use crate::{Shell, ensembles, flow};

const SIGINT: i32 = 2;

fn interrupt(child: &Child) {
    Command::new("sh").args(["-c", &format!("kill -INT {}", child.id())]).status().unwrap();
}

fn files_in(shell: &Shell) -> usize {
    fs::read_dir(&shell.folder).unwrap().count()
}

#[test]
fn an_interrupted_flow_keeps_what_it_has_finished() {
    let (shell, _) = flow::shell();
    let mut command = shell.command("gauge flow hot --time 9000 --plot p.svg --save cold");
    let mut child = command.stdout(Stdio::piped()).spawn().unwrap();
    let mut lines = BufReader::new(child.stdout.take().unwrap()).lines().map(Result::unwrap);
    lines.nth(3);
    interrupt(&child);
    assert!(lines.last().unwrap().starts_with("t0 "));
    assert_eq!(child.wait().unwrap().signal(), Some(SIGINT));
    assert!(shell.json("gauge check cold")["flow_time"].as_f64().unwrap() >= 0.04);
    assert!(shell.read("p.svg").contains("t² E") && files_in(&shell) == 3);
}

#[test]
fn an_interrupted_ensemble_goes_on_from_its_finished_files() {
    let (shell, flow) = (ensembles::shell(), format!("gauge flow {} --time 6", ensembles::FILES));
    let mut command = shell.command(&format!("{flow} --output kept"));
    let child = command.stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
    let is_result = |entry: fs::DirEntry| entry.path().extension().is_some_and(|own| own == "json");
    while !fs::read_dir(shell.path("kept")).is_ok_and(|entries| entries.flatten().any(is_result)) {
        std::thread::yield_now();
    }
    interrupt(&child);
    let output = child.wait_with_output().unwrap();
    assert_eq!(output.status.signal(), Some(SIGINT));
    assert!(String::from_utf8(output.stderr).unwrap().contains("stopped after"));
    assert_eq!(shell.json(&format!("{flow} --output kept")), shell.json(&flow));
}

#[test]
fn an_interrupted_conversion_leaves_nothing_behind() {
    let (shell, lattice) = (Shell::new(), Lattice::new([16, 16, 16, 48]).unwrap());
    let field =
        GaugeField::<f64>::random(&Context::open("host").unwrap(), lattice, Storage::Full, 1);
    field.unwrap().write(shell.path("in"), Format::Npy).unwrap();
    let mut child = shell.command("gauge convert in out --format ildg").spawn().unwrap();
    let is_under_way = |entry: fs::DirEntry| {
        entry.file_name() != "in" && entry.metadata().is_ok_and(|file| file.len() > 0)
    };
    while !fs::read_dir(&shell.folder).unwrap().flatten().any(is_under_way) {
        std::thread::sleep(Duration::from_millis(1));
    }
    interrupt(&child);
    let is_finished = child.wait().unwrap().success() || shell.path("out").exists();
    assert_eq!(files_in(&shell), 1 + usize::from(is_finished));
}

#[test]
fn files_are_written_although_nothing_can_be_printed() {
    let (shell, _) = flow::shell();
    shell.write("data", "1\n#2\n");
    for command in ["gauge flow hot --time 0.1 --plot p.svg", "hist data --bins 300 --plot p.svg"] {
        let (reader, writer) = std::io::pipe().unwrap();
        drop(reader);
        let status = shell
            .command(command)
            .stdout(writer)
            .stderr(File::create("/dev/full").unwrap())
            .status();
        assert_eq!(status.unwrap().code(), Some(1));
        fs::remove_file(shell.path("p.svg")).unwrap();
    }
    let failing =
        shell.command("hist missing --bins 1").stderr(File::create("/dev/full").unwrap()).status();
    assert_eq!(failing.unwrap().code(), Some(1));
}

#[test]
fn a_read_only_file_is_not_replaced() {
    let shell = Shell::new();
    let path = shell.write("data", "1").write("p.svg", "kept").path("p.svg");
    let mut permissions = path.metadata().unwrap().permissions();
    permissions.set_readonly(true);
    fs::set_permissions(path, permissions).unwrap();
    shell.fails("hist data --bins 1 --plot p.svg", "read-only");
    assert_eq!(shell.read("p.svg"), "kept");
}

#[test]
fn ranks_that_cannot_find_each_other_are_refused() {
    for variables in [
        &[("PMI_RANK", "1"), ("PMI_SIZE", "4")][..],
        &[("PMI_RANK", "0"), ("PMI_SIZE", "4")],
        &[("PALS_RANKID", "2")],
    ] {
        let shell =
            variables.iter().fold(Shell::new(), |shell, (name, value)| shell.with(name, value));
        shell.write("data", "1").fails("hist data --bins 1", "one of several ranks");
        shell.with("HEPCL_MPI", "0").run("hist data --bins 1").unwrap();
    }
}
