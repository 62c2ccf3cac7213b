use std::path::PathBuf;

use anyhow::{Context as _, Result, ensure};
use hepcl::Context;
use hepcl::histogram::{Axis, Binned, Extent, Histogram, Number, Sample, Sum};
use hepcl::team::Team;
use serde::Serialize;

use crate::output::{self, say};
use crate::plot::{self, Bar};
use crate::setup::Setup;
use crate::table::{Columns, Sink, Table};

/// Neighbouring bins are merged to keep a chart within this many bars.
const MOST_TERMINAL_BARS: usize = 200;
const MOST_PLOTTED_BARS: usize = 2000;
/// Labels have more significant digits than the fewest only to tell their edges apart.
const FEWEST_DIGITS: usize = 6;
const ALL_DIGITS: usize = 17;

/// Reading a file takes longer than counting it, so a GPU needs this many bytes to repay its start.
const SMALL_INPUT: u64 = 4 << 30;

#[derive(clap::Args)]
#[command(group = clap::ArgGroup::new("axis").required(true), allow_negative_numbers = true)]
pub struct Args {
    /// A CSV or .npy file
    file: PathBuf,
    /// This many bins of equal width
    #[arg(long, value_name = "N", group = "axis")]
    bins: Option<usize>,
    /// What the bins span [default: the finite samples, closed]
    #[arg(long, num_args = 2, value_names = ["LO", "HI"], conflicts_with = "edges", allow_hyphen_values = true, action = clap::ArgAction::Set)]
    range: Option<Vec<Number>>,
    /// The bins between these edges
    #[arg(
        long,
        value_name = "A,B,..",
        value_delimiter = ',',
        group = "axis",
        allow_hyphen_values = true
    )]
    edges: Option<Vec<Number>>,
    /// Count samples on the top edge in the last bin
    #[arg(long)]
    closed: bool,
    #[command(flatten)]
    columns: Columns,
    /// Also draw the histogram
    #[arg(long, value_name = "FILE.svg")]
    plot: Option<PathBuf>,
    /// Print JSON
    #[arg(long)]
    json: bool,
}

#[derive(Serialize)]
struct Report {
    edges: Vec<Number>,
    closed: bool,
    counts: Vec<u64>,
    underflow: u64,
    overflow: u64,
    nan: u64,
    #[serde(skip_serializing_if = "Option::is_none")]
    sums: Option<Vec<f64>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    squares: Option<Vec<f64>>,
}

pub fn run(setup: &Setup, team: &dyn Team, args: &Args) -> Result<()> {
    let name = || args.file.display().to_string();
    let metadata = args.file.metadata().with_context(name)?;
    output::check_paths(args.plot.as_deref(), [&*args.file])?;
    let context = setup.context_for(metadata.len() / (team.ranks() as u64) < SMALL_INPUT)?;
    ensure!(
        metadata.is_file() || team.ranks() == 1,
        "{} is not a file that every rank can read",
        name()
    );
    let table = Table::new(&args.file, &args.columns, team);

    let axis = match (&args.edges, args.range.as_deref(), args.bins.unwrap_or_default()) {
        (Some(edges), ..) => Axis::with_edges(edges)?,
        (_, Some(&[low, high]), bins) => Axis::even(bins, low..high)?,
        (.., bins) => {
            let mut spanning = Spanning(&context, Extent::default());
            // A bad number of bins is refused before the file is read.
            Axis::spanning(bins, &spanning.1)?;
            ensure!(
                metadata.is_file(),
                "{} is not a file that can be read twice; give --range",
                name()
            );
            table.stream(&mut spanning).with_context(name)?;
            Axis::spanning(bins, &spanning.1.merged(team)?)?
        }
    };
    let axis = if args.closed { axis.closed() } else { axis };
    let mut filling = match args.columns.weights {
        Some(_) => Filling::Weighted(Histogram::weighted(&context, axis.clone())?),
        None => Filling::Plain(Histogram::new(&context, axis.clone())?),
    };
    let label = table.stream(&mut filling).with_context(name)?;

    let report = filling.report(&axis, team)?;
    if !output::is_leader() {
        return Ok(());
    }
    if let Some(path) = &args.plot {
        let y_label = if report.sums.is_some() { "sum of weights" } else { "count" };
        plot::write_svg(path, plot::SVG_SIZE, |area| {
            plot::draw_line(area, [&label, y_label], &report.outline())
        })?;
    }
    if args.json { output::json(&report) } else { report.print() }
}

