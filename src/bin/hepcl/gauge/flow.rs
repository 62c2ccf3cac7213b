use std::path::PathBuf;

use anyhow::{Context as _, Result, ensure};
use hepcl::lattice::gauge::file::Format;
use hepcl::lattice::{Action, Flowed, GaugeField, Partition, Real, Scales};
use hepcl::team::{Team, agree};
use hepcl::{Context, Error};
use serde::Serialize;
use serde_json::json;

use super::reading::{Reading, format};
use super::writing::{self, Writing};
use crate::output::{self, progress_bar, remark, say};
use crate::setup::Setup;
use crate::{paths, plot, signals};

const MOST_STEPS: f64 = 1e6;

#[derive(clap::Args)]
#[command(allow_negative_numbers = true)]
pub struct Args {
    /// A gauge file
    file: PathBuf,
    /// The action whose gradient is followed [default: that of a flowed file, else wilson]
    #[arg(long, value_enum)]
    action: Option<ActionName>,
    /// The size of a step. The last is shorter if that ends it on time
    #[arg(long, value_name = "EPS", default_value_t = 0.02)]
    step: f64,
    /// The flow time to reach. A file from --save goes on from its own
    #[arg(long, value_name = "T")]
    time: f64,
    /// Draw t²E and the charge
    #[arg(long, value_name = "F.svg")]
    plot: Option<PathBuf>,
    /// Write the flowed field
    #[arg(long, value_name = "OUT")]
    save: Option<PathBuf>,
    /// The saved file's format: nersc, ildg, milc, openqcd or npy [default: the input's, else ildg]
    #[arg(long, requires = "save", value_parser = |name: &str| format(name, Format::is_writable))]
    format: Option<Format>,
    #[command(flatten)]
    writing: Writing,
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
    /// The flow that the field has been through, which may be none yet.
    fn start(&self, stored: Option<Flowed>) -> Result<Flowed> {
        let given = self.action.map(|name| match name {
            ActionName::Wilson => Action::Wilson,
            ActionName::Symanzik => Action::Symanzik,
        });
        let unflowed = Flowed {
            action: given.unwrap_or(Action::Wilson),
            time: 0.0,
            scales: Scales { t0: None, w0: None },
        };
        let start @ Flowed { action, time, .. } =
            stored.filter(|flow| flow.time > 0.0).unwrap_or(unflowed);
        ensure!(
            given.is_none_or(|given| given == action),
            "it has flowed to t = {time} with --action {action}, and can go on only with that"
        );
        ensure!(
            self.time >= time,
            "it has flowed to t = {time} already, and --time {} is the time to reach",
            self.time
        );
        Ok(start)
    }

    /// From `start` to the end.
    fn times(&self, start: f64) -> Result<Vec<f64>> {
        /// A share of a step that can only be left over by rounding.
        const NEGLIGIBLE: f64 = 1e-6;
        let Self { step, time, .. } = *self;
        let steps = ((time - start) / step - NEGLIGIBLE).ceil();
        ensure!(steps <= MOST_STEPS, "{steps} steps are past the limit of {MOST_STEPS}");
        // Three steps of 0.1 end at 0.3, to the digits that anyone gives.
        let after = |count: usize| format!("{:.14e}", start + count as f64 * step).parse();
        Ok((0..steps as usize).map(after).chain([Ok(time)]).collect::<Result<_, _>>()?)
    }
}

pub fn run(setup: &Setup, team: &dyn Team, args: &Args) -> Result<()> {
    ensure!(args.time >= 0.0, "the time is {}, but must be 0 or more", args.time);
    ensure!(
        args.save.is_some() || !args.writing.is_given(),
        "--lfn, --ensemble-id, --sequence and --precision describe the file of --save"
    );
    args.start(None)?.action.check_step(args.step)?;
    let context = agree(team, setup.context().map_err(crate::ranks::shared))?;
    if context.is_host() {
        Err(Error::Unsupported("the flow needs an OpenCL device; on a CPU, install PoCL".into()))?;
    }
    let flow = if context.target().capabilities.doubles { flow::<f64> } else { flow::<f32> };
    flow(setup, &context, team, args)
}

