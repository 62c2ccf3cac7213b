use std::path::PathBuf;
use std::time::Duration;

use anyhow::{Result, ensure};
use hepcl::files;
use hepcl::registry::Kind;
use hepcl::workload::{Outcome, Set, Tuned, Tuner};

use crate::bench::workloads;
use crate::output::{progress_bar, say};
use crate::paths;
use crate::setup::Setup;

#[derive(clap::Args)]
pub struct Args {
    /// Only cases whose names contain this; or the whole name of any case, listed or not
    filters: Vec<String>,
    /// The time to spend; with 0, --export writes what is already stored
    #[arg(long, value_name = "SECONDS", default_value = "300", value_parser = seconds)]
    budget: Duration,
    /// Also write all of this device's tuned results as a profile
    #[arg(long, value_name = "FILE")]
    export: Option<PathBuf>,
}

fn seconds(text: &str) -> Result<Duration> {
    Ok(Duration::try_from_secs_f64(text.parse()?)?)
}

pub fn run(setup: &Setup, args: &Args) -> Result<()> {
    paths::check(setup, args.export.iter().map(|path| (&**path, "toml")), [])?;
    let context = setup.context()?;
    // On a CPU the large cases take seconds each, and teach nothing that the others do not.
    let sets: &[_] = match context.target().kind {
        Kind::Gpu => &[Set::Large, Set::Default],
        _ => &[Set::Default],
    };
    let mut workloads = workloads(&args.filters, sets)?;
    if args.budget.is_zero() {
        workloads.clear();
    }

    let bar = progress_bar(args.budget.as_millis() as u64)?;
    let results = Tuner::new(&context, args.budget).tune(&workloads, |family, spent| {
        bar.set_message(family.to_owned());
        bar.set_position(spent.as_millis() as u64);
    });
    bar.finish_and_clear();

    let micros = |time: Duration| time.as_secs_f64() * 1e6;
    let mut faults = vec![];
    for Tuned { family, outcome } in results? {
        match outcome {
            Outcome::Improved { before, after } => {
                say!("{family}: {:.1} us, down from {:.1}", micros(after), micros(before));
            }
            Outcome::Unchanged(time) => {
                say!("{family}: {:.1} us, nothing faster found", micros(time))
            }
            Outcome::Skipped(reason) => say!("{family}: skipped: {reason}"),
            Outcome::Failed(fault) => faults.push(format!("{family}: {fault}")),
        }
    }
    if let Some(path) = &args.export {
        let profile = context.tuned_profile()?;
        // A search that found nothing faster has a result, but none that is worth an earlier file.
        if profile.is_empty() && (args.budget.is_zero() || path.is_file()) {
            faults.push(format!(
                "nothing is tuned for this device, so {} is not written",
                path.display()
            ));
        } else {
            files::replace(path, profile.to_string())?;
        }
    }
    ensure!(faults.is_empty(), "{}", faults.join("\n"));
    Ok(())
}
