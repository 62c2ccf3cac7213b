use num_complex::Complex;

use super::{BLOCKS, TAGS, class, defines};
use crate::lattice::field::kernels::{FIELD, PARTS, SITES};
use crate::lattice::transfer::Blocking;
use crate::lattice::transfer::basis::{
    Basis, DROPPED, LEAST_REMAINDER, NOISE, UNFINISHED, UNUSABLE,
};
use crate::lattice::{Real, SpinorField};
use crate::parts::even_part;
use crate::registry::headers::{COMPLEX, PREFETCH};
use crate::registry::{Constraint, Grid, Kernel, Parameter, Target, Values, embed};
use crate::runtime::{Arguments, Program};
use crate::{Buffer, Context, Error, Result};

crate::arguments! {
    struct Orthogonalise<'a, T: Real> {
        /// `count` blocks, from number `first` on.
        basis: &'a mut Buffer<Complex<T>>,
        first: u32,
        count: u32,
        /// A Gram matrix for each group, unless it is in local memory.
        matrices: &'a mut Buffer<Complex<T>>,
        flaws: &'a mut Buffer<u8>,
        has_flaws: &'a mut Buffer<u32>,
        fine: &'a [SpinorField<T>],
    }
}

/// Orthonormalises the blocks of the null vectors.
pub static ORTHOGONALISE: Kernel = Kernel::new(
    "transfer_orthogonalise",
    &[
        COMPLEX,
        PREFETCH,
        SITES,
        FIELD,
        PARTS,
        BLOCKS,
        embed!("lattice/transfer/pass.cl"),
        embed!("lattice/transfer/gram.cl"),
        embed!("lattice/transfer/factor.cl"),
        embed!("lattice/transfer/solve.cl"),
        embed!("lattice/transfer/orthogonalise.cl"),
    ],
)
.arguments(Orthogonalise::<f32>::SIGNATURE)
.tags(TAGS)
.max_threads(Target::default_threads, &[64, 96, 128, 192, 256, 384, 512])
.min_blocks(|_| 2, &[1, 2, 3, 4, 5, 6, 8])
.parameters(&[
    Parameter::integer(
        "tile",
        "the side of a thread's piece of the Gram matrix",
        [1, 8],
        |_| 4,
        &[2, 3, 4],
    ),
    Parameter::integer(
        "stage_bytes",
        "the most local memory for rows on their way into the Gram matrix",
        [1, 1 << 20],
        |_| 16 << 10,
        &[8 << 10, 16 << 10, 28 << 10, 36 << 10, 56 << 10, 72 << 10],
    )
    .host_only(),
    Parameter::integer(
        "columns",
        "the most columns of a row that a thread keeps in registers",
        [2, 64],
        |_| 16,
        &[8, 12, 16, 24, 32],
    )
    .host_only(),
    Parameter::integer(
        "looks_ahead",
        "1 to fetch a block's next rows into the cache while it sums the present ones",
        [0, 1],
        |_| 0,
        &[0, 1],
    ),
])
.constraints(&[Constraint {
    parameters: &["max_threads", "tile"],
    check: |values, target| {
        let sums = values.threads() * values.integer("tile") * size_of::<Complex<f64>>() as u32;
        // As much again is left for the ledger.
        target.holds_local(2 * sums)
    },
}]);

/// The most terms in one of the sums that make up an entry of the Gram matrix. It bounds the error.
const LONGEST_SUM: usize = 40;
/// The samples of its rounding error that each column carries from pass to pass.
const PROBES: usize = 4;

/// How a group divides its local memory.
#[derive(Debug)]
struct Plan {
    panel: usize,
    matrix_pitch: usize,
    is_matrix_local: bool,
    slices: usize,
    stage_pitch: usize,
    stage_rows: usize,
    stage_length: usize,
    /// Whether the stage holds a whole block beside the threads' sums, so that it is read only once.
    keeps_rows: bool,
}

impl Plan {
    fn new<T: Real>(blocking: &Blocking, values: &Values, target: &Target) -> Result<Self> {
        /// Three counters, and what alignment may waste.
        const FIXED_BYTES: usize = 128;
        let [tile, stage_bytes, columns] =
            ["tile", "stage_bytes", "columns"].map(|name| values.integer(name) as usize);
        let (vectors, number_bytes) = (blocking.vectors(), size_of::<Complex<T>>());
        // Even, so that two numbers can be loaded together.
        let panel = even_part(vectors, columns).next_multiple_of(2);
        let matrix_pitch = vectors.next_multiple_of(panel);

        let ledger = FIXED_BYTES
            + vectors * (3 * size_of::<T>() + PROBES * number_bytes + size_of::<(u64, i32)>());
        let free = (target.limits.local_bytes as usize).saturating_sub(ledger) / number_bytes;
        let (stage_pitch, sums) =
            (vectors.next_multiple_of(tile) | 1, tile * values.threads() as usize);
        if free < stage_pitch.max(sums) {
            return Err(Error::Unsupported(format!(
                "{} bytes of local memory are too few for {vectors} vectors",
                target.limits.local_bytes
            )));
        }
        let matrix = vectors * matrix_pitch;
        let is_matrix_local = matrix + stage_pitch.max(sums).max(free / 4) <= free;
        let room = (free - usize::from(is_matrix_local) * matrix).min(stage_bytes / number_bytes);
        let (side, threads) = (vectors.div_ceil(tile), values.threads() as usize);
        let slices = (threads / (side * (side + 1) / 2)).clamp(1, LONGEST_SUM);
        let stage_rows =
            stage_rows(blocking.rows(), (room / stage_pitch).min(LONGEST_SUM * slices), threads);
        let staged = stage_rows * stage_pitch;
        let keeps_rows = stage_rows == blocking.rows() && staged + sums <= room;
        let stage_length = if keeps_rows { staged + sums } else { staged.max(sums) };
        Ok(Self {
            panel,
            matrix_pitch,
            is_matrix_local,
            slices,
            stage_pitch,
            stage_rows,
            stage_length,
            keeps_rows,
        })
    }
}

