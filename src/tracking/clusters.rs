use bytemuck::{Pod, Zeroable};

use crate::error::ensure;
use crate::{Input, Result};

/// Keeps the cells of the grids within 32 bits.
const MOST_CLUSTERS: usize = 1 << 30;

crate::cl_struct! {
    /// A measured point, in the frame of its sector.
    #[derive(Clone, Copy, Debug, PartialEq, Pod, Zeroable)]
    pub struct Cluster {
        /// Its sector.
        pub sector: u16,
        /// Its pad row, from the inside out.
        pub row: u16,
        /// Along the pad row.
        pub y: f32,
        /// Along the beam. In a time frame, the collision's time moves it away from the central electrode
        /// or towards it, by the same distance on both sides.
        pub z: f32,
    }
}

impl Cluster {
    /// The limit of |y| and |z|, beyond which single precision is too coarse.
    pub const FARTHEST: f32 = 65_536.0;
}

/// A tracker's input: clusters in any order, in a buffer, a view or a host slice.
#[derive(Clone, Copy, Debug)]
pub struct Clusters<'a> {
    pub(super) input: Input<'a, Cluster>,
    charges: Option<Input<'a, f32>>,
    pub(super) event_sizes: Option<&'a [usize]>,
    pub(super) id_offset: u32,
}

impl<'a, T: Into<Input<'a, Cluster>>> From<T> for Clusters<'a> {
    fn from(input: T) -> Self {
        Self { input: input.into(), charges: None, event_sizes: None, id_offset: 0 }
    }
}

impl<'a> Clusters<'a> {
    /// A batch of events that follow each other, with that many clusters each. It gives each event
    /// the tracks that it would get alone, in far less time if they are small.
    pub fn in_events(self, sizes: &'a [usize]) -> Self {
        Self { event_sizes: Some(sizes), ..self }
    }

    /// With a charge for each cluster, in any unit, which gives the tracks their
    /// [`dedx`](super::Track::dedx). A charge that is not positive and finite is passed over.
    pub fn with_charges(self, charges: impl Into<Input<'a, f32>>) -> Self {
        Self { charges: Some(charges.into()), ..self }
    }

    /// Numbers the clusters from `offset` instead of 0.
    pub fn with_id_offset(self, offset: u32) -> Self {
        Self { id_offset: offset, ..self }
    }

    /// One for each cluster, or none.
    pub(super) fn checked_charges(&self) -> Result<Input<'a, f32>> {
        let Some(charges) = self.charges else { return Ok(Input::Slice(&[])) };
        let (count, clusters) = (charges.len(), self.input.len());
        ensure!(count == clusters, "there are {count} charges for {clusters} clusters");
        Ok(charges)
    }

    /// Where each event ends.
    pub(super) fn event_ends(&self) -> Result<Vec<u32>> {
        let count = self.input.len();
        ensure!(count <= MOST_CLUSTERS, "{count} clusters are past the limit of {MOST_CLUSTERS}");
        let offset = self.id_offset;
        ensure!(offset.checked_add(count as u32).is_some(), "ids from {offset} on pass 32 bits");
        let Some(sizes) = self.event_sizes else { return Ok(vec![count as u32]) };
        let total = sizes.iter().copied().fold(0, usize::saturating_add);
        ensure!(total == count, "the events have {total} clusters, but the input {count}");
        let add = |end: &mut u32, &size: &usize| {
            *end += size as u32;
            Some(*end)
        };
        Ok(sizes.iter().scan(0, add).collect())
    }
}
