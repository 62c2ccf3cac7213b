//! A bar chart of each axis, in the terminal.

use std::ops::Range;

use anyhow::Result;
use hepcl::histogram::{Filled, Number, Slot};

use super::figure::runs;
use super::json::{OUTSIDE, count};
use crate::output::{remark, say};
use crate::plot::{self, Bar};

/// Neighbouring bins are merged to keep a chart within this many bars.
const MOST_BARS: usize = 200;
/// Labels have more significant digits than the fewest only to tell their edges apart.
const FEWEST_DIGITS: usize = 6;
const ALL_DIGITS: usize = 17;

pub fn print(counts: &Filled, sums: Option<&Filled>) -> Result<()> {
    if counts.axes().len() == 1 {
        print_one(counts, sums);
        return Ok(());
    }
    for (index, axis) in counts.axes().iter().enumerate() {
        say!("{}{}, summed over the other axes", if index > 0 { "\n" } else { "" }, axis.label());
        print_one(
            &counts.project(index)?,
            sums.map(|sums| sums.project(index)).transpose()?.as_ref(),
        );
    }
    Ok(())
}

fn print_one(counts: &Filled, sums: Option<&Filled>) {
    let (axis, first) = (&counts.axes()[0], counts.index(&[Slot::Bin(0)]).unwrap_or(0));
    let total = |filled: &Filled, bins: Range<usize>| {
        bins.map(|bin| filled.contents().value(first + bin)).sum::<f64>()
    };
    let runs = runs(axis, MOST_BARS);
    let edges_of = |run: &Range<usize>| [run.start, run.end].map(|index| axis.edge(index));
    let blurs = |digits| {
        let mut edges = runs.iter().map(edges_of);
        edges
            .any(|[low, high]| low != high && rounded(low, digits - 1) == rounded(high, digits - 1))
    };
    let digits = (FEWEST_DIGITS..ALL_DIGITS).find(|&digits| !blurs(digits)).unwrap_or(ALL_DIGITS);
    let bar = |run: &Range<usize>| {
        let [low, high] = edges_of(run).map(|edge| rounded(edge, digits));
        let end = if axis.is_closed() && run.end == axis.bins() { ']' } else { ')' };
        let height = total(sums.unwrap_or(counts), run.clone());
        Bar {
            label: format!("[{low}, {high}{end}"),
            height,
            text: rounded(height.into(), FEWEST_DIGITS).to_string(),
        }
    };
    if runs.len() < axis.bins() {
        remark!("note: neighbouring bins are merged in this chart; --json lists them all");
    }
    plot::print_bars(&Vec::from_iter(runs.iter().map(bar)));

    let outside = |filled: &Filled| {
        let number =
            |slot| filled.index(&[slot]).map_or(0.into(), |index| count(filled.contents(), index));
        OUTSIDE.map(|(_, slot)| rounded(number(slot), FEWEST_DIGITS))
    };
    let [below, above, nan] = outside(counts);
    say!("{} in range, {below} below, {above} above, {nan} NaN", total(counts, 0..axis.bins()));
    if let Some([below, above, nan]) = sums.map(outside) {
        say!("the weights sum to {below} below, {above} above, {nan} for NaN");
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
