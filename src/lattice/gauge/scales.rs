//! The scales t₀ and w₀ of the gradient flow.

use serde::{Deserialize, Serialize};

/// The points of a cubic.
const POINTS: usize = 4;

/// One of the flow's scales.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
pub enum Scale {
    /// Where t²E reaches 0.3.
    T0,
    /// The root of where t d(t²E)/dt reaches 0.3.
    W0,
}

impl Scale {
    /// The value of t²E at t₀, and of t d(t²E)/dt at w₀².
    pub const REFERENCE: f64 = 0.3;
}

/// The flow's scales in lattice units. One that the flow has not reached is `None`.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Scales {
    /// The first t at which t²E reaches 0.3.
    pub t0: Option<f64>,
    /// The root of the first t at which t d(t²E)/dt reaches 0.3.
    pub w0: Option<f64>,
}

impl Scales {
    /// From pairs of a time and the energy density, in rising order of time. Between two times, t²E is
    /// taken to be the cubic through the nearest four.
    pub fn of(energies: &[(f64, f64)]) -> Self {
        let curve = Curve::of(energies.iter().copied());
        let time = |scale| first_crossing(&curve.times(), |t| curve.condition(scale, t));
        Self { t0: time(Scale::T0), w0: time(Scale::W0).map(f64::sqrt) }
    }

    /// The flow time at which `scale` is reached.
    pub fn time(&self, scale: Scale) -> Option<f64> {
        if scale == Scale::T0 { self.t0 } else { self.w0.map(|w0| w0 * w0) }
    }
}

/// t²E as a function of the flow time.
#[derive(Clone, Debug)]
pub(super) struct Curve(Vec<(f64, f64)>);

impl Curve {
    /// As [`Scales::of`].
    pub fn of(energies: impl Iterator<Item = (f64, f64)>) -> Self {
        Self(energies.map(|(t, energy)| (t, t * t * energy)).collect())
    }

    pub fn times(&self) -> Vec<f64> {
        self.0.iter().map(|point| point.0).collect()
    }

    /// The value at `t` of what defines `scale`.
    pub fn condition(&self, scale: Scale, t: f64) -> f64 {
        let (end, count) = (self.0.partition_point(|point| point.0 < t), POINTS.min(self.0.len()));
        let first = end.saturating_sub(POINTS / 2).min(self.0.len() - count);
        let (value, slope) = interpolate(&self.0[first..][..count], t);
        if scale == Scale::T0 { value } else { t * slope }
    }
}

/// Where a [`Curve::condition`] first reaches its value, if that is between two of `times`.
pub(super) fn first_crossing(times: &[f64], condition: impl Fn(f64) -> f64) -> Option<f64> {
    times.first().filter(|&&first| condition(first) <= Scale::REFERENCE)?;
    let end = (1..times.len()).find(|&end| condition(times[end]) >= Scale::REFERENCE)?;
    let (mut low, mut high) = (times[end - 1], times[end]);
    for _ in 0..f64::MANTISSA_DIGITS {
        let middle = low.midpoint(high);
        *(if condition(middle) < Scale::REFERENCE { &mut low } else { &mut high }) = middle;
    }
    Some(high)
}

/// The value and the derivative of the polynomial through `points`, by Neville's scheme.
fn interpolate(points: &[(f64, f64)], t: f64) -> (f64, f64) {
    let [(first, _), .., (last, _)] = *points else { return (points[0].1, 0.0) };
    let [left, right] =
        [&points[..points.len() - 1], &points[1..]].map(|part| interpolate(part, t));
    let blend = |left: f64, right: f64| ((last - t) * left + (t - first) * right) / (last - first);
    (blend(left.0, right.0), blend(left.1, right.1) + (right.0 - left.0) / (last - first))
}
