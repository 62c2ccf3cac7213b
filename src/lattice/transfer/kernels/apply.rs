use std::collections::BTreeMap;

use num_complex::Complex;

use super::{BLOCKS, TAGS, batch_tags, class, defines, even_part};
use crate::Result;
use crate::lattice::spinor::kernels::LAYOUT;
use crate::lattice::transfer::basis::Basis;
use crate::lattice::{Real, SpinorField};
use crate::registry::headers::COMPLEX;
use crate::registry::{Constraint, Defines, Grid, Kernel, Parameter, Values, embed};
use crate::runtime::{Arg, Kept, Program};

/// The fields of one launch.
const LARGEST_BATCH: usize = 32;

const COLUMNS: Parameter = Parameter::integer(
    "columns",
    "the most columns of the basis that a thread reads at a time",
    [1, 32],
    |_| 4,
    &[2, 3, 4, 6, 8, 12],
)
.host_only();

/// Multiplies fine fields by the adjoint of the basis.
pub static RESTRICT: Kernel = Kernel::new(
    "transfer_restrict",
    &[COMPLEX, LAYOUT, BLOCKS, embed!("lattice/transfer/restrict.cl")],
)
.tags(TAGS)
.min_blocks(|_| 0, &[0, 2, 3, 4, 6])
.parameters(&[
    COLUMNS,
    Parameter::integer(
        "fields",
        "the most fields of a batch that a thread takes",
        [1, 32],
        |_| 4,
        &[2, 3, 4, 6, 8],
    )
    .host_only(),
    Parameter::integer(
        "lane_rows",
        "the least rows of a block that a thread sums, as far as the block is long enough",
        [1, 1 << 16],
        |_| 12,
        &[3, 6, 12, 24, 48],
    )
    .host_only(),
])
.constraints(&[Constraint {
    parameters: &["max_threads", "columns"],
    check: |values, target| {
        let sums = values.threads() * (values.integer("columns") | 1);
        let addresses = 2 * LARGEST_BATCH * size_of::<u64>();
        target.holds_local(sums * size_of::<Complex<f64>>() as u32 + addresses as u32)
    },
}]);

/// Multiplies coarse fields by the basis.
pub static PROLONG: Kernel = Kernel::new(
    "transfer_prolong",
    &[COMPLEX, LAYOUT, BLOCKS, embed!("lattice/transfer/prolong.cl")],
)
.tags(TAGS)
.min_blocks(|_| 0, &[0, 2, 3, 4, 6])
.parameters(&[COLUMNS]);

/// The threads that a block takes, and how many of a group's have work.
#[derive(Clone, Copy, Debug)]
struct Spread {
    per_block: usize,
    per_group: usize,
}

/// The programs that restrict and prolong, for each size of batch.
#[derive(Debug, Default)]
pub struct Applier(BTreeMap<(&'static str, usize), Kept<(Program, Spread)>>);

impl Applier {
    pub fn restrict<T: Real>(
        &mut self,
        basis: &Basis<T>,
        fine: &[SpinorField<T>],
        coarse: &mut [SpinorField<T>],
    ) -> Result<()> {
        let (rows, vectors) = (basis.blocking.rows(), basis.blocking.vectors());
        self.apply(basis, &RESTRICT, fine, coarse, |values, variant, batch| {
            let [columns, fields, lane_rows] =
                ["columns", "fields", "lane_rows"].map(|name| values.integer(name) as usize);
            let threads = values.threads() as usize;
            let lanes = threads.min(1 << (rows / lane_rows).max(1).ilog2());
            let spread = Spread {
                per_block: lanes * vectors.div_ceil(columns) * batch.div_ceil(fields),
                per_group: threads - threads % lanes,
            };
            (variant.with("LANES", lanes).with("BATCH_PANEL", even_part(batch, fields)), spread)
        })
    }

    pub fn prolong<T: Real>(
        &mut self,
        basis: &Basis<T>,
        coarse: &[SpinorField<T>],
        fine: &mut [SpinorField<T>],
    ) -> Result<()> {
        self.apply(basis, &PROLONG, coarse, fine, |values, variant, _| {
            (
                variant,
                Spread { per_block: basis.blocking.rows(), per_group: values.threads() as usize },
            )
        })
    }

    fn apply<T: Real>(
        &mut self,
        Basis { context, blocking, slabs }: &Basis<T>,
        kernel: &'static Kernel,
        inputs: &[SpinorField<T>],
        outputs: &mut [SpinorField<T>],
        plan: impl Fn(&Values, Defines, usize) -> (Defines, Spread),
    ) -> Result<()> {
        for (inputs, outputs) in inputs.chunks(LARGEST_BATCH).zip(outputs.chunks_mut(LARGEST_BATCH))
        {
            let batch = inputs.len();
            let (program, spread) =
                self.0.entry((kernel.name, batch)).or_default().get(context, || {
                    let values =
                        context.values(kernel, &class::<T>(blocking, batch_tags(batch)))?;
                    let panel = even_part(blocking.vectors(), values.integer("columns") as usize);
                    let variant =
                        defines::<T>(blocking, batch).with("BATCH", batch).with("PANEL", panel);
                    let (variant, spread) = plan(&values, variant, batch);
                    Ok((context.compile(&values, variant)?, spread))
                })?;
            for slab in slabs {
                let [first, count] = [slab.blocks.start, slab.blocks.len()].map(|n| n as u32);
                let mut args =
                    vec![Arg::input(&slab.numbers), Arg::value(&first), Arg::value(&count)];
                for (input, output) in inputs.iter().zip(&mut *outputs) {
                    args.extend([Arg::input(&input.numbers), Arg::output(&mut output.numbers)]);
                }
                let groups = (slab.blocks.len() * spread.per_block).div_ceil(spread.per_group);
                // SAFETY: the fields have the blocking's shapes, and threads past the slab's blocks
                // do nothing.
                unsafe { program.launch(Grid::Groups(groups), &args) }?;
            }
        }
        Ok(())
    }
}
