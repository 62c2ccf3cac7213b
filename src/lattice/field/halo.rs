use num_complex::Complex;

use super::{Partition, Real, Steps};
use crate::runtime::Duplex;
use crate::{Buffer, Context, Result};

/// Short enough for the ways down, across and up to overlap, and long enough to hide their latencies.
const PIECE_BYTES: usize = 2 << 20;

/// The memory and the queues of an exchange between neighbouring ranks, which last from one to the next.
///
/// Pack [`Self::outgoing`] and `begin`, queue the work that needs no halo, `finish`, and then queue what
/// reads [`Self::incoming`]. What goes some way arrives at the same place in the rank that lies that way.
#[derive(Debug)]
pub struct Halo<T> {
    duplex: Duplex<Complex<T>>,
    /// The way and the numbers of each.
    pieces: Vec<(Steps, usize)>,
}

impl<T: Real> Halo<T> {
    /// For messages of that many numbers each way, one after another in the buffers.
    pub fn new(
        context: &Context,
        messages: impl IntoIterator<Item = (Steps, usize)>,
    ) -> Result<Self> {
        let most = PIECE_BYTES / size_of::<Complex<T>>();
        let cut = |(way, len): (Steps, usize)| {
            (0..len).step_by(most).map(move |start| (way, most.min(len - start)))
        };
        let pieces = Vec::from_iter(messages.into_iter().flat_map(cut));
        Ok(Self { duplex: Duplex::new(context, pieces.iter().map(|piece| piece.1))?, pieces })
    }

    pub fn outgoing(&mut self) -> &mut Buffer<Complex<T>> {
        &mut self.duplex.outgoing
    }

    pub fn incoming(&self) -> &Buffer<Complex<T>> {
        &self.duplex.incoming
    }

    pub fn begin(&mut self) -> Result<()> {
        self.duplex.begin()
    }

    /// The neighbours wait for it, so call it even after an error. No other rank takes part.
    pub fn finish(&mut self, partition: &Partition) -> Result<()> {
        self.duplex.finish(|outgoing, mut room, arrived| {
            let mut sends =
                self.pieces.iter().map(|piece| partition.neighbour(piece.0)).zip(outgoing);
            let mut receives = self.pieces.iter().map(|&(way, len)| {
                let piece = room.split_off_mut(..len * size_of::<Complex<T>>()).unwrap_or_default();
                (partition.neighbour(way.map(|step| -step)), piece)
            });
            partition.team.pass_many(&mut sends, &mut receives, arrived);
        })
    }
}
