//! Measures the gauge file named on the command line, or else a random field.

use hepcl::Context;
use hepcl::lattice::{GaugeField, Lattice, Storage};

fn main() -> hepcl::Result<()> {
    let context = Context::auto()?;
    let links: GaugeField<f32> = match std::env::args_os().nth(1) {
        Some(path) => GaugeField::read(&context, path)?,
        None => GaugeField::random(&context, Lattice::new([8, 8, 8, 16])?, Storage::TwoRows, 1)?,
    };
    println!("{} on {}", links.lattice(), context.device().name);
    println!("{:?}", links.plaquette()?);
    println!("Polyakov loop {}", links.polyakov_loop()?);
    Ok(())
}
