//! Sums and maxima over many groups. They end on the device, and have the same bits on every run.

use bytemuck::{Pod, Zeroable};

use super::{Argument, Arguments, Binder, Buffer, ClType, Context};
use crate::registry::headers::{REDUCE, WIDE};
use crate::registry::{Class, Constraint, Defines, Grid, Kernel, embed};
use crate::{Result, arguments};

/// The kernels' `Wide`: a double, or on a device without those a float and its rounding error.
#[repr(transparent)]
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
pub struct Wide(u64);

impl ClType for Wide {
    const NAME: &'static str = "Wide";
}

/// Real numbers on a device, where one kernel leaves them for the next. As a kernel's argument, they
/// are a `global const Wide *`, or a `global Wide *` if they are borrowed mutably.
#[derive(Debug)]
pub struct Scalars {
    values: Buffer<Wide>,
    len: usize,
}

impl Scalars {
    /// None yet.
    pub fn new(context: &Context) -> Self {
        Self { values: context.empty(), len: 0 }
    }

    /// Downloads what `work` leaves in scalars that the context keeps.
    pub(crate) fn measure(
        context: &Context,
        work: impl FnOnce(&mut Self) -> Result<()>,
    ) -> Result<Vec<f64>> {
        context.with_scratch(|results: &mut Option<Self>| {
            let results = results.get_or_insert_with(|| Self::new(context));
            work(results).and_then(|()| results.to_vec())
        })
    }

    /// Their number.
    pub fn len(&self) -> usize {
        self.len
    }

    /// Whether there are none.
    pub fn is_empty(&self) -> bool {
        self.len == 0
    }

    /// Replaces them, and their number.
    pub(crate) fn write(&mut self, values: &[f64]) -> Result<()> {
        let has_doubles = self.values.backend().device.target.capabilities.doubles;
        let wide = |&value: &f64| match has_doubles {
            true => Wide(value.to_bits()),
            false => bytemuck::cast([value as f32, (value - f64::from(value as f32)) as f32]),
        };
        self.values.reserve(values.len())?.write(0, &Vec::from_iter(values.iter().map(wide)))?;
        self.len = values.len();
        Ok(())
    }

    /// Waits for them, and downloads them.
    pub fn to_vec(&self) -> Result<Vec<f64>> {
        let value = |Wide(bits)| match self.values.backend().device.target.capabilities.doubles {
            true => f64::from_bits(bits),
            false => bytemuck::cast::<_, [f32; 2]>(bits).map(f64::from).iter().sum(),
        };
        Ok(self.values.view(..self.len)?.to_vec()?.into_iter().map(value).collect())
    }
}

impl Argument for &Scalars {
    fn declare(name: &str, variant: &Defines, list: &mut Vec<String>) {
        <&Buffer<Wide>>::declare(name, variant, list);
    }

    fn bind(&self, name: &str, binder: &mut Binder) -> Result<()> {
        (&self.values).bind(name, binder)
    }
}

impl Argument for &mut Scalars {
    fn declare(name: &str, variant: &Defines, list: &mut Vec<String>) {
        <&mut Buffer<Wide>>::declare(name, variant, list);
    }

    fn bind(&self, name: &str, binder: &mut Binder) -> Result<()> {
        (&self.values).bind(name, binder)
    }
}

/// The totals that each thread of a kernel contributes to: its sums, then its maxima.
///
/// The kernel lists [`WIDE`] and [`REDUCE`], whose comments describe its part. `examples/wilson_loops.rs`
/// has one.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Reduction {
    /// The number of sums.
    pub sums: usize,
    /// The number of maxima.
    pub maxima: usize,
}

/// A group's threads pass one total at a time through local memory.
pub const FITS: Constraint = Constraint {
    parameters: &["max_threads"],
    check: |values, target| target.holds_local(values.threads() * size_of::<Wide>() as u32),
};

arguments! {
    struct Total<'a> {
        partials: &'a Buffer<Wide>,
        groups: u32,
        /// The totals of a run, and the sums among them.
        count: u32,
        sums: u32,
        results: &'a mut Buffer<Wide>,
    }
}

/// Ends a reduction.
pub static TOTAL: Kernel = Kernel::new("total", &[WIDE, REDUCE, embed!("common/total.cl")])
    .arguments(Total::SIGNATURE)
    .max_threads(|target| target.default_threads(), &[128, 256, 512])
    .min_blocks(|_| 0, &[])
    .constraints(&[FITS]);

#[derive(Default)]
struct Partials(Option<Buffer<Wide>>);

impl Reduction {
    /// That many sums, and no maxima.
    pub const fn of_sums(sums: usize) -> Self {
        Self { sums, maxima: 0 }
    }

    /// Adds what [`REDUCE`] needs.
    pub fn define(self, variant: Defines) -> Defines {
        variant.with("SUMS", self.sums).with("MAXIMA", self.maxima)
    }

    /// Gives `launch` a buffer for the partial totals of `runs` runs of `groups` groups. Then it leaves
    /// the totals of each run in `results`, without waiting for them.
    pub fn run(
        self,
        context: &Context,
        [runs, groups]: [usize; 2],
        results: &mut Scalars,
        launch: impl FnOnce(&mut Buffer<Wide>) -> Result<()>,
    ) -> Result<()> {
        let program = context.cached(TOTAL.name, || {
            let variant = Self { sums: 1, maxima: 1 }.define(Defines::new());
            context.program(&TOTAL, &Class::default(), variant)
        })?;
        let count = self.sums.saturating_add(self.maxima);
        let len = runs.saturating_mul(count);
        results.len = 0;
        context.with_scratch(|Partials(partials)| {
            let needed = len.saturating_mul(groups);
            let partials = context.scratch(partials, needed)?;
            launch(partials)?;
            partials.view(..needed)?;
            let results = results.values.reserve(len)?;
            let [groups, count, sums] = [groups, count, self.sums].map(|n| n as u32);
            // SAFETY: each run has its partial totals, and a place for its results.
            unsafe {
                program.run(Grid::Groups(len), Total { partials, groups, count, sums, results })
            }
        })?;
        results.len = len;
        Ok(())
    }

    /// As [`Self::run`], and downloads the results.
    pub fn download(
        self,
        context: &Context,
        runs_and_groups: [usize; 2],
        launch: impl FnOnce(&mut Buffer<Wide>) -> Result<()>,
    ) -> Result<Vec<f64>> {
        Scalars::measure(context, |results| self.run(context, runs_and_groups, results, launch))
    }
}
