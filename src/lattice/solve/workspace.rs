//! The memory of a solve, for as many members of its batch as fit.

use std::rc::Rc;

use super::cycle::{Batch, Gcr};
use super::hierarchy::Hierarchy;
use super::krylov::{Algorithm, Iterates, Krylov, Multigrid};
use super::mixed::Mixed;
use crate::lattice::transfer::kernels::LARGEST_BATCH;
use crate::lattice::{Dirac, Real, Shape};
use crate::parts::even_part;
use crate::{Error, Result, team};

/// One part in this many of the device's memory is left to its driver and to scratch.
pub const SPARE_MEMORY: u64 = 20;

/// An algorithm, and the bits of its vectors.
pub type Attempt = (Algorithm, u32);

pub struct Workspace<'a, T> {
    /// What it was made for, with the size of the caller's batch.
    pub purpose: (Attempt, usize),
    /// The members that it takes at a time.
    pub members: usize,
    pub mixed: Mixed<'a, T>,
}

impl<'a, T: Real> Workspace<'a, T> {
    /// For the fewest parts of the batch that all ranks can hold, which are as equal as they can be.
    /// Multigrid needs the `hierarchy`.
    pub fn new(
        dirac: &Dirac<'a, T>,
        (attempt, hierarchy): (Attempt, Option<&Rc<Hierarchy>>),
        shape: Shape,
    ) -> Result<Self> {
        let (partition, context) = (dirac.stencil.partition, dirac.direct.context());
        let ((algorithm, bits), team) = (attempt, partition.team);
        let hierarchy = hierarchy.filter(|_| algorithm == Algorithm::Multigrid);
        let allocate = |members| {
            let shape = shape.with_batch(members)?;
            let terms = || dirac.inverse.rounded::<T>(bits).map(|terms| (terms, bits));
            let krylov: Box<dyn Iterates> = match hierarchy {
                Some(hierarchy) => {
                    let (blockings, bits) = (&hierarchy.blockings(), hierarchy.bits);
                    let gcr = Gcr::new(Batch { context, partition, shape, bits, blockings })?;
                    Box::new(Multigrid { gcr, hierarchy: hierarchy.clone() })
                }
                None if bits == 64 => {
                    Box::new(Krylov::<f64>::new(algorithm, partition, terms()?, shape)?)
                }
                None => Box::new(Krylov::<f32>::new(algorithm, partition, terms()?, shape)?),
            };
            Mixed::new(dirac, krylov, shape)
        };
        let batch = shape.batch();
        let mut members = if hierarchy.is_some() { even_part(batch, LARGEST_BATCH) } else { batch };
        loop {
            let made = allocate(members);
            let is_tight = matches!(made, Err(Error::OutOfMemory(_)))
                || context.free_bytes() < context.target().limits.memory_bytes / SPARE_MEMORY;
            if !team::any(team, is_tight) || members == 1 {
                let mixed = team::agree(team, made)?;
                return Ok(Self { purpose: (attempt, batch), members, mixed });
            }
            members = even_part(batch, members - 1);
        }
    }
}
