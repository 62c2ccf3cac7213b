//! What the kernels that follow paths of links share.

use super::common::defines;
use crate::lattice::field::geometry::TIME;
use crate::lattice::field::{BoxArgument, Columns, Field};
use crate::lattice::gauge::Boundary;
use crate::lattice::{Real, SiteBox};
use crate::registry::{Constraint, Defines, Grid, Source, embed};
use crate::runtime::Program;

pub const ALGEBRA: Source = embed!("lattice/gauge/algebra.cl");
pub const PATHS: Source = embed!("lattice/gauge/paths.cl");
pub const STENCIL: Source = embed!("lattice/gauge/stencil.cl");

/// The sources of a kernel: [`PATHS`] with all that it and the order of sites need, and then these.
macro_rules! after_paths {
    ($($source:expr),+) => {{
        use $crate::lattice::field::kernels::{COLUMNS, FIELD, SITES, SU3};
        use $crate::lattice::field::{BoxArgument, Columns};
        use $crate::lattice::gauge::kernels::{common::GAUGE, paths::PATHS};
        use $crate::registry::headers::COMPLEX;
        &[COMPLEX, SITES, FIELD, SU3, GAUGE, BoxArgument::TYPEDEF, Columns::TYPEDEF, COLUMNS, PATHS, $($source),+]
    }};
}
pub(super) use after_paths;

/// The complex numbers that hold a traceless anti-Hermitian matrix.
pub const ALGEBRA_ELEMENTS: usize = 4;

/// A field's place in the time of the whole lattice, and what happens at its end.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Time {
    pub boundary: Boundary,
    /// The whole lattice's number for the field's first slice, which may be a border's.
    pub first_slice: usize,
    pub slices: usize,
}

crate::arguments! {
    /// The sites of a launch, their order, and their [`Time`].
    #[derive(Clone, Copy)]
    pub struct Sweep {
        sites: BoxArgument,
        pub columns: Columns,
        first_slice: u32,
        slices: u32,
    }
}

impl Sweep {
    /// For a kernel with [`Columns::SITES`] that gives each site that many threads.
    pub fn new(program: &Program, site_threads: usize, sites: SiteBox, time: Time) -> Self {
        let (values, slice_sites) = (program.values(), sites.slice_volume());
        let tile_sites = values.threads() as usize / site_threads;
        let count = slice_sites.div_ceil(values.integer(Columns::SITES.name) as usize);
        let columns = Columns::new(slice_sites.div_ceil(tile_sites), count, sites.size[TIME]);
        let [first_slice, slices] = [time.first_slice, time.slices].map(|n| n as u32);
        Self { sites: sites.into(), columns, first_slice, slices }
    }

    pub fn grid(&self) -> Grid {
        Grid::Groups(self.columns.tiles())
    }
}

/// For a kernel with [`PATHS`], whose argument `links` is like these.
pub fn path_defines<T: Real>(links: &Field, in_time: Boundary) -> Defines {
    defines::<T>(links)
        .flag("IS_OPEN", in_time == Boundary::Open)
        .flag("IS_ANTIPERIODIC", in_time == Boundary::Antiperiodic)
        .with("ALGEBRA_ELEMENTS", ALGEBRA_ELEMENTS)
}

/// A group must hold a site, which takes `THREADS` threads.
pub const fn site_fits<const THREADS: usize>() -> Constraint {
    Constraint {
        parameters: &["max_threads"],
        check: |values, _| match values.threads() as usize >= THREADS {
            true => Ok(()),
            false => Err(format!("a site takes {THREADS} threads")),
        },
    }
}
