//! Histograms on the host and on every device.

#[path = "../common/mod.rs"]
mod common;
mod errors;
mod forms;
mod oracle;
mod properties;
mod queues;
mod reported;
mod rocprim;
mod weights;

use hepcl::Context;
use hepcl::histogram::kernels::FILL;

/// With these settings for the fill kernel.
fn overridden(context: &Context, settings: &str) -> Context {
    let fork = context.fork();
    fork.set_overrides(format!("[kernels.{}]\n{settings}", FILL.name).parse().unwrap()).unwrap();
    fork
}

/// Every device, with a parameter switched on if it would be 0, and else off.
fn with_the_other(parameter: &str) -> Vec<Context> {
    let flipped = |context: &Context| {
        let own = context.values(&FILL, &Default::default()).unwrap().integer(parameter);
        overridden(context, &format!("{parameter} = {}", u8::from(own == 0)))
    };
    common::device_contexts().iter().map(flipped).collect()
}
