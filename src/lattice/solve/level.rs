//! The operator on one level of multigrid, in the form 1 − Ĥ whose site term is divided out. Its
//! even-odd form is D = 1 − Ĥ Ĥ.

use std::rc::Rc;

use super::launcher::Launcher;
use crate::lattice::dirac::Terms;
use crate::lattice::dirac::kernels::SPINS;
use crate::lattice::field::Field;
use crate::lattice::multigrid::CoarseOperator;
use crate::lattice::multigrid::kernels::{Product, SiteHalo, Weights};
use crate::lattice::spinor::kernels::copy;
use crate::lattice::spinor::statement::Statement;
use crate::lattice::{Parity, Partition, Shape, Transfer};
use crate::{Context, Result};

const HOP: Statement = Statement::new("out[0] = scaled(kappa, term(hop))");
const HOP_AND_ADD: Statement = Statement::new("out[0] = plus(in[0], kappa, term(hop))");
const SITE_TERM: Statement = Statement::new("out[0] = term(in[0])");
const COARSE: &str = "a coarse level has a halo";

pub enum Operator {
    Quarks { direct: Terms, inverse: Terms },
    Coarse(Box<CoarseOperator>),
}

/// A coarse level, and the way to it from the one above.
pub struct Coarser {
    pub transfer: Rc<Transfer<f32>>,
    pub operator: Operator,
}

/// A level, and those below it.
#[derive(Clone, Copy)]
pub struct Levels<'a> {
    pub operator: &'a Operator,
    pub coarser: &'a [Coarser],
}

impl Levels<'_> {
    /// The transfer to the next level, and the levels from there on.
    pub fn below(&self) -> Option<(&Transfer<f32>, Levels<'_>)> {
        let (Coarser { transfer, operator }, coarser) = self.coarser.split_first()?;
        Some((transfer, Levels { operator, coarser }))
    }
}

/// Queues a level's operator for one batch.
pub struct Level<'a> {
    pub launcher: Launcher<'a, f32>,
    /// That of a coarse operator. The launcher has the finest level's.
    halo: Option<SiteHalo>,
}

impl<'a> Level<'a> {
    pub fn new(context: &Context, partition: Partition<'a>, shape: Shape) -> Result<Self> {
        let halo = (shape.spins() != SPINS).then(|| SiteHalo::for_hops(context, &partition, shape));
        Ok(Self {
            launcher: Launcher::new(context, partition, shape.batch())?,
            halo: halo.transpose()?,
        })
    }

    /// A product with Ĥ.
    pub fn hop(&mut self, operator: &Operator, product: Product) {
        let Self { launcher, halo } = self;
        match operator {
            Operator::Quarks { inverse, .. } => {
                let Product { input, addend, output, weights, .. } = product;
                let statement = if addend.is_some() { HOP_AND_ADD } else { HOP };
                assert!(weights.output == 0.0, "only coarse levels add to their output");
                let terms = &inverse.scaled(weights.product);
                launcher.hop((terms, statement), input, [output], addend.as_slice());
            }
            Operator::Coarse(coarse) => {
                let (partition, halo) = (launcher.partition(), halo.as_mut().expect(COARSE));
                launcher.even_after_error(|so_far| coarse.hop(product, (&partition, halo), so_far));
            }
        }
    }

    /// Replaces `odd` by Ĥ `even`.
    pub fn hop_onto_odd(&mut self, operator: &Operator, even: &Field, odd: &mut Field) {
        let (parity, weights) = (Parity::Odd, Weights::PRODUCT);
        self.hop(operator, Product { input: even, addend: None, output: odd, parity, weights });
    }

    /// Replaces `output` by the site term times `input`, on the even sites. `odd` is not read.
    pub fn times_term(
        &mut self,
        operator: &Operator,
        [input, odd]: [&Field; 2],
        output: &mut Field,
    ) {
        let Self { launcher, halo } = self;
        match operator {
            Operator::Quarks { direct, .. } => {
                launcher.hop((direct, SITE_TERM), odd, [output], &[input]);
            }
            Operator::Coarse(coarse) => {
                let (parity, weights) = (Parity::Even, Weights::PRODUCT);
                let product = Product { input, addend: None, output, parity, weights };
                launcher.then(|| coarse.times_term(product, halo.as_ref().expect(COARSE)));
            }
        }
    }

    /// Replaces `output` by the inverse of a coarse site term times `input`, on all sites.
    pub fn divide_by_term(&mut self, operator: &Operator, input: &Field, output: &mut Field) {
        let Operator::Coarse(coarse) = operator else { unreachable!("the finest level is above") };
        for parity in Parity::BOTH {
            let product =
                Product { input, addend: None, output, parity, weights: Weights::PRODUCT };
            self.launcher.then(|| coarse.times_inverse(product, self.halo.as_ref().expect(COARSE)));
        }
    }

    /// Copies the sites that both fields have.
    pub fn copy(&mut self, from: &Field, to: &mut Field) {
        self.launcher.then(|| copy::<f32>(from, to));
    }
}
