//! What a solver's multigrid is made from, and whether the memory holds it.

use std::rc::Rc;

use super::cycle::FEW_DIRECTIONS;
use super::hierarchy::Source;
use super::recurrence::MOST_DIRECTIONS;
use super::workspace::SPARE_MEMORY;
use crate::lattice::{Blocking, Coarsening, Dirac, Lattice, Real, Shape, Transfer};
use crate::{Error, Result, team};

/// The null vectors that are improved together, as far as the memory allows.
const SEARCH_BATCHES: [usize; 3] = [12, 4, 2];
/// The null vectors of each level, likewise.
const VECTORS: [usize; 4] = [24, 20, 16, 12];

#[derive(Clone, Default)]
pub enum Recipe {
    #[default]
    Usual,
    Levels(Vec<Blocking>),
    /// Another solver's.
    Transfers(Vec<Rc<Transfer<f32>>>),
}

impl Recipe {
    /// The same for ranks that will do the same.
    pub fn described(&self) -> Vec<usize> {
        let numbers = |own: &Blocking| own.extents().into_iter().chain([own.vectors()]);
        match self {
            Self::Usual => vec![],
            Self::Levels(blockings) => blockings.iter().flat_map(numbers).collect(),
            Self::Transfers(transfers) => vec![transfers.len()],
        }
    }

    /// The longest side of the first level's block, on a rank's `lattice`.
    pub fn longest_side(&self, lattice: Lattice) -> Result<usize> {
        let block = match self {
            Self::Usual => Coarsening::usual(lattice, VECTORS[0])?[0].block,
            Self::Levels(blockings) => blockings[0].extents(),
            Self::Transfers(transfers) => transfers[0].blocking().extents(),
        };
        Ok(block.into_iter().fold(1, usize::max))
    }

    /// The best set-up that every rank has the memory for, with inner numbers of that many bits.
    pub fn plan<T: Real>(&self, dirac: &Dirac<T>, bits: u32) -> Result<Source> {
        let (context, team) = (dirac.direct.context(), dirac.stencil.partition.team);
        let searches = |blockings: Vec<Blocking>| {
            SEARCH_BATCHES.map(|members| Source::Search(blockings.clone(), members))
        };
        let sources = match self {
            Self::Transfers(transfers) => vec![Source::Earlier(transfers.clone())],
            Self::Levels(blockings) => searches(blockings.clone()).into(),
            Self::Usual => {
                let lattice = dirac.direct.lattice();
                let levels =
                    |vectors| Coarsening::blockings(&Coarsening::usual(lattice, vectors)?, lattice);
                let all: Result<Vec<_>> = VECTORS.into_iter().map(levels).collect();
                all?.into_iter().flat_map(searches).collect()
            }
        };
        let limits = context.target().limits;
        let free = context.free_bytes().saturating_sub(limits.memory_bytes / SPARE_MEMORY);
        let mut need = Need::default();
        for source in sources {
            need = Need::of(&source, [T::BITS, bits]);
            if !team::any(team, need.bytes > free || need.largest > limits.allocation_bytes) {
                return Ok(source);
            }
        }
        let [bytes, largest, free, allowed] =
            [need.bytes, need.largest, free, limits.allocation_bytes]
                .map(|bytes| bytes.div_ceil(1 << 20));
        Err(Error::OutOfMemory(format!(
            "multigrid needs {bytes} MiB on each rank, {largest} of them in one piece; here {free} \
             are free, in pieces of up to {allowed}"
        )))
    }
}

/// The memory for a set-up, and then for one source.
#[derive(Default)]
struct Need {
    bytes: u64,
    /// In one allocation.
    largest: u64,
}

impl Need {
    /// For the bits of the outer precision, and of the inner one.
    fn of(source: &Source, [outer, inner]: [u32; 2]) -> Self {
        /// The operator's eight links of two rows, and its two site terms, as quark fields.
        const OPERATOR_FIELDS: u64 = 10;
        /// The fields of one parity that GCR has for each member, on the finest level and, with those
        /// of a correction, on a coarse one.
        const GCR_HALVES: u64 = 4 + 2 * FEW_DIRECTIONS as u64;
        const COARSE_HALVES: u64 = 10 + 2 * MOST_DIRECTIONS as u64;
        let (blockings, members) = match source {
            Source::Search(blockings, members) => (blockings.clone(), Some(*members as u64)),
            Source::Earlier(_) => (source.blockings(), None),
        };
        // A 16-bit site also has its scale.
        let whole = |shape: Shape, bits: u32| {
            let site = shape.site_numbers() * bits as usize / 4 + usize::from(bits == 16) * 4;
            (shape.lattice().volume() * site) as u64
        };
        let quarks = blockings[0].fine();
        let mut kept = OPERATOR_FIELDS * whole(quarks, inner);
        let mut solve =
            2 * whole(quarks, outer) + whole(quarks, 32) + GCR_HALVES * whole(quarks, inner) / 2;
        let (mut set_up, mut largest) = (0, 0);
        for blocking in blockings {
            let (fine, coarse) = (blocking.fine(), blocking.coarse());
            let (vectors, bits) =
                (blocking.vectors() as u64, if fine == quarks { inner } else { 32 });
            let basis = vectors * whole(fine, 32);
            let matrix = |bits| coarse.site_numbers() as u64 * whole(coarse, bits);
            let (couplings, coarse_fields) =
                (5 * matrix(32), COARSE_HALVES * whole(coarse, 32) / 2);
            kept += members.map_or(0, |_| basis) + 8 * matrix(inner) + 2 * matrix(32);
            let search = members.map_or(0, |members| {
                ((vectors + 3 * members) * whole(fine, bits) + members * whole(fine, 32)) / 2
                    + members * coarse_fields
            });
            // The rounded basis takes the place of the search.
            let rounded = members.map_or(0, |_| basis / 4);
            set_up = set_up.max(basis + couplings + search.max(rounded));
            largest = largest.max(basis).max(8 * matrix(inner)).max(couplings);
            solve += rounded + coarse_fields;
        }
        Self { bytes: kept + set_up.max(solve), largest }
    }
}
