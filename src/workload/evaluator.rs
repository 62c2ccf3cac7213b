use std::time::{Duration, Instant};

use super::search::Point;
use super::timing::{median, timed_values};
use super::{Effort, Trial, Workload};
use crate::error::ensure;
use crate::registry::{Class, Profile, Value, Values};
use crate::{Context, Error, Result};

/// Finalists take turns this often, so that a drifting clock favours none.
const FINAL_ROUNDS: usize = 3;
const FINAL_EFFORT: Effort = Effort { runs: 3, duration: Duration::from_millis(10) };

/// A family's trials, on a fork of the context whose overrides can be set to any point.
pub(super) struct Evaluator {
    context: Context,
    trials: Vec<Box<dyn Trial>>,
    /// The kernels that are timed, with their starting values. A point is all of these.
    start: Vec<(Class, Values)>,
    /// With compilation: about what a candidate costs.
    pub first_run: Duration,
}

impl Evaluator {
    pub fn new(context: &Context, members: &[&dyn Workload]) -> Result<Self> {
        let context = context.fork_without_choices();
        let mut trials = members.iter().map(|w| w.prepare(&context)).collect::<Result<Vec<_>>>()?;
        let began = Instant::now();
        trials.iter_mut().try_for_each(|trial| trial.check())?;
        let first_run = began.elapsed();
        let start = timed_values(&context, &mut trials)?;
        ensure!(
            !start.is_empty(),
            "its trial keeps its program when the values change, so no candidate would run; ask the \
             context for it again when `Context::revision` changes"
        );
        Ok(Self { start, context, trials, first_run })
    }

    /// The starting point, with the values of `others` for the kernels that they share.
    pub fn point(&self, others: &[Values]) -> Point {
        let values = self.start.iter().map(|(_, own)| {
            others.iter().find(|other| other.kernel().name == own.kernel().name).unwrap_or(own)
        });
        values.flat_map(Values::iter).map(|(_, value, _)| value.clone()).collect()
    }

    /// The values to try in each dimension.
    pub fn candidates(&self) -> Vec<Vec<Value>> {
        let parameters = self.start.iter().flat_map(|(_, values)| values.kernel().all_parameters());
        parameters.map(|parameter| parameter.candidates()).collect()
    }

    fn apply(&self, point: &Point) -> Result<()> {
        let mut overrides = Profile::new();
        let dimensions = self.start.iter().flat_map(|(class, values)| {
            values.iter().map(move |(parameter, ..)| (values.kernel().name, class, parameter))
        });
        for ((kernel, class, parameter), value) in dimensions.zip(point) {
            overrides.set(kernel, class, parameter, value.clone());
        }
        self.context.set_overrides(overrides)
    }

    fn check(&mut self, point: &Point) -> Result<()> {
        self.apply(point)?;
        self.trials.iter_mut().try_for_each(|trial| trial.check())
    }

    /// The timed kernels' values at `point`, if the output is right there.
    pub fn checked_values(&mut self, point: &Point) -> Result<Vec<(Class, Values)>> {
        self.check(point)?;
        timed_values(&self.context, &mut self.trials)
    }

    /// The rough time at `point`; `None` if it is ruled out, fails to build or launch, or is wrong.
    pub fn try_out(&mut self, point: &Point) -> Option<Duration> {
        let result = self.check(point).and_then(|()| self.time(point, Effort::ROUGH));
        let level = match result {
            Err(Error::WrongResult(_)) => log::Level::Warn,
            _ => log::Level::Debug,
        };
        let values = || point.iter().map(ToString::to_string).collect::<Vec<_>>().join(" ");
        log::log!(level, "candidate {}: {result:?}", values());
        result.ok()
    }

    /// The mean time of the trials.
    pub fn time(&mut self, point: &Point, effort: Effort) -> Result<Duration> {
        self.apply(point)?;
        let count = self.trials.len() as u32;
        let times = self.trials.iter_mut().map(|trial| {
            trial.run()?;
            effort.median(&self.context, &mut **trial)
        });
        Ok(times.sum::<Result<Duration>>()? / count)
    }

    /// For each point, its median over several rounds.
    pub fn time_in_turns(&mut self, points: &[Point]) -> Result<Vec<Duration>> {
        Ok(self.rounds(points, FINAL_ROUNDS)?.into_iter().map(median).collect())
    }

    /// For each point, its times in rising order.
    pub fn rounds(&mut self, points: &[Point], rounds: usize) -> Result<Vec<Vec<Duration>>> {
        let mut times = vec![vec![]; points.len()];
        for _ in 0..rounds {
            for (times, point) in times.iter_mut().zip(points) {
                times.push(self.time(point, FINAL_EFFORT)?);
            }
        }
        times.iter_mut().for_each(|times| times.sort());
        Ok(times)
    }
}
