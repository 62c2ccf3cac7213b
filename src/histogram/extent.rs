use std::cmp::{max_by, min_by};

use super::{Number, Sample, host, kernels};
use crate::{Context, Input, Result};

/// The least and the greatest finite sample so far, for [`Axis::spanning`](super::Axis::spanning).
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Extent(Option<(Number, Number)>);

impl Extent {
    /// The extent of `samples`.
    pub fn of<'a, T: Sample>(context: &Context, samples: impl Into<Input<'a, T>>) -> Result<Self> {
        let mut extent = Self::default();
        extent.include(context, samples)?;
        Ok(extent)
    }

    /// Widens it to cover `samples` too.
    pub fn include<'a, T: Sample>(
        &mut self,
        context: &Context,
        samples: impl Into<Input<'a, T>>,
    ) -> Result<()> {
        let keys = match samples.into().on(context)? {
            // Sending them to a device would take longer than looking at them.
            Input::Slice(samples) => host::extent(samples),
            Input::View(samples) => kernels::extent(context, samples)?,
        };
        keys.into_iter().for_each(|keys| self.widen(keys.map(|key| T::FORMAT.bound(key))));
        Ok(())
    }

    pub(super) fn widen(&mut self, [least, greatest]: [Number; 2]) {
        let (low, high) = self.0.unwrap_or((least, greatest));
        let order = |a: &Number, b: &Number| a.compare(*b);
        self.0 = Some((min_by(least, low, order), max_by(high, greatest, order)));
    }

    /// The least and the greatest; `None` if no sample was finite.
    pub fn bounds(&self) -> Option<(Number, Number)> {
        self.0
    }
}
