//! Histograms simulated muon pairs with a cut and three weights each, and prints the Z peak. With a file's
//! name as its argument, it also writes the result for Python's `hist`.

use hepcl::Context;
use hepcl::histogram::{Axis, Hist, Samples, Slot, Storage};
use rand::{RngExt, SeedableRng};
use rand_distr::Cauchy;

const EVENTS: usize = 100_000;

fn main() -> hepcl::Result<()> {
    let mut random = rand_pcg::Pcg64Mcg::seed_from_u64(1);
    let peak = Cauchy::new(91.2f32, 1.25).expect("a width");
    let mass = Vec::from_iter((0..EVENTS).map(|_| random.sample(peak)));
    let is_opposite = Vec::from_iter((0..EVENTS).map(|_| random.random_bool(0.9)));
    let weights = [1.0f32, 1.1, 0.9].map(|weight| vec![weight; EVENTS]);

    let context = Context::auto()?;
    let axis = Axis::with_edges(&[60.0, 85.0, 97.0, f64::INFINITY])?.with_name("mass");
    let variations = Axis::labels(["nominal", "up", "down"])?.with_name("scale");
    let mut hist = Hist::with_variations(&context, [axis], Storage::Weights, variations)?;
    // Columns may be on the device or on the host.
    let on_device = context.upload(&mass)?;
    hist.fill(&weights.iter().fold(Samples::of(&on_device).mask(&is_opposite), Samples::weights))?;

    let mut filled = hist.result()?;
    filled.scale(1.0 / EVENTS as f64);
    for variation in 0..weights.len() {
        let index = filled.index(&[Slot::Bin(1), Slot::Bin(variation)]).expect("a bin");
        let (share, variance) = (filled.contents().value(index), filled.contents().variance(index));
        let name = filled.axes()[1].category(variation).unwrap_or_default();
        println!("{name}: {share:.3} ± {:.3} of the events are in the peak", variance.sqrt());
    }
    std::env::args().nth(1).map_or(Ok(()), |path| filled.write(path))
}
