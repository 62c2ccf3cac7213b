//! `cl/histogram/locate.cl` on the host, in short loops that compilers turn into vector instructions.

use bytemuck::cast_slice;
use half::slice::HalfFloatSliceExt;
use half::{bf16, f16};
use multiversion::multiversion;

use crate::histogram::Sample;
use crate::histogram::binning::Binning;
use crate::histogram::locator::{Locator, Method, STEP_BITS};
use crate::histogram::sample::Encoding;
use crate::histogram::thresholds::{Thresholds, search};

/// The pixels that are located before they are counted.
pub const BATCH: usize = 128;
const NOT_DUE: u32 = u32::MAX;

type Widen<T> = fn(&[T], &mut [f32]);

/// Half-precision floats have the keys of `f32`, and are slow to widen one by one.
pub fn widening<T: Sample>() -> Option<Widen<T>> {
    match (T::FORMAT.encoding, T::FORMAT.bits) {
        (Encoding::Ieee, 16) => {
            Some(|from, to| cast_slice::<_, f16>(from).convert_to_f32_slice(to))
        }
        (Encoding::BrainFloat, _) => {
            Some(|from, to| cast_slice::<_, bf16>(from).convert_to_f32_slice(to))
        }
        _ => None,
    }
}

/// One axis, with room for the steps of a batch.
pub struct Finder<'a> {
    locator: &'a Locator,
    thresholds: &'a Thresholds,
    start: u32,
    stride: u32,
    positions: [u32; BATCH],
    /// The index of the threshold that each sample is to be checked against, and its key.
    due: [u32; BATCH],
    due_keys: [i64; BATCH],
}

#[multiversion(targets("x86_64+avx2+bmi2"))]
fn add_slots<T: Sample>(finder: &mut Finder<'_>, samples: &[T], slots: &mut [u32]) {
    let Finder { locator, thresholds, start, stride, .. } = *finder;
    let (bias, bits, edge_margin) =
        (locator.bias as u32, locator.fraction_bits, locator.edge_margin as u32);
    let positions = &mut finder.positions[..samples.len()];
    locator.line.positions(samples, positions);
    let mut least_fraction = u32::MAX;
    for position in positions {
        *position = position.wrapping_add(bias);
        least_fraction = least_fraction.min(*position & ((1 << bits) - 1));
    }
    let is_guided = locator.method >= Method::Guided;
    if is_guided {
        finder.search(samples);
    } else if least_fraction < edge_margin {
        finder.check(samples);
    }
    let mut shift = if is_guided { 0 } else { bits };
    if !thresholds.map.is_empty() {
        let positions = &mut finder.positions[..samples.len()];
        positions.iter_mut().for_each(|own| *own = thresholds.map[(*own >> shift) as usize]);
        shift = 0;
    }
    let [first, nan] = [thresholds.first_slot, thresholds.nan_slot].map(|slot| slot as u32);
    for ((slot, position), sample) in slots.iter_mut().zip(&finder.positions).zip(samples) {
        *slot += start + stride * if sample.is_nan() { nan } else { first + (position >> shift) };
    }
}

impl<'a> Finder<'a> {
    pub fn new(
        locator: &'a Locator,
        thresholds: &'a Thresholds,
        (start, stride): (usize, usize),
    ) -> Self {
        let (start, stride) = (start as u32, stride as u32);
        let (positions, due, due_keys) = ([0; BATCH], [0; BATCH], [0; BATCH]);
        Self { locator, thresholds, start, stride, positions, due, due_keys }
    }

    /// Lowers the positions that are one rank too high.
    #[inline(always)]
    fn check<T: Sample>(&mut self, samples: &[T]) {
        let Self { locator, thresholds: Thresholds { keys, .. }, positions, due, due_keys, .. } =
            self;
        let (bits, edge_margin) = (locator.fraction_bits, locator.edge_margin as u32);
        let Some(last) = keys.len().checked_sub(1) else { return };
        for (due, position) in due.iter_mut().zip(&positions[..samples.len()]) {
            let is_due = position & ((1 << bits) - 1) < edge_margin;
            *due = if is_due { (position >> bits).wrapping_sub(1) } else { NOT_DUE };
        }
        // Samples that need no check all read the last key, which stays in the cache.
        for (key, &due) in due_keys.iter_mut().zip(&due[..samples.len()]) {
            *key = keys[last.min(due as usize)];
        }
        let checks = due.iter().zip(&*due_keys).zip(samples);
        for (position, ((&due, &key), sample)) in positions.iter_mut().zip(checks) {
            *position -= u32::from((due != NOT_DUE) & (sample.key() < key)) << bits;
        }
    }

    /// Replaces the positions by ranks.
    #[inline(always)]
    fn search<T: Sample>(&mut self, samples: &[T]) {
        let Self { locator, thresholds: Thresholds { keys, .. }, positions, .. } = self;
        for (position, sample) in positions.iter_mut().zip(samples) {
            let entry = locator.guide[(*position >> locator.fraction_bits) as usize];
            let rest = &keys[(entry >> STEP_BITS) as usize..];
            let is_reached = |&threshold: &i64| threshold <= sample.key();
            let further = match entry % (1 << STEP_BITS) {
                0 | 1 => rest.first().is_some_and(is_reached).into(),
                steps => rest[..rest.len().min(1 << steps)].partition_point(is_reached),
            };
            *position = (entry >> STEP_BITS) + further as u32;
        }
    }
}

impl Locate for Finder<'_> {
    fn add_slots<T: Sample>(&mut self, samples: &[T], slots: &mut [u32]) {
        let Some(widen) = widening::<T>() else { return add_slots(self, samples, slots) };
        let wide = &mut [0.0; BATCH][..samples.len()];
        widen(samples, wide);
        add_slots(self, wide, slots);
    }
}

/// A way to find samples' slots on one axis.
pub trait Locate {
    /// Adds what each sample's slot on this axis counts for to `slots`.
    fn add_slots<T: Sample>(&mut self, samples: &[T], slots: &mut [u32]);
}

/// Searches the thresholds, or without them the edges.
pub struct Searcher<'a> {
    pub binning: &'a Binning,
    pub thresholds: Option<&'a Thresholds>,
    pub axis: usize,
}

impl Locate for Searcher<'_> {
    fn add_slots<T: Sample>(&mut self, samples: &[T], slots: &mut [u32]) {
        let (start, stride) = self.binning.start_and_stride(self.axis);
        for (slot, &sample) in slots.iter_mut().zip(samples) {
            let by_edges = || search(&self.binning.axes[self.axis], sample);
            let own = self.thresholds.map_or_else(by_edges, |thresholds| thresholds.slot(sample));
            *slot += (start + stride * own) as u32;
        }
    }
}
