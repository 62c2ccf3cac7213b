//! Benchmark runs side by side, as one self-contained HTML page.

use std::collections::HashSet;

use maud::{DOCTYPE, Html, html};

use super::bench::{Case, Run};

/// The page for `runs`. Whatever their names hold is shown as text.
pub fn html(runs: &[Run]) -> String {
    let mut seen = HashSet::new();
    let names = runs.iter().flat_map(|run| {
        run.cases.iter().map(|case| &*case.name).chain(run.skipped.iter().map(|case| &*case.name))
    });
    let names: Vec<_> = names.filter(|&name| seen.insert(name)).collect();
    let page = html! {
        (DOCTYPE)
        html lang="en" {
            head {
                meta charset="utf-8";
                meta name="viewport" content="width=device-width";
                title { "hepcl benchmarks" }
                style { (Html::from_already_escaped_const(include_str!("report.css"))) }
            }
            body {
                h1 { "hepcl benchmarks" }
                (devices(runs))
                h2 { "Throughput, and share of each device's own bandwidth" }
                (charts(runs, &names))
                h2 { "Median time in microseconds" }
                (times(runs, &names))
            }
        }
    };
    page.into_string()
}

/// Hues a golden angle apart stay distinct for any number of runs.
fn colour(run: usize) -> String {
    format!("background: hsl({} 60% 45%)", (210 + 137 * run) % 360)
}

fn label(index: usize, run: &Run) -> Html {
    html! { span.swatch style=(colour(index)) {} (index + 1) ". " (run.device.name) }
}

fn find<'a>(run: &'a Run, name: &str) -> Option<&'a Case> {
    run.cases.iter().find(|case| case.name == name)
}

fn devices(runs: &[Run]) -> Html {
    html! {
        table {
            tr { th { "Device" } th { "Driver" } th { "hepcl" } th.number { "Bandwidth, GB/s" } }
            @for (index, run) in runs.iter().enumerate() {
                tr {
                    td { (label(index, run)) }
                    td { (run.device.driver) }
                    td { (run.version) }
                    td.number { (format!("{:.0}", run.device.bandwidth_gb_per_s)) }
                }
            }
        }
    }
}

fn charts(runs: &[Run], names: &[&str]) -> Html {
    let fastest =
        runs.iter().flat_map(|run| &run.cases).map(|case| case.gb_per_s).fold(0.0, f64::max);
    let bars = |name, bar: &dyn Fn(&Case) -> (f64, String)| {
        html! {
            @for (index, run) in runs.iter().enumerate() {
                div.track {
                    @if let Some((share, text)) = find(run, name).filter(|case| case.verified).map(bar) {
                        span.bar style=(format!("{}; width: {:.1}%", colour(index), 75.0 * share.clamp(0.0, 1.0))) {}
                        (text)
                    }
                }
            }
        }
    };
    html! {
        table.chart {
            @for name in names {
                tr {
                    td.name { (name) }
                    td { (bars(name, &|c| (c.gb_per_s / fastest, format!("{:.1} GB/s", c.gb_per_s)))) }
                    td { (bars(name, &|c| (c.bandwidth_share, format!("{:.0}%", 100.0 * c.bandwidth_share)))) }
                }
            }
        }
    }
}

fn times(runs: &[Run], names: &[&str]) -> Html {
    let cell =
        |run: &Run, name| match (find(run, name), run.skipped.iter().find(|s| s.name == name)) {
            (Some(case), _) if case.verified => html! { (format!("{:.1}", case.median_us)) },
            (Some(_), _) => html! { strong { "wrong result" } },
            (None, Some(skipped)) => html! { "skipped: " (skipped.reason) },
            (None, None) => html! { "not run" },
        };
    html! {
        table {
            tr { th { "Case" } @for (index, run) in runs.iter().enumerate() { th.number { (label(index, run)) } } }
            @for &name in names {
                tr { td.name { (name) } @for run in runs { td.number { (cell(run, name)) } } }
            }
        }
    }
}
