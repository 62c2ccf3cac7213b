//! Launches a fill: piece by piece where the input is long or on the host, and for a few weights at a time.

use std::ops::Range;
use std::sync::Arc;

use super::declarations::FILL;
use super::plan::{Form, Piece, Plan};
use super::tables::Locators;
use super::terms::{Sums, Terms};
use super::verify::KnownInput;
use super::walk::{Array, MAX_LAUNCH_PIXELS, Walk};
use crate::histogram::binning::Binning;
use crate::histogram::sample::Format;
use crate::histogram::tallies::Tallies;
use crate::histogram::thresholds::Thresholds;
use crate::histogram::{Axis, Column, Region, Samples, Storage};
use crate::parts::even_part;
use crate::registry::Class;
use crate::runtime::{Untyped, find_or_make};
use crate::{Buffer, Context, Result};

/// The class of a fill of `bytes` bytes of samples, whose first axis has that format.
pub fn class(
    binning: &Binning,
    format: Format,
    (storage, sets): (Storage, usize),
    bytes: usize,
) -> Class {
    let edges = if binning.axes.iter().all(Axis::is_even) { "even" } else { "range" };
    let form = match binning.columns() {
        _ if !binning.is_joint() => "multi",
        1 => "single",
        _ => "joint",
    };
    let bins = match binning.bins().div_ceil(1024) {
        0..=1 => "bins-1k",
        2..=4 => "bins-4k",
        5..=16 => "bins-16k",
        17..=128 => "bins-128k",
        _ => "bins-more",
    };
    let sums = match storage {
        Storage::Counts => "unweighted",
        Storage::Weights => "weighted",
        Storage::Means | Storage::WeightedMeans => "weighted mean",
    };
    let sets = if sets > 1 { "varied" } else { "" };
    Class::new(&[&format.name(), edges, form, bins, sums, sets, size_tag(bytes)].join(" "))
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
    /// A plan for each walk, with or without a mask, and for each class of size.
    plans: Vec<((Walk, bool, &'static str), Plan)>,
    /// The context's revision when the plans were made.
    revision: u64,
    locators: Vec<(Locating, Arc<Locators>)>,
}

/// The axes' formats, and the parameter `wide_positions`.
type Locating = (Vec<Format>, bool);

/// Where pieces of host slices go, one for each column. All of a context's histograms share it.
#[derive(Default)]
struct Staging(Vec<Option<Buffer<u8>>>);

impl Filler {
    pub fn fill(
        &mut self,
        context: &Context,
        (binning, thresholds): (&Binning, &[Thresholds]),
        samples: &Samples,
        region: Region,
        tallies: &mut Tallies,
    ) -> Result<()> {
        let earlier = std::mem::replace(&mut self.revision, context.revision());
        self.plans.retain(|_| earlier == self.revision);
        let (channels, columns) = (binning.channels, samples.columns().count());
        let batches = batches(context, binning, samples, tallies)?;
        context.with_scratch(|Staging(staging)| {
            staging.resize_with(staging.len().max(columns), || None);
            for piece in region.split(piece_pixels(context, samples, channels), channels) {
                let arrays = samples
                    .columns()
                    .zip(&mut *staging)
                    .map(|(column, staging)| place(context, column, piece, channels, staging));
                let (all, region) =
                    (arrays.collect::<Result<Vec<_>>>()?, Region { offset: 0, ..piece });
                let (common, weights) = all.split_at(columns - samples.weights.len());
                let bytes = region.pixels()
                    * channels
                    * all.iter().map(|array| array.format.bytes()).sum::<usize>();
                for (sets, terms) in &batches {
                    let arrays = &[common, &weights[sets.clone()]].concat();
                    let (piece, walk) = (
                        Piece { arrays, region, first_set: sets.start },
                        Walk::new(arrays, channels, region),
                    );
                    let form = Form { walk, has_mask: samples.mask.is_some(), terms: *terms };
                    let plan = self.plan(context, (binning, thresholds), form, piece, bytes)?;
                    // SAFETY: the piece lies within every array, and the plan is for its walk and for
                    // the tallies, which have a set for each weight.
                    unsafe { plan.launch(context, piece, tallies) }?;
                }
            }
            Ok(())
        })
    }

    fn plan(
        &mut self,
        context: &Context,
        (binning, thresholds): (&Binning, &[Thresholds]),
        form: Form,
        piece: Piece,
        bytes: usize,
    ) -> Result<&mut Plan> {
        let Self { plans, locators, .. } = self;
        find_or_make(plans, (form.walk.clone(), form.has_mask, size_tag(bytes)), || {
            let class = class(
                binning,
                form.walk.formats[0],
                (form.terms.totals.storage, form.terms.sets),
                bytes,
            );
            let values = context.values(&FILL, &class)?;
            let (formats, may_widen) = (
                thresholds.iter().map(|axis| axis.format).collect(),
                values.integer("wide_positions") == 1,
            );
            let make = || Locators::new(context, binning, thresholds, may_widen).map(Arc::new);
            let locators = find_or_make(locators, (formats, may_widen), make)?.clone();
            let plan = Plan::new(context, binning, form, (&class, &values), locators)?;
            KnownInput { context, binning, thresholds, like: piece }.verify(&plan).map(|()| plan)
        })
    }
}

/// The weights that each launch takes: a few of one type, and no more than have cells in local memory.
fn batches(
    context: &Context,
    binning: &Binning,
    samples: &Samples,
    tallies: &Tallies,
) -> Result<Vec<(Range<usize>, Terms)>> {
    let value = samples.values.map(|column| column.format);
    let terms = |weight, sets| Terms { totals: tallies.form, weight, value, sets };
    if let [] | [_] = samples.weights[..] {
        return Ok(vec![(
            0..samples.weights.len(),
            terms(samples.weights.first().map(|own| own.format), 1),
        )]);
    }
    let bytes = samples.columns().map(|column| column.len * column.format.bytes()).sum();
    let class =
        class(binning, samples.variables[0].format, (tallies.form.storage, tallies.sets), bytes);
    let look_up = || Ok(context.values(&FILL, &class)?.integer("max_weights") as usize);
    let most_sets = *context.cached((FILL.name, class.clone()), look_up)?;
    let cell_words = context.target().limits.local_bytes as usize
        / size_of::<u32>()
        / (tallies.counts.len() + 2);
    let (mut batches, mut first) = (vec![], 0);
    for run in samples.weights.chunk_by(|a, b| a.format == b.format) {
        let weight = Some(run[0].format);
        let most = (1..=most_sets)
            .rfind(|&sets| terms(weight, sets).cell_words(Sums::NARROW) < cell_words);
        for batch in run.chunks(even_part(run.len(), most.unwrap_or(1))) {
            batches.push((first..first + batch.len(), terms(weight, batch.len())));
            first += batch.len();
        }
    }
    Ok(batches)
}

/// The most pixels in one launch.
fn piece_pixels(context: &Context, samples: &Samples, channels: usize) -> usize {
    let travelling = samples.columns().filter(|column| column.buffer.is_none());
    let pixel_bytes: usize = travelling.map(|column| channels * column.format.bytes()).sum();
    // A power of two keeps every piece aligned as the first is.
    context
        .piece_bytes()
        .checked_div(pixel_bytes)
        .map_or(MAX_LAUNCH_PIXELS, |pixels| 1 << pixels.max(1).ilog2())
}

/// An array that starts with `piece` of `column`.
fn place<'a>(
    context: &Context,
    column: &Column<'a>,
    piece: Region,
    channels: usize,
    staging: &'a mut Option<Buffer<u8>>,
) -> Result<Array<'a>> {
    let format = column.format;
    if let Some((buffer, start)) = column.buffer {
        return Ok(Array { buffer, start: start + piece.offset, format });
    }
    let bytes =
        &column.bytes[piece.offset * format.bytes()..][..piece.span(channels) * format.bytes()];
    let buffer = context.scratch(staging, bytes.len())?;
    buffer.write(0, bytes)?;
    Ok(Array { buffer: Untyped::new(buffer), start: 0, format })
}
