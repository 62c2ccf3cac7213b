//! Mixed precision with reliable updates: the solution and its true residual have the outer
//! precision, and the Krylov iterations between two true residuals have the inner one.

use std::ops::Range;

use const_format::concatcp;

use super::krylov::{Algorithm, Iterates, Pace, Vectors};
use super::launcher::Launcher;
use super::member::{Demand, Measured, Member};
use super::recurrence::Recurrence;
use crate::Result;
use crate::lattice::dirac::Terms;
use crate::lattice::field::Field;
use crate::lattice::spinor::statement::Statement;
use crate::lattice::{Dirac, Parity, Real, Shape};

const ACCUMULATE: Statement = Statement::new("out[0] += out[1]; out[1] = 0");
/// x = A⁻¹ (b + κ H x), which solves the equations of the odd sites.
const ODD_SOLUTION: Statement = Statement::new("out[0] = term(plus(in[0], kappa, hop))");
/// What the same would add to x on the even sites is the residual of the even-odd form.
const NEW_RESIDUAL: &str = "const HalfSpinor r = plus(term(plus(in[0], kappa, hop)), -1, in[1]); \
    add_squares(sums, r); add_squares(sums + 1, plus(r, -1, out[0])); out[0] = r; ";
const MEASURED: usize = size_of::<Measured>() / size_of::<f64>();
const RESIDUAL: Statement =
    Statement::new(concatcp!(NEW_RESIDUAL, "add_noise_dot(sums + 2, r)")).summing(MEASURED);
const CG_RESIDUAL: Statement =
    Statement::new(concatcp!(NEW_RESIDUAL, "out[1] = scaled(gamma5, term(r))")).summing(MEASURED);
/// |b − M x|².
const FULL_RESIDUAL: Statement =
    Statement::new("add_squares(sums, plus(plus(in[0], kappa, hop), -1, term(in[1])))").summing(1);

/// Some members of a caller's fields, which are solved together.
pub struct Job<'a> {
    pub sources: &'a Field,
    pub solutions: &'a mut Field,
    pub members: Range<usize>,
    /// The powers of two that bring each member's source to a size that suits any precision.
    pub scales: &'a [f64],
    /// What each has taken in earlier attempts.
    pub iterations: &'a [usize],
    pub has_guess: bool,
    pub demand: Demand,
    /// It gets the most iterations and the largest estimate of a residual, and says whether to go on.
    pub watch: &'a mut dyn FnMut(usize, f64) -> bool,
}

/// One member's iterations, and its residual in the full system.
pub type Outcome = (usize, f64);

/// The outer precision is `T`.
pub struct Mixed<'a, T> {
    launcher: Launcher<'a, T>,
    direct: Terms,
    inverse: Terms,
    /// The scaled sources and solutions, by parity.
    b: [Field; 2],
    x: [Field; 2],
    krylov: Box<dyn Iterates + 'a>,
}

impl<'a, T: Real> Mixed<'a, T> {
    pub fn new(
        Dirac { stencil, direct, inverse, .. }: &Dirac<'a, T>,
        krylov: Box<dyn Iterates + 'a>,
        shape: Shape,
    ) -> Result<Self> {
        let (context, partition) = (direct.context(), stencil.partition);
        let half = |parity| shape.allocate(context, parity, T::BITS);
        let whole = || Ok::<_, crate::Error>([half(Parity::Even)?, half(Parity::Odd)?]);
        Ok(Self {
            launcher: Launcher::new(context, partition, shape.batch())?,
            direct: direct.clone(),
            inverse: inverse.clone(),
            b: whole()?,
            x: whole()?,
            krylov,
        })
    }

    /// Takes the sources and any guesses. It returns the sources' norms; members to spare have none.
    fn load(&mut self, job: &Job) -> Result<Vec<f64>> {
        let Self { launcher, b, x, krylov, .. } = self;
        let mut squares = vec![0.0; b[0].layout.batch];
        launcher.set_scalars(job.scales);
        for half in b {
            if job.members.len() < squares.len() {
                launcher.then(|| half.clear());
            }
            launcher.copy_members(job.sources, half, &job.members);
            squares.iter_mut().zip(launcher.sums()?).for_each(|(sum, part)| *sum += part);
        }
        launcher.then(|| x[0].clear().and(krylov.vectors().x.clear()));
        if job.has_guess {
            launcher.copy_members(job.solutions, &mut x[0], &job.members);
        }
        Ok(squares.into_iter().map(f64::sqrt).collect())
    }

