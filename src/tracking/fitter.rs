//! The stages from selected candidates to tracks.

use bytemuck::{Pod, Zeroable};

use super::arguments::{Fit, Gather, Join, Kinks, Leg, Loops, Piece, Report, Split, WithPieces};
use super::events::dense_events;
use super::finder::{Finder, List, list_length};
use super::kernels::{BOXES, FIT, GATHER, JOIN, KINKS, LOOPS, LoopPass, REPORT, SPLIT, launch};
use super::loading::{Charges, Events, Workspace};
use super::maps::DeviceMaps;
use super::{Geometry, Settings, Track, TrackingData, Tracks};
use crate::registry::Kernel;
use crate::runtime::Argument;
use crate::runtime::scan::Scanner;
use crate::{Buffer, Context, Result};

/// A piece is fitted to each of its ends.
const ENDS: usize = 2;

/// What these stages work on.
pub struct Selection<'a> {
    pub data: &'a mut TrackingData,
    pub scanner: &'a mut Scanner,
    pub events: &'a mut Events,
    pub charges: &'a Charges,
    pub finder: &'a mut Finder,
    pub settings: &'a Settings,
    pub maps: &'a DeviceMaps,
}

impl<'a> Selection<'a> {
    pub fn new(
        data: &'a mut TrackingData,
        Workspace { scanner, events, charges, .. }: &'a mut Workspace,
        finder: &'a mut Finder,
        settings: &'a Settings,
        maps: &'a DeviceMaps,
    ) -> Self {
        Self { data, scanner, events, charges, finder, settings, maps }
    }

    /// Launches a kernel on the pieces, with a thread for each of `count`.
    ///
    /// # Safety
    /// There must be a piece for each candidate, fitted unless this is to fit it, and `further` must
    /// suit the kernel.
    unsafe fn launch(
        &mut self,
        kernel: &'static Kernel,
        count: usize,
        pieces: &mut Buffer<Piece>,
        further: impl Argument,
    ) -> Result<()> {
        let arguments = WithPieces {
            candidates: self.finder.candidates.arguments(&self.settings.cuts),
            pieces,
            selected: &mut self.finder.selected.indices,
            count: count as u32,
            events: &mut self.events.counts,
            maps: self.maps.arguments(),
            further,
        };
        // SAFETY: the selected candidates have hits, and the caller vouches for the rest.
        unsafe { launch(kernel, self.data, count, arguments) }
    }
}

#[derive(Debug)]
pub struct Fitter {
    pieces: Buffer<Piece>,
    misfits: Buffer<u8>,
    pad_lengths: Buffer<f32>,
    samples: Buffer<f32>,
    legs: Buffer<Leg>,
    buckets: Buffer<u32>,
    /// One for each place among the selected candidates.
    marks: Buffer<u32>,
    /// The places that were marked last.
    marked: List,
    lengths: Buffer<u32>,
    tracks: Buffer<Track>,
    clusters: Buffer<u32>,
}

impl Fitter {
    pub fn new(context: &Context, geometry: &Geometry) -> Result<Self> {
        let [buckets, marks, lengths, clusters] = [(); 4].map(|()| context.empty());
        Ok(Self {
            pieces: context.empty(),
            misfits: context.empty(),
            pad_lengths: context.upload(&geometry.row_pad_lengths())?,
            samples: context.empty(),
            legs: context.empty(),
            buckets,
            marks,
            marked: List::new(context),
            lengths,
            tracks: context.empty(),
            clusters,
        })
    }

    pub fn fit(&mut self, mut selection: Selection) -> Result<()> {
        self.marked.count = 0;
        self.pieces.reserve(selection.finder.candidates.count)?;
        self.fit_marked_and(&mut selection, 0)
    }

    /// Fits the marked pieces, and those from `first_place` on. If there are more candidates than at
    /// the last fit, the other pieces' misfits are lost.
    fn fit_marked_and(&mut self, selection: &mut Selection, first_place: usize) -> Result<()> {
        let Charges { of_hits, are_given } = selection.charges;
        let entries = selection.finder.candidates.count * list_length(selection.data);
        let count = self.marked.count + selection.finder.selected.count - first_place;
        let fit = Fit {
            places: &self.marked.indices,
            listed: self.marked.count as u32,
            first_place: first_place as u32,
            misfits: self.misfits.reserve(ENDS * entries)?,
            has_charges: u32::from(*are_given),
            charges: of_hits,
            pad_lengths: &self.pad_lengths,
            samples: self.samples.reserve(if *are_given { entries } else { 0 })?,
        };
        // SAFETY: each candidate has a piece, misfits and any samples.
        unsafe { selection.launch(&FIT, ENDS * count, &mut self.pieces, fit) }
    }

