//! The two forms of a slot's totals in `cl/histogram/totals.cl`.

use dashu_int::IBig;

use super::Storage;
use super::compensated::Compensated;
use super::exact::Exact;
use super::storage::Term;
use crate::Context;
use crate::registry::Defines;

const SEEN_PLUS_INFINITY: u32 = 1;
const SEEN_MINUS_INFINITY: u32 = 2;
const SEEN_NAN: u32 = 4;
/// Beside its terms' bits, a long integer has one word of flags and two for the carries.
const FURTHER_WORDS: usize = 3;

/// How a context keeps one set of sums.
#[derive(Clone, Copy, Debug)]
pub(super) struct Totals {
    pub storage: Storage,
    /// `None` if they are [`Compensated`]: the values of all terms, and then their errors.
    integers: Option<LongIntegers>,
}

/// Integers that are long enough for any term, which has factors from this range.
#[derive(Clone, Copy, Debug)]
struct LongIntegers {
    least_exponent: i32,
    factor_words: usize,
}

impl Totals {
    /// For weights and values of up to that many bits.
    pub fn new(context: &Context, storage: Storage, bits: u32) -> Self {
        let has = context.target().capabilities;
        let (least_exponent, end) = match bits {
            64 => (f64::MIN_EXP - f64::MANTISSA_DIGITS as i32, f64::MAX_EXP),
            _ => (f32::MIN_EXP - f32::MANTISSA_DIGITS as i32, f32::MAX_EXP),
        };
        let factor_words = end.abs_diff(least_exponent).div_ceil(u32::BITS) as usize;
        let has_doubles = context.is_host() || has.doubles && has.atomics64;
        Self {
            storage,
            integers: (!has_doubles).then_some(LongIntegers { least_exponent, factor_words }),
        }
    }

    pub fn are_doubles(self) -> bool {
        self.integers.is_none()
    }

    fn term_words(self, term: Term) -> usize {
        match self.integers {
            None => size_of::<f64>() / size_of::<u32>(),
            Some(integers) => term.degree() * integers.factor_words + FURTHER_WORDS,
        }
    }

    /// The words of 32 bits before each term's total, and then those of all.
    fn starts(self) -> impl Iterator<Item = usize> {
        let terms = self.storage.terms();
        (0..=terms.len())
            .map(move |end| terms[..end].iter().map(|&term| self.term_words(term)).sum())
    }

    pub fn words(self) -> usize {
        self.starts().last().unwrap_or(0) * if self.are_doubles() { 2 } else { 1 }
    }

    pub fn define(self, defines: Defines) -> Defines {
        let least_exponent = self.integers.map_or(0, |integers| integers.least_exponent);
        defines
            .with("SET_WORDS", self.words())
            .list("TOTAL_START", self.starts())
            .with("LEAST_EXPONENT", least_exponent)
    }

    /// Appends the sums of a set's words.
    pub fn decode(self, words: &[u32], sums: &mut Vec<Compensated>) {
        let terms = self.storage.terms().iter().zip(self.starts());
        sums.extend(terms.map(|(&term, start)| match self.integers {
            Some(integers) => integers.decode(term, &words[start..][..self.term_words(term)]),
            None => {
                let double = |at: usize| bytemuck::cast([words[at], words[at + 1]]);
                Compensated { value: double(start), error: double(start + words.len() / 2) }
                    .settled()
            }
        }));
    }
}

impl LongIntegers {
    fn decode(self, term: Term, total: &[u32]) -> Compensated {
        let specials = [
            (SEEN_PLUS_INFINITY, f64::INFINITY),
            (SEEN_MINUS_INFINITY, f64::NEG_INFINITY),
            (SEEN_NAN, f64::NAN),
        ];
        if total[0] != 0 {
            let seen = specials.into_iter().filter(|(flag, _)| total[0] & flag != 0);
            return seen.map(|(_, special)| special).sum::<f64>().into();
        }
        let integer = IBig::from_le_bytes(bytemuck::cast_slice(&total[1..]));
        let [value, error] =
            Exact::scaled(integer, term.degree() as i32 * self.least_exponent).to_two_doubles();
        Compensated { value, error }.settled()
    }
}
