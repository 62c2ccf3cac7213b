//! A histogram as SVG: steps with error bars, or a colour map for two axes.

use std::ops::Range;
use std::path::Path;

use anyhow::Result;
use hepcl::histogram::{Axis, Contents, Filled, Slot};
use plotters::prelude::*;

use crate::plot::{self, Area, FONT, INK, SVG_SIZE};
use crate::scale::Scale;

/// More than a plot has pixels.
const MOST_STEPS: usize = 2000;
/// More would run into each other.
const MOST_ERROR_BARS: usize = 400;
const MOST_CELLS_ALONG: usize = 200;
const COLOUR_BAR_WIDTH: u32 = 130;
const COLOUR_BAR_STEPS: usize = 100;

/// At most `most` runs of neighbouring bins.
pub fn runs(axis: &Axis, most: usize) -> Vec<Range<usize>> {
    let (bins, step) = (axis.bins(), axis.bins().div_ceil(most));
    (0..bins).step_by(step).map(|start| start..bins.min(start + step)).collect()
}

pub fn write(path: &Path, filled: &Filled, are_log: &[bool], has_log_heights: bool) -> Result<()> {
    let label = if matches!(filled.contents(), Contents::Counts(_)) {
        "Entries per bin"
    } else {
        "Sum of weights per bin"
    };
    let figure = Figure { filled, are_log, has_log_heights, label };
    plot::write_svg(path, SVG_SIZE, |area| match filled.axes().len() {
        1 => figure.draw_steps(area),
        _ => figure.draw_map(area),
    })
}

struct Figure<'a> {
    filled: &'a Filled,
    are_log: &'a [bool],
    has_log_heights: bool,
    label: &'a str,
}

