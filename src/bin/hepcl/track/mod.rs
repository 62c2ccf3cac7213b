mod display;
mod events;
mod results;

use std::path::{Path, PathBuf};

use anyhow::{Context as _, Result};
use bytemuck::{Pod, Zeroable};
use hepcl::team::{Team, check_same, collect, share};
use hepcl::tracking::{Readout, Settings, Tracker};
use serde_json::json;

use self::events::Events;
use crate::output::{self, remark, say};
use crate::paths::{self, Output};
use crate::ranks::shared;
use crate::setup::Setup;
use crate::table;

const FILES_PER_TURN: usize = 16;

#[derive(clap::Args)]
pub struct Args {
    /// Clusters, in columns sector, row, y, z and perhaps event; - is standard input. With several
    /// files, `{}` in the names of the results stands for each one's name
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
            paths::read_text(path)?.parse().with_context(|| path.display().to_string())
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
        let is_gzipped = input.extension().is_some_and(|extension| extension == "gz");
        let unzipped = if is_gzipped { input.with_extension("") } else { input.into() };
        let stem = unzipped.file_stem().unwrap_or_default().to_string_lossy();
        let name = |path: &PathBuf| {
            path.to_str().map_or(path.clone(), |name| name.replace("{}", &stem).into())
        };
        let [tracks, assignments, plot] =
            [&args.output, &args.assignments, &args.plot].map(|path| path.as_ref().map(name));
        Self { input, tracks, assignments, plot }
    }

    fn outputs(&self) -> impl Iterator<Item = Output<'_>> {
        let all = [(&self.tracks, "csv"), (&self.assignments, "csv"), (&self.plot, "svg")];
        all.into_iter().filter_map(|(path, format)| Some((path.as_deref()?, format)))
    }

    fn run(&self, tracker: &mut Tracker, format: &table::Format) -> Result<Counts> {
        let name = || self.input.display().to_string();
        let events =
            Events::read(self.input, format, &tracker.settings().geometry).with_context(name)?;
        let found = events.find(tracker).with_context(name)?;
        self.tracks
            .iter()
            .try_for_each(|path| results::write_tracks(path, &events, &found.tracks))?;
        self.assignments
            .iter()
            .try_for_each(|path| results::write_assignments(path, &found.tracks))?;
        let geometry = &tracker.settings().geometry;
        self.plot
            .iter()
            .try_for_each(|path| display::write(path, geometry, &events.clusters, &found.tracks))?;
        Ok(Counts {
            clusters: events.clusters.len(),
            tracks: found.tracks.len(),
            crowded: found.crowded,
            events: found.readouts.len(),
            frames: found
                .readouts
                .iter()
                .filter(|&&readout| readout == Readout::Continuous)
                .count(),
        })
    }
}

/// What rank 0 reports of a file.
#[repr(C)]
#[derive(Clone, Copy, Pod, Zeroable)]
struct Counts {
    clusters: usize,
    tracks: usize,
    crowded: usize,
    events: usize,
    /// The events with continuous readout.
    frames: usize,
}

impl Counts {
    fn print(self, file: &str, is_json: bool) {
        let Self { clusters, tracks, crowded, events, frames } = self;
        if crowded > 0 {
            remark!("note: {file}: {crowded} clusters lie too densely to be searched");
        }
        let readout = match frames {
            0 => Readout::Triggered.to_string(),
            _ if frames == events => Readout::Continuous.to_string(),
            _ => "mixed".into(),
        };
        if is_json {
            output::json(
                &json!({"file": file, "clusters": clusters, "tracks": tracks, "events": events, "readout": readout}),
            );
        } else {
            let events = if events > 1 { format!(" in {events} events") } else { String::new() };
            say!("{file}: {clusters} clusters, {tracks} tracks{events}, {readout} readout");
        }
    }
}

pub fn run(setup: &Setup, team: &dyn Team, args: &Args) -> Result<()> {
    let mut settings = args.chamber.settings()?;
    settings.keep_further_turns |= args.keep_further_turns;
    if args.print_settings {
        say!("{}", settings.to_string().trim_end());
        return Ok(());
    }
    check_same(team, Ok(settings.to_string().into_bytes()), "their settings")?;
    let jobs: Vec<_> = args.files.iter().map(|file| Job::new(file, args)).collect();
    let inputs = args.files.iter().chain(&args.chamber.settings).map(PathBuf::as_path);
    paths::check(setup, jobs.iter().flat_map(Job::outputs), inputs).map_err(|error| {
        if jobs.len() > 1 {
            error.context("each file needs its own results; put `{}` in their names")
        } else {
            error
        }
    })?;
    let mut tracker = Tracker::new(&setup.context()?, settings)?;

    // Several files at a time even out their sizes.
    let turn = if team.ranks() == 1 { 1 } else { FILES_PER_TURN * team.ranks() };
    for turn in jobs.chunks(turn) {
        let own =
            turn[share(team, turn.len())].iter().map(|job| job.run(&mut tracker, &args.format));
        let all = collect(team, own.collect::<Result<_>>().map_err(shared))?;
        for (job, counts) in turn.iter().zip(all.into_iter().flatten()) {
            counts.print(&job.input.to_string_lossy(), args.json);
        }
    }
    Ok(())
}
