//! Columns of samples, read in batches so that memory stays small.

use anyhow::{Result, ensure};
use bytemuck::cast_slice;
use hepcl::histogram::Number;
use hepcl::team::Team;

use super::{Columns, Input, Sink, Summary, Values, Wanted, csv, npy};

/// The rows that are kept before they are handed on.
const BATCH: usize = 1 << 20;
/// Whole numbers below this count as doubles, so that `1` and `1.0` agree. Between whole bounds no
/// rounded edge can tell the difference.
const SMALL_WHOLE: u128 = 1 << 26;

/// Hands this rank's share of the samples to `sink`.
pub fn stream(
    input: &mut Input,
    columns: &Columns,
    team: &dyn Team,
    sink: &mut Sink,
) -> Result<Summary> {
    match input.npy()? {
        Some(file) => Ok(Summary { names: npy::stream(file, columns, team, sink)?, note: None }),
        None => stream_text(input, columns, team, sink),
    }
}

/// Only reading a file from its start tells where its rows are, so every rank does, and they take turns.
fn stream_text(
    input: &mut Input,
    columns: &Columns,
    team: &dyn Team,
    sink: &mut Sink,
) -> Result<Summary> {
    let names = &[columns.samples, columns.weights.as_slice()].concat();
    let wanted = Wanted {
        takes_the_other: columns.samples.is_empty(),
        names,
        optional: &[],
        format: columns.format,
    };
    let (mut batches, mut row, mut rows) = (Vec::<Batch>::new(), (vec![], vec![]), 0);
    let (mut turns, own) = ((0..team.ranks()).cycle(), Some(team.own_rank()));
    let summary = csv::read_rows(input.text()?, &wanted, |numbers, _| {
        let (samples, weight) = numbers.split_at(columns.samples.len().max(1));
        let weight = weight.first().map(|weight| weight.to_f64());
        ensure!(weight.is_none_or(f64::is_finite), "the weight is missing or not finite");
        if turns.next() != own {
            return Ok(());
        }
        row.0.clear();
        row.1.clear();
        row.extend(samples.iter().map(|&sample| stored(sample)));
        let (kinds, bits) = &row;
        let batch = match batches.iter().position(|batch| batch.kinds == *kinds) {
            Some(index) => &mut batches[index],
            None => batches.push_mut(Batch {
                kinds: kinds.clone(),
                columns: vec![vec![]; kinds.len()],
                weights: vec![],
            }),
        };
        batch.columns.iter_mut().zip(bits).for_each(|(column, &bits)| column.push(bits));
        batch.weights.extend(weight);
        rows += 1;
        if rows % BATCH == 0 {
            batches.iter_mut().try_for_each(|batch| batch.flush(sink))?;
        }
        Ok(())
    })?;
    batches.iter_mut().try_for_each(|batch| batch.flush(sink))?;
    Ok(summary)
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Kind {
    Real,
    Signed,
    Unsigned,
}

/// The type that holds a number exactly, and its bits.
fn stored(number: Number) -> (Kind, u64) {
    match number {
        Number::Whole(whole) if whole.unsigned_abs() < SMALL_WHOLE => {
            (Kind::Real, (whole as i32 as f64).to_bits())
        }
        Number::Whole(whole) if i64::try_from(whole).is_ok() => (Kind::Signed, whole as u64),
        Number::Whole(whole) if u64::try_from(whole).is_ok() => (Kind::Unsigned, whole as u64),
        _ => (Kind::Real, number.to_f64().to_bits()),
    }
}

/// The rows whose samples have these types.
struct Batch {
    kinds: Vec<Kind>,
    columns: Vec<Vec<u64>>,
    weights: Vec<f64>,
}

impl Batch {
    fn flush(&mut self, sink: &mut Sink) -> hepcl::Result<()> {
        let typed = self.kinds.iter().zip(&self.columns).map(|(kind, bits)| match kind {
            Kind::Real => Box::new(cast_slice::<_, f64>(bits)) as Box<dyn Values>,
            Kind::Signed => Box::new(cast_slice::<_, i64>(bits)),
            Kind::Unsigned => Box::new(&bits[..]),
        });
        if !self.columns[0].is_empty() {
            sink(
                &Vec::from_iter(typed),
                Some(&*self.weights).filter(|weights| !weights.is_empty()),
            )?;
        }
        self.columns.iter_mut().for_each(Vec::clear);
        self.weights.clear();
        Ok(())
    }
}
