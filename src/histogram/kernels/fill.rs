//! Launches `histogram_fill`, piece by piece where the input is long or on the host.

use std::sync::Arc;

use bytemuck::Pod;

use super::FILL;
use super::plan::{Piece, Plan};
use super::tables::Locators;
use super::verify::KnownInput;
use super::walk::{MAX_COLUMNS, MAX_LAUNCH_PIXELS, PixelFormat, RegionArguments, Walk};
use crate::histogram::binning::{Binning, Pixels};
use crate::histogram::contents::Contents;
use crate::histogram::locator::Style;
use crate::histogram::sample::Format;
use crate::histogram::thresholds::Thresholds;
use crate::histogram::{Axis, Region, Sample, Weight};
use crate::registry::Class;
use crate::runtime::{Untyped, find_or_make};
use crate::{Buffer, Context, Input, Result};

/// The class of a fill of `bytes` bytes of samples.
pub fn class(binning: &Binning, format: Format, is_weighted: bool, bytes: usize) -> Class {
    let edges = if binning.axes.iter().all(Axis::is_even) { "even" } else { "range" };
    let form = match binning {
        Binning { is_joint: true, .. } => "joint",
        Binning { channels: 1, .. } => "single",
        _ => "multi",
    };
    let bins = match binning.bins().div_ceil(1024) {
        0..=1 => "bins-1k",
        2..=4 => "bins-4k",
        5..=16 => "bins-16k",
        17..=128 => "bins-128k",
        _ => "bins-more",
    };
    let weights = if is_weighted { "weighted" } else { "unweighted" };
    Class::new(&[format.name, edges, form, bins, weights, size_tag(bytes)].join(" "))
}

fn size_tag(bytes: usize) -> &'static str {
    match bytes >> 20 {
        0..8 => "small",
        8..128 => "medium",
        _ => "large",
    }
}

/// What a histogram keeps so that later fills need not prepare it again.
#[derive(Debug, Default)]
pub struct Filler {
    /// A plan for each form of the walk and class of size.
    plans: Vec<((Walk, &'static str), Plan)>,
    /// The context's revision when the plans were made.
    revision: u64,
    locators: Vec<((Format, Style), Arc<Locators>)>,
    /// Where pieces of host slices go: the columns, then the weights.
    staging: [Option<Buffer<u8>>; MAX_COLUMNS + 1],
}

impl Filler {
    pub fn fill<T: Sample, W: Weight>(
        &mut self,
        context: &Context,
        binning: &Binning,
        thresholds: &[Thresholds],
        pixels: &Pixels<T, W>,
        contents: &mut Contents,
    ) -> Result<()> {
        let Self { plans, revision, locators, staging } = self;
        let earlier = std::mem::replace(revision, context.revision());
        plans.retain(|_| earlier == *revision);
        let Binning { channels, is_joint, .. } = *binning;
        let accumulator = contents.accumulator;
        let weight_bits = accumulator.weight_bits();
        let pixel = PixelFormat {
            sample: T::FORMAT,
            axes: binning.axes.len(),
            channels,
            is_joint,
            weight_bits,
        };

        for piece in pixels.region.split(piece_pixels(context, pixels, channels), channels) {
            let mut arrays = [(Untyped::NULL, 0); MAX_COLUMNS + 1];
            let [column_stagings @ .., weight_staging] = staging;
            for ((array, &column), staging) in
                arrays.iter_mut().zip(pixels.columns).zip(column_stagings)
            {
                *array = place(context, column, piece, channels, staging)?;
            }
            if let Some(weights) = pixels.weights {
                arrays[MAX_COLUMNS] = place(context, weights, piece, channels, weight_staging)?;
            }
            let starts = arrays.map(|array| array.1);
            let (walk, shape) = Walk::new(pixel, starts, piece);

            let bytes = piece.pixels() * channels * pixels.columns.len() * size_of::<T>();
            let plan = find_or_make(plans, (walk, size_tag(bytes)), || {
                let values =
                    context.values(&FILL, &class(binning, T::FORMAT, weight_bits > 0, bytes))?;
                let style = Style {
                    density: values.integer("guide_density"),
                    may_widen: values.integer("wide_positions") == 1,
                };
                let make = || Locators::new(context, binning, thresholds, style).map(Arc::new);
                let locators = find_or_make(locators, (T::FORMAT, style), make)?.clone();
                let plan = Plan::new(context, binning, accumulator, walk, &values, locators)?;
                let known =
                    KnownInput { context, binning, thresholds, accumulator, starts, like: piece };
                known.verify::<T, W>(&plan).map(|()| plan)
            })?;
            let piece = Piece {
                region: RegionArguments::new(arrays.map(|array| array.0), shape),
                pixels: piece.pixels(),
            };
            // SAFETY: the piece lies within every array, and the plan is for its walk and for the
            // binning of the contents.
            unsafe { plan.launch(context, piece, contents) }?;
        }
        Ok(())
    }
}

/// The most pixels in one launch.
fn piece_pixels<T, W>(context: &Context, pixels: &Pixels<T, W>, channels: usize) -> usize {
    let weights_travel = matches!(pixels.weights, Some(Input::Slice(_)));
    let travelling = pixels.columns.iter().filter(|column| matches!(column, Input::Slice(_)));
    let pixel_bytes = travelling.count() * channels * size_of::<T>()
        + usize::from(weights_travel) * size_of::<W>();
    // A power of two keeps every piece aligned as the first is.
    context
        .piece_bytes()
        .checked_div(pixel_bytes)
        .map_or(MAX_LAUNCH_PIXELS, |pixels| 1 << pixels.max(1).ilog2())
}

/// A buffer that holds `piece` of `input`, and the index at which it starts there.
fn place<'a, E: Pod>(
    context: &Context,
    input: Input<'a, E>,
    piece: Region,
    channels: usize,
    staging: &'a mut Option<Buffer<u8>>,
) -> Result<(Untyped<'a>, usize)> {
    match input {
        Input::View(view) => Ok((Untyped::new(view.buffer()), view.offset() + piece.offset)),
        Input::Slice(slice) => {
            let bytes: &[u8] = bytemuck::cast_slice(&slice[piece.offset..][..piece.span(channels)]);
            let buffer = context.scratch(staging, bytes.len())?;
            buffer.write(0, bytes)?;
            Ok((Untyped::new(buffer), 0))
        }
    }
}