/// As many as fit, such that all threads have as much to load.
fn stage_rows(rows: usize, fitting: usize, threads: usize) -> usize {
    match fitting.max(1) {
        fitting if fitting >= rows => rows,
        fitting if fitting >= threads => fitting - fitting % threads,
        fitting => threads / threads.div_ceil(fitting).next_power_of_two().min(threads),
    }
}

/// The scratch memory of a transfer's orthogonalisation.
#[derive(Debug)]
pub struct Orthogonaliser<T> {
    matrices: Option<Buffer<Complex<T>>>,
    flaws: Option<Buffer<u8>>,
    /// Zero between calls.
    has_flaws: Option<Buffer<u32>>,
}

fn compile<T: Real>(
    context: &Context,
    blocking: &Blocking,
    vectors: &[SpinorField<T>],
) -> Result<(Program, Plan)> {
    let values = context.values(&ORTHOGONALISE, &class::<T>(blocking, ""))?;
    let plan = Plan::new::<T>(blocking, &values, context.target())?;
    let variant = defines(blocking, vectors, false)
        .with("PANEL", plan.panel)
        .with("MATRIX_PITCH", plan.matrix_pitch)
        .flag("MATRIX_IS_LOCAL", plan.is_matrix_local)
        .flag("KEEPS_ROWS", plan.keeps_rows)
        .with("STAGE_PITCH", plan.stage_pitch)
        .with("STAGE_ROWS", plan.stage_rows)
        .with("STAGE_LENGTH", plan.stage_length)
        .with("TOLERANCE", if T::BITS == 64 { "1e-13" } else { "1e-5f" })
        .with("LEAST_REMAINDER", LEAST_REMAINDER)
        .with("NOISE", NOISE)
        .with("PROBES", PROBES)
        .with("SLICES", plan.slices)
        .with("DROPPED", DROPPED)
        .with("UNUSABLE", UNUSABLE)
        .with("UNFINISHED", UNFINISHED);
    Ok((context.compile(&values, variant)?, plan))
}

impl<T: Real> Orthogonaliser<T> {
    pub fn new() -> Self {
        Self { matrices: None, flaws: None, has_flaws: None }
    }

    /// Returns each column's flaw in lexicographic order, or nothing if there is none.
    pub fn run(&mut self, basis: &mut Basis<T>, vectors: &[SpinorField<T>]) -> Result<Vec<u8>> {
        /// Scratch memory stays under this share of the basis.
        const SCRATCH_SHARE: usize = 12;
        let Basis { context, blocking, slabs, .. } = basis;
        let compiled = context
            .cached((*blocking, T::BITS, vectors.len()), || compile(context, blocking, vectors))?;
        let (program, plan) = &*compiled;
        let (most_groups, matrix) = match blocking.vectors() * plan.matrix_pitch {
            _ if plan.is_matrix_local => (blocking.blocks(), 0),
            matrix => {
                let affordable = slabs[0].numbers.len() / SCRATCH_SHARE / matrix;
                (affordable.clamp(1, program.groups(Grid::Automatic)), matrix)
            }
        };
        let matrices = context.scratch(&mut self.matrices, most_groups * matrix)?;
        let flaws = context.scratch(&mut self.flaws, blocking.coarse().numbers())?;
        let mut has_flaws = self.has_flaws.take().map_or_else(|| context.zeros(1), Ok)?;
        for slab in slabs {
            let [first, count] = [slab.blocks.start, slab.blocks.len()].map(|n| n as u32);
            let arguments = Orthogonalise {
                basis: &mut slab.numbers,
                first,
                count,
                matrices,
                flaws,
                has_flaws: &mut has_flaws,
                fine: vectors,
            };
            // SAFETY: the vectors have the blocking's number and shape, there is a flaw for each
            // column, and a matrix for each group unless it is local.
            unsafe { program.run(Grid::Groups(most_groups.min(count as usize)), arguments) }?;
        }
        if has_flaws.to_vec()? == [0] {
            self.has_flaws = Some(has_flaws);
            return Ok(vec![]);
        }
        flaws.to_vec()
    }
}
