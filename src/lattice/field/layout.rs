//! Where a field's numbers are in its memory. `cl/lattice/field/field.cl` is the kernels' side.

use std::array::from_fn;
use std::ops::Range;

use super::geometry::{DIRECTIONS, TIME, uint4};
use super::{Lattice, Parity, SiteBox};
use crate::parts::even_part;
use crate::registry::{Kind, Target};
use crate::{Error, Result};

/// Neighbouring threads read one word each of this many sites in one go.
const RUN_SITES: usize = 32;
const WIDEST_WORD_BYTES: usize = 16;
/// Along x, y and z. A multigrid block of that size then takes whole runs.
pub const LONGEST_BRICK: usize = 4;
/// Each is an argument of a kernel. OpenCL allows a quarter of the memory in one.
pub const MOST_SLABS: usize = 32;

/// What a field holds at each site.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Element {
    /// The complex numbers at a site.
    pub numbers: usize,
    /// Kernels read a multiple of this many numbers at a time.
    pub granule: usize,
    /// The bits of each real number.
    pub bits: u32,
    pub arrangement: Arrangement,
}

/// The order of a field's numbers on a device. On the host, it is always lexicographic.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Arrangement {
    /// Runs of sites in lexicographic order, for stencils that reach both parities. Only such a field
    /// may be larger than one allocation.
    Lexicographic,
    /// One parity after the other, each in runs of small bricks of space.
    Bricks,
    /// One parity after the other, with each site's many numbers together.
    WholeSites,
}

/// Everything that decides where a number is.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Layout {
    pub lattice: Lattice,
    pub element: Element,
    /// The parity of its sites, unless it has both.
    pub parity: Option<Parity>,
    /// The number of fields that it holds, one after another.
    pub batch: usize,
    pub brick: [usize; DIRECTIONS],
    /// Whether the parities are apart.
    pub is_checkerboard: bool,
    pub run_sites: usize,
    /// The numbers of a site that lie together.
    pub word_numbers: usize,
    /// The time slices in every slab but perhaps the last.
    pub slab_slices: usize,
    /// Whether its extents are compiled into programs. On a CPU that gains links less than it costs.
    pub has_fixed_extents: bool,
}

/// Some of a field's sites, in lexicographic order.
#[derive(Clone, Copy, Debug)]
pub struct Selection {
    pub sites: SiteBox,
    /// Only the sites of this parity. The box must then have even extents.
    pub parity: Option<Parity>,
    /// The field's number in its batch.
    pub member: usize,
}

/// How an array holds each site of a field.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Packing {
    /// With the numbers that the field has.
    AsStored,
    /// As links with that many rows. A device rebuilds the third from the others, as in SU(3).
    LinkRows(usize),
    /// Only the link along that direction, as it is stored. The host has no need of it.
    Link(usize),
}

impl From<SiteBox> for Selection {
    fn from(sites: SiteBox) -> Self {
        Self { sites, parity: None, member: 0 }
    }
}

impl Selection {
    pub fn volume(&self) -> usize {
        self.sites.volume() >> usize::from(self.parity.is_some())
    }
}

impl Layout {
    /// `parity` needs even extents.
    pub fn new(
        target: &Target,
        lattice: Lattice,
        element: Element,
        parity: Option<Parity>,
        batch: usize,
    ) -> Result<Self> {
        let (whole, is_device) = (lattice.whole(), target.kind != Kind::Host);
        let is = |arrangement| is_device && element.arrangement == arrangement;
        let may_split = element.arrangement == Arrangement::Lexicographic;
        let brick = |mu: usize| 1 << (whole.size[mu] | LONGEST_BRICK).trailing_zeros();
        let widest = WIDEST_WORD_BYTES / number_bytes(element.bits);
        let mut layout = Self {
            lattice,
            element,
            parity,
            batch,
            brick: from_fn(|mu| if is(Arrangement::Bricks) && mu < TIME { brick(mu) } else { 1 }),
            is_checkerboard: parity.is_some() || is_device && !may_split && lattice.is_even(),
            run_sites: if is_device && !is(Arrangement::WholeSites) { RUN_SITES } else { 1 },
            word_numbers: 1 << (element.granule | widest).trailing_zeros(),
            slab_slices: whole.size[TIME],
            has_fixed_extents: target.kind == Kind::Gpu || !may_split,
        };
        let fits = |slices: usize| layout.bytes(slices) <= target.limits.allocation_bytes.into();
        if may_split {
            let most = (1..=whole.size[TIME]).rfind(|&slices| fits(slices)).unwrap_or(1);
            layout.slab_slices = even_part(whole.size[TIME], most);
        }
        let problem = match () {
            _ if u32::try_from(whole.volume()).is_err() => "2^32 sites or more".into(),
            _ if layout.slabs() > MOST_SLABS => {
                format!("over {MOST_SLABS} of the device's largest buffers")
            }
            _ => return Ok(layout),
        };
        Err(Error::OutOfMemory(format!("a field on {lattice} would take {problem}")))
    }

