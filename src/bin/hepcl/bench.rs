use anyhow::{Result, ensure};
use hepcl::workload::bench::Run;
use hepcl::workload::{Set, Workload};
use hepcl::{Context, Device, catalog};
use indicatif::{ProgressBar, ProgressStyle};

use crate::output::{self, say};
use crate::setup::Setup;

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

pub fn progress_bar(len: u64) -> Result<ProgressBar> {
    let bar = if output::is_leader() { ProgressBar::new(len) } else { ProgressBar::hidden() };
    Ok(bar.with_style(ProgressStyle::with_template("{bar:30} {percent:>3}% {msg}")?))
}

pub fn run(setup: &Setup, args: &Args) -> Result<()> {
    let sets: &[_] = if args.full { &[Set::Default, Set::Large] } else { &[Set::Default] };
    let is_only_large = || !args.full && workloads(&args.filters, &[Set::Large]).is_ok();
    let workloads = workloads(&args.filters, sets)
        .map_err(|error| if is_only_large() { error.context("add --full") } else { error })?;
    let devices = match Device::all {
        all if args.all_devices && !all().is_empty() => all().to_vec(),
        _ => vec![setup.device()?],
    };
    let mut faults = vec![];
    for device in devices {
        let context = setup.open(&device);
        match context.and_then(|context| run_on(&context, &workloads, args.json, &mut faults)) {
            Ok(run) if args.json => output::json(&run)?,
            Ok(_) => {}
            Err(error) if args.all_devices => faults.push(format!("{device}: {error:#}")),
            Err(error) => return Err(error),
        }
    }
    ensure!(faults.is_empty(), "{}", faults.join("\n"));
    Ok(())
}

fn run_on(
    context: &Context,
    workloads: &[Box<dyn Workload>],
    is_quiet: bool,
    faults: &mut Vec<String>,
) -> Result<Run> {
    let mut run = Run::begin(context)?;
    let width = workloads.iter().map(|workload| workload.name().len()).max().unwrap_or(0);
    if !is_quiet {
        say!("{}, reading {:.1} GB/s", run.device.name, run.device.bandwidth_gb_per_s);
        say!("{:<width$} {:>12} {:>9} {:>6}", "case", "median us", "GB/s", "share");
    }
    let bar = progress_bar(workloads.len() as u64)?;
    for workload in bar.wrap_iter(workloads.iter()) {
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
        if !is_quiet {
            bar.suspend(|| -> Result<()> {
                say!("{name:<width$} {result}");
                Ok(())
            })?;
        }
    }
    bar.finish_and_clear();
    Ok(run)
}
