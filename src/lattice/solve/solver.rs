use std::ops::ControlFlow;
use std::rc::Rc;

use super::hierarchy::Hierarchy;
use super::recipe::Recipe;
use super::workspace::Workspace;
use crate::error::ensure;
use crate::lattice::{Coarsening, Dirac, Partition, Real};
use crate::{Error, Result, team};

const MOST_ITERATIONS: usize = 100_000;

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
/// use hepcl::lattice::{Dirac, GaugeField, Method, Quark, Shape, Solver, SpinorField};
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
    pub(super) method: Method,
    pub(super) inner_bits: Option<u32>,
    pub(super) most_iterations: usize,
    pub(super) watch: Watch<'a>,
    /// That of the last solve.
    pub(super) workspace: Option<Workspace<'a, T>>,
    pub(super) recipe: Recipe,
    pub(super) hierarchy: Option<Rc<Hierarchy>>,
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
    /// if that fails. Multigrid takes at most 32.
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
            return Err(Error::Invalid(
                "the other solver has no null vectors; call `set_up`".into(),
            ));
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
        team::check_same(self.partition().team, Ok(self.described()), "their solvers' settings")?;
        self.set_up_at(Progress { iterations: 0, residual: 1.0, share: 0.0 })
    }

    /// The watch sees that `progress` meanwhile.
    pub(super) fn set_up_at(&mut self, progress: Progress) -> Result<()> {
        if self.hierarchy.is_none() {
            self.workspace = None;
            let (team, bits) = (self.partition().team, self.inner_bits.unwrap_or(16).min(32));
            let source = self.recipe.plan(&self.dirac, bits)?;
            let mut goes_on = || !team::any(team, (self.watch)(&progress).is_break());
            self.hierarchy = Some(Hierarchy::new(&self.dirac, bits, &source, &mut goes_on)?.into());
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

    /// Its settings, which all ranks must have alike.
    pub(super) fn described(&self) -> Vec<usize> {
        let own = [self.inner_bits.unwrap_or(0) as usize, self.most_iterations];
        [&own, &*self.recipe.described()].concat()
    }

    pub(super) fn partition(&self) -> Partition<'a> {
        self.dirac.stencil.partition
    }
}

impl<T: Real> std::fmt::Debug for Solver<'_, T> {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Solver").field("method", &self.method).finish_non_exhaustive()
    }
}