    /// Completes the solution on the odd sites, and gives the Krylov method its true residual.
    fn replace_residual(&mut self) -> Result<Vec<Measured>> {
        let Self { launcher, inverse, b, x: [even, odd], krylov, .. } = self;
        launcher.hop((inverse, ODD_SOLUTION), even, [odd], &[&b[1]]);
        let (algorithm, inputs) = (krylov.algorithm(), &[&b[0], &*even]);
        let Vectors { r, w, .. } = krylov.vectors();
        match algorithm {
            Algorithm::Cg => launcher.hop((inverse, CG_RESIDUAL), odd, [r, w], inputs),
            _ => launcher.hop((inverse, RESIDUAL), odd, [r], inputs),
        }
        Ok(bytemuck::pod_collect_to_vec(&launcher.sums()?))
    }

    /// |b − M x| / |b|, or zero for no source.
    fn full_residuals(&mut self, members: &[Member]) -> Result<Vec<f64>> {
        let Self { launcher, direct, b, x, .. } = self;
        let mut squares = |parity: usize| {
            launcher.hop((direct, FULL_RESIDUAL), &x[1 - parity], [], &[&b[parity], &x[parity]]);
            launcher.sums()
        };
        let sums = squares(0)?.into_iter().zip(squares(1)?).map(|(even, odd)| even + odd);
        let relative = |(sum, member): (f64, &Member)| match member.norm {
            0.0 => 0.0,
            norm => sum.sqrt() / norm,
        };
        Ok(sums.zip(members).map(relative).collect())
    }

    /// Iterates until all members want their true residuals. False if the caller has cancelled.
    fn iterate(
        &mut self,
        scalars: &mut Vec<Recurrence>,
        members: &[Member],
        job: &mut Job,
    ) -> Result<bool> {
        self.krylov.resume(scalars);
        let most = |scalars: &[Recurrence], is_counted: fn(&Recurrence) -> bool| {
            let counted = scalars.iter().filter(|own| is_counted(own));
            counted.map(|own| own.iterations as usize).max().unwrap_or(0)
        };
        let left = job.demand.most_iterations - most(scalars, Recurrence::is_running);
        let Pace { queued, longest_run, .. } = self.krylov.algorithm().pace();
        let (run, mut is_wanted) = (left.min(longest_run), true);
        for done in (0..run).step_by(queued) {
            *scalars = self.krylov.iterate(queued.min(run - done))?;
            let residuals = scalars.iter().zip(members).map(|(own, m)| own.squared.sqrt() / m.norm);
            is_wanted = (job.watch)(most(scalars, |_| true), residuals.fold(0.0, f64::max));
            if !is_wanted || scalars.iter().all(Recurrence::wants_true_residual) {
                break;
            }
        }
        self.launcher.update(ACCUMULATE, [&mut self.x[0], self.krylov.vectors().x], &[]);
        Ok(is_wanted)
    }

    /// Gives the caller the solutions. One that is no better than zero is replaced by that.
    fn store(&mut self, job: &mut Job, residuals: &mut [f64]) -> Result<()> {
        let scales = job.scales.iter().zip(residuals).map(|(&scale, residual)| {
            let is_useful = scale > 0.0 && *residual < 1.0;
            *residual = residual.min(1.0);
            if is_useful { scale.recip() } else { 0.0 }
        });
        self.launcher.set_scalars(&Vec::from_iter(scales));
        for half in &self.x {
            self.launcher.copy_members(half, job.solutions, &job.members);
        }
        self.launcher.sums().map(drop)
    }

    pub fn solve(&mut self, mut job: Job) -> Result<Vec<Outcome>> {
        let (algorithm, demand) = (self.krylov.algorithm(), job.demand);
        let (mut members, mut scalars): (Vec<_>, Vec<_>) =
            self.load(&job)?.into_iter().map(|norm| Member::new(norm, &demand)).unzip();
        scalars
            .iter_mut()
            .zip(job.iterations)
            .for_each(|(own, &done)| own.iterations = done as f64);
        let mut is_wanted = true;
        let mut residuals = loop {
            for (k, measured) in self.replace_residual()?.into_iter().enumerate() {
                members[k].replace(&mut scalars[k], measured, (algorithm, &demand));
            }
            if !is_wanted || !scalars.iter().any(Recurrence::is_running) {
                let residuals = self.full_residuals(&members)?;
                for (k, &residual) in residuals.iter().enumerate() {
                    members[k].verify(&mut scalars[k], residual, &demand);
                }
                if !is_wanted || !scalars.iter().any(Recurrence::is_running) {
                    break residuals;
                }
            }
            is_wanted = self.iterate(&mut scalars, &members, &mut job)?;
        };
        self.store(&mut job, &mut residuals)?;
        let iterations = scalars.iter().map(|own| own.iterations as usize);
        Ok(iterations.zip(residuals).take(job.members.len()).collect())
    }
}
