//! The first rows of a CSV file under one delimiter, and the readings that they allow.

use std::iter::from_fn;

use anyhow::{Context, Result, anyhow};

use super::Wanted;
use super::notation::{Mark, is_missing, is_number};
use super::reading::Reading;
use super::rows::{Delimiter, Row, Rows};

pub struct Head {
    pub delimiter: Delimiter,
    pub rows: Vec<Row>,
    comments: Vec<Row>,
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
        let body = &rows[rows.iter().position(Row::has_number).unwrap_or(0)..];
        let mut by_width = Vec::from_iter(body);
        by_width.sort_by_key(|row| row.width());
        let typical = by_width.get(body.len() / 2).copied().or(comments.last());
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
        !self.numeric.is_empty()
            && match self.delimiter {
                Delimiter::Comma => self.top().iter().chain(&self.comments).any(has_names),
                delimiter => delimiter != Delimiter::Space,
            }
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

    /// The reading without a header, and the one with the topmost header, as far as they work.
    pub fn readings(&self, mark: Mark, wanted: &Wanted) -> Result<Vec<Reading>> {
        let read = |header| {
            Reading::new(self.delimiter, mark, header, &self.typical, &self.numeric, wanted)
        };
        if let Some(line) = wanted.format.header {
            let header = self.rows.iter().chain(&self.comments).find(|row| row.line == line);
            let problem = || format!("line {line} is blank, or too far down for a header");
            return Ok(vec![read((line > 0).then(|| header.with_context(problem)).transpose()?)?]);
        }
        let (top, mut found, mut failure) = (self.top(), vec![], anyhow!("the file has no table"));
        for header in [None].into_iter().chain(self.headers(wanted).map(Some)) {
            match read(header).and_then(|reading| reading.numbers_in(top).map(|_| reading)) {
                Ok(reading) if header.is_some() => {
                    return Ok(found.into_iter().chain([reading]).collect());
                }
                Ok(reading) => found.push(reading),
                Err(error) => failure = error,
            }
        }
        if found.is_empty() { Err(failure) } else { Ok(found) }
    }

    /// The rows down to the first that can only be data: it has a number in every numeric column, and
    /// is not 0, 1, 2 …, as pandas heads columns without names.
    fn top(&self) -> &[Row] {
        let is_whole = |row: &Row| row.cell(0).parse::<i128>().is_ok();
        let may_count = self.typical.width() > 1 || !self.rows.iter().skip(1).any(is_whole);
        let counts = |row: &Row| row.cells().enumerate().all(|(at, cell)| cell == at.to_string());
        let is_data = |(index, row): (usize, &Row)| {
            let is_full = self.numeric.iter().all(|&column| is_number(&row.cell(column)));
            is_full && !self.numeric.is_empty() && !(index == 0 && may_count && counts(row))
        };
        &self.rows
            [..self.rows.iter().enumerate().position(is_data).map_or(self.rows.len(), |at| at + 1)]
    }

    /// The last comment above the rows, and the rows of the top that have a wanted name or that would
    /// hide no faulty data.
    fn headers(&self, wanted: &Wanted) -> impl Iterator<Item = &Row> {
        let first = self.rows.first().map_or(u64::MAX, |row| row.line);
        let comment = self.comments.iter().rfind(|row| row.line < first && row.fits(&self.typical));
        let is_harmless = |(above, row): (&[Row], &Row)| {
            let is_one_word = |row: &Row| !row.cell(0).contains(' ');
            let is_mistyped = self.numeric.iter().map(|&column| row.cell(column)).any(|cell| {
                cell.trim_start_matches(['-', '+', '.']).starts_with(char::is_numeric)
                    && !is_number(&cell)
            });
            let is_under_header = above.last().is_some_and(|above| {
                above.filled() == self.typical.width()
                    && above.line + 1 == row.line
                    && is_one_word(above)
            });
            let hides_all = !above.is_empty() && above.len() + 1 == self.rows.len();
            !(is_mistyped && is_one_word(row) || is_under_header || hides_all)
        };
        let count = self.top().len() - usize::from(!self.numeric.is_empty());
        let rows = self.rows[..count].iter().enumerate().filter(move |&(index, row)| {
            wanted.is_named_in(row) || is_harmless((&self.rows[..index], row))
        });
        comment.filter(|row| !row.has_number()).into_iter().chain(rows.map(|(_, row)| row))
    }
}
