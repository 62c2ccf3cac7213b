//! Transfer workloads, named `OP/KIND/TYPE/LATTICE/BLOCK/VECTORS`; `docs/performance.md` lists the
//! parts.

use std::marker::PhantomData;

use num_complex::Complex;
use rayon::prelude::*;

use super::{Blocking, Transfer, kernels};
use crate::lattice::SiteOrder::Lexicographic;
use crate::lattice::{Lattice, Real, Shape, SpinorField};
use crate::registry::Specialisation;
use crate::workload::{Domain, Set, Trial, Workload};
use crate::{Context, Error, Result, threads};

pub const DOMAIN: Domain = Domain {
    names,
    parse: |name| Case::<f32>::parse(name).or_else(|| Case::<f64>::parse(name)),
    known_case,
};

/// The condition number of every block of an `-ill` case.
const CONDITION_NUMBER: f64 = 1e4;
/// The first seed of the fields to transfer. The null vectors' seeds are their indices.
const PROBE_SEED: u64 = 1000;

fn names(set: Set) -> Vec<String> {
    let names: &[&str] = match set {
        Set::Tiny => &[
            "ortho/wilson-ill/f32/4x2x1x2/2x2x1x2/5",
            "ortho/staggered/f64/6x3x1x1/3x3x1x1/3",
            "restrict3/wilson/f32/4x2x1x2/2x2x1x2/5",
            "prolong3/wilson/f32/4x2x1x2/2x2x1x2/5",
        ],
        Set::Default => &[
            "ortho/wilson/f32/8x8x8x16/4x4x4x4/24",
            "restrict/wilson/f32/8x8x8x16/4x4x4x4/24",
            "prolong/wilson/f32/8x8x8x16/4x4x4x4/24",
        ],
        Set::Large => &[
            "ortho/wilson/f32/16x16x16x16/4x4x4x4/24",
            "ortho/wilson/f32/24x24x24x48/4x4x4x4/24",
            "ortho/wilson/f32/32x32x32x32/4x4x4x4/24",
            "ortho/wilson/f32/32x32x32x32/4x4x4x4/32",
            "ortho/wilson/f32/32x32x32x32/2x2x2x2/24",
            "ortho/wilson-ill/f32/32x32x32x32/4x4x4x4/24",
            "ortho/wilson/f64/32x32x32x32/4x4x4x4/24",
            "ortho/coarse24/f32/16x16x16x16/2x2x2x2/32",
            "restrict/wilson/f32/32x32x32x32/4x4x4x4/24",
            "prolong/wilson/f32/32x32x32x32/4x4x4x4/24",
        ],
    };
    names.iter().map(|&name| name.into()).collect()
}

/// Its check restricts and prolongs too.
fn known_case(program: &Specialisation) -> Option<String> {
    let bits = program.variant.get("REAL_BITS")?;
    (program.values.kernel().name == kernels::ORTHOGONALISE.name)
        .then(|| format!("ortho/wilson-ill/f{bits}/4x2x1x2/2x2x1x2/5"))
}

#[derive(Clone, Copy, Debug, PartialEq)]
enum Operation {
    Ortho,
    Restrict,
    Prolong,
}

#[derive(Clone)]
struct Case<T> {
    name: String,
    operation: Operation,
    batch: usize,
    blocking: Blocking,
    is_ill: bool,
    real: PhantomData<T>,
}

impl<T: Real> Case<T> {
    fn parse(name: &str) -> Option<Box<dyn Workload>> {
        let [action, kind, real, lattice, block, vectors] = name.split('/').collect::<Vec<_>>()[..]
        else {
            return None;
        };
        let (verb, batch) = action.split_at(action.trim_end_matches(char::is_numeric).len());
        let operation = match verb {
            _ if real != T::NAME => return None,
            "ortho" if batch.is_empty() => Operation::Ortho,
            "restrict" => Operation::Restrict,
            "prolong" => Operation::Prolong,
            _ => return None,
        };
        let batch = if batch.is_empty() { 1 } else { batch.parse::<u8>().ok()?.max(1).into() };
        let (lattice, is_ill) = (lattice.parse().ok()?, kind.ends_with("-ill"));
        let shape = match kind.trim_end_matches("-ill") {
            "wilson" => Shape::wilson(lattice),
            "staggered" => Shape::staggered(lattice),
            coarse => Shape::new(lattice, 2, coarse.strip_prefix("coarse")?.parse().ok()?),
        };
        let block = block.parse::<Lattice>().ok()?.extents();
        let blocking = Blocking::new(shape.ok()?, block, vectors.parse().ok()?).ok()?;
        let (name, real) = (name.into(), PhantomData);
        Some(Box::new(Self { name, operation, batch, blocking, is_ill, real }))
    }

    /// Ill-conditioned ones differ by little noise from a common field.
    fn null_vectors(&self, contexts: [&Context; 2]) -> Result<[Vec<SpinorField<T>>; 2]> {
        let (shape, count) = (self.blocking.fine(), self.blocking.vectors());
        let common = SpinorField::<T>::random_numbers(shape, count as u64)?;
        let noise = T::nearest((count as f64).sqrt() / CONDITION_NUMBER);
        let mut lists = [vec![], vec![]];
        for seed in 0..count as u64 {
            let mut numbers = SpinorField::<T>::random_numbers(shape, seed)?;
            if self.is_ill {
                let pairs = numbers.par_iter_mut().zip(&common);
                threads::run(|| pairs.for_each(|(own, common)| *own = common + *own * noise));
            }
            for (list, context) in lists.iter_mut().zip(contexts) {
                list.push(SpinorField::from_host(context, shape, &numbers, Lexicographic)?);
            }
        }
        Ok(lists)
    }
}

