use super::EXTENT;
use super::walk::{MAX_LAUNCH_PIXELS, PixelFormat, Walk};
use crate::histogram::{Region, Sample};
use crate::registry::{Class, Grid};
use crate::runtime::Arg;
use crate::{Context, Result, View};

/// The keys of the least and the greatest finite sample.
pub fn extent<T: Sample>(context: &Context, samples: View<T>) -> Result<Option<[i64; 2]>> {
    let values = context.values(&EXTENT, &Class::new(T::FORMAT.name))?;
    let pixel =
        PixelFormat { sample: T::FORMAT, axes: 1, channels: 1, is_joint: false, weight_bits: 0 };
    let [mut least, mut greatest] = [i64::MAX, i64::MIN];
    for piece in Region::whole(samples.len(), 1)?.split(MAX_LAUNCH_PIXELS, 1) {
        let (walk, shape) = Walk::new(pixel, [samples.offset() + piece.offset, 0, 0, 0], piece);
        let program = context.compile(&values, walk.defines())?;
        let mut extents =
            context.allocate::<[i64; 2]>(walk.walkers(&program, piece.pixels(), 1))?;
        let grid = Grid::Groups(extents.len());
        let (samples, unused) = (Arg::input(samples.buffer()), Arg::NULL);
        let args = [samples, unused, unused, unused, Arg::value(&shape), Arg::output(&mut extents)];
        // SAFETY: the piece lies within the view, and there is an extent for each group.
        unsafe { program.launch(grid, &args) }?;
        for [low, high] in extents.to_vec()? {
            [least, greatest] = [least.min(low), greatest.max(high)];
        }
    }
    Ok((least <= greatest).then_some([least, greatest]))
}
