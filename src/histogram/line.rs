//! Fits straight lines from samples to fixed-point ranks.

use super::Sample;
use super::position::{ByKey, ByValue, Formula, Widely};
use super::sample::Format;
use super::thresholds::Thresholds;

/// Positions stay below two to these powers: the more bits, the fewer samples need a check. By key,
/// the multiplier must fit too.
const BITS_BY_KEY: u32 = 29;
const BITS_BY_VALUE: u32 = 31;
/// The greatest that converts to an `i32`.
const HIGHEST_CEILING: f32 = (i32::MAX as f32).next_down();

/// A line that rises by about `2^fraction_bits` from each threshold to the next, and levels off
/// at most half a bin outside them.
#[derive(Clone, Copy, Debug)]
pub(super) struct Line {
    format: Format,
    pub fraction_bits: u32,
    form: Form,
}

#[derive(Clone, Copy, Debug)]
enum Form {
    ByKey(ByKey),
    ByValue(ByValue),
    Widely(Widely),
}

/// The two thresholds that a line goes through.
struct Anchors {
    first: i64,
    last: i64,
    bins_between: f64,
    /// From the first threshold to half a bin beyond the last.
    bins_covered: f64,
    fraction_bits: u32,
}

impl Anchors {
    fn new(keys: &[i64], position_bits: u32) -> Self {
        // The top threshold is left out: closing the axis moves it off the line.
        let last = if keys.len() > 2 { keys.len() - 2 } else { keys.len().saturating_sub(1) };
        Self {
            first: keys.first().copied().unwrap_or(0),
            last: keys.get(last).copied().unwrap_or(0),
            bins_between: last.max(1) as f64,
            bins_covered: keys.len().max(1) as f64 - 0.5,
            fraction_bits: position_bits - (keys.len() + 2).next_power_of_two().ilog2(),
        }
    }

    fn unit(&self) -> f64 {
        f64::from(1 << self.fraction_bits)
    }
}

impl Line {
    pub fn by_key(thresholds: &Thresholds) -> Self {
        let (anchors, format) = (Anchors::new(&thresholds.keys, BITS_BY_KEY), thresholds.format);
        let width = anchors.first.abs_diff(anchors.last).max(1) as f64 / anchors.bins_between;
        let (least, greatest) = format.keys().into_inner();
        let reach = |keys: f64| {
            (i128::from(anchors.first) + keys as i128).clamp(least.into(), greatest.into()) as i64
        };
        let (low, high) = (reach(-(width / 2.0).max(1.0)), reach(width * anchors.bins_covered));
        let leading_zeros = high.abs_diff(low).max(1).leading_zeros();
        let multiplier = anchors.unit() / width * 2f64.powi(64 - leading_zeros as i32);
        let shift = leading_zeros - (64 - format.key_bits());
        let multiplier = (multiplier.round() as u32).min(1 << 31);
        let form = Form::ByKey(ByKey { low, high, shift, multiplier });
        Self { format, fraction_bits: anchors.fraction_bits, form }
    }

    /// `None` if the thresholds are too close or too far apart for the type's arithmetic.
    pub fn by_value(thresholds: &Thresholds) -> Option<Self> {
        let (anchors, format) = (Anchors::new(&thresholds.keys, BITS_BY_VALUE), thresholds.format);
        let [origin, last] = [anchors.first, anchors.last].map(|key| format.value(key).to_f64());
        let scale = anchors.unit() * anchors.bins_between / (last - origin);
        let is_usable =
            if format.bits == 64 { scale.is_normal() } else { (scale as f32).is_normal() };
        let [floor, ceiling] = [-0.5, anchors.bins_covered]
            .map(|bins| HIGHEST_CEILING.min((bins * anchors.unit()) as f32));
        let form = Form::ByValue(ByValue { origin, scale, floor, ceiling });
        is_usable.then_some(Self { format, fraction_bits: anchors.fraction_bits, form })
    }

    /// Through the edges themselves. `None` unless each has a threshold among the finite `f32`.
    pub fn widely(thresholds: &Thresholds) -> Option<Self> {
        let Thresholds { format, keys, bins, span, .. } = thresholds;
        let (anchors, width) =
            (Anchors::new(keys, BITS_BY_VALUE), (span.end - span.start) / *bins as f64);
        let (origin, scale) = (span.start - width, anchors.unit() / width);
        let [low, high] =
            [keys.first()? - 1, *keys.last()?].map(|key| format.value(key).to_f64() as f32);
        // Floats are then closer than bins, which keeps the positions in range.
        let step = f64::from(low.abs().max(high.abs()) * f32::EPSILON);
        let is_usable =
            format.bits == 32 && keys.len() == bins + 1 && step < width && scale.is_normal();
        let form = Form::Widely(Widely { origin, scale, low, high });
        is_usable.then_some(Self { format: *format, fraction_bits: anchors.fraction_bits, form })
    }

    /// Its form, among the bits of the kernel's method.
    pub fn method_bits(&self) -> u32 {
        match self.form {
            Form::ByKey(_) => 0,
            Form::ByValue(_) => 4,
            Form::Widely(_) => 8,
        }
    }

    /// Never falls as `key` rises.
    pub fn position(&self, key: i64) -> i64 {
        let (format, value) = (self.format, self.format.value(key).to_f64());
        i64::from(match self.form {
            Form::ByKey(formula) => formula.position(format, key, value),
            Form::ByValue(formula) => formula.position(format, key, value),
            Form::Widely(formula) => formula.position(format, key, value),
        })
    }

    #[inline(always)]
    pub fn positions<T: Sample>(&self, samples: &[T], positions: &mut [u32]) {
        match self.form {
            Form::ByKey(formula) => formula.positions(samples, positions),
            Form::ByValue(formula) => formula.positions(samples, positions),
            Form::Widely(formula) => formula.positions(samples, positions),
        }
    }

    /// The first four fields of the kernel's `Axis`.
    pub fn fields(&self) -> ([i64; 2], [u32; 2]) {
        match self.form {
            Form::ByKey(ByKey { low, high, shift, multiplier }) => {
                ([low, high], [shift, multiplier])
            }
            Form::ByValue(ByValue { origin, scale, floor, ceiling }) => {
                let bits = |value: f64| match self.format.bits {
                    64 => value.to_bits() as i64,
                    _ => (value as f32).to_bits().into(),
                };
                ([origin, scale].map(bits), [floor, ceiling].map(f32::to_bits))
            }
            Form::Widely(Widely { origin, scale, low, high }) => {
                ([origin, scale].map(|value| value.to_bits() as i64), [low, high].map(f32::to_bits))
            }
        }
    }
}
