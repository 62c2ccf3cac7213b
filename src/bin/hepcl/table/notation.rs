//! Numbers with a decimal point or a decimal comma, and perhaps marks between thousands.

use anyhow::{Result, bail};
use hepcl::histogram::Number;

/// Marks between thousands that are never decimal marks.
const SPACERS: [char; 4] = [' ', '\u{a0}', '\u{202f}', '\''];

#[derive(Clone, Copy, PartialEq, Eq, clap::ValueEnum)]
pub enum Mark {
    #[value(alias = ".")]
    Point,
    #[value(alias = ",")]
    Comma,
    /// A decimal comma in a file that gives no reason to take `1.234` for 1234.
    #[value(skip)]
    CommaWithoutPoints,
}

impl Mark {
    pub fn number(self, text: &str) -> Option<Number> {
        if self != Self::Point && text.contains('.') {
            return self.grouped(text).filter(|_| self == Self::Comma);
        }
        text.parse().ok().or_else(|| self.grouped(text))
    }

    /// A number, or a word that stands for one.
    pub fn value(self, text: &str) -> Option<Number> {
        self.number(text).or_else(|| match text {
            "True" | "TRUE" | "true" => Some(1.into()),
            "False" | "FALSE" | "false" => Some(0.into()),
            _ => is_missing(text).then_some(f64::NAN.into()),
        })
    }

    fn grouped(self, text: &str) -> Option<Number> {
        let (decimal, other) = if self == Self::Point { ('.', ',') } else { (',', '.') };
        // Typesetters have their own minus, and Fortran its own exponent.
        let text = text.trim().replace('\u{2212}', "-").replace(['D', 'd'], "e");
        let (whole, fraction) = text.split_at(text.find(decimal).unwrap_or(text.len()));
        let groups: Vec<_> = whole.split(|c| c == other || SPACERS.contains(&c)).collect();
        let is_digits = |group: &str| group.bytes().all(|byte| byte.is_ascii_digit());
        let first = groups[0].trim_start_matches(['-', '+']);
        let is_grouped = (1..=3).contains(&first.len())
            && !first.starts_with('0')
            && is_digits(first)
            && groups[1..].iter().all(|group| group.len() == 3 && is_digits(group));
        let plain = groups.concat() + &fraction.replacen(decimal, ".", 1);
        plain.parse().ok().filter(|_| groups.len() == 1 || is_grouped)
    }
}

/// The value of `cell`, if any. The first cell that only one of the `marks` can read decides for it.
pub fn agreed_value(marks: &mut [Mark; 2], cell: &str, line: u64) -> Result<Option<Number>> {
    let first = marks[0].value(cell);
    let second = if marks[0] == marks[1] { first } else { marks[1].value(cell) };
    match (first, second) {
        (Some(a), Some(b)) if a.to_f64().to_bits() != b.to_f64().to_bits() => bail!(
            "line {line} is ambiguous: it may be {a}, with --decimal point, or {b}, with --decimal comma"
        ),
        (None, None) if is_number(cell) => {
            bail!("line {line}: `{cell}` has another decimal mark than the rest of the file")
        }
        (Some(_), None) => marks[1] = marks[0],
        (None, Some(_)) => marks[0] = marks[1],
        _ => {}
    }
    Ok(first.or(second))
}

/// As pandas, R and spreadsheets write it.
pub fn is_missing(text: &str) -> bool {
    ["", "NA", "<NA>", "N/A", "n/a"].contains(&text)
}

pub fn starts_with_digit(text: &str) -> bool {
    text.trim_start_matches(['-', '+', '.', '\u{2212}']).starts_with(char::is_numeric)
}

/// Whether `text` is a number with either decimal mark.
pub fn is_number(text: &str) -> bool {
    Mark::Point.number(text).is_some() || Mark::Comma.number(text).is_some()
}

pub fn is_value(text: &str) -> bool {
    is_number(text) || Mark::Point.value(text).is_some()
}
