//! Sample types, and their keys: integers that are ordered as the samples are.

use std::ops::RangeInclusive;

use bytemuck::Pod;
use half::{bf16, f16};
use num_traits::AsPrimitive;

use super::Number;
use super::bisection::count_while;

/// A type that histograms count: 8- to 64-bit integers, `f16`, `bf16`, `f32` and `f64`.
pub trait Sample: Keyed {}

/// What seals [`Sample`]. The keys are those of `cl/histogram/sample.cl`.
pub trait Keyed: Pod + Send + Sync + Into<Number> {
    const FORMAT: Format;

    /// A number that sorts as the samples do. That of NaN lies beyond those of the infinities.
    fn key(self) -> i64;

    /// The nearest double, which for a float is its value.
    fn widened(self) -> f64;

    /// The sample for a [`Format::value`], or one beside it.
    fn nearest(number: Number) -> Self;

    #[inline]
    fn is_nan(self) -> bool {
        Self::FORMAT.is_float() && self.widened().is_nan()
    }
}

/// How a sample's bits are to be read.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Format {
    pub bits: u32,
    pub encoding: Encoding,
}

/// Evaluates an expression in which `$type` is the sample type of a [`Format`].
macro_rules! with_type {
    ($format:expr, $type:ident => $body:expr) => {
        with_type!($format, $type => $body, u8, i8, u16, i16, u32, i32, u64, i64, half::f16, half::bf16, f32, f64)
    };
    ($format:expr, $type:ident => $body:expr, $($each:ty),+) => {
        match $format {
            $(format if format == <$each as $crate::histogram::sample::Keyed>::FORMAT => {
                type $type = $each;
                $body
            })+
            _ => unreachable!("only sample types have a format"),
        }
    };
}
pub(super) use with_type;

/// In the order of the constants in `cl/histogram/sample.cl`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Encoding {
    Unsigned,
    Signed,
    Ieee,
    BrainFloat,
}

impl Format {
    pub const fn is_float(self) -> bool {
        matches!(self.encoding, Encoding::Ieee | Encoding::BrainFloat)
    }

    pub fn name(self) -> String {
        format!("{}{}", ["u", "i", "f", "bf"][self.encoding as usize], self.bits)
    }

    pub fn bytes(self) -> usize {
        self.bits as usize / 8
    }

    /// As kernels have it.
    pub fn code(self) -> u32 {
        self.bits + self.encoding as u32
    }

    pub fn key_bits(self) -> u32 {
        self.bits.max(32)
    }

    /// The keys of all samples but NaN.
    pub fn keys(self) -> RangeInclusive<i64> {
        let (least, greatest) = match self.encoding {
            Encoding::Unsigned => (0, (1 << self.bits) - 1),
            Encoding::Signed => (-1 << (self.bits - 1), (1 << (self.bits - 1)) - 1),
            _ => return self.float_key(f64::NEG_INFINITY)..=self.float_key(f64::INFINITY),
        };
        self.integer_key(least) as i64..=self.integer_key(greatest) as i64
    }

    /// Unsigned samples that fill their key are moved down to fit its signed range.
    pub const fn integer_key(self, value: i128) -> i128 {
        match self.encoding {
            Encoding::Unsigned if self.bits >= 32 => value - (1 << (self.bits - 1)),
            _ => value,
        }
    }

    /// The key of `value` once it is rounded to a double, or to an `f32` for narrower formats.
    pub fn float_key(self, value: f64) -> i64 {
        match self.bits {
            64 => key_of_f64(value),
            _ => key_of_f32(value as f32),
        }
    }

    /// The keys of the greatest sample below `key`, and of the least that has reached it.
    pub fn neighbours(self, key: i64) -> [i64; 2] {
        let widen: fn(u16) -> f32 = match (self.encoding, self.bits) {
            (Encoding::Ieee, 16) => |bits| f16::from_bits(bits).to_f32(),
            (Encoding::BrainFloat, _) => |bits| bf16::from_bits(bits).to_f32(),
            _ => return [key - 1, key],
        };
        let key_at = |rank: usize| {
            let own_key = rank as i16 ^ i16::MIN;
            key_of_f32(widen((own_key ^ (own_key >> 15 & i16::MAX)) as u16))
        };
        let below = count_while(1 << 16, |rank| key_at(rank) < key);
        [below - 1, below].map(key_at)
    }

    /// The sample that has `key`.
    pub fn value(self, key: i64) -> Number {
        // Turning the order of negative floats round is its own inverse.
        match (self.is_float(), self.bits) {
            (true, 64) => f64::from_bits(key_of_f64(f64::from_bits(key as u64)) as u64).into(),
            (true, _) => {
                f64::from(f32::from_bits(key_of_f32(f32::from_bits(key as u32)) as u32)).into()
            }
            (false, _) => (i128::from(key) - self.integer_key(0)).into(),
        }
    }

    /// That sample as a bound of an axis.
    pub fn bound(self, key: i64) -> Number {
        match self.value(key) {
            Number::Real(value) if self.bits < 64 => (value as f32).into(),
            value => value,
        }
    }
}

#[inline]
fn key_of_f64(value: f64) -> i64 {
    let bits = value.to_bits() as i64;
    bits ^ (bits >> 63 & i64::MAX)
}

#[inline]
fn key_of_f32(value: f32) -> i64 {
    let bits = value.to_bits() as i32;
    (bits ^ (bits >> 31 & i32::MAX)).into()
}

macro_rules! samples {
    ($encoding:ident, |$sample:ident| $key:expr, $($type:ident)+) => {$(
        impl Sample for $type {}

        impl Keyed for $type {
            const FORMAT: Format = Format {
                bits: 8 * size_of::<$type>() as u32,
                encoding: Encoding::$encoding,
            };

            #[inline]
            fn key(self) -> i64 {
                let $sample = self;
                $key
            }

            #[inline]
            fn widened(self) -> f64 {
                self.as_()
            }

            fn nearest(number: Number) -> Self {
                match number {
                    Number::Whole(whole) => (whole as i64).as_(),
                    Number::Real(real) => real.as_(),
                }
            }
        }
    )+};
}
samples!(Unsigned, |x| Self::FORMAT.integer_key(x.into()) as i64, u8 u16 u32 u64);
samples!(Signed, |x| i128::from(x) as i64, i8 i16 i32 i64);
samples!(Ieee, |x| key_of_f64(x), f64);
samples!(Ieee, |x| key_of_f32(x), f32);
samples!(Ieee, |x| x.to_f32().key(), f16);
samples!(BrainFloat, |x| x.to_f32().key(), bf16);
