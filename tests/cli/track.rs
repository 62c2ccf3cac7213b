use serde_json::Value;

use crate::Shell;

const ALL_RESULTS: &str = "--output t.csv --assignments a.csv --plot e.svg";

#[test]
fn a_simulated_event_gives_tracks_assignments_and_a_picture() {
    let shell = Shell::new();
    shell.run("simulate --particles 60 --seed 3 --output e --field -5").unwrap();
    let found = shell.json(&format!("track e.clusters.csv --field -5 {ALL_RESULTS}"));
    let table = |name| -> Vec<Vec<f64>> {
        let row = |line: &str| line.split(',').map(|cell| cell.parse().unwrap()).collect();
        shell.read(name).lines().skip(1).map(row).collect()
    };
    let [clusters, particles, tracks, pairs] =
        ["e.clusters.csv", "e.particles.csv", "t.csv", "a.csv"].map(table);
    assert!(
        found["clusters"] == clusters.len() && found["tracks"] == tracks.len() && tracks.len() > 45
    );
    assert_eq!(shell.read("t.csv").lines().next().unwrap().split(',').count(), tracks[0].len());
    for track in tracks.iter().filter(|track| track[5] > 120.0 && track[1] > 0.4) {
        let own: Vec<_> = pairs.iter().filter(|pair| pair[0] == track[0]).collect();
        let particle = &particles[clusters[own[50][1] as usize][4] as usize];
        assert!(own.len() as f64 == track[5] && track[4] == particle[4]);
        assert!((track[1] / particle[1] - 1.0).abs() < 0.1, "{track:?} {particle:?}");
    }
    assert!(shell.read("e.svg").matches("<polyline").count() > 2 * tracks.len());

    // As a European spreadsheet saves it, with settings from a file.
    let expected = shell.read("t.csv");
    let saved =
        shell.read("e.clusters.csv").replace(',', ";").replace('.', ",").replace('\n', "\r\n");
    shell.write("saved.csv", format!("\u{feff}Run 7\r\n{}", saved.to_uppercase()));
    shell.write("s.toml", shell.run("track --print-settings --field -5").unwrap());
    shell.run("track saved.csv --settings s.toml --output t.csv").unwrap();
    assert!(shell.read("t.csv") == expected);
}

#[test]
fn bad_clusters_leave_no_results() {
    let shell = Shell::new();
    for (rows, cause) in [
        ("36,0,1.5,2", "line 3: cluster 1: sector 36"),
        ("-1,0,1.5,2", "no sector -1"),
        ("0,1.5,1.5,2", "no row 1.5"),
        ("0,0,,2", "not finite"),
        ("0,0,1.5", "3 cells"),
    ] {
        shell.write("c.csv", format!("sector,row,y,z\n0,0,0.5,0.5\n{rows}\n1,1,1,1\n"));
        shell.fails(&format!("track c.csv {ALL_RESULTS}"), cause);
    }
    shell.write("c.csv", "sector,y,z\n1,1,1\n").fails("track c.csv", "no column `row`");
    shell.fails("track c.csv --output t.csv --plot t.csv", "two results");
    shell.fails("track c.csv --output t.csv --plot none/e.svg", "none/e.svg");
    shell.fails("track c.csv --device host", "OpenCL device");
    assert!(!shell.path("t.csv").exists());
    assert_eq!(
        shell.write("c.csv", "sector,row,y,z\n").json(&format!("track c.csv {ALL_RESULTS}"))["tracks"],
        0
    );
}

/// With the simulator and the scorer in `HEPCL_REFERENCE_DATA`, which share no code with ours.
#[test]
#[ignore = "needs HEPCL_REFERENCE_DATA"]
fn the_reference_simulator_and_scorer_agree() {
    let folder = crate::common::reference("tools");
    let shell = Shell::new();
    let python = |tool: &str, arguments: &str| {
        let mut command = crate::common::python();
        command.arg(folder.join(tool)).args(arguments.split(' '));
        let output = command.current_dir(&shell.folder).output().unwrap();
        assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
        output.stdout
    };
    python("simulate_tpc.py", "4000 1 theirs");
    shell.run("simulate --particles 4000 --output ours").unwrap();
    let [theirs, ours] = ["theirs", "ours"].map(|name| {
        shell.run(&format!("track {name}.clusters.csv --assignments a.csv")).unwrap();
        let score: Value =
            serde_json::from_slice(&python("score_tracks.py", &format!("{name} a.csv --json")))
                .unwrap();
        let figure = |key: &str| score["findable"][key].as_f64().unwrap();
        assert!(figure("efficiency") > 99.7 && figure("clone_rate") < 5.0, "{score}");
        assert!(figure("fake_rate") < 0.3 && figure("coverage") > 92.0, "{score}");
        let lines = |kind| shell.read(&format!("{name}.{kind}.csv")).lines().count() as f64;
        [figure("particles"), lines("clusters"), lines("shared")]
    });
    for ((theirs, ours), tolerance) in theirs.iter().zip(ours).zip([0.06, 0.04, 0.25]) {
        assert!((ours / theirs - 1.0).abs() < tolerance, "{ours} against {theirs}");
    }
}

#[test]
fn events_in_one_file_are_kept_apart() {
    let (shell, mut rows, mut alone) = (Shell::new(), vec![], vec![]);
    for (seed, event) in [(1, 7), (2, 900)] {
        shell.run(&format!("simulate --particles 50 --seed {seed} --output e")).unwrap();
        shell.run("track e.clusters.csv --output t.csv").unwrap();
        rows.extend(
            shell.read("e.clusters.csv").lines().skip(1).map(|row| format!("{row},{event}\n")),
        );
        alone.extend(
            shell
                .read("t.csv")
                .lines()
                .skip(1)
                .map(|row| format!("{},{event}", row.split_once(',').unwrap().1)),
        );
    }
    rows.sort();
    let table = format!("sector,row,y,z,truth,event\n{}", rows.concat());
    let found = shell.piped(&format!("track - {ALL_RESULTS}"), &crate::gzipped(&table));
    assert!(found["events"] == 2 && found["readout"] == "triggered");
    let tracks = shell.read("t.csv");
    let tracks = Vec::from_iter(tracks.lines().skip(1).map(|row| row.split_once(',').unwrap().1));
    assert_eq!(tracks, alone);
    for (track, cluster) in
        shell.read("a.csv").lines().skip(1).map(|row| row.split_once(',').unwrap())
    {
        let [track, cluster] = [
            tracks[track.parse::<usize>().unwrap()],
            rows[cluster.parse::<usize>().unwrap()].trim(),
        ];
        assert_eq!(track.rsplit(',').next(), cluster.rsplit(',').next());
    }
}
