use std::io::Read;
use std::path::PathBuf;

use anyhow::{Context as _, Result, ensure};
use hepcl::histogram::Number;
use hepcl::tracking::{Cluster, Geometry, Settings, Track, Tracker, Tracks};
use serde_json::json;

use crate::output::{self, say};
use crate::setup::Setup;
use crate::{display, table};

const PARAMETERS: [&str; 5] = ["y", "z", "sin_phi", "dz_ds", "q_over_pt"];

#[derive(clap::Args)]
pub struct Args {
    /// Clusters, in columns sector, row, y and z
    #[arg(value_name = "CLUSTERS.csv", required_unless_present = "print_settings")]
    file: Option<PathBuf>,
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
    settings: Option<PathBuf>,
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

pub fn run(setup: &Setup, args: &Args) -> Result<()> {
    let mut settings = args.chamber.settings()?;
    settings.keep_further_turns |= args.keep_further_turns;
    let Some(file) = args.file.as_ref().filter(|_| !args.print_settings) else {
        say!("{}", settings.to_string().trim_end());
        return Ok(());
    };
    let outputs = [&args.output, &args.assignments, &args.plot].map(Option::as_deref);
    output::check_paths(
        outputs.into_iter().flatten(),
        [&**file].into_iter().chain(args.chamber.settings.as_deref()),
    )?;
    let mut tracker = Tracker::new(&setup.context()?, settings.clone())?;

    let mut clusters = vec![];
    let text = output::open_text(file)?;
    table::read_rows(text, &["sector", "row", "y", "z"], &args.format, |numbers| {
        let cluster = cluster(numbers, &settings.geometry);
        clusters.push(cluster.with_context(|| format!("cluster {}", clusters.len()))?);
        Ok(())
    })
    .with_context(|| file.display().to_string())?;
    let tracks = tracker.find(&clusters)?;
    write_results(args, &settings.geometry, &clusters, &tracks)?;

    if tracks.crowded_clusters() > 0 {
        eprintln!("note: {} clusters lie too densely to be searched", tracks.crowded_clusters());
    }
    if args.json {
        return output::json(&json!({"clusters": clusters.len(), "tracks": tracks.len()}));
    }
    say!("{} clusters, {} tracks", clusters.len(), tracks.len());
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
    args: &Args,
    geometry: &Geometry,
    clusters: &[Cluster],
    tracks: &Tracks,
) -> Result<()> {
    if let Some(path) = &args.output {
        let pairs = (0..5).flat_map(|i| (0..=i).map(move |j| [PARAMETERS[i], PARAMETERS[j]]));
        let covariances: String = pairs.map(|[a, b]| format!(",cov_{a}_{b}")).collect();
        let header = format!(
            "track,pt,eta,phi,charge,clusters,chi2,ndf,further_turn,z_offset,sector,x,{}{covariances}",
            PARAMETERS.join(",")
        );
        let rows = tracks.iter().enumerate().map(|(index, track)| track_row(index, track, tracks));
        output::write_lines(path, &header, rows)?;
    }
    if let Some(path) = &args.assignments {
        let pairs = tracks.iter().enumerate().flat_map(|(index, track)| {
            tracks.clusters(track).iter().map(move |cluster| format!("{index},{cluster}"))
        });
        output::write_lines(path, "track,cluster", pairs)?;
    }
    args.plot.iter().try_for_each(|path| display::write(path, geometry, clusters, tracks))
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
