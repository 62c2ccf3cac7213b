use super::walk::{MAX_LAUNCH_PIXELS, PixelFormat, RegionArguments, Walk};
use super::{EXTENT, ExtentArguments};
use crate::histogram::{Region, Sample};
use crate::registry::{Class, Grid};
use crate::runtime::Untyped;
use crate::{Buffer, Context, Result, View};

/// The least and the greatest key of each group.
#[derive(Default)]
struct Extents(Option<Buffer<i64>>);

/// The keys of the least and the greatest finite sample.
pub fn extent<T: Sample>(context: &Context, samples: View<T>) -> Result<Option<[i64; 2]>> {
    let pixel =
        PixelFormat { sample: T::FORMAT, axes: 1, channels: 1, is_joint: false, weight_bits: 0 };
    let [mut least, mut greatest] = [i64::MAX, i64::MIN];
    for piece in Region::whole(samples.len(), 1)?.split(MAX_LAUNCH_PIXELS, 1) {
        let (walk, shape) = Walk::new(pixel, [samples.offset() + piece.offset, 0, 0, 0], piece);
        let program = context.cached(walk, || {
            let values = context.values(&EXTENT, &Class::new(T::FORMAT.name))?;
            context.compile(&values, walk.defines(&values))
        })?;
        let groups = walk.walkers(&program, piece.pixels(), 1);
        let arrays = [Untyped::new(samples.buffer()), Untyped::NULL, Untyped::NULL, Untyped::NULL];
        let keys = context.with_scratch(|Extents(extents)| {
            let (region, extents) =
                (RegionArguments::new(arrays, shape), context.scratch(extents, 2 * groups)?);
            // SAFETY: the piece lies within the view, and there is an extent for each group.
            unsafe { program.run(Grid::Groups(groups), ExtentArguments { region, extents }) }?;
            extents.view(..2 * groups)?.to_vec()
        })?;
        for &[low, high] in keys.as_chunks().0 {
            [least, greatest] = [least.min(low), greatest.max(high)];
        }
    }
    Ok((least <= greatest).then_some([least, greatest]))
}
