//! Spreadsheets add rows that sum others up. They are no samples, and show by a label or by their sum.

use anyhow::{Result, bail};
use hepcl::histogram::Number;

use super::rows::Row;

/// A label starts or ends with one of them.
const WORDS: [&str; 7] = ["total", "totals", "subtotal", "subtotals", "sum", "mean", "average"];
/// Spreadsheets print rounded numbers.
const ROUNDING: f64 = 1e-3;
/// Without a label, a sum must be over this many times any of its terms, or it may be chance.
const BEYOND_CHANCE: f64 = 3.0;

/// The rows so far, in one column.
#[derive(Clone, Copy, Default)]
struct Column {
    sum: f64,
    count: f64,
    largest: f64,
}

#[derive(Default)]
pub struct Totals {
    columns: Vec<Column>,
    /// The latest row's line, if it is the sum of all above.
    sum_line: Option<u64>,
    label_line: Option<u64>,
    label_recurs: bool,
    has_data_below_label: bool,
}

impl Totals {
    /// Takes the next row, with its wanted `numbers`.
    pub fn check(&mut self, row: &Row, numbers: &[Number]) -> Result<()> {
        let is_near = |a: f64, b: f64| (a - b).abs() < ROUNDING * b.abs();
        let (mut adds_up, mut is_beyond_chance) = (false, false);
        self.columns.resize(numbers.len(), Column::default());
        for (above, value) in self.columns.iter_mut().zip(numbers.iter().map(|own| own.to_f64())) {
            let Column { sum, count, largest } = *above;
            adds_up |= is_near(value, sum) || is_near(value * count, sum);
            is_beyond_chance |= is_near(value, sum) && value.abs() > BEYOND_CHANCE * largest;
            if value.is_finite() {
                let largest = largest.max(value.abs());
                *above = Column { sum: sum + value, count: count + 1.0, largest };
            }
        }
        self.sum_line = is_beyond_chance.then_some(row.line);
        match (row.outer_words().any(is_label), self.label_line) {
            (true, None) if adds_up => return refuse(row.line),
            (true, None) => self.label_line = Some(row.line),
            (true, Some(_)) => self.label_recurs = true,
            (false, line) => self.has_data_below_label |= line.is_some(),
        }
        Ok(())
    }

    pub fn check_end(self) -> Result<()> {
        // As `total` is beside `elastic`.
        let is_category = self.label_recurs && self.has_data_below_label;
        self.label_line.filter(|_| !is_category).or(self.sum_line).map_or(Ok(()), refuse)
    }
}

fn is_label(word: &[u8]) -> bool {
    WORDS.iter().any(|own| word.eq_ignore_ascii_case(own.as_bytes()))
}

fn refuse(line: u64) -> Result<()> {
    bail!(
        "line {line} seems to sum up other rows; if so, delete it or start it with `#`, and if \
         not, give --all-rows"
    )
}
