//! What `hepcl gauge mesons` prints, writes and draws.

use std::ops::Range;

use anyhow::{Result, ensure};
use hepcl::lattice::{Boundary, Channel, Correlators, Estimate, Spectrum};
use serde::Serialize;
use serde_json::json;

use super::Args;
use crate::gauge::members::{self, Member};
use crate::output::{self, remark, say};
use crate::plot;

/// The channels whose masses are printed and drawn.
const SHOWN: [Channel; 2] = [Channel::Pion, Channel::Rho];

/// The JSON of one file.
#[derive(Serialize)]
pub struct Measured {
    pub file: String,
    #[serde(flatten)]
    pub correlators: Correlators,
    /// The greatest among the twelve sources.
    pub iterations: usize,
    pub residual: f64,
    pub source: [usize; 4],
    pub boundary: Boundary,
}

impl Measured {
    pub fn check_like(&self, other: &Self) -> Result<()> {
        ensure!(
            self.boundary == other.boundary,
            "{}: its quarks are {} in time, but those of {} are {}",
            self.file,
            self.boundary,
            other.file,
            other.boundary
        );
        Ok(())
    }
}

pub fn one(args: &Args, own: &Measured) {
    match args.json {
        true => output::json(own),
        false => say!("{}: {} iterations, residual {:.1e}", own.file, own.iterations, own.residual),
    }
}

pub fn means(args: &Args, members: &[Member<Measured>]) -> Result<()> {
    let chain = Vec::from_iter(members::in_chain_order(members).into_iter().map(|own| own.1));
    let Measured { source, boundary, .. } = *chain[0];
    let spectrum = Spectrum::new(chain.iter().map(|own| &own.correlators), source[3], boundary)?;
    let window = args.window.map_or(spectrum.window(), |[first, last]| first..last);
    let mass = |channel| match args.window {
        Some(_) => spectrum.mass(channel, window.clone()),
        None => spectrum.plateau(channel),
    };
    members::warn_of_repeats(members, |own| [own.correlators.pion[source[3]], own.residual]);
    if spectrum.means(Channel::Pion).iter().any(|mean| mean.value.is_nan()) {
        remark!(
            "note: far from the source, this quark's propagator is below what the device's precision \
             resolves; those slices have no correlators"
        );
    }
    if !args.json {
        say!("sources at {source:?}, quarks {boundary} in time");
        print(&spectrum, &window, mass);
    }
    if !output::is_leader() {
        return Ok(());
    }
    if let Some(path) = &args.means {
        let mut all = json!({
            "format": 1,
            "chain": Vec::from_iter(chain.iter().map(|own| &own.file)),
            "kappa": args.kappa, "csw": args.csw, "cf": args.cf,
            "source": source, "boundary": boundary, "window": [window.start, window.end],
        });
        for channel in Channel::ALL {
            all[channel.to_string()] = json!({
                "means": spectrum.means(channel),
                "effective_masses": spectrum.effective_masses(channel),
                "mass": mass(channel),
            });
        }
        hepcl::files::replace(path, format!("{all}\n"))?;
    }
    args.plot
        .iter()
        .try_for_each(|path| plot::write_svg(path, plot::SVG_SIZE, |area| draw(area, &spectrum)))
}

fn print(spectrum: &Spectrum, window: &Range<usize>, mass: impl Fn(Channel) -> Option<Estimate>) {
    let cell = |&Estimate { value, error, .. }: &Estimate| match error.is_nan() {
        true => format!("{value:17.9e}"),
        false => format!("{value:14.6e} +- {error:<8.1e}"),
    };
    let columns =
        Channel::ALL.map(|channel| Vec::from_iter(spectrum.means(channel).iter().map(cell)));
    let width = columns[0][0].len();
    say!("{:>4}{}", "t", Channel::ALL.map(|channel| format!("{channel:>width$}")).concat());
    for t in 0..columns[0].len() {
        say!("{t:4}{}", columns.each_ref().map(|column| &*column[t]).concat().trim_end());
    }
    say!("masses from the distances {} to {}:", window.start, window.end);
    for channel in SHOWN {
        match mass(channel) {
            None if spectrum.mass(channel, window.clone()).is_some() => {
                say!("the {channel} shows no plateau there; see --plot, and choose with --window")
            }
            None => {
                say!("the {channel} has no mass there: its correlator is missing, or does not fall")
            }
            mass => members::print_estimate((&format!("{channel} mass"), mass)),
        }
    }
}

fn draw(area: &plot::Area, spectrum: &Spectrum) -> Result<()> {
    /// The axis ends this far above the median, as the first masses are far above their plateau.
    const HEADROOM: f64 = 2.5;
    let sets = SHOWN.map(|channel| {
        let masses = spectrum.effective_masses(channel).into_iter().zip(0..);
        let points = masses.filter_map(|(mass, distance)| {
            mass.map(|mass| [f64::from(distance) + 0.5, mass.value, mass.error.max(0.0)])
        });
        (channel.to_string(), Vec::from_iter(points))
    });
    let mut masses = Vec::from_iter(sets.iter().flat_map(|set| &set.1).map(|point| point[1]));
    masses.sort_by(f64::total_cmp);
    let median = masses.get(masses.len() / 2).unwrap_or(&1.0);
    plot::draw_points(
        area,
        ["distance from the source", "effective mass"],
        &sets,
        HEADROOM * median,
    )
}
