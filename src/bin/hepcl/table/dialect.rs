//! Works out from its first lines how a CSV file was saved.

use std::io::{self, Read};

use anyhow::{Result, bail, ensure};

use super::decimal::{self, Mark, is_number};
use super::{Columns, find_column, list_columns, plain};

/// In order of preference: a comma or a space may also be inside a value.
#[derive(Clone, Copy, PartialEq, Eq, clap::ValueEnum)]
#[repr(u8)]
pub enum Delimiter {
    Tab = b'\t',
    #[value(alias = ";")]
    Semicolon = b';',
    #[value(alias = "|")]
    Bar = b'|',
    #[value(alias = ",")]
    Comma = b',',
    Space = b' ',
    /// One column
    None = 0x1f,
}

/// The rows of a file that are not blank.
pub struct Rows<R> {
    reader: csv::Reader<io::Chain<R, &'static [u8]>>,
    record: csv::ByteRecord,
    delimiter: Delimiter,
}

impl<R: Read> Rows<R> {
    pub fn new(text: R, delimiter: Delimiter) -> Self {
        let mut builder = csv::ReaderBuilder::new();
        builder.has_headers(false).flexible(true).delimiter(delimiter as u8);
        // With every row ending in a line feed, the reader's line is always the one after it.
        let reader =
            builder.terminator(csv::Terminator::Any(b'\n')).from_reader(text.chain(&b"\n"[..]));
        Self { reader, record: csv::ByteRecord::new(), delimiter }
    }

    /// Moves to the next row and returns its line.
    pub fn advance(&mut self) -> Result<Option<u64>> {
        while self.reader.read_byte_record(&mut self.record)? {
            if self.cells().any(|cell| !cell.is_empty()) {
                return Ok(Some(self.reader.position().line() - 1));
            }
        }
        Ok(None)
    }

    pub fn cells(&self) -> impl Iterator<Item = &[u8]> {
        let cells = self.record.iter().map(<[u8]>::trim_ascii);
        cells.filter(|cell| self.delimiter != Delimiter::Space || !cell.is_empty())
    }
}

struct Row {
    line: u64,
    cells: Vec<String>,
}

impl Row {
    fn filled(&self) -> usize {
        self.cells.iter().filter(|cell| !cell.is_empty()).count()
    }

    fn is_comment(&self) -> bool {
        self.cells[0].starts_with('#')
    }

    /// A mistyped number must not pass for a name.
    fn has_data_in(&self, columns: &[usize]) -> bool {
        let looks_numeric = |cell: &String| {
            is_number(cell)
                || cell
                    .trim_start_matches(['-', '+', '.'])
                    .starts_with(|c: char| c.is_ascii_digit())
        };
        !self.is_comment()
            && columns.iter().filter_map(|&column| self.cells.get(column)).any(looks_numeric)
    }
}

/// Where a file's numbers are, and how they are written.
pub struct Dialect {
    pub delimiter: Delimiter,
    pub numbers: decimal::Reader,
    /// The last line of the title and the header.
    pub preamble: u64,
    pub width: usize,
    pub column: usize,
    pub weights: Option<usize>,
    pub label: String,
}

impl Dialect {
    /// `head` is the file's first whole lines.
    pub fn detect(head: &[u8], wanted: &Columns) -> Result<Self> {
        ensure!(!head.contains(&0), "this is neither a text file nor a .npy file");
        ensure!(!head.trim_ascii().is_empty(), "the file is empty");
        let delimiter = wanted.delimiter.map_or_else(|| detect_delimiter(head, wanted), Ok)?;
        let rows = split(head, delimiter)?;
        let body = body(&rows);
        let width = body.iter().map(|row| row.cells.len()).max().unwrap_or(1);
        let numeric: Vec<_> = (0..width).filter(|&column| is_numeric(body, column)).collect();

        let (preamble, names) = find_header(&rows, &numeric, wanted);
        let width = if names.is_empty() { typical_width(body) } else { names.len() };
        let find = |wanted: &Option<String>| {
            wanted.as_ref().map(|w| find_column(w, &names, width)).transpose()
        };
        let weights = find(&wanted.weights)?;
        let free: Vec<_> = numeric
            .iter()
            .copied()
            .filter(|&column| Some(column) != weights && column < width)
            .collect();
        let column = match (find(&wanted.column)?, &free[..]) {
            (Some(column), _) | (None, &[column]) => column,
            (None, []) if width == 1 => 0,
            (None, []) => {
                bail!("no column holds numbers; there are {}", list_columns(&names, width))
            }
            (None, _) => bail!(
                "several columns hold numbers; choose with --column from {}",
                list_columns(&names, width)
            ),
        };

        // The chosen columns speak first: another may hold dates or version numbers.
        let mut numbers = decimal::Reader {
            mark: wanted.decimal,
            trusts_points: delimiter != Delimiter::Semicolon,
        };
        for &column in [column].iter().chain(&weights).chain(&numeric) {
            let data = rows.iter().filter(|row| row.line > preamble);
            data.filter_map(|row| row.cells.get(column)).for_each(|cell| numbers.learn(cell));
        }
        let label = names.get(column).cloned().unwrap_or_default();
        Ok(Self { delimiter, numbers, preamble, width, column, weights, label })
    }
}

