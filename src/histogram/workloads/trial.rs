use crate::histogram::{Column, Extent, Hist, Region, Sample, Samples};
use crate::workload::Trial;
use crate::{Buffer, Context, Error, Input, Result};

pub(super) enum Array<T> {
    Host(Vec<T>),
    Device(Buffer<T>),
}

impl<T: Sample> Array<T> {
    pub fn input(&self) -> Input<'_, T> {
        match self {
            Self::Host(values) => values.into(),
            Self::Device(buffer) => buffer.into(),
        }
    }
}

/// An [`Array`] of any type.
pub(super) trait AnyArray {
    fn column(&self) -> Column<'_>;
    fn upload(&mut self, context: &Context) -> Result<()>;
}

impl<T: Sample> AnyArray for Array<T> {
    fn column(&self) -> Column<'_> {
        self.input().into()
    }

    fn upload(&mut self, context: &Context) -> Result<()> {
        if let Self::Host(values) = self {
            *self = Self::Device(context.upload(values)?);
        }
        Ok(())
    }
}

/// What a column is to a fill.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Role {
    Variable,
    Mask,
    Values,
    Weights,
}

pub(super) struct Inputs {
    pub arrays: Vec<(Role, Box<dyn AnyArray>)>,
    pub region: Option<Region>,
}

impl Inputs {
    pub fn fill(&self, hist: &mut Hist) -> Result<()> {
        let samples =
            self.arrays.iter().fold(Samples::default(), |samples, (role, array)| match role {
                Role::Variable => samples.and(array.column()),
                Role::Mask => samples.mask(array.column()),
                Role::Values => samples.values(array.column()),
                Role::Weights => samples.weights(array.column()),
            });
        hist.fill_region(&samples, self.region)
    }
}

/// Clears a histogram and fills it.
pub(super) struct Filling {
    pub hist: Hist,
    pub input: Inputs,
    /// Filled on the host.
    pub expected: Hist,
}

impl Trial for Filling {
    fn run(&mut self) -> Result<()> {
        self.hist.clear()?;
        self.input.fill(&mut self.hist)
    }

    fn check(&mut self) -> Result<()> {
        self.run()?;
        self.hist.tallies.check_against(&self.expected.tallies)
    }
}

/// Finds the extent of samples.
pub(super) struct Spanning<T> {
    pub context: Context,
    pub samples: Array<T>,
    pub expected: Extent,
}

impl<T: Sample> Trial for Spanning<T> {
    fn run(&mut self) -> Result<()> {
        match Extent::of(&self.context, self.samples.input())? {
            extent if extent == self.expected => Ok(()),
            extent => Err(Error::WrongResult(format!("{extent:?} should be {:?}", self.expected))),
        }
    }

    fn check(&mut self) -> Result<()> {
        self.run()
    }
}
