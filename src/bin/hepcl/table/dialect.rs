//! Works out from its first lines how a CSV file was saved.

use anyhow::{Result, bail, ensure};

use super::decimal::{self, Mark, is_number};
use super::header::Preamble;
use super::rows::{Delimiter, Row, body, numeric_columns, split, typical_width};
use super::{NPY_MAGIC, Wanted, find_column, list_columns};

/// In order of preference: a comma or a space may also be inside a value.
const DELIMITERS: [Delimiter; 5] =
    [Delimiter::Tab, Delimiter::Semicolon, Delimiter::Bar, Delimiter::Comma, Delimiter::Space];

/// Where a file's numbers are, and how they are written.
pub struct Dialect {
    pub delimiter: Delimiter,
    pub numbers: decimal::Reader,
    /// The last line of the title and the header.
    pub preamble: u64,
    pub width: usize,
    pub columns: Vec<usize>,
    pub label: String,
}

impl Dialect {
    /// `head` is the file's first whole lines.
    pub fn detect(head: &[u8], wanted: &Wanted) -> Result<Self> {
        ensure!(!head.starts_with(NPY_MAGIC), "a .npy array must be a regular file, not a pipe");
        ensure!(!head.contains(&0), "this is neither a text file nor a .npy file");
        ensure!(!head.trim_ascii().is_empty(), "the file is empty");
        let delimiter =
            wanted.format.delimiter.map_or_else(|| detect_delimiter(head, wanted), Ok)?;
        let rows = split(head, delimiter);
        let (data_width, numeric) = (typical_width(&body(&rows)), numeric_columns(&body(&rows)));

        let Preamble { last_line: preamble, mut names } =
            Preamble::find(&rows, data_width, &numeric, wanted)?;
        // Names may have spaces in them too, and then nothing says which column each belongs to.
        if delimiter == Delimiter::Space && names.len() != data_width {
            names.clear();
        }
        let width = if names.is_empty() { data_width } else { names.len() };
        let columns = wanted.names.iter().map(|name| find_column(name, &names, width));
        let mut columns = columns.collect::<Result<Vec<_>>>()?;
        let is_free = |column: &usize| !columns.contains(column) && *column < width;
        let free: Vec<_> = numeric.iter().copied().filter(is_free).collect();
        match free[..] {
            _ if !wanted.takes_the_other => {}
            [column] => columns.insert(0, column),
            [] if width == 1 => columns.insert(0, 0),
            [] => {
                bail!("no column holds numbers; there are {}", list_columns(&names, width))
            }
            _ => bail!(
                "several columns hold numbers; choose with --column from {}",
                list_columns(&names, width)
            ),
        }

        let data: Vec<_> = rows.iter().filter(|row| row.line > preamble).collect();
        let mark = wanted.format.decimal.or_else(|| mark_in(&data, &columns));
        // Only among semicolons is a comma in another column sure to be a decimal one.
        let numbers = match (mark_in(&data, &numeric), delimiter) {
            (others, Delimiter::Semicolon) => {
                decimal::Reader { mark: mark.or(others), trusts_points: false }
            }
            (Some(Mark::Comma), _) => decimal::Reader { mark, trusts_points: false },
            (others, _) => decimal::Reader { mark: mark.or(others), trusts_points: true },
        };
        let label = names.get(columns[0]).cloned().unwrap_or_default();
        Ok(Self { delimiter, numbers, preamble, width, columns, label })
    }
}

fn mark_in(rows: &[&Row], columns: &[usize]) -> Option<Mark> {
    let mut cells =
        columns.iter().flat_map(|&column| rows.iter().filter_map(move |row| row.cells.get(column)));
    cells.find_map(|cell| Mark::shown_by(cell))
}

fn detect_delimiter(head: &[u8], wanted: &Wanted) -> Result<Delimiter> {
    let is_one_column =
        body(&split(head, Delimiter::None)).iter().all(|row| is_number(&row.cells[0]));
    for delimiter in DELIMITERS {
        let rows = split(head, delimiter);
        let data = body(&rows);
        let has_numbers = !numeric_columns(&data).is_empty();
        if typical_width(&data) == 1 || !has_numbers && delimiter == Delimiter::Space {
            continue;
        }
        if !is_one_column || !has_numbers {
            return Ok(delimiter);
        }
        // Lines such as `1,5` are two numbers or one. A header tells which; a title does not.
        let header = rows.iter().rfind(|row| row.line < data[0].line).filter(|row| !row.is_comment);
        let is_title =
            |row: &Row| row.cells[0].contains(' ') && !row.cells[0].contains(['(', '[', '/']);
        let is_ragged = data.iter().any(|row| row.cells.len() == 1);
        return match (header, wanted.format.decimal) {
            (Some(header), _) if header.cells.len() > 1 => Ok(delimiter),
            (Some(header), _) if !is_title(header) => Ok(Delimiter::None),
            (_, Some(mark)) => Ok(if mark == Mark::Comma { Delimiter::None } else { delimiter }),
            _ if is_ragged => Ok(Delimiter::None),
            _ if wanted.names.iter().any(|name| is_number(name)) => Ok(delimiter),
            (Some(_), _) if !wanted.takes_the_other => Ok(Delimiter::None),
            _ => bail!(
                "line {} is ambiguous: `{}` may be two columns or one number; give --column or --delimiter none",
                data[0].line,
                data[0].cells.join(&char::from(delimiter as u8).to_string()),
            ),
        };
    }
    Ok(Delimiter::None)
}