fn split(head: &[u8], delimiter: Delimiter) -> Result<Vec<Row>> {
    let (mut reader, mut rows) = (Rows::new(head, delimiter), vec![]);
    while let Some(line) = reader.advance()? {
        let mut cells: Vec<_> =
            reader.cells().map(|cell| String::from_utf8_lossy(cell).trim().to_owned()).collect();
        if delimiter == Delimiter::Space && cells.len() > 1 && cells[0] == "#" {
            cells.remove(0);
            cells[0].insert(0, '#');
        }
        rows.push(Row { line, cells });
    }
    Ok(rows)
}

/// The rows that are surely data: from the first with a number, or the last row if none has one.
fn body(rows: &[Row]) -> &[Row] {
    let has_number = |row: &Row| !row.is_comment() && row.cells.iter().any(|cell| is_number(cell));
    &rows[rows.iter().position(has_number).unwrap_or(rows.len().saturating_sub(1))..]
}

fn typical_width(rows: &[Row]) -> usize {
    let mut widths: Vec<_> = rows.iter().map(|row| row.cells.len()).collect();
    widths.sort_unstable();
    widths.get(widths.len() / 2).copied().unwrap_or(1)
}

fn is_numeric(rows: &[Row], column: usize) -> bool {
    let cells =
        || rows.iter().filter_map(|row| row.cells.get(column)).filter(|cell| !cell.is_empty());
    2 * cells().filter(|cell| is_number(cell)).count() >= cells().count().max(1)
}

fn detect_delimiter(head: &[u8], wanted: &Columns) -> Result<Delimiter> {
    let lines = split(head, Delimiter::None)?;
    let is_one_column = body(&lines).iter().all(|row| row.is_comment() || is_number(&row.cells[0]));
    for delimiter in
        [Delimiter::Tab, Delimiter::Semicolon, Delimiter::Bar, Delimiter::Comma, Delimiter::Space]
    {
        let rows = split(head, delimiter)?;
        let (before, data) = rows.split_at(rows.len() - body(&rows).len());
        let has_numbers = (0..typical_width(data)).any(|column| is_numeric(data, column));
        if typical_width(data) == 1 || !has_numbers && delimiter == Delimiter::Space {
            continue;
        }
        // Lines such as `1,5` are two numbers or one. A header tells which.
        let header_width = before.last().filter(|row| !row.is_comment()).map(|row| row.cells.len());
        let is_ragged = data.iter().any(|row| row.cells.len() == 1);
        return match (is_one_column && has_numbers, header_width, wanted.decimal) {
            (false, ..) | (_, Some(2..), _) | (_, None, Some(Mark::Point)) => Ok(delimiter),
            (_, Some(_), _) | (.., Some(Mark::Comma)) => Ok(Delimiter::None),
            _ if is_ragged => Ok(Delimiter::None),
            _ if wanted.column.is_some() || wanted.weights.is_some() => Ok(delimiter),
            _ => bail!(
                "line {} is ambiguous: `{}` may be two columns or one number; give --column or --delimiter none",
                data[0].line,
                data[0].cells.join(&char::from(delimiter as u8).to_string()),
            ),
        };
    }
    Ok(Delimiter::None)
}

/// The last line before the data, and the columns' names. Text after the header is left to be
/// refused as data, so that no row is dropped in silence.
fn find_header(rows: &[Row], numeric: &[usize], wanted: &Columns) -> (u64, Vec<String>) {
    let names =
        [&wanted.column, &wanted.weights].into_iter().flatten().filter(|name| !is_number(name));
    let names: Vec<_> = names.map(|name| plain(name)).collect();
    let is_named = |row: &&Row| row.cells.iter().any(|cell| names.contains(&plain(cell)));

    let before =
        &rows[..rows.iter().position(|row| row.has_data_in(numeric)).unwrap_or(rows.len())];
    let width = typical_width(body(rows));
    let is_title = |index: usize| {
        let (row, next) = (&before[index], before.get(index + 1));
        let stands_apart =
            next.is_some_and(|next| next.line > row.line + 1 || row.cells[0].contains([' ', '=']));
        let names_numbers = numeric.len() <= 1
            && numeric.iter().all(|&c| row.cells.get(c).is_some_and(|cell| !cell.is_empty()));
        row.is_comment()
            || row.filled() == 1
                && (stands_apart || width > 1 && !(names_numbers && next.is_none()))
            || row.cells.len() < width && next.is_some()
    };
    let header = rows
        .iter()
        .find(is_named)
        .or_else(|| Some(&before[(0..before.len()).find(|&index| !is_title(index))?]));
    match header {
        Some(header) => (
            header.line,
            header
                .cells
                .iter()
                .map(|cell| cell.trim_start_matches(['#', ' ']).to_owned())
                .collect(),
        ),
        None => (before.last().map_or(0, |row| row.line), vec![]),
    }
}
