//! Histograms on the host and on every device.

#[path = "../common/mod.rs"]
mod common;
mod errors;
mod forms;
mod oracle;
mod properties;
mod reported;
mod rocprim;
mod weights;

use hepcl::Context;
use hepcl::histogram::kernels::FILL;

/// Every device, with the opposite of its own choice for a parameter that is 0 or 1.
fn with_the_other(parameter: &str) -> Vec<Context> {
    let flipped = |context: &Context| {
        let own = context.values(&FILL, &Default::default()).unwrap().integer(parameter);
        let (fork, setting) =
            (context.fork(), format!("kernels.{}.{parameter} = {}", FILL.name, 1 - own));
        fork.set_overrides(setting.parse().unwrap()).unwrap();
        fork
    };
    common::device_contexts().iter().map(flipped).collect()
}
