//! Declares a kernel in the registry, overrides one of its parameters, and runs it.

use hepcl::registry::{Class, Defines, Grid, Kernel, Parameter, Profile, Source};
use hepcl::runtime::Arguments;
use hepcl::{Buffer, Context, Device, Options};

hepcl::arguments! {
    struct Transverse<'a> {
        px: &'a Buffer<f32>,
        py: &'a Buffer<f32>,
        pt: &'a mut Buffer<f32>,
        count: u32,
    }
}

static TRANSVERSE: Kernel = Kernel::new(
    "transverse_momentum",
    &[Source {
        name: "transverse_momentum.cl",
        text: "
            KERNEL void transverse_momentum(ARGUMENTS) {
                for (uint i = get_global_id(0); i < count; i += get_global_size(0)) {
                    pt[i] = ROOT(px[i] * px[i] + py[i] * py[i]);
                }
            }",
    }],
)
.arguments(Transverse::SIGNATURE)
.tags(&["few many"])
.min_blocks(|_| 2, &[1, 2, 4, 8])
.parameters(&[Parameter::text("root", "the square root to use", &["sqrt", "native_sqrt"])]);

fn main() -> hepcl::Result<()> {
    // Listing the kernel lets profiles and overrides name it.
    let mut options = Options::default();
    options.kernels.push(&TRANSVERSE);
    let context = Context::with_options(&Device::select("auto")?, &options)?;
    context.set_overrides(Profile::new().with("transverse_momentum", "max_threads", 64))?;

    let values = context.values(&TRANSVERSE, &Class::new("few"))?;
    for (name, value, origin) in values.iter() {
        println!("{name} = {value} ({origin})");
    }
    let program = context.compile(&values, Defines::new())?;

    let px = context.upload(&[3.0f32, 5.0, 8.0])?;
    let py = context.upload(&[4.0f32, 12.0, 15.0])?;
    let mut pt = context.zeros::<f32>(px.len())?;
    let arguments = Transverse { px: &px, py: &py, pt: &mut pt, count: px.len() as u32 };
    // SAFETY: each buffer has `count` elements.
    unsafe { program.run(Grid::Automatic, arguments) }?;

    println!("pt = {:?} on {}", pt.to_vec()?, context.device().name);
    Ok(())
}
