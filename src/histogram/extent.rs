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
        keys.map_or(Ok(()), |keys| self.widen(keys.map(|key| T::FORMAT.value(key))))
    }

    pub(super) fn widen(&mut self, [mut least, mut greatest]: [Number; 2]) -> Result<()> {
        if let Some((low, high)) = self.0 {
            let is_below =
                |a: Number, b: Number| -> Result<_> { Ok(a.exact()?.compare(&b.exact()?).is_lt()) };
            least = if is_below(low, least)? { low } else { least };
            greatest = if is_below(greatest, high)? { high } else { greatest };
        }
        self.0 = Some((least, greatest));
        Ok(())
    }

    /// The least and the greatest; `None` if no sample was finite.
    pub fn bounds(&self) -> Option<(Number, Number)> {
        self.0
    }
}
