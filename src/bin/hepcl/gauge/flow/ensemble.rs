//! The flows of many files.

use std::ops::ControlFlow;
use std::path::Path;
use std::thread;

use anyhow::{Context as _, Result, ensure};
use hepcl::lattice::gauge::file::Loaded;
use hepcl::lattice::{Action, Ensemble, FlowHistory, FlowPlan, Partition, Real, Storage};
use hepcl::team::{self, Solo, Team};
use hepcl::{Context, Error};
use indicatif::ProgressBar;
use serde::Serialize;
use serde::de::DeserializeOwned;

use super::args::Args;
use super::report::{self, Member};
use super::store::Store;
use crate::gauge::members;
use crate::output::{self, progress_bar, remark};
use crate::setup::Setup;
use crate::{paths, ranks, signals};

/// With `--until`, each field flows this far past its own scale, which mostly covers the ensemble's.
const OVERSHOOT: f64 = 1.1;
/// Where it does not, the shortest flows are repeated to at least this many times their length.
const LENGTHENING: f64 = 1.25;

pub fn run<T: Real>(setup: &Setup, context: &Context, team: &dyn Team, args: &Args) -> Result<()> {
    let mut members = members::survey(&args.files, &args.reading, team)?;
    let first = &members[0];
    let plan = FlowPlan { overshoot: OVERSHOOT, ..args.plan() };
    let (runner, limit) =
        (Runner::new::<T>(setup, context, team, args, first)?, plan.end(first.lattice));

    let mut is_finished = runner.flow::<T>(&mut members, &plan, |_| true)?;
    while is_finished && let Some(time) = longer_time(&members, &plan, limit) {
        let longer = FlowPlan { time: Some(time), until: None, ..plan };
        let is_short = |member: &Member| member.result.as_ref().is_some_and(|own| own.end() < time);
        is_finished = runner.flow::<T>(&mut members, &longer, is_short)?;
    }

    let (flowed, all) = (members::measured(&members).count(), args.files.len());
    if flowed > 0 {
        report::many(args, &members)?;
    }
    if !is_finished {
        remark!("note: the flow was stopped after {flowed} of {all} files");
    }
    ensure!(
        !is_finished || flowed == all,
        Error::Team(format!("{} of {all} files failed", all - flowed))
    );
    Ok(())
}

/// The time that all flows must reach, if some are too short for the ensemble's scale.
fn longer_time(members: &[Member], plan: &FlowPlan, limit: f64) -> Option<f64> {
    let (scale, histories) = (plan.until?, || members::measured(members).map(|flowed| flowed.1));
    let ensemble =
        Ensemble::new(histories()).ok().filter(|ensemble| !ensemble.has_passed(scale))?;
    let shortest = ensemble.end();
    let mean = histories().map(FlowHistory::end).sum::<f64>() / histories().count() as f64;
    (shortest < limit).then(|| mean.max(LENGTHENING * shortest).min(limit))
}

/// How the ranks share the files out.
struct Runner<'a> {
    context: &'a Context,
    team: &'a dyn Team,
    args: &'a Args,
    store: Option<Store<'a>>,
    /// Whether each rank takes files of its own. If not, all share each file.
    takes_whole_files: bool,
    reads_ahead: bool,
}

/// A file's flow, unless that was stopped; or why it has none.
type Outcome = Result<Option<FlowHistory>, String>;

impl<'a> Runner<'a> {
    fn new<T: Real>(
        setup: &Setup,
        context: &'a Context,
        team: &'a dyn Team,
        args: &'a Args,
        first: &Member,
    ) -> Result<Self> {
        let prepare = || {
            args.output.iter().try_for_each(|folder| {
                std::fs::create_dir_all(folder).with_context(|| folder.display().to_string())
            })?;
            paths::check(
                setup,
                args.plot.iter().map(|path| (&**path, "svg")),
                args.files.iter().map(|path| &**path),
            )
        };
        team::agree(team, prepare().map_err(ranks::shared))?;
        let settings = format!("{} {}", T::NAME, args.reading.describe());
        let action =
            args.plan().start(first.metadata.flow).map_or(Action::Wilson, |start| start.action);
        let needed = args.plan().bytes::<T>(first.lattice, action);
        let fits = |bytes| !team::any(team, bytes > context.free_bytes());
        let takes_whole_files = team.ranks() == 1 || !args.reading.has_grid() && fits(needed);
        let reads_ahead = takes_whole_files
            && fits(needed + 2 * Storage::Full.bytes::<T>(first.lattice.volume()));
        let store = args.output.as_deref().map(|folder| Store { folder, settings });
        Ok(Self { context, team, args, store, takes_whole_files, reads_ahead })
    }

