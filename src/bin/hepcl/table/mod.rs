//! Columns of numbers in CSV and `.npy` files.

mod csv;
mod file;
mod input;
mod notation;
mod npy;
mod reading;
mod rows;
mod samples;
mod totals;

use anyhow::{Result, bail};
use hepcl::Context;
use hepcl::histogram::{Column, Extent, Sample};

pub use file::read_file;
pub use input::Input;
pub use samples::stream;

/// Which columns to read, and how.
pub struct Columns<'a> {
    /// Without any, the only numeric one.
    pub samples: &'a [&'a str],
    pub weights: Option<&'a str>,
    pub format: &'a Format,
}

/// How a CSV file was saved.
#[derive(clap::Args)]
pub struct Format {
    /// What separates a CSV file's columns [default: detected]
    #[arg(long)]
    delimiter: Option<rows::Delimiter>,
    /// A CSV file's decimal mark [default: detected]
    #[arg(long)]
    decimal: Option<notation::Mark>,
    /// The line of a CSV file's header, or 0 for none [default: detected]
    #[arg(long, value_name = "LINE")]
    header: Option<u64>,
    /// Take a CSV file's rows as data even where they look like totals
    #[arg(long)]
    all_rows: bool,
}

/// The columns to take from a CSV file.
pub struct Wanted<'a> {
    /// Whether the only numeric column that is left comes before the named ones.
    pub takes_the_other: bool,
    pub names: &'a [&'a str],
    /// They follow the others, if the file has them.
    pub optional: &'a [&'a str],
    pub format: &'a Format,
}

impl Wanted<'_> {
    /// How many of the `columns` that were found must hold numbers. Text in the others counts as NaN.
    fn required(&self, columns: &[usize]) -> usize {
        if self.optional.is_empty() { columns.len() } else { self.names.len() }
    }

    /// For each optional column, whether it is among `names`.
    fn has_optional(&self, names: &[String]) -> Vec<bool> {
        self.optional.iter().map(|name| find_column(name, names, 0).is_ok()).collect()
    }

    /// Whether `row` has every wanted name, of which one at least is no index below `width`.
    fn is_named_in(&self, row: &rows::Row, width: usize) -> bool {
        let mut names = self.names.iter().filter(|name| !name.parse().is_ok_and(|at| width > at));
        let is_in_row = |name: &&str| row.cells().any(|cell| plain(name) == plain(&cell));
        names.clone().next().is_some() && names.all(is_in_row)
    }
}

/// What is known of a file once it has been read.
#[derive(Default)]
pub struct Summary {
    /// Those of the wanted columns, where they have any.
    pub names: Vec<String>,
    /// What the user should hear of.
    pub note: Option<String>,
}

/// Takes a batch: the samples of each column, and any weights.
pub type Sink<'a> = dyn FnMut(&[Box<dyn Values + '_>], Option<&[f64]>) -> hepcl::Result<()> + 'a;

/// Samples of any type.
pub trait Values {
    fn column(&self) -> Column<'_>;

    /// Widens `extent` to cover them, or those that are positive.
    fn widen(
        &self,
        context: &Context,
        extent: &mut Extent,
        only_positive: bool,
    ) -> hepcl::Result<()>;
}

impl<T: Sample> Values for &[T] {
    fn column(&self) -> Column<'_> {
        (*self).into()
    }

    fn widen(
        &self,
        context: &Context,
        extent: &mut Extent,
        only_positive: bool,
    ) -> hepcl::Result<()> {
        match only_positive {
            true => extent.include(
                context,
                &Vec::from_iter(self.iter().copied().filter(|own| own.widened() > 0.0)),
            ),
            false => extent.include(context, *self),
        }
    }
}

/// A name as people mean it: without regard to case and spaces.
pub fn plain(name: &str) -> String {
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
        [] => format!(
            "{count} without names, numbered from 0 (--header LINE takes names from a line)"
        ),
        _ => names.iter().map(|name| format!("`{name}`")).collect::<Vec<_>>().join(", "),
    }
}
