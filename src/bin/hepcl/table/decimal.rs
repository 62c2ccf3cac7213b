//! Numbers with a decimal point or a decimal comma, and perhaps marks between thousands.

use anyhow::{Result, bail};
use hepcl::histogram::Number;

#[derive(Clone, Copy, PartialEq, Eq, clap::ValueEnum)]
pub enum Mark {
    #[value(alias = ".")]
    Point,
    #[value(alias = ",")]
    Comma,
}

/// Marks between thousands that are never decimal marks.
const SPACERS: [char; 4] = [' ', '\u{a0}', '\u{202f}', '\''];

impl Mark {
    /// The mark of `text`, if it can be read in only one way.
    pub fn shown_by(text: &str) -> Option<Self> {
        match (Self::Point.parse(text), Self::Comma.parse(text)) {
            (Some(_), None) => Some(Self::Point),
            (None, Some(_)) => Some(Self::Comma),
            _ => None,
        }
    }

    fn parse(self, text: &str) -> Option<Number> {
        let (decimal, other) = if self == Self::Point { ('.', ',') } else { (',', '.') };
        let text = text.replace('\u{2212}', "-");
        let (whole, fraction) =
            text.split_once(decimal).map_or((&*text, None), |(w, f)| (w, Some(f)));
        let groups: Vec<_> = whole.split(|c| c == other || SPACERS.contains(&c)).collect();
        if let [first, rest @ ..] = &groups[..]
            && !rest.is_empty()
        {
            let first = first.trim_start_matches(['-', '+']);
            let is_digits = |group: &str| group.bytes().all(|byte| byte.is_ascii_digit());
            let starts_well =
                (1..=3).contains(&first.len()) && !first.starts_with('0') && is_digits(first);
            if !starts_well || !rest.iter().all(|group| group.len() == 3 && is_digits(group)) {
                return None;
            }
        }
        fraction
            .map_or(groups.concat(), |fraction| format!("{}.{fraction}", groups.concat()))
            .parse()
            .ok()
    }
}

/// Whether `text` is a number with either mark.
pub fn is_number(text: &str) -> bool {
    [Mark::Point, Mark::Comma].iter().any(|mark| mark.parse(text).is_some())
}

/// Reads a file's numbers, all with the same mark.
pub struct Reader {
    pub mark: Option<Mark>,
    /// Whether `1.234` may be taken at face value while nothing has shown the mark.
    pub trusts_points: bool,
}

impl Reader {
    pub fn read(&mut self, text: &str) -> Result<Number> {
        if let Ok(number) = text.parse()
            && (self.mark == Some(Mark::Point) || !text.contains('.'))
        {
            return Ok(number);
        }
        self.mark = self.mark.or_else(|| Mark::shown_by(text));
        if self.mark.is_none() && self.trusts_points && text.contains('.') && is_number(text) {
            self.mark = Some(Mark::Point);
        }
        match (self.mark, Mark::Point.parse(text), Mark::Comma.parse(text)) {
            (Some(Mark::Point), Some(number), _) | (Some(Mark::Comma), _, Some(number)) => {
                Ok(number)
            }
            (_, None, None) => bail!("`{}` is not a number", text.escape_debug()),
            (None, Some(a), Some(b)) if a == b => Ok(a),
            (None, Some(a), Some(b)) => {
                bail!(
                    "`{text}` is ambiguous: it may be {a} or {b}; give --decimal point or --decimal comma"
                )
            }
            _ => bail!("`{text}` has another decimal mark than the rest of the file"),
        }
    }
}
