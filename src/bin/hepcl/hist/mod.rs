mod axes;
mod figure;
mod files;
mod json;
mod terminal;

use std::path::PathBuf;

use anyhow::{Result, ensure};
use hepcl::Context;
use hepcl::histogram::{Axis, Extent, Filled, Hist, Samples, Storage};
use hepcl::team::Team;

use self::axes::{AxisOptions, Request};
use self::files::Files;
use crate::setup::Setup;
use crate::table::{Columns, Format};
use crate::{output, paths};

/// Reading a file takes longer than counting it, so a GPU needs this many bytes to repay its start.
const SMALL_INPUT: u64 = 4 << 30;

#[derive(clap::Args)]
#[command(allow_negative_numbers = true)]
pub struct Args {
    /// CSV files, which may be gzipped, or .npy files; - is standard input
    #[arg(required = true, value_name = "FILE")]
    files: Vec<PathBuf>,
    #[command(flatten)]
    axes: AxisOptions,
    /// The weights' column
    #[arg(long, value_name = "C")]
    weights: Option<String>,
    #[command(flatten)]
    format: Format,
    /// Also write the histogram in UHI's format, which Python's hist opens
    #[arg(long, value_name = "FILE.json")]
    output: Option<PathBuf>,
    /// Also draw the histogram, if it has one axis or two
    #[arg(long, value_name = "FILE.svg")]
    plot: Option<PathBuf>,
    /// The scale of a plot's heights or colours [default: log with --log, else linear]
    #[arg(long, requires = "plot")]
    scale: Option<Scale>,
    /// Print JSON
    #[arg(long)]
    json: bool,
}

#[derive(Clone, Copy, PartialEq, Eq, clap::ValueEnum)]
enum Scale {
    Linear,
    Log,
}

pub fn run(setup: &Setup, team: &dyn Team, args: &Args) -> Result<()> {
    let requests = args.axes.requests()?;
    ensure!(
        args.plot.is_none() || requests.len() <= 2,
        "--plot draws one axis or two, not {}",
        requests.len()
    );
    let mut files = Files::open(team, &args.files)?;
    let outputs = [(&args.plot, "svg"), (&args.output, "json")];
    let outputs = outputs.into_iter().filter_map(|(path, format)| Some((path.as_deref()?, format)));
    paths::check(setup, outputs, args.files.iter().map(PathBuf::as_path))?;
    let context = setup.context_for(files.bytes / (team.ranks() as u64) < SMALL_INPUT)?;

    let names = Vec::from_iter(requests.iter().filter_map(|request| request.column.as_deref()));
    let columns =
        Columns { samples: &names, weights: args.weights.as_deref(), format: &args.format };
    let axes = find_axes(&context, &requests, &mut files, &columns)?;
    axes.iter().filter(|_| args.output.is_some()).try_for_each(Axis::check_for_uhi)?;
    let storage = if args.weights.is_some() { Storage::Weights } else { Storage::Counts };
    let mut hist = Hist::new(&context, axes, storage)?;
    let names = files.stream(&columns, &mut |variables, weights| {
        let samples = variables.iter().fold(Samples::default(), |all, own| all.and(own.column()));
        hist.fill(&weights.into_iter().fold(samples, Samples::weights))
    })?;
    files.print_notes();

    let finished = |filled: Filled| filled.summed(team).map(|filled| named(filled, &names));
    let filled = finished(hist.result()?)?;
    let counts = args.weights.as_ref().map(|_| finished(hist.counts()?)).transpose()?;
    if let Some(path) = args.output.as_ref().filter(|_| output::is_leader()) {
        filled.write(path)?;
    }
    let (counts, sums) = (counts.as_ref().unwrap_or(&filled), counts.as_ref().map(|_| &filled));
    match args.json {
        true => output::json(&json::Listing { counts, sums }),
        false => terminal::print(counts, sums)?,
    }
    let Some(path) = args.plot.as_ref().filter(|_| output::is_leader()) else { return Ok(()) };
    let are_log = Vec::from_iter(requests.iter().map(|request| request.is_log));
    let has_log_heights = args.scale.map_or(are_log.contains(&true), |scale| scale == Scale::Log);
    figure::write(path, &filled, &are_log, has_log_heights)
}

/// Reads the files once for this, if a range is not given.
fn find_axes(
    context: &Context,
    requests: &[Request],
    files: &mut Files,
    columns: &Columns,
) -> Result<Vec<Axis>> {
    let mut extents = vec![Extent::default(); requests.len()];
    let axes = |extents: &[Extent]| {
        requests.iter().zip(extents).map(|(own, extent)| own.axis(extent)).collect()
    };
    // A bad axis is refused before the files are read.
    let first: Vec<_> = axes(&extents)?;
    if !requests.iter().any(Request::needs_extent) {
        return Ok(first);
    }
    files.spool()?;
    files.stream(columns, &mut |variables, _| {
        let mut each = variables.iter().zip(requests).zip(&mut extents);
        each.try_for_each(|((values, request), extent)| {
            values.widen(context, extent, request.is_log)
        })
    })?;
    let merged = extents.into_iter().map(|extent| extent.merged(files.team));
    axes(&merged.collect::<Result<Vec<_>, _>>()?)
}

/// Python's `hist` refuses a name that two axes have.
fn named(filled: Filled, names: &[String]) -> Filled {
    filled.with_axes(|index, axis| match &names[index] {
        name if names[..index].contains(name) => axis.with_label(name),
        name => axis.with_name(name),
    })
}
