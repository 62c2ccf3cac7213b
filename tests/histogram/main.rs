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

/// Every device, with a parameter switched on if it would be 0, and else off.
fn with_the_other(parameter: &str) -> Vec<Context> {
    let flipped = |context: &Context| {
        let own = context.values(&FILL, &Default::default()).unwrap().integer(parameter);
        let (fork, setting) =
            (context.fork(), format!("kernels.{}.{parameter} = {}", FILL.name, u8::from(own == 0)));
        fork.set_overrides(setting.parse().unwrap()).unwrap();
        fork
    };
    common::device_contexts().iter().map(flipped).collect()
}
