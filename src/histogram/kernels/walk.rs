//! The host's side of `cl/histogram/walk.cl`: how a region is cut into aligned packs.

use bytemuck::{Pod, Zeroable};

use crate::Result;
use crate::histogram::Region;
use crate::histogram::sample::Format;
use crate::registry::{Defines, Grid, Values};
use crate::runtime::{Argument, Binder, Program, Untyped};

/// Keeps a launch's indices, and a group's counts, within 32 bits.
pub(super) const MAX_LAUNCH_PIXELS: usize = 1 << 30;
pub(super) const VECTOR_BYTES: usize = 16;
const WORD_BYTES: usize = size_of::<u32>();

/// A column on the device.
#[derive(Clone, Copy, Debug)]
pub(super) struct Array<'a> {
    pub buffer: Untyped<'a>,
    /// The index in the buffer from which a region's offset counts.
    pub start: usize,
    pub format: Format,
}

/// The form of the walk that a program is compiled for.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) struct Walk {
    pub formats: Vec<Format>,
    pub channels: usize,
    is_strided: bool,
    is_vectorised: bool,
}

crate::cl_struct! {
    #[derive(Clone, Copy, Debug, Pod, Zeroable)]
    pub(super) struct Shape {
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

/// A region of some arrays, as a kernel takes it.
pub(super) struct Pixels<'a> {
    arrays: &'a [Array<'a>],
    offset: usize,
    shape: Shape,
}

impl Argument for &Pixels<'_> {
    fn declare(_: &str, variant: &Defines, list: &mut Vec<String>) {
        for column in 0..variant.get("COLUMNS").and_then(|count| count.parse().ok()).unwrap_or(0) {
            Untyped::declare(&format!("column_{column}"), variant, list);
            u64::declare(&format!("start_{column}"), variant, list);
        }
        Shape::declare("shape", variant, list);
    }

    fn bind(&self, name: &str, binder: &mut Binder) -> Result<()> {
        for Array { buffer, start, format } in self.arrays {
            buffer.bind(name, binder)?;
            (((start + self.offset) * format.bytes()) as u64).bind(name, binder)?;
        }
        self.shape.bind(name, binder)
    }
}

impl Walk {
    pub fn new(arrays: &[Array], channels: usize, region: Region) -> Self {
        let formats = arrays.iter().map(|array| array.format).collect();
        let walk = Self { formats, channels, is_strided: region.rows > 1, is_vectorised: true };
        Self { is_vectorised: walk.heads(arrays, region).is_some(), ..walk }
    }

    /// The region must have this walk, or be a part of one that has.
    pub fn pixels<'a>(&self, arrays: &'a [Array<'a>], region: Region) -> Pixels<'a> {
        let (head, head_step) = self.heads(arrays, region).expect("the walk's alignment");
        let longest_head = if head_step == 0 { head } else { self.pack() - 1 };
        let shape = Shape {
            stride: region.stride as u64,
            rows: region.rows as u32,
            row_pixels: region.columns as u32,
            row_packs: (region.columns.saturating_sub(longest_head) / self.pack()) as u32,
            head: head as u32,
            head_step: head_step as u32,
            padding: 0,
        };
        Pixels { arrays, offset: region.offset, shape }
    }

    /// The pixels before the first row's first pack, and how many more each further row has.
    fn heads(&self, arrays: &[Array], region: Region) -> Option<(usize, usize)> {
        let head = |start: &dyn Fn(&Array) -> usize| {
            (0..self.pack()).find(|skipped| {
                arrays.iter().all(|array| {
                    let byte = (start(array) + skipped * self.channels) * array.format.bytes();
                    let vector = VECTOR_BYTES.min(self.pack() * self.alignment(array.format));
                    !self.is_vectorised || byte.is_multiple_of(vector)
                })
            })
        };
        let stride = if self.is_strided { region.stride } else { 0 };
        head(&|array| array.start + region.offset).zip(head(&|_| stride))
    }

    /// The greatest power of two that divides a pixel's bytes in a column.
    fn alignment(&self, format: Format) -> usize {
        1 << (format.bytes() * self.channels).trailing_zeros()
    }

    /// The fewest pixels that fill whole vectors in the widest column, and whole words in every one.
    pub fn pack(&self) -> usize {
        let alignments = self.formats.iter().map(|&format| self.alignment(format));
        let (least, most) = (alignments.clone().min().unwrap_or(1), alignments.max().unwrap_or(1));
        if self.is_vectorised { VECTOR_BYTES.div_ceil(most).max(WORD_BYTES / least) } else { 1 }
    }

    fn pixel_bytes(&self) -> usize {
        self.formats.iter().map(|format| format.bytes() * self.channels).sum()
    }

    /// The packs that a thread loads before it looks at any.
    fn packs_at_once(&self, values: &Values) -> usize {
        // Samples that are loaded one by one take a register each.
        let pack_bytes =
            (self.pack() * self.pixel_bytes()).max(WORD_BYTES * self.channels * self.formats.len());
        (values.integer("items_per_thread") as usize * VECTOR_BYTES / pack_bytes).max(1)
    }

    /// The pixels that a group takes at a time.
    pub fn tile_pixels(&self, values: &Values) -> usize {
        values.threads() as usize * self.packs_at_once(values) * self.pack()
    }

    pub fn defines(&self, values: &Values, is_contiguous: bool) -> Defines {
        let pointer = |column| format!("(global const uchar *)column_{column} + start_{column}");
        let widest = self.formats.iter().map(|format| format.bytes()).max().unwrap_or(1);
        Defines::new()
            .with("COLUMNS", self.formats.len())
            .with("CHANNELS", self.channels)
            .list("FORMAT_OF", self.formats.iter().map(|format| format.code()))
            .with(
                "COLUMN_POINTERS",
                Vec::from_iter((0..self.formats.len()).map(pointer)).join(", "),
            )
            .flag("STRIDED", self.is_strided)
            .flag("CONTIGUOUS", is_contiguous)
            .flag("VECTORISED", self.is_vectorised)
            .with("PACK", self.pack())
            .with("PACK_WORDS", (self.pack() * self.channels * widest).div_ceil(WORD_BYTES))
            .with("PACKS_AT_ONCE", self.packs_at_once(values))
    }

    /// The groups that share `pixels` pixels, where `slices` groups read each share.
    pub fn walkers(&self, program: &Program, pixels: usize, slices: usize) -> usize {
        let values = program.values();
        let groups = program.groups(Grid::Automatic).min(values.integer("max_grid_size") as usize);
        (groups / slices).clamp(1, pixels.div_ceil(self.tile_pixels(values)))
    }
}

/// What the parameter `walk` says.
pub(super) fn is_contiguous(values: &Values) -> bool {
    values.get("walk") == Some(&"contiguous".into())
}
