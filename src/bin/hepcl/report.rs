use std::path::PathBuf;

use anyhow::{Context, Result};
use hepcl::files;
use hepcl::workload::bench::Run;
use hepcl::workload::report;

use crate::paths;
use crate::setup::Setup;

#[derive(clap::Args)]
pub struct Args {
    /// Files that `hepcl bench --json` wrote
    #[arg(required = true, value_name = "RUN.json")]
    runs: Vec<PathBuf>,
    /// The page to write
    #[arg(long, short, value_name = "FILE.html")]
    output: PathBuf,
}

pub fn run(setup: &Setup, args: &Args) -> Result<()> {
    paths::check(setup, [(&*args.output, "html")], args.runs.iter().map(PathBuf::as_path))?;
    let mut runs = vec![];
    for path in &args.runs {
        runs.extend(
            Run::parse_all(&paths::read_text(path)?).with_context(|| path.display().to_string())?,
        );
    }
    Ok(files::replace(&args.output, report::html(&runs))?)
}
