//! The head of a CSV file under one delimiter, and the header and columns that it then has.

use anyhow::Result;

use super::notation::{Mark, is_missing, is_number, is_value, starts_with_digit};
use super::rows::{self, Delimiter, Row};
use super::{Wanted, find_column};

#[derive(Default)]
pub struct Reading {
    pub delimiter: Delimiter,
    pub rows: Vec<Row>,
    /// The row that every other must fit: the header, or one of the median width.
    pub shape: Row,
    /// The columns that mostly hold numbers.
    pub numeric: Vec<usize>,
    /// The header's line, or 0 for none. One that does not fit is a title, and gives no names.
    pub header: u64,
    pub names: Vec<String>,
}

impl Reading {
    pub fn new(head: &[u8], delimiter: Delimiter, wanted: &Wanted) -> Self {
        let (mut rows, mut comments, given) = (vec![], vec![], wanted.format.header);
        // The head may end inside a quote. A true fault shows when the whole file is read.
        _ = rows::for_each(head, delimiter, |row| {
            let list = if row.is_comment { &mut comments } else { &mut rows };
            list.extend((Some(row.line) >= given).then(|| row.clone()));
            Ok(())
        });
        let mut body = Vec::from_iter(&rows[rows.iter().position(Row::has_number).unwrap_or(0)..]);
        body.sort_by_key(|row| row.width());
        let median = body.get(body.len() / 2).copied().or(comments.last());
        let shape = median.cloned().unwrap_or_default();
        body.retain(|row| row.has_number());
        let numeric = Vec::from_iter((0..shape.width()).filter(|&column| {
            let cells = body.iter().map(|row| row.cell(column)).filter(|cell| !is_missing(cell));
            2 * cells.clone().filter(|cell| is_number(cell)).count() >= cells.count().max(1)
        }));
        let own = Self { delimiter, rows, shape, numeric, ..Self::default() };
        let header = match given {
            Some(line) => own.rows.iter().chain(&comments).find(|row| row.line == line),
            None => own.find_header(&comments, wanted),
        };
        // The median may be that of a second table, and the first is then as wide as its header.
        let below = header.and_then(|header| own.rows.iter().find(|row| row.line > header.line));
        let fits_below = |row: &Row| row.width() > 1 && below.map(Row::width) == Some(row.width());
        let shape = header.filter(|row| row.fits(&own.shape) || fits_below(row)).cloned();
        let names = shape.iter().flat_map(Row::cells).map(String::from).collect();
        let header = given.or(header.map(|row| row.line)).unwrap_or(0);
        Self { header, names, shape: shape.unwrap_or(own.shape), ..own }
    }

    /// The line above the data with the wanted names. Failing that, the last text above the numbers
    /// that does not continue a table, or else the last comment.
    fn find_header<'a>(&'a self, comments: &'a [Row], wanted: &Wanted) -> Option<&'a Row> {
        let first_number = |&at: &usize| self.rows.iter().position(|row| is_number(&row.cell(at)));
        let top = self.numeric.first().and_then(first_number).unwrap_or(self.rows.len().min(1));
        let is_text = |row: &&Row| !self.numeric.iter().any(|&at| starts_with_digit(&row.cell(at)));
        let is_continued = |above: &Row, row: &Row| {
            let is_title = !above.fits(&self.shape) || above.filled() < self.shape.filled().min(2);
            !is_title && above.blanks_above == row.blanks_above
        };
        let text = self.rows[..top].chunk_by(is_continued).map(|table| &table[0]).rfind(is_text);
        let end = self.rows.get(top).map_or(u64::MAX, |row| row.line);
        let comment = comments.iter().rfind(|row| row.line < end).filter(is_text);
        let above = self.rows.iter().take_while(|row| !self.is_data(row));
        let mut all = text.into_iter().chain(above).chain(comment);
        let named = all.find(|row| wanted.is_named_in(row, self.shape.width()));
        named.or(text).or(comment.filter(|_| top == 0))
    }

    pub fn is_data(&self, row: &Row) -> bool {
        let mut cells = self.numeric.iter().map(|&column| row.cell(column));
        cells.next().is_some_and(|first| is_number(&first) && row.fits(&self.shape))
            && cells.all(|cell| is_number(&cell) || is_missing(&cell))
    }

