//! What the flow prints and draws.

use std::path::Path;

use anyhow::Result;
use hepcl::lattice::{
    Boundary, Ensemble, Estimate, FlowHistory, FlowPlan, FlowStep, Scale, Scales,
};
use serde::Serialize;
use serde_json::json;

use super::args::Args;
use crate::gauge::members;
use crate::output::{self, remark, say};
use crate::plot;

/// A progress bar has this many parts for each flow.
pub const PROGRESS_PARTS: u64 = 1000;
/// Errors are reliable if the chain is this many autocorrelation times long.
const RELIABLE_LENGTH: f64 = 20.0;
const PANEL_HEIGHT: u32 = 320;

pub type Member<'a> = members::Member<'a, FlowHistory>;

/// The JSON of one file.
#[derive(Serialize)]
pub struct FileFlow<'a> {
    file: String,
    #[serde(flatten)]
    history: &'a FlowHistory,
}

impl<'a> FileFlow<'a> {
    pub fn new(path: &Path, history: &'a FlowHistory) -> Self {
        Self { file: path.display().to_string(), history }
    }
}

fn t2e(step: &FlowStep) -> f64 {
    step.t * step.t * step.window_energy
}

/// About how many of [`PROGRESS_PARTS`] are done, in a flow that goes to `end` at most.
pub fn progress(step: &FlowStep, plan: &FlowPlan, end: f64) -> u64 {
    let towards_scale = plan.until.map_or(0.0, |_| t2e(step) / Scale::REFERENCE);
    ((step.t / end).max(towards_scale).min(1.0) * PROGRESS_PARTS as f64) as u64
}

pub fn print_step(step: &FlowStep, is_first: bool) {
    if is_first {
        say!("{:>9} {:>15} {:>15} {:>15} {:>15}", "t", "plaquette", "E", "t^2 E", "Q");
    }
    let FlowStep { t, plaquette, window_energy, charge, .. } = step;
    say!("{t:9.4} {plaquette:15.12} {window_energy:15.8e} {:15.10} {charge:15.9}", t2e(step));
}

fn print_window(
    FlowHistory { dims: [.., slices], boundary, window: [first, last], .. }: &FlowHistory,
) {
    if *boundary != Boundary::Periodic || last - first + 1 < *slices {
        say!("time is {boundary}; E is the mean over the slices {first} to {last} of {slices}");
    }
}

fn scales(Scales { t0, w0 }: Scales) -> String {
    let [t0, w0] =
        [t0, w0].map(|scale| scale.map_or("not reached".into(), |scale| format!("= {scale:.6}")));
    format!("t0 {t0}, w0 {w0}")
}

/// After its steps have been printed.
pub fn one(args: &Args, history: &FlowHistory) -> Result<()> {
    if args.json {
        output::json(&FileFlow::new(&args.files[0], history));
    } else {
        print_window(history);
        say!("{}", scales(history.scales));
    }
    let line = |value: fn(&FlowStep) -> f64| {
        Vec::from_iter(history.steps.iter().map(|step| [step.t, value(step), 0.0]))
    };
    draw(args, &[(["t", "t² E"], line(t2e)), (["t", "Q"], line(|step| step.charge))])
}

pub fn many(args: &Args, members: &[Member]) -> Result<()> {
    let chain = members::in_chain_order(members);
    let ensemble = Ensemble::new(chain.iter().map(|own| own.1))?;
    let [t0, w0] = [Scale::T0, Scale::W0].map(|scale| ensemble.scale(scale));
    let charges = ensemble.charges();
    let charge = Estimate::of_mean(&charges);
    members::warn_of_repeats(members, |own| [own.steps[0].plaquette, own.steps[0].energy]);
    if let Some(Estimate { tau, .. }) =
        t0.or(w0).filter(|own| (chain.len() as f64) < RELIABLE_LENGTH * own.tau)
    {
        remark!(
            "note: with {} files and an autocorrelation time of {tau:.1}, the errors are rough",
            chain.len()
        );
    }

    if args.json {
        let files = members::measured(members).map(|(member, own)| FileFlow::new(member.path, own));
        output::json(&json!({
            "files": Vec::from_iter(files),
            "t0": t0.map(|t0| t0.value), "t0_error": t0.map(|t0| t0.error), "t0_tau": t0.map(|t0| t0.tau),
            "w0": w0.map(|w0| w0.value), "w0_error": w0.map(|w0| w0.error), "w0_tau": w0.map(|w0| w0.tau),
            "boundary": chain[0].1.boundary,
            "window": chain[0].1.window,
            "chain": Vec::from_iter(chain.iter().map(|own| own.0.path.display().to_string())),
            "charge_time": ensemble.end(),
            "charges": charges,
            "charge": charge.value, "charge_error": charge.error,
            "charge_tau": charge.tau, "charge_tau_error": charge.tau_error,
        }));
    } else {
        for ((member, history), charge) in chain.iter().zip(&charges) {
            say!("{}: {}, Q = {charge:.3}", member.path.display(), scales(history.scales));
        }
        print_window(chain[0].1);
        say!("from {} files, with Q at t = {}:", chain.len(), ensemble.end());
        [("t0", t0), ("w0", w0), ("Q", Some(charge))].into_iter().for_each(members::print_estimate);
    }

    let band = |scale| {
        let point = |&t: &f64| (t, ensemble.condition(scale, t));
        Vec::from_iter(
            ensemble
                .times()
                .iter()
                .map(point)
                .map(|(t, mean)| [t, mean.value, mean.error.max(0.0)]),
        )
    };
    let history = charges.iter().zip(1..).map(|(&charge, number)| [f64::from(number), charge, 0.0]);
    draw(
        args,
        &[
            (["t", "t² E"], band(Scale::T0)),
            (["t", "t d(t² E)/dt"], band(Scale::W0)),
            (["file, in the chain's order", "Q"], history.collect()),
        ],
    )
}

/// Panels with their axes' labels, one below the other.
fn draw(args: &Args, panels: &[([&str; 2], Vec<plot::Point>)]) -> Result<()> {
    let Some(path) = args.plot.as_ref().filter(|_| output::is_leader()) else { return Ok(()) };
    plot::write_svg(path, (plot::SVG_SIZE.0, PANEL_HEIGHT * panels.len() as u32), |area| {
        let areas = area.split_evenly((panels.len(), 1));
        areas
            .iter()
            .zip(panels)
            .try_for_each(|(area, (labels, points))| plot::draw_band(area, *labels, points))
    })
}
