//! The iterations on the even-odd form D = 1 − κ² A⁻¹ H A⁻¹ H, in the inner precision.

use std::rc::Rc;

use const_format::concatcp;

use super::cycle::Gcr;
use super::hierarchy::Hierarchy;
use super::launcher::Launcher;
use super::recurrence::Recurrence;
use crate::Result;
use crate::lattice::dirac::{EVEN_ODD_FIRST, EVEN_ODD_SECOND, Terms};
use crate::lattice::field::Field;
use crate::lattice::spinor::statement::Statement;
use crate::lattice::{Parity, Partition, Real, Shape};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Algorithm {
    /// Conjugate gradients on D D† y = b with x = D† y, which is Craig's method.
    Cg,
    BiCgStab,
    /// GCR, preconditioned by the levels below.
    Multigrid,
}

/// An algorithm's intervals, in iterations.
pub struct Pace {
    /// Before the host looks at the scalars.
    pub queued: usize,
    /// The most between two true residuals.
    pub longest_run: usize,
    /// The most before the residual halves again.
    pub patience: usize,
}

impl Algorithm {
    pub fn pace(self) -> Pace {
        match self {
            // Its residual can stay level for long, and still fall in the end.
            Self::Cg => Pace { queued: 4, longest_run: 500, patience: 10_000 },
            Self::BiCgStab => Pace { queued: 4, longest_run: 500, patience: 2000 },
            Self::Multigrid => Pace { queued: 1, longest_run: 25, patience: 50 },
        }
    }
}

/// What an algorithm shares with the outer precision.
pub struct Vectors<'a> {
    /// What the solution has gained since the true residual was last computed.
    pub x: &'a mut Field,
    pub r: &'a mut Field,
    /// CG's γ₅ A⁻¹ r.
    pub w: &'a mut Field,
}

/// An algorithm with the vectors of a batch, whatever their precision.
pub trait Iterates {
    fn algorithm(&self) -> Algorithm;

    fn vectors(&mut self) -> Vectors<'_>;

    /// Goes on with these scalars, after `r` and `w` have been replaced.
    fn resume(&mut self, scalars: &mut [Recurrence]);

    /// Does that many iterations for the members that are running, and waits for their scalars.
    fn iterate(&mut self, iterations: usize) -> Result<Vec<Recurrence>>;
}

/// GCR on the finest level.
pub struct Multigrid<'a> {
    pub gcr: Gcr<'a>,
    pub hierarchy: Rc<Hierarchy>,
}

impl Iterates for Multigrid<'_> {
    fn algorithm(&self) -> Algorithm {
        Algorithm::Multigrid
    }

    fn vectors(&mut self) -> Vectors<'_> {
        let Gcr { x, r, w, .. } = &mut self.gcr;
        Vectors { x, r, w }
    }

    fn resume(&mut self, scalars: &mut [Recurrence]) {
        if scalars.iter().all(|own| own.must_restart != 0.0) {
            self.gcr.cycle.reset();
        }
        self.gcr.resume(scalars);
    }

    fn iterate(&mut self, iterations: usize) -> Result<Vec<Recurrence>> {
        (0..iterations).try_for_each(|_| self.gcr.iterate(self.hierarchy.levels(), false))?;
        self.gcr.cycle.adapt()?;
        self.gcr.scalars()
    }
}

const fn where_set(flag: &'static str, statement: Statement) -> Statement {
    statement.reading(Recurrence::NAMES).only_if(flag)
}

const fn while_running(text: &'static str, sums: usize) -> Statement {
    where_set("own.is_running", Statement::new(text).summing(sums))
}

const ONTO_ODD: Statement = where_set("own.is_running", EVEN_ODD_FIRST);
const RESTART: Statement = where_set("own.must_restart", Statement::new("out[0] = in[0]"));

/// v = D p. The shadow residual is noise, to which no source is orthogonal by its symmetry.
const BICGSTAB_V: Statement =
    while_running(concatcp!(EVEN_ODD_SECOND, "; add_noise_dot(sums, out[0])"), 2);
/// s = r − α v, in the place of r.
const BICGSTAB_S: Statement = while_running("out[0] = add_product(out[0], -own.alpha, in[0])", 0);
/// t = D s.
const BICGSTAB_T: Statement = while_running(
    concatcp!(
        EVEN_ODD_SECOND,
        "; add_dot(sums, out[0], in[0]); add_noise_dot(sums + 2, out[0]); \
         add_noise_dot(sums + 4, in[0]); add_squares(sums + 6, out[0]); add_squares(sums + 7, in[0])"
    ),
    8,
);
/// x += α p + ω s; r = s − ω t; p = r + β (p − ω v).
const BICGSTAB_STEP: Statement = where_set(
    "own.has_stepped",
    Statement::new(
        "out[0] = add_product(add_product(out[0], own.alpha, out[2]), own.omega, out[1]); \
         out[1] = add_product(out[1], -own.omega, in[0]); \
         out[2] = add_product(out[1], own.beta, add_product(out[2], -own.omega, in[1]))",
    ),
);

