use super::declarations::{EXTENT, Extents};
use super::walk::{Array, MAX_LAUNCH_PIXELS, Walk, is_contiguous};
use crate::histogram::{Region, Sample};
use crate::registry::{Class, Grid};
use crate::runtime::Untyped;
use crate::{Buffer, Context, Result, View};

/// The least and the greatest key of each group.
#[derive(Default)]
struct Scratch(Option<Buffer<i64>>);

/// The keys of the least and the greatest finite sample.
pub fn extent<T: Sample>(context: &Context, samples: View<T>) -> Result<Option<[i64; 2]>> {
    let arrays = [Array {
        buffer: Untyped::new(samples.buffer()),
        start: samples.offset(),
        format: T::FORMAT,
    }];
    let [mut least, mut greatest] = [i64::MAX, i64::MIN];
    for piece in Region::whole(samples.len(), 1)?.split(MAX_LAUNCH_PIXELS, 1) {
        let walk = Walk::new(&arrays, 1, piece);
        let program = context.cached(walk.clone(), || {
            let values = context.values(&EXTENT, &Class::new(&T::FORMAT.name()))?;
            context.compile(&values, walk.defines(&values, is_contiguous(&values)))
        })?;
        let groups = walk.walkers(&program, piece.pixels(), 1);
        let keys = context.with_scratch(|Scratch(extents)| {
            let (pixels, extents) =
                (&walk.pixels(&arrays, piece), context.scratch(extents, 2 * groups)?);
            // SAFETY: the piece lies within the view, and there is an extent for each group.
            unsafe { program.run(Grid::Groups(groups), Extents { pixels, extents }) }?;
            extents.view(..2 * groups)?.to_vec()
        })?;
        for &[low, high] in keys.as_chunks().0 {
            [least, greatest] = [least.min(low), greatest.max(high)];
        }
    }
    Ok((least <= greatest).then_some([least, greatest]))
}
