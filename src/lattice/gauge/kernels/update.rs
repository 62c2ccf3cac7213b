//! The heatbath and overrelaxation.

use super::common::class_of;
use super::paths::{after_paths, path_defines};
use crate::lattice::field::geometry::TIME;
use crate::lattice::field::tiles::{self, SIDES};
use crate::lattice::field::{AsReal, BoxArgument, Columns, Field};
use crate::lattice::gauge::Boundary;
use crate::lattice::{Parity, Real, SiteBox};
use crate::registry::headers::RANDOM;
use crate::registry::{Grid, Kernel, embed};
use crate::runtime::Arguments;
use crate::{Result, arguments};

arguments! {
    struct Update<'a, T: Real> {
        links: &'a mut Field,
        parity: u32,
        mu: u32,
        visits: u32,
        own: BoxArgument,
        beta: AsReal<T>,
        seed: u64,
        update: u64,
    }
}

/// Updates the links of one direction and parity.
pub static UPDATE: Kernel = Kernel::new(
    "gauge_update",
    after_paths![tiles::SOURCE, RANDOM, embed!("lattice/gauge/update.cl")],
)
.arguments(Update::<f32>::SIGNATURE)
.tags(&["f32 f64 r12 small medium large heatbath overrelax"])
.max_threads(|target| target.default_threads().min(128), &[64, 128, 256])
.min_blocks(|_| 1, &[1, 2, 3, 4, 6, 8])
.parameters(&[SIDES[0], SIDES[1], SIDES[2], SIDES[TIME], Columns::SITES]);

/// What a heatbath's random numbers depend on, beside the link's place.
#[derive(Clone, Copy, Debug)]
pub struct Heatbath {
    pub beta: f64,
    pub seed: u64,
    pub update: u64,
}

/// Updates the links along `mu` that leave the interior's sites of one parity; without a `heatbath`, by
/// overrelaxation. `place` has the interior's origin in the whole lattice, and the whole's extents.
pub fn update<T: Real>(
    links: &mut Field,
    place: SiteBox,
    (mu, parity): (usize, Parity),
    heatbath: Option<Heatbath>,
) -> Result<()> {
    let program = links.context.cached((UPDATE.name, links.layout, heatbath.is_some()), || {
        let class = class_of::<T>(links, if heatbath.is_some() { "heatbath" } else { "overrelax" });
        let values = links.context.values(&UPDATE, &class)?;
        let variant =
            path_defines::<T>(links, Boundary::Periodic).flag("IS_HEATBATH", heatbath.is_some());
        links.context.compile(&values, tiles::define(&values, &links.layout, variant))
    })?;
    let Heatbath { beta, seed, update } =
        heatbath.unwrap_or(Heatbath { beta: 0.0, seed: 0, update: 0 });
    let shifts =
        [parity, Parity::of(place.origin), Parity::of(links.layout.lattice.interior().origin)];
    let parity = shifts.into_iter().fold(0, |sum, parity| sum ^ parity as u32);
    let (visits, own, beta) =
        (tiles::visits(&links.layout), place.into(), AsReal(T::nearest(beta)));
    let arguments =
        Update { links, parity, mu: mu as u32, visits: visits as u32, own, beta, seed, update };
    // SAFETY: neighbours are taken within the extents, and no link that is written is another's staple.
    unsafe { program.run(Grid::Items(visits), arguments) }
}
