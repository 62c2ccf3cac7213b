use std::ops::ControlFlow;
use std::rc::Rc;

use super::forecast::Forecast;
use super::hierarchy::Hierarchy;
use super::recipe::Recipe;
use super::krylov::Algorithm;
use super::member::Demand;
use super::mixed::Job;
use super::sources;
use super::workspace::{Attempt, Workspace};
use crate::error::ensure;
use crate::lattice::{Coarsening, Dirac, Partition, Real, SpinorField};
use crate::{Error, Result, team};

const MOST_ITERATIONS: usize = 100_000;
/// Below this many times the error of a computed residual, no other method would get further.
const ATTAINABLE_ROUNDINGS: f64 = 50.0;
/// About how far a computed residual is from the exact one, in units of the last place.
const RESIDUAL_ROUNDINGS: f64 = 2.0;

/// How a [`Solver`] iterates.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Method {
    /// BiCGStab, which gives way to multigrid if that would finish sooner. CG takes any source that
    /// they fail on.
    #[default]
    Auto,
    /// Conjugate gradients on the normal equations. It is slower, but does not break down.
    Cg,
    /// Stabilised biconjugate gradients.
    BiCgStab,
    /// Adaptive multigrid, which is set up in the first solve.
    Multigrid,
}

/// From `auto`, `cg`, `bicgstab` or `multigrid`.
impl std::str::FromStr for Method {
    type Err = Error;

    fn from_str(name: &str) -> Result<Self> {
        let mut all = [Self::Auto, Self::Cg, Self::BiCgStab, Self::Multigrid].into_iter();
        all.find(|method| format!("{method:?}").eq_ignore_ascii_case(name))
            .ok_or_else(|| Error::Invalid("choose from auto, cg, bicgstab, multigrid".into()))
    }
}

/// What a solve took and reached, for each member of the batch.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Report {
    /// One of BiCGStab or CG applies the even-odd form twice, and one of multigrid is a cycle.
    pub iterations: Vec<usize>,
    /// |b − M x| / |b| of the full system, or zero if b is.
    pub residuals: Vec<f64>,
}

/// How far a solve has come.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Progress {
    /// The most iterations among the sources that are under way.
    pub iterations: usize,
    /// The largest estimate of their relative residuals.
    pub residual: f64,
    /// The share of the whole batch that is done, judged by the digits that have been gained.
    pub share: f64,
}

type Watch<'a> = Box<dyn FnMut(&Progress) -> ControlFlow<()> + 'a>;

/// Solves M x = b for a batch of sources together, in mixed precision. On a [`Partition`] it is
/// collective.
///
/// ```no_run
/// use hepcl::lattice::{Coarsening, Dirac, GaugeField, Method, Quark, Shape, Solver, SpinorField};
///
/// let context = hepcl::Context::auto()?;
/// let links = GaugeField::<f64>::read(&context, "b6.lime")?;
/// let dirac = Dirac::<f64>::new(&links, Quark { kappa: 0.134, csw: 1.769, ..Default::default() })?;
///
/// let sources = SpinorField::random(&context, Shape::wilson(links.lattice())?.with_batch(4)?, 1)?;
/// let mut solutions = SpinorField::zeros(&context, sources.shape())?;
/// let report = Solver::new(&dirac, Method::Auto)?.solve(&sources, &mut solutions, 1e-10)?;
/// assert!(report.residuals.iter().all(|&residual| residual <= 1e-10));
/// # Ok::<(), hepcl::Error>(())
/// ```
pub struct Solver<'a, T: Real> {
    pub(super) dirac: Dirac<'a, T>,
    method: Method,
    inner_bits: Option<u32>,
    most_iterations: usize,
    watch: Watch<'a>,
    /// That of the last solve.
    workspace: Option<Workspace<'a, T>>,
    recipe: Recipe,
    hierarchy: Option<Rc<Hierarchy>>,
}

impl<'a, T: Real> Solver<'a, T> {
    /// It shares the operator's links, and outlives it.
    pub fn new(dirac: &Dirac<'a, T>, method: Method) -> Result<Self> {
        let partition = dirac.stencil.partition;
        team::check_same(partition.team, Ok(vec![method as u8]), "their solvers' methods")?;
        Ok(Self {
            dirac: dirac.share(),
            method,
            inner_bits: None,
            most_iterations: MOST_ITERATIONS,
            watch: Box::new(|_| ControlFlow::Continue(())),
            workspace: None,
            recipe: Recipe::Usual,
            hierarchy: None,
        })
    }

    /// Iterates with numbers of 16, 32 or 64 bits alone. By default it takes 16, and those of `T`
    /// if that fails.
    ///
    /// # Errors
    /// For other bits, or more than `T` has.
    pub fn with_inner_bits(self, bits: u32) -> Result<Self> {
        ensure!(
            [16, 32, 64].contains(&bits) && bits <= T::BITS,
            "the inner precision has 16, 32 or 64 bits and at most {}, not {bits}",
            T::BITS
        );
        Ok(Self { inner_bits: Some(bits), hierarchy: None, workspace: None, ..self })
    }

    /// Gives multigrid these coarse levels, from the finest on, instead of those that follow from the
    /// lattice.
    ///
    /// # Errors
    /// As [`Coarsening::blockings`].
    pub fn with_levels(self, levels: &[Coarsening]) -> Result<Self> {
        let blockings = Coarsening::blockings(levels, self.dirac.direct.lattice())?;
        Ok(self.with_recipe(Recipe::Levels(blockings)))
    }

