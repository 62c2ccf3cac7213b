//! Tells a CSV file's titles, header and data apart.

use anyhow::{Context, Result, ensure};

use super::decimal::is_number;
use super::rows::Row;
use super::{Wanted, plain};

/// What comes before the data. Text after it is refused as data, so no row is dropped in silence.
pub struct Preamble {
    pub last_line: u64,
    pub names: Vec<String>,
}

impl Preamble {
    /// The data has `width` columns, of which those in `numeric` hold numbers.
    pub fn find(rows: &[Row], width: usize, numeric: &[usize], wanted: &Wanted) -> Result<Self> {
        if let Some(line) = wanted.format.header {
            let header = rows.iter().find(|row| row.line == line).map(Self::ending_with);
            let none = (line == 0).then_some(Self { last_line: 0, names: vec![] });
            return header
                .or(none)
                .with_context(|| format!("line {line} is blank, or too far down for a header"));
        }
        let first_data = rows.iter().position(|row| has_data(row, numeric)).unwrap_or(rows.len());
        let before = &rows[..first_data];

        // A title may hold a number, and so may a name. Only a full row of them ends the search.
        let is_full = |row: &Row| {
            !row.is_comment
                && numeric
                    .iter()
                    .all(|&column| row.cells.get(column).is_some_and(|cell| is_number(cell)))
        };
        let first_full =
            rows.iter().position(|row| !numeric.is_empty() && is_full(row)).unwrap_or(rows.len());
        let named =
            rows.iter().take(first_full + 1).filter(|row| has_wanted_name(row, width, wanted));
        let named = named.max_by_key(|row| row.cells.len() == width);
        let untitled = || {
            Some(
                &before[(0..before.len())
                    .find(|&index| !is_title(&before[index..], width, numeric))?],
            )
        };
        if let Some(header) = named.or_else(untitled) {
            return Ok(Self::ending_with(header));
        }
        if let Some(row @ Row { line, .. }) = rows.get(first_data) {
            ensure!(
                numeric.len() == 1 || is_full(row),
                "line {line} is ambiguous: it may be a header or data; give --header {line} or --header 0"
            );
        }
        Ok(Self { last_line: before.last().map_or(0, |row| row.line), names: vec![] })
    }

    fn ending_with(header: &Row) -> Self {
        let len = header.cells.iter().rposition(|cell| !cell.is_empty()).map_or(0, |last| last + 1);
        let names =
            header.cells[..len].iter().map(|cell| cell.trim_start_matches(['#', ' ']).to_owned());
        Self { last_line: header.line, names: names.collect() }
    }
}

/// A mistyped number must not pass for a name.
fn has_data(row: &Row, numeric: &[usize]) -> bool {
    let looks_numeric = |cell: &String| {
        let starts_with_digit =
            cell.trim_start_matches(['-', '+', '.']).starts_with(|c: char| c.is_ascii_digit());
        is_number(cell) || starts_with_digit && cell.split_whitespace().count() <= 2
    };
    !row.is_comment && numeric.iter().filter_map(|&column| row.cells.get(column)).any(looks_numeric)
}

fn has_wanted_name(row: &Row, width: usize, wanted: &Wanted) -> bool {
    let is_index = |name: &str| name.parse().is_ok_and(|index: usize| index < width);
    let mut names = wanted.names.iter().filter(|name| !is_index(name));
    names.any(|name| row.cells.iter().any(|cell| plain(cell) == plain(name)))
}

/// Of the first of `rest`, the rows that are left before the data.
fn is_title(rest: &[Row], width: usize, numeric: &[usize]) -> bool {
    let (row, next) = (&rest[0], rest.get(1));
    let filled: Vec<_> =
        (0..row.cells.len()).filter(|&column| !row.cells[column].is_empty()).collect();
    match next {
        _ if row.is_comment => true,
        // The last row is a header, unless it is one cell that does not name the only numbers.
        None => width > 1 && filled.len() == 1 && (filled != numeric || row.cells.len() < width),
        Some(next) if width == 1 => {
            next.line > row.line + 1 || row.cells[0].contains([' ', '=', '#'])
        }
        Some(_) => filled.len() == 1 || row.cells.len() < width,
    }
}
