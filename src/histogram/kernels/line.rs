//! Positions: straight lines from samples to fixed-point ranks, as `cl/histogram/locate.cl`
//! evaluates them. The two must agree bit for bit.

use crate::histogram::sample::Format;
use crate::histogram::thresholds::Thresholds;

/// Positions stay below two to this power, which leaves room for a bias.
const POSITION_BITS: u32 = 29;

/// A line that rises by about `2^fraction_bits` from each threshold to the next, and levels off
/// half a bin outside them.
#[derive(Clone, Copy, Debug)]
pub(super) struct Line {
    format: Format,
    pub fraction_bits: u32,
    form: Form,
}

#[derive(Clone, Copy, Debug)]
enum Form {
    /// Suits even bins of integers, and logarithmic bins of floats.
    ByKey { low: i64, high: i64, shift: u32, multiplier: u32 },
    /// Suits even bins of floats.
    ByValue { origin: f64, scale: f64, floor: f32, ceiling: f32 },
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
    fn new(keys: &[i64]) -> Self {
        // The top threshold is left out: closing the axis moves it off the line.
        let last = if keys.len() > 2 { keys.len() - 2 } else { keys.len().saturating_sub(1) };
        Self {
            first: keys.first().copied().unwrap_or(0),
            last: keys.get(last).copied().unwrap_or(0),
            bins_between: last.max(1) as f64,
            bins_covered: keys.len().max(1) as f64 - 0.5,
            fraction_bits: POSITION_BITS - (keys.len() + 2).next_power_of_two().ilog2(),
        }
    }

    fn unit(&self) -> f64 {
        f64::from(1 << self.fraction_bits)
    }
}

impl Line {
    pub fn by_key(thresholds: &Thresholds) -> Self {
        let (anchors, format) = (Anchors::new(&thresholds.keys), thresholds.format);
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
        let form = Form::ByKey { low, high, shift, multiplier };
        Self { format, fraction_bits: anchors.fraction_bits, form }
    }

    /// `None` if the thresholds are too close or too far apart for the type's arithmetic.
    pub fn by_value(thresholds: &Thresholds) -> Option<Self> {
        let (anchors, format) = (Anchors::new(&thresholds.keys), thresholds.format);
        let [origin, last] = [anchors.first, anchors.last].map(|key| format.value(key).to_f64());
        let scale = anchors.unit() * anchors.bins_between / (last - origin);
        let is_usable =
            if format.bits == 64 { scale.is_normal() } else { (scale as f32).is_normal() };
        let [floor, ceiling] =
            [-0.5, anchors.bins_covered].map(|bins| (bins * anchors.unit()) as f32);
        let form = Form::ByValue { origin, scale, floor, ceiling };
        is_usable.then_some(Self { format, fraction_bits: anchors.fraction_bits, form })
    }

    pub fn is_by_value(&self) -> bool {
        matches!(self.form, Form::ByValue { .. })
    }

    /// Never falls as `key` rises.
    pub fn position(&self, key: i64) -> i64 {
        match self.form {
            Form::ByKey { low, high, shift, multiplier } => {
                let above = key.clamp(low, high).abs_diff(low);
                let top_bits = above << shift >> (self.format.key_bits() - 32);
                ((top_bits * u64::from(multiplier)) >> 32) as i64
            }
            Form::ByValue { origin, scale, floor, ceiling } => {
                let value = self.format.value(key).to_f64();
                let scaled = match self.format.bits {
                    64 => ((value - origin) * scale) as f32,
                    _ => (value as f32 - origin as f32) * scale as f32,
                };
                (if scaled >= 0.0 { scaled.min(ceiling) } else { floor }) as i64
            }
        }
    }

    /// The first four fields of the kernel's `Axis`.
    pub fn fields(&self) -> ([i64; 2], [u32; 2]) {
        match self.form {
            Form::ByKey { low, high, shift, multiplier } => ([low, high], [shift, multiplier]),
            Form::ByValue { origin, scale, floor, ceiling } => {
                let bits = |value: f64| match self.format.bits {
                    64 => value.to_bits() as i64,
                    _ => (value as f32).to_bits().into(),
                };
                ([origin, scale].map(bits), [floor, ceiling].map(f32::to_bits))
            }
        }
    }
}
