//! Rational arithmetic, for edges that no rounding has touched.

use std::cmp::Ordering;

use dashu_int::ops::{BitTest, DivRem, DivRemEuclid, UnsignedAbs};
use dashu_int::{IBig, UBig};

const SMALLEST_EXPONENT: i32 = f64::MIN_EXP - f64::MANTISSA_DIGITS as i32;

/// The number `numerator * 2^exponent / divisor`.
#[derive(Clone, Debug, PartialEq)]
pub(super) struct Exact {
    pub numerator: IBig,
    pub exponent: i32,
    pub divisor: UBig,
}

impl Exact {
    pub fn scaled(numerator: impl Into<IBig>, exponent: i32) -> Self {
        Self { numerator: numerator.into(), exponent, divisor: UBig::ONE }
    }

    /// `value` must be finite.
    pub fn from_f64(value: f64) -> Self {
        let (mantissa, exponent, sign) = num_traits::Float::integer_decode(value);
        match mantissa {
            0 => Self::scaled(0, 0),
            _ => {
                let zeros = mantissa.trailing_zeros();
                Self::scaled(
                    (mantissa >> zeros) as i64 * i64::from(sign),
                    i32::from(exponent) + zeros as i32,
                )
            }
        }
    }

    /// The shortest decimal that reads back as `value`, which must be finite.
    pub fn from_decimal(value: f64) -> Self {
        let text = format!("{value:e}");
        let (mantissa, exponent) = text.split_once('e').unwrap_or_default();
        let (whole, fraction) = mantissa.split_once('.').unwrap_or((mantissa, ""));
        let digits = IBig::from([whole, fraction].concat().parse::<i64>().unwrap_or_default());
        let exponent = exponent.parse::<i32>().unwrap_or_default() - fraction.len() as i32;
        let fives = UBig::from(5u8).pow(exponent.unsigned_abs() as usize);
        match exponent {
            0.. => Self::scaled(digits * fives, exponent),
            _ => Self { numerator: digits, exponent, divisor: fives },
        }
    }

    /// The numerators of both over one divisor, and the exponent that they then share.
    fn align(&self, other: &Self) -> (IBig, IBig, i32) {
        let exponent = self.exponent.min(other.exponent);
        let scale =
            |a: &Self, b: &Self| (&a.numerator << (a.exponent - exponent) as usize) * &b.divisor;
        (scale(self, other), scale(other, self), exponent)
    }

    /// `self + times * other / parts`.
    pub fn plus(&self, times: i64, other: &Self, parts: u32) -> Self {
        let divisor = &self.divisor * &other.divisor * parts;
        let (own, other, exponent) = self.align(other);
        Self { numerator: own * parts + other * times, exponent, divisor }
    }

    pub fn compare(&self, other: &Self) -> Ordering {
        let (own, other, _) = self.align(other);
        own.cmp(&other)
    }

    /// The greatest integer not above it, saturating well outside 64 bits, and whether it is that.
    pub fn floor(&self) -> (i128, bool) {
        let shift = self.exponent.unsigned_abs() as usize;
        let (floor, remainder) = match self.exponent {
            0.. => (&self.numerator << shift).div_rem_euclid(IBig::from(self.divisor.clone())),
            _ => (&self.numerator).div_rem_euclid(IBig::from(&self.divisor << shift)),
        };
        let far = if floor < IBig::ZERO { i128::MIN / 2 } else { i128::MAX / 2 };
        let near = i128::try_from(floor).ok().filter(|floor| floor.unsigned_abs() < 1 << 100);
        (near.unwrap_or(far), remainder.is_zero() && near.is_some())
    }

    /// The nearest double, and the one nearest to what that leaves.
    pub fn to_two_doubles(&self) -> [f64; 2] {
        match self.to_f64() {
            head if head.is_finite() => [head, self.plus(-1, &Self::from_f64(head), 1).to_f64()],
            infinite => [infinite; 2],
        }
    }

    /// The nearest double, with ties to even.
    pub fn to_f64(&self) -> f64 {
        let magnitude = (&self.numerator).unsigned_abs();
        let divisor = &self.divisor;
        // Two bits beyond a double's, so that a sticky last bit can stand for the remainder.
        let wanted_bits = f64::MANTISSA_DIGITS as i32 + 3;
        let spare_bits = magnitude.bit_len() as i32 - divisor.bit_len() as i32 - wanted_bits;
        let unit = (self.exponent + spare_bits).max(SMALLEST_EXPONENT - 2);
        let shift = self.exponent.abs_diff(unit) as usize;
        let (quotient, remainder) = match self.exponent >= unit {
            true => (magnitude << shift).div_rem(divisor),
            false => magnitude.div_rem(divisor << shift),
        };
        let bits = u64::try_from(quotient).unwrap_or(u64::MAX) | u64::from(!remainder.is_zero());

        let dropped = (bits.bit_len() as u32).saturating_sub(f64::MANTISSA_DIGITS).max(2);
        let mantissa = (bits + (1 << (dropped - 1)) - 1 + (bits >> dropped & 1)) >> dropped;
        // In two halves, as the power alone may be out of range.
        let power = (unit + dropped as i32).min(2 * (f64::MAX_EXP - 1));
        let value = mantissa as f64 * power_of_two(power / 2) * power_of_two(power - power / 2);
        if self.numerator < IBig::ZERO { -value } else { value }
    }
}

fn power_of_two(exponent: i32) -> f64 {
    f64::from_bits(((exponent + f64::MAX_EXP - 1) as u64) << (f64::MANTISSA_DIGITS - 1))
}
