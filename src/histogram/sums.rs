//! Sums of weights, in the two forms of `cl/histogram/sums.cl`.

use bytemuck::{Pod, Zeroable};
use dashu_int::IBig;

use super::Sample;
use super::exact::Exact;
use crate::Context;
use crate::registry::Defines;

/// A type of weights: `f32` or `f64`.
pub trait Weight: Sample + Into<f64> {}
impl Weight for f32 {}
impl Weight for f64 {}

/// Marks a histogram that counts its samples without weights.
#[derive(Clone, Copy, Debug)]
pub enum Unweighted {}

/// The weights of the samples in one bin.
///
/// Each error is at most 1e-12 of the sum of the magnitudes, however many samples there are. The
/// last bits may differ between runs.
#[repr(C)]
#[derive(Clone, Copy, Debug, Default, PartialEq, Pod, Zeroable)]
pub struct Sum {
    /// Their sum.
    pub weights: f64,
    /// The sum of their squares: the variance of `weights`.
    pub squares: f64,
}

/// A double, and beside it the error of its additions and, on the host, its latest terms.
#[repr(C)]
#[derive(Clone, Copy, Pod, Zeroable)]
pub(super) struct Compensated {
    value: f64,
    error: f64,
}

impl Compensated {
    /// Its rounding error grows with the terms since it was last settled.
    #[inline]
    pub fn add(&mut self, amount: f64) {
        self.error += amount;
    }

    /// Knuth's two-sum.
    pub fn settle(&mut self) {
        let Self { value, error } = *self;
        let sum = value + error;
        let part = sum - value;
        let lost = (value - (sum - part)) + (error - part);
        *self = Self { value: sum, error: if sum.is_finite() { lost } else { 0.0 } };
    }

    pub fn merge(&mut self, other: Self) {
        self.add(other.value + other.error);
        self.settle();
    }
}

/// How a context keeps the sums of one slot.
#[derive(Clone, Copy, Debug)]
pub(super) enum Accumulator {
    /// There are no weights.
    None,
    /// Two [`Compensated`] doubles.
    Doubles { weight_bits: u32 },
    /// Two integers that are long enough for any weight, then flags for infinities and NaN.
    Integers(LongIntegers),
}

#[derive(Clone, Copy, Debug)]
pub(super) struct LongIntegers {
    weight_bits: u32,
    fraction_bits: u32,
}

const SEEN_PLUS_INFINITY: u32 = 1;
const SEEN_MINUS_INFINITY: u32 = 2;
const SEEN_NAN: u32 = 4;

impl Accumulator {
    pub fn new<W: Weight>(context: &Context) -> Self {
        let (has, weight_bits) = (context.target().capabilities, W::FORMAT.bits);
        let digits = if weight_bits == 64 { f64::MANTISSA_DIGITS } else { f32::MANTISSA_DIGITS };
        match context.is_host() || has.doubles && has.atomics64 {
            true => Self::Doubles { weight_bits },
            false => Self::Integers(LongIntegers { weight_bits, fraction_bits: digits - 1 }),
        }
    }

    pub fn weight_bits(self) -> u32 {
        match self {
            Self::None => 0,
            Self::Doubles { weight_bits } | Self::Integers(LongIntegers { weight_bits, .. }) => {
                weight_bits
            }
        }
    }

    /// The 32-bit words of a slot's total; an even number.
    pub fn total_words(self) -> usize {
        match self {
            Self::None => 0,
            Self::Doubles { .. } => size_of::<[Compensated; 2]>() / 4,
            Self::Integers(integers) => integers.sum_words() + integers.square_words() + 1,
        }
    }

    /// The 32-bit words of a cell in local memory.
    pub fn partial_words(self) -> usize {
        match self {
            Self::Doubles { .. } => size_of::<[f64; 2]>() / 4,
            _ => self.total_words(),
        }
    }

    pub fn define(self, defines: Defines) -> Defines {
        let Self::Integers(integers) = self else { return defines };
        defines
            .with("FRACTION_BITS", integers.fraction_bits)
            .with("SQUARE_SHIFT", integers.square_shift())
            .with("SUM_WORDS", integers.sum_words())
            .with("SQUARE_WORDS", integers.square_words())
    }

    /// Reads one slot's total.
    pub fn decode(self, total: &[u64]) -> Sum {
        match self {
            Self::Integers(integers) => integers.decode(bytemuck::cast_slice(total)),
            _ => {
                let doubles: &[Compensated] = bytemuck::cast_slice(total);
                let [weights, squares] = [0, 1].map(|i| doubles[i].value + doubles[i].error);
                Sum { weights, squares }
            }
        }
    }
}

impl LongIntegers {
    /// Room for the mantissa, and for the carries of 2^63 additions.
    const HEADROOM_BITS: usize = 128;

    fn exponents(self) -> usize {
        1 << (self.weight_bits - 1 - self.fraction_bits)
    }

    fn sum_words(self) -> usize {
        (self.exponents() + Self::HEADROOM_BITS) / 32
    }

    /// One more than needed, so that the flags end the total on a multiple of 8 bytes.
    fn square_words(self) -> usize {
        (2 * self.exponents() + Self::HEADROOM_BITS) / 32 + 1
    }

    /// The low bits of a mantissa's square that are dropped to make it fit 64 bits.
    fn square_shift(self) -> u32 {
        (2 * (self.fraction_bits + 1)).saturating_sub(64)
    }

    fn decode(self, words: &[u32]) -> Sum {
        let (sum, rest) = words.split_at(self.sum_words());
        let (squares, seen) = (&rest[..self.square_words()], rest[self.square_words()]);
        let unit = 2 - (self.exponents() / 2) as i32 - self.fraction_bits as i32;
        let value = |words, exponent| {
            Exact::scaled(IBig::from_le_bytes(bytemuck::cast_slice(words)), exponent).to_f64()
        };
        let mut sum = Sum {
            weights: value(sum, unit),
            squares: value(squares, 2 * unit + self.square_shift() as i32),
        };
        let specials = [
            (SEEN_PLUS_INFINITY, f64::INFINITY),
            (SEEN_MINUS_INFINITY, f64::NEG_INFINITY),
            (SEEN_NAN, f64::NAN),
        ];
        for (_, weight) in specials.into_iter().filter(|(flag, _)| seen & flag != 0) {
            sum = Sum { weights: sum.weights + weight, squares: sum.squares + weight * weight };
        }
        sum
    }
}
