//! The action and the clover, which are summed for each time slice.

use super::common::{TAGS, TWO_SUMS, class_of};
use super::paths::{
    ALGEBRA, ALGEBRA_ELEMENTS, STENCIL, Sweep, Time, after_paths, path_defines, site_fits,
};
use crate::lattice::Real;
use crate::lattice::field::{Columns, Field};
use crate::lattice::gauge::Action;
use crate::registry::headers::{REDUCE, WIDE};
use crate::registry::{Constraint, Kernel, embed};
use crate::runtime::{Arguments, Wide, reduce};
use crate::{Buffer, Result, arguments};

/// The clover has a thread for each plane with time in it, and its dual.
const DUAL_PAIRS: usize = 3;

arguments! {
    struct SliceSums<'a> {
        links: &'a Field,
        sweep: Sweep,
        partials: &'a mut Buffer<Wide>,
    }
}

/// Measures the action that the flow lowers.
pub static ACTION: Kernel = Kernel::new(
    "gauge_action",
    after_paths![WIDE, REDUCE, STENCIL, embed!("lattice/gauge/action.cl")],
)
.arguments(SliceSums::SIGNATURE)
.tags(TAGS)
.max_threads(|target| target.limits.threads.min(128), &[64, 128, 256])
.min_blocks(|_| 1, &[1, 2, 3, 4])
.parameters(&[Columns::SITES])
.constraints(&[reduce::FITS]);

/// Measures the clover energy and charge.
pub static CLOVER: Kernel = Kernel::new(
    "gauge_clover",
    after_paths![WIDE, REDUCE, ALGEBRA, STENCIL, embed!("lattice/gauge/clover.cl")],
)
.arguments(SliceSums::SIGNATURE)
.tags(TAGS)
.max_threads(|target| target.limits.threads.min(192), &[96, 192, 384])
.min_blocks(|_| 1, &[1, 2, 3, 4, 6, 8])
.parameters(&[Columns::SITES])
.constraints(&[
    site_fits::<DUAL_PAIRS>(),
    Constraint {
        parameters: &["max_threads"],
        // Two field strengths and a sum in `f64`, which also bounds `f32`.
        check: |values, target| {
            target.holds_local(
                values.threads() * size_of::<[[f64; 2]; 2 * ALGEBRA_ELEMENTS + 1]>() as u32,
            )
        },
    },
]);

/// For each time slice, 16 times the energy's sum and the charge's.
pub fn clover_sums<T: Real>(links: &Field, time: Time) -> Result<Vec<f64>> {
    sum_slices::<T>(&CLOVER, DUAL_PAIRS, links, None, time)
}

/// For each time slice, the sums of 3 - Re tr over the plaquettes and over the rectangles.
pub fn action_sums<T: Real>(links: &Field, action: Action, time: Time) -> Result<Vec<f64>> {
    sum_slices::<T>(&ACTION, 1, links, Some(action), time)
}

fn sum_slices<T: Real>(
    kernel: &'static Kernel,
    site_threads: usize,
    links: &Field,
    action: Option<Action>,
    time: Time,
) -> Result<Vec<f64>> {
    let program =
        links.context.cached((kernel.name, links.layout, action, time.boundary), || {
            let tag = action.map(|action| action.to_string()).unwrap_or_default();
            let variant = path_defines::<T>(links, time.boundary)
                .flag("HAS_RECTANGLES", action == Some(Action::Symanzik))
                .with("DUAL_PAIRS", DUAL_PAIRS);
            links.context.program(kernel, &class_of::<T>(links, &tag), TWO_SUMS.define(variant))
        })?;
    let sweep = Sweep::new(&program, site_threads, links.layout.lattice.interior(), time);
    let runs = [sweep.columns.steps, sweep.columns.tiles_per_slice].map(|n| n as usize);
    // SAFETY: neighbours are taken within the extents, and each tile has its totals.
    TWO_SUMS.download(&links.context, runs, |partials| unsafe {
        program.run(sweep.grid(), SliceSums { links, sweep, partials })
    })
}
