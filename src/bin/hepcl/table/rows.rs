//! Cuts CSV text into rows and cells.

use std::io::{self, Read};

use anyhow::{Result, ensure};

use super::decimal::is_number;

/// A row after the text's last. Only a quote that was left open can run into it.
const END: &[u8] = b"\n\x1e\n";
/// Keeps a quote that is never closed from drawing the rest of a large file into memory.
const LONGEST_ROW_BYTES: u64 = 64 << 20;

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

/// The rows of a text that are not blank.
pub struct Rows<R> {
    reader: csv::Reader<io::Take<io::Chain<R, &'static [u8]>>>,
    record: csv::ByteRecord,
    delimiter: Delimiter,
}

impl<R: Read> Rows<R> {
    pub fn new(text: R, delimiter: Delimiter) -> Self {
        let mut builder = csv::ReaderBuilder::new();
        builder.has_headers(false).flexible(true).delimiter(delimiter as u8);
        // With every row ending in a line feed, the reader's line is always the one after it.
        let reader = builder
            .terminator(csv::Terminator::Any(b'\n'))
            .from_reader(text.chain(END).take(LONGEST_ROW_BYTES));
        Self { reader, record: csv::ByteRecord::new(), delimiter }
    }

    /// Moves to the next row and returns its line.
    pub fn advance(&mut self) -> Result<Option<u64>> {
        loop {
            self.reader.get_mut().set_limit(LONGEST_ROW_BYTES);
            let has_row = self.reader.read_byte_record(&mut self.record)?;
            let (bytes, next_line) = (self.record.as_slice(), self.reader.position().line());
            let line = || next_line - bytes.iter().filter(|&&byte| byte == b'\n').count() as u64;
            ensure!(!bytes.ends_with(END), "line {}: a quote is never closed", line());
            ensure!(
                self.reader.get_ref().limit() > 0,
                "line {}: no row ends within the limit of {} MiB; is a quote never closed?",
                line(),
                LONGEST_ROW_BYTES >> 20
            );
            if !has_row {
                return Ok(None);
            }
            if bytes != END.trim_ascii() && self.cells().any(|cell| !cell.is_empty()) {
                return Ok(Some(next_line - 1));
            }
        }
    }

    pub fn cells(&self) -> impl Iterator<Item = &[u8]> {
        let cells = self.record.iter().map(<[u8]>::trim_ascii);
        cells.filter(|cell| self.delimiter != Delimiter::Space || !cell.is_empty())
    }

    /// The space sets a comment apart from `#N/A`, or from an identifier.
    pub fn is_comment(&self) -> bool {
        let is_bare =
            |cell| cell == b"#" && (self.delimiter == Delimiter::Space || self.record.len() == 1);
        self.cells().next().is_some_and(|cell| is_bare(cell) || cell.starts_with(b"# "))
    }
}

/// One of the first rows of a file.
pub struct Row {
    pub line: u64,
    pub cells: Vec<String>,
    pub is_comment: bool,
}

/// The rows of `head`, which may end in the middle of one.
pub fn split(head: &[u8], delimiter: Delimiter) -> Vec<Row> {
    let (mut reader, mut rows) = (Rows::new(head, delimiter), vec![]);
    while let Ok(Some(line)) = reader.advance() {
        let is_comment = reader.is_comment();
        let cells = reader.cells().skip_while(|&cell| is_comment && cell == b"#");
        let cells = cells.map(|cell| String::from_utf8_lossy(cell).trim().to_owned());
        rows.push(Row { line, cells: cells.collect(), is_comment });
    }
    rows
}

/// The rows that are surely data: from the first with a number, or the last row if none has one.
pub fn body(rows: &[Row]) -> Vec<&Row> {
    let has_number = |row: &Row| !row.is_comment && row.cells.iter().any(|cell| is_number(cell));
    let start = rows.iter().position(has_number).unwrap_or(rows.len().saturating_sub(1));
    rows[start..].iter().filter(|row| !row.is_comment).collect()
}

pub fn typical_width(rows: &[&Row]) -> usize {
    let mut widths: Vec<_> = rows.iter().map(|row| row.cells.len()).collect();
    widths.sort_unstable();
    widths.get(widths.len() / 2).copied().unwrap_or(1)
}

/// The columns that mostly hold numbers.
pub fn numeric_columns(rows: &[&Row]) -> Vec<usize> {
    let is_numeric = |&column: &usize| {
        let cells =
            || rows.iter().filter_map(|row| row.cells.get(column)).filter(|cell| !cell.is_empty());
        2 * cells().filter(|cell| is_number(cell)).count() >= cells().count().max(1)
    };
    (0..typical_width(rows)).filter(is_numeric).collect()
}

/// Ends every line with a line feed alone, so that lines are numbered as an editor shows them.
pub struct LineFeeds<R> {
    text: R,
    previous: u8,
}

impl<R> LineFeeds<R> {
    pub fn new(text: R) -> Self {
        Self { text, previous: 0 }
    }
}

impl<R: Read> Read for LineFeeds<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        loop {
            let (len, mut kept) = (self.text.read(buffer)?, 0);
            if self.previous != b'\r' && !buffer[..len].contains(&b'\r') {
                return Ok(len);
            }
            for index in 0..len {
                let byte = buffer[index];
                buffer[kept] = if byte == b'\r' { b'\n' } else { byte };
                kept += usize::from(
                    (std::mem::replace(&mut self.previous, byte), byte) != (b'\r', b'\n'),
                );
            }
            if kept > 0 || len == 0 {
                return Ok(kept);
            }
        }
    }
}
