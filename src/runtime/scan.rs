//! Running sums on a device, and lists of marked items.

use super::{Arguments, Buffer, Context};
use crate::registry::{Class, Constraint, Defines, Grid, Kernel, embed};
use crate::{Result, arguments};

/// The values that one thread sums.
const ITEMS: usize = 16;

arguments! {
    struct Scan<'a> {
        values: &'a mut Buffer<u32>,
        count: u32,
        totals: &'a mut Buffer<u32>,
        list: &'a mut Buffer<u32>,
        step: u32,
    }
}

/// Sums an array of counts as it goes along.
pub static SCAN: Kernel = Kernel::new("scan", &[embed!("common/scan.cl")])
    .arguments(Scan::SIGNATURE)
    .max_threads(|target| target.limits.threads.min(256), &[128, 256, 512, 1024])
    .min_blocks(|_| 0, &[])
    .constraints(&[Constraint {
        parameters: &["max_threads"],
        check: |values, target| target.holds_local(values.threads() * size_of::<[u32; 4]>() as u32),
    }]);

#[derive(Clone, Copy)]
enum Step {
    Totals,
    Sums,
    List,
}

/// The scratch memory of scans. Their sums must stay within 32 bits.
#[derive(Debug, Default)]
pub(crate) struct Scanner {
    totals: Option<Buffer<u32>>,
}

impl Scanner {
    /// Replaces each of the first `count` values by the sum of those before it.
    pub fn sum(&mut self, context: &Context, values: &mut Buffer<u32>, count: usize) -> Result<()> {
        // SAFETY: this step has no list.
        unsafe { self.run(context, values, count, &mut context.empty(), Step::Sums) }
    }

    /// Lists the indices of the ones among the first `count` marks, and waits for their number.
    ///
    /// # Safety
    /// The marks must be ones and zeros, and `list` long enough for the ones.
    pub unsafe fn list(
        &mut self,
        context: &Context,
        marks: &mut Buffer<u32>,
        count: usize,
        list: &mut Buffer<u32>,
    ) -> Result<usize> {
        // SAFETY: the caller vouches for the list.
        unsafe { self.run(context, marks, count, list, Step::List) }?;
        self.total()
    }

    /// Waits for the sum of all values of the last scan.
    pub fn total(&self) -> Result<usize> {
        let mut total = [0];
        self.totals.iter().try_for_each(|totals| totals.view(..1)?.read(&mut total))?;
        Ok(total[0] as usize)
    }

    /// # Safety
    /// As [`Self::list`], for that step.
    unsafe fn run(
        &mut self,
        context: &Context,
        values: &mut Buffer<u32>,
        count: usize,
        list: &mut Buffer<u32>,
        last: Step,
    ) -> Result<()> {
        values.view(..count)?;
        let program = context.cached(SCAN.name, || {
            let steps = Defines::new().with("TOTALS", Step::Totals as u32);
            let steps = steps.with("SUMS", Step::Sums as u32).with("LIST", Step::List as u32);
            context.program(&SCAN, &Class::default(), steps)
        })?;
        let groups = program.groups(Grid::Items(count.div_ceil(ITEMS))).max(1);
        let totals = context.scratch(&mut self.totals, 1 + groups)?;
        for step in (groups > 1).then_some(Step::Totals).into_iter().chain([last]) {
            let scan = Scan { values, count: count as u32, totals, list, step: step as u32 };
            // SAFETY: the values are within their buffer, and there is a total for each group.
            unsafe { program.run(Grid::Groups(groups), scan) }?;
        }
        Ok(())
    }
}
