//! The host's side of `cl/histogram/walk.cl`: how a region is cut into aligned packs.

use bytemuck::{Pod, Zeroable};

use crate::histogram::Region;
use crate::histogram::sample::{Encoding, Format};
use crate::registry::{Defines, Grid, Values};
use crate::runtime::{Program, Untyped};

pub(super) const MAX_COLUMNS: usize = 3;
/// Keeps a launch's indices, and a group's counts, within 32 bits.
pub(super) const MAX_LAUNCH_PIXELS: usize = 1 << 30;
pub(super) const VECTOR_BYTES: usize = 16;

/// What a pixel is made of.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct PixelFormat {
    pub sample: Format,
    pub axes: usize,
    pub channels: usize,
    pub is_joint: bool,
    pub weight_bits: u32,
}

/// The form of the walk that a program is compiled for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Walk {
    pub pixel: PixelFormat,
    is_strided: bool,
    is_vectorised: bool,
}

crate::cl_struct! {
    #[derive(Clone, Copy, Debug, Pod, Zeroable)]
    pub(super) struct Shape {
        /// The index in its buffer of the first element of each column, and then of the weights.
        starts: [u64; MAX_COLUMNS + 1],
        stride: u64,
        rows: u32,
        row_pixels: u32,
        row_packs: u32,
        /// The pixels before a row's first aligned pack are `(head + row * head_step) % pack`.
        head: u32,
        head_step: u32,
        padding: u32,
    }
}

crate::arguments! {
    /// A region in the device's memory.
    #[derive(Clone, Copy)]
    pub(super) struct RegionArguments<'a> {
        first: Untyped<'a>,
        second: Untyped<'a>,
        third: Untyped<'a>,
        weights: Untyped<'a>,
        shape: Shape,
    }
}

impl<'a> RegionArguments<'a> {
    pub fn new(
        [first, second, third, weights]: [Untyped<'a>; MAX_COLUMNS + 1],
        shape: Shape,
    ) -> Self {
        Self { first, second, third, weights, shape }
    }
}

impl PixelFormat {
    /// For each array that is read, its place in `Shape::starts`, and its bytes per element.
    fn arrays(self) -> impl Iterator<Item = (usize, usize)> + Clone {
        let columns = 0..if self.is_joint { self.axes } else { 1 };
        let weights =
            (self.weight_bits > 0).then_some((MAX_COLUMNS, self.weight_bits as usize / 8));
        columns.map(move |column| (column, self.sample.bits as usize / 8)).chain(weights)
    }

    fn bytes(self) -> usize {
        self.arrays().map(|(_, bytes)| bytes * self.channels).sum()
    }

    /// The fewest pixels that fill whole vectors in every array.
    fn pack(self) -> usize {
        let alignments =
            self.arrays().map(|(_, bytes)| 1 << (bytes * self.channels).trailing_zeros());
        VECTOR_BYTES.div_ceil(alignments.min().unwrap_or(1))
    }

    /// The pixels to skip from `starts` until every array is at a vector's boundary, if any do.
    fn head(self, starts: [usize; MAX_COLUMNS + 1]) -> Option<usize> {
        (0..self.pack()).find(|skipped| {
            self.arrays().all(|(array, bytes)| {
                ((starts[array] + skipped * self.channels) * bytes).is_multiple_of(VECTOR_BYTES)
            })
        })
    }
}

impl Walk {
    /// `starts` are the indices of the region's first elements in their buffers.
    pub fn new(
        pixel: PixelFormat,
        starts: [usize; MAX_COLUMNS + 1],
        region: Region,
    ) -> (Self, Shape) {
        let is_strided = region.rows > 1;
        let stride = if is_strided { region.stride } else { 0 };
        let heads = pixel.head(starts).zip(pixel.head([stride; MAX_COLUMNS + 1]));
        let walk = Self { pixel, is_strided, is_vectorised: heads.is_some() };
        let (head, head_step) = heads.unwrap_or_default();
        let longest_head = if head_step == 0 { head } else { walk.pack() - 1 };
        let shape = Shape {
            starts: starts.map(|start| start as u64),
            stride: stride as u64,
            rows: region.rows as u32,
            row_pixels: region.columns as u32,
            row_packs: (region.columns.saturating_sub(longest_head) / walk.pack()) as u32,
            head: head as u32,
            head_step: head_step as u32,
            padding: 0,
        };
        (walk, shape)
    }

    fn pack(self) -> usize {
        if self.is_vectorised { self.pixel.pack() } else { 1 }
    }

    /// The packs that a thread loads before it looks at any.
    fn packs_at_once(self, values: &Values) -> usize {
        let items = values.integer("items_per_thread") as usize;
        let packs = match self.is_vectorised {
            true => items * VECTOR_BYTES / (self.pack() * self.pixel.bytes()),
            false => items * VECTOR_BYTES / size_of::<u32>() / self.pixel.axes,
        };
        packs.max(1)
    }

    /// The pixels that a group takes at a time.
    pub fn tile_pixels(self, values: &Values) -> usize {
        values.threads() as usize * self.packs_at_once(values) * self.pack()
    }

    pub fn defines(self, values: &Values) -> Defines {
        let PixelFormat { sample, axes, channels, is_joint, weight_bits } = self.pixel;
        let sign = if sample.encoding == Encoding::Signed { "" } else { "u" };
        let width = ["char", "short", "int", "long"][sample.bits.ilog2() as usize - 3];
        Defines::new()
            .with("SAMPLE", format_args!("{sign}{width}"))
            .with("SAMPLE_BITS", sample.bits)
            .with("ENCODING", sample.encoding as u8)
            .with("AXES", axes)
            .with("CHANNELS", channels)
            .flag("JOINT", is_joint)
            .with("WEIGHT_BITS", weight_bits)
            .flag("STRIDED", self.is_strided)
            .flag("VECTORISED", self.is_vectorised)
            .with("PACK", self.pack())
            .with("PACKS_AT_ONCE", self.packs_at_once(values))
    }

    /// The groups that share `pixels` pixels, where `slices` groups read each share.
    pub fn walkers(self, program: &Program, pixels: usize, slices: usize) -> usize {
        let values = program.values();
        let groups = program.groups(Grid::Automatic).min(values.integer("max_grid_size") as usize);
        let tile_bytes =
            (values.threads() * values.integer("items_per_thread")) as usize * VECTOR_BYTES;
        (groups / slices).clamp(1, (pixels * self.pixel.bytes()).div_ceil(tile_bytes))
    }
}
