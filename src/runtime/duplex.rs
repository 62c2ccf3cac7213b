use std::ops::Range;

use bytemuck::Pod;

use super::driver::TwoWay;
use super::{Buffer, Context};
use crate::Result;

/// A buffer whose contents leave the device in pieces, and one that takes as many coming in. Both
/// travel while the device computes.
#[derive(Debug)]
pub(crate) struct Duplex<T> {
    pub outgoing: Buffer<T>,
    pub incoming: Buffer<T>,
    /// The bytes that each piece takes in both buffers.
    pieces: Vec<Range<usize>>,
    /// The pinned memory and its queues. The host needs none.
    link: Option<TwoWay>,
}

impl<T: Pod> Duplex<T> {
    /// For pieces of those lengths, one after another.
    pub fn new(context: &Context, lengths: impl Iterator<Item = usize>) -> Result<Self> {
        let mut bytes = 0;
        let pieces = Vec::from_iter(lengths.map(|len| {
            bytes += len * size_of::<T>();
            bytes - len * size_of::<T>()..bytes
        }));
        let buffer = || context.allocate::<T>(bytes / size_of::<T>());
        let (outgoing, incoming) = (buffer()?, buffer()?);
        let link = outgoing.memory().map(|_| TwoWay::new(context.backend.queue()?, bytes));
        Ok(Self { link: link.transpose()?, outgoing, incoming, pieces })
    }

    /// Starts the outgoing pieces on their way, once the work that has been queued so far is done.
    pub fn begin(&mut self) -> Result<()> {
        match (&mut self.link, self.outgoing.memory()) {
            (Some(link), Some(memory)) => {
                link.begin(self.outgoing.backend().queue()?, memory, &self.pieces)
            }
            _ => Ok(()),
        }
    }

    /// `pass` gets the outgoing pieces as they become ready, and room for all incoming ones. It gives
    /// each of those back when it is filled. Work that is queued later sees them in [`Self::incoming`].
    pub fn finish(
        &mut self,
        pass: impl for<'a> FnOnce(
            &mut dyn Iterator<Item = &'a [u8]>,
            &'a mut [u8],
            &mut dyn FnMut(&'a [u8]),
        ),
    ) -> Result<()> {
        if let (Some(link), Some(memory)) = (&mut self.link, self.incoming.memory()) {
            return link.finish(self.incoming.backend().queue()?, memory, &self.pieces, pass);
        }
        let outgoing: &[u8] = bytemuck::cast_slice(self.outgoing.host());
        let mut sends = self.pieces.iter().map(|piece| &outgoing[piece.clone()]);
        pass(&mut sends, bytemuck::cast_slice_mut(self.incoming.host_mut()), &mut |_| {});
        Ok(())
    }
}