    /// Gives the wanted members their histories by `plan`, unless they fail. False if it was stopped.
    fn flow<T: Real>(
        &self,
        members: &mut [Member],
        plan: &FlowPlan,
        is_wanted: impl Fn(&Member) -> bool,
    ) -> Result<bool> {
        let mut pending = vec![];
        for index in 0..members.len() {
            if is_wanted(&members[index]) {
                match self.kept(members[index].path, plan)? {
                    Some(history) => accept(members, index, history)?,
                    None => pending.push((index, members[index].path)),
                }
            }
        }
        let (own_place, places) =
            if self.takes_whole_files { (self.team.own_rank(), self.team.ranks()) } else { (0, 1) };
        let mut own_paths =
            pending.iter().skip(own_place).step_by(places).map(|own| own.1).peekable();
        let progress =
            progress_bar(pending.len().div_ceil(places) as u64 * report::PROGRESS_PARTS)?;
        let is_finished = thread::scope(|scope| {
            let (args, context) = (self.args, self.context);
            let mut ahead: Option<thread::ScopedJoinHandle<Result<_>>> = None;
            for round in pending.chunks(places) {
                let outcome = own_paths.next().map(|path| {
                    let loaded = match ahead.take() {
                        Some(reader) => reader.join().expect("a reader that ends").and_then(alone),
                        None => args.load::<T>(path, context, self.file_team()),
                    };
                    ahead = own_paths.peek().filter(|_| self.reads_ahead).map(|&next| {
                        scope.spawn(move || Ok(args.load::<T>(next, context, &Solo)?.0))
                    });
                    self.flow_one(path, loaded, plan, &progress)
                });
                let outcomes = self.gather(outcome.transpose())?;
                for (&(index, _), outcome) in round.iter().zip(outcomes.into_iter().flatten()) {
                    match outcome {
                        Ok(history) => history
                            .into_iter()
                            .try_for_each(|history| accept(members, index, history))?,
                        Err(message) => {
                            members[index].result = None;
                            progress.suspend(|| remark!("error: {message}"));
                        }
                    }
                }
                if team::any(self.team, signals::is_received()) {
                    return Ok(false);
                }
            }
            anyhow::Ok(true)
        });
        progress.finish_and_clear();
        is_finished
    }

    /// The ranks that share a file.
    fn file_team(&self) -> &'a dyn Team {
        if self.takes_whole_files { &Solo } else { self.team }
    }

    /// Its error ends the command, and the outcome's only this file.
    fn flow_one<T: Real>(
        &self,
        path: &Path,
        loaded: Result<(Loaded<T>, Partition)>,
        plan: &FlowPlan,
        progress: &ProgressBar,
    ) -> Result<Outcome> {
        let (before, mut is_stopped) = (progress.position(), false);
        progress.set_message(output::printable(&path.display().to_string()));
        let flowed = loaded.and_then(|(Loaded { mut field, .. }, partition)| {
            let end = plan.end(partition.whole());
            let history = partition.measure_flow(&mut field, plan, |step| {
                progress.set_position(before + report::progress(step, plan, end));
                signals::defer();
                is_stopped = signals::is_received();
                if is_stopped { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
            });
            history.with_context(|| path.display().to_string())
        });
        progress.set_position(before + report::PROGRESS_PARTS);
        let history = match flowed {
            Err(error) if matches!(error.downcast_ref(), Some(Error::Unusable { .. })) => {
                return Err(error);
            }
            Err(error) => return Ok(Err(format!("{error:#}"))),
            Ok(history) => history,
        };
        if team::any(self.file_team(), is_stopped) {
            return Ok(Ok(None));
        }
        let mut stores = self.store.iter().filter(|_| self.file_team().own_rank() == 0);
        stores.try_for_each(|store| store.keep(path, plan, &history))?;
        Ok(Ok(Some(history)))
    }

    /// What the first rank finds in the store.
    fn kept(&self, path: &Path, plan: &FlowPlan) -> Result<Option<FlowHistory>> {
        let Some(store) = &self.store else { return Ok(None) };
        let found = if output::is_leader() { store.find(path, plan) } else { Ok(None) };
        Ok(self.gather(found)?.swap_remove(0))
    }

    /// Each rank's value, or any rank's error.
    fn gather<V: Serialize + DeserializeOwned>(&self, own: Result<V>) -> Result<Vec<V>> {
        if self.team.ranks() == 1 {
            return own.map(|own| vec![own]);
        }
        let own = own.and_then(|own| Ok(serde_json::to_vec(&own)?)).map_err(ranks::shared);
        team::collect(self.team, own)?
            .iter()
            .map(|bytes| Ok(serde_json::from_slice(bytes)?))
            .collect()
    }
}

/// A partition cannot pass from the thread that has read the field.
fn alone<'a, T: Real>(loaded: Loaded<T>) -> Result<(Loaded<T>, Partition<'a>)> {
    Ok(Partition::alone(loaded.field.lattice()).map(|partition| (loaded, partition))?)
}

/// Refuses a flow that is unlike the others.
fn accept(members: &mut [Member], index: usize, history: FlowHistory) -> Result<()> {
    if let Some((other, earlier)) = members::measured(members).next() {
        let names = || format!("{} and {}", members[index].path.display(), other.path.display());
        history
            .check_like(earlier)
            .map_err(|error| Error::Team(format!("{}: {error}", names())))?;
    }
    members[index].result = Some(history);
    Ok(())
}
