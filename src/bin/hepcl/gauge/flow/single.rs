//! The flow of one file.

use std::ops::ControlFlow;

use anyhow::{Context as _, Result};
use hepcl::Context;
use hepcl::lattice::gauge::file::Format;
use hepcl::lattice::{FlowStep, Real};
use hepcl::team::{self, Team};

use super::args::Args;
use super::report;
use crate::gauge::writing;
use crate::output::{self, progress_bar, remark};
use crate::setup::Setup;
use crate::{paths, signals};

pub fn run<T: Real>(setup: &Setup, context: &Context, team: &dyn Team, args: &Args) -> Result<()> {
    let (input, plan) = (&args.files[0], args.plan());
    let (mut loaded, partition) = args.load::<T>(input, context, team)?;
    let own_format = Some(loaded.format).filter(|format| format.is_writable());
    let format = args.format.or(own_format).unwrap_or(Format::Ildg);
    let outputs = args.save.iter().map(|path| writing::output(path, format));
    paths::check(setup, outputs.chain(args.plot.iter().map(|path| (&**path, "svg"))), [&**input])?;
    args.writing.check(format)?;
    args.save.iter().try_for_each(|_| format.check_writable(partition.whole()))?;

    let (field, end) = (&mut loaded.field, plan.end(partition.whole()));
    let (before, progress) = (field.metadata().clone(), progress_bar(report::PROGRESS_PARTS)?);
    let (mut is_first, mut is_stopped) = (true, false);
    let watch = |step: &FlowStep| {
        if !args.json {
            progress.suspend(|| report::print_step(step, std::mem::take(&mut is_first)));
        }
        progress.set_position(report::progress(step, &plan, end));
        signals::defer();
        let is_unwanted = output::is_closed() && args.save.is_none() && args.plot.is_none();
        is_stopped = step.t < end && (is_unwanted || signals::is_received());
        if is_stopped { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
    };
    let history = partition.measure_flow(field, &plan, watch);
    progress.finish_and_clear();
    let history = history.with_context(|| input.display().to_string())?;

    let (reported, mut path) = (report::one(args, &history), args.save.as_ref());
    if team::any(team, is_stopped) {
        if !output::is_closed() {
            remark!("note: the flow was stopped at t = {}", history.end());
        }
        // An unfinished field replaces nothing, and is kept only where it can say how far it has come.
        path = path.filter(|path| format.holds_metadata() && !team::any(team, path.exists()));
    }
    let Some(path) = path else { return reported };
    if before.lfn != field.metadata().lfn || before.records != field.metadata().records {
        remark!(
            "note: the LFN and the user records of {} describe its own links, and are not saved",
            input.display()
        );
    }
    args.writing.save(&partition, field, path, format).and(reported)
}
