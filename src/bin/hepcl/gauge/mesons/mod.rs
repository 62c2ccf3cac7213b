//! `hepcl gauge mesons`.

mod args;
mod report;

use std::ops::ControlFlow;
use std::path::Path;
use std::sync::Once;

use anyhow::{Context as _, Result, bail, ensure};
use hepcl::lattice::{Method, Progress, Quark, Real, Solver};
use hepcl::team::{Team, agree, any};
use hepcl::{Context, Error};
use indicatif::ProgressBar;

use self::report::Measured;
use super::members;
use crate::output::{self, progress_bar, remark};
use crate::setup::Setup;
use crate::{paths, ranks, signals};

pub use args::Args;

const DOUBLE_TOLERANCE: f64 = 1e-10;
const SINGLE_TOLERANCE: f64 = 1e-6;
/// The progress bar has this many parts for each file.
const PROGRESS_PARTS: u64 = 1000;

static KAPPA_WARNING: Once = Once::new();

/// Options that do not suit a file, and so would not suit the others.
#[derive(Debug, thiserror::Error)]
#[error("{0}")]
struct Unsuited(String);

pub fn run(setup: &Setup, team: &dyn Team, args: &Args) -> Result<()> {
    args.quark().check()?;
    ensure!(
        args.propagator.is_none() || args.files.len() == 1,
        "--propagator takes one file, not an ensemble"
    );
    ensure!(
        args.coarsen.is_empty() || matches!(args.solver, Method::Auto | Method::Multigrid),
        "--coarsen belongs to multigrid, which this --solver does not use"
    );
    args.tolerance.into_iter().try_for_each(hepcl::lattice::solve::check_tolerance)?;
    let outputs = [(&args.propagator, "npy"), (&args.means, "json"), (&args.plot, "svg")];
    let outputs = outputs.into_iter().filter_map(|(path, format)| Some((path.as_deref()?, format)));
    let inputs = args.files.iter().map(|path| &**path);
    agree(team, paths::check(setup, outputs, inputs).map_err(ranks::shared))?;

    let context = setup.device_context(team, "the solver")?;
    if !any(team, !context.target().capabilities.doubles) {
        return run_in::<f64>(&context, team, args, args.tolerance.unwrap_or(DOUBLE_TOLERANCE));
    }
    remark!(
        "note: the device has no doubles, and f32 reaches residuals of about {SINGLE_TOLERANCE:e}"
    );
    run_in::<f32>(&context, team, args, args.tolerance.unwrap_or(SINGLE_TOLERANCE))
}

fn run_in<T: Real>(context: &Context, team: &dyn Team, args: &Args, tolerance: f64) -> Result<()> {
    let mut members = members::survey::<Measured>(&args.files, &args.reading, team)?;
    let progress = progress_bar(members.len() as u64 * PROGRESS_PARTS)?;
    let mut is_stopped = false;
    for index in 0..members.len() {
        let path = members[index].path;
        progress.set_position(index as u64 * PROGRESS_PARTS);
        let measured = measure::<T>(context, team, args, path, tolerance, &progress);
        let measured = measured.and_then(|own| {
            members::measured(&members).take(1).try_for_each(|other| own.check_like(other.1))?;
            Ok(own)
        });
        match measured {
            Ok(own) => {
                progress.suspend(|| report::one(args, &own));
                members[index].result = Some(own);
            }
            Err(error) if error.is::<Unsuited>() => bail!(Error::Team(error.to_string())),
            Err(error) => match error.downcast_ref() {
                Some(Error::Cancelled) => is_stopped = true,
                Some(Error::Unusable { .. }) => return Err(error),
                _ => progress.suspend(|| remark!("error: {error:#}")),
            },
        }
        if is_stopped {
            break;
        }
    }
    progress.finish_and_clear();

    let (done, all) = (members::measured(&members).count(), args.files.len());
    if done > 0 {
        report::means(args, &members)?;
    }
    if is_stopped {
        remark!("note: it was stopped after {done} of {all} files");
    }
    ensure!(
        is_stopped || done == all,
        Error::Team(format!("{} of {all} files failed", all - done))
    );
    Ok(())
}

fn measure<T: Real>(
    context: &Context,
    team: &dyn Team,
    args: &Args,
    path: &Path,
    tolerance: f64,
    progress: &ProgressBar,
) -> Result<Measured> {
    let (file, start) = (path.display().to_string(), progress.position());
    let (loaded, partition) =
        args.reading.load::<T>(&args.reading.open(path, team)?, context, team, 1)?;
    let boundaries = partition.boundaries(&loaded.field)?;
    args.reading.verify(path, team, &loaded, boundaries)?;
    let suits = args.check_for(&partition, boundaries.along[3]);
    suits.map_err(|error| Unsuited(format!("{file}: {error}")))?;
    let plaquette = partition.plaquette(&loaded.field)?.mean;
    KAPPA_WARNING.call_once(|| warn_of_mass(args.kappa, plaquette));
    let dirac = partition.dirac::<T>(&loaded.field, args.quark()).context(file.clone())?;
    drop(loaded);

    let boundary = dirac.boundary();
    let source = args.source(boundary);
    let name = output::printable(&file);
    let watch = |&Progress { iterations, residual, share, .. }: &Progress| {
        progress.set_position(start + (share * PROGRESS_PARTS as f64) as u64);
        progress.set_message(format!("{name}: {iterations} iterations, residual {residual:.1e}"));
        signals::defer();
        if signals::is_received() { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
    };
    let mut solver = Solver::new(&dirac, args.solver)?.with_watch(watch);
    if !args.coarsen.is_empty() {
        solver = solver.with_levels(&args.coarsen)?;
    }
    let (propagator, report) = solver.propagator(source, tolerance).context(file.clone())?;
    drop(solver);
    let correlators = propagator.mesons()?;
    args.propagator.iter().try_for_each(|path| propagator.write(path))?;
    Ok(Measured {
        file,
        correlators,
        iterations: report.iterations.into_iter().max().unwrap_or(0),
        residual: report.residuals.into_iter().fold(0.0, f64::max),
        source,
        boundary,
    })
}

/// Many a bare mass is also a valid κ, but hardly a likely one.
fn warn_of_mass(kappa: f64, plaquette: f64) {
    /// A bare mass of 6.
    const HEAVIEST: f64 = 0.05;
    const MARGIN: f64 = 1.05;
    // Roughly the critical κ of plain Wilson quarks. The clover term lowers it.
    let lightest = MARGIN / (8.0 * plaquette.sqrt());
    let problem = match kappa {
        ..HEAVIEST => "is an extremely heavy quark",
        _ if kappa > lightest => "is probably past the critical value of these links",
        _ => return,
    };
    let of_mass = Quark::kappa_of_mass(kappa);
    remark!(
        "warning: kappa = {kappa} {problem}; if {kappa} is a bare mass, give --kappa {of_mass:.9}"
    );
}
