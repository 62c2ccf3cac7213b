//! Cuts CSV text into rows and cells.

use std::borrow::Cow;
use std::io::BufRead;
use std::ops::Range;

use anyhow::{Result, ensure};
use csv_core::{ReadRecordResult, ReaderBuilder};

use super::notation::{is_number, starts_with_error};

/// Keeps a quote that is never closed from drawing the rest of a large file into memory.
const LONGEST_ROW_BYTES: usize = 64 << 20;

#[derive(Clone, Copy, Debug, PartialEq, Eq, clap::ValueEnum)]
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

#[derive(Clone, Default)]
pub struct Row {
    pub line: u64,
    pub is_comment: bool,
    bytes: Vec<u8>,
    spans: Vec<Range<usize>>,
}

impl Row {
    pub fn width(&self) -> usize {
        self.spans.len()
    }

    /// Its width without the empty cells at its end.
    pub fn filled(&self) -> usize {
        let is_filled = |span: &Range<usize>| !self.bytes[span.clone()].trim_ascii().is_empty();
        self.spans.iter().rposition(is_filled).map_or(0, |last| last + 1)
    }

    /// Adds empty cells.
    pub fn widen(&mut self, width: usize) {
        self.spans.resize(self.width().max(width), 0..0);
    }

    /// Whether both can be rows of one table.
    pub fn fits(&self, other: &Self) -> bool {
        self.width() == other.width()
            || self.filled().max(other.filled()) <= self.width().min(other.width())
    }

    /// Empty beyond its end.
    pub fn cell(&self, column: usize) -> Cow<'_, str> {
        let span = self.spans.get(column).cloned().unwrap_or_default();
        String::from_utf8_lossy(self.bytes[span].trim_ascii())
    }

    pub fn has_number(&self) -> bool {
        self.cells().any(|cell| is_number(&cell))
    }

    pub fn cells(&self) -> impl Iterator<Item = Cow<'_, str>> {
        (0..self.filled()).map(|column| self.cell(column))
    }
}

/// The rows of a text that are not blank.
pub struct Rows<R> {
    text: R,
    delimiter: Delimiter,
    splitter: csv_core::Reader,
    lines_read: u64,
    line: Vec<u8>,
    ends: Vec<usize>,
    row: Row,
}

impl<R: BufRead> Rows<R> {
    pub fn new(text: R, delimiter: Delimiter) -> Self {
        let splitter = ReaderBuilder::new().delimiter(delimiter as u8).build();
        let (line, ends, row) = Default::default();
        Self { text, delimiter, splitter, lines_read: 0, line, ends, row }
    }

    pub fn next(&mut self) -> Result<Option<&Row>> {
        let separator = self.delimiter as u8;
        loop {
            self.row.line = self.lines_read + 1;
            if !self.read_line(0)? {
                return Ok(None);
            }
            let marks = self.line.iter().take_while(|byte| b"# ".contains(byte)).count();
            self.row.is_comment =
                self.line[..marks].contains(&b'#') && !starts_with_error(&self.line);
            self.line.drain(..if self.row.is_comment { marks } else { 0 });
            if self.line.iter().any(|&byte| byte != separator && !byte.is_ascii_whitespace()) {
                return self.split().map(|()| Some(&self.row));
            }
        }
    }

    /// Reads further lines while a quote is open.
    fn split(&mut self) -> Result<()> {
        let (mut len, mut cells) = (0, 0);
        loop {
            self.row.bytes.resize(self.row.bytes.len().max(len + self.line.len()), 0);
            self.ends.resize(self.ends.len().max(cells + self.line.len()), 0);
            let (state, _, written, ended) = self.splitter.read_record(
                &self.line,
                &mut self.row.bytes[len..],
                &mut self.ends[cells..],
            );
            (len, cells) = (len + written, cells + ended);
            if state == ReadRecordResult::Record {
                break;
            } else if self.row.is_comment {
                self.splitter.reset();
                break;
            }
            ensure!(self.read_line(len)?, "line {}: a quote is never closed", self.row.line);
        }
        let mut start = 0;
        let spans = self.ends[..cells].iter().map(|&end| std::mem::replace(&mut start, end)..end);
        self.row.spans.clear();
        self.row
            .spans
            .extend(spans.filter(|span| self.delimiter != Delimiter::Space || !span.is_empty()));
        Ok(())
    }

    /// Reads up to a CR, an LF or both, for a row that has `held` bytes already.
    fn read_line(&mut self, held: usize) -> Result<bool> {
        self.line.clear();
        while !matches!(self.line.last(), Some(b'\r' | b'\n')) {
            let buffer = self.text.fill_buf()?;
            let len = memchr::memchr2(b'\r', b'\n', buffer).map_or(buffer.len(), |end| end + 1);
            match len {
                0 if self.line.is_empty() => return Ok(false),
                0 => self.line.push(b'\n'),
                _ => self.line.extend(&buffer[..len]),
            }
            self.text.consume(len);
            ensure!(
                held + self.line.len() < LONGEST_ROW_BYTES,
                "line {}: no row ends within the limit of {} MiB; is a quote never closed?",
                self.row.line,
                LONGEST_ROW_BYTES >> 20
            );
        }
        if self.line.ends_with(b"\r") && self.text.fill_buf()?.starts_with(b"\n") {
            self.text.consume(1);
        }
        self.lines_read += 1;
        Ok(true)
    }
}