impl Figure<'_> {
    /// An infinite bin gets a tenth as much room as the others together.
    fn scale(&self, index: usize) -> Result<Scale> {
        const INFINITE_SHARE: f64 = 0.1;
        let (axis, is_log) = (&self.filled.axes()[index], self.are_log[index]);
        let edges = || (0..=axis.bins()).map(|index| axis.edge(index).to_f64());
        let [low, high] =
            [edges().find(|edge| edge.is_finite()), edges().rfind(|edge| edge.is_finite())]
                .map(|edge| edge.unwrap_or(0.0));
        // A cut between two infinite bins stands in the middle.
        let margin = if low == high && !is_log { low.abs().max(1.0) } else { 0.0 };
        let inner = Scale::new([low - margin, high + margin].into_iter(), is_log)?;
        let ends = [(0, -INFINITE_SHARE), (axis.bins(), 1.0 + INFINITE_SHARE)]
            .map(|(index, share)| (axis.edge(index).to_f64(), share));
        Scale::new(
            ends.into_iter()
                .map(|(edge, share)| if edge.is_finite() { edge } else { inner.at(share) }),
            is_log,
        )
    }

    /// The index in the contents of the first bin on the last axis.
    fn first(&self, outer: &[Slot]) -> usize {
        self.filled.index(&[outer, &[Slot::Bin(0)]].concat()).expect("a bin")
    }

    fn draw_steps(&self, area: &Area) -> Result<()> {
        let (axis, contents, first) =
            (&self.filled.axes()[0], self.filled.contents(), self.first(&[]));
        let (x, height) = (self.scale(0)?, |bin| contents.value(first + bin));
        // Where bins share a step, it goes through the lowest and the highest of them.
        let tops = runs(axis, MOST_STEPS).into_iter().flat_map(|run| {
            let [low, high] = [run.start, run.end].map(|index| axis.edge(index).to_f64());
            let [least, most] =
                [f64::min, f64::max].map(|pick| run.clone().map(height).fold(f64::NAN, pick));
            [(low, least), (high, most)]
        });
        let tops = Vec::from_iter(tops);
        let bar = |bin| {
            let [low, high] = [bin, bin + 1].map(|index| x.share(axis.edge(index).to_f64()));
            let error = contents.variance(first + bin).sqrt();
            [height(bin) - error, height(bin) + error].map(|y| (x.at(low.midpoint(high)), y))
        };
        let bars = Vec::from_iter(
            (0..axis.bins()).take_while(|_| axis.bins() <= MOST_ERROR_BARS).map(bar),
        );

        let heights = tops.iter().map(|top| top.1);
        let ends = |end: usize| bars.iter().map(move |bar| bar[end].1).chain(heights.clone());
        let y = match self.has_log_heights {
            // A bar may reach far below its bin, so it is cut off there.
            true => {
                Scale::new(heights.clone().map(|y| y / 2.0).chain(ends(1).map(|y| 2.0 * y)), true)
            }
            false => Scale::linear(ends(0).chain(ends(1)).map(|y| 1.05 * y).chain([0.0])),
        }?;
        let mut chart = plot::chart(area, [axis.label(), self.label], [x.clone(), y.clone()])?;
        let clipped = |&(at, height): &(f64, f64)| (x.at(x.share(at)), y.at(y.share(height)));
        let outline = [(x.range.start, 0.0)]
            .iter()
            .chain(&tops)
            .chain(&[(x.range.end, 0.0)])
            .map(clipped)
            .collect::<Vec<_>>();
        chart.draw_series([Polygon::new(outline.clone(), INK.mix(0.2))])?;
        chart.draw_series([PathElement::new(outline, INK)])?;
        let bars = bars.iter().filter(|bar| bar[0].1 < bar[1].1);
        chart.draw_series(bars.map(|bar| PathElement::new(bar.each_ref().map(clipped), BLACK)))?;
        Ok(())
    }

    /// A cell that several bins share has their mean. One whose height is 0 stays white.
    fn draw_map(&self, area: &Area) -> Result<()> {
        let (axes, contents) = (self.filled.axes(), self.filled.contents());
        let [columns, rows] = [0, 1].map(|index| runs(&axes[index], MOST_CELLS_ALONG));
        let scales = [self.scale(0)?, self.scale(1)?];
        let cell = |(column, row): (&Range<usize>, &Range<usize>)| {
            let firsts = column.clone().map(|bin| self.first(&[Slot::Bin(bin)]));
            let sum: f64 = firsts
                .flat_map(|first| row.clone().map(move |bin| contents.value(first + bin)))
                .sum();
            let at = |axis: usize, index| {
                scales[axis].at(scales[axis].share(axes[axis].edge(index).to_f64()))
            };
            let corners = [(column.start, row.start), (column.end, row.end)]
                .map(|(x, y)| (at(0, x), at(1, y)));
            (corners, sum / (column.len() * row.len()) as f64)
        };
        let cells =
            columns.iter().flat_map(|column| rows.iter().map(move |row| (column, row))).map(cell);
        let cells = Vec::from_iter(
            cells.filter(|&(_, height)| height > 0.0 || height < 0.0 && !self.has_log_heights),
        );
        let heights =
            Scale::new(cells.iter().map(|cell| cell.1).chain([0.0]), self.has_log_heights)?;
        let colour = |height| ViridisRGB::get_color(heights.share(height)).filled();

        let (map, bar) = area.split_horizontally(SVG_SIZE.0 - COLOUR_BAR_WIDTH);
        let mut chart = plot::chart(&map, [axes[0].label(), axes[1].label()], scales.clone())?;
        chart.draw_series(
            cells.iter().map(|&(corners, height)| Rectangle::new(corners, colour(height))),
        )?;

        let mut frame = plot::frame(&bar);
        frame.margin_left(0).margin_right(10).y_label_area_size(0).right_y_label_area_size(95);
        let mut chart = frame.build_cartesian_2d(0.0..1.0, heights.clone())?;
        chart
            .configure_mesh()
            .disable_mesh()
            .disable_x_axis()
            .label_style(FONT)
            .y_desc(self.label)
            .draw()?;
        let step = |index: usize| {
            let [low, high] =
                [index, index + 1].map(|index| heights.at(index as f64 / COLOUR_BAR_STEPS as f64));
            Rectangle::new([(0.0, low), (1.0, high)], colour(high))
        };
        chart.draw_series((0..COLOUR_BAR_STEPS).map(step))?;
        Ok(())
    }
}
