//! The arguments of the tracker's kernels, after the data that all of them take.

use bytemuck::{Pod, Zeroable};

use super::events::EventCounts;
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
opaque!(Seed: 18, Candidate: 3, Piece: 26);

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
        pub selected: &'a Buffer<u32>,
        pub count: u32,
        pub events: &'a Buffer<EventCounts>,
        pub further: A,
    }
}

arguments! {
    pub struct Fit {
        pub is_joining: u32,
    }
}

arguments! {
    pub struct Join {
        pub candidate_count: u32,
    }
}

arguments! {
    pub struct Loops<'a> {
        pub table: &'a mut Buffer<u32>,
        pub marks: &'a mut Buffer<u32>,
        pub lengths: &'a mut Buffer<u32>,
        pub keeps_turns: u32,
        pub is_entering: u32,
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
