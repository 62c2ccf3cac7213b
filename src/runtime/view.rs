use std::ops::{Bound, RangeBounds};

use bytemuck::Pod;

use super::{Buffer, host_zeros};
use crate::Result;
use crate::error::ensure;

/// Part of a [`Buffer`], as a slice is part of a vector. It can start at any element.
#[derive(Clone, Copy, Debug)]
pub struct View<'a, T> {
    buffer: &'a Buffer<T>,
    offset: usize,
    len: usize,
}

impl<'a, T: Pod> View<'a, T> {
    /// The whole buffer.
    pub fn buffer(&self) -> &'a Buffer<T> {
        self.buffer
    }

    /// The index in the buffer of the first element.
    pub fn offset(&self) -> usize {
        self.offset
    }

    /// The number of elements.
    pub fn len(&self) -> usize {
        self.len
    }

    /// Whether there are no elements.
    pub fn is_empty(&self) -> bool {
        self.len == 0
    }

    /// The elements in `range` of this view.
    pub fn view(&self, range: impl RangeBounds<usize>) -> Result<Self> {
        let start = match range.start_bound() {
            Bound::Included(&start) => start,
            Bound::Excluded(start) => start.saturating_add(1),
            Bound::Unbounded => 0,
        };
        let end = match range.end_bound() {
            Bound::Included(end) => end.saturating_add(1),
            Bound::Excluded(&end) => end,
            Bound::Unbounded => self.len,
        };
        ensure!(start <= end && end <= self.len, "{start}..{end} is not within 0..{}", self.len);
        Ok(Self { buffer: self.buffer, offset: self.offset + start, len: end - start })
    }

    /// Downloads the elements into `values`, which must be as long.
    pub fn read(&self, values: &mut [T]) -> Result<()> {
        ensure!(
            values.len() == self.len,
            "cannot read {} elements into {}",
            self.len,
            values.len()
        );
        self.buffer.read(self.offset, values)
    }

    /// Downloads the elements.
    pub fn to_vec(&self) -> Result<Vec<T>> {
        let mut values = host_zeros(self.len)?;
        self.read(&mut values)?;
        Ok(values)
    }
}

impl<'a, T: Pod> From<&'a Buffer<T>> for View<'a, T> {
    fn from(buffer: &'a Buffer<T>) -> Self {
        Self { buffer, offset: 0, len: buffer.len() }
    }
}

impl<T: Pod> Buffer<T> {
    /// The elements in `range`.
    pub fn view(&self, range: impl RangeBounds<usize>) -> Result<View<'_, T>> {
        View::from(self).view(range)
    }

    /// Downloads every element.
    pub fn to_vec(&self) -> Result<Vec<T>> {
        View::from(self).to_vec()
    }
}
