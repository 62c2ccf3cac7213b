//! Multigrid's K-cycle. Every level solves its even-odd form by GCR, preconditioned by a correction
//! from the next level and by sweeps of relaxation.

use num_complex::Complex64;

use super::level::{Level, Levels, Operator};
use super::recurrence::{MOST_DIRECTIONS, Recurrence};
use crate::lattice::dirac::kernels::SPINS;
use crate::lattice::field::{Field, FieldOutput};
use crate::lattice::multigrid::kernels::{Product, Weights};
use crate::lattice::spinor::statement::{Operands, Statement};
use crate::lattice::{Blocking, Parity, Partition, Shape, SpinorField};
use crate::{Context, Result};

/// The sweeps of a cycle: on the finest level, on those between, and on the coarsest.
const FINEST_SWEEPS: usize = 6;
const MIDDLE_SWEEPS: usize = 1;
const COARSEST_SWEEPS: usize = 4;
/// The sweeps of a coarse level are over-relaxed by this. On the finest, that gains nothing.
const COARSE_RELAXATION: f64 = 1.25;
/// A coarse level aims at this relative residual, at first with that many iterations.
const COARSE_TOLERANCE: f64 = 0.2;
const FIRST_ITERATIONS: usize = 2;
/// The directions that the finest level keeps. A coarse level keeps all of its own, without which it
/// would stall on eigenvalues near zero or past it.
pub const FEW_DIRECTIONS: usize = 3;

/// (w, w) and (r, r); then the products of w with r, and of each kept direction with w and with r.
const PRODUCTS: Statement = Statement::new(
    "sums[0] += dot(in[0], in[0]), sums[1] += dot(in[1], in[1]); \
     UNROLL for (uint k = 3; k < 2 * INPUTS; k++) { \
         const Complex product = times(conjugate(in[k < 4 ? 0 : k / 2]), in[k % 2]); \
         sums[2 * k - 4] += product.x, sums[2 * k - 3] += product.y; \
     }",
);
/// The new direction `in[0]` takes the place of the oldest, and `out[1]` steps along all of them.
const STEP: Statement = Statement::new(
    "Complex direction = in[0], step = 0; \
     UNROLL for (uint k = 0; k < INPUTS; k++) { \
         const Complex kept = k == 0 ? out[0] : in[k]; \
         direction = add_product(direction, -own.overlaps[k], kept); \
         step = add_product(step, own.remainders[k], kept); \
     } \
     out[0] = own.inverse_norm * direction; \
     out[1] += factor.x * add_product(step, own.alpha, out[0])",
)
.reading(Recurrence::NAMES)
.only_if("own.has_stepped");

/// What memory is allocated for: a batch on one level, whose vectors have that many bits.
#[derive(Clone, Copy)]
pub struct Batch<'a, 'b> {
    pub context: &'b Context,
    pub partition: Partition<'a>,
    pub shape: Shape,
    pub bits: u32,
    /// Those of the levels below.
    pub blockings: &'b [Blocking],
}

impl Batch<'_, '_> {
    pub fn allocate(&self, parity: Parity) -> Result<Field> {
        self.shape.allocate(self.context, parity, self.bits)
    }

    fn is_finest(&self) -> bool {
        self.shape.spins() == SPINS
    }
}

/// An approximate inverse of D.
pub struct Cycle<'a> {
    pub level: Level<'a>,
    pub odd: Field,
    correction: Option<Box<Correction<'a>>>,
    sweeps: usize,
    relaxation: f64,
}

/// The fields with which the next level corrects.
struct Correction<'a> {
    /// What is restricted, and what has been prolonged.
    even: SpinorField<f32>,
    restricted: SpinorField<f32>,
    /// The coarse source, and then the coarse solution.
    whole: SpinorField<f32>,
    gcr: Gcr<'a>,
    /// A solve takes that many, so that the host need not wait for any of them.
    iterations: usize,
}

