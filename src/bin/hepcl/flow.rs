use std::path::PathBuf;

use anyhow::{Context as _, Result, ensure};
use hepcl::lattice::gauge::file::Format;
use hepcl::lattice::{Action, Real, Scales};
use hepcl::team::{Team, agree};
use hepcl::{Context, Error};
use serde::Serialize;
use serde_json::json;

use crate::bench::progress_bar;
use crate::gauge::{Reading, format, save};
use crate::output::{self, say};
use crate::plot;
use crate::setup::Setup;

const MOST_STEPS: f64 = 1e6;

#[derive(clap::Args)]
#[command(allow_negative_numbers = true)]
pub struct Args {
    /// A gauge file
    file: PathBuf,
    /// The action whose gradient is followed
    #[arg(long, value_enum, default_value = "wilson")]
    action: ActionName,
    /// The size of a step. The last is shorter if that ends it on time
    #[arg(long, value_name = "EPS", default_value_t = 0.02)]
    step: f64,
    /// The flow time to reach
    #[arg(long, value_name = "T")]
    time: f64,
    /// Draw t²E and the charge
    #[arg(long, value_name = "F.svg")]
    plot: Option<PathBuf>,
    /// Write the flowed field
    #[arg(long, value_name = "OUT")]
    save: Option<PathBuf>,
    /// Of that file: nersc, ildg, milc, openqcd or npy [default: the input's, else ildg]
    #[arg(long, requires = "save", value_parser = |name: &str| format(name, Format::is_writable))]
    format: Option<Format>,
    #[command(flatten)]
    reading: Reading,
    /// Print JSON
    #[arg(long)]
    json: bool,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum ActionName {
    Wilson,
    Symanzik,
}

#[derive(Serialize)]
struct Step {
    t: f64,
    plaquette: f64,
    energy: f64,
    charge: f64,
}

impl Args {
    fn action(&self) -> Action {
        match self.action {
            ActionName::Wilson => Action::Wilson,
            ActionName::Symanzik => Action::Symanzik,
        }
    }

    /// From 0 to the end.
    fn times(&self) -> Result<Vec<f64>> {
        /// Of a step: less than this is left over only by rounding.
        const NEGLIGIBLE: f64 = 1e-6;
        let Self { step, time, .. } = *self;
        self.action().check_step(step)?;
        ensure!(time >= 0.0, "the time is {time}, but must be 0 or more");
        let steps = (time / step - NEGLIGIBLE).ceil();
        ensure!(steps <= MOST_STEPS, "{steps} steps are past the limit of {MOST_STEPS}");
        // Three steps of 0.1 end at 0.3, to the digits that anyone gives.
        let after = |count: usize| format!("{:.14e}", count as f64 * step).parse();
        Ok((0..steps as usize).map(after).chain([Ok(time)]).collect::<Result<_, _>>()?)
    }
}

pub fn run(setup: &Setup, team: &dyn Team, args: &Args) -> Result<()> {
    output::check_paths(args.plot.iter().chain(&args.save).map(PathBuf::as_path), [&*args.file])?;
    let (times, context) =
        (args.times()?, agree(team, setup.context().map_err(crate::ranks::shared))?);
    if context.is_host() {
        Err(Error::Unsupported("the flow needs an OpenCL device; on a CPU, install PoCL".into()))?;
    }
    let flow = if context.target().capabilities.doubles { flow::<f64> } else { flow::<f32> };
    flow(&context, team, args, &times)
}

fn flow<T: Real>(context: &Context, team: &dyn Team, args: &Args, times: &[f64]) -> Result<()> {
    let (action, name) = (args.action(), || args.file.display().to_string());
    let file = args.reading.open(&args.file, team)?;
    let (mut loaded, partition) = args.reading.load::<T>(&file, context, team, action.reach())?;
    args.reading.verify(&args.file, &loaded, partition.link_summary(&loaded.field)?)?;
    let format = args.format.unwrap_or(if loaded.format.is_writable() {
        loaded.format
    } else {
        Format::Ildg
    });
    args.save.iter().try_for_each(|_| format.check_writable(partition.whole()))?;

    // What the flow would refuse is refused before anything is printed.
    partition.flow(&mut loaded.field, action, args.step, 0).with_context(name)?;

    let (progress, field, mut steps) =
        (progress_bar(times.len() as u64)?, &mut loaded.field, Vec::<Step>::new());
    let mut printed = Ok(());
    for &t in times {
        if let Some(last) = steps.last() {
            partition.flow(field, action, (t - last.t).min(args.step), 1).with_context(name)?;
        }
        let (clover, plaquette) =
            (partition.clover(field).with_context(name)?, partition.plaquette(field)?.mean);
        let step = Step { t, plaquette, energy: clover.energy, charge: clover.charge };
        if !args.json {
            printed =
                printed.and_then(|()| progress.suspend(|| print_step(&step, steps.is_empty())));
        }
        // A field that is to be saved is worth finishing without a reader.
        if printed.is_err() && args.save.is_none() {
            return printed;
        }
        steps.push(step);
        progress.inc(1);
    }
    progress.finish_and_clear();

    let saved = args.save.iter().try_for_each(|path| save(&partition, field, path, format));
    saved.and(printed.and_then(|()| report(args, &steps)))
}

fn print_step(&Step { t, plaquette, energy, charge }: &Step, is_first: bool) -> Result<()> {
    if is_first {
        say!("{:>9} {:>15} {:>15} {:>15} {:>15}", "t", "plaquette", "E", "t^2 E", "Q");
    }
    say!("{t:9.4} {plaquette:15.12} {energy:15.8e} {:15.10} {charge:15.9}", t * t * energy);
    Ok(())
}

fn report(args: &Args, steps: &[Step]) -> Result<()> {
    let curve =
        |value: fn(&Step) -> f64| Vec::from_iter(steps.iter().map(|step| (step.t, value(step))));
    let Scales { t0, w0 } = Scales::of(&curve(|step| step.energy));
    if args.json {
        output::json(&json!({"steps": steps, "t0": t0, "w0": w0}))?;
    } else {
        let [t0, w0] = [t0, w0]
            .map(|scale| scale.map_or("not reached".into(), |scale| format!("= {scale:.6}")));
        say!("t0 {t0}, w0 {w0}");
    }
    let Some(path) = args.plot.as_ref().filter(|_| output::is_leader()) else { return Ok(()) };
    plot::write_svg(path, (plot::SVG_SIZE.0, plot::SVG_SIZE.0), |area| {
        let (upper, lower) = area.split_vertically(plot::SVG_SIZE.0 / 2);
        plot::draw_line(&upper, ["t", "t² E"], &curve(|step| step.t * step.t * step.energy))?;
        plot::draw_line(&lower, ["t", "Q"], &curve(|step| step.charge))
    })
}
