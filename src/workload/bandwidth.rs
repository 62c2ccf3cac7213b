//! The time to read memory once: the floor for everything else.

use rand::RngExt;
use rayon::prelude::*;

use super::input::{generate, parse_size};
use super::{Domain, Effort, Set, Trial, Workload};
use crate::registry::{Class, Defines, Grid, Kernel, Kind, Parameter, embed};
use crate::runtime::{Arguments, Restrict, Uint4};
use crate::{Buffer, Context, Error, Result, arguments, threads};

arguments! {
    struct Read<'a> {
        vectors: Restrict<'a, Uint4>,
        count: u32,
        sum: &'a mut Buffer<u32>,
    }
}

/// Sums the words of a buffer.
pub static READ: Kernel = Kernel::new("read_bandwidth", &[embed!("workload/bandwidth.cl")])
    .arguments(Read::SIGNATURE)
    .parameters(&[Parameter::integer(
        "loads",
        "16-byte loads that a thread has in flight",
        [1, 16],
        |_| 4,
        &[1, 2, 4, 8],
    )]);

pub(crate) const DOMAIN: Domain = Domain {
    names: |set| match set {
        Set::Tiny => vec!["bandwidth/20KiB".into()],
        Set::Default => vec![],
        Set::Large => vec!["bandwidth/1GiB".into()],
    },
    parse: |name| {
        let bytes = parse_size(name.strip_prefix("bandwidth/")?)
            .filter(|&bytes| bytes as u64 <= 1 << 35)?;
        Some(Box::new(Reading { name: name.into(), bytes }))
    },
    known_case: |_| None,
};

/// The gigabytes per second at which the device reads a buffer far larger than its caches.
pub fn measure(context: &Context) -> Result<f64> {
    let (kind, limits) = (context.target().kind, context.target().limits);
    let wanted: u64 = if kind == Kind::Gpu { 1 << 30 } else { 1 << 29 };
    let bytes = wanted.min(limits.allocation_bytes).min(limits.memory_bytes / 2) as usize;
    let mut trial = Reading { name: String::new(), bytes }.prepare(context)?;
    trial.check()?;
    Ok(bytes as f64 / Effort::THOROUGH.median(context, &mut *trial)?.as_nanos() as f64)
}

struct Reading {
    name: String,
    bytes: usize,
}

impl Workload for Reading {
    fn name(&self) -> &str {
        &self.name
    }

    /// All sizes share their parameters.
    fn family(&self) -> String {
        "bandwidth".into()
    }

    fn bytes(&self) -> u64 {
        self.bytes as u64
    }

    fn prepare(&self, context: &Context) -> Result<Box<dyn Trial>> {
        let mut vectors = context.allocate(self.bytes / size_of::<Uint4>())?;
        let values = generate(vectors.len(), 1, |random, _| Uint4(random.random()))?;
        vectors.write(0, &values)?;
        let (context, sums) = (context.clone(), context.zeros(1)?);
        Ok(Box::new(Reader {
            context,
            vectors,
            sums,
            expected: sum(bytemuck::cast_slice(&values)),
        }))
    }
}

struct Reader {
    context: Context,
    vectors: Buffer<Uint4>,
    sums: Buffer<u32>,
    expected: u32,
}

impl Trial for Reader {
    fn run(&mut self) -> Result<()> {
        let Self { context, vectors, sums, .. } = self;
        if context.is_host() {
            return sums.write(0, &[sum(bytemuck::cast_slice(vectors.host()))]);
        }
        let program = context
            .cached(READ.name, || context.program(&READ, &Class::default(), Defines::new()))?;
        if sums.len() != program.groups(Grid::Automatic) {
            *sums = context.zeros(program.groups(Grid::Automatic))?;
        }
        let read = Read { vectors: Restrict(vectors), count: vectors.len() as u32, sum: sums };
        // SAFETY: the kernel reads `count` vectors, and there is a sum for each group.
        unsafe { program.run(Grid::Automatic, read) }
    }

    fn check(&mut self) -> Result<()> {
        self.sums.clear()?;
        self.run()?;
        match sum(&self.sums.to_vec()?) {
            sum if sum == self.expected => Ok(()),
            sum => Err(Error::WrongResult(format!("the sum is {sum}, not {}", self.expected))),
        }
    }
}

fn sum(words: &[u32]) -> u32 {
    let add = |words: &[u32]| words.iter().copied().fold(0, u32::wrapping_add);
    threads::run(|| words.par_chunks(1 << 16).map(add).reduce(|| 0, u32::wrapping_add))
}