impl<'a> Cycle<'a> {
    pub fn new(batch: Batch<'a, '_>) -> Result<Self> {
        let Batch { context, partition, shape, .. } = batch;
        let correction = |(blocking, blockings): (&Blocking, _)| -> Result<_> {
            let coarse = blocking.coarse().with_batch(shape.batch())?;
            let partition = partition.coarsened(blocking.extents())?;
            let below = Batch { partition, shape: coarse, bits: 32, blockings, ..batch };
            Ok(Box::new(Correction {
                even: SpinorField::allocate(context, shape.with_parity(Parity::Even)?)?,
                restricted: SpinorField::allocate(context, coarse)?,
                whole: SpinorField::allocate(context, coarse)?,
                gcr: Gcr::new(below)?,
                iterations: FIRST_ITERATIONS,
            }))
        };
        let (sweeps, relaxation) = match batch.blockings {
            _ if batch.is_finest() => (FINEST_SWEEPS, 1.0),
            [] => (COARSEST_SWEEPS, COARSE_RELAXATION),
            _ => (MIDDLE_SWEEPS, COARSE_RELAXATION),
        };
        Ok(Self {
            level: Level::new(context, partition, shape)?,
            odd: batch.allocate(Parity::Odd)?,
            correction: batch.blockings.split_first().map(correction).transpose()?,
            sweeps,
            relaxation,
        })
    }

    /// Replaces `z` by about D⁻¹ `r`, apart from a factor.
    pub fn apply(&mut self, levels: Levels, r: &Field, z: &mut Field) -> Result<()> {
        let Self { level, odd, correction, .. } = self;
        match correction.as_mut().zip(levels.below()) {
            Some((correction, (transfer, below))) => {
                // The even part of M⁻¹ is D⁻¹ A⁻¹.
                level.times_term(levels.operator, [r, odd], &mut correction.even.numbers);
                let Correction { even, restricted, .. } = &mut **correction;
                level.launcher.then(|| transfer.restrict_even(even, restricted));
                correction.solve(below)?;
                let Correction { even, whole, .. } = &mut **correction;
                level.launcher.then(|| transfer.prolong_even(whole, even));
                level.copy(&even.numbers, z);
            }
            None => level.copy(r, z),
        }
        let weights = Weights { product: self.relaxation, output: 1.0 - self.relaxation };
        for _ in 0..self.sweeps {
            self.level.hop_onto_odd(levels.operator, z, &mut self.odd);
            self.hop_back(levels.operator, weights, Some(r), z);
        }
        Ok(())
    }

    /// Gives each coarse level the iterations that its last solve should have had. It waits for the
    /// device.
    pub fn adapt(&mut self) -> Result<()> {
        let Some(own) = &mut self.correction else { return Ok(()) };
        let shares = own.gcr.scalars()?.into_iter().map(|member| member.squared / member.peak);
        let reached = shares.fold(0.0, f64::max).sqrt().min(1.0 - f64::EPSILON);
        let needed = own.iterations as f64 * COARSE_TOLERANCE.ln() / reached.ln();
        let most = (2 * own.iterations).min(MOST_DIRECTIONS + 1);
        own.iterations = (needed.round() as usize).clamp(1, most);
        own.gcr.cycle.adapt()
    }

    /// Forgets what it has adapted to.
    pub fn reset(&mut self) {
        if let Some(own) = &mut self.correction {
            own.iterations = FIRST_ITERATIONS;
            own.gcr.cycle.reset();
        }
    }

    /// A product of Ĥ with the odd sites.
    pub fn hop_back(
        &mut self,
        operator: &Operator,
        weights: Weights,
        addend: Option<&Field>,
        output: &mut Field,
    ) {
        let product = Product { input: &self.odd, addend, output, parity: Parity::Even, weights };
        self.level.hop(operator, product);
    }
}

impl Correction<'_> {
    /// Solves the coarse system roughly, for the restricted source.
    fn solve(&mut self, levels: Levels) -> Result<()> {
        let (gcr, whole, operator) = (&mut self.gcr, &mut self.whole.numbers, levels.operator);
        let level = &mut gcr.cycle.level;
        level.divide_by_term(operator, &self.restricted.numbers, whole);
        let (addend, parity, weights) = (Some(&*whole), Parity::Even, Weights::PRODUCT);
        level.hop(operator, Product { input: whole, addend, output: &mut gcr.r, parity, weights });
        level.launcher.then(|| gcr.x.clear());

        // Two sizes, as programs are compiled for each.
        let is_short = self.iterations <= FEW_DIRECTIONS + 1;
        gcr.directions = if is_short { FEW_DIRECTIONS } else { MOST_DIRECTIONS };
        (0..self.iterations).try_for_each(|done| gcr.iterate(levels, done == 0))?;

        let (level, weights) = (&mut gcr.cycle.level, Weights { output: 1.0, ..weights });
        let (input, parity) = (&gcr.x, Parity::Odd);
        level.hop(operator, Product { input, addend: None, output: whole, parity, weights });
        level.copy(input, whole);
        Ok(())
    }
}

