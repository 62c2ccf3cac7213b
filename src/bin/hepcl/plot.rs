//! Charts, in the terminal and as SVG.

use std::path::Path;

use anyhow::Result;
use plotters::prelude::*;

use crate::output::say;

const BAR_CELLS: f64 = 48.0;
const EIGHTHS: [&str; 8] = ["", "▏", "▎", "▍", "▌", "▋", "▊", "▉"];
const SVG_SIZE: (u32, u32) = (800, 500);
const INK: RGBColor = RGBColor(46, 115, 184);

/// A labelled bar.
pub struct Bar {
    pub label: String,
    pub height: f64,
    pub text: String,
}

pub fn print_bars(bars: &[Bar]) -> Result<()> {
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
    Ok(())
}

/// Draws a line through `points`.
pub fn write_line(path: &Path, [x_label, y_label]: [&str; 2], points: &[(f64, f64)]) -> Result<()> {
    let span = |values: &mut dyn Iterator<Item = f64>| {
        let (low, high) =
            values.fold((f64::MAX, f64::MIN), |(low, high), v| (low.min(v), high.max(v)));
        let high = if low == high && low == 0.0 { 1.0 } else { high };
        // The library's search for tick marks never ends on a range that doubles cannot divide.
        let is_drawable =
            (high - low).is_normal() && high - low > 1e-13 * high.abs().max(low.abs());
        anyhow::ensure!(is_drawable, "cannot plot values from {low:e} to {high:e}");
        Ok(low..high)
    };
    let x = span(&mut points.iter().map(|point| point.0))?;
    let y = span(&mut points.iter().map(|point| point.1 * 1.05))?;

    let mut svg = String::new();
    let area = SVGBackend::with_string(&mut svg, SVG_SIZE).into_drawing_area();
    area.fill(&WHITE)?;
    let mut chart = ChartBuilder::on(&area)
        .margin(20)
        .x_label_area_size(45)
        .y_label_area_size(80)
        .build_cartesian_2d(x, y)?;
    // Control characters are not allowed in XML, even escaped.
    let x_label = x_label.replace(char::is_control, " ");
    chart
        .configure_mesh()
        .light_line_style(TRANSPARENT)
        .label_style(("sans-serif", 15))
        .x_desc(x_label)
        .y_desc(y_label)
        .draw()?;
    chart.draw_series(LineSeries::new(points.iter().copied(), INK.stroke_width(2)))?;
    area.present()?;
    drop((chart, area));
    Ok(hepcl::files::replace(path, svg)?)
}
