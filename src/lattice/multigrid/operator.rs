//! The Galerkin operator R M P = X − Y on a coarse level.

use super::kernels::{self, FinerTerms, Product, SiteHalo};
use crate::lattice::dirac::Terms;
use crate::lattice::field::Field;
use crate::lattice::{Partition, Shape, SpinorField, Transfer};
use crate::{Result, team};

/// The operator M that is being coarsened.
#[derive(Clone, Copy)]
pub enum Finer<'a> {
    /// With the site term itself, and not its inverse.
    Quarks(&'a Terms),
    Coarse(&'a Couplings),
}

/// The entries of a coarse operator, from which the next one is made.
pub struct Couplings {
    matrices: Field,
    shape: Shape,
}

impl Couplings {
    /// `partition` is the finer level's, and `vectors` a batch that is overwritten with the columns of
    /// the transfer. It is collective.
    pub fn new(
        partition: &Partition,
        finer: Finer,
        transfer: &Transfer<f32>,
        vectors: &mut SpinorField<f32>,
    ) -> Result<Self> {
        let terms = match finer {
            Finer::Quarks(terms) => FinerTerms {
                fields: [&terms.pairs]
                    .into_iter()
                    .chain(&terms.site_term)
                    .map(|own| &**own)
                    .collect(),
                has_quarks: true,
                kappa: terms.kappa,
                forward_sign: terms.time_signs()[1],
            },
            Finer::Coarse(own) => FinerTerms {
                fields: vec![&own.matrices],
                has_quarks: false,
                kappa: 1.0,
                forward_sign: 1,
            },
        };
        team::agree(partition.team, transfer.copy_vectors(vectors))?;
        let halo = SiteHalo::of_all_sites(partition, &vectors.numbers)?;
        let matrices = kernels::couplings(&terms, transfer.blocking(), (&vectors.numbers, &halo));
        let shape = transfer.blocking().coarse();
        Ok(Self { matrices: team::agree(partition.team, matrices)?, shape })
    }
}

/// X, its inverse, and the links X⁻¹ Y. Each multiplies a batch, on the sites of one parity.
pub struct CoarseOperator {
    term: Field,
    inverse: Field,
    links: Field,
}

impl CoarseOperator {
    /// Its links have that many bits. `partition` is its own level's. It is collective.
    pub fn new(partition: &Partition, couplings: &Couplings, bits: u32) -> Result<Self> {
        let Couplings { matrices, shape } = couplings;
        let couplings = (matrices, &SiteHalo::of_all_sites(partition, matrices)?);
        let own = kernels::site_terms(*shape, couplings).and_then(|[term, inverse]| {
            Ok(Self { links: kernels::links(*shape, couplings, &inverse, bits)?, term, inverse })
        });
        team::agree(partition.team, own)
    }

    pub fn times_term(&self, product: Product, halo: &SiteHalo) -> Result<()> {
        product.run(&self.term, halo)
    }

    pub fn times_inverse(&self, product: Product, halo: &SiteHalo) -> Result<()> {
        product.run(&self.inverse, halo)
    }

    /// Multiplies by the links. After an error `so_far`, it only keeps the neighbours from waiting.
    pub fn hop(
        &self,
        product: Product,
        (partition, halo): (&Partition, &mut SiteHalo),
        so_far: Result<()>,
    ) -> Result<()> {
        halo.exchange(partition, product.input, product.parity.opposite(), so_far)?;
        product.run(&self.links, halo)
    }
}
