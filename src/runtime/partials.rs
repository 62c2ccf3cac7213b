//! Sums over many groups, in a fixed order.

use super::{Arg, Buffer, Context, Kept, Program};
use crate::Result;
use crate::registry::headers::REDUCE;
use crate::registry::{Class, Constraint, Defines, Grid, Kernel, embed};

/// The `Pair` of `cl/common/reduce.cl`.
type Pair = [u64; 2];

/// A pair for each thread fits local memory.
pub(crate) const PAIRS_FIT: Constraint = Constraint {
    parameters: &["max_threads"],
    check: |values, target| target.holds_local(values.threads() * size_of::<Pair>() as u32),
};

/// Adds up runs of groups' sums.
pub static TOTAL: Kernel = Kernel::new("total", &[REDUCE, embed!("common/total.cl")])
    .max_threads(|target| target.limits.threads.min(256), &[128, 256, 512])
    .min_blocks(|_| 0, &[])
    .constraints(&[PAIRS_FIT]);

/// A pair of sums for each group.
#[derive(Debug, Default)]
pub(crate) struct Partials {
    groups: usize,
    pairs: Option<Buffer<Pair>>,
    totals: Option<Buffer<Pair>>,
    program: Kept<Program>,
}

impl Partials {
    /// A buffer for the results of `groups` groups.
    pub fn reserve(&mut self, context: &Context, groups: usize) -> Result<&mut Buffer<Pair>> {
        self.groups = groups;
        context.scratch(&mut self.pairs, groups)
    }

    /// Downloads the results that were last reserved, and folds them.
    pub fn combine(
        &mut self,
        context: &Context,
        fold: fn([f64; 2], [f64; 2]) -> [f64; 2],
    ) -> Result<[f64; 2]> {
        let pairs = download(context, context.scratch(&mut self.pairs, self.groups)?, self.groups)?;
        // In runs, so that the error grows with the root of their number.
        let runs = pairs.chunks(256).map(|run| run.iter().copied().fold([0.0; 2], fold));
        Ok(runs.fold([0.0; 2], fold))
    }

    /// The sum of each run of `length` of those results, added on the device.
    pub fn total_runs(&mut self, context: &Context, length: usize) -> Result<Vec<[f64; 2]>> {
        let program = self
            .program
            .get(context, || context.program(&TOTAL, &Class::default(), Defines::new()))?;
        let (runs, length) = (self.groups / length, length as u32);
        let (pairs, totals) = (
            context.scratch(&mut self.pairs, self.groups)?,
            context.scratch(&mut self.totals, runs)?,
        );
        // SAFETY: the runs are within the pairs, and each has a total.
        unsafe {
            program.launch(
                Grid::Groups(runs),
                &[Arg::input(pairs), Arg::value(&length), Arg::output(totals)],
            )
        }?;
        download(context, totals, runs)
    }
}

fn download(context: &Context, pairs: &Buffer<Pair>, count: usize) -> Result<Vec<[f64; 2]>> {
    let value = |wide: u64| match context.target().capabilities.doubles {
        true => f64::from_bits(wide),
        false => bytemuck::cast::<_, [f32; 2]>(wide).map(f64::from).iter().sum(),
    };
    Ok(pairs.view(..count)?.to_vec()?.into_iter().map(|pair| pair.map(value)).collect())
}
