use std::io::Read;
use std::path::{Path, PathBuf};

use anyhow::{Context as _, Result, ensure};
use hepcl::histogram::Number;
use hepcl::team::{Team, collect, share};
use hepcl::tracking::{Cluster, Geometry, Settings, Track, Tracker, Tracks};
use serde_json::json;

use crate::output::{self, remark, say};
use crate::ranks::shared;
use crate::setup::Setup;
use crate::{display, table};

const EVENTS_PER_TURN: usize = 16;
const PARAMETERS: [&str; 5] = ["y", "z", "sin_phi", "dz_ds", "q_over_pt"];

#[derive(clap::Args)]
pub struct Args {
    /// Events, with their clusters in columns sector, row, y and z. With several, `{}` in the names of
    /// the results stands for each one's name
    #[arg(value_name = "CLUSTERS.csv", required_unless_present = "print_settings")]
    files: Vec<PathBuf>,
    /// Write the tracks
    #[arg(long, value_name = "TRACKS.csv")]
    output: Option<PathBuf>,
    /// Write each track's clusters, as data rows of the input from 0
    #[arg(long, value_name = "A.csv")]
    assignments: Option<PathBuf>,
    /// Draw the event
    #[arg(long, value_name = "F.svg")]
    plot: Option<PathBuf>,
    #[command(flatten)]
    chamber: Chamber,
    /// Report the further turns of looping particles too
    #[arg(long)]
    keep_further_turns: bool,
    /// Print the settings as TOML, and stop
    #[arg(long)]
    print_settings: bool,
    #[command(flatten)]
    format: table::Format,
    /// Print JSON
    #[arg(long)]
    json: bool,
}

#[derive(clap::Args)]
pub struct Chamber {
    /// The geometry and the cuts [default: ALICE Run 3]
    #[arg(long, value_name = "FILE.toml")]
    pub settings: Option<PathBuf>,
    /// The field along z in kG, instead of the geometry's
    #[arg(long, value_name = "KG", allow_negative_numbers = true)]
    field: Option<f32>,
}

impl Chamber {
    pub fn settings(&self) -> Result<Settings> {
        let read = |path: &PathBuf| {
            let mut text = String::new();
            output::open_text(path)?.read_to_string(&mut text)?;
            text.parse().with_context(|| path.display().to_string())
        };
        let mut settings = self.settings.as_ref().map_or_else(|| Ok(Settings::default()), read)?;
        settings.geometry.field = self.field.unwrap_or(settings.geometry.field);
        Ok(settings.check().map(|()| settings)?)
    }
}

/// One file of clusters, and where its results go.
struct Job<'a> {
    input: &'a Path,
    tracks: Option<PathBuf>,
    assignments: Option<PathBuf>,
    plot: Option<PathBuf>,
}

impl<'a> Job<'a> {
    fn new(input: &'a Path, args: &Args) -> Self {
        let stem = input.file_stem().unwrap_or_default().to_string_lossy();
        let name = |path: &PathBuf| {
            path.to_str().map_or(path.clone(), |name| name.replace("{}", &stem).into())
        };
        let [tracks, assignments, plot] =
            [&args.output, &args.assignments, &args.plot].map(|path| path.as_ref().map(name));
        Self { input, tracks, assignments, plot }
    }

    /// Returns the numbers of clusters, tracks and crowded clusters.
    fn run(&self, tracker: &mut Tracker, format: &table::Format) -> Result<[usize; 3]> {
        let (mut clusters, text) = (vec![], output::open_text(self.input)?);
        let read = table::read_rows(text, &["sector", "row", "y", "z"], format, |numbers| {
            let cluster = cluster(numbers, &tracker.settings().geometry);
            clusters.push(cluster.with_context(|| format!("cluster {}", clusters.len()))?);
            Ok(())
        });
        let tracks = read
            .and_then(|()| Ok(tracker.find(&clusters)?))
            .with_context(|| self.input.display().to_string())?;
        write_results(self, &tracker.settings().geometry, &clusters, &tracks)?;
        Ok([clusters.len(), tracks.len(), tracks.crowded_clusters()])
    }
}