    /// Whether no later delimiter need be tried. A space or a comma may be inside a number, but a
    /// comma is not between two names. A comment, or a line that stands apart, may be mere prose.
    pub fn is_final(&self) -> bool {
        let below = self.rows.iter().find(|row| row.line > self.header);
        let is_apart = below.is_some_and(|row| row.blanks_above > self.shape.blanks_above);
        let has_names = self.names.len() > 1 && !self.shape.is_comment && !is_apart;
        let may_be_decimal = self.delimiter == Delimiter::Comma && !has_names;
        !(self.numeric.is_empty() || may_be_decimal || self.delimiter == Delimiter::Space)
    }

    /// The table's first line, if it may be the header as well as data: `NA`, `,2023,2024`, or
    /// `0,1,2`, as pandas heads columns without names.
    pub fn doubtful_line(&self, columns: &[usize]) -> Option<u64> {
        let row = self.rows.iter().find(|row| row.line >= self.header && row.fits(&self.shape))?;
        let wholes = self.rows.iter().filter(|row| row.cell(0).parse::<i128>().is_ok());
        let is_pandas = row.cells().enumerate().all(|(at, cell)| cell == at.to_string())
            && (row.filled() > 1 || wholes.count() == 1);
        let has_values = columns.iter().all(|&column| is_value(&row.cell(column)));
        (has_values && (is_pandas || !self.is_data(row))).then_some(row.line)
    }

    pub fn columns(&self, wanted: &Wanted) -> Result<Vec<usize>> {
        let find = |name: &&str| find_column(name, &self.names, self.shape.width());
        let mut named = wanted.names.iter().map(find).collect::<Result<Vec<_>>>()?;
        named.extend(wanted.optional.iter().filter_map(|name| find(name).ok()));
        let mut others = if self.shape.width() > 1 { self.numeric.clone() } else { vec![0] };
        others.retain(|column| wanted.takes_the_other && !named.contains(column));
        Ok([others, named].concat())
    }

    /// The two decimal marks that the head allows, or one twice. A comma in another column may part
    /// a list, so it counts only among semicolons.
    pub fn marks(&self, columns: &[usize], wanted: &Wanted) -> [Mark; 2] {
        let rows = self.rows.iter().filter(|row| row.line > self.header);
        let column = |&at: &usize| rows.clone().map(move |row| (at, row.cell(at)));
        let cells = self.numeric.iter().flat_map(column).filter(|(_, cell)| is_number(cell));
        let is_european = self.delimiter == Delimiter::Semicolon;
        let has_commas = is_european || cells.clone().any(|(_, cell)| cell.contains(','));
        let marks = [Mark::Point, if has_commas { Mark::Comma } else { Mark::CommaWithoutPoints }];
        let counts = |at, cell: &str| is_european || columns.contains(&at) || cell.contains('.');
        let cells = cells.filter(|(at, cell)| counts(*at, cell));
        let reads_all = |mark: &Mark| cells.clone().all(|(_, cell)| mark.number(&cell).is_some());
        let allowed = Vec::from_iter(marks.into_iter().filter(reads_all));
        let only = if let [mark] = allowed[..] { Some(mark) } else { None };
        wanted.format.decimal.or(only).map_or(marks, |mark| [mark; 2])
    }

    /// The wanted numbers on each line, if the head has them. Words above the data and ragged rows
    /// are faults to report later: if they ruled this reading out, a false one could win.
    pub fn numbers(&self, wanted: &Wanted) -> Option<Vec<(u64, String)>> {
        let columns = self.columns(wanted).ok()?;
        let (marks, columns) =
            (self.marks(&columns, wanted), &columns[..wanted.required(&columns)]);
        let is_word = |cell: &str| !starts_with_digit(cell) && !is_value(cell);
        let has_words = |row: &&Row| self.numeric.iter().any(|&at| is_word(&row.cell(at)));
        let words = self.rows.iter().take_while(|row| !self.is_data(row)).filter(has_words);
        let start = words.map(|row| row.line).fold(self.header, u64::max);
        let numbers = |row: &Row| {
            let value = |at| marks.iter().find_map(|mark| mark.value(&row.cell(at)));
            let text = |&at: &usize| Some(value(at).filter(|_| at < row.width())?.to_string());
            Some((row.line, columns.iter().map(text).collect::<Option<Vec<_>>>()?.join(" and ")))
        };
        self.rows.iter().filter(|row| row.line > start).map(numbers).collect()
    }
}