struct Spanning<'a>(&'a Context, Extent);

impl Sink for Spanning<'_> {
    fn add<T: Sample>(&mut self, samples: &[T], _: &[f64]) -> hepcl::Result<()> {
        self.1.include(self.0, samples)
    }
}

enum Filling {
    Plain(Histogram),
    Weighted(Histogram<f64>),
}

impl Sink for Filling {
    fn add<T: Sample>(&mut self, samples: &[T], weights: &[f64]) -> hepcl::Result<()> {
        match self {
            Self::Plain(histogram) => histogram.fill(samples),
            Self::Weighted(histogram) => histogram.fill_weighted(samples, weights),
        }
    }
}

impl Filling {
    fn report(&self, axis: &Axis, team: &dyn Team) -> Result<Report> {
        let (Binned { bins: counts, underflow, overflow, nan }, sums) = match self {
            Self::Plain(histogram) => (histogram.counts()?.summed(team)?, None),
            Self::Weighted(histogram) => {
                (histogram.counts()?.summed(team)?, Some(histogram.sums()?.summed(team)?.bins))
            }
        };
        let part =
            |part: fn(&Sum) -> f64| sums.as_ref().map(|sums| sums.iter().map(part).collect());
        let (sums, squares) = (part(|sum| sum.weights), part(|sum| sum.squares));
        let (edges, closed) = (axis.edges().collect(), axis.is_closed());
        Ok(Report { edges, closed, counts, underflow, overflow, nan, sums, squares })
    }
}

impl Report {
    /// At most `most` runs of bins, each with its edges and its height.
    fn merged(&self, most: usize) -> impl Iterator<Item = (Number, Number, f64)> {
        let (bins, step) = (self.counts.len(), self.counts.len().div_ceil(most));
        (0..bins).step_by(step).map(move |start| {
            let end = bins.min(start + step);
            let count = self.counts[start..end].iter().sum::<u64>() as f64;
            let height = self.sums.as_ref().map_or(count, |sums| sums[start..end].iter().sum());
            (self.edges[start], self.edges[end], height)
        })
    }

    fn outline(&self) -> Vec<(f64, f64)> {
        let ends = [0, self.counts.len()].map(|index| (self.edges[index].to_f64(), 0.0));
        let tops = self
            .merged(MOST_PLOTTED_BARS)
            .flat_map(|(low, high, y)| [(low.to_f64(), y), (high.to_f64(), y)]);
        [ends[0]].into_iter().chain(tops).chain([ends[1]]).collect()
    }

    fn print(&self) -> Result<()> {
        let blurs = |digits| {
            let mut bars = self.merged(MOST_TERMINAL_BARS);
            bars.any(|(low, high, _)| {
                low != high && rounded(low, digits - 1) == rounded(high, digits - 1)
            })
        };
        let digits =
            (FEWEST_DIGITS..ALL_DIGITS).find(|&digits| !blurs(digits)).unwrap_or(ALL_DIGITS);
        let bar = |(low, high, height): (_, _, f64)| Bar {
            label: format!("[{}, {})", rounded(low, digits), rounded(high, digits)),
            height,
            text: rounded(height.into(), FEWEST_DIGITS).to_string(),
        };
        let mut bars: Vec<_> = self.merged(MOST_TERMINAL_BARS).map(bar).collect();
        if let Some(last) = bars.last_mut().filter(|_| self.closed) {
            last.label = last.label.replace(')', "]");
        }
        if bars.len() < self.counts.len() {
            eprintln!("note: neighbouring bins are merged in this chart; --json lists them all");
        }
        plot::print_bars(&bars)?;
        let Self { underflow, overflow, nan, .. } = self;
        say!(
            "{} in range, {underflow} below, {overflow} above, {nan} NaN",
            self.counts.iter().sum::<u64>()
        );
        Ok(())
    }
}

/// Whole numbers keep all their digits.
fn rounded(number: Number, digits: usize) -> Number {
    match number {
        Number::Real(real) if real.fract() != 0.0 => {
            format!("{real:.*e}", digits - 1).parse().unwrap_or(number)
        }
        whole => whole,
    }
}