impl<T: Real> Workload for Case<T> {
    fn name(&self) -> &str {
        &self.name
    }

    fn family(&self) -> String {
        let size = if self.batch > 1 { kernels::batch_tags(self.batch) } else { "" };
        format!("{:?} {}", self.operation, kernels::class::<T>(&self.blocking, size)).to_lowercase()
    }

    fn bytes(&self) -> u64 {
        let vectors = self.blocking.vectors();
        let fields =
            vectors + if self.operation == Operation::Ortho { vectors } else { self.batch };
        (fields * self.blocking.fine().numbers() * size_of::<Complex<T>>()) as u64
    }

    fn flops(&self) -> u64 {
        let vectors = self.blocking.vectors();
        let products =
            vectors * if self.operation == Operation::Ortho { vectors } else { self.batch };
        8 * (products * self.blocking.fine().numbers()) as u64
    }

    fn prepare(&self, context: &Context) -> Result<Box<dyn Trial>> {
        let (host, block) = (Context::reference(), self.blocking.extents());
        let [vectors, on_host] = self.null_vectors([context, &host])?;
        let mut reference = Level::new(self, Transfer::new(&on_host, block)?)?;
        drop(on_host);
        reference.apply(self.operation)?;
        let level = Level::new(self, Transfer::new(&vectors, block)?)?;
        Ok(Box::new(Transferring {
            case: self.clone(),
            vectors,
            level,
            expected: reference.outputs()?,
        }))
    }
}

/// A transfer with random fields to apply it to.
struct Level<T> {
    transfer: Transfer<T>,
    inputs: Vec<SpinorField<T>>,
    outputs: Vec<SpinorField<T>>,
}

impl<T: Real> Level<T> {
    fn new(case: &Case<T>, transfer: Transfer<T>) -> Result<Self> {
        let (context, fine, coarse) =
            (&transfer.basis.context, case.blocking.fine(), case.blocking.coarse());
        let (from, to) =
            if case.operation == Operation::Restrict { (fine, coarse) } else { (coarse, fine) };
        let seeds = PROBE_SEED..PROBE_SEED + case.batch as u64;
        let inputs = seeds.clone().map(|seed| SpinorField::random(context, from, seed));
        let outputs = seeds.map(|_| SpinorField::zeros(context, to));
        let (inputs, outputs) = (inputs.collect::<Result<_>>()?, outputs.collect::<Result<_>>()?);
        Ok(Self { transfer, inputs, outputs })
    }

    /// Prolonging also probes every entry of a new basis.
    fn apply(&mut self, operation: Operation) -> Result<()> {
        match operation {
            Operation::Restrict => self.transfer.restrict_batch(&self.inputs, &mut self.outputs),
            _ => self.transfer.prolong_batch(&self.inputs, &mut self.outputs),
        }
    }

    fn outputs(&self) -> Result<Vec<Vec<Complex<T>>>> {
        self.outputs.iter().map(|field| field.export(Lexicographic)).collect()
    }
}

struct Transferring<T> {
    case: Case<T>,
    vectors: Vec<SpinorField<T>>,
    level: Level<T>,
    expected: Vec<Vec<Complex<T>>>,
}

impl<T: Real> Trial for Transferring<T> {
    fn run(&mut self) -> Result<()> {
        match self.case.operation {
            Operation::Ortho => self.level.transfer.rebuild(&self.vectors),
            operation => self.level.apply(operation),
        }
    }

    fn check(&mut self) -> Result<()> {
        let Self { case, vectors, level, expected } = self;
        level.transfer.basis.slabs.iter_mut().try_for_each(|slab| slab.numbers.clear())?;
        level.outputs.iter_mut().try_for_each(|field| field.numbers.clear())?;
        level.transfer.rebuild(vectors)?;
        level.apply(case.operation)?;

        // Random blocks are ill-conditioned only as they come close to square.
        let filling = case.blocking.vectors() as f64 / case.blocking.rows() as f64;
        let condition =
            if case.is_ill { CONDITION_NUMBER } else { 1.0 } / (1.0001 - filling.sqrt());
        for (found, expected) in level.outputs()?.iter().zip(expected) {
            compare("the host's result", found, expected, 100.0 * condition * T::epsilon().as_())?;
        }
        if case.operation != Operation::Ortho {
            return Ok(());
        }
        let found = level.transfer.restrict(&level.outputs[0])?.export(Lexicographic)?;
        let expected = level.inputs[0].export(Lexicographic)?;
        compare("what was prolonged", &found, &expected, 80.0 * T::epsilon().as_())
    }
}

/// `tolerance` is relative to the largest number.
fn compare<T: Real>(
    what: &str,
    found: &[Complex<T>],
    expected: &[Complex<T>],
    tolerance: f64,
) -> Result<()> {
    let square = |number: Complex<T>| -> f64 { number.norm_sqr().as_() };
    let largest =
        threads::run(|| expected.par_iter().map(|&number| square(number)).reduce(|| 0.0, f64::max));
    let is_close =
        |index: usize| square(found[index] - expected[index]) <= tolerance.powi(2) * largest;
    match threads::run(|| (0..expected.len()).into_par_iter().find_first(|&index| !is_close(index)))
    {
        None => Ok(()),
        Some(index) => Err(Error::WrongResult(format!(
            "number {index} is {:?}, but {:?} in {what}",
            found[index], expected[index]
        ))),
    }
}
