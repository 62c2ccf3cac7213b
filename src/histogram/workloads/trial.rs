use bytemuck::Pod;

use crate::histogram::engine::Engine;
use crate::histogram::{Extent, Region, Sample};
use crate::workload::Trial;
use crate::{Buffer, Context, Error, Input, Result};

pub(super) enum Array<T> {
    Host(Vec<T>),
    Device(Buffer<T>),
}

impl<T: Pod> Array<T> {
    pub fn input(&self) -> Input<'_, T> {
        match self {
            Self::Host(values) => values.into(),
            Self::Device(buffer) => buffer.into(),
        }
    }

    pub fn upload(self, context: &Context) -> Result<Self> {
        match self {
            Self::Host(values) => context.upload(&values).map(Self::Device),
            uploaded => Ok(uploaded),
        }
    }
}

pub(super) struct Inputs<T> {
    pub columns: Vec<Array<T>>,
    pub weights: Option<Array<f32>>,
    pub region: Option<Region>,
}

impl<T: Sample> Inputs<T> {
    pub fn upload(self, context: &Context) -> Result<Self> {
        Ok(Self {
            columns: self
                .columns
                .into_iter()
                .map(|column| column.upload(context))
                .collect::<Result<_>>()?,
            weights: self.weights.map(|weights| weights.upload(context)).transpose()?,
            region: self.region,
        })
    }

    pub fn fill(&self, engine: &mut Engine) -> Result<()> {
        let weights = self.weights.as_ref().map(Array::input);
        match &self.columns[..] {
            [x, y] => engine.fill([x.input(), y.input()], weights, self.region),
            columns => engine.fill([columns[0].input()], weights, self.region),
        }
    }
}

/// Clears a histogram and fills it.
pub(super) struct Filling<T> {
    pub engine: Engine,
    pub input: Inputs<T>,
    /// Filled on the host.
    pub expected: Engine,
}

impl<T: Sample> Trial for Filling<T> {
    fn run(&mut self) -> Result<()> {
        self.engine.clear()?;
        self.input.fill(&mut self.engine)
    }

    fn check(&mut self) -> Result<()> {
        self.run()?;
        let (counts, expected) = (self.engine.counts().to_vec()?, self.expected.counts().host());
        if let Some(slot) = counts.iter().zip(expected).position(|(a, b)| a != b) {
            return Err(Error::WrongResult(format!(
                "slot {slot} counts {}, not {}",
                counts[slot], expected[slot]
            )));
        }
        if self.input.weights.is_none() {
            return Ok(());
        }
        let sums = self.engine.sums()?.into_iter().zip(self.expected.sums()?);
        for ((sum, expected), count) in sums.zip(counts) {
            // The mean magnitude of the weights, and of their squares, is above a half.
            let is_close = |a: f64, b: f64| (a - b).abs() <= 0.5e-12 * count as f64;
            if !is_close(sum.weights, expected.weights) || !is_close(sum.squares, expected.squares)
            {
                return Err(Error::WrongResult(format!("{sum:?} should be {expected:?}")));
            }
        }
        Ok(())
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
