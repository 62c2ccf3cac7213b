use std::time::{Duration, Instant};

use once_cell::sync::OnceCell;

use super::evaluator::Evaluator;
use super::search::{Point, Search};
use super::{Effort, Workload, bandwidth};
use crate::registry::Values;
use crate::{Context, Error, Result};

/// A point must take this share of the time of another, or less, to count as faster.
const FASTER: f64 = 0.995;
/// The rough winners that are timed again.
const FINALISTS: usize = 3;
/// The winner and the starting point take turns this often.
const DECIDING_ROUNDS: usize = 9;
/// A family gets time for this many candidates, even if later ones must then go without.
const FEWEST_CANDIDATES: u32 = 6;
/// Inputs of fewer bytes may be read faster than memory can be.
const BEYOND_CACHES: u64 = 512 << 20;
/// The winners of earlier families that are tried first.
const HINTS: usize = 4;

/// Searches for faster parameters, and stores them for the device.
///
/// It runs workloads on inputs of their own, and counts a candidate only if its output is right.
/// It starts from the stored and shipped values, whatever the overrides and the user's profile say.
///
/// ```no_run
/// use hepcl::workload::{Set, Tuner};
///
/// let context = hepcl::Context::auto()?;
/// let workloads = hepcl::catalog::matching("hist/even/f32", &[Set::Default])?;
/// Tuner::new(&context, std::time::Duration::from_secs(60)).tune(&workloads, |_, _| {})?;
/// println!("{}", context.tuned_profile()?);
/// # Ok::<(), hepcl::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct Tuner {
    context: Context,
    budget: Duration,
    bandwidth: OnceCell<f64>,
}

/// What became of one family of workloads.
#[derive(Clone, Debug)]
pub struct Tuned {
    /// The family.
    pub family: String,
    /// The result.
    pub outcome: Outcome,
}

/// The result of tuning. Times are the mean over a family's workloads.
#[derive(Clone, Debug, PartialEq)]
pub enum Outcome {
    /// Faster values were found and stored.
    Improved {
        /// The time with the values that it started from.
        before: Duration,
        /// The time with the new ones.
        after: Duration,
    },
    /// Nothing beat the values that it started from, which take this long. Nothing was stored.
    Unchanged(Duration),
    /// It was not tuned, for this reason.
    Skipped(String),
    /// It met this fault, such as a wrong result with the values that it started from.
    Failed(String),
}

impl Tuner {
    /// A tuner that starts nothing new once `budget` is spent.
    pub fn new(context: &Context, budget: Duration) -> Self {
        // The cap keeps arithmetic on shares of it in range.
        Self {
            context: context.clone(),
            budget: budget.min(Duration::from_secs(u32::MAX.into())),
            bandwidth: OnceCell::new(),
        }
    }

    /// Tunes each family in turn, and stores each result as soon as it is known. It goes on past
    /// one that has [`Outcome::Failed`].
    ///
    /// `progress` gets the family in hand and the time spent so far, before each candidate.
    pub fn tune(
        &self,
        workloads: &[Box<dyn Workload>],
        mut progress: impl FnMut(&str, Duration),
    ) -> Result<Vec<Tuned>> {
        if self.context.is_host() {
            return Err(Error::Unsupported(
                "the host has no parameters to tune; choose an OpenCL device".into(),
            ));
        }
        self.context.tuned_results()?.prepare()?;
        let began = Instant::now();
        let relatives: Vec<_> =
            workloads.iter().flat_map(|workload| workload.relatives()).collect();
        let families = families(workloads.iter().chain(&relatives).map(|workload| &**workload));
        // Large problems have more to gain and take longer to try, but compiling costs all the same.
        let weights: Vec<_> =
            families.iter().map(|family| (family.1[0].bytes().max(1) as f64).sqrt()).collect();
        let (mut results, mut winners) = (vec![], vec![]);
        for (index, (family, members)) in families.iter().enumerate() {
            let left = self.budget.saturating_sub(began.elapsed());
            let share = left.div_f64(weights[index..].iter().sum::<f64>() / weights[index]);
            let mut report = || progress(family, began.elapsed());
            let outcome = match left.is_zero() {
                true => Outcome::Skipped("the budget was spent".into()),
                false => match self.tune_family(members, share, left, &mut winners, &mut report) {
                    Ok(outcome) => outcome,
                    Err(error) if error.is_beyond_device() => Outcome::Skipped(error.to_string()),
                    Err(error) => Outcome::Failed(error.to_string()),
                },
            };
            results.push(Tuned { family: family.clone(), outcome });
        }
        Ok(results)
    }

    /// The time to read the workloads' bytes once. A family that is down to it leaves its share of
    /// the budget to the others.
    fn floor(&self, members: &[&dyn Workload]) -> Result<Duration> {
        let bytes = members.iter().map(|member| member.bytes()).sum::<u64>() / members.len() as u64;
        if bytes < BEYOND_CACHES {
            return Ok(Duration::ZERO);
        }
        let gb_per_s = self.bandwidth.get_or_try_init(|| bandwidth::measure(&self.context))?;
        Ok(Duration::from_nanos((bytes as f64 / gb_per_s / FASTER) as u64))
    }

