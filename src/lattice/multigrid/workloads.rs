//! Workloads named `galerkin/LATTICE/BLOCK/VECTORS[/GRID]`, which builds a coarse operator, and
//! `coarse/LATTICE/BLOCK/VECTORS/BATCH[/GRID]`, which applies its hops ten times.

use num_complex::Complex;

use super::kernels::{Product, SiteHalo, Weights, fill_with_noise};
use super::{CoarseOperator, Coarsening, Couplings, Finer};
use crate::lattice::field::geometry::DIRECTIONS;
use crate::lattice::field::mirrors::Mirrors;
use crate::lattice::{
    Blocking, Boundary, Dirac, GaugeField, Lattice, Parity, Partition, Quark, SiteOrder,
    SpinorField, Storage, Transfer,
};
use crate::workload::{Domain, Set, Trial, Workload};
use crate::{Context, Error, Result};

pub const DOMAIN: Domain = Domain {
    names,
    parse: |name| Some(Box::new(Case::parse(name)?)),
    // The operator itself judges what a solver finds with these kernels.
    known_case: |_| None,
};

const APPLICATIONS: u64 = 10;
const LINK_BITS: u32 = 16;
const SEED: u64 = 1;
const KAPPA: f64 = 0.1345;
const CSW: f64 = 1.769;
/// The results have a size of about 1, and the links and the rounded basis 16 bits.
const TOLERANCE: f32 = 5e-4;

fn names(set: Set) -> Vec<String> {
    let names: &[&str] = match set {
        Set::Tiny => &["coarse/4x2x2x4/2x1x1x2/2/2/1x1x1x2"],
        Set::Default => &[],
        Set::Large => &[
            "galerkin/32x32x32x32/4x4x4x4/24",
            "coarse/32x32x32x32/4x4x4x4/24/1",
            "coarse/32x32x32x32/4x4x4x4/24/12",
        ],
    };
    names.iter().map(|&name| name.into()).collect()
}

struct Case {
    name: String,
    blocking: Blocking,
    /// That of the hops, unless it builds the operator.
    batch: Option<usize>,
    grid: [usize; DIRECTIONS],
}

impl Case {
    fn parse(name: &str) -> Option<Self> {
        let [operation, lattice, block, rest] = Vec::from_iter(name.splitn(4, '/'))[..] else {
            return None;
        };
        let extents = |text: &str| text.parse().ok().map(|own: Lattice| own.extents());
        let (vectors, batch, grid) = match operation {
            "galerkin" => Mirrors::split_grid(rest).map(|(vectors, grid)| (vectors, None, grid))?,
            "coarse" => {
                let (vectors, rest) = rest.split_once('/')?;
                let (batch, grid) = Mirrors::split_grid(rest)?;
                (vectors, Some(batch.parse().ok()?), grid)
            }
            _ => return None,
        };
        let level = Coarsening { block: extents(block)?, vectors: vectors.parse().ok()? };
        let blocking = Coarsening::blockings(&[level], lattice.parse().ok()?).ok()?[0];
        Some(Self { name: name.into(), blocking, batch, grid })
    }

    /// Those of the links onto one parity.
    fn link_entries(&self) -> u64 {
        let coarse = self.blocking.coarse();
        (DIRECTIONS * coarse.numbers() * coarse.site_numbers()) as u64
    }
}

impl Workload for Case {
    fn name(&self) -> &str {
        &self.name
    }

    fn is_tunable(&self) -> bool {
        self.grid == [1; DIRECTIONS]
    }

    /// The links; or the basis, as it is read.
    fn bytes(&self) -> u64 {
        let basis = self.blocking.vectors() * self.blocking.fine().numbers();
        match self.batch {
            Some(_) => APPLICATIONS * self.link_entries() * u64::from(LINK_BITS / 4),
            None => (basis * size_of::<Complex<f32>>()) as u64,
        }
    }

