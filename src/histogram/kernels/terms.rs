//! The host's side of `cl/histogram/terms.cl` and of the sums in a cell.

use crate::histogram::sample::Format;
use crate::histogram::storage::Term;
use crate::histogram::totals::Totals;
use crate::registry::Defines;

/// Room for the carries and the sign of a launch's additions.
const HEADROOM_BITS: usize = 32;

/// The factors that one launch takes, and where its sums go.
#[derive(Clone, Copy, Debug)]
pub(super) struct Terms {
    pub totals: Totals,
    pub weight: Option<Format>,
    pub value: Option<Format>,
    pub sets: usize,
}

/// How a cell keeps its sums.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Sums {
    /// As in `plain.cl`.
    Plain,
    /// As in `window.cl`, for factors within that many powers of two.
    Windows(usize),
}

impl Sums {
    /// With `f32` weights, these fill three words and five: twelve decades. The wide ones take 31.
    pub const NARROW: Self = Self::Windows(41);
    pub const WIDE: Self = Self::Windows(105);
}

impl Terms {
    fn each(self) -> impl Iterator<Item = Term> + Clone {
        self.totals.storage.terms().iter().copied()
    }

    pub fn is_empty(self) -> bool {
        self.each().next().is_none()
    }

    /// The form that takes the least memory, or on a CPU the least time.
    pub fn sums(self, threads: u32) -> Sums {
        let has_real_weights = self.weight.is_some_and(Format::is_float) && self.value.is_none();
        if threads == 1 && has_real_weights && self.totals.are_doubles() {
            Sums::Plain
        } else {
            Sums::NARROW
        }
    }

    /// The sum over a term's factors of what `bits` gives for each.
    fn sum_over(self, term: Term, bits: impl Fn(Format) -> usize) -> usize {
        term.weight * self.weight.map_or(0, &bits) + term.value * self.value.map_or(0, &bits)
    }

    fn bits(self, term: Term) -> usize {
        self.sum_over(term, |format| match (format.is_float(), format.bits) {
            (true, 64) => f64::MANTISSA_DIGITS,
            (true, _) => f32::MANTISSA_DIGITS,
            (false, bits) => bits,
        } as usize)
    }

    /// The words before each term's sum within a set, and then those of all.
    fn starts(self, sums: Sums) -> impl Iterator<Item = usize> {
        let words = move |term| match sums {
            Sums::Plain => size_of::<f64>() / size_of::<u32>(),
            Sums::Windows(exponents) => {
                let shifts =
                    self.sum_over(term, |format| if format.is_float() { exponents - 1 } else { 0 });
                (self.bits(term) + shifts + HEADROOM_BITS).div_ceil(u32::BITS as usize)
            }
        };
        (0..=self.each().count()).map(move |end| self.each().take(end).map(words).sum())
    }

    /// Its count and its sums.
    pub fn cell_words(self, sums: Sums) -> usize {
        1 + self.sets * self.starts(sums).last().unwrap_or(0)
    }

    /// Those of a queue's record: a cell, and a factor. `None` if a sample has several.
    pub fn record_bytes(self) -> Option<usize> {
        match (self.weight, self.value) {
            (None, None) => Some(size_of::<u16>()),
            (Some(factor), None) | (None, Some(factor)) if self.sets == 1 => {
                Some(2 * factor.bytes().max(size_of::<u32>()))
            }
            _ => None,
        }
    }

    pub fn define(self, sums: Sums, defines: Defines) -> Defines {
        let most_bits = self.each().map(|term| self.bits(term)).max().unwrap_or(0);
        let code = |format: Option<Format>| format.map_or(0, Format::code);
        (self.totals.define(defines))
            .with("SETS", self.sets)
            .with("TERMS", self.each().count())
            .with("WEIGHT_FORMAT", code(self.weight))
            .with("VALUE_FORMAT", code(self.value))
            .list("WEIGHT_POWER", self.each().map(|term| term.weight))
            .list("VALUE_POWER", self.each().map(|term| term.value))
            .list("TERM_BITS", self.each().map(|term| self.bits(term)))
            .with("TERM_WORDS", most_bits.max(1).div_ceil(u32::BITS as usize) + 1)
            .with("CELL_WORDS", self.cell_words(sums))
            .flag("PLAIN_SUMS", sums == Sums::Plain)
            .with(
                "WINDOW_EXPONENTS",
                if let Sums::Windows(exponents) = sums { exponents } else { 0 },
            )
            .list("WINDOW_START", self.starts(sums))
    }
}
