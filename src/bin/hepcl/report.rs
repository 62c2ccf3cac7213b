use std::io;
use std::path::PathBuf;

use anyhow::{Context, Result};
use hepcl::files;
use hepcl::workload::bench::Run;
use hepcl::workload::report;

use crate::output::{check_paths, open_text};

#[derive(clap::Args)]
pub struct Args {
    /// Files that `hepcl bench --json` wrote
    #[arg(required = true, value_name = "RUN.json")]
    runs: Vec<PathBuf>,
    /// The page to write
    #[arg(long, short, value_name = "FILE.html")]
    output: PathBuf,
}

pub fn run(args: &Args) -> Result<()> {
    let mut runs = vec![];
    for path in &args.runs {
        check_paths([&*args.output], [&**path])?;
        let text = open_text(path)?;
        let read = || anyhow::Ok(Run::parse_all(&io::read_to_string(text)?)?);
        runs.extend(read().with_context(|| path.display().to_string())?);
    }
    Ok(files::replace(&args.output, report::html(&runs))?)
}
