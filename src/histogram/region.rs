use crate::Result;
use crate::error::ensure;

/// A rectangle of pixels within a run of samples. A pixel is one sample for each channel.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Region {
    /// The samples before its first.
    pub offset: usize,
    /// The pixels in a row.
    pub columns: usize,
    /// The number of rows.
    pub rows: usize,
    /// The samples from the start of a row to the start of the next; need not be whole pixels.
    pub stride: usize,
}

impl Region {
    /// All of `len` samples, as one row.
    pub(super) fn whole(len: usize, channels: usize) -> Result<Self> {
        ensure!(
            len.is_multiple_of(channels),
            "{len} samples are not whole pixels of {channels} channels"
        );
        Ok(Self { offset: 0, columns: len / channels, rows: 1, stride: len })
    }

    /// Checks that it lies within `len` samples, and joins rows that have no gap between them.
    pub(super) fn fit(self, len: usize, channels: usize) -> Result<Self> {
        let Self { offset, columns, rows, stride } = self;
        let row = columns as u128 * channels as u128;
        ensure!(
            stride as u128 >= row,
            "the stride of {stride} samples is shorter than a row of {row}"
        );
        if rows == 0 || columns == 0 {
            return Self::whole(0, channels);
        }
        let end = offset as u128 + (rows as u128 - 1) * stride as u128 + row;
        ensure!(end <= len as u128, "the region ends at sample {end}, but there are only {len}");
        Ok(match stride as u128 == row {
            true => Self { columns: columns * rows, rows: 1, stride: stride * rows, ..self },
            false => self,
        })
    }

    pub(super) fn pixels(&self) -> usize {
        self.rows * self.columns
    }

    /// The samples from its first to its last, gaps included. It must not be empty.
    pub(super) fn span(&self, channels: usize) -> usize {
        (self.rows - 1) * self.stride + self.columns * channels
    }

    /// Pieces that span `limit` pixels' worth of samples at most. None is empty.
    pub(super) fn split(self, limit: usize, channels: usize) -> impl Iterator<Item = Self> {
        self.tile(limit, (limit * channels / self.stride.max(1)).max(1), channels)
    }

    /// Pieces of `limit` columns and `rows_at_once` rows at most.
    pub(super) fn tile(
        self,
        limit: usize,
        rows_at_once: usize,
        channels: usize,
    ) -> impl Iterator<Item = Self> {
        let Self { offset, columns, rows, stride } = self;
        (0..rows).step_by(rows_at_once).flat_map(move |row| {
            (0..columns).step_by(limit).map(move |column| Self {
                offset: offset + row * stride + column * channels,
                columns: limit.min(columns - column),
                rows: rows_at_once.min(rows - row),
                stride,
            })
        })
    }
}
