use std::fmt;
use std::num::ParseFloatError;
use std::str::FromStr;

use serde::Serialize;

use super::exact::Exact;
use crate::Result;
use crate::error::ensure;

/// A bound or an edge of an axis. Whole numbers stay exact where a double would round them.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
#[serde(untagged)]
pub enum Number {
    /// An integer.
    Whole(i128),
    /// A floating-point number.
    Real(f64),
}

impl Number {
    /// The nearest double.
    pub fn to_f64(self) -> f64 {
        match self {
            Self::Whole(whole) => whole as f64,
            Self::Real(real) => real,
        }
    }

    pub(super) fn exact(self) -> Result<Exact> {
        ensure!(self.to_f64().is_finite(), "bounds and edges must be finite, but one is {self}");
        Ok(match self {
            Self::Whole(whole) => Exact::scaled(whole, 0),
            Self::Real(real) => Exact::from_f64(real),
        })
    }
}

macro_rules! convert {
    ($variant:ident: $($from:ty),+) => {$(
        impl From<$from> for Number {
            fn from(value: $from) -> Self {
                Self::$variant(value.into())
            }
        }
    )+};
}
convert!(Whole: u8, i8, u16, i16, u32, i32, u64, i64, i128);
convert!(Real: half::f16, half::bf16, f32, f64);

impl From<usize> for Number {
    fn from(value: usize) -> Self {
        Self::Whole(value as i128)
    }
}

impl FromStr for Number {
    type Err = ParseFloatError;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        text.parse().map(Self::Whole).or_else(|_| text.parse().map(Self::Real))
    }
}

impl fmt::Display for Number {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Whole(whole) => whole.fmt(f),
            // Debug switches to an exponent where Display would print 300 digits.
            Self::Real(real) => f.pad(format!("{real:?}").trim_end_matches(".0")),
        }
    }
}
