use std::sync::Arc;

use num_complex::Complex;

use super::{BLOCKS, TAGS, batch_tags, class, defines, rows};
use crate::lattice::field::define_list;
use crate::lattice::field::kernels::{FIELD, PARTS, SITES};
use crate::lattice::transfer::Blocking;
use crate::lattice::transfer::basis::{Basis, Slab};
use crate::lattice::{Real, SpinorField};
use crate::parts::even_part;
use crate::registry::headers::{COMPLEX, PREFETCH};
use crate::registry::{Constraint, Defines, Grid, Kernel, Parameter, Target, Values, embed};
use crate::runtime::{Arguments, Program};
use crate::{Buffer, Result, arguments};

/// The fields of one launch.
pub const LARGEST_BATCH: usize = 32;
/// The rounding errors of a sum grow with its length, so longer ones are taken run by run.
const LONGEST_RUN: usize = 32;
/// The `f32` numbers that cover the banks of local memory.
const BANK_NUMBERS: usize = 16;
/// More would not fit a GPU's registers, and would overflow the stack of a CPU's runtime.
const MOST_SUMS: u32 = 1 << 15;

const PANEL: Parameter = Parameter::integer(
    "columns",
    "the most columns of the basis that a thread reads at a time",
    [1, 32],
    |_| 4,
    &[2, 3, 4, 6, 8, 12],
)
.host_only();

const fn fields(default: fn(&Target) -> u32, candidates: &'static [u32]) -> Parameter {
    let meaning = "the most fields of a batch that a thread takes";
    Parameter::integer("fields", meaning, [1, LARGEST_BATCH as u32], default, candidates)
        .host_only()
}

arguments! {
    /// `count` blocks of the basis, from number `first` on.
    pub struct Blocks<'a, T: Real> {
        basis: &'a Buffer<Complex<T>>,
        first: u32,
        count: u32,
    }
}

impl<'a, T: Real> From<&'a Slab<T>> for Blocks<'a, T> {
    fn from(Slab { blocks, numbers }: &'a Slab<T>) -> Self {
        Self { basis: numbers, first: blocks.start as u32, count: blocks.len() as u32 }
    }
}

arguments! {
    struct Restrict<'a, T: Real> {
        blocks: Blocks<'a, T>,
        fine: &'a [SpinorField<T>],
        coarse: &'a mut [SpinorField<T>],
    }
}

arguments! {
    struct Prolong<'a, T: Real> {
        blocks: Blocks<'a, T>,
        coarse: &'a [SpinorField<T>],
        fine: &'a mut [SpinorField<T>],
    }
}

/// Multiplies fine fields by the adjoint of the basis.
pub static RESTRICT: Kernel = Kernel::new(
    "transfer_restrict",
    &[
        COMPLEX,
        SITES,
        FIELD,
        PARTS,
        BLOCKS,
        embed!("lattice/transfer/products.cl"),
        embed!("common/copy.cl"),
        embed!("lattice/transfer/restrict_direct.cl"),
        embed!("lattice/transfer/restrict_staged.cl"),
        embed!("lattice/transfer/restrict.cl"),
    ],
)
.arguments(Restrict::<f32>::SIGNATURE)
.tags(TAGS)
.min_blocks(|_| 0, &[0, 2, 3, 4, 6])
.parameters(&[
    PANEL,
    fields(|_| 4, &[2, 3, 4, 6, 8]),
    Parameter::integer(
        "lane_rows",
        "the least rows of a block that a thread sums, as far as the block is long enough",
        [1, 1 << 16],
        |_| 12,
        &[3, 6, 12, 24, 48],
    )
    .host_only(),
    Parameter::integer(
        "stage_rows",
        "the most rows of a block and its fields in local memory at a time; 0 for none",
        [0, 1024],
        |_| 0,
        &[0, 32, 64],
    )
    .host_only(),
])
.constraints(&[
    Constraint {
        parameters: &["max_threads", "columns"],
        check: |values, target| target.holds_local(local_bytes::<f64>(values, 0) as u32),
    },
    Constraint {
        parameters: &["max_threads", "columns", "fields"],
        check: |values, _| holds_sums(values, "columns"),
    },
]);

/// A thread has a sum for each of its fields and each of `other`.
fn holds_sums(values: &Values, other: &str) -> Result<(), String> {
    match values.threads() * values.integer("fields") * values.integer(other) {
        sums if sums > MOST_SUMS => Err(format!("a group keeps {MOST_SUMS} sums, not {sums}")),
        _ => Ok(()),
    }
}

