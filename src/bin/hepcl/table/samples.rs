//! A column of samples, read in batches so that memory stays small.

use anyhow::{Result, ensure};
use hepcl::histogram::{Number, Sample};
use hepcl::team::Team;

use super::{Columns, Input, Sink, Summary, Wanted, csv, npy};

/// The values in a batch, at most.
const BATCH: usize = 1 << 20;
/// Whole numbers below this count as doubles, so that `1` and `1.0` agree. Between whole bounds no
/// rounded edge can tell the difference.
const SMALL_WHOLE: u128 = 1 << 26;

/// Hands this rank's share of the samples to `sink`.
pub fn stream(
    input: &mut Input,
    columns: &Columns,
    team: &dyn Team,
    sink: &mut impl Sink,
) -> Result<Summary> {
    match input.npy()? {
        Some(file) => Ok(Summary { label: npy::stream(file, columns, team, sink)?, note: None }),
        None => stream_text(input, columns, team, sink),
    }
}

/// Only reading a file from its start tells where its rows are, so every rank does, and they take turns.
fn stream_text(
    input: &mut Input,
    columns: &Columns,
    team: &dyn Team,
    sink: &mut impl Sink,
) -> Result<Summary> {
    let names: Vec<_> = columns.column.iter().chain(&columns.weights).map(String::as_str).collect();
    let wanted = Wanted {
        takes_the_other: columns.column.is_none(),
        names: &names,
        optional: &[],
        format: &columns.format,
    };
    let (mut reals, mut signed, mut unsigned) =
        (Batch::default(), Batch::default(), Batch::default());
    let (mut turns, own) = ((0..team.ranks()).cycle(), Some(team.own_rank()));
    let summary = csv::read_rows(input.text()?, &wanted, |numbers| {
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
    Ok(summary)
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