    fn tune_family(
        &self,
        members: &[&dyn Workload],
        share: Duration,
        left: Duration,
        winners: &mut Vec<Vec<Values>>,
        report: &mut dyn FnMut(),
    ) -> Result<Outcome> {
        if !members.iter().all(|member| member.is_tunable()) {
            return Ok(Outcome::Skipped("its time says little about its kernels".into()));
        }
        report();
        let began = Instant::now();
        let mut evaluator = Evaluator::new(&self.context, members)?;
        let start = evaluator.point(&[]);
        let share = share.max(evaluator.first_run * FEWEST_CANDIDATES).min(left);

        let hints =
            winners.iter().rev().take(HINTS).map(|winner| evaluator.point(winner)).collect();
        let search = Search::new(evaluator.candidates(), start.clone(), hints);
        let floor = self.floor(members)?;
        let finalists = explore(&mut evaluator, search, |best| {
            report();
            began.elapsed() < share && best > floor
        })?;
        let times = evaluator.time_in_turns(&finalists)?;
        let fastest = times.into_iter().zip(finalists).min_by_key(|&(time, _)| time);
        let winner =
            simplify(&mut evaluator, fastest.map_or(start.clone(), |(_, point)| point), &start)?;

        let rounds = if winner == start { 1 } else { DECIDING_ROUNDS };
        let times = evaluator.rounds(&[start.clone(), winner.clone()], rounds)?;
        let [before, after] = [0, 1].map(|point| times[point][rounds / 2]);
        if winner == start || !is_clearly_faster(&times[1], &times[0]) {
            return Ok(Outcome::Unchanged(before));
        }
        let in_use = evaluator.checked_values(&winner)?;
        for (class, values) in &in_use {
            self.context.store_tuned(class, values)?;
        }
        winners.push(in_use.into_iter().map(|(_, values)| values).collect());
        Ok(Outcome::Improved { before, after })
    }
}

/// Whether the sorted times lie apart, but for one outlier of each. In nine rounds, noise alone does
/// that less than twice in a thousand tries.
fn is_clearly_faster(times: &[Duration], others: &[Duration]) -> bool {
    times[times.len() - 2] <= others[1].mul_f64(FASTER)
}

/// Times candidates roughly while `goes_on` says so of the best time, and returns the best few.
fn explore(
    evaluator: &mut Evaluator,
    mut search: Search,
    mut goes_on: impl FnMut(Duration) -> bool,
) -> Result<Vec<Point>> {
    let mut best = evaluator.time(search.best(), Effort::ROUGH)?;
    let mut timed = vec![];
    while let Some(point) = search.propose().filter(|_| goes_on(best)) {
        let Some(time) = evaluator.try_out(&point) else { continue };
        if time < best.mul_f64(FASTER) {
            best = time;
            search.move_to(point.clone());
        }
        timed.push((time, point));
    }
    timed.sort_by_key(|&(time, _)| time);
    Ok(timed.into_iter().take(FINALISTS).map(|(_, point)| point).collect())
}

/// Takes back each change that gains nothing. Noise chose it, and it may slow other problems of
/// the class.
fn simplify(evaluator: &mut Evaluator, mut winner: Point, start: &Point) -> Result<Point> {
    let allowed = evaluator.time_in_turns(std::slice::from_ref(&winner))?[0].div_f64(FASTER);
    for (dimension, value) in start.iter().enumerate() {
        let mut simpler = winner.clone();
        simpler[dimension] = value.clone();
        // A second try, so that one slow timing does not keep a change.
        if simpler != winner
            && (0..2).any(|_| evaluator.try_out(&simpler).is_some_and(|time| time <= allowed))
        {
            winner = simpler;
        }
    }
    Ok(winner)
}

fn families<'a>(
    workloads: impl Iterator<Item = &'a dyn Workload>,
) -> Vec<(String, Vec<&'a dyn Workload>)> {
    let mut families: Vec<(String, Vec<&dyn Workload>)> = vec![];
    for workload in workloads {
        let family = workload.family();
        match families.iter_mut().find(|known| known.0 == family) {
            Some((_, members)) if members.iter().any(|known| known.name() == workload.name()) => {}
            Some((_, members)) => members.push(workload),
            None => families.push((family, vec![workload])),
        }
    }
    families
}

#[cfg(test)]
mod tests {
    use rand::{RngExt, SeedableRng};

    use super::*;

    #[test]
    fn a_gain_counts_only_beyond_the_noise() {
        let mut random = rand_pcg::Pcg64Mcg::seed_from_u64(1);
        let mut wins = |gain: f64, noise: f64| {
            let mut times = |mean: f64| {
                let time = |_| Duration::from_secs_f64(mean + random.random_range(-noise..noise));
                let mut times: [_; DECIDING_ROUNDS] = std::array::from_fn(time);
                times.sort();
                times
            };
            (0..1000).filter(|_| is_clearly_faster(&times(1.0 - gain), &times(1.0))).count()
        };
        assert!(wins(0.005, 0.2) < 6);
        assert_eq!([wins(0.03, 0.01), wins(0.45, 0.2)], [1000; 2]);
    }
}
