//! Multigrid's set-up. Relaxation turns noise into rough null vectors, and the coarse level that
//! those give then improves them by inverse iteration, round by round.

use std::ops::Range;
use std::rc::Rc;

use super::cycle::{Batch, Cycle};
use super::level::{Coarser, Levels, Operator};
use crate::lattice::field::Field;
use crate::lattice::multigrid::kernels::{Weights, fill_with_noise};
use crate::lattice::multigrid::{CoarseOperator, Couplings, Finer};
use crate::lattice::{Blocking, Dirac, Parity, Partition, Real, SpinorField, Transfer};
use crate::parts::even_part;
use crate::{Context, Error, Result, team};

/// The sweeps that the noise gets, and the rounds of inverse iteration after those.
const FIRST_SWEEPS: usize = 24;
const ROUNDS: usize = 4;

/// The operators of all levels, in the inner precision.
pub struct Hierarchy {
    finest: Operator,
    pub coarser: Vec<Coarser>,
    /// Those of the links, and of the finest level's vectors.
    pub bits: u32,
}

/// Where the null vectors come from.
pub enum Source {
    /// A search, with that many vectors at a time.
    Search(Vec<Blocking>, usize),
    Earlier(Vec<Rc<Transfer<f32>>>),
}

impl Source {
    pub fn blockings(&self) -> Vec<Blocking> {
        match self {
            Self::Search(blockings, _) => blockings.clone(),
            Self::Earlier(transfers) => transfers.iter().map(|own| own.blocking()).collect(),
        }
    }
}

impl Hierarchy {
    /// It is collective. `goes_on` is asked between its steps, and all ranks must answer alike.
    pub fn new<T: Real>(
        dirac: &Dirac<T>,
        bits: u32,
        source: &Source,
        goes_on: &mut dyn FnMut() -> bool,
    ) -> Result<Self> {
        let terms = dirac.inverse.rounded::<T>(bits).and_then(|inverse| {
            let direct = inverse.with_term_of::<T>(&dirac.direct, bits)?;
            Ok(Operator::Quarks { direct, inverse })
        });
        let partition = dirac.stencil.partition;
        let mut own = Self { finest: team::agree(partition.team, terms)?, coarser: vec![], bits };
        own.coarsen(dirac.direct.context(), partition, source, goes_on).map(|()| own)
    }

    fn coarsen(
        &mut self,
        context: &Context,
        mut partition: Partition,
        source: &Source,
        goes_on: &mut dyn FnMut() -> bool,
    ) -> Result<()> {
        let mut couplings = None;
        for (depth, blocking) in source.blockings().into_iter().enumerate() {
            let operator = self.coarser.last().map_or(&self.finest, |own| &own.operator);
            let finer = match (operator, &couplings) {
                (Operator::Quarks { direct, .. }, _) => Finer::Quarks(direct),
                (_, couplings) => Finer::Coarse(couplings.as_ref().expect("the last level's")),
            };
            let vectors =
                SpinorField::allocate(context, blocking.fine().with_batch(blocking.vectors())?);
            let vectors = team::agree(partition.team, vectors)?;
            let mut coarsener = Coarsener { partition, operator, finer, bits: self.bits, vectors };
            let (coarser, own) = match source {
                Source::Search(_, members) => coarsener.search(blocking, *members, goes_on),
                Source::Earlier(transfers) => coarsener.project(transfers[depth].clone()),
            }?;
            self.coarser.push(coarser);
            (couplings, partition) = (Some(own), partition.coarsened(blocking.extents())?);
        }
        Ok(())
    }

    pub fn levels(&self) -> Levels<'_> {
        Levels { operator: &self.finest, coarser: &self.coarser }
    }

    pub fn blockings(&self) -> Vec<Blocking> {
        self.coarser.iter().map(|own| own.transfer.blocking()).collect()
    }
}

/// Makes the level below one.
struct Coarsener<'a> {
    partition: Partition<'a>,
    operator: &'a Operator,
    finer: Finer<'a>,
    bits: u32,
    /// The null vectors on all sites, and later the columns of the basis.
    vectors: SpinorField<f32>,
}

/// The null vectors on the even sites, and the fields in which some of them are improved.
struct Search<'a> {
    vectors: Field,
    /// What gives each the norm 1.
    scales: Vec<f64>,
    cycle: Cycle<'a>,
    source: Field,
    improved: Field,
}