/// The local memory of a restriction with that many numbers in its stages.
fn local_bytes<T>(values: &Values, staged: usize) -> usize {
    let sums = (values.threads() * (values.integer("columns") | 1)) as usize;
    (sums + staged) * size_of::<Complex<T>>() + 2 * LARGEST_BATCH * size_of::<u64>()
}

/// Multiplies coarse fields by the basis.
pub static PROLONG: Kernel = Kernel::new(
    "transfer_prolong",
    &[COMPLEX, PREFETCH, SITES, FIELD, PARTS, BLOCKS, embed!("lattice/transfer/prolong.cl")],
)
.arguments(Prolong::<f32>::SIGNATURE)
.tags(TAGS)
.min_blocks(|_| 0, &[0, 2, 3, 4, 6])
.parameters(&[
    PANEL,
    fields(|_| LARGEST_BATCH as u32, &[4, 6, 8, 16, 32]),
    Parameter::integer(
        "own_rows",
        "the rows of a block that a thread takes",
        [1, 8],
        |_| 1,
        &[1, 2, 4],
    ),
    Parameter::integer(
        "columns_ahead",
        "how far ahead the basis is fetched into the cache; 0 for not at all",
        [0, 64],
        |_| 0,
        &[0, 2, 4, 8],
    ),
])
.constraints(&[Constraint {
    parameters: &["max_threads", "fields", "own_rows"],
    check: |values, _| holds_sums(values, "own_rows"),
}]);

/// The threads that a block takes, and how many of a group's have work.
#[derive(Clone, Copy, Debug)]
struct Spread {
    per_block: usize,
    per_group: usize,
}

impl Spread {
    fn grid<T>(self, slab: &Slab<T>) -> Grid {
        Grid::Groups((slab.blocks.len() * self.per_block).div_ceil(self.per_group))
    }
}

/// The equal parts of the columns, or of the fields, that threads take.
#[derive(Clone, Copy, Debug)]
struct Panels {
    width: usize,
    count: usize,
}

impl Panels {
    fn new(whole: usize, widest: usize) -> Self {
        let width = even_part(whole, widest);
        Self { width, count: whole.div_ceil(width) }
    }
}

/// How the work on a block is cut up.
#[derive(Clone, Copy, Debug)]
struct Split {
    rows: usize,
    columns: Panels,
    fields: Panels,
}

impl Split {
    fn new(blocking: &Blocking, rows: usize, batch: usize, values: &Values) -> Self {
        let [columns, fields] = ["columns", "fields"].map(|name| values.integer(name) as usize);
        // A group has a thread for each panel of fields at least.
        let fields = fields.max(batch.div_ceil(values.threads() as usize));
        Self {
            rows,
            columns: Panels::new(blocking.vectors(), columns),
            fields: Panels::new(batch, fields),
        }
    }

    fn tasks(self) -> usize {
        self.columns.count * self.fields.count
    }

    /// For `restrict_direct.cl`.
    fn direct(self, values: &Values, variant: Defines) -> (Defines, Spread) {
        let (threads, lane_rows) =
            (values.threads() as usize, values.integer("lane_rows") as usize);
        let lanes = threads.min(1 << (self.rows / lane_rows).max(1).ilog2());
        let spread =
            Spread { per_block: lanes * self.tasks(), per_group: threads - threads % lanes };
        (variant.with("LANES", lanes).with("STAGE_ROWS", 0), spread)
    }

    /// For `restrict_staged.cl`; `None` if that is not wanted, or a group cannot take a block.
    fn staged<T>(
        self,
        values: &Values,
        target: &Target,
        variant: Defines,
    ) -> Option<(Defines, Spread)> {
        let threads = values.threads() as usize;
        let most_rows = (values.integer("stage_rows") as usize).min(threads);
        let lanes = (threads / self.tasks()).min(most_rows);
        let turns = most_rows.checked_div(lanes)?.min(LONGEST_RUN);
        let (stage_rows, run_rows) = (turns * lanes, LONGEST_RUN / turns * turns * lanes);
        let pitch = stage_rows.next_multiple_of(BANK_NUMBERS);
        let room = |panels: Panels| panels.count * (panels.width * pitch + lanes);
        let length = room(self.columns) + room(self.fields);
        let fits = local_bytes::<T>(values, 2 * length) <= target.limits.local_bytes as usize;
        let variant = variant
            .with("LANES", lanes)
            .with("STAGE_ROWS", stage_rows)
            .with("STAGE_PITCH", pitch)
            .with("STAGE_LENGTH", length)
            .with("RUN_ROWS", run_rows);
        (fits && self.rows <= LONGEST_RUN * run_rows)
            .then_some((variant, Spread { per_block: 1, per_group: 1 }))
    }
}

