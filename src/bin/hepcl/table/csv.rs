use std::io::{self, BufRead, BufReader, Read};

use anyhow::{Context, Result, bail, ensure};
use hepcl::histogram::{Number, Sample};

use super::dialect::{Dialect, Rows};
use super::{BATCH, Columns, Sink};

/// The dialect is worked out from this much of the file.
const HEAD_BYTES: u64 = 64 << 10;
/// Whole numbers below this fall into the same bins as doubles as they do as integers.
const SMALL_WHOLE: u128 = 1 << 26;

pub fn stream(text: impl Read, wanted: &Columns, sink: &mut impl Sink) -> Result<String> {
    let (mut text, mut head) = (BufReader::new(LineFeeds::new(text)), vec![]);
    text.by_ref().take(HEAD_BYTES).read_to_end(&mut head)?;
    text.by_ref().take(16 * HEAD_BYTES).read_until(b'\n', &mut head)?;
    let mut dialect = Dialect::detect(&head, wanted)?;

    let mut rows = Rows::new(head.chain(text), dialect.delimiter);
    let (mut reals, mut signed, mut unsigned) =
        (Batch::default(), Batch::default(), Batch::default());
    while let Some(line) = rows.advance()? {
        let is_comment =
            rows.cells().next().is_some_and(|cell| cell == b"#" || cell.starts_with(b"# "));
        if line <= dialect.preamble || is_comment {
            continue;
        }
        let (sample, weight) =
            read_row(&rows, &mut dialect).with_context(|| format!("line {line}"))?;
        let large = match sample {
            Number::Whole(whole) if whole.unsigned_abs() >= SMALL_WHOLE => Some(whole),
            _ => None,
        };
        match large.map(|whole| (i64::try_from(whole), u64::try_from(whole))) {
            Some((Ok(whole), _)) => signed.push(whole, weight, sink)?,
            Some((_, Ok(whole))) => unsigned.push(whole, weight, sink)?,
            _ => reals.push(sample.to_f64(), weight, sink)?,
        }
    }
    reals.flush(sink)?;
    signed.flush(sink)?;
    unsigned.flush(sink)?;
    Ok(dialect.label)
}

fn read_row(rows: &Rows<impl Read>, dialect: &mut Dialect) -> Result<(Number, Option<f64>)> {
    let width = dialect.width;
    ensure!(
        rows.cells().skip(width).all(<[u8]>::is_empty),
        "there are {} cells, but {width} columns",
        rows.cells().count()
    );
    let mut read = |column| match rows.cells().nth(column).map(String::from_utf8_lossy) {
        None => bail!("there are {} cells, but {width} columns", rows.cells().count()),
        Some(cell) if cell.trim().is_empty() => Ok(f64::NAN.into()),
        Some(cell) => dialect.numbers.read(cell.trim()),
    };
    let sample = read(dialect.column)?;
    let weight = dialect.weights.map(read).transpose()?.map(Number::to_f64);
    ensure!(weight.is_none_or(f64::is_finite), "the weight is missing or not finite");
    Ok((sample, weight))
}

#[derive(Default)]
struct Batch<T> {
    samples: Vec<T>,
    weights: Vec<f64>,
}

impl<T: Sample> Batch<T> {
    fn push(&mut self, sample: T, weight: Option<f64>, sink: &mut impl Sink) -> Result<()> {
        self.samples.push(sample);
        self.weights.extend(weight);
        if self.samples.len() == BATCH { self.flush(sink) } else { Ok(()) }
    }

    fn flush(&mut self, sink: &mut impl Sink) -> Result<()> {
        sink.add(&self.samples, &self.weights)?;
        self.samples.clear();
        self.weights.clear();
        Ok(())
    }
}

/// Ends every line with a line feed alone, so that lines are numbered as an editor shows them.
struct LineFeeds<R> {
    text: R,
    previous: u8,
}

impl<R> LineFeeds<R> {
    fn new(text: R) -> Self {
        Self { text, previous: 0 }
    }
}

impl<R: Read> Read for LineFeeds<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        loop {
            let (len, mut kept) = (self.text.read(buffer)?, 0);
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
