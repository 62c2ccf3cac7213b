//! Charts, in the terminal and as SVG.

use std::path::Path;

use anyhow::Result;
use plotters::prelude::*;

use crate::output::{printable, say};
use crate::scale::Scale;

const BAR_CELLS: f64 = 48.0;
const EIGHTHS: [&str; 8] = ["", "▏", "▎", "▍", "▌", "▋", "▊", "▉"];
pub const SVG_SIZE: (u32, u32) = (800, 500);
pub const INK: RGBColor = RGBColor(46, 115, 184);
pub const SECOND_INK: RGBColor = RGBColor(222, 110, 20);
pub const FONT: (&str, u32) = ("sans-serif", 15);

pub type Area<'a> = DrawingArea<SVGBackend<'a>, plotters::coord::Shift>;

/// A labelled bar.
pub struct Bar {
    pub label: String,
    pub height: f64,
    pub text: String,
}

pub fn print_bars(bars: &[Bar]) {
    let width = |text: fn(&Bar) -> &str| bars.iter().map(|bar| text(bar).len()).max().unwrap_or(0);
    let (label_width, text_width) = (width(|bar| &bar.label), width(|bar| &bar.text));
    let tallest = bars.iter().map(|bar| bar.height).fold(0.0, f64::max);
    for Bar { label, height, text } in bars {
        let eighths = (height / tallest * BAR_CELLS * 8.0).ceil() as usize;
        say!(
            "{label:>label_width$}  {text:>text_width$} {}{}",
            "█".repeat(eighths / 8),
            EIGHTHS[eighths % 8]
        );
    }
}

/// Lets `draw` fill a white picture, and writes that.
pub fn write_svg(
    path: &Path,
    size: (u32, u32),
    draw: impl FnOnce(&Area) -> Result<()>,
) -> Result<()> {
    let mut svg = String::new();
    let area = SVGBackend::with_string(&mut svg, size).into_drawing_area();
    area.fill(&WHITE)?;
    draw(&area)?;
    area.present()?;
    drop(area);
    Ok(hepcl::files::replace(path, svg)?)
}

/// Leaves room for the axes' labels.
pub fn frame<'a, 'b>(area: &'a Area<'b>) -> ChartBuilder<'a, 'static, SVGBackend<'b>> {
    let mut builder = ChartBuilder::on(area);
    builder.margin(20).x_label_area_size(45).y_label_area_size(80);
    builder
}

/// x, y, and the error of y.
pub type Point = [f64; 3];

pub type Chart<'a> = ChartContext<'a, SVGBackend<'a>, Cartesian2d<Scale, Scale>>;

/// An empty chart, with its grid.
pub fn chart<'a>(
    area: &Area<'a>,
    [x_label, y_label]: [&str; 2],
    [x, y]: [Scale; 2],
) -> Result<Chart<'a>> {
    let mut chart = frame(area).build_cartesian_2d(x, y)?;
    chart
        .configure_mesh()
        .bold_line_style(BLACK.mix(0.15))
        .light_line_style(BLACK.mix(0.05))
        .label_style(FONT)
        .x_desc(printable(x_label))
        .y_desc(printable(y_label))
        .draw()?;
    Ok(chart)
}

/// Draws named sets of points with their error bars, from zero up to `highest`.
pub fn draw_points(
    area: &Area,
    labels: [&str; 2],
    sets: &[(String, Vec<Point>)],
    highest: f64,
) -> Result<()> {
    const MARK: i32 = 3;
    let points = sets.iter().flat_map(|set| &set.1);
    let x = Scale::linear(points.map(|point| point[0] + 0.5).chain([0.0]))?;
    let mut chart = chart(area, labels, [x, Scale::linear([0.0, highest].into_iter())?])?;
    for ((name, points), ink) in sets.iter().zip([INK, SECOND_INK].into_iter().cycle()) {
        let shown = || points.iter().filter(|point| point[1] <= highest);
        let bar = |&[x, y, error]: &Point| PathElement::new([(x, y - error), (x, y + error)], ink);
        chart.draw_series(shown().map(bar))?;
        chart
            .draw_series(shown().map(|&[x, y, _]| Circle::new((x, y), MARK, ink.filled())))?
            .label(name)
            .legend(move |(x, y)| Circle::new((x + 2 * MARK, y), MARK, ink.filled()));
    }
    let mut legend = chart.configure_series_labels();
    Ok(legend
        .position(SeriesLabelPosition::UpperRight)
        .background_style(WHITE)
        .label_font(FONT)
        .draw()?)
}

/// Draws a line through `points`, in the band of their errors.
pub fn draw_band(area: &Area, labels: [&str; 2], points: &[Point]) -> Result<()> {
    let edge = |sign: f64| points.iter().map(move |&[x, y, error]| (x, y + sign * error));
    let band = Vec::from_iter(edge(1.0).chain(edge(-1.0).rev()));
    let x = Scale::linear(band.iter().map(|point| point.0))?;
    let y = Scale::linear(band.iter().map(|point| point.1 * 1.05).chain([0.0]))?;

    let mut chart = chart(area, labels, [x, y])?;
    let has_errors = points.iter().any(|&[.., error]| error > 0.0);
    if has_errors {
        chart.draw_series([Polygon::new(band, INK.mix(0.3))])?;
    }
    chart.draw_series(LineSeries::new(
        edge(0.0),
        INK.stroke_width(if has_errors { 1 } else { 2 }),
    ))?;
    Ok(())
}
