use std::array::from_fn;
use std::fmt;
use std::ops::Range;
use std::str::FromStr;

use bytemuck::{Pod, Zeroable};

use crate::error::ensure;
use crate::runtime::Uint4;
use crate::{Error, Result};

pub(in crate::lattice) const DIRECTIONS: usize = 4;
pub(in crate::lattice) const TIME: usize = 3;
pub(in crate::lattice) const DIRECTION_NAMES: [char; DIRECTIONS] = ['x', 'y', 'z', 't'];

/// Keeps a place within a time slice within 32 bits.
const MOST_SLICE_SITES: u128 = 1 << 26;
const MOST_SLICES: u128 = 1 << 16;

/// The sites of a four-dimensional lattice: an interior, and perhaps a border around it.
///
/// Observables measure the interior. A direction without a border is periodic; along the others,
/// the neighbours of the outermost sites are in the border.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Lattice {
    extents: [usize; DIRECTIONS],
    border: [usize; DIRECTIONS],
}

/// One end of a direction.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Side {
    /// Towards falling coordinates.
    Backward,
    /// Towards rising coordinates.
    Forward,
}

/// Whether the sum of a site's coordinates is even or odd.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Parity {
    /// An even sum, as the origin has.
    Even,
    /// An odd sum.
    Odd,
}

/// -1, 0 or 1 along each direction.
pub(in crate::lattice) type Steps = [isize; DIRECTIONS];

/// A box of sites, in coordinates that start at the corner of the border.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct SiteBox {
    /// Its first site.
    pub origin: [usize; DIRECTIONS],
    /// Its extents.
    pub size: [usize; DIRECTIONS],
}

impl Lattice {
    /// A periodic lattice. The extents may be odd and unequal.
    ///
    /// # Errors
    /// If an extent is zero, a time slice has over 2^26 sites, or there are over 65,536 slices.
    pub fn new(extents: [usize; DIRECTIONS]) -> Result<Self> {
        Self::extended(extents, [0; DIRECTIONS])
    }

    /// A lattice with `border` more sites on both sides of each direction.
    ///
    /// # Errors
    /// As [`Lattice::new`], counting the borders; or if a border is wider than the interior.
    pub fn extended(extents: [usize; DIRECTIONS], border: [usize; DIRECTIONS]) -> Result<Self> {
        for (mu, name) in DIRECTION_NAMES.into_iter().enumerate() {
            let (extent, border) = (extents[mu], border[mu]);
            ensure!(extent > 0, "the lattice has no sites along {name}");
            ensure!(
                border <= extent,
                "the border of {border} along {name} is wider than the {extent} sites inside"
            );
        }
        let [x, y, z, t] = from_fn(|mu| extents[mu] as u128 + 2 * border[mu] as u128);
        ensure!(
            x.saturating_mul(y).saturating_mul(z) <= MOST_SLICE_SITES && t <= MOST_SLICES,
            "a lattice of {x}x{y}x{z}x{t} is past the limit of {MOST_SLICES} time slices of {MOST_SLICE_SITES} sites"
        );
        Ok(Self { extents, border })
    }

    /// The extents of the interior.
    pub fn extents(&self) -> [usize; DIRECTIONS] {
        self.extents
    }

    /// The number of interior sites.
    pub fn volume(&self) -> usize {
        self.interior().volume()
    }

    /// Whether every extent is even, so that all of a site's neighbours have the other parity.
    pub fn is_even(&self) -> bool {
        self.extents.iter().all(|extent| extent % 2 == 0)
    }

    /// The sites that are measured.
    pub fn interior(&self) -> SiteBox {
        SiteBox { origin: self.border, size: self.extents }
    }

    /// The interior with its borders.
    pub fn whole(&self) -> SiteBox {
        SiteBox {
            origin: [0; DIRECTIONS],
            size: from_fn(|mu| self.extents[mu] + 2 * self.border[mu]),
        }
    }

    /// The border on one side of `direction`. It spans the other directions' borders too.
    pub fn border(&self, direction: usize, side: Side) -> Result<SiteBox> {
        self.layer(
            direction,
            |border, extent| if side == Side::Backward { 0 } else { border + extent },
        )
    }

    /// The sites that the neighbour on one side of `direction` needs for its opposite border.
    pub fn face(&self, direction: usize, side: Side) -> Result<SiteBox> {
        self.layer(direction, |border, extent| if side == Side::Backward { border } else { extent })
    }

    fn layer(&self, mu: usize, start: impl Fn(usize, usize) -> usize) -> Result<SiteBox> {
        ensure!(mu < DIRECTIONS, "directions are numbered 0 to 3, not {mu}");
        let mut layer = self.whole();
        (layer.origin[mu], layer.size[mu]) =
            (start(self.border[mu], self.extents[mu]), self.border[mu]);
        Ok(layer)
    }
}

impl fmt::Display for Lattice {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let [x, y, z, t] = self.extents;
        write!(f, "{x}x{y}x{z}x{t}")
    }
}