/// The generalised conjugate residual method, with a few directions kept. The preconditioner may
/// change from one iteration to the next.
pub struct Gcr<'a> {
    pub cycle: Cycle<'a>,
    /// What the solution has gained. It has 32 bits.
    pub x: Field,
    pub r: Field,
    /// The latest direction, and D times it.
    z: Field,
    pub w: Field,
    /// From the oldest on. Their products with D are orthonormal.
    kept_z: Vec<Field>,
    kept_w: Vec<Field>,
    /// Those of them that are in use.
    directions: usize,
}

impl<'a> Gcr<'a> {
    pub fn new(batch: Batch<'a, '_>) -> Result<Self> {
        let even = || batch.allocate(Parity::Even);
        let most = if batch.is_finest() { FEW_DIRECTIONS } else { MOST_DIRECTIONS };
        let kept = || (0..most).map(|_| even()).collect::<Result<_>>();
        let mut own = Self {
            cycle: Cycle::new(batch)?,
            x: Batch { bits: 32, ..batch }.allocate(Parity::Even)?,
            r: even()?,
            z: even()?,
            w: even()?,
            kept_z: kept()?,
            kept_w: kept()?,
            directions: FEW_DIRECTIONS,
        };
        // Directions that are not its own are multiplied by zero, and must be finite.
        own.kept_z.iter_mut().chain(&mut own.kept_w).try_for_each(Field::clear)?;
        own.resume(&mut vec![Recurrence::default(); batch.shape.batch()]);
        Ok(own)
    }

    /// Goes on with these scalars, after `r` has been replaced.
    pub fn resume(&mut self, scalars: &mut [Recurrence]) {
        for own in scalars.iter_mut().filter(|own| own.must_restart != 0.0) {
            (own.must_restart, own.directions) = (0.0, 0.0);
        }
        self.cycle.level.launcher.set_scalars(bytemuck::cast_slice(scalars));
    }

    /// Queues an iteration, which `starts` a new solve or goes on with one.
    pub fn iterate(&mut self, levels: Levels, starts: bool) -> Result<()> {
        let Self { cycle, x, r, z, w, kept_z, kept_w, directions } = self;
        let [kept_z, kept_w] = [kept_z, kept_w].map(|kept| &mut kept[..*directions]);
        cycle.apply(levels, r, z)?;
        cycle.level.hop_onto_odd(levels.operator, z, &mut cycle.odd);
        cycle.hop_back(levels.operator, Weights { product: -1.0, output: 0.0 }, Some(z), w);

        let launcher = &mut cycle.level.launcher;
        let inputs = &Vec::from_iter([&*w, r].into_iter().chain(&*kept_w));
        launcher.update(PRODUCTS.summing(4 * (1 + *directions)), [], inputs);
        launcher.advance_from(("gcr_step", starts))?;
        for (sign, total, new, kept) in [(1.0, x, &*z, kept_z), (-1.0, r, &*w, kept_w)] {
            let (oldest, later) = kept.split_first_mut().expect("a kept direction");
            let outputs = &[oldest, total].map(FieldOutput);
            let inputs = &Vec::from_iter([new].into_iter().chain(&*later));
            let factor = Complex64::from(sign);
            launcher.update_with(STEP, Operands { factor, ..Operands::new(outputs, inputs) });
            kept.rotate_left(1);
        }
        Ok(())
    }

    /// Waits for them.
    pub fn scalars(&mut self) -> Result<Vec<Recurrence>> {
        Ok(bytemuck::pod_collect_to_vec(&self.cycle.level.launcher.scalars()?))
    }
}
