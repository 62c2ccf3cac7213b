//! Running sums on a device, and lists of marked items.

use super::{Arg, Buffer, Context, Kept, Program};
use crate::Result;
use crate::registry::{Class, Constraint, Defines, Grid, Kernel, embed};

/// Those of a thread.
const ITEMS: usize = 16;

/// Sums an array of counts as it goes along.
pub static SCAN: Kernel = Kernel::new("scan", &[embed!("common/scan.cl")])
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

/// The program and the scratch memory of scans. Their sums must stay within 32 bits.
#[derive(Debug, Default)]
pub(crate) struct Scanner {
    program: Kept<Program>,
    totals: Option<Buffer<u32>>,
}

impl Scanner {
    /// Replaces each of the first `count` values by the sum of those before it.
    pub fn sum(&mut self, context: &Context, values: &mut Buffer<u32>, count: usize) -> Result<()> {
        // SAFETY: this step has no list.
        unsafe { self.run(context, values, count, Arg::NULL, Step::Sums) }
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
        unsafe { self.run(context, marks, count, Arg::output(list), Step::List) }?;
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
        list: Arg,
        last: Step,
    ) -> Result<()> {
        values.view(..count)?;
        let program = self.program.get(context, || {
            let steps = Defines::new().with("TOTALS", Step::Totals as u32);
            let steps = steps.with("SUMS", Step::Sums as u32).with("LIST", Step::List as u32);
            context.program(&SCAN, &Class::default(), steps)
        })?;
        let groups = program.groups(Grid::Items(count.div_ceil(ITEMS))).max(1);
        let totals = context.scratch(&mut self.totals, 1 + groups)?;
        for step in (groups > 1).then_some(Step::Totals).into_iter().chain([last]) {
            let [count, step] = [count as u32, step as u32];
            let (values, totals) = (Arg::output(values), Arg::output(totals));
            // SAFETY: the values are within their buffer, and there is a total for each group.
            unsafe {
                let args = [values, Arg::value(&count), totals, list, Arg::value(&step)];
                program.launch(Grid::Groups(groups), &args)
            }?;
        }
        Ok(())
    }
}