    fn flops(&self) -> u64 {
        self.batch.map_or(0, |batch| APPLICATIONS * 8 * self.link_entries() * batch as u64)
    }

    fn prepare(&self, context: &Context) -> Result<Box<dyn Trial>> {
        let partition =
            Mirrors::partition(self.blocking.fine().lattice(), self.grid)?.with_border(1);
        let mut links =
            GaugeField::<f32>::random(context, partition.lattice()?, Storage::TwoRows, SEED)?;
        partition.fill_borders(&mut links)?;
        // Only one rank would have an antiperiodic sign.
        let quark =
            Quark { kappa: KAPPA, csw: CSW, time: Boundary::Periodic, ..Default::default() };
        let dirac = partition.dirac(&links, quark)?;
        Ok(Box::new(Projection::new(dirac, &[self.blocking], self.batch)?))
    }
}

/// An operator, and the coarsest one that random vectors on each level give.
struct Projection<'a> {
    dirac: Dirac<'a, f32>,
    /// Each with a batch for its columns.
    transfers: Vec<(Transfer<f32>, SpinorField<f32>)>,
    coarsest: Option<(Partition<'a>, CoarseOperator, SiteHalo)>,
    input: SpinorField<f32>,
    output: SpinorField<f32>,
    /// Whether a run builds the coarse operator, or applies it.
    is_built_anew: bool,
}

impl<'a> Projection<'a> {
    fn new(dirac: Dirac<'a, f32>, blockings: &[Blocking], batch: Option<usize>) -> Result<Self> {
        let context = dirac.direct.context();
        let transfer = |&blocking: &Blocking| {
            let shape = blocking.fine().with_batch(blocking.vectors())?;
            let mut vectors = SpinorField::random(context, shape, SEED)?;
            let mut even = SpinorField::<f32>::zeros(context, shape.with_parity(Parity::Even)?)?;
            fill_with_noise(&Partition::alone(shape.lattice())?, &mut even.numbers)?;
            vectors.copy_from(&even)?;
            let mut transfer = Transfer::allocate(context, blocking)?;
            transfer.rebuild_from(&vectors)?;
            transfer.round().map(|()| (transfer, vectors))
        };
        let shape = blockings[blockings.len() - 1].coarse().with_batch(batch.unwrap_or(1))?;
        Ok(Self {
            transfers: blockings.iter().map(transfer).collect::<Result<_>>()?,
            coarsest: None,
            input: SpinorField::random(context, shape, SEED)?,
            output: SpinorField::zeros(context, shape)?,
            is_built_anew: batch.is_none(),
            dirac,
        })
    }

    fn build(&mut self) -> Result<()> {
        let (mut partition, mut couplings) = (self.dirac.stencil.partition, None);
        for (transfer, vectors) in &mut self.transfers {
            let finer = couplings.as_ref().map_or(Finer::Quarks(&self.dirac.direct), Finer::Coarse);
            couplings = Some(Couplings::new(&partition, finer, transfer, vectors)?);
            partition = partition.coarsened(transfer.blocking().extents())?;
        }
        let operator = CoarseOperator::new(&partition, &couplings.expect("a level"), LINK_BITS)?;
        let halo = SiteHalo::for_hops(self.dirac.direct.context(), &partition, self.input.shape())?;
        self.coarsest = Some((partition, operator, halo));
        Ok(())
    }

    /// Makes the output (1 − X⁻¹ Y) times the input, on the sites of that parity.
    fn hop(&mut self, parity: Parity) -> Result<()> {
        let (partition, operator, halo) = self.coarsest.as_mut().expect("an operator");
        let (input, output) = (&self.input.numbers, &mut self.output.numbers);
        let weights = Weights { product: -1.0, output: 0.0 };
        let product = Product { input, addend: Some(input), output, parity, weights };
        operator.hop(product, (partition, halo), Ok(()))
    }