    pub fn slabs(&self) -> usize {
        self.lattice.whole().size[TIME].div_ceil(self.slab_slices)
    }

    pub fn slab_sites(&self) -> usize {
        self.slab_slices * self.lattice.whole().slice_volume()
    }

    /// The parities that it keeps apart for each member of its batch.
    fn parities(&self) -> usize {
        if self.is_checkerboard && self.parity.is_none() { 2 } else { 1 }
    }

    /// The bytes of a slab with that many slices.
    pub fn bytes(&self, slices: usize) -> u128 {
        let Element { numbers, bits, .. } = self.element;
        let scale_bytes = if bits == 16 { size_of::<f32>() } else { 0 };
        let run_bytes = self.run_sites * (numbers * number_bytes(bits) + scale_bytes);
        let run_bytes = run_bytes.next_multiple_of(self.word_numbers * number_bytes(bits));
        let sites =
            (slices * self.lattice.whole().slice_volume()) >> usize::from(self.is_checkerboard);
        let factors = [self.batch, self.parities(), sites.div_ceil(self.run_sites), run_bytes];
        factors.into_iter().fold(1, |bytes: u128, factor| bytes.saturating_mul(factor as u128))
    }

    /// The numbers of a site that are copied at a time, in the field and in an array.
    pub fn parts(&self, packing: Packing) -> [usize; 2] {
        const ROW_NUMBERS: usize = 3;
        match packing {
            Packing::AsStored => [self.word_numbers; 2],
            Packing::LinkRows(rows) => [self.element.numbers / DIRECTIONS, rows * ROW_NUMBERS],
            Packing::Link(_) => [self.element.numbers / DIRECTIONS; 2],
        }
    }

    /// Which of a site's parts are copied.
    pub fn copied_parts(&self, packing: Packing) -> Range<usize> {
        match packing {
            Packing::Link(mu) => mu..mu + 1,
            _ => 0..self.element.numbers / self.parts(packing)[0],
        }
    }

    /// The numbers of a site in an array.
    pub fn packed_numbers(&self, packing: Packing) -> usize {
        self.copied_parts(packing).len() * self.parts(packing)[1]
    }

    /// The members of the kernels' `Field`, for the argument called `name`.
    pub fn initialiser(&self, name: &str) -> String {
        let Self { lattice, element, batch, run_sites, word_numbers, .. } = *self;
        let [extents, border, slab_sites] = match self.has_fixed_extents {
            true => [
                uint4(lattice.whole().size),
                uint4(lattice.interior().origin),
                format!("{}u", self.slab_sites()),
            ],
            false => ["extents", "border", "slab_sites"].map(|member| format!("{name}_{member}")),
        };
        format!(
            ".extents = {extents}, .border = {border}, .slab_sites = {slab_sites}, .slab_count = {}, .brick = {}, \
             .is_checkerboard = {}, .parities = {}, .batch = {batch}, .numbers = {}, .bits = {}, \
             .word_numbers = {word_numbers}, .run_sites = {run_sites}",
            self.slabs(),
            uint4(self.brick),
            self.is_checkerboard,
            self.parities(),
            element.numbers,
            element.bits,
        )
    }
}

fn number_bytes(bits: u32) -> usize {
    2 * bits as usize / 8
}
