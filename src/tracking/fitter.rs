//! The stages from selected candidates to tracks.

use bytemuck::{Pod, Zeroable};

use super::arguments::{Fit, Join, Loops, Piece, Report, WithPieces};
use super::finder::Finder;
use super::kernels::{FIT, JOIN, LOOPS, REPORT, launch};
use super::loading::Workspace;
use super::{Settings, Track, TrackingData, Tracks};
use crate::registry::Kernel;
use crate::runtime::Argument;
use crate::{Buffer, Context, Result};

/// What these stages work on.
pub struct Selection<'a> {
    pub data: &'a mut TrackingData,
    pub work: &'a mut Workspace,
    pub finder: &'a mut Finder,
    pub settings: &'a Settings,
}

impl Selection<'_> {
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
            selected: &self.finder.selected.indices,
            count: count as u32,
            events: &self.work.events,
            further,
        };
        // SAFETY: the selected candidates have hits, and the caller vouches for the rest.
        unsafe { launch(kernel, self.data, count, arguments) }
    }
}

#[derive(Debug)]
pub struct Fitter {
    pieces: Buffer<Piece>,
    buckets: Buffer<u32>,
    marks: Buffer<u32>,
    lengths: Buffer<u32>,
    reported: Buffer<u32>,
    tracks: Buffer<Track>,
    clusters: Buffer<u32>,
}

impl Fitter {
    pub fn new(context: &Context) -> Self {
        let [buckets, marks, lengths, reported, clusters] = [(); 5].map(|()| context.empty());
        Self {
            pieces: context.empty(),
            buckets,
            marks,
            lengths,
            reported,
            tracks: context.empty(),
            clusters,
        }
    }

    pub fn fit(&mut self, mut selection: Selection) -> Result<()> {
        let pieces = self.pieces.reserve(selection.finder.candidates.count)?;
        // SAFETY: there is a piece for each candidate.
        unsafe {
            selection.launch(&FIT, selection.finder.selected.count, pieces, Fit { is_joining: 0 })
        }
    }

    /// The pieces must have been fitted, and not yet joined.
    pub fn join(&mut self, mut selection: Selection) -> Result<()> {
        let (count, candidate_count) =
            (selection.finder.selected.count, selection.finder.candidates.count as u32);
        // SAFETY: the pieces have been fitted.
        unsafe {
            selection.launch(&JOIN, count, &mut self.pieces, Join { candidate_count })?;
            selection.launch(&FIT, count, &mut self.pieces, Fit { is_joining: 1 })
        }
    }

    /// The pieces must have been fitted.
    pub fn report(&mut self, mut selection: Selection, tracks: &mut Tracks) -> Result<()> {
        let (count, context) = (selection.finder.selected.count, selection.data.context.clone());
        let keeps_turns = u32::from(selection.settings.keep_further_turns);
        self.buckets.reserve(count)?.clear_first(count)?;
        for is_entering in [1, 0] {
            let args = Loops {
                table: &mut self.buckets,
                marks: self.marks.reserve(count)?,
                lengths: self.lengths.reserve(count)?,
                keeps_turns,
                is_entering,
            };
            // SAFETY: the pieces have been fitted, and each has a bucket, a mark and a length.
            unsafe { selection.launch(&LOOPS, count, &mut self.pieces, args) }?;
        }
        let scanner = &mut selection.work.scanner;
        // SAFETY: each piece has a place in the list.
        let reported = unsafe {
            scanner.list(&context, &mut self.marks, count, self.reported.reserve(count)?)
        }?;
        scanner.sum(&context, &mut self.lengths, count)?;
        let clusters = scanner.total()?;

        let args = Report {
            reported: &self.reported,
            firsts: &self.lengths,
            tracks: self.tracks.reserve(reported)?,
            clusters: self.clusters.reserve(clusters)?,
        };
        // SAFETY: there is room for the listed tracks and their clusters.
        unsafe { selection.launch(&REPORT, reported, &mut self.pieces, args) }?;
        let events = selection.work.event_counts()?;
        tracks.crowded_clusters = events.iter().map(|event| event.crowded as usize).sum();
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
