//! Numbers with a decimal point or a decimal comma, and perhaps marks between thousands.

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
    pub const BOTH: [Self; 2] = [Self::Point, Self::Comma];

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

/// As pandas, R and spreadsheets write it.
pub fn is_missing(text: &str) -> bool {
    ["", "NA", "<NA>", "N/A", "n/a"].contains(&text)
}

/// Whether a line starts with one of a spreadsheet's errors, which is a cell and not a comment.
pub fn starts_with_error(line: &[u8]) -> bool {
    ["#N/A", "#DIV/0!", "#VALUE!", "#REF!", "#NUM!", "#NAME?"]
        .iter()
        .any(|error| line.starts_with(error.as_bytes()))
}

pub fn starts_with_digit(text: &str) -> bool {
    text.trim_start_matches(['-', '+', '.']).starts_with(char::is_numeric)
}

/// Whether `text` is a number with either decimal mark.
pub fn is_number(text: &str) -> bool {
    Mark::BOTH.iter().any(|mark| mark.number(text).is_some())
}
