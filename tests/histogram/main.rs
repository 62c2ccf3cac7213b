//! Histograms on the host and on every device.

mod axes;
#[path = "../common/mod.rs"]
mod common;
mod ecosystem;
mod errors;
mod forms;
mod means;
mod oracle;
mod properties;
mod queues;
mod reported;
mod results;
mod rocprim;
mod weights;

use hepcl::Context;
use hepcl::histogram::kernels::{DEQUEUE, FILL, SCATTER};

/// With each line of `settings` for the kernels that have its parameter.
fn overridden(context: &Context, settings: &str) -> Context {
    let mut profile = String::new();
    for kernel in [&FILL, &SCATTER, &DEQUEUE] {
        let names = || kernel.all_parameters().map(|parameter| parameter.name).chain(["bounds"]);
        for line in settings.lines().map(str::trim) {
            if names().any(|name| line.starts_with(name)) {
                profile += &format!("kernels.{}.{line}\n", kernel.name);
            }
        }
    }
    let fork = context.fork();
    fork.set_overrides(profile.parse().unwrap()).unwrap();
    fork
}

/// Every context, and every device with the way of summing that it does not choose itself: groups of
/// one thread sum in doubles, and others in integers.
fn summing() -> Vec<Context> {
    let other =
        |context: &Context| match context.values(&FILL, &Default::default()).unwrap().threads() {
            1 => overridden(context, "bounds = [64]"),
            _ => overridden(context, "bounds = [1, 1]"),
        };
    common::all_contexts()
        .iter()
        .cloned()
        .chain(common::device_contexts().iter().map(other))
        .collect()
}

/// Every device, with a parameter switched on if it would be 0, and else off.
fn with_the_other(parameter: &str) -> Vec<Context> {
    let flipped = |context: &Context| {
        let own = context.values(&FILL, &Default::default()).unwrap().integer(parameter);
        overridden(context, &format!("{parameter} = {}", u8::from(own == 0)))
    };
    common::device_contexts().iter().map(flipped).collect()
}