pub fn run(setup: &Setup, team: &dyn Team, args: &Args) -> Result<()> {
    let mut settings = args.chamber.settings()?;
    settings.keep_further_turns |= args.keep_further_turns;
    if args.print_settings {
        say!("{}", settings.to_string().trim_end());
        return Ok(());
    }
    let jobs: Vec<_> = args.files.iter().map(|file| Job::new(file, args)).collect();
    let outputs = jobs.iter().flat_map(|job| [&job.tracks, &job.assignments, &job.plot]).flatten();
    let inputs = args.files.iter().chain(&args.chamber.settings);
    let checked = output::check_paths(outputs.map(PathBuf::as_path), inputs.map(PathBuf::as_path));
    checked.map_err(|error| {
        if jobs.len() > 1 {
            error.context("each event needs its own results; put `{}` in their names")
        } else {
            error
        }
    })?;
    let mut tracker = Tracker::new(&setup.context()?, settings)?;

    // Several events at a time even out their sizes.
    let turn = if team.ranks() == 1 { 1 } else { EVENTS_PER_TURN * team.ranks() };
    for turn in jobs.chunks(turn) {
        let own =
            turn[share(team, turn.len())].iter().map(|job| job.run(&mut tracker, &args.format));
        let all = collect(team, own.collect::<Result<_>>().map_err(shared))?;
        for (job, [clusters, tracks, crowded]) in turn.iter().zip(all.into_iter().flatten()) {
            let file = job.input.to_string_lossy();
            if crowded > 0 {
                remark!("note: {file}: {crowded} clusters lie too densely to be searched");
            }
            match args.json {
                true => {
                    output::json(&json!({"file": file, "clusters": clusters, "tracks": tracks}))?
                }
                false => say!("{file}: {clusters} clusters, {tracks} tracks"),
            }
        }
    }
    Ok(())
}

fn cluster(numbers: &[Number], geometry: &Geometry) -> Result<Cluster> {
    let [sector, row, y, z] = std::array::from_fn(|column| numbers[column].to_f64());
    let index = |name, value: f64| {
        ensure!(f64::from(value as u16) == value, "there is no {name} {value}");
        Ok(value as u16)
    };
    let cluster = Cluster {
        sector: index("sector", sector)?,
        row: index("row", row)?,
        y: y as f32,
        z: z as f32,
    };
    Ok(geometry.check_cluster(&cluster).map(|()| cluster)?)
}

fn write_results(
    job: &Job,
    geometry: &Geometry,
    clusters: &[Cluster],
    tracks: &Tracks,
) -> Result<()> {
    if let Some(path) = &job.tracks {
        let pairs = (0..5).flat_map(|i| (0..=i).map(move |j| [PARAMETERS[i], PARAMETERS[j]]));
        let covariances: String = pairs.map(|[a, b]| format!(",cov_{a}_{b}")).collect();
        let header = format!(
            "track,pt,eta,phi,charge,clusters,chi2,ndf,further_turn,z_offset,sector,x,{}{covariances}",
            PARAMETERS.join(",")
        );
        let rows = tracks.iter().enumerate().map(|(index, track)| track_row(index, track, tracks));
        output::write_lines(path, &header, rows)?;
    }
    if let Some(path) = &job.assignments {
        let pairs = tracks.iter().enumerate().flat_map(|(index, track)| {
            tracks.clusters(track).iter().map(move |cluster| format!("{index},{cluster}"))
        });
        output::write_lines(path, "track,cluster", pairs)?;
    }
    job.plot.iter().try_for_each(|path| display::write(path, geometry, clusters, tracks))
}

fn track_row(index: usize, track: &Track, tracks: &Tracks) -> String {
    let Track { chi2, degrees_of_freedom: ndf, z_offset, sector, x, .. } = track;
    let (pt, eta, phi, charge) = (track.pt(), track.eta(), track.phi(), track.charge());
    let (clusters, turn) = (tracks.clusters(track).len(), u8::from(track.is_further_turn()));
    let fit: String = track
        .parameters
        .iter()
        .chain(&track.covariance)
        .map(|value| format!(",{value:?}"))
        .collect();
    format!(
        "{index},{pt},{eta},{phi},{charge},{clusters},{chi2},{ndf},{turn},{z_offset},{sector},{x}{fit}"
    )
}
