mod result;

use std::path::PathBuf;

use anyhow::{Context as _, Result, ensure};
use hepcl::Context;
use hepcl::histogram::{Axis, Extent, Histogram, Number, Sample};
use hepcl::team::{Team, agree, check_same_file};

use self::result::Filled;
use crate::output::{self, remark};
use crate::setup::Setup;
use crate::table::{self, Columns, Input, Sink, Summary};
use crate::{paths, plot, ranks};

/// Reading a file takes longer than counting it, so a GPU needs this many bytes to repay its start.
const SMALL_INPUT: u64 = 4 << 30;

#[derive(clap::Args)]
#[command(group = clap::ArgGroup::new("axis").required(true), allow_negative_numbers = true)]
pub struct Args {
    /// A CSV file, which may be gzipped, or a .npy file; - is standard input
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

pub fn run(setup: &Setup, team: &dyn Team, args: &Args) -> Result<()> {
    let name = || args.file.display().to_string();
    let mut input = agree(team, Input::open(&args.file).with_context(name).map_err(ranks::shared))?;
    paths::check(setup, args.plot.iter().map(|path| (&**path, "svg")), [&*args.file])?;
    let mut bytes = 0;
    if let Input::File(file) = &input {
        check_same_file(team, file).with_context(name)?;
        bytes = file.metadata()?.len();
    } else {
        ensure!(team.ranks() == 1, "{} is not a file that every rank can read", name());
    }
    let context = setup.context_for(bytes / (team.ranks() as u64) < SMALL_INPUT)?;

    let axis = match (&args.edges, args.range.as_deref(), args.bins.unwrap_or_default()) {
        (Some(edges), ..) => Axis::with_edges(edges)?,
        (_, Some(&[low, high]), bins) => Axis::even(bins, low..high)?,
        (.., bins) => {
            let mut spanning = Spanning(&context, Extent::default());
            // A bad number of bins is refused before the file is read.
            Axis::spanning(bins, &spanning.1)?;
            input.spool().context("without --range, a pipe is copied to a temporary file")?;
            table::stream(&mut input, &args.columns, team, &mut spanning).with_context(name)?;
            Axis::spanning(bins, &spanning.1.merged(team)?)?
        }
    };
    let axis = if args.closed { axis.closed() } else { axis };
    let mut filling = match args.columns.weights {
        Some(_) => Filling::Weighted(Histogram::weighted(&context, axis.clone())?),
        None => Filling::Plain(Histogram::new(&context, axis.clone())?),
    };
    let Summary { label, note } =
        table::stream(&mut input, &args.columns, team, &mut filling).with_context(name)?;
    note.iter().for_each(|note| remark!("note: {}: {note}", name()));

    let (counts, sums) = match filling {
        Filling::Plain(histogram) => (histogram.counts()?.summed(team)?, None),
        Filling::Weighted(histogram) => {
            (histogram.counts()?.summed(team)?, Some(histogram.sums()?.summed(team)?))
        }
    };
    let filled = Filled { axis, counts, sums };
    if args.json {
        output::json(&filled)
    } else {
        filled.print()
    }
    let Some(path) = args.plot.as_ref().filter(|_| output::is_leader()) else { return Ok(()) };
    let y_label = if filled.sums.is_some() { "sum of weights" } else { "count" };
    plot::write_svg(path, plot::SVG_SIZE, |area| {
        let outline = filled.outline().into_iter().map(|(x, y)| [x, y, 0.0]);
        plot::draw_band(area, [&label, y_label], &Vec::from_iter(outline))
    })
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
