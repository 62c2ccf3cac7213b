use anyhow::{Result, ensure};
use hepcl::workload::bench::Run;
use hepcl::workload::{Set, Workload};
use hepcl::{Context, Device, catalog};

use crate::output::{self, progress_bar, say};
use crate::setup::Setup;
use crate::signals;

#[derive(clap::Args)]
pub struct Args {
    /// Only cases whose names contain this; or the whole name of any case, listed or not
    filters: Vec<String>,
    /// Add the large cases
    #[arg(long)]
    full: bool,
    /// Run on every OpenCL device
    #[arg(long)]
    all_devices: bool,
    /// Print a line of JSON for each device
    #[arg(long)]
    json: bool,
}

/// The workloads that match any of `filters`, or all of them.
pub fn workloads(filters: &[String], sets: &[Set]) -> Result<Vec<Box<dyn Workload>>> {
    let filters = if filters.is_empty() { &[String::new()] } else { filters };
    let found = filters.iter().map(|filter| catalog::matching(filter, sets));
    Ok(found.collect::<hepcl::Result<Vec<_>>>()?.into_iter().flatten().collect())
}

pub fn run(setup: &Setup, args: &Args) -> Result<()> {
    let sets: &[_] = if args.full { &[Set::Default, Set::Large] } else { &[Set::Default] };
    let is_only_large = || !args.full && workloads(&args.filters, &[Set::Large]).is_ok();
    let workloads = workloads(&args.filters, sets)
        .map_err(|error| if is_only_large() { error.context("add --full") } else { error })?;
    let mut faults = vec![];
    if !args.all_devices || Device::all().is_empty() {
        run_on(&setup.context()?, &workloads, args.json, &mut faults)?;
    } else {
        for device in Device::all().iter().take_while(|_| is_wanted()) {
            let ran = setup
                .open(device)
                .and_then(|context| run_on(&context, &workloads, args.json, &mut faults));
            faults.extend(ran.err().map(|error| format!("{device}: {error:#}")));
        }
    }
    ensure!(faults.is_empty(), "{}", faults.join("\n"));
    Ok(())
}

fn is_wanted() -> bool {
    !signals::is_received() && !output::is_closed()
}

fn run_on(
    context: &Context,
    workloads: &[Box<dyn Workload>],
    is_json: bool,
    faults: &mut Vec<String>,
) -> Result<()> {
    let mut run = Run::begin(context)?;
    let width = workloads.iter().map(|workload| workload.name().len()).max().unwrap_or(0);
    if !is_json {
        say!("{}, reading {:.1} GB/s", run.device.name, run.device.bandwidth_gb_per_s);
        say!("{:<width$} {:>12} {:>9} {:>6}", "case", "median us", "GB/s", "share");
    }
    let bar = progress_bar(workloads.len() as u64)?;
    signals::defer();
    for workload in bar.wrap_iter(workloads.iter()).take_while(|_| is_wanted()) {
        let name = workload.name();
        bar.set_message(name.to_owned());
        faults.extend(run.add(context, &**workload).err().map(|error| format!("{name}: {error}")));
        let result = match (run.cases.last().filter(|case| case.name == name), run.skipped.last()) {
            (Some(case), _) if case.verified => {
                format!(
                    "{:>12.1} {:>9.1} {:>5.0}%",
                    case.median_us,
                    case.gb_per_s,
                    100.0 * case.bandwidth_share
                )
            }
            (None, Some(skipped)) => format!("skipped: {}", skipped.reason),
            _ => {
                faults.push(format!("{name}: wrong result"));
                "WRONG RESULT".to_owned()
            }
        };
        if !is_json {
            bar.suspend(|| say!("{name:<width$} {result}"));
        }
    }
    bar.finish_and_clear();
    if is_json {
        output::json(&run);
    }
    Ok(())
}
