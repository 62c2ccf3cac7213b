//! A filled histogram as JSON, as a chart in the terminal, and as a line to plot.

use std::ops::Range;

use hepcl::histogram::{Axis, Binned, Number, Sum};
use serde::ser::{Serialize, SerializeMap, Serializer};

use crate::output::{remark, say};
use crate::plot::{self, Bar};

/// Neighbouring bins are merged to keep a chart within this many bars.
const MOST_TERMINAL_BARS: usize = 200;
/// More than a plot has pixels.
const MOST_PLOTTED_STEPS: usize = 2000;
/// Labels have more significant digits than the fewest only to tell their edges apart.
const FEWEST_DIGITS: usize = 6;
const ALL_DIGITS: usize = 17;

pub struct Filled {
    pub axis: Axis,
    pub counts: Binned<u64>,
    pub sums: Option<Binned<Sum>>,
}

/// A list that is made while it is written, as there may be 100 million bins.
struct Listed<F>(F);

impl<I: Iterator<Item: Serialize>, F: Fn() -> I> Serialize for Listed<F> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_seq(self.0())
    }
}

impl Serialize for Filled {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let mut map = serializer.serialize_map(None)?;
        map.serialize_entry("edges", &Listed(|| self.axis.edges()))?;
        map.serialize_entry("closed", &self.axis.is_closed())?;
        map.serialize_entry("counts", &self.counts.bins)?;
        for (name, count) in outside(&self.counts) {
            map.serialize_entry(name, &count)?;
        }
        if let Some(sums) = &self.sums {
            map.serialize_entry("sums", &Listed(|| sums.bins.iter().map(|sum| sum.weights)))?;
            map.serialize_entry("squares", &Listed(|| sums.bins.iter().map(|sum| sum.squares)))?;
            for (name, sum) in outside(sums) {
                map.serialize_entry(&format!("{name}_sum"), &sum.weights)?;
                map.serialize_entry(&format!("{name}_squares"), &sum.squares)?;
            }
        }
        map.end()
    }
}

fn outside<T: Copy>(binned: &Binned<T>) -> [(&'static str, T); 3] {
    [("underflow", binned.underflow), ("overflow", binned.overflow), ("nan", binned.nan)]
}

impl Filled {
    /// At most `most` runs of neighbouring bins.
    fn runs(&self, most: usize) -> impl Iterator<Item = Range<usize>> {
        let (bins, step) = (self.axis.bins(), self.axis.bins().div_ceil(most));
        (0..bins).step_by(step).map(move |start| start..bins.min(start + step))
    }

    fn edges_of(&self, run: &Range<usize>) -> [Number; 2] {
        [run.start, run.end].map(|index| self.axis.edge(index))
    }

    fn height(&self, bin: usize) -> f64 {
        self.sums
            .as_ref()
            .map_or_else(|| self.counts.bins[bin] as f64, |sums| sums.bins[bin].weights)
    }

    /// Where bins share a step, it goes through the lowest and the highest of them.
    pub fn outline(&self) -> Vec<(f64, f64)> {
        let ends = self.edges_of(&(0..self.axis.bins())).map(|edge| (edge.to_f64(), 0.0));
        let tops = self.runs(MOST_PLOTTED_STEPS).flat_map(|run| {
            let [low, high] = self.edges_of(&run).map(Number::to_f64);
            let widen = |[least, most]: [f64; 2], bin| {
                [least.min(self.height(bin)), most.max(self.height(bin))]
            };
            let [least, most] = run.fold([f64::INFINITY, f64::NEG_INFINITY], widen);
            [(low, least), (high, most)]
        });
        [ends[0]].into_iter().chain(tops).chain([ends[1]]).collect()
    }

    pub fn print(&self) {
        let runs = Vec::from_iter(self.runs(MOST_TERMINAL_BARS));
        let blurs = |digits| {
            let mut edges = runs.iter().map(|run| self.edges_of(run));
            edges.any(|[low, high]| {
                low != high && rounded(low, digits - 1) == rounded(high, digits - 1)
            })
        };
        let digits =
            (FEWEST_DIGITS..ALL_DIGITS).find(|&digits| !blurs(digits)).unwrap_or(ALL_DIGITS);
        let bar = |run: &Range<usize>| {
            let [low, high] = self.edges_of(run).map(|edge| rounded(edge, digits));
            let end = if self.axis.is_closed() && run.end == self.axis.bins() { ']' } else { ')' };
            let height: f64 = run.clone().map(|bin| self.height(bin)).sum();
            Bar {
                label: format!("[{low}, {high}{end}"),
                height,
                text: rounded(height.into(), FEWEST_DIGITS).to_string(),
            }
        };
        if runs.len() < self.axis.bins() {
            remark!("note: neighbouring bins are merged in this chart; --json lists them all");
        }
        plot::print_bars(&Vec::from_iter(runs.iter().map(bar)));
        let Binned { bins, underflow, overflow, nan } = &self.counts;
        say!(
            "{} in range, {underflow} below, {overflow} above, {nan} NaN",
            bins.iter().sum::<u64>()
        );
        if let Some(sums) = &self.sums {
            let [below, above, nan] =
                outside(sums).map(|(_, sum)| rounded(sum.weights.into(), FEWEST_DIGITS));
            say!("the weights sum to {below} below, {above} above, {nan} for NaN");
        }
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
