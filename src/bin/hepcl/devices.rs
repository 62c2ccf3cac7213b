use anyhow::Result;
use hepcl::Device;
use hepcl::registry::shipped;
use serde_json::json;

use crate::output::{self, remark, say};
use crate::setup::Setup;

#[derive(clap::Args)]
pub struct Args {
    /// Print JSON
    #[arg(long)]
    json: bool,
}

pub fn run(setup: &Setup, args: &Args) -> Result<()> {
    let default = setup.context()?.device().index;
    let profile =
        |device: &Device| shipped::names_for(&device.target).first().copied().unwrap_or("default");
    if args.json {
        let describe = |device: &Device| {
            let target = &device.target;
            json!({
                "index": device.index,
                "name": device.name,
                "vendor": target.vendor,
                "kind": target.kind,
                "architecture": target.architecture,
                "fp64": target.capabilities.doubles,
                "profile": profile(device),
                "driver": device.driver,
                "default": device.index == default,
            })
        };
        output::json(&Device::all().iter().map(describe).collect::<Vec<_>>());
        return Ok(());
    }

    let mark = |index| if index == default { "*" } else { " " };
    for device in Device::all() {
        let target = &device.target;
        let is_tuned = shipped::all()
            .any(|(name, shipped)| name == profile(device) && shipped.tuned_on.is_some());
        say!("{} {device}", mark(device.index));
        say!(
            "     {} {}, {} compute units, {:.1} GiB, {} doubles",
            target.vendor,
            target.architecture,
            target.compute_units,
            target.limits.memory_bytes as f64 / f64::from(1 << 30),
            if target.capabilities.doubles { "with" } else { "no" },
        );
        say!("     driver {}", device.driver);
        say!(
            "     profile {}{}",
            profile(device),
            if is_tuned { "" } else { " (not tuned on hardware)" }
        );
        device.check_driver().unwrap_or_else(|error| say!("     {error}"));
    }
    say!("{} host: {} threads, without OpenCL", mark(None), Device::host().target.compute_units);
    remark!("* is the default; choose another with --device or HEPCL_DEVICE");
    Ok(())
}
