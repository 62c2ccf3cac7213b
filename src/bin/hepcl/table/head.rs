//! The first rows of a CSV file under one delimiter, and the marks and headers that they allow.

use std::iter::from_fn;

use super::Wanted;
use super::notation::{Mark, is_missing, is_number, starts_with_digit};
use super::rows::{Delimiter, Row, Rows};

pub struct Head {
    pub delimiter: Delimiter,
    pub rows: Vec<Row>,
    pub comments: Vec<Row>,
    /// A row of the median width.
    pub typical: Row,
    /// The columns that mostly hold numbers.
    pub numeric: Vec<usize>,
}

impl Head {
    /// `text` may end in the middle of a row.
    pub fn new(text: &[u8], delimiter: Delimiter) -> Self {
        let mut all = Rows::new(text, delimiter);
        let (comments, rows): (Vec<_>, Vec<_>) =
            from_fn(|| all.next().ok()?.cloned()).partition(|row| row.is_comment);
        let mut body = Vec::from_iter(&rows[rows.iter().position(Row::has_number).unwrap_or(0)..]);
        body.sort_by_key(|row| row.width());
        let typical = body.get(body.len() / 2).copied().or(comments.last());
        let typical = typical.cloned().unwrap_or_default();
        let is_numeric = |&column: &usize| {
            let cells = body.iter().map(|row| row.cell(column)).filter(|cell| !is_missing(cell));
            2 * cells.clone().filter(|cell| is_number(cell)).count() >= cells.count().max(1)
        };
        let numeric = (0..typical.width()).filter(is_numeric).collect();
        Self { delimiter, rows, comments, typical, numeric }
    }

    /// Whether no later one need be tried. A comma or a space may be inside a number, but a comma is
    /// not between two names.
    pub fn is_only_delimiter(&self) -> bool {
        let has_names =
            |row: &Row| row.filled() > 1 && row.fits(&self.typical) && !row.has_number();
        let is_named = self.top().iter().chain(&self.comments).any(has_names);
        let is_in_numbers =
            self.delimiter == Delimiter::Space || self.delimiter == Delimiter::Comma && !is_named;
        !self.numeric.is_empty() && !is_in_numbers
    }

    /// The decimal marks to try. Only among semicolons does a comma in one column speak for all.
    pub fn marks(&self) -> &[Mark] {
        let cells = self.rows.iter().flat_map(|row| self.numeric.iter().map(|&at| row.cell(at)));
        let count = |mark: Mark| cells.clone().filter_map(|cell| mark.number(&cell)).count();
        let is_european = self.delimiter == Delimiter::Semicolon;
        match count(Mark::Point).cmp(&count(Mark::Comma)) {
            order if order.is_gt() => &[Mark::Point],
            order if order.is_lt() && is_european => &[Mark::Comma],
            _ if is_european || cells.clone().any(|cell| cell.contains(',')) => &Mark::BOTH,
            _ => &[Mark::Point, Mark::CommaWithoutPoints],
        }
    }

    /// The rows above the first that can only be data: it has a number in every numeric column, and
    /// is not 0, 1, 2 …, as pandas heads columns without names.
    fn top(&self) -> &[Row] {
        let is_whole = |row: &Row| row.cell(0).parse::<i128>().is_ok();
        let counts = |row: &Row| row.cells().enumerate().all(|(at, cell)| cell == at.to_string());
        let is_pandas = self.rows.first().is_some_and(counts)
            && (self.typical.width() > 1 || !self.rows[1..].iter().any(is_whole));
        let is_data = |row: &Row| self.numeric.iter().all(|&column| is_number(&row.cell(column)));
        let first = if self.numeric.is_empty() { self.rows.len() } else { is_pandas.into() };
        &self.rows[..first + self.rows[first..].iter().take_while(|row| !is_data(row)).count()]
    }

    /// The last comment above the rows, and the rows of the top that have a wanted name or that would
    /// hide no faulty data. Any will do that another reading skips, down to the line `skipped`.
    pub fn headers(&self, wanted: &Wanted, skipped: u64) -> impl Iterator<Item = &Row> {
        let (top, first) = (self.top(), self.rows.first().map_or(u64::MAX, |row| row.line));
        let comment = self.comments.iter().rfind(|row| row.line < first && row.fits(&self.typical));
        let may_be_data = move |row: &Row| {
            let is_full =
                |row: &Row| row.filled() == self.typical.width() && !row.cell(0).contains(' ');
            let mut cells = self.numeric.iter().map(|&column| row.cell(column));
            let comments = self.comments.iter().filter(|_| row.has_number());
            top.iter().chain(comments).any(|above| above.line + 1 == row.line && is_full(above))
                || is_full(row) && cells.any(|cell| starts_with_digit(&cell) && !is_number(&cell))
        };
        let hides_all = |row: &Row| self.rows[1..].last().is_some_and(|last| last.line == row.line);
        let rows = top.iter().filter(move |row| {
            wanted.is_named_in(row) || !hides_all(row) && (row.line <= skipped || !may_be_data(row))
        });
        comment.filter(|row| !row.has_number()).into_iter().chain(rows)
    }
}