fn flow<T: Real>(setup: &Setup, context: &Context, team: &dyn Team, args: &Args) -> Result<()> {
    let name = || args.file.display().to_string();
    let file = args.reading.open(&args.file, team)?;
    let reach = args.start(file.metadata().flow).map_or(1, |start| start.action.reach());
    let (mut loaded, partition) = args.reading.load::<T>(&file, context, team, reach)?;
    args.reading.verify(&args.file, &loaded, partition.boundaries(&loaded.field)?)?;
    let start = args.start(file.metadata().flow).with_context(name)?;
    let format = args.format.unwrap_or(if loaded.format.is_writable() {
        loaded.format
    } else {
        Format::Ildg
    });
    let outputs = args.save.iter().map(|path| writing::output(path, format));
    paths::check(
        setup,
        outputs.chain(args.plot.iter().map(|path| (&**path, "svg"))),
        [&*args.file],
    )?;
    args.writing.check(format)?;
    args.save.iter().try_for_each(|_| format.check_writable(partition.whole()))?;

    let (field, times) = (&mut loaded.field, args.times(start.time)?);
    let steps =
        take_steps(team, &partition, field, args, start.action, &times).with_context(name)?;
    let found = Scales::of(&curve(&steps, |step| step.energy));
    let scales = Scales { t0: start.scales.t0.or(found.t0), w0: start.scales.w0.or(found.w0) };
    let time = times[steps.len() - 1];
    field.metadata_mut().flow = (time > 0.0).then_some(Flowed { time, scales, ..start });

    let reported = report(args, &steps, scales);
    let mut path = args.save.as_ref();
    if steps.len() < times.len() && !output::is_closed() {
        remark!("note: the flow was stopped at t = {time}");
    }
    if steps.len() < times.len() {
        // An unfinished field replaces nothing, and is kept only where it can say how far it has come.
        path = path.filter(|path| format.holds_metadata() && !is_on_any_rank(team, path.exists()));
    }
    let Some(path) = path else { return reported };
    let (before, after) = (file.metadata(), field.metadata());
    if before.lfn != after.lfn || before.records != after.records {
        remark!(
            "note: the LFN and the user records of {} describe its own links, and are not saved",
            name()
        );
    }
    args.writing.save(&partition, field, path, format).and(reported)
}

/// Measures at each of `times`, or at the first of them if it is stopped.
fn take_steps<T: Real>(
    team: &dyn Team,
    partition: &Partition,
    field: &mut GaugeField<T>,
    args: &Args,
    action: Action,
    times: &[f64],
) -> Result<Vec<Step>> {
    // What the flow would refuse is refused before anything is printed.
    partition.flow(field, action, args.step, 0)?;
    let (progress, mut steps) = (progress_bar(times.len() as u64)?, Vec::<Step>::new());
    for &t in times {
        if let Some(last) = steps.last() {
            signals::defer();
            let is_unwanted = output::is_closed() && args.save.is_none() && args.plot.is_none();
            if is_on_any_rank(team, is_unwanted || signals::is_received()) {
                break;
            }
            partition.flow(field, action, (t - last.t).min(args.step), 1)?;
        }
        let (clover, plaquette) = (partition.clover(field)?, partition.plaquette(field)?.mean);
        let step = Step { t, plaquette, energy: clover.energy, charge: clover.charge };
        if !args.json {
            progress.suspend(|| print_step(&step, steps.is_empty()));
        }
        steps.push(step);
        progress.inc(1);
    }
    progress.finish_and_clear();
    Ok(steps)
}

fn is_on_any_rank(team: &dyn Team, is_here: bool) -> bool {
    let mut count = [is_here.into()];
    team.add_counts(&mut count);
    count != [0]
}

fn curve(steps: &[Step], value: fn(&Step) -> f64) -> Vec<(f64, f64)> {
    steps.iter().map(|step| (step.t, value(step))).collect()
}

fn print_step(&Step { t, plaquette, energy, charge }: &Step, is_first: bool) {
    if is_first {
        say!("{:>9} {:>15} {:>15} {:>15} {:>15}", "t", "plaquette", "E", "t^2 E", "Q");
    }
    say!("{t:9.4} {plaquette:15.12} {energy:15.8e} {:15.10} {charge:15.9}", t * t * energy);
}

fn report(args: &Args, steps: &[Step], Scales { t0, w0 }: Scales) -> Result<()> {
    if args.json {
        output::json(&json!({"steps": steps, "t0": t0, "w0": w0}));
    } else {
        let [t0, w0] = [t0, w0]
            .map(|scale| scale.map_or("not reached".into(), |scale| format!("= {scale:.6}")));
        say!("t0 {t0}, w0 {w0}");
    }
    let Some(path) = args.plot.as_ref().filter(|_| output::is_leader()) else { return Ok(()) };
    plot::write_svg(path, (plot::SVG_SIZE.0, plot::SVG_SIZE.0), |area| {
        let (upper, lower) = area.split_vertically(plot::SVG_SIZE.0 / 2);
        plot::draw_line(
            &upper,
            ["t", "t² E"],
            &curve(steps, |step| step.t * step.t * step.energy),
        )?;
        plot::draw_line(&lower, ["t", "Q"], &curve(steps, |step| step.charge))
    })
}
