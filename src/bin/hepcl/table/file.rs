//! A whole table, row by row.

use std::path::Path;

use anyhow::{Context, Result};
use hepcl::histogram::Number;

use super::{Format, Input, Wanted, csv, npy};
use crate::output::print_error;

/// Hands `visit` each row's numbers in the columns of these `names`, and in the `optional` ones.
pub fn read_file(
    path: &Path,
    names: &[&str],
    optional: &[&str],
    format: &Format,
    mut visit: impl FnMut(&[Number], &[Option<Number>]) -> Result<()>,
) -> Result<()> {
    let (wanted, mut others) = (Wanted { takes_the_other: false, names, optional, format }, vec![]);
    let split = |numbers: &[Number], has_optional: &[bool]| {
        let (named, rest) = numbers.split_at(names.len());
        let mut rest = rest.iter().copied();
        others.clear();
        others.extend(has_optional.iter().map(|&has| if has { rest.next() } else { None }));
        visit(named, &others)
    };
    let read = || {
        let mut input = Input::open(path)?;
        match input.npy()? {
            Some(file) => npy::read_rows(file, &wanted, split).map(|()| None),
            None => Ok(csv::read_rows(input.text()?, &wanted, split)?.note),
        }
    };
    let note = read().with_context(|| path.display().to_string())?;
    note.iter().for_each(|note| print_error(format_args!("note: {}: {note}", path.display())));
    Ok(())
}
