mod chamber;
mod display;
mod events;
mod results;
mod summary;
mod truth;

use std::path::{Path, PathBuf};

use anyhow::{Context as _, Result};
use hepcl::team::{Team, check_same, collect, share};
use hepcl::tracking::Tracker;

pub use self::chamber::Chamber;
use self::chamber::Maps;
use self::events::Events;
use self::summary::Summary;
use crate::output::{print_error, say};
use crate::paths::{self, Output};
use crate::ranks::shared;
use crate::setup::Setup;
use crate::table;

const FILES_PER_TURN: usize = 16;

#[derive(clap::Args)]
pub struct Args {
    /// Clusters as CSV or .npy, in columns sector, row, y, z and perhaps charge, event and truth; - is
    /// standard input. With several files, `{}` in the names of the results stands for each one's name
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
    #[command(flatten)]
    maps: Maps,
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

    fn run(&self, tracker: &mut Tracker, format: &table::Format) -> Result<Summary> {
        let events = Events::read(self.input, format, &tracker.settings().geometry)?;
        let found = events.find(tracker).with_context(|| self.input.display().to_string())?;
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
        let score = (!events.truth.is_empty()).then(|| {
            let score = truth::score(self.input, format, geometry, &events, &found.tracks);
            // The tracks do not depend on the files of the truth.
            score
                .inspect_err(|error| print_error(format_args!("note: no score, because {error:#}")))
        });
        Ok(Summary::new(&events, &found, score.and_then(Result::ok)))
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
    let inputs = args
        .files
        .iter()
        .chain(&args.chamber.settings)
        .chain(args.maps.paths())
        .map(PathBuf::as_path);
    paths::check(setup, jobs.iter().flat_map(Job::outputs), inputs).map_err(|error| {
        if jobs.len() > 1 {
            error.context("each file needs its own results; put `{}` in their names")
        } else {
            error
        }
    })?;
    let mut tracker = args.maps.apply(Tracker::new(&setup.context()?, settings)?, &args.format)?;

    // Several files at a time even out their sizes.
    let turn = if team.ranks() == 1 { 1 } else { FILES_PER_TURN * team.ranks() };
    for turn in jobs.chunks(turn) {
        let own =
            turn[share(team, turn.len())].iter().map(|job| job.run(&mut tracker, &args.format));
        let all = collect(team, own.collect::<Result<_>>().map_err(shared))?;
        for (job, summary) in turn.iter().zip(all.into_iter().flatten()) {
            summary.print(&job.input.to_string_lossy(), args.json);
        }
    }
    Ok(())
}
