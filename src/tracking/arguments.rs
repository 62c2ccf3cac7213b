//! The arguments of the tracker's kernels, after the data that all of them take.

use bytemuck::{Pod, Zeroable};

use super::events::EventCounts;
use super::maps::MapArguments;
use super::{Cluster, Cuts, Round, Track, TrackingDataMut};
use crate::runtime::{Argument, ClType};
use crate::{Buffer, arguments};

/// Structures that only the kernels read. Those check that they have this many words.
macro_rules! opaque {
    ($($name:ident: $words:literal),+) => {$(
        #[repr(transparent)]
        #[derive(Clone, Copy, Debug, Pod, Zeroable)]
        pub struct $name([u32; $words]);

        impl ClType for $name {
            const NAME: &'static str = stringify!($name);
        }
    )+};
}
opaque!(Seed: 36, Candidate: 3, Piece: 50, Leg: 12);

arguments! {
    pub struct WithData<'a, A: Argument> {
        pub data: TrackingDataMut<'a>,
        pub further: A,
    }
}

arguments! {
    /// The input, which starts at `first_cluster`.
    pub struct Load<'a> {
        pub clusters: &'a Buffer<Cluster>,
        pub first_cluster: u64,
        pub events: &'a mut Buffer<EventCounts>,
        pub scratch: &'a mut Buffer<u32>,
    }
}

arguments! {
    pub struct Bin<'a> {
        pub load: Load<'a>,
        pub is_placing: u32,
    }
}

arguments! {
    /// Any charges are those of the clusters, from `first_charge` on.
    pub struct Sort<'a> {
        pub load: Load<'a>,
        pub has_charges: u32,
        pub charges: &'a Buffer<f32>,
        pub first_charge: u64,
        pub hit_charges: &'a mut Buffer<f32>,
    }
}

arguments! {
    pub struct Neighbours {
        pub cuts: Cuts,
        pub round: Round,
    }
}

arguments! {
    pub struct Clean {
        pub is_up: u32,
    }
}

arguments! {
    pub struct Starts<'a> {
        pub round: Round,
        pub marks: &'a mut Buffer<u32>,
    }
}

arguments! {
    /// A seed and a flag for each of `count` start hits, and a mark for each hit.
    pub struct Seeds<'a> {
        pub cuts: Cuts,
        pub starts: &'a Buffer<u32>,
        pub seeds: &'a mut Buffer<Seed>,
        pub is_alive: &'a mut Buffer<u32>,
        pub marks: &'a mut Buffer<u32>,
        pub count: u32,
    }
}

arguments! {
    pub struct CandidateArguments<'a> {
        pub cuts: Cuts,
        pub candidates: &'a mut Buffer<Candidate>,
        pub candidate_hits: &'a mut Buffer<u32>,
    }
}

arguments! {
    /// The `count` survivors among the seeds become the candidates from `first` on.
    pub struct Follow<'a> {
        pub candidates: CandidateArguments<'a>,
        pub seeds: &'a Buffer<Seed>,
        pub survivors: &'a Buffer<u32>,
        pub first: u32,
        pub count: u32,
    }
}

arguments! {
    pub struct Select<'a> {
        pub candidates: CandidateArguments<'a>,
        pub marks: &'a mut Buffer<u32>,
        pub count: u32,
        pub events: &'a mut Buffer<EventCounts>,
        pub margin: f32,
    }
}

arguments! {
    /// There is a piece for each candidate, and `selected` lists those that are in use.
    pub struct WithPieces<'a, A: Argument> {
        pub candidates: CandidateArguments<'a>,
        pub pieces: &'a mut Buffer<Piece>,
        pub selected: &'a mut Buffer<u32>,
        pub count: u32,
        pub events: &'a mut Buffer<EventCounts>,
        pub maps: MapArguments<'a>,
        pub further: A,
    }
}

arguments! {
    /// There are misfits for each candidate, end and pad row; with charges, also samples for each
    /// candidate and pad row.
    pub struct Fit<'a> {
        pub places: &'a Buffer<u32>,
        pub listed: u32,
        pub first_place: u32,
        pub misfits: &'a mut Buffer<u8>,
        pub has_charges: u32,
        pub charges: &'a Buffer<f32>,
        pub pad_lengths: &'a Buffer<f32>,
        pub samples: &'a mut Buffer<f32>,
    }
}

arguments! {
    pub struct Join {
        pub candidate_count: u32,
    }
}

arguments! {
    pub struct Gather<'a> {
        pub marks: &'a mut Buffer<u32>,
    }
}

arguments! {
    pub struct Kinks<'a> {
        pub misfits: &'a mut Buffer<u8>,
        pub marks: &'a mut Buffer<u32>,
        pub is_marking: u32,
    }
}

arguments! {
    pub struct Split<'a> {
        pub kinked: &'a Buffer<u32>,
        pub first_candidate: u32,
        pub first_place: u32,
    }
}

arguments! {
    pub struct Loops<'a> {
        pub legs: &'a mut Buffer<Leg>,
        pub table: &'a mut Buffer<u32>,
        pub marks: &'a mut Buffer<u32>,
        pub lengths: &'a mut Buffer<u32>,
        pub keeps_turns: u32,
        pub pass: u32,
    }
}

arguments! {
    pub struct Report<'a> {
        pub reported: &'a Buffer<u32>,
        pub firsts: &'a Buffer<u32>,
        pub tracks: &'a mut Buffer<Track>,
        pub clusters: &'a mut Buffer<u32>,
    }
}
