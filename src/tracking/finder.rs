//! The stages from hits to selected candidates.

use super::kernels::{
    BUNDLE, CLEAN, Candidate, FOLLOW, INDEX_BITS, NEIGHBOURS, PROBE, SEED, SELECT, STARTS, Seed,
};
use super::loading::Workspace;
use super::{Cuts, Round, Settings, TrackingData};
use crate::error::ensure;
use crate::runtime::Arg;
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
    /// The kernels' `CANDIDATE_ARGUMENTS`.
    pub fn arguments<'a>(&'a mut self, cuts: &'a Cuts) -> [Arg<'a>; 3] {
        [Arg::value(cuts), Arg::output(&mut self.ranges), Arg::output(&mut self.hits)]
    }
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
    unsafe { data.launch(&NEIGHBOURS, data.hits(), &[&[Arg::value(cuts), Arg::value(round)]]) }
}

/// One direction after the other, so that no link is read while it changes.
pub fn clean_links(data: &mut TrackingData) -> Result<()> {
    // SAFETY: the kernel keeps to the data.
    [1u32, 0]
        .iter()
        .try_for_each(|is_up| unsafe { data.launch(&CLEAN, data.hits(), &[&[Arg::value(is_up)]]) })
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
            data.launch(&STARTS, hits, &[&[Arg::value(round), Arg::output(&mut work.scratch)]])?;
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
        let (first, most) = (self.candidates.count, 1 << INDEX_BITS);
        ensure!(first + count <= most, "there are over {most} track candidates; split the input");
        self.candidates.ranges.extend(first, count)?;
        let pitch = data.pad_rows().next_multiple_of(BUNDLE);
        self.candidates.hits.extend(first * pitch, count * pitch)?;
        let (start, number) = (first as u32, count as u32);
        let seeds = [
            Arg::input(&self.seeds),
            Arg::input(&self.survivors),
            Arg::value(&start),
            Arg::value(&number),
        ];
        // SAFETY: the survivors are seeds, and there is room for a candidate for each.
        unsafe { data.launch(&FOLLOW, count, &[&self.candidates.arguments(cuts), &seeds]) }?;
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
        let number = count as u32;
        let args = [
            Arg::value(cuts),
            Arg::input(&self.starts.indices),
            Arg::output(self.seeds.reserve(count)?),
            Arg::output(self.is_alive.reserve(count)?),
            Arg::output(&mut work.scratch),
            Arg::value(&number),
        ];
        // SAFETY: each start hit has a seed, a flag and a place in the list, and each hit a mark.
        unsafe {
            data.launch(&SEED, count, &[&args])?;
            data.launch(&PROBE, count, &[&args])?;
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
        let (count, number) = (self.candidates.count, self.candidates.count as u32);
        let (cuts, margin) = (&settings.cuts, settings.readout.margin());
        let marks = [
            Arg::output(self.is_alive.reserve(count)?),
            Arg::value(&number),
            Arg::output(&mut work.events),
            Arg::value(&margin),
        ];
        // SAFETY: each candidate has a mark and a place in the list, and each event its counts.
        self.selected.count = unsafe {
            data.launch(&SELECT, count, &[&self.candidates.arguments(cuts), &marks])?;
            let list = self.selected.indices.reserve(count)?;
            work.scanner.list(&data.context, &mut self.is_alive, count, list)
        }?;
        Ok(())
    }
}