    /// Gives multigrid the null vectors of a solver for a nearby κ, which saves most of its set-up.
    /// The coarse operators are its own, so vectors that do not suit it only cost iterations.
    ///
    /// # Errors
    /// If `other` has not set multigrid up, or has another lattice or context.
    pub fn with_null_vectors_of(self, other: &Solver<impl Real>) -> Result<Self> {
        let Some(hierarchy) = &other.hierarchy else {
            return Err(Error::Invalid("the other solver has no null vectors; call `set_up`".into()));
        };
        let [own, others] = [self.dirac.direct.lattice(), other.dirac.direct.lattice()];
        ensure!(own == others, "the null vectors are on {others}, not {own}");
        other.dirac.direct.pairs.check_context(self.dirac.direct.context())?;
        let transfers = hierarchy.coarser.iter().map(|level| level.transfer.clone());
        Ok(self.with_recipe(Recipe::Transfers(transfers.collect())))
    }

    fn with_recipe(self, recipe: Recipe) -> Self {
        Self { recipe, hierarchy: None, workspace: None, ..self }
    }

    /// Sets multigrid up now, which a solve would otherwise do when it first needs it.
    ///
    /// # Errors
    /// [`Error::Cancelled`]; or [`Error::OutOfMemory`] before any work, with what it needs.
    pub fn set_up(&mut self) -> Result<()> {
        let described = [&[self.inner_bits.unwrap_or(0) as usize], &*self.recipe.described()].concat();
        team::check_same(self.partition().team, Ok(described), "their solvers' settings")?;
        self.set_up_at(Progress { iterations: 0, residual: 1.0, share: 0.0 })
    }

    /// The watch sees that `progress` meanwhile.
    fn set_up_at(&mut self, progress: Progress) -> Result<()> {
        if self.hierarchy.is_none() {
            self.workspace = None;
            let (team, bits) = (self.partition().team, self.inner_bits.unwrap_or(16).min(32));
            let source = self.recipe.plan(&self.dirac, bits)?;
            let mut goes_on = || !team::any(team, (self.watch)(&progress).is_break());
            self.dirac.direct.context().finish()?; let start = std::time::Instant::now();
            self.hierarchy = Some(Hierarchy::new(&self.dirac, bits, &source, &mut goes_on)?.into());
            self.dirac.direct.context().finish()?; log::info!("setup {:.0} ms, {} coarse", start.elapsed().as_secs_f64() * 1e3, super::knobs::COUNT.swap(0, std::sync::atomic::Ordering::Relaxed));
        }
        Ok(())
    }

    /// Gives a source up after that many iterations, instead of 100,000.
    pub fn with_most_iterations(self, most_iterations: usize) -> Self {
        Self { most_iterations, ..self }
    }

    /// Calls `watch` every few iterations. If it breaks on any rank, the solve ends with
    /// [`Error::Cancelled`].
    pub fn with_watch(self, watch: impl FnMut(&Progress) -> ControlFlow<()> + 'a) -> Self {
        Self { watch: Box::new(watch), ..self }
    }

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

    pub(super) fn partition(&self) -> Partition<'a> {
        self.dirac.stencil.partition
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
        let [bits, most] = [self.inner_bits.unwrap_or(0) as usize, self.most_iterations];
        let described = [batch, tolerance.to_bits() as usize, has_guess.into(), bits, most];
        let described = [&described[..], &self.recipe.described()].concat();
        let what = "their batches, tolerances or solvers' settings";
        let team = self.partition().team;
        team::agree_on(team, checked, &described, what)?;
        let scales = sources::scales(&self.partition(), sources)?;

        let mut report = Report { iterations: vec![0; batch], residuals: vec![1.0; batch] };
        let mut failure = Error::Cancelled;
        let demand = Demand { tolerance, rounding, most_iterations: most };
        let has_null_vectors = matches!(self.recipe, Recipe::Transfers(_));
        let mut forecast = (self.method == Method::Auto)
            .then(|| Forecast::new(sources.shape().lattice().volume(), has_null_vectors, tolerance));
        for attempt in self.attempts() {
            let (sources, aim) = ((sources, &scales[..]), (demand, shares));
            if attempt.0 == Algorithm::Multigrid {
                // It may be cancelled before they are written.
                team::agree(team, if has_guess { Ok(()) } else { solutions.numbers.clear() })?;
                self.set_up_at(Progress { iterations: 0, residual: 1.0, share: shares[0] })?;
            }
            let first = (attempt, forecast.take());
            if let Some(progress) = self.attempt(first, sources, (solutions, has_guess), aim, &mut report)? {
                let second = match self.set_up_at(progress) {
                    Ok(()) => (Algorithm::Multigrid, attempt.1),
                    Err(error @ Error::OutOfMemory(_)) => {
                        log::info!("going on without multigrid: {error}");
                        attempt
                    }
                    Err(error) => return Err(error),
                };
                self.attempt((second, None), sources, (solutions, true), aim, &mut report)?;
            }

            let is_solved = |k: &usize| scales[*k] == 0.0 || demand.is_met_by(report.residuals[*k]);
            let unsolved = (0..batch).filter(|k| !is_solved(k));
            let by_residual =
                |a: &usize, b: &usize| report.residuals[*a].total_cmp(&report.residuals[*b]);
            let Some(worst) = unsolved.max_by(by_residual) else { log::info!("{} coarse", super::knobs::COUNT.swap(0, std::sync::atomic::Ordering::Relaxed)); return Ok(report) };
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
                let progress = Progress { iterations, residual, share: start + (end - start) * done };
                let counts = [members.len(), batch - members.end];
                if team::any(team, (self.watch)(&progress).is_break()) {
                    outcome = Err(Error::Cancelled);
                } else if let Some(forecast) = &mut forecast
                    && forecast.favours_multigrid((iterations, residual), counts)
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

impl<T: Real> std::fmt::Debug for Solver<'_, T> {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Solver").field("method", &self.method).finish_non_exhaustive()
    }
}
