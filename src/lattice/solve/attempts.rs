//! A solve, as one attempt after another until every source has its solution.

use super::forecast::Forecast;
use super::krylov::Algorithm;
use super::member::Demand;
use super::mixed::Job;
use super::workspace::{Attempt, Workspace};
use super::{Method, Progress, Report, Solver, sources};
use crate::lattice::{Real, SpinorField};
use crate::{Error, Result, team};

/// Below this many times the error of a computed residual, no other method would get further.
const ATTAINABLE_ROUNDINGS: f64 = 50.0;
/// About how far a computed residual is from the exact one, in units of the last place.
const RESIDUAL_ROUNDINGS: f64 = 2.0;

impl<T: Real> Solver<'_, T> {
    /// Replaces `solutions` by M⁻¹ `sources`, to a true residual within `tolerance` for each
    /// member. A batch that the memory cannot hold is solved in parts.
    ///
    /// # Errors
    /// [`Error::NotConverged`] or [`Error::Cancelled`]. `solutions` then holds what was reached, for
    /// [`Self::improve`]. A source must be finite, and vanish on open boundaries.
    pub fn solve(
        &mut self,
        sources: &SpinorField<T>,
        solutions: &mut SpinorField<T>,
        tolerance: f64,
    ) -> Result<Report> {
        self.run(sources, solutions, tolerance, (false, [0.0, 1.0]))
    }

    /// As [`Self::solve`], but it starts from `solutions`.
    pub fn improve(
        &mut self,
        sources: &SpinorField<T>,
        solutions: &mut SpinorField<T>,
        tolerance: f64,
    ) -> Result<Report> {
        self.run(sources, solutions, tolerance, (true, [0.0, 1.0]))
    }

    /// The first attempt, and the one that follows if it fails.
    fn attempts(&self) -> Vec<Attempt> {
        let (first, second) = match self.method {
            Method::Auto => (Algorithm::BiCgStab, Algorithm::Cg),
            Method::Multigrid => (Algorithm::Multigrid, Algorithm::Cg),
            Method::Cg => (Algorithm::Cg, Algorithm::Cg),
            Method::BiCgStab => (Algorithm::BiCgStab, Algorithm::BiCgStab),
        };
        let bits = |default| self.inner_bits.unwrap_or(default);
        let mut attempts = vec![(first, bits(16)), (second, bits(T::BITS))];
        attempts.dedup();
        attempts
    }

    /// Its progress goes from one of `shares` to the other.
    pub(super) fn run(
        &mut self,
        sources: &SpinorField<T>,
        solutions: &mut SpinorField<T>,
        tolerance: f64,
        (mut has_guess, shares): (bool, [f64; 2]),
    ) -> Result<Report> {
        let (batch, rounding) = (sources.shape().batch(), RESIDUAL_ROUNDINGS * T::epsilon().as_());
        let checked = sources::check(&self.dirac.direct, sources, solutions, tolerance);
        let (team, most) = (self.partition().team, self.most_iterations);
        let described = [batch, tolerance.to_bits() as usize, has_guess.into()];
        let described = [&described, &*self.described()].concat();
        let what = "their batches, tolerances or solvers' settings";
        team::agree_on(team, checked, &described, what)?;
        let scales = sources::scales(&self.partition(), sources)?;

        let mut report = Report { iterations: vec![0; batch], residuals: vec![1.0; batch] };
        let mut failure = Error::Cancelled;
        let demand = Demand { tolerance, rounding, most_iterations: most };
        let mut forecast = (self.method == Method::Auto)
            .then(|| Forecast::new(&self.dirac.direct, &self.recipe, tolerance))
            .transpose()?;
        for mut attempt in self.attempts() {
            let (sources, aim) = ((sources, &scales[..]), (demand, shares));
            if attempt.0 == Algorithm::Multigrid {
                // It may be cancelled before they are written.
                team::agree(team, if has_guess { Ok(()) } else { solutions.numbers.clear() })?;
                self.set_up_at(Progress { iterations: 0, residual: 1.0, share: shares[0] })?;
            }
            let first = (attempt, forecast.take());
            if let Some(progress) =
                self.attempt(first, sources, (solutions, has_guess), aim, &mut report)?
            {
                attempt = match self.set_up_at(progress) {
                    Ok(()) => (Algorithm::Multigrid, attempt.1),
                    Err(error @ Error::OutOfMemory(_)) => {
                        log::info!("going on without multigrid: {error}");
                        attempt
                    }
                    Err(error) => return Err(error),
                };
                self.attempt((attempt, None), sources, (solutions, true), aim, &mut report)?;
            }

            let is_solved = |k: &usize| scales[*k] == 0.0 || demand.is_met_by(report.residuals[*k]);
            let unsolved = (0..batch).filter(|k| !is_solved(k));
            let by_residual =
                |a: &usize, b: &usize| report.residuals[*a].total_cmp(&report.residuals[*b]);
            let Some(worst) = unsolved.max_by(by_residual) else { return Ok(report) };
            let (residual, iterations) = (report.residuals[worst], report.iterations[worst]);
            let (cause, is_final) = match T::BITS {
                _ if iterations >= most => ("that is the limit of its iterations", true),
                _ if residual > ATTAINABLE_ROUNDINGS * rounding => (
                    "it has stopped falling, as it does if kappa is past its critical value",
                    false,
                ),
                32 => ("that is what f32 can reach and confirm", true),
                _ => ("that is what f64 can reach and confirm", true),
            };
            failure = Error::NotConverged { residual, tolerance, iterations, cause };
            if is_final {
                break;
            }
            log::info!("{attempt:?}: {failure}");
            has_guess = true;
        }
        Err(failure)
    }

    /// Solves the batch part by part. If the `forecast` favours multigrid, it stops and returns how
    /// far it has come.
    fn attempt(
        &mut self,
        (attempt, mut forecast): (Attempt, Option<Forecast>),
        (sources, scales): (&SpinorField<T>, &[f64]),
        (solutions, has_guess): (&mut SpinorField<T>, bool),
        (demand, [start, end]): (Demand, [f64; 2]),
        report: &mut Report,
    ) -> Result<Option<Progress>> {
        let (team, batch) = (self.partition().team, scales.len());
        if self.workspace.as_ref().is_none_or(|own| own.purpose != (attempt, batch)) {
            self.workspace = None;
            let method = (attempt, self.hierarchy.as_ref());
            self.workspace = Some(Workspace::new(&self.dirac, method, sources.shape())?);
        }
        let Workspace { members: most, mixed, .. } = self.workspace.as_mut().expect("a workspace");
        if *most < batch && !has_guess {
            // It may stop before the later parts are written.
            team::agree(team, solutions.numbers.clear())?;
        }
        let mut outcome = Ok(None);
        for first in (0..batch).step_by(*most) {
            let members = first..batch.min(first + *most);
            forecast.iter_mut().for_each(Forecast::start_part);
            let mut watch = |iterations, residual: f64| {
                let digits = (residual.ln() / demand.tolerance.ln()).clamp(0.0, 1.0);
                let done = (first as f64 + digits * members.len() as f64) / batch as f64;
                let progress =
                    Progress { iterations, residual, share: start + (end - start) * done };
                let counts = [members.len(), batch - members.end];
                if team::any(team, (self.watch)(&progress).is_break()) {
                    outcome = Err(Error::Cancelled);
                } else if let Some(forecast) = &mut forecast
                    && team::any(team, forecast.favours_multigrid((iterations, residual), counts))
                {
                    outcome = Ok(Some(progress));
                }
                matches!(outcome, Ok(None))
            };
            let outcomes = mixed.solve(Job {
                sources: &sources.numbers,
                solutions: &mut solutions.numbers,
                members: members.clone(),
                scales: &scales[members.clone()],
                iterations: &report.iterations[members.clone()],
                has_guess,
                demand,
                watch: &mut watch,
            })?;
            for (k, (iterations, residual)) in members.zip(outcomes) {
                report.iterations[k] = iterations;
                report.residuals[k] = residual;
            }
            if !matches!(outcome, Ok(None)) {
                break;
            }
        }
        outcome
    }
}
