use std::io::{BufRead, BufReader, Read};

use anyhow::{Context, Result, ensure};
use hepcl::histogram::{Number, Sample};

use super::dialect::Dialect;
use super::rows::{LineFeeds, Rows};
use super::{BATCH, Columns, Sink};

/// The dialect is worked out from this much of the file.
const HEAD_BYTES: u64 = 64 << 10;
/// Whole numbers below this count as doubles, so that `1` and `1.0` agree. Between whole bounds no
/// rounded edge can tell the difference.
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
        if line <= dialect.preamble || rows.is_comment() {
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
    let (width, count) = (dialect.width, rows.cells().count());
    let fits = count >= width && rows.cells().skip(width).all(<[u8]>::is_empty);
    ensure!(fits, "there are {count} cells, but {width} columns");
    let mut read =
        |column| match String::from_utf8_lossy(rows.cells().nth(column).unwrap_or_default()).trim()
        {
            "" => Ok(f64::NAN.into()),
            cell => dialect.numbers.read(cell),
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
