use super::{Buffer, Context};
use crate::Result;

/// Each group's `Pair` of `cl/common/reduce.cl`, for the host to combine in a fixed order.
#[derive(Debug, Default)]
pub(crate) struct Partials {
    device: Option<Buffer<[u64; 2]>>,
    host: Vec<[u64; 2]>,
}

impl Partials {
    /// A buffer for the results of `groups` groups.
    pub fn reserve(&mut self, context: &Context, groups: usize) -> Result<&mut Buffer<[u64; 2]>> {
        let buffer = context.scratch(&mut self.device, groups)?;
        self.host.resize(groups, [0; 2]);
        Ok(buffer)
    }

    /// Downloads the results that were last reserved, and folds them.
    pub fn combine(
        &mut self,
        context: &Context,
        fold: fn([f64; 2], [f64; 2]) -> [f64; 2],
    ) -> Result<[f64; 2]> {
        if let Some(device) = &self.device {
            device.view(..self.host.len())?.read(&mut self.host)?;
        }
        let value = |wide: u64| match context.target().capabilities.doubles {
            true => f64::from_bits(wide),
            false => bytemuck::cast::<_, [f32; 2]>(wide).map(f64::from).iter().sum(),
        };
        // In runs, so that the error grows with the root of their number.
        let runs = self
            .host
            .chunks(256)
            .map(|run| run.iter().map(|pair| pair.map(value)).fold([0.0; 2], fold));
        Ok(runs.fold([0.0; 2], fold))
    }
}
