//! The memory of a solve, for as many members of its batch as fit.

use super::krylov::Algorithm;
use super::mixed::{Mixed, SolvesJobs};
use crate::lattice::{Dirac, Real, Shape};
use crate::{Error, Result, team};

/// One part in this many of the device's memory is left to its driver and to scratch.
const SPARE_MEMORY: u64 = 20;

/// An algorithm, and the bits of its vectors.
pub type Attempt = (Algorithm, u32);

pub struct Workspace<'a> {
    /// What it was made for, with the size of the caller's batch.
    pub purpose: (Attempt, usize),
    /// The members that it takes at a time.
    pub members: usize,
    pub mixed: Box<dyn SolvesJobs + 'a>,
}

impl<'a> Workspace<'a> {
    /// For the fewest parts of the batch that all ranks can hold, which are as equal as they can be.
    pub fn new<T: Real>(dirac: &Dirac<'a, T>, attempt: Attempt, shape: Shape) -> Result<Self> {
        let (team, context) = (dirac.stencil.partition.team, dirac.direct.context());
        let allocate = |members| -> Result<Box<dyn SolvesJobs + 'a>> {
            let shape = shape.with_batch(members)?;
            Ok(match attempt.1 {
                64 => Box::new(Mixed::<T, f64>::new(dirac, attempt, shape)?),
                _ => Box::new(Mixed::<T, f32>::new(dirac, attempt, shape)?),
            })
        };
        let (batch, mut members) = (shape.batch(), shape.batch());
        loop {
            let made = allocate(members);
            let is_tight = matches!(made, Err(Error::OutOfMemory(_)))
                || context.free_bytes() < context.target().limits.memory_bytes / SPARE_MEMORY;
            if !team::any(team, is_tight) || members == 1 {
                let mixed = team::agree(team, made)?;
                return Ok(Self { purpose: (attempt, batch), members, mixed });
            }
            members = batch.div_ceil(batch.div_ceil(members - 1));
        }
    }
}