    /// Each selected candidate must have a mark of 0 or 1.
    fn list_marked(&mut self, selection: &mut Selection) -> Result<usize> {
        let (context, count) = (&selection.data.context, selection.finder.selected.count);
        let list = self.marked.indices.reserve(count)?;
        // SAFETY: each has a place in the list.
        self.marked.count =
            unsafe { selection.scanner.list(context, &mut self.marks, count, list) }?;
        Ok(self.marked.count)
    }

    /// The pieces must have been fitted, and not yet joined.
    pub fn join(&mut self, mut selection: Selection) -> Result<()> {
        let (count, candidate_count) =
            (selection.finder.selected.count, selection.finder.candidates.count as u32);
        let gather = Gather { marks: self.marks.reserve(count)? };
        // SAFETY: the pieces have been fitted, and each has a mark.
        unsafe {
            selection.launch(&JOIN, count, &mut self.pieces, Join { candidate_count })?;
            selection.launch(&GATHER, count, &mut self.pieces, gather)?;
        }
        self.list_marked(&mut selection)?;
        self.fit_marked_and(&mut selection, count)?;
        self.split(&mut selection)
    }

    fn split(&mut self, selection: &mut Selection) -> Result<()> {
        let (places, candidates) =
            (selection.finder.selected.count, selection.finder.candidates.count);
        for is_marking in [0, 1] {
            let kinks = Kinks {
                misfits: &mut self.misfits,
                marks: self.marks.reserve(places)?,
                is_marking,
            };
            // SAFETY: the pieces have been fitted, and each has a mark.
            unsafe { selection.launch(&KINKS, places, &mut self.pieces, kinks) }?;
        }
        let count = self.list_marked(selection)?;
        selection.finder.candidates.make_room(selection.data, count)?;
        selection.finder.selected.indices.extend(places, count)?;
        self.pieces.extend(candidates, count)?;
        let split = Split {
            kinked: &self.marked.indices,
            first_candidate: candidates as u32,
            first_place: places as u32,
        };
        // SAFETY: there is room for a candidate, a place and a piece for each kink.
        unsafe { selection.launch(&SPLIT, count, &mut self.pieces, split) }?;
        selection.finder.candidates.count += count;
        selection.finder.selected.count += count;
        self.fit_marked_and(selection, places)
    }

    /// The pieces must have been fitted.
    pub fn report(&mut self, mut selection: Selection, tracks: &mut Tracks) -> Result<()> {
        let (count, context) = (selection.finder.selected.count, selection.data.context.clone());
        let keeps_turns = u32::from(selection.settings.keep_further_turns);
        self.buckets.reserve(count)?.clear_first(count)?;
        for (pass, threads) in
            [(LoopPass::Enter, 1), (LoopPass::Compare, BOXES), (LoopPass::Mark, 1)]
        {
            let args = Loops {
                legs: self.legs.reserve(count)?,
                table: &mut self.buckets,
                marks: self.marks.reserve(count)?,
                lengths: self.lengths.reserve(count)?,
                keeps_turns,
                pass: pass as u32,
            };
            // SAFETY: the pieces have been fitted, and each has a leg, a bucket, a mark and a length.
            unsafe { selection.launch(&LOOPS, count * threads, &mut self.pieces, args) }?;
        }
        let reported = self.list_marked(&mut selection)?;
        let scanner = &mut *selection.scanner;
        scanner.sum(&context, &mut self.lengths, count)?;
        let clusters = scanner.total()?;

        let args = Report {
            reported: &self.marked.indices,
            firsts: &self.lengths,
            tracks: self.tracks.reserve(reported)?,
            clusters: self.clusters.reserve(clusters)?,
        };
        // SAFETY: there is room for the listed tracks and their clusters.
        unsafe { selection.launch(&REPORT, reported, &mut self.pieces, args) }?;
        let events = selection.events.download()?;
        tracks.crowded_clusters = events.iter().map(|event| event.crowded as usize).sum();
        tracks.dense_events = dense_events(&events, selection.data.rows());
        tracks.pad_rows = selection.data.pad_rows();
        tracks.readouts =
            events.iter().map(|event| event.readout(selection.settings.readout)).collect();
        download(&self.tracks, reported, &mut tracks.tracks)?;
        download(&self.clusters, clusters, &mut tracks.clusters)
    }
}

fn download<T: Pod>(buffer: &Buffer<T>, len: usize, values: &mut Vec<T>) -> Result<()> {
    match len <= values.capacity() {
        true => values.resize(len, Zeroable::zeroed()),
        // Fresh zeros cost nothing until they are written.
        false => *values = crate::runtime::host_zeros(len)?,
    }
    buffer.view(..len)?.read(values)
}