impl<'a> Coarsener<'a> {
    /// The level that a transfer gives.
    fn project(&mut self, transfer: Rc<Transfer<f32>>) -> Result<(Coarser, Couplings)> {
        let couplings = Couplings::new(&self.partition, self.finer, &transfer, &mut self.vectors)?;
        let coarse = self.partition.coarsened(transfer.blocking().extents())?;
        let operator =
            Operator::Coarse(CoarseOperator::new(&coarse, &couplings, self.bits)?.into());
        Ok((Coarser { transfer, operator }, couplings))
    }

    fn search(
        &mut self,
        blocking: Blocking,
        most_members: usize,
        goes_on: &mut dyn FnMut() -> bool,
    ) -> Result<(Coarser, Couplings)> {
        let (team, count) = (self.partition.team, blocking.vectors());
        let members = even_part(count, most_members);
        let (mut search, transfer) = team::agree(team, self.allocate(blocking, members))?;
        let mut transfer = Rc::new(transfer);
        for round in 0..=ROUNDS {
            let coarser = (round > 0).then(|| self.project(transfer.clone()).map(|own| own.0));
            let coarser = coarser.transpose()?;
            let levels = Levels { operator: self.operator, coarser: coarser.as_slice() };
            for first in (0..count).step_by(members) {
                if !goes_on() {
                    return Err(Error::Cancelled);
                }
                let members = first..count.min(first + members);
                search.improve(levels, members, &mut self.vectors.numbers)?;
            }
            drop(coarser);
            team::agree(team, unshared(&mut transfer).rebuild_from(&self.vectors))?;
        }
        drop(search);
        if self.bits == 16 {
            team::agree(team, unshared(&mut transfer).round())?;
        }
        self.project(transfer)
    }

    fn allocate(&self, blocking: Blocking, members: usize) -> Result<(Search<'a>, Transfer<f32>)> {
        let batch = Batch {
            context: &self.vectors.numbers.context,
            partition: self.partition,
            shape: blocking.fine().with_batch(members)?,
            bits: if matches!(self.finer, Finer::Quarks(_)) { self.bits } else { 32 },
            blockings: &[blocking],
        };
        let mut search = Search {
            vectors: Batch { shape: self.vectors.shape(), ..batch }.allocate(Parity::Even)?,
            scales: vec![1.0; blocking.vectors()],
            cycle: Cycle::new(batch)?,
            source: batch.allocate(Parity::Even)?,
            improved: batch.allocate(Parity::Even)?,
        };
        fill_with_noise(&self.partition, &mut search.vectors)?;
        Ok((search, Transfer::allocate(batch.context, blocking)?))
    }
}

fn unshared(transfer: &mut Rc<Transfer<f32>>) -> &mut Transfer<f32> {
    Rc::get_mut(transfer).expect("no level has it")
}

impl Search<'_> {
    /// Improves some vectors, and completes them on all sites in `whole`.
    fn improve(&mut self, levels: Levels, members: Range<usize>, whole: &mut Field) -> Result<()> {
        let Self { vectors, scales, cycle, source, improved } = self;
        let scales = &mut scales[members.clone()];
        cycle.level.launcher.set_scalars(scales);
        cycle.level.launcher.copy_members(vectors, source, &members);
        if levels.coarser.is_empty() {
            for _ in 0..FIRST_SWEEPS {
                cycle.level.hop_onto_odd(levels.operator, source, &mut cycle.odd);
                cycle.hop_back(levels.operator, Weights::PRODUCT, None, source);
            }
            std::mem::swap(source, improved);
        } else {
            cycle.apply(levels, source, improved)?;
            cycle.adapt()?;
        }
        cycle.level.hop_onto_odd(levels.operator, improved, &mut cycle.odd);

        let launcher = &mut cycle.level.launcher;
        launcher.set_scalars(&vec![1.0; members.len()]);
        launcher.copy_members(improved, vectors, &members);
        for (scale, squared) in scales.iter_mut().zip(launcher.sums()?) {
            // A vector vanishes if the quark is so heavy that the sweeps need no help, and overflows
            // if they diverge. The coarse level then does without it.
            *scale = if (squared as f32).is_normal() { squared.sqrt().recip() } else { 0.0 };
        }
        launcher.set_scalars(scales);
        launcher.copy_members(&cycle.odd, whole, &members);
        launcher.copy_members(improved, whole, &members);
        launcher.sums().map(drop)
    }
}
