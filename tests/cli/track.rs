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

#[test]
fn the_truth_gives_a_score() {
    let shell = Shell::new();
    shell.run("simulate --chamber star --particles 400 --daughters --output e").unwrap();
    let whole = shell.json("track e.clusters.csv --chamber star");
    assert!(whole["efficiency"].as_f64().unwrap() > 96.0 && whole["fakes"].as_f64().unwrap() < 2.0);
    // Without the particles' file, no cut on η applies.
    let alone =
        shell.write("c.csv", shell.read("e.clusters.csv")).json("track c.csv --chamber star");
    assert!(alone["findable"].as_u64() > whole["findable"].as_u64());
    assert!(
        shell.run("track c.csv --chamber star").unwrap().contains("findable particles: efficiency")
    );
    // One event's number, and words in the further columns, change nothing.
    let table = shell.read("e.clusters.csv").replace(",-1\n", ",noise\n").replace('\n', ",4,+\n");
    shell.write("e.clusters.csv", table.replacen("4,+", "event,charge", 1));
    assert_eq!(shell.json("track e.clusters.csv --chamber star"), whole);
    let remarks =
        shell.write("e.shared.csv", "x\n1\n").remarks("track e.clusters.csv --chamber star");
    assert!(remarks.contains("no score, because e.shared.csv"), "{remarks}");
}

#[test]
fn clusters_and_maps_come_from_csv_and_npy_files() {
    const SCRIPT: &str = "
import numpy as np
c = np.genfromtxt('e.clusters.csv', delimiter=',', names=True)
np.save('matrix.npy', np.asfortranarray([c[name] for name in ['sector', 'row', 'y', 'z']]).T)
np.save('wide.npy', np.zeros((3, 5)))
named = np.zeros(len(c), [('Z', '>f4'), ('y', 'f8'), ('charge', 'u2'), ('row', 'u1'), ('sector', 'i8')])
named['Z'], named['y'], named['row'], named['sector'], named['charge'] = c['z'], c['y'], c['row'], c['sector'], 30
np.save('named.npy', named)
np.save('field.npy', [[r, z, 0, 5.5] for r in (0, 300) for z in (-250, 250)])
";
    let shell = Shell::new();
    shell.run("simulate --particles 40 --output e").unwrap();
    assert!(
        crate::common::python()
            .args(["-c", SCRIPT])
            .current_dir(&shell.folder)
            .status()
            .unwrap()
            .success()
    );
    let tracks = |input: &str| {
        shell.run(&format!("track {input} --output t.csv")).unwrap();
        shell.read("t.csv")
    };
    let column = |table: &str, name: &str| {
        let at = table.lines().next().unwrap().split(',').position(|own| own == name).unwrap();
        Vec::from_iter(
            table
                .lines()
                .skip(1)
                .map(|row| row.split(',').nth(at).unwrap().parse::<f32>().unwrap()),
        )
    };
    let (plain, named) = (tracks("e.clusters.csv"), tracks("named.npy"));
    assert!(tracks("matrix.npy") == plain && column(&named, "pt") == column(&plain, "pt"));
    assert!(column(&named, "dedx").iter().all(|dedx| (2.0..40.0).contains(dedx)));
    shell.fails("track wide.npy", "sector, row, y, z");

    let shift = |r, phi, z| format!("{r};{phi};{z};0;0;2\n");
    let rows = [0, 300].map(|r| {
        ["0", "3,14159"].map(|phi| [-250, 250].map(|z| shift(r, phi, z)).concat()).concat()
    });
    shell.write("map.csv", format!("r;phi;z;dr;dphi;dz\n{}", rows.concat()));
    let mapped = tracks("e.clusters.csv --distortions map.csv --field-map field.npy");
    let first = |table: &str, name| column(table, name)[0];
    assert!((first(&mapped, "pt") / first(&plain, "pt") - 5.5 / 5.00668).abs() < 0.01);
    assert!((first(&plain, "z") - first(&mapped, "z") - 2.0).abs() < 0.05);
    shell.fails("track e.clusters.csv --field-map map.csv", "map.csv: there is no column `br`");
    shell.fails(
        "track e.clusters.csv --field -5 --field-map field.npy",
        "field.npy: the map's bz is 5.5",
    );
    shell.fails("track e.clusters.csv --distortions map.csv --output map.csv", "map.csv");
}

/// Events from Pythia and Geant4 with their own scorer: the least efficiency; the most clones, fakes
/// and pT resolution; and the widest dE/dx, which is a tenth over that of the true clusters.
#[test]
#[ignore = "needs HEPCL_REFERENCE_DATA"]
fn geant4_events_meet_their_goals() {
    let (folder, shell) = (crate::common::reference("tpc"), Shell::new());
    let path = |name: &str| folder.join(name).display().to_string();
    for (sample, chamber, map, goals) in [
        ("alice-pp", "alice", "", [98.5, 4.0, 1.0, 0.8, 8.25]),
        ("alice-pbpb", "alice", "", [98.5, 4.0, 1.0, 0.8, 8.25]),
        ("alice-distorted", "alice", "--distortions", [98.0, 5.0, 1.2, 0.9, 8.25]),
        ("star", "star", "", [97.0, 3.0, 1.2, 1.6, 9.9]),
        ("sphenix", "sphenix", "", [97.5, 5.0, 1.2, 1.6, 11.0]),
        ("sphenix-field", "sphenix", "--field-map", [98.0, 5.0, 1.0, 1.4, 11.0]),
        ("sphenix-arcs", "sphenix-arcs", "", [98.0, 5.0, 1.0, 1.4, 11.0]),
    ] {
        let (prefix, settings) = (path(sample), path(&format!("{chamber}.toml")));
        let map =
            if map.is_empty() { String::new() } else { format!(" {map} {prefix}.map.csv.gz") };
        let ours = shell.json(&format!(
            "track {prefix}.clusters.csv.gz --settings {settings} --output t.csv --assignments a.csv{map}"
        ));
        let mut scorer = crate::common::python();
        scorer
            .arg(crate::common::reference("tools/score_chamber.py"))
            .args([&prefix, &settings, "a.csv", "t.csv"]);
        let report =
            String::from_utf8(scorer.current_dir(&shell.folder).output().unwrap().stdout).unwrap();
        println!("{report}");
        let figure = |name: &str| -> f64 {
            report
                .split_whitespace()
                .skip_while(|word| *word != name)
                .nth(1)
                .unwrap()
                .parse()
                .unwrap()
        };
        let highest = ["clones", "fakes", "pt_resolution", "resolution"].map(figure);
        assert!(
            figure("efficiency") >= goals[0]
                && highest.iter().zip(&goals[1..]).all(|(own, goal)| own <= goal)
        );
        assert!((0..5).all(|index| (0.7..1.3).contains(&figure(&format!("pull{index}")))));
        for name in ["efficiency", "clones", "fakes"] {
            assert!((ours[name].as_f64().unwrap() - figure(name)).abs() < 0.2, "{ours}");
        }
    }
    for (name, options, tracks) in
        [("kink-mother", "", 1), ("kink-pair", "", 2), ("star-soft-pion", " --chamber star", 1)]
    {
        let found = shell.json(&format!("track {}.csv{options}", path(name)));
        assert!(found["tracks"] == tracks && found["efficiency"] == 100.0, "{found}");
    }
}
