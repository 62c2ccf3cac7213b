use std::cmp::Ordering;
use std::fmt;
use std::num::ParseFloatError;
use std::str::FromStr;

use serde::{Deserialize, Deserializer, Serialize, Serializer};
use serde_json::value::RawValue;

use super::exact::Exact;
use crate::Result;
use crate::error::ensure;

/// A bound or an edge of an axis. Whole numbers stay exact where a double would round them. An `f64`
/// or an `f32` stands for the shortest decimal that reads back as it, so 0.1 is a tenth. Narrower
/// floats count as the `f32` of their value.
#[derive(Clone, Copy, Debug, PartialEq)]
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

    pub(super) fn finite(self) -> Result<Self> {
        ensure!(self.to_f64().is_finite(), "bounds must be finite, but one is {self}");
        Ok(self)
    }

    /// An infinity stands for a number beyond every double. It must not be NaN.
    pub(super) fn exact(self) -> Exact {
        match self {
            Self::Real(real) if real.is_infinite() => {
                Exact::scaled(real.signum() as i8, f64::MAX_EXP)
            }
            Self::Whole(whole) => Exact::scaled(whole, 0),
            Self::Real(real) => Exact::from_decimal(real),
        }
    }

    /// Neither may be NaN.
    pub(super) fn compare(self, other: Self) -> Ordering {
        let rounded = self.to_f64().partial_cmp(&other.to_f64()).filter(|order| order.is_ne());
        rounded.unwrap_or_else(|| self.exact().compare(&other.exact()))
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
convert!(Real: f64);

impl From<f32> for Number {
    fn from(value: f32) -> Self {
        let decimal = format!("{value:e}").parse::<f64>().ok();
        // By way of a double, a decimal can end on the neighbouring float.
        Self::Real(decimal.filter(|&decimal| decimal as f32 == value).unwrap_or(value.into()))
    }
}

impl From<half::f16> for Number {
    fn from(value: half::f16) -> Self {
        value.to_f32().into()
    }
}

impl From<half::bf16> for Number {
    fn from(value: half::bf16) -> Self {
        value.to_f32().into()
    }
}

impl From<usize> for Number {
    fn from(value: usize) -> Self {
        Self::Whole(value as i128)
    }
}

/// JSON has no infinity, so that is written as a number that readers round to it.
impl Serialize for Number {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        match *self {
            Self::Whole(whole) => whole.serialize(serializer),
            Self::Real(real) if real.is_infinite() => {
                let text = RawValue::from_string(format!("{}e999", real.signum()));
                text.map_err(serde::ser::Error::custom)?.serialize(serializer)
            }
            Self::Real(real) => real.serialize(serializer),
        }
    }
}

impl<'a> Deserialize<'a> for Number {
    fn deserialize<D: Deserializer<'a>>(deserializer: D) -> Result<Self, D::Error> {
        /// Serde's untagged enums have no `i128`.
        #[derive(Deserialize)]
        #[serde(untagged, expecting = "a number")]
        enum Read {
            Unsigned(u64),
            Signed(i64),
            Real(f64),
        }
        Ok(match Read::deserialize(deserializer)? {
            Read::Unsigned(whole) => whole.into(),
            Read::Signed(whole) => whole.into(),
            Read::Real(real) => real.into(),
        })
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