/// p = D† r + β p, where D† r = r − κ² γ₅ H A⁻¹ H w and w = γ₅ A⁻¹ r.
const CG_DIRECTION: Statement = while_running(
    "out[0] = plus(plus(in[0], -gamma5 * kappa * kappa, hop), own.beta.x, out[0]); \
     add_squares(sums, out[0])",
    1,
);
/// x += α p; r −= α D p; w = γ₅ A⁻¹ r.
const CG_STEP: Statement = while_running(
    "const HalfSpinor r = plus(out[1], -own.alpha.x, plus(in[0], -kappa * kappa, term(hop))); \
     add_squares(sums, r); add_real_dot(sums + 1, r, out[1]); \
     out[0] = plus(out[0], own.alpha.x, in[0]); out[1] = r; out[2] = scaled(gamma5, term(r))",
    2,
);

/// The vectors of a batch, and the operator in their precision. It computes in `T`.
pub struct Krylov<'a, T> {
    algorithm: Algorithm,
    launcher: Launcher<'a, T>,
    inverse: Terms,
    /// It has the bits of `T`.
    x: Field,
    r: Field,
    /// CG's γ₅ A⁻¹ r, or BiCGStab's t.
    w: Field,
    p: Field,
    /// Only BiCGStab has it.
    v: Option<Field>,
    odd: Field,
}

impl<'a, T: Real> Krylov<'a, T> {
    /// The vectors get the bits of `inverse`.
    pub fn new(
        algorithm: Algorithm,
        partition: Partition<'a>,
        (inverse, bits): (Terms, u32),
        shape: Shape,
    ) -> Result<Self> {
        let context = inverse.context();
        let even = |bits| shape.allocate(context, Parity::Even, bits);
        Ok(Self {
            algorithm,
            launcher: Launcher::new(context, partition, shape.batch())?,
            x: even(T::BITS)?,
            r: even(bits)?,
            w: even(bits)?,
            p: even(bits)?,
            v: (algorithm == Algorithm::BiCgStab).then(|| even(bits)).transpose()?,
            odd: shape.allocate(context, Parity::Odd, bits)?,
            inverse,
        })
    }

    fn cg(&mut self) -> Result<()> {
        let Self { launcher, inverse, x, r, w, p, odd, .. } = self;
        launcher.hop((inverse, ONTO_ODD), w, [odd], &[]);
        launcher.hop((inverse, CG_DIRECTION), odd, [p], &[r]);
        launcher.advance("cg_alpha")?;
        launcher.hop((inverse, ONTO_ODD), p, [odd], &[]);
        launcher.hop((inverse, CG_STEP), odd, [x, r, w], &[p]);
        launcher.advance("cg_beta")
    }

    fn bicgstab(&mut self) -> Result<()> {
        let Self { launcher, inverse, x, r, w: t, p, v, odd, .. } = self;
        let v = v.as_mut().expect("BiCGStab's vector");
        launcher.hop((inverse, ONTO_ODD), p, [odd], &[]);
        launcher.hop((inverse, BICGSTAB_V), odd, [v], &[p]);
        launcher.advance("bicgstab_alpha")?;
        launcher.update(BICGSTAB_S, [r], &[v]);
        launcher.hop((inverse, ONTO_ODD), r, [odd], &[]);
        launcher.hop((inverse, BICGSTAB_T), odd, [t], &[r]);
        launcher.advance("bicgstab_omega")?;
        launcher.update(BICGSTAB_STEP, [x, r, p], &[t, v]);
        Ok(())
    }
}

impl<T: Real> Iterates for Krylov<'_, T> {
    fn algorithm(&self) -> Algorithm {
        self.algorithm
    }

    fn vectors(&mut self) -> Vectors<'_> {
        Vectors { x: &mut self.x, r: &mut self.r, w: &mut self.w }
    }

    fn resume(&mut self, scalars: &mut [Recurrence]) {
        self.launcher.set_scalars(bytemuck::cast_slice(scalars));
        if scalars.iter().any(|own| own.must_restart != 0.0) {
            self.launcher.update(RESTART, [&mut self.p], &[&self.r]);
            scalars.iter_mut().for_each(|own| own.must_restart = 0.0);
            self.launcher.set_scalars(bytemuck::cast_slice(scalars));
        }
    }

    fn iterate(&mut self, iterations: usize) -> Result<Vec<Recurrence>> {
        (0..iterations).try_for_each(|_| match self.algorithm {
            Algorithm::Cg => self.cg(),
            _ => self.bicgstab(),
        })?;
        Ok(bytemuck::pod_collect_to_vec(&self.launcher.scalars()?))
    }
}
