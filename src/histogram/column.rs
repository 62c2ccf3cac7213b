//! What one fill reads: arrays of any sample type, wherever they are.

use bytemuck::cast_slice;

use super::Sample;
use super::sample::Format;
use crate::error::ensure;
use crate::runtime::Untyped;
use crate::{Buffer, Context, Input, Result, View};

/// A buffer, a view or a host slice of any [`Sample`] type, or a slice of `bool`.
#[derive(Clone, Copy, Debug)]
pub struct Column<'a> {
    pub(super) format: Format,
    pub(super) len: usize,
    /// Empty if it is on a device.
    pub(super) bytes: &'a [u8],
    /// With the index there of its first sample.
    pub(super) buffer: Option<(Untyped<'a>, usize)>,
}

impl<'a> Column<'a> {
    /// It must be of that type, and in the host's memory.
    pub(super) fn slice<T: Sample>(&self) -> &'a [T] {
        cast_slice(self.bytes)
    }
}

impl<'a, T: Sample> From<Input<'a, T>> for Column<'a> {
    fn from(input: Input<'a, T>) -> Self {
        let (slice, buffer) = match input {
            Input::Slice(slice) => (slice, None),
            Input::View(view) => {
                let on_host = view.buffer().host().get(view.offset()..view.offset() + view.len());
                (on_host.unwrap_or_default(), Some((Untyped::new(view.buffer()), view.offset())))
            }
        };
        Self { format: T::FORMAT, len: input.len(), bytes: cast_slice(slice), buffer }
    }
}

macro_rules! inputs {
    ($([$($generics:tt)*] $type:ty),+) => {$(
        impl<'a, T: Sample, $($generics)*> From<$type> for Column<'a> {
            fn from(samples: $type) -> Self {
                Input::from(samples).into()
            }
        }
    )+};
}
inputs!([] &'a [T], [const N: usize] &'a [T; N], [] &'a Vec<T>, [] &'a Buffer<T>, [] View<'a, T>);

macro_rules! truth_values {
    ($([$($generics:tt)*] $type:ty),+) => {$(
        impl<'a, $($generics)*> From<$type> for Column<'a> {
            fn from(values: $type) -> Self {
                cast_slice::<bool, u8>(&values[..]).into()
            }
        }
    )+};
}
truth_values!([] &'a [bool], [const N: usize] &'a [bool; N], [] &'a Vec<bool>);

/// The [`Column`]s of one fill, which must be equally long. [`Hist`](super::Hist) has an example.
#[derive(Clone, Debug, Default)]
pub struct Samples<'a> {
    pub(super) variables: Vec<Column<'a>>,
    pub(super) mask: Option<Column<'a>>,
    pub(super) values: Option<Column<'a>>,
    pub(super) weights: Vec<Column<'a>>,
}

impl<'a> Samples<'a> {
    /// With the samples for the first axis.
    pub fn of(variable: impl Into<Column<'a>>) -> Self {
        Self::default().and(variable)
    }

    /// With those for the next axis.
    pub fn and(mut self, variable: impl Into<Column<'a>>) -> Self {
        self.variables.push(variable.into());
        self
    }

    /// With a weight for each sample. Each further call gives those of the next variation.
    pub fn weights(mut self, weights: impl Into<Column<'a>>) -> Self {
        self.weights.push(weights.into());
        self
    }

    /// With a value for each sample, to be averaged.
    pub fn values(self, values: impl Into<Column<'a>>) -> Self {
        Self { values: Some(values.into()), ..self }
    }

    /// Leaves out the samples where `mask` is `false` or an integer zero.
    pub fn mask(self, mask: impl Into<Column<'a>>) -> Self {
        Self { mask: Some(mask.into()), ..self }
    }

    /// In the order that kernels take them.
    pub(super) fn columns(&self) -> impl Iterator<Item = &Column<'a>> + Clone {
        self.variables.iter().chain(&self.mask).chain(&self.values).chain(&self.weights)
    }

    /// The length of every column. There must be a variable.
    pub(super) fn checked_len(&self, context: &Context) -> Result<usize> {
        let len = self.variables[0].len;
        for other in &self.variables {
            ensure!(other.len == len, "one variable has {len} samples, and another {}", other.len);
        }
        let (values, mask) = (self.values.as_slice(), self.mask.as_slice());
        for (columns, what) in
            [(&*self.weights, "weights"), (values, "values"), (mask, "in the mask")]
        {
            for other in columns {
                ensure!(other.len == len, "there are {len} samples, but {} {what}", other.len);
            }
        }
        ensure!(
            mask.iter().all(|mask| !mask.format.is_float()),
            "a mask has booleans or integers, not floats"
        );
        let mut buffers = self.columns().filter_map(|column| column.buffer);
        buffers.try_for_each(|(buffer, _)| buffer.check_context(context)).map(|()| len)
    }
}
