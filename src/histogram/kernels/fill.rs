//! Launches `histogram_fill`, piece by piece where the input is long or on the host.

use std::sync::Arc;

use bytemuck::Pod;

use super::FILL;
use super::layout::{Layout, Problem};
use super::queues::{QueueShape, Traffic};
use super::tables::Locators;
use super::walk::{MAX_COLUMNS, MAX_LAUNCH_PIXELS, PixelFormat, Walk};
use crate::histogram::engine::{Binning, Contents, Pixels, find_or_make};
use crate::histogram::locator::Style;
use crate::histogram::sample::Format;
use crate::histogram::sums::Accumulator;
use crate::histogram::thresholds::Thresholds;
use crate::histogram::{Axis, Region, Sample, Weight};
use crate::registry::{Class, Grid};
use crate::runtime::{Arg, Kept, Program};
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
    /// By form of the walk and by size.
    plans: Kept<Vec<((Walk, &'static str), Plan)>>,
    locators: KnownLocators,
    /// Where pieces of host slices go: the columns, then the weights.
    landing: [Option<Buffer<u8>>; MAX_COLUMNS + 1],
}

/// For the groups' own copies, or for their queues.
#[derive(Default)]
struct Scratch(Option<Buffer<u8>>);

type KnownLocators = Vec<((Format, Style), Arc<Locators>)>;

#[derive(Debug)]
struct Plan {
    /// The one that reads the samples, then any that reads its queues.
    passes: Vec<(Program, Layout)>,
    locators: Arc<Locators>,
}

impl Plan {
    fn new(
        context: &Context,
        binning: &Binning,
        thresholds: &[Thresholds],
        accumulator: Accumulator,
        walk: Walk,
        class: &Class,
        known: &mut KnownLocators,
    ) -> Result<Self> {
        let (values, format) = (context.values(&FILL, class)?, thresholds[0].format);
        let style = Style {
            density: values.integer("guide_density"),
            may_widen: values.integer("wide_positions") == 1,
        };
        let make = || Locators::new(context, binning, thresholds, style).map(Arc::new);
        let locators = find_or_make(known, (format, style), make)?.clone();
        let target = context.target();
        let problem =
            Problem { binning, format, accumulator, locators: &locators, values: &values, target };
        let (first, second) = problem.layouts();
        let passes = [first].into_iter().chain(second).map(|layout| {
            let variant = accumulator.define(layout.define(walk.defines(&values)));
            let variant = variant.with("METHODS", format_args!("{:#x}", locators.methods));
            Ok((context.compile(&values, variant)?, layout))
        });
        Ok(Self { passes: passes.collect::<Result<_>>()?, locators })
    }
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
        let Self { plans, locators, landing } = self;
        let plans = plans.get(context, || Ok(vec![]))?;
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
            let mut arrays = [(Arg::NULL, 0); MAX_COLUMNS + 1];
            let [column_landings @ .., weight_landing] = landing;
            for ((array, &column), landing) in
                arrays.iter_mut().zip(pixels.columns).zip(column_landings)
            {
                *array = place(context, column, piece, channels, landing)?;
            }
            if let Some(weights) = pixels.weights {
                arrays[MAX_COLUMNS] = place(context, weights, piece, channels, weight_landing)?;
            }
            let (walk, shape) = Walk::new(pixel, arrays.map(|array| array.1), piece);

            let bytes = piece.pixels() * channels * pixels.columns.len() * size_of::<T>();
            let Plan { passes, locators } = find_or_make(plans, (walk, size_tag(bytes)), || {
                let class = class(binning, T::FORMAT, weight_bits > 0, bytes);
                Plan::new(context, binning, thresholds, accumulator, walk, &class, locators)
            })?;

            let walkers = |(program, layout): &(Program, Layout)| {
                walk.walkers(program, piece.pixels(), layout.slices())
                    .min(layout.most_walkers(piece.pixels(), context.target()))
            };
            let queues = passes.get(1).map_or(QueueShape::default(), |(program, layout)| {
                let tile = walk.tile_pixels(program.values());
                let traffic = Traffic {
                    slices: layout.slices(),
                    writers: walkers(&passes[0]),
                    tile_records: tile * binning.axes.len() / binning.columns(),
                    tiles: piece.pixels().div_ceil(tile),
                    weight_bits,
                    stage_bytes: passes[0].1.stage_bytes(),
                };
                QueueShape::new(traffic, program.values(), context.target())
            });
            let own_bytes = walkers(&passes[0]) * passes[0].1.own_words() * size_of::<u32>();
            context.with_kept(|Scratch(scratch)| -> Result<_> {
                let scratch = context.scratch(scratch, own_bytes + queues.bytes())?;
                for round in queues.rounds() {
                    for pass @ (program, layout) in &*passes {
                        let to_zero =
                            if contents.is_spare_zero { 0 } else { contents.spare.len() as u32 };
                        let [first, second, third, weights] = arrays.map(|array| array.0);
                        let args = [
                            first,
                            second,
                            third,
                            weights,
                            Arg::value(&shape),
                            Arg::array(&locators.axes),
                            Arg::value(&layout.argument),
                            Arg::input(&locators.tables),
                            Arg::output(&mut contents.counts),
                            Arg::output(&mut contents.totals),
                            Arg::output(scratch),
                            Arg::value(&round),
                            Arg::output(&mut contents.spare),
                            Arg::value(&to_zero),
                        ];
                        // SAFETY: the piece lies within every array, and the locators give no slot
                        // outside the binning, for which the contents and the layout were sized.
                        unsafe {
                            program.launch(Grid::Groups(walkers(pass) * layout.slices()), &args)
                        }?;
                        contents.is_spare_zero = !contents.spare.is_empty();
                    }
                }
                Ok(())
            })?;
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
    landing: &'a mut Option<Buffer<u8>>,
) -> Result<(Arg<'a>, usize)> {
    match input {
        Input::View(view) => Ok((Arg::input(view.buffer()), view.offset() + piece.offset)),
        Input::Slice(slice) => {
            let bytes: &[u8] = bytemuck::cast_slice(&slice[piece.offset..][..piece.span(channels)]);
            let buffer = context.scratch(landing, bytes.len())?;
            buffer.write(0, bytes)?;
            Ok((Arg::input(buffer), 0))
        }
    }
}
