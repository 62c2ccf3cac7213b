//! A plot's axis, with round numbers for its ticks.

use std::ops::Range;

use anyhow::{Result, ensure};
use plotters::coord::ranged1d::{KeyPointHint, NoDefaultFormatting, Ranged, ValueFormatter};

const MOST_TICKS: usize = 9;
const FEWEST_TICKS: usize = 3;
/// Labels of numbers in this range need no exponent.
const PLAIN: Range<f64> = 1e-3..1e5;
const SUPERSCRIPTS: [char; 10] = ['⁰', '¹', '²', '³', '⁴', '⁵', '⁶', '⁷', '⁸', '⁹'];

#[derive(Clone)]
pub struct Scale {
    pub range: Range<f64>,
    pub is_log: bool,
}

impl Scale {
    /// One that shows all `values`.
    pub fn linear(values: impl Iterator<Item = f64>) -> Result<Self> {
        Self::new(values, false)
    }

    /// A logarithmic one leaves out those that are not positive.
    pub fn new(values: impl Iterator<Item = f64>, is_log: bool) -> Result<Self> {
        let values = values.filter(|&value| !is_log || value > 0.0);
        let (low, high) =
            values.fold((f64::MAX, f64::MIN), |(low, high), v| (low.min(v), high.max(v)));
        let range = match is_log {
            true if low > high => 1.0..10.0,
            true if low == high => low / 2.0..2.0 * high,
            _ => low..if low == high { low + 1.0 } else { high },
        };
        let width = range.end - range.start;
        let is_drawable =
            width.is_normal() && width > 1e-13 * range.end.abs().max(range.start.abs());
        ensure!(
            is_drawable,
            "cannot plot values from {low:e} to {high:e}: doubles cannot divide that range"
        );
        Ok(Self { range, is_log })
    }

    /// How far along it `value` is, from 0 to 1.
    pub fn share(&self, value: f64) -> f64 {
        let [low, high, value] =
            [self.range.start, self.range.end, value.clamp(self.range.start, self.range.end)]
                .map(|own| if self.is_log { own.ln() } else { own });
        (value - low) / (high - low)
    }

    /// The inverse of [`Self::share`].
    pub fn at(&self, share: f64) -> f64 {
        let Range { start, end } = self.range;
        if self.is_log {
            start.powf(1.0 - share) * end.powf(share)
        } else {
            start + share * (end - start)
        }
    }

    /// Those of `digits` in each decade, or in every few, that it shows.
    fn decade_ticks(&self, digits: &[i64], every: i32) -> Vec<f64> {
        let [first, last] =
            [self.range.start, self.range.end].map(|end| end.log10().floor() as i32);
        let powers = (first..=last + 1).filter(|power| power % every == 0);
        let ticks = powers.flat_map(|power| digits.iter().map(move |&digit| decimal(digit, power)));
        ticks.filter(|tick| (self.range.start..=self.range.end).contains(tick)).collect()
    }

    fn ticks(&self) -> Vec<f64> {
        if self.is_log {
            let decades = self.decade_ticks(&[1], 1).len();
            let ticks = match decades {
                ..FEWEST_TICKS => self.decade_ticks(&[1, 2, 5], 1),
                _ => self.decade_ticks(&[1], decades.div_ceil(MOST_TICKS) as i32),
            };
            if ticks.len() >= FEWEST_TICKS {
                return ticks;
            }
        }
        let Range { start, end } = self.range;
        let least = (end - start) / MOST_TICKS as f64;
        let power = least.log10().floor() as i32;
        let digit =
            [1, 2, 5].into_iter().find(|&digit| decimal(digit, power) >= least).unwrap_or(10);
        let first = (start / decimal(digit, power)).floor() as i64;
        let ticks = (first..).map(|steps| decimal(steps * digit, power));
        ticks.skip_while(|&tick| tick < start).take_while(|&tick| tick <= end).collect()
    }
}

/// The double that prints as `digits` times that power of ten.
fn decimal(digits: i64, power: i32) -> f64 {
    format!("{digits}e{power}").parse().expect("a number")
}

impl Ranged for Scale {
    type FormatOption = NoDefaultFormatting;
    type ValueType = f64;

    fn map(&self, &value: &f64, (start, end): (i32, i32)) -> i32 {
        start + (self.share(value) * f64::from(end - start)).round() as i32
    }

    fn key_points<Hint: KeyPointHint>(&self, hint: Hint) -> Vec<f64> {
        let has_minor_ticks = self.is_log && self.decade_ticks(&[1], 1).len() <= MOST_TICKS;
        match hint.weight().allow_light_points() && has_minor_ticks {
            true => self.decade_ticks(&[1, 2, 3, 4, 5, 6, 7, 8, 9], 1),
            false => self.ticks(),
        }
    }

    fn range(&self) -> Range<f64> {
        self.range.clone()
    }
}

impl ValueFormatter<f64> for Scale {
    /// All labels have an exponent, or none has.
    fn format_ext(&self, &value: &f64) -> String {
        if value == 0.0
            || self.ticks().iter().all(|tick| *tick == 0.0 || PLAIN.contains(&tick.abs()))
        {
            return value.to_string().replace('-', "−");
        }
        let text = format!("{value:e}");
        let (digits, power) = text.split_once('e').unwrap_or_default();
        let raised = power
            .chars()
            .map(|c| c.to_digit(10).map_or('⁻', |digit| SUPERSCRIPTS[digit as usize]));
        let factor =
            if digits == "1" { String::new() } else { format!("{digits}×").replace('-', "−") };
        format!("{factor}10{}", String::from_iter(raised))
    }
}
