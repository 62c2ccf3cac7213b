//! The stages from hits to selected candidates.

use super::arguments::{
    Candidate, CandidateArguments, Clean, Follow, Neighbours, Seed, Seeds, Select, Starts,
};
use super::kernels::{
    BUNDLE, CLEAN, FOLLOW, INDEX_BITS, NEIGHBOURS, PROBE, SEED, SELECT, STARTS, launch,
};
use super::loading::Workspace;
use super::{Cuts, Round, Settings, TrackingData};
use crate::error::ensure;
use crate::{Buffer, Context, Result};

/// Tracks as they were followed, in all rounds.
#[derive(Debug)]
pub struct Candidates {
    pub count: usize,
    ranges: Buffer<Candidate>,
    /// A hit for each candidate and pad row.
    hits: Buffer<u32>,
}

impl Candidates {
    /// Makes room for `more` after them.
    pub fn make_room(&mut self, data: &TrackingData, more: usize) -> Result<()> {
        let (most, length) = (1 << INDEX_BITS, list_length(data));
        ensure!(
            self.count + more <= most,
            "there are over {most} track candidates; split the input"
        );
        self.ranges.extend(self.count, more)?;
        self.hits.extend(self.count * length, more * length)
    }

    pub fn arguments(&mut self, &cuts: &Cuts) -> CandidateArguments<'_> {
        CandidateArguments { cuts, candidates: &mut self.ranges, candidate_hits: &mut self.hits }
    }
}

/// The entries of a candidate's list, which has one for each pad row.
pub fn list_length(data: &TrackingData) -> usize {
    data.pad_rows().next_multiple_of(BUNDLE)
}

/// Indices that a scan has listed.
#[derive(Debug)]
pub struct List {
    pub count: usize,
    pub indices: Buffer<u32>,
}

impl List {
    pub fn new(context: &Context) -> Self {
        Self { count: 0, indices: context.empty() }
    }
}

#[derive(Debug)]
pub struct Finder {
    starts: List,
    seeds: Buffer<Seed>,
    is_alive: Buffer<u32>,
    survivors: Buffer<u32>,
    pub candidates: Candidates,
    pub selected: List,
}

pub fn link_neighbours(data: &mut TrackingData, cuts: &Cuts, round: &Round) -> Result<()> {
    // SAFETY: the kernel keeps to the data.
    unsafe { launch(&NEIGHBOURS, data, data.hits(), Neighbours { cuts: *cuts, round: *round }) }
}

/// One direction after the other, so that no link is read while it changes.
pub fn clean_links(data: &mut TrackingData) -> Result<()> {
    // SAFETY: the kernel keeps to the data.
    [1, 0]
        .into_iter()
        .try_for_each(|is_up| unsafe { launch(&CLEAN, data, data.hits(), Clean { is_up }) })
}

impl Finder {
    pub fn new(context: &Context) -> Self {
        Self {
            starts: List::new(context),
            seeds: context.empty(),
            is_alive: context.empty(),
            survivors: context.empty(),
            candidates: Candidates { count: 0, ranges: context.empty(), hits: context.empty() },
            selected: List::new(context),
        }
    }

    pub fn reset(&mut self) {
        (self.starts.count, self.candidates.count, self.selected.count) = (0, 0, 0);
    }

    /// The links must be clean.
    pub fn find_starts(
        &mut self,
        data: &mut TrackingData,
        work: &mut Workspace,
        round: &Round,
    ) -> Result<()> {
        let hits = data.hits();
        self.starts.count = 0;
        let starts = self.starts.indices.reserve(hits / round.seed_hits as usize)?;
        // SAFETY: there is a mark for each hit, and clean chains share no hits.
        self.starts.count = unsafe {
            launch(&STARTS, data, hits, Starts { round: *round, marks: &mut work.scratch })?;
            work.scanner.list(&data.context, &mut work.scratch, hits, starts)
        }?;
        Ok(())
    }

    /// Turns the start hits into candidates.
    pub fn follow(
        &mut self,
        data: &mut TrackingData,
        work: &mut Workspace,
        cuts: &Cuts,
    ) -> Result<()> {
        let count = self.drop_duplicates(data, work, cuts)?;
        let first = self.candidates.count;
        self.candidates.make_room(data, count)?;
        let follow = Follow {
            candidates: self.candidates.arguments(cuts),
            seeds: &self.seeds,
            survivors: &self.survivors,
            first: first as u32,
            count: count as u32,
        };
        // SAFETY: the survivors are seeds, and there is room for a candidate for each.
        unsafe { launch(&FOLLOW, data, count, follow) }?;
        self.candidates.count += count;
        Ok(())
    }

    /// Returns the number of surviving seeds.
    fn drop_duplicates(
        &mut self,
        data: &mut TrackingData,
        work: &mut Workspace,
        cuts: &Cuts,
    ) -> Result<usize> {
        let count = std::mem::take(&mut self.starts.count);
        // SAFETY: each start hit has a seed, a flag and a place in the list, and each hit a mark.
        unsafe {
            for kernel in [&SEED, &PROBE] {
                let seeds = Seeds {
                    cuts: *cuts,
                    starts: &self.starts.indices,
                    seeds: self.seeds.reserve(count)?,
                    is_alive: self.is_alive.reserve(count)?,
                    marks: &mut work.scratch,
                    count: count as u32,
                };
                launch(kernel, data, count, seeds)?;
            }
            work.scanner.list(
                &data.context,
                &mut self.is_alive,
                count,
                self.survivors.reserve(count)?,
            )
        }
    }

    pub fn select(
        &mut self,
        data: &mut TrackingData,
        work: &mut Workspace,
        settings: &Settings,
    ) -> Result<()> {
        let count = self.candidates.count;
        let select = Select {
            candidates: self.candidates.arguments(&settings.cuts),
            marks: self.is_alive.reserve(count)?,
            count: count as u32,
            events: &mut work.events.counts,
            margin: settings.readout.margin(),
        };
        // SAFETY: each candidate has a mark and a place in the list, and each event its counts.
        self.selected.count = unsafe {
            launch(&SELECT, data, count, select)?;
            let list = self.selected.indices.reserve(count)?;
            work.scanner.list(&data.context, &mut self.is_alive, count, list)
        }?;
        Ok(())
    }
}
