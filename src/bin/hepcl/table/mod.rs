//! Columns of numbers in CSV and `.npy` files, read in batches so that memory stays small.

mod csv;
mod decimal;
mod dialect;
mod header;
mod npy;
mod rows;

use std::fs::File;
use std::io::Read;
use std::path::Path;

use anyhow::{Result, bail};
use hepcl::files::npy::MAGIC as NPY_MAGIC;
use hepcl::histogram::{Number, Sample};
use hepcl::team::Team;

/// The values in a batch, at most.
const BATCH: usize = 1 << 20;

/// Which columns to read, and how.
#[derive(clap::Args)]
pub struct Columns {
    /// The samples' column: its name, or its index from 0 [default: the only numeric one]
    #[arg(long, value_name = "C")]
    pub column: Option<String>,
    /// The weights' column
    #[arg(long, value_name = "C")]
    pub weights: Option<String>,
    #[command(flatten)]
    format: Format,
}

/// How a CSV file was saved.
#[derive(clap::Args)]
pub struct Format {
    /// What separates a CSV file's columns [default: detected]
    #[arg(long)]
    delimiter: Option<rows::Delimiter>,
    /// A CSV file's decimal mark [default: detected]
    #[arg(long)]
    decimal: Option<decimal::Mark>,
    /// The line of a CSV file's header, or 0 for none [default: detected]
    #[arg(long, value_name = "LINE")]
    header: Option<u64>,
}

/// The columns to take from a CSV file.
struct Wanted<'a> {
    /// Whether the only numeric column that is left comes before the named ones.
    takes_the_other: bool,
    names: &'a [&'a str],
    format: &'a Format,
}

/// Hands `visit` the numbers in the columns `names` of each row of a CSV file. An empty cell is NaN.
pub fn read_rows(
    text: impl Read,
    names: &[&str],
    format: &Format,
    visit: impl FnMut(&[Number]) -> Result<()>,
) -> Result<()> {
    csv::read_rows(text, &Wanted { takes_the_other: false, names, format }, visit).map(|_| ())
}

/// Where batches go.
pub trait Sink {
    /// `weights` is empty if none were asked for.
    fn add<T: Sample>(&mut self, samples: &[T], weights: &[f64]) -> hepcl::Result<()>;
}

pub struct Table<'a> {
    path: &'a Path,
    columns: &'a Columns,
    team: &'a dyn Team,
}

impl<'a> Table<'a> {
    pub fn new(path: &'a Path, columns: &'a Columns, team: &'a dyn Team) -> Self {
        Self { path, columns, team }
    }

    /// Hands this rank's share of the samples to `sink`, and returns the column's name.
    pub fn stream(&self, sink: &mut impl Sink) -> Result<String> {
        let mut start = vec![];
        if self.path.is_file() {
            File::open(self.path)?.take(NPY_MAGIC.len() as u64).read_to_end(&mut start)?;
        }
        match start == NPY_MAGIC {
            true => npy::stream(self.path, self.columns, self.team, sink),
            false => {
                csv::stream(crate::output::open_text(self.path)?, self.columns, self.team, sink)
            }
        }
    }
}

/// A name as people mean it: without regard to case and spaces.
fn plain(name: &str) -> String {
    name.trim_start_matches('#').split_whitespace().collect::<Vec<_>>().join(" ").to_lowercase()
}

/// The index of the column `wanted`, among `count` columns of which the first have `names`.
fn find_column(wanted: &str, names: &[String], count: usize) -> Result<usize> {
    let matching = |is_match: &dyn Fn(&str) -> bool| -> Vec<_> {
        (0..names.len()).filter(|&index| is_match(&names[index])).collect()
    };
    let (exact, loose) =
        (matching(&|name| name == wanted), matching(&|name| plain(name) == plain(wanted)));
    match (&exact[..], &loose[..], wanted.parse::<usize>()) {
        (&[index], ..) | (_, &[index], _) => Ok(index),
        (_, [], Ok(index)) if index < count => Ok(index),
        (_, [], _) => {
            bail!("there is no column `{wanted}`; there are {}", list_columns(names, count))
        }
        _ => bail!("columns {loose:?} are all called `{wanted}`; give an index"),
    }
}

fn list_columns(names: &[String], count: usize) -> String {
    match names {
        [] => format!("{count} without names, numbered from 0"),
        _ => names.iter().map(|name| format!("`{name}`")).collect::<Vec<_>>().join(", "),
    }
}
