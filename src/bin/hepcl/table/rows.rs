//! Cuts CSV text into rows and cells.

use std::borrow::Cow;
use std::io::BufRead;
use std::mem::replace;

use anyhow::{Result, ensure};
use csv_core::{ReadRecordResult, ReaderBuilder};

use super::notation::is_number;

/// Keeps a quote that is never closed from drawing the rest of a large file into memory.
const LONGEST_ROW_BYTES: usize = 64 << 20;
/// They start with `#`, but are cells.
const SPREADSHEET_ERRORS: [&str; 6] = ["#N/A", "#DIV/0!", "#VALUE!", "#REF!", "#NUM!", "#NAME?"];

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, clap::ValueEnum)]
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
    #[default]
    None = 0x1f,
}

#[derive(Clone, Default)]
pub struct Row {
    pub line: u64,
    pub blanks_above: u64,
    pub is_comment: bool,
    bytes: Vec<u8>,
    /// Where each cell ends in `bytes`.
    ends: Vec<usize>,
}

impl Row {
    pub fn width(&self) -> usize {
        self.ends.len()
    }

    /// Its width without the empty cells at its end.
    pub fn filled(&self) -> usize {
        (0..self.width()).rfind(|&at| !self.cell(at).is_empty()).map_or(0, |last| last + 1)
    }

    /// Whether both can be rows of one table.
    pub fn fits(&self, other: &Self) -> bool {
        self.width() == other.width()
            || self.filled().max(other.filled()) <= self.width().min(other.width())
    }

    /// Empty beyond its end.
    pub fn cell(&self, column: usize) -> Cow<'_, str> {
        String::from_utf8_lossy(self.bytes_of(column))
    }

    fn bytes_of(&self, column: usize) -> &[u8] {
        let Some(&end) = self.ends.get(column) else { return &[] };
        let start = self.ends[..column].last().map_or(0, |&start| start);
        self.bytes[start..end].trim_ascii()
    }

    pub fn has_number(&self) -> bool {
        self.cells().any(|cell| is_number(&cell))
    }

    /// The first and the last word of each cell that has letters at an end.
    pub fn outer_words(&self) -> impl Iterator<Item = &[u8]> {
        let is_text = |cell: &&[u8]| {
            [cell.first(), cell.last()].into_iter().flatten().any(u8::is_ascii_alphabetic)
        };
        (0..self.width()).map(|column| self.bytes_of(column)).filter(is_text).flat_map(|cell| {
            let mut words = cell.split(|byte| b" -:(".contains(byte)).filter(|own| !own.is_empty());
            [words.next(), words.next_back()].into_iter().flatten()
        })
    }

    pub fn cells(&self) -> impl Iterator<Item = Cow<'_, str>> {
        (0..self.filled()).map(|column| self.cell(column))
    }
}

/// Hands `visit` each row that is not blank. A row takes further lines while a quote is open.
pub fn for_each(
    text: impl BufRead,
    delimiter: Delimiter,
    mut visit: impl FnMut(&Row) -> Result<()>,
) -> Result<()> {
    let mut splitter = ReaderBuilder::new().delimiter(delimiter as u8).build();
    let (mut text, mut line, mut row) = (text.chain(&b"\n"[..]), vec![], Row::default());
    let (mut ends, mut len, mut cells, mut is_open) = (vec![], 0, 0, false);
    for line_number in 1.. {
        line.clear();
        finish_line(&mut text, &mut line)?;
        if line.is_empty() {
            break;
        } else if !is_open {
            let marks = line.iter().take_while(|byte| b"# ".contains(byte)).count();
            row.is_comment = line[..marks].contains(&b'#')
                && !SPREADSHEET_ERRORS.iter().any(|error| line.starts_with(error.as_bytes()));
            line.drain(..if row.is_comment { marks } else { 0 });
            if line.iter().all(|&byte| byte == delimiter as u8 || byte.is_ascii_whitespace()) {
                row.blanks_above += 1;
                continue;
            }
            (row.line, len, cells) = (line_number, 0, 0);
            splitter.reset();
        }
        let fault = "no row ends within the limit of 64 MiB; is a quote never closed?";
        ensure!(len + line.len() < LONGEST_ROW_BYTES, "line {}: {fault}", row.line);
        row.bytes.resize(len + line.len(), 0);
        ends.resize(ends.len().max(cells + line.len()), 0);
        let (state, _, written, ended) =
            splitter.read_record(&line, &mut row.bytes[len..], &mut ends[cells..]);
        (len, cells) = (len + written, cells + ended);
        is_open = state != ReadRecordResult::Record && !row.is_comment;
        if !is_open {
            row.ends.clear();
            row.ends.extend_from_slice(&ends[..cells]);
            if delimiter == Delimiter::Space {
                // A run of spaces is one delimiter.
                let mut start = 0;
                row.ends.retain(|&end| replace(&mut start, end) < end);
            }
            visit(&row)?;
        }
    }
    ensure!(!is_open, "line {}: a quote is never closed", row.line);
    Ok(())
}

/// Reads up to a CR, an LF or both, or until the line is surely too long.
pub fn finish_line(text: &mut impl BufRead, line: &mut Vec<u8>) -> Result<()> {
    while !matches!(line.last(), Some(b'\r' | b'\n'))
        && line.len() < 2 * LONGEST_ROW_BYTES
        && let buffer @ [_, ..] = text.fill_buf()?
    {
        let len = memchr::memchr2(b'\r', b'\n', buffer).map_or(buffer.len(), |end| end + 1);
        line.extend(&buffer[..len]);
        text.consume(len);
    }
    if line.ends_with(b"\r") && text.fill_buf()?.starts_with(b"\n") {
        text.consume(1);
    }
    Ok(())
}