pub fn restrict<T: Real>(
    basis: &Basis<T>,
    fine: &[SpinorField<T>],
    coarse: &mut [SpinorField<T>],
) -> Result<()> {
    for (fine, coarse) in fine.chunks(LARGEST_BATCH).zip(coarse.chunks_mut(LARGEST_BATCH)) {
        let plan = plan(&RESTRICT, basis, fine, coarse, |values, split, variant| {
            let variant = variant.with("LONGEST_RUN", LONGEST_RUN);
            split
                .staged::<T>(values, basis.context.target(), variant.clone())
                .filter(|_| !is_rounded(basis, fine))
                .unwrap_or_else(|| split.direct(values, variant))
        })?;
        for slab in slabs(basis, fine) {
            let (program, spread) = &*plan;
            // SAFETY: the fields have the blocking's shapes, and threads past the slab's blocks do nothing.
            unsafe {
                program.run(spread.grid(slab), Restrict { blocks: slab.into(), fine, coarse })
            }?;
        }
    }
    Ok(())
}

pub fn prolong<T: Real>(
    basis: &Basis<T>,
    coarse: &[SpinorField<T>],
    fine: &mut [SpinorField<T>],
) -> Result<()> {
    for (coarse, fine) in coarse.chunks(LARGEST_BATCH).zip(fine.chunks_mut(LARGEST_BATCH)) {
        let plan = plan(&PROLONG, basis, fine, coarse, |values, split, variant| {
            let per_block = split.rows.div_ceil(values.integer("own_rows") as usize);
            (
                variant,
                Spread { per_block, per_group: values.threads() as usize / split.fields.count },
            )
        })?;
        for slab in slabs(basis, fine) {
            let (program, spread) = &*plan;
            // SAFETY: the fields have the blocking's shapes, and threads past the slab's blocks do nothing.
            unsafe {
                program.run(spread.grid(slab), Prolong { blocks: slab.into(), coarse, fine })
            }?;
        }
    }
    Ok(())
}

/// Whether the product takes the rounded basis. Only that of a single field is bound by reading it.
fn is_rounded<T: Real>(basis: &Basis<T>, fine: &[SpinorField<T>]) -> bool {
    !basis.rounded.is_empty() && fine[0].shape().batch() == 1 && fine[0].shape().parity().is_some()
}

fn slabs<'a, T: Real>(basis: &'a Basis<T>, fine: &[SpinorField<T>]) -> &'a [Slab<T>] {
    if is_rounded(basis, fine) { &basis.rounded } else { &basis.slabs }
}

/// `choose` adds what is particular to the kernel.
fn plan<T: Real>(
    kernel: &'static Kernel,
    basis @ Basis { context, blocking, .. }: &Basis<T>,
    fine: &[SpinorField<T>],
    coarse: &[SpinorField<T>],
    choose: impl FnOnce(&Values, Split, Defines) -> (Defines, Spread),
) -> Result<Arc<(Program, Spread)>> {
    let batch = fine.len() * fine[0].shape().batch();
    assert!(batch <= LARGEST_BATCH && coarse[0].shape().batch() == fine[0].shape().batch());
    let is_rounded = is_rounded(basis, fine);
    context.cached((kernel.name, *blocking, T::BITS, batch, fine[0].shape(), is_rounded), || {
        let tags = if is_rounded { "single rounded" } else { batch_tags(batch) };
        let values = context.values(kernel, &class::<T>(blocking, tags))?;
        let split = Split::new(blocking, rows(blocking, &fine[0]), batch, &values);
        let variant = define_list("coarse", coarse, defines(blocking, fine, is_rounded))
            .with("BATCH", batch)
            .with("PANEL", split.columns.width)
            .with("BATCH_PANEL", split.fields.width);
        let (variant, spread) = choose(&values, split, variant);
        Ok((context.compile(&values, variant)?, spread))
    })
}
