//! The three formulas for a sample's position in `cl/histogram/locate.cl`. They must agree with it
//! bit for bit, and never fall as the sample rises. NaN gets some other sample's.

use num_traits::{Float, ToPrimitive};

use super::Sample;
use super::sample::Format;

/// Half the distance between neighbouring floats, counted in the bits of a double.
const HALF_A_FLOAT_STEP: u64 = 1 << 28;
/// Adding this leaves a whole number in the low bits of a double.
const WHOLE_NUMBER_SHIFT: f64 = (3u64 << 51) as f64;

pub(super) trait Formula: Copy {
    /// The position of the sample with that key and value.
    fn position(self, format: Format, key: i64, value: f64) -> i32;

    /// Writes the positions of `samples`, in two's complement.
    #[inline(always)]
    fn positions<T: Sample>(self, samples: &[T], positions: &mut [u32]) {
        for (position, &sample) in positions.iter_mut().zip(samples) {
            *position = self.position(T::FORMAT, sample.key(), sample.widened()) as u32;
        }
    }
}

/// Suits even bins of integers, and logarithmic bins of floats.
#[derive(Clone, Copy, Debug)]
pub(super) struct ByKey {
    pub low: i64,
    pub high: i64,
    pub shift: u32,
    pub multiplier: u32,
}

impl Formula for ByKey {
    #[inline(always)]
    fn position(self, format: Format, key: i64, _: f64) -> i32 {
        let Self { low, high, shift, multiplier } = self;
        let top_bits = match format.key_bits() {
            64 => (key.max(low).min(high).abs_diff(low) << shift >> 32) as u32,
            _ => (key as i32).max(low as i32).min(high as i32).abs_diff(low as i32) << shift,
        };
        ((u64::from(top_bits) * u64::from(multiplier)) >> 32) as i32
    }
}

/// Suits even bins of floats.
#[derive(Clone, Copy, Debug)]
pub(super) struct ByValue {
    pub origin: f64,
    pub scale: f64,
    pub floor: f32,
    pub ceiling: f32,
}

impl Formula for ByValue {
    #[inline(always)]
    fn position(self, format: Format, _: i64, value: f64) -> i32 {
        let Self { origin, scale, floor, ceiling } = self;
        match format.bits {
            64 => truncated(clamped((value - origin) * scale, floor.into(), ceiling.into())),
            // Unlike `as`, this becomes a vector instruction.
            _ => clamped((value as f32 - origin as f32) * scale as f32, floor, ceiling)
                .to_i32()
                .unwrap_or(0),
        }
    }
}

/// Suits so many even bins of `f32` that its own rounding would leave many samples near an edge.
#[derive(Clone, Copy, Debug)]
pub(super) struct Widely {
    pub origin: f64,
    pub scale: f64,
    pub low: f32,
    pub high: f32,
}

impl Formula for Widely {
    #[inline(always)]
    fn position(self, _: Format, _: i64, value: f64) -> i32 {
        let bits = ((value as f32).max(self.low).min(self.high) + 0.0).to_bits() as i32;
        let inner = f64::from(f32::from_bits((bits + (bits >> 31)) as u32));
        truncated((f64::from_bits(inner.to_bits() | HALF_A_FLOAT_STEP) - self.origin) * self.scale)
    }
}

#[inline(always)]
fn clamped<F: Float>(scaled: F, floor: F, ceiling: F) -> F {
    let capped = if scaled < ceiling { scaled } else { ceiling };
    if scaled >= F::zero() { capped } else { floor }
}

/// Without the range checks of `as`, which keep a loop from vector instructions.
#[inline(always)]
fn truncated(position: f64) -> i32 {
    (position.trunc() + WHOLE_NUMBER_SHIFT).to_bits() as i32
}