/// Reads extents such as `16x16x16x32`, with `x` or `,` between them.
impl FromStr for Lattice {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let extents: Option<Vec<_>> =
            text.split(['x', ',']).map(|extent| extent.trim().parse().ok()).collect();
        let extents = extents.and_then(|extents| extents.try_into().ok());
        Self::new(extents.ok_or_else(|| {
            Error::Invalid(format!("`{text}` is not four extents, as in 8x8x8x16"))
        })?)
    }
}

impl Side {
    /// The other end.
    pub fn opposite(self) -> Self {
        if self == Self::Backward { Self::Forward } else { Self::Backward }
    }
}

impl Parity {
    /// Even, then odd.
    pub const BOTH: [Self; 2] = [Self::Even, Self::Odd];

    /// The parity of a site's neighbours.
    pub fn opposite(self) -> Self {
        Self::BOTH[1 - self as usize]
    }

    #[inline]
    pub(in crate::lattice) fn of(site: [usize; DIRECTIONS]) -> Self {
        Self::BOTH[site.iter().sum::<usize>() % 2]
    }
}

crate::cl_struct! {
    /// A [`SiteBox`] for kernels.
    #[derive(Clone, Copy, Debug, Pod, Zeroable)]
    pub(in crate::lattice) struct BoxArgument {
        origin: Uint4,
        size: Uint4,
    }
}

impl From<SiteBox> for BoxArgument {
    fn from(SiteBox { origin, size }: SiteBox) -> Self {
        let [origin, size] = [origin, size].map(|four| Uint4(four.map(|n| n as u32)));
        Self { origin, size }
    }
}

/// As a constant of OpenCL C.
pub(in crate::lattice) fn uint4([x, y, z, t]: [usize; DIRECTIONS]) -> String {
    format!("((uint4)({x}, {y}, {z}, {t}))")
}

impl SiteBox {
    /// The number of sites.
    pub fn volume(&self) -> usize {
        self.size.into_iter().fold(1, usize::saturating_mul)
    }

    pub(in crate::lattice) fn slice_volume(&self) -> usize {
        self.size[..TIME].iter().product()
    }

    /// Its time slice number `t`.
    pub(in crate::lattice) fn slice(mut self, t: usize) -> Self {
        (self.origin[TIME], self.size[TIME]) = (self.origin[TIME] + t, 1);
        self
    }

    /// The numbers in `outer` of its own sites with the numbers `own`, as unbroken runs.
    pub(in crate::lattice) fn runs_in(
        self,
        outer: Self,
        own: Range<usize>,
    ) -> impl Iterator<Item = Range<usize>> {
        let first_cut = (0..TIME).find(|&mu| self.size[mu] < outer.size[mu]).unwrap_or(TIME);
        let length: usize = self.size[..=first_cut].iter().product();
        (own.start / length..own.end.div_ceil(length)).map(move |run| {
            let (start, end) = (own.start.max(run * length), own.end.min((run + 1) * length));
            let first = outer.index(self.site(start)).unwrap_or_default();
            first..first + end - start
        })
    }

    pub(in crate::lattice) fn check_within(&self, outer: &Self) -> Result<()> {
        let end = |sites: &Self, mu: usize| sites.origin[mu].saturating_add(sites.size[mu]);
        for (mu, name) in DIRECTION_NAMES.into_iter().enumerate() {
            let [own, allowed] = [self, outer].map(|sites| sites.origin[mu]..end(sites, mu));
            ensure!(
                allowed.start <= own.start && own.end <= allowed.end,
                "the box spans {own:?} along {name}, which is not within {allowed:?}"
            );
        }
        Ok(())
    }

    /// The coordinates of its site number `index`.
    #[inline]
    pub(in crate::lattice) fn site(&self, mut index: usize) -> [usize; DIRECTIONS] {
        from_fn(|mu| {
            let coordinate = index % self.size[mu];
            index /= self.size[mu];
            self.origin[mu] + coordinate
        })
    }

    /// The number of the site at `coordinates`, if it is inside.
    #[inline]
    pub(in crate::lattice) fn index(&self, coordinates: [usize; DIRECTIONS]) -> Option<usize> {
        (0..DIRECTIONS).rev().try_fold(0, |index, mu| {
            let inner = coordinates[mu].wrapping_sub(self.origin[mu]);
            (inner < self.size[mu]).then(|| index * self.size[mu] + inner)
        })
    }
}

/// The order that has all even sites first, and each parity in lexicographic order.
#[derive(Clone, Copy)]
pub(in crate::lattice) struct EvenOdd(SiteBox);

impl EvenOdd {
    pub fn new(lattice: Lattice) -> Result<Self> {
        ensure!(lattice.is_even(), "even-odd order needs even extents, not {lattice}");
        Ok(Self(Lattice::new(lattice.extents)?.interior()))
    }

    /// The number of the site with that lexicographic one.
    pub fn number(self, index: usize) -> usize {
        Parity::of(self.0.site(index)) as usize * self.0.volume() / 2 + index / 2
    }

    /// The inverse: lexicographic sites 2n and 2n + 1 are number n of the two parities.
    pub fn lexicographic(self, number: usize) -> usize {
        let first = number % (self.0.volume() / 2) * 2;
        first + usize::from(self.number(first) != number)
    }
}
