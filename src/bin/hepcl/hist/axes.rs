//! The options that are repeated for each axis.

use anyhow::{Context, Result, ensure};
use clap::{ArgAction, ArgMatches, Args, Command, FromArgMatches};
use hepcl::histogram::{Axis, Extent, Number};

#[derive(clap::Args)]
#[command(
    next_help_heading = "Axes (repeat for each; --range, --log and --closed go with the axis before them)"
)]
#[group(skip)]
#[command(group = clap::ArgGroup::new("axis").required(true).multiple(true))]
struct Options {
    /// The samples' column: its name, or its index from 0 [default: the only numeric one]
    #[arg(long, value_name = "C")]
    column: Vec<String>,
    /// This many bins of equal width
    #[arg(long, value_name = "N", group = "axis")]
    bins: Vec<usize>,
    /// What the bins span [default: the finite samples, closed]
    #[arg(long, num_args = 2, value_names = ["LO", "HI"], allow_hyphen_values = true)]
    range: Vec<Number>,
    /// The bins between these edges, which may be infinite
    #[arg(
        long,
        value_name = "A,B,..",
        value_delimiter = ',',
        group = "axis",
        allow_hyphen_values = true
    )]
    edges: Vec<Number>,
    /// Make the bins equal in the logarithm, and plot them so
    #[arg(long, num_args = 0, default_missing_value = "true", action = ArgAction::Append)]
    log: Vec<bool>,
    /// Count samples on the top edge in the last bin
    #[arg(long, num_args = 0, default_missing_value = "true", action = ArgAction::Append)]
    closed: Vec<bool>,
}

/// They are kept as they were given, since their order says which axis each belongs to.
pub struct AxisOptions(ArgMatches);

impl FromArgMatches for AxisOptions {
    fn from_arg_matches(matches: &ArgMatches) -> Result<Self, clap::Error> {
        Ok(Self(matches.clone()))
    }

    fn update_from_arg_matches(&mut self, matches: &ArgMatches) -> Result<(), clap::Error> {
        Self::from_arg_matches(matches).map(|own| *self = own)
    }
}

impl Args for AxisOptions {
    fn augment_args(command: Command) -> Command {
        Options::augment_args(command).next_help_heading(None)
    }

    fn augment_args_for_update(command: Command) -> Command {
        Self::augment_args(command)
    }
}

enum Bins {
    Count(usize),
    Edges(Vec<Number>),
}

/// What was asked for one axis.
pub struct Request {
    pub column: Option<String>,
    bins: Bins,
    range: Option<[Number; 2]>,
    pub is_log: bool,
    is_closed: bool,
}

impl AxisOptions {
    /// Each use of an option: its place among the arguments, and its values.
    fn uses<T: Clone + Send + Sync + 'static>(&self, name: &str) -> Vec<(usize, Vec<T>)> {
        let mut places = self.0.indices_of(name).into_iter().flatten();
        let with_place = |values: Vec<T>| (places.nth(values.len() - 1).unwrap_or(0), values);
        let uses = self.0.get_occurrences::<T>(name).into_iter().flatten();
        uses.map(|values| values.cloned().collect()).map(with_place).collect()
    }

    /// The first `--column` goes with the first `--bins` or `--edges`, and so on.
    pub fn requests(&self) -> Result<Vec<Request>> {
        let counts =
            self.uses("bins").into_iter().map(|(place, count)| (place, Bins::Count(count[0])));
        let edges =
            self.uses("edges").into_iter().map(|(place, edges)| (place, Bins::Edges(edges)));
        let (mut bins, columns) =
            (Vec::from_iter(counts.chain(edges)), self.uses::<String>("column"));
        bins.sort_by_key(|own| own.0);
        let [axes, named] = [bins.len(), columns.len()];
        ensure!(
            named == axes || (named, axes) == (0, 1),
            "each axis needs one --column and one --bins or --edges, but there are {named} of the first and {axes} of the others"
        );

        let places =
            bins.iter().map(|own| own.0).zip(0..).chain(columns.iter().map(|own| own.0).zip(0..));
        let places = Vec::from_iter(places);
        let ranges = per_axis("range", self.uses::<Number>("range"), &places, axes)?;
        let [logs, closed] =
            ["log", "closed"].map(|name| per_axis(name, self.uses::<bool>(name), &places, axes));
        let (logs, closed) = (logs?, closed?);
        let request = |(axis, (_, bins)): (usize, _)| {
            let range = ranges
                .get(axis)
                .and_then(Option::as_ref)
                .map(|range: &Vec<_>| [range[0], range[1]]);
            ensure!(
                range.is_none() || matches!(bins, Bins::Count(_)),
                "--range cannot be used with --edges"
            );
            let column = columns.get(axis).map(|own: &(_, Vec<String>)| own.1[0].clone());
            Ok(Request {
                column,
                bins,
                range,
                is_log: logs[axis].is_some(),
                is_closed: closed[axis].is_some(),
            })
        };
        bins.into_iter().enumerate().map(request).collect()
    }
}

/// With a use for every axis, they go in order. Otherwise each goes to the axis that has the last of the
/// `places` before it.
fn per_axis<T: Clone>(
    name: &str,
    uses: Vec<(usize, T)>,
    places: &[(usize, usize)],
    axes: usize,
) -> Result<Vec<Option<T>>> {
    let (mut values, is_for_each) = (vec![None; axes], uses.len() == axes);
    for (index, (place, value)) in uses.into_iter().enumerate() {
        let before = places.iter().filter(|other| other.0 < place).max().map_or(0, |other| other.1);
        let earlier = values[if is_for_each { index } else { before }].replace(value);
        ensure!(earlier.is_none(), "--{name} is given twice for one axis");
    }
    Ok(values)
}

impl Request {
    /// Whether its range follows from the samples.
    pub fn needs_extent(&self) -> bool {
        self.range.is_none() && matches!(self.bins, Bins::Count(_))
    }

    /// A logarithmic axis takes the extent of the positive samples.
    pub fn axis(&self, extent: &Extent) -> Result<Axis> {
        let axis = match (&self.bins, self.range, self.is_log) {
            (Bins::Edges(edges), ..) => Axis::with_edges(edges),
            (&Bins::Count(bins), Some([low, high]), false) => Axis::even(bins, low..high),
            (&Bins::Count(bins), Some([low, high]), true) => Axis::log(bins, low..high),
            (&Bins::Count(bins), None, false) => Axis::spanning(bins, extent),
            (&Bins::Count(bins), None, true) => {
                let (low, high) = extent.bounds().unwrap_or((1.into(), 10.into()));
                let [least, most] = [low, high].map(Number::to_f64);
                let is_wide = most - least > bins as f64 * 4.0 * f64::EPSILON * most;
                Axis::log(
                    bins,
                    if is_wide {
                        low..high
                    } else {
                        (least / 2.0).max(0f64.next_up()).into()..(most * 2.0).min(f64::MAX).into()
                    },
                )
                .map(Axis::closed)
            }
        };
        let axis = match &self.column {
            Some(column) => axis.with_context(|| format!("the axis of `{column}`")),
            None => Ok(axis?),
        }?;
        ensure!(!self.is_log || axis.edge(0).to_f64() > 0.0, "--log needs positive edges");
        Ok(if self.is_closed { axis.closed() } else { axis })
    }
}
