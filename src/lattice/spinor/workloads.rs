//! Workloads of linear algebra, named `axpy/TYPE/LATTICE/BATCH` and `dot/TYPE/LATTICE/BATCH`.

use std::marker::PhantomData;

use num_complex::Complex64;

use super::kernels::UPDATE;
use super::{Shape, SiteOrder, SpinorField};
use crate::lattice::field::real::{Stored, convert};
use crate::lattice::{Fixed16, Precision};
use crate::workload::{Domain, Set, Trial, Workload};
use crate::{Context, Error, Result};

pub const DOMAIN: Domain = Domain {
    names: |set| {
        let names: &[&str] = match set {
            Set::Tiny => &["axpy/f16/2x2x2x2/2", "dot/f32/3x2x1x2/2"],
            Set::Default => &[],
            Set::Large => {
                &["axpy/f32/32x32x32x32/1", "dot/f64/32x32x32x32/1", "axpy/f16/32x32x32x32/12"]
            }
        };
        names.iter().map(|&name| name.into()).collect()
    },
    parse: |name| {
        Case::<f64>::parse(name)
            .or_else(|| Case::<f32>::parse(name))
            .or_else(|| Case::<Fixed16>::parse(name))
    },
    known_case: |program| {
        let bits = program.variant.get("REAL_BITS")?;
        (program.values.kernel().name == UPDATE.name).then(|| format!("dot/f{bits}/3x2x1x2/2"))
    },
};

const FACTOR: Complex64 = Complex64::new(0.0, 0.25);

struct Case<P> {
    name: String,
    is_dot: bool,
    shape: Shape,
    precision: PhantomData<P>,
}

impl<P: Precision> Case<P> {
    fn parse(name: &str) -> Option<Box<dyn Workload>> {
        let [operation @ ("axpy" | "dot"), real, lattice, batch] =
            Vec::from_iter(name.split('/'))[..]
        else {
            return None;
        };
        let shape =
            Shape::wilson(lattice.parse().ok()?).ok()?.with_batch(batch.parse().ok()?).ok()?;
        let case =
            Self { name: name.into(), is_dot: operation == "dot", shape, precision: PhantomData };
        (real == P::NAME).then(|| Box::new(case) as _)
    }
}

impl<P: Precision> Workload for Case<P> {
    fn name(&self) -> &str {
        &self.name
    }

    fn family(&self) -> String {
        format!("update {}", P::Real::NAME)
    }

    fn bytes(&self) -> u64 {
        (if self.is_dot { 2 } else { 3 }) * self.shape.numbers() as u64 * u64::from(P::BITS / 4)
    }

    fn prepare(&self, context: &Context) -> Result<Box<dyn Trial>> {
        let random = |seed| SpinorField::<P>::random(context, self.shape, seed);
        Ok(Box::new(Updating { is_dot: self.is_dot, x: random(1)?, y: random(2)? }))
    }
}

struct Updating<P> {
    is_dot: bool,
    x: SpinorField<P>,
    y: SpinorField<P>,
}

impl<P: Precision> Trial for Updating<P> {
    fn run(&mut self) -> Result<()> {
        if self.is_dot { self.x.dot(&self.y).map(|_| ()) } else { self.y.axpy(FACTOR, &self.x) }
    }

    fn check(&mut self) -> Result<()> {
        let (shape, context) = (self.x.shape(), &self.x.numbers.context);
        context.release_scratch();
        self.y = SpinorField::random(context, shape, 2)?;
        let (x, y) =
            (self.x.export(SiteOrder::Lexicographic)?, self.y.export(SiteOrder::Lexicographic)?);
        let pair = |index: usize| [x[index], y[index]].map(convert::<_, f64>);
        let len = shape.numbers() / shape.batch();
        let errors: Vec<_> = if self.is_dot {
            let right = |member| {
                (member * len..(member + 1) * len)
                    .map(pair)
                    .map(|[x, y]| x.conj() * y)
                    .sum::<Complex64>()
            };
            // The host's own sum rounds as often as it has terms.
            let sums = self.x.dot(&self.y)?.into_iter().enumerate();
            sums.map(|(member, sum)| (sum - right(member)).norm() / len as f64).collect()
        } else {
            self.run()?;
            let found = self.y.export(SiteOrder::Lexicographic)?.into_iter().enumerate();
            found
                .map(|(index, found)| {
                    (convert::<_, f64>(found) - pair(index)[1] - FACTOR * pair(index)[0]).l1_norm()
                })
                .collect()
        };
        let tolerance = match P::BITS {
            64 => 4.0 * f64::EPSILON,
            32 => 4.0 * f64::from(f32::EPSILON),
            _ => 2f64.powi(-13),
        };
        match errors.into_iter().find(|error| error.is_nan() || *error > tolerance) {
            Some(error) => Err(Error::WrongResult(format!("a result is off by {error:e}"))),
            None => Ok(()),
        }
    }
}
