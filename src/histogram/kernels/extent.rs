use super::EXTENT;
use super::walk::{MAX_LAUNCH_PIXELS, PixelFormat, Walk};
use crate::histogram::{Region, Sample};
use crate::registry::{Class, Grid};
use crate::runtime::{Arg, Kept, Program, find_or_make};
use crate::{Buffer, Context, Result, View};

/// The keys of the least and the greatest finite sample.
pub fn extent<T: Sample>(context: &Context, samples: View<T>) -> Result<Option<[i64; 2]>> {
    context.with_kept(|spanner: &mut Spanner| spanner.extent(context, samples))
}

#[derive(Default)]
struct Spanner {
    programs: Kept<Vec<(Walk, Program)>>,
    extents: Option<Buffer<[i64; 2]>>,
}

impl Spanner {
    fn extent<T: Sample>(
        &mut self,
        context: &Context,
        samples: View<T>,
    ) -> Result<Option<[i64; 2]>> {
        let programs = self.programs.get(context, || Ok(vec![]))?;
        let pixel = PixelFormat {
            sample: T::FORMAT,
            axes: 1,
            channels: 1,
            is_joint: false,
            weight_bits: 0,
        };
        let [mut least, mut greatest] = [i64::MAX, i64::MIN];
        for piece in Region::whole(samples.len(), 1)?.split(MAX_LAUNCH_PIXELS, 1) {
            let (walk, shape) = Walk::new(pixel, [samples.offset() + piece.offset, 0, 0, 0], piece);
            let program = find_or_make(programs, walk, || {
                let values = context.values(&EXTENT, &Class::new(T::FORMAT.name))?;
                context.compile(&values, walk.defines(&values))
            })?;
            let groups = walk.walkers(program, piece.pixels(), 1);
            let extents = context.scratch(&mut self.extents, groups)?;
            let (samples, unused) = (Arg::input(samples.buffer()), Arg::NULL);
            let args = [samples, unused, unused, unused, Arg::value(&shape), Arg::output(extents)];
            // SAFETY: the piece lies within the view, and there is an extent for each group.
            unsafe { program.launch(Grid::Groups(groups), &args) }?;
            for [low, high] in extents.view(..groups)?.to_vec()? {
                [least, greatest] = [least.min(low), greatest.max(high)];
            }
        }
        Ok((least <= greatest).then_some([least, greatest]))
    }
}
