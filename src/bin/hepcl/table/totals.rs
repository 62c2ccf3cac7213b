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
    /// In the first row with a label.
    labelled: f64,
}

#[derive(Default)]
pub struct Totals {
    columns: Vec<Column>,
    /// The latest row's line, if it is the sum of all above.
    sum_line: Option<u64>,
    /// The first row with a label, and the number of those.
    label_line: Option<u64>,
    labels: usize,
    /// Whether there are rows without a label: above the first with one, and below it.
    has_data: [bool; 2],
}

impl Totals {
    /// Takes the next row, with its wanted `numbers`.
    pub fn check(&mut self, row: &Row, numbers: &[Number]) -> Result<()> {
        let is_near = |a: f64, b: f64| (a - b).abs() < ROUNDING * b.abs();
        let (is_labelled, mut first_adds_up) = (row.outer_words().any(is_label), false);
        self.sum_line = None;
        self.columns.resize(numbers.len(), Column::default());
        for (above, value) in self.columns.iter_mut().zip(numbers.iter().map(|own| own.to_f64())) {
            let Column { sum, count, largest, labelled } = *above;
            // The first subtotal stands below its rows, or above them and so before the second.
            first_adds_up |= match self.labels {
                0 => is_near(value, sum) || is_near(value * count, sum),
                labels => labels == 1 && count > 2.0 && is_near(2.0 * labelled, sum),
            };
            if is_near(value, sum) && (is_labelled || value.abs() > BEYOND_CHANCE * largest) {
                self.sum_line = Some(row.line);
            }
            if value.is_finite() {
                let labelled = if self.labels == 0 { value } else { labelled };
                let largest = largest.max(value.abs());
                *above = Column { sum: sum + value, count: count + 1.0, largest, labelled };
            }
        }
        if !is_labelled {
            self.has_data[self.labels.min(1)] = true;
            return Ok(());
        }
        let first = *self.label_line.get_or_insert(row.line);
        self.labels += 1;
        if first_adds_up { refuse(first) } else { Ok(()) }
    }

    pub fn check_end(self) -> Result<()> {
        // As `total` is beside `elastic`, or `truncated mean` in every row.
        let [above, below] = self.has_data;
        let is_category = (self.labels > 1 && below) || !(above || below);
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