    /// R M P times each member of the input.
    fn expected(&mut self) -> Result<Vec<Complex<f32>>> {
        let (shape, order) = (self.input.shape().with_batch(1)?, SiteOrder::Lexicographic);
        let (context, mut all) = (self.dirac.direct.context().clone(), vec![]);
        for member in self.input.export(order)?.chunks(shape.numbers()) {
            let coarse = SpinorField::from_host(&context, shape, member, order)?;
            let transfers = || self.transfers.iter().map(|own| &own.0);
            let fine = transfers().try_rfold(coarse, |field, own| own.prolong(&field))?;
            let mut product = fine.try_clone()?;
            self.dirac.apply(&fine, &mut product)?;
            all.extend(
                transfers().try_fold(product, |field, own| own.restrict(&field))?.export(order)?,
            );
        }
        Ok(all)
    }
}

/// Compares the transfer of even fields by the rounded basis with that of whole ones.
fn check_even_sites(transfer: &Transfer<f32>, context: &Context) -> Result<()> {
    let (blocking, order) = (transfer.blocking(), SiteOrder::Lexicographic);
    let mut coarse = SpinorField::random(context, blocking.coarse(), SEED)?;
    let mut even = SpinorField::zeros(context, blocking.fine().with_parity(Parity::Even)?)?;
    transfer.prolong_even(&coarse, &mut even)?;
    let mut whole = transfer.prolong(&coarse)?;
    let expected = whole.export(SiteOrder::EvenOdd)?;
    compare(&even.export(order)?, &expected)?;

    whole.numbers.clear()?;
    whole.copy_from(&even)?;
    transfer.restrict_even(&even, &mut coarse)?;
    compare(&coarse.export(order)?, &transfer.restrict(&whole)?.export(order)?)
}

fn compare(found: &[Complex<f32>], expected: &[Complex<f32>]) -> Result<()> {
    let errors = found.iter().zip(expected).map(|(a, b)| (a - b).norm());
    match errors.enumerate().find(|(_, error)| error.is_nan() || *error > TOLERANCE) {
        Some((k, error)) => Err(Error::WrongResult(format!("number {k} is off by {error:e}"))),
        None => Ok(()),
    }
}

impl Trial for Projection<'_> {
    fn run(&mut self) -> Result<()> {
        if self.is_built_anew || self.coarsest.is_none() {
            return self.build();
        }
        (0..APPLICATIONS).try_for_each(|_| self.hop(Parity::Even))
    }

    fn check(&mut self) -> Result<()> {
        self.build()?;
        let mut found = self.output.try_clone()?;
        for parity in Parity::BOTH {
            self.hop(parity)?;
            let (_, operator, halo) = self.coarsest.as_ref().expect("an operator");
            let (input, output) = (&self.output.numbers, &mut found.numbers);
            let product =
                Product { input, addend: None, output, parity, weights: Weights::PRODUCT };
            operator.times_term(product, halo)?;
        }
        compare(&found.export(SiteOrder::Lexicographic)?, &self.expected()?)?;
        let (coarsest, _) = self.transfers.last().expect("a level");
        check_even_sites(coarsest, self.dirac.direct.context())
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::lattice::Chain;

    #[test]
    fn coarse_operators_equal_r_m_p_on_a_thermalised_field() -> Result<()> {
        let (context, lattice) = (Context::auto()?, Lattice::new([6, 6, 6, 12])?);
        let cold = GaugeField::<f32>::unit(&context, lattice, Storage::TwoRows)?;
        let mut chain = Chain::new(&cold, 6.0, SEED)?;
        chain.update(10)?;
        let (links, quark) =
            (chain.links()?, Quark { kappa: KAPPA, csw: CSW, ..Default::default() });
        let levels =
            [([3; 4], 6), ([1, 1, 1, 2], 4)].map(|(block, vectors)| Coarsening { block, vectors });
        let blockings = Coarsening::blockings(&levels, lattice)?;
        for count in [1, 2] {
            Projection::new(Dirac::new(&links, quark)?, &blockings[..count], Some(2))?.check()?;
        }
        Ok(())
    }
}
