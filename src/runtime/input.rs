use bytemuck::Pod;

use super::{Buffer, Context, View};
use crate::Result;

/// Data for an operation to read: a buffer, a view of one, or host memory.
///
/// Host memory is finished with when the operation returns.
#[derive(Clone, Copy, Debug)]
pub enum Input<'a, T> {
    /// In the host's memory.
    Slice(&'a [T]),
    /// In a context's memory.
    View(View<'a, T>),
}

impl<T: Pod> Input<'_, T> {
    pub(crate) fn len(&self) -> usize {
        match self {
            Self::Slice(slice) => slice.len(),
            Self::View(view) => view.len(),
        }
    }

    /// Refuses another context's buffer. On a host context, the result is always a slice.
    pub(crate) fn on(self, context: &Context) -> Result<Self> {
        let Self::View(view) = self else { return Ok(self) };
        context.check_owns(view.buffer())?;
        Ok(match context.is_host() {
            true => Self::Slice(&view.buffer().host()[view.offset()..][..view.len()]),
            false => self,
        })
    }
}

impl<'a, T> From<&'a [T]> for Input<'a, T> {
    fn from(slice: &'a [T]) -> Self {
        Self::Slice(slice)
    }
}

impl<'a, T, const N: usize> From<&'a [T; N]> for Input<'a, T> {
    fn from(array: &'a [T; N]) -> Self {
        Self::Slice(array)
    }
}

impl<'a, T> From<&'a Vec<T>> for Input<'a, T> {
    fn from(vector: &'a Vec<T>) -> Self {
        Self::Slice(vector)
    }
}

impl<'a, T: Pod> From<&'a Buffer<T>> for Input<'a, T> {
    fn from(buffer: &'a Buffer<T>) -> Self {
        Self::View(buffer.into())
    }
}

impl<'a, T> From<View<'a, T>> for Input<'a, T> {
    fn from(view: View<'a, T>) -> Self {
        Self::View(view)
    }
}
