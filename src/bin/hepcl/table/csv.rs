use std::io::{BufRead, BufReader, Read};

use anyhow::{Context, Result, ensure};
use hepcl::histogram::{Number, Sample};
use hepcl::team::Team;

use super::dialect::Dialect;
use super::rows::{LineFeeds, Rows};
use super::{BATCH, Columns, Sink, Wanted};

/// The dialect is worked out from this much of the file.
const HEAD_BYTES: u64 = 64 << 10;
/// Whole numbers below this count as doubles, so that `1` and `1.0` agree. Between whole bounds no
/// rounded edge can tell the difference.
const SMALL_WHOLE: u128 = 1 << 26;

/// Returns the name of the first column.
pub fn read_rows(
    text: impl Read,
    wanted: &Wanted,
    mut visit: impl FnMut(&[Number]) -> Result<()>,
) -> Result<String> {
    let (mut text, mut head) = (BufReader::new(LineFeeds::new(text)), vec![]);
    text.by_ref().take(HEAD_BYTES).read_to_end(&mut head)?;
    text.by_ref().take(16 * HEAD_BYTES).read_until(b'\n', &mut head)?;
    let mut dialect = Dialect::detect(&head, wanted)?;

    let (mut rows, mut numbers) = (Rows::new(head.chain(text), dialect.delimiter), vec![]);
    while let Some(line) = rows.advance()? {
        if line > dialect.preamble && !rows.is_comment() {
            let read = read_row(&rows, &mut dialect, &mut numbers);
            read.and_then(|()| visit(&numbers)).with_context(|| format!("line {line}"))?;
        }
    }
    Ok(dialect.label)
}

/// Only reading a file from its start tells where its rows are, so every rank does, and they take turns.
pub fn stream(
    text: impl Read,
    columns: &Columns,
    team: &dyn Team,
    sink: &mut impl Sink,
) -> Result<String> {
    let names: Vec<_> = columns.column.iter().chain(&columns.weights).map(String::as_str).collect();
    let wanted = Wanted {
        takes_the_other: columns.column.is_none(),
        names: &names,
        format: &columns.format,
    };
    let (mut reals, mut signed, mut unsigned) =
        (Batch::default(), Batch::default(), Batch::default());
    let (mut turns, own) = ((0..team.ranks()).cycle(), Some(team.own_rank()));
    let label = read_rows(text, &wanted, |numbers| {
        let (sample, weight) = (numbers[0], numbers.get(1).map(|weight| weight.to_f64()));
        ensure!(weight.is_none_or(f64::is_finite), "the weight is missing or not finite");
        if turns.next() != own {
            return Ok(());
        }
        let large = match sample {
            Number::Whole(whole) if whole.unsigned_abs() >= SMALL_WHOLE => Some(whole),
            _ => None,
        };
        match large.map(|whole| (i64::try_from(whole), u64::try_from(whole))) {
            Some((Ok(whole), _)) => signed.push(whole, weight, sink),
            Some((_, Ok(whole))) => unsigned.push(whole, weight, sink),
            _ => reals.push(sample.to_f64(), weight, sink),
        }
    })?;
    reals.flush(sink)?;
    signed.flush(sink)?;
    unsigned.flush(sink)?;
    Ok(label)
}

fn read_row(
    rows: &Rows<impl Read>,
    dialect: &mut Dialect,
    numbers: &mut Vec<Number>,
) -> Result<()> {
    let (width, count) = (dialect.width, rows.cells().count());
    let fits = count >= width && rows.cells().skip(width).all(<[u8]>::is_empty);
    ensure!(fits, "there are {count} cells, but {width} columns");
    numbers.clear();
    for &column in &dialect.columns {
        let cell = String::from_utf8_lossy(rows.cells().nth(column).unwrap_or_default());
        numbers.push(match cell.trim() {
            "" => f64::NAN.into(),
            cell => dialect.numbers.read(cell)?,
        });
    }
    Ok(())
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
