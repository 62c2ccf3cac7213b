//! Fills a weighted histogram from a device buffer and from a host slice, and prints it.

use hepcl::Context;
use hepcl::histogram::{Axis, Histogram};

fn main() -> hepcl::Result<()> {
    let context = Context::auto()?;
    let mut masses = Histogram::<f32>::weighted(&context, Axis::with_edges(&[60, 85, 95, 130])?)?;

    let on_device = context.upload(&[91.2f32, 88.0, 125.1, 61.5])?;
    masses.fill_weighted(&on_device, &[1.0, 0.5, 2.0, 1.0])?;
    masses.fill_weighted(&[92.4f64, 250.0], &[1.5, 1.0])?;

    let (edges, sums) = (Vec::from_iter(masses.axis().edges()), masses.sums()?);
    for (edges, sum) in edges.windows(2).zip(&sums.bins) {
        println!("[{}, {}): {} ± {:.2}", edges[0], edges[1], sum.weights, sum.squares.sqrt());
    }
    assert_eq!((sums.bins[1].weights, sums.overflow.weights), (3.0, 1.0));
    Ok(())
}
